import type { Log } from "../../platform/platform.ts";
import type { CompiledPolicy } from "../../policy/compile.ts";
import { additionsFor } from "../../policy/robots-rules.ts";
import { type Merged, mergeRobots } from "../../robots/merge.ts";
import type { Upstream } from "../upstream.ts";
import { fetchSiteFile } from "./fetch.ts";
import { ByHost, keepingLast } from "./last-merge.ts";
import { respondWith } from "./respond.ts";

interface HostMerger {
  /** Absent when the policy adds nothing for the host. */
  readonly merge?: (site: Uint8Array) => Merged;
  readonly expiresAt: number;
}

const mergers = new ByHost<HostMerger>();
/** The file that was served, or why none could be merged. */
type MergeResult = Readonly<{ merged?: Uint8Array; unmerged?: string }>;

const servedTo = new WeakMap<Request, MergeResult>();

/** How the merge went for a request. Reading the file back from the response would cost milliseconds. */
export function mergeFor(request: Request): MergeResult | undefined {
  return servedTo.get(request);
}

/** The site's robots.txt with the policy merged in. With no rule that touches it, it passes byte for byte. */
export async function serveRobots(
  request: Request,
  host: string,
  policy: CompiledPolicy,
  upstream: Upstream,
  log: Log,
): Promise<Response> {
  const now = Date.now();
  const known = mergers.of(policy).get(host);
  const { merge } =
    known && now < known.expiresAt ? known : mergers.of(policy).set(host, mergerFor(policy, host, log, now));
  if (!merge) return upstream.next(request);

  const fetched = await fetchSiteFile(request, upstream);
  const { unmerged } = fetched;
  if (unmerged) {
    log("robots-unmerged", { host, reason: unmerged });
    servedTo.set(request, { unmerged });
  }
  const merged = fetched.bytes && merge(fetched.bytes);
  if (!merged || merged.leftOut === "all") return fetched.response;
  servedTo.set(request, { merged: merged.bytes });
  return respondWith(merged.bytes, "text/plain; charset=utf-8", fetched);
}

function mergerFor(policy: CompiledPolicy, host: string, log: Log, now: number): HostMerger {
  const additions = additionsFor(policy, host, now);
  if (!additions) return { expiresAt: Number.POSITIVE_INFINITY };
  const merge = keepingLast((site) => {
    const merged = mergeRobots(site, additions);
    if (merged.isTooLarge) log("robots-too-large", { host });
    return merged;
  });
  return { merge, expiresAt: additions.expiresAt };
}
