import { discard } from "../core/body.ts";
import { BoundedMap, remember } from "../core/collections.ts";
import type { Outcome } from "../core/engine.ts";
import { isRobotsTxt } from "../core/location.ts";
import type { Log } from "../core/platform.ts";
import type { CompiledPolicy } from "../core/policy/compile.ts";
import { additionsFor, servedTdmRep } from "../core/policy/robots-rules.ts";
import { mergeRobots } from "../core/robots/merge/merge.ts";
import { ROBOTS_LIMIT } from "../core/robots/pattern.ts";
import { readTdmRep, writeTdmRep } from "../core/robots/tdmrep.ts";
import { type FetchedFile, fetchSiteFile } from "./site-file.ts";
import type { Upstream } from "./upstream.ts";
import { OF_THE_BYTES } from "./upstream.ts";

/** The answer to a request for robots.txt or tdmrep.json. */
export type MergedFile = Readonly<{
  response: Response;
  /** What was served, if it was merged. Reading it back from the response would cost milliseconds. */
  bytes?: Uint8Array;
  /** The site's own file, which it was merged from. */
  own?: Uint8Array;
  /** Why it could not be. */
  unmerged?: string;
}>;

/** The site's robots.txt or tdmrep.json with the policy merged in. With no rule that touches it, it passes byte for byte. */
export async function serveMergedFile(
  request: Request,
  { policy, location }: Outcome,
  upstream: Upstream,
  log: Log,
): Promise<MergedFile> {
  const { host } = location;
  const isRobots = isRobotsTxt(location);
  const mergers = remember(mergersByPolicy, policy, () => new BoundedMap(MAX_MERGERS));
  const [key, now] = [`${host} ${isRobots}`, Date.now()];
  let merger = mergers.get(key);
  if (!merger || now >= merger.expiresAt)
    merger = mergers.set(key, isRobots ? robotsMerger(policy, host, log, now) : tdmRepMerger(policy, host));
  if (!merger.merge) return { response: await upstream.next(request) };

  const fetched = await fetchSiteFile(request, upstream);
  const { response, unmerged } = fetched;
  if (unmerged && isRobots) log("robots-unmerged", { host, reason: unmerged });
  const bytes = fetched.bytes && merger.merge(fetched.bytes);
  if (!bytes) return { response, unmerged };
  return {
    response: respondWith(bytes, isRobots ? "text/plain; charset=utf-8" : "application/json", fetched),
    bytes,
    own: fetched.bytes?.slice(0, ROBOTS_LIMIT),
  };
}

/** Gives nothing if the result would be too large, and the site's own file is then served. */
type Merge = (site: Uint8Array) => Uint8Array | undefined;

type Merger = Readonly<{
  /** Absent when the policy adds nothing for the host. */
  merge?: Merge;
  expiresAt: number;
}>;

const MAX_MERGERS = 32;
const mergersByPolicy = new WeakMap<CompiledPolicy, BoundedMap<string, Merger>>();

function robotsMerger(policy: CompiledPolicy, host: string, log: Log, now: number): Merger {
  const additions = additionsFor(policy, host, now);
  if (!additions) return { expiresAt: Number.POSITIVE_INFINITY };
  const merge = keepingLast((site) => {
    const { bytes, isTooLarge, leftOut } = mergeRobots(site, additions);
    if (isTooLarge) log("robots-too-large", { host });
    return leftOut === "all" ? undefined : bytes;
  });
  return { merge, expiresAt: additions.expiresAt };
}

function tdmRepMerger(policy: CompiledPolicy, host: string): Merger {
  const merge = keepingLast((site) =>
    site.length > ROBOTS_LIMIT
      ? undefined
      : new TextEncoder().encode(writeTdmRep(servedTdmRep(policy, host, readTdmRep(site)))),
  );
  return { merge, expiresAt: Number.POSITIVE_INFINITY };
}

const bytewise = new TextDecoder("latin1");

/** `merge`, run again only when the site's file has changed. */
function keepingLast(merge: Merge): Merge {
  let last: { readonly site: Uint8Array; readonly merged: Uint8Array | undefined } | undefined;
  return (site) => {
    // As strings, which every runtime compares natively.
    if (!last || bytewise.decode(last.site) !== bytewise.decode(site)) last = { site, merged: merge(site) };
    return last.merged;
  };
}

/** These are of the origin's own file, or of an answer that was not the file. Its validators would hide a change of policy. */
const NOT_CARRIED_OVER = [
  ...OF_THE_BYTES,
  ...["content-disposition", "content-encoding", "content-location", "content-range", "transfer-encoding"],
  ...["etag", "last-modified"],
  ...["location", "refresh", "retry-after", "www-authenticate"],
];
const CACHING = ["cache-control", "cdn-cache-control", "expires"];

/** A merged file in place of the site's answer, with the site's other headers, such as HSTS and CORS. */
function respondWith(
  body: Uint8Array,
  contentType: string,
  { response, siteHeaders }: FetchedFile,
): Response {
  discard(response);
  const headers = new Headers(siteHeaders);
  for (const name of NOT_CARRIED_OVER) headers.delete(name);
  for (const name of CACHING) {
    const value = response.ok && response.headers.get(name);
    if (value) headers.set(name, value);
    else headers.delete(name);
  }
  headers.set("content-type", contentType);
  return new Response(body as BodyInit, { headers });
}
