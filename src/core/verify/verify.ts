import type { Address } from "../address.ts";
import { remember } from "../collections.ts";
import type { Catalogue } from "../crawlers/catalogue.ts";
import type { Claim } from "../crawlers/claim.ts";
import { type FeedCopy, GRACE_MS, isFresh, prefixSetOf } from "../feeds/copy.ts";
import { PrefixSet } from "../prefix.ts";
import type { DnsCheck } from "./dns-check.ts";
import type { KeySource, SignedRequest } from "./signature.ts";
import { listedAgents } from "./signature-agent.ts";
import { judge, type Verdict } from "./verdict.ts";

export interface RequestClaim extends Claim {
  readonly signed?: SignedRequest;
  /** Only `Signature-Agent` names the crawler, so only the signature is checked. */
  readonly isBySigner?: boolean;
}

/**
 * The crawler that a request says it is: the one in its user agent, or else the one whose signer it names.
 * The user agent comes first, so that a hosted browser's signature cannot cover for a false "Googlebot".
 */
export function claimOf(
  request: Request,
  catalogue: Catalogue,
  userAgent = request.headers.get("user-agent") ?? "",
): RequestClaim | undefined {
  const claim = catalogue.readClaim(userAgent);
  const header = request.headers.get("signature-agent");
  if (header === null) return claim;
  const named = listedAgents(header, catalogue);
  const crawler = claim?.crawler ?? catalogue.crawlers.get(named[0]?.directory.crawlerIds[0] ?? "");
  if (!crawler) return undefined;
  const agents = named.filter(({ directory }) => directory.crawlerIds.includes(crawler.id));
  return { crawler, isShared: claim?.isShared ?? false, isBySigner: !claim, signed: { request, agents } };
}

/** Where evidence comes from: an isolate's stores in the gate, files and a resolver in a log replay. */
export type EvidenceSources = Readonly<{
  feed: (id: string) => FeedCopy | undefined | Promise<FeedCopy | undefined>;
  /** A second look at a feed, before a verdict rests on it alone. */
  recentFeed?: (id: string) => Promise<FeedCopy | undefined>;
  /** Without it, signatures are not checked. */
  keys?: KeySource;
  /** Without it, the feed alone decides. */
  dns?: (address: Address, hosts: readonly string[], isOperators: boolean) => Promise<DnsCheck>;
  trustedIps: readonly string[] | undefined;
  now: () => number;
}>;

/** Gathers the evidence on a claim, by signature, feed and DNS until one of them says yes, and judges it. */
export async function verify(
  claim: RequestClaim,
  address: Address | undefined,
  sources: EvidenceSources,
): Promise<Verdict> {
  const { crawler, signed, isBySigner } = claim;
  const trustedPrefix = address && findPrefix(sources.trustedIps, address);
  const signature =
    signed &&
    sources.keys &&
    (await (await import("./signature.ts")).checkSignature(signed, sources.keys, sources.now()));
  if (!address || isBySigner || signature?.result === "yes")
    return judge(claim, { address, signature, trustedPrefix });

  const { feeds = [], ranges, hosts, operator, hasPartialChecks } = crawler;
  const checkIn = (copies: readonly (FeedCopy | undefined)[]): FeedCheck => {
    const named = feeds.map((id, index) => ({ id, copy: copies[index] }));
    return checkFeeds(address, ranges, named, sources.now(), hasPartialChecks);
  };
  // All are asked for before any is awaited. A warm isolate has them at hand, and awaits nothing.
  const copies: (FeedCopy | undefined)[] = [];
  for (const copy of feeds.map(sources.feed)) copies.push(copy instanceof Promise ? await copy : copy);
  const feed = feeds.length || ranges?.length ? checkIn(copies) : undefined;
  if (feed?.result === "yes") return judge(claim, { address, signature, feed, trustedPrefix });

  const operatorPrefix = findPrefix(operator.ownRanges, address);
  const dns = hosts?.length ? await sources.dns?.(address, hosts, operatorPrefix !== undefined) : undefined;
  const verdict = judge(claim, { address, signature, feed, dns, trustedPrefix, operatorPrefix });
  if (!sources.recentFeed || !restsOnFeedsAlone(verdict)) return verdict;
  return judge(claim, {
    ...verdict.evidence,
    feed: checkIn(await Promise.all(feeds.map(sources.recentFeed))),
  });
}

/** With no DNS to vouch for a new address, an old list would refuse the real crawler, or let an impostor pass. */
function restsOnFeedsAlone({ reason, evidence }: Verdict): boolean {
  return evidence.dns === undefined && (reason === "disproved" || reason === "stale-feed");
}

export type FeedCheck =
  /** `feed` is absent when the prefix is one of the crawler's fixed ranges. */
  | { readonly result: "yes"; readonly prefix: string; readonly feed?: string; readonly hasDeparted?: true }
  | { readonly result: "no" }
  /** The feed is not fresh, or with `isPartial` is not known to list every address. */
  | { readonly result: "unknown"; readonly feed: string; readonly isPartial?: true };

export type NamedCopy = Readonly<{
  id: string;
  copy: FeedCopy | undefined;
}>;

/** Any list can say yes. It takes all of them, fresh and whole, to say no. */
export function checkFeeds(
  address: Address,
  ranges: readonly string[] | undefined,
  feeds: readonly NamedCopy[],
  now: number,
  arePartial = false,
): FeedCheck {
  const fixed = findPrefix(ranges, address);
  if (fixed) return { result: "yes", prefix: fixed };
  for (const { id, copy } of feeds) {
    if (!copy) continue;
    const sets = setsOf(copy);
    const prefix = sets.listed.find(address);
    if (prefix) return { result: "yes", prefix, feed: id };
    const departed = sets.departed.find(address);
    if (departed && now - (copy.departed[departed] ?? 0) < GRACE_MS) {
      return { result: "yes", prefix: departed, feed: id, hasDeparted: true };
    }
  }
  const partial = feeds.find(({ copy }) => arePartial || copy?.isPartial);
  if (partial) return { result: "unknown", feed: partial.id, isPartial: true };
  const doubtful = feeds.find(({ copy }) => !isFresh(copy, now));
  return doubtful ? { result: "unknown", feed: doubtful.id } : { result: "no" };
}

const byList = new WeakMap<readonly string[], PrefixSet>();
const byCopy = new WeakMap<FeedCopy, Record<"listed" | "departed", PrefixSet>>();

/** Searches a list that is compiled on its first use, and once only. */
export function findPrefix(prefixes: readonly string[] | undefined, address: Address): string | undefined {
  return prefixes && remember(byList, prefixes, () => new PrefixSet(prefixes)).find(address);
}

function setsOf(copy: FeedCopy): Record<"listed" | "departed", PrefixSet> {
  return remember(byCopy, copy, () => ({
    listed: prefixSetOf(copy.list, copy.order),
    departed: new PrefixSet(Object.keys(copy.departed)),
  }));
}
