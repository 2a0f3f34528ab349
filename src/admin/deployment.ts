import { locationOf, pathStartOf } from "../gate/location.ts";

/** What the Worker's variables say about the site. It is plain data, since it travels to the ledger with each call. */
export interface Deployment {
  /** The site's public origins, as `SITE` lists them. */
  readonly sites: readonly string[];
  /** The site is somewhere that the Worker has been told of. On a Route it is not, and need not be. */
  readonly hasOwnOrigin: boolean;
  /** The one host name that serves the dashboard. One that could not be read matches no request. */
  readonly adminHost?: string;
  /** The host name that serves none of the site. */
  readonly siteFreeHost?: string;
  /** Where alerts and saves are posted. It is a secret, so it is never stored, shown or logged. */
  readonly webhook?: string;
  /** What is wrong with the variables, for the owner to read. A slip here must never take the site down. */
  readonly problems: readonly string[];
}

export const BASE = "/_crawlgate";

/** Whether a URL is crawlgate's own. Every other one belongs to the site. */
export function isCrawlgates(url: string, { siteFreeHost, hasOwnOrigin }: Deployment): boolean {
  const pathStart = pathStartOf(url);
  if (url.startsWith(BASE, pathStart) && "/?".includes(url.charAt(pathStart + BASE.length))) return true;
  // With no origin there is no site behind a workers.dev address, and fetching it would only call this Worker.
  if (!hasOwnOrigin && url.endsWith(".workers.dev", pathStart)) return true;
  return siteFreeHost !== undefined && locationOf(url).host === siteFreeHost;
}

/** Whether only the hosts that are seen can tell if the workers.dev address is the site, or a copy of it. */
export function goesByHostsSeen({ hasOwnOrigin, sites }: Deployment): boolean {
  return hasOwnOrigin && sites.length === 0;
}

/** People leave out the scheme. */
export function urlOf(text: string): URL | undefined {
  const whole = text.includes("://") ? text : `https://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}
