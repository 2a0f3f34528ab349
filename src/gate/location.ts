import { canonical } from "../robots/pattern.ts";

/** The parts of a request's URL that the gate needs, without the cost of a `URL`. */
export interface Location {
  /** The host name, with no port or final dot. */
  readonly host: string;
  /** Path and query in canonical form, as rules match them. */
  readonly target: string;
}

/** Where the path starts in a URL that the runtime has already normalised. */
export function pathStartOf(url: string): number {
  return url.indexOf("/", "https://".length);
}

export function locationOf(url: string): Location {
  const pathStart = pathStartOf(url);
  const host = url.slice(url.indexOf("/") + 2, pathStart);
  return {
    host: host.includes(":") || host.endsWith(".") ? host.replace(/\.?(?::\d+)?$/, "") : host,
    target: canonical(url.slice(pathStart)),
  };
}

export function pathOf({ target }: Location): string {
  const query = target.indexOf("?");
  return query < 0 ? target : target.slice(0, query);
}

export function isRobotsTxt({ target }: Location): boolean {
  return target === "/robots.txt" || target.startsWith("/robots.txt?");
}

/** The same host, with or without `www.`. */
export function isSameSite(a: URL, b: URL): boolean {
  return a.host.replace(/^www\./, "") === b.host.replace(/^www\./, "");
}
