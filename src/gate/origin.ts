import { clientAddress, formatAddress } from "../core/address.ts";
import {
  isOwnHost,
  isSameSite,
  isWorkersDevCopy,
  locationOf,
  pathOf,
  pathStartOf,
  resolved,
  WORKERS_DEV,
} from "../core/location.ts";
import { type Log, messageOf } from "../core/platform.ts";
import type { SiteFacts } from "./policy-store.ts";
import { badGateway, badRequest } from "./refusal.ts";
import type { Upstream } from "./upstream.ts";
import { canBeCopied, namesLike, SECRET, VALIDATORS, withoutHeaders } from "./upstream.ts";

/** A binding that answers requests: static assets, or another Worker. */
export interface SiteBinding {
  fetch(request: Request): Promise<Response>;
}

export type OriginSettings = Readonly<{
  /** Where the site is. Absent on a Route, where a request's own URL leads to the zone's origin. */
  origin?: URL | SiteBinding | "invalid";
  /** The site's public origins, as far as they are known. */
  sites: readonly string[];
  /** Tells the site's own server that a request came through crawlgate. */
  secret?: string;
}>;

type Send = Upstream["next"];

/** The site's server, reached so that nobody notices the hop. No request is ever sent twice. */
export function createOrigin(
  { origin, sites, secret }: OriginSettings,
  log: Log,
  facts: () => SiteFacts,
): Upstream {
  const unreachable = (error: unknown): Response => {
    log("origin-unreachable", { error: messageOf(error) });
    return badGateway();
  };
  const answered = (response: Response): Response => {
    // Cloudflare reports a server that is down, or has a bad certificate or no DNS record, as a response.
    const { status } = response;
    if (status >= 520 && status <= 530)
      log("origin-unreachable", { error: `Cloudflare answered ${status}`, status });
    return response;
  };
  let send = senderTo(origin);
  if (secret) send = withSecret(send, secret);
  if (origin) send = hidingWorkersDev(send, sites, facts);
  const next: Send = (request, verdict) => send(request, verdict).then(answered, unreachable);
  return {
    next,
    follow: (request, from) => {
      const to = new URL(request.url);
      // On a Route the URL is fetched as it stands. With `www.` it may be another server, and over http anyone can read
      // the secret.
      const isSites = (origin ? isSameSite(to, from) : to.host === from.host) || sites.includes(to.origin);
      const isExposed = !origin && to.protocol === "http:" && from.protocol === "https:";
      return isSites && !isExposed ? next(request) : fetch(request).catch(unreachable);
    },
  };
}

function senderTo(origin: OriginSettings["origin"]): Send {
  if (origin === undefined) return (request) => fetch(request);
  if (origin === "invalid") return misconfigured;
  return origin instanceof URL ? forwarderTo(origin) : async (request) => origin.fetch(request);
}

function withSecret(send: Send, secret: string): Send {
  return (request) => {
    // A server answers TRACE with the request that it got.
    if (request.method === "TRACE") return send(request);
    const copy = new Request(request, { redirect: "manual" });
    copy.headers.set(SECRET, secret);
    return send(copy).then(withoutSecret);
  };
}

/** Some servers copy a request's headers into their answer. */
function withoutSecret(response: Response): Response {
  if (!response.headers.has(SECRET)) return response;
  const copy = new Response(response.body, response);
  copy.headers.delete(SECRET);
  return copy;
}

/** A deploy turns the Worker's workers.dev address back on. Unless that is the site, it is a copy to keep out of search. */
function hidingWorkersDev(send: Send, sites: readonly string[], facts: () => SiteFacts): Send {
  const hosts = sites.map((site) => new URL(site).hostname);
  /** This isolate may know before the ledger does. */
  let hasSeenOwnHost = false;
  return (request, verdict) => {
    const { url } = request;
    if (!url.includes(WORKERS_DEV) && (hasSeenOwnHost || hosts.length > 0)) return send(request);
    const { host } = locationOf(url);
    hasSeenOwnHost ||= isOwnHost(host);
    if (!isWorkersDevCopy(host, hosts, hasSeenOwnHost || facts().hasOwnHost)) return send(request);
    // A crawler's copy may be from before the header.
    return send(verdict ? withoutHeaders(request, VALIDATORS) : request).then(withNoindex);
  };
}

function withNoindex(response: Response): Response {
  if (!canBeCopied(response)) return response;
  const copy = new Response(response.body, response);
  copy.headers.append("x-robots-tag", "noindex");
  return copy;
}

async function misconfigured(): Promise<Response> {
  return badGateway("The ORIGIN variable is not an http or https URL.");
}

/** In any spelling that a server hands to an app under the same name. */
const FORWARDING_HEADER = /^(?:forwarded|x[\W_](?:forwarded[\W_](?:host|proto|for)|real[\W_]ip))$/;

/**
 * Whether some server would read a path as leaving its root. `fetch` has resolved each plain `..`, but nginx also
 * takes `%2F` for a slash, IIS takes `%5C`, and Tomcat drops what follows `;` in a segment.
 */
function climbsOut(target: string): boolean {
  const path = pathOf({ target }).replace(/%2e/gi, ".");
  if (!path.includes("..")) return false;
  return [/\//, /\/|%2f/i, /\/|%2f|%5c/i].some((slash) => {
    let depth = 0;
    return path.split(slash).some((segment) => {
      const name = segment.replace(/(?:;|%3b).*/i, "");
      depth += name === ".." ? -1 : Number(name !== "" && name !== ".");
      return depth < 0;
    });
  });
}

function forwarderTo(origin: URL): Send {
  const basePath = origin.pathname.replace(/\/$/, "");
  const base = origin.origin + basePath;

  /** Where a redirect to the origin's own name should lead instead. */
  const publicLocation = (location: string, site: string): string | undefined => {
    const isAbsolute = /^(?:https?:)?\/\//i.test(location);
    if (!(isAbsolute || (basePath && location.startsWith("/"))) || !URL.canParse(location, base))
      return undefined;
    const { host, pathname, search, hash } = new URL(location, base);
    if (host !== origin.host || !`${pathname}/`.startsWith(`${basePath}/`)) return undefined;
    return site + (pathname.slice(basePath.length) || "/") + search + hash;
  };

  return async (request) => {
    const url = resolved(request.url);
    const pathStart = pathStartOf(url);
    const colon = url.indexOf(":");
    if (basePath && climbsOut(url.slice(pathStart))) return badRequest("The path leads out of the site.");
    // Joined as text: `new URL("//other.example/x", base)` would change the host.
    const outgoing = new Request(base + url.slice(pathStart), request);
    const { headers } = outgoing;
    for (const name of namesLike(FORWARDING_HEADER, headers)) headers.delete(name);
    headers.set("x-forwarded-host", url.slice(colon + 3, pathStart));
    headers.set("x-forwarded-proto", url.slice(0, colon));
    const address = clientAddress(headers);
    if (address)
      for (const name of ["x-forwarded-for", "x-real-ip"]) headers.set(name, formatAddress(address));

    const response = await fetch(outgoing);
    const location = response.status > 200 && response.status < 400 && response.headers.get("location");
    const moved = location && publicLocation(location, url.slice(0, pathStart));
    if (!moved) return response;
    const copy = new Response(response.body, response);
    copy.headers.set("location", moved);
    return copy;
  };
}
