import { canonical } from "./robots/pattern.ts";

/** The parts of a request's URL that the gate needs, without the cost of a `URL`. */
export type Location = Readonly<{
  /** The host name, with no port or final dot. */
  host: string;
  /** Path and query in canonical form, as rules match them. */
  target: string;
}>;

const UNRESOLVED = /\/(?:\.|%2e)|[\\#]/i;

/** A request's URL is as the client wrote it, but `fetch` resolves `/a/../b`. Rules must see what the site will. */
export function resolved(url: string): string {
  return UNRESOLVED.test(url) ? (new URL(url).href.split("#", 1)[0] ?? url) : url;
}

export function pathStartOf(url: string): number {
  return url.indexOf("/", "https://".length);
}

export function locationOf(written: string): Location {
  const url = resolved(written);
  const pathStart = pathStartOf(url);
  return {
    host: hostNameIn(url.slice(url.indexOf("/") + 2, pathStart)),
    target: canonical(url.slice(pathStart)),
  };
}

/** `Example.com.:8443` as rules name it. */
export function hostNameIn(authority: string): string {
  const host = authority.toLowerCase();
  return host.includes(":") || host.endsWith(".") ? host.replace(/\.?(?::\d*)?$/, "") : host;
}

const RESPELLED_BY_SERVERS = /^[^?]*?(?:\/\/|%2F|;jsessionid=)/i;

/**
 * A canonical target as servers such as nginx read it, if that differs: they decode `%2F`, merge `//`, and then
 * resolve `..`. So `/public/..%2F/private/a` is `/private/a` to them. Java's servers write `;jsessionid=` into the
 * links of a client without cookies, as every crawler is, and drop it again when they read a path.
 */
export function secondSpelling(target: string): string | undefined {
  if (!RESPELLED_BY_SERVERS.test(target)) return undefined;
  const path = pathOf({ target });
  const plain = path.replace(/;jsessionid=(?:(?!%2F)[^/])*/gi, "").replace(/(?:\/|%2F)+/g, "/");
  const { pathname } = new URL(`https://host${plain}`);
  return pathname + target.slice(path.length);
}

export function pathOf({ target }: Pick<Location, "target">): string {
  const query = target.indexOf("?");
  return query < 0 ? target : target.slice(0, query);
}

export function isRobotsTxt({ target }: Location): boolean {
  return target === "/robots.txt" || target.startsWith("/robots.txt?");
}

/** The same host, with or without `www.`. */
export function isSameSite(a: URL, b: URL): boolean {
  return withoutWww(a.host) === withoutWww(b.host);
}

export function withoutWww(host: string): string {
  return host.replace(/^www\./, "");
}

export const WORKERS_DEV = ".workers.dev";

export function isWorkersDev(host: string): boolean {
  return host.endsWith(WORKERS_DEV);
}

/** Whether a workers.dev address is a second copy of the site. `siteHosts` are those that `SITE` lists. */
export function isWorkersDevCopy(host: string, siteHosts: readonly string[], hasOwnHost = false): boolean {
  return isWorkersDev(host) && (siteHosts.length > 0 ? !siteHosts.includes(host) : hasOwnHost);
}

/** Whether a host name is a domain of the owner's: not on workers.dev, and not this computer's in development. */
export function isOwnHost(host: string): boolean {
  return /\.[a-z][^.]*$/.test(host) && !isWorkersDev(host) && !host.endsWith(".localhost");
}
