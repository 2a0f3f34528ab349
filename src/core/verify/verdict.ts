import type { Address } from "../address.ts";
import type { Claim } from "../crawlers/claim.ts";
import type { Crawler } from "../crawlers/crawler.ts";
import type { DnsCheck } from "./dns-check.ts";
import type { SignatureCheck } from "./signature.ts";
import type { FeedCheck } from "./verify.ts";

/** What was found out about a claim. A check that the crawler lacks, or that was not needed, is absent. */
export type Evidence = Readonly<{
  address?: Address;
  signature?: SignatureCheck;
  feed?: FeedCheck;
  dns?: DnsCheck;
  /** The entry of the policy's `trustedIps` that holds the address. */
  trustedPrefix?: string;
  /** The operator's own block that holds the address. */
  operatorPrefix?: string;
  /** The verdict on the address that the request says it was forwarded for, where that is not a fake's. */
  forwarded?: Verdict;
}>;

type Finding =
  | { readonly kind: "verified"; readonly action: "pass"; readonly reason: "signature" | "feed" | "dns" }
  | { readonly kind: "spoofed"; readonly action: "block"; readonly reason: "disproved" }
  | { readonly kind: "unverified"; readonly action: "defer"; readonly reason: "undecided" | "forwarded" }
  | { readonly kind: "unverified"; readonly action: "pass"; readonly reason: Doubt };

type Doubt =
  | "no-address"
  | "behind-proxy"
  | "trusted"
  | "operator"
  | "no-check"
  | "shared"
  | "stale-feed"
  | "partial-feed"
  | "unproved-signature"
  | "no-forward-record";

/** The verdict on a claim. A request that makes none is a `visitor`, and needs no judging. */
export type Verdict = Finding & { readonly crawler: Crawler; readonly evidence: Evidence };

export function judge(claim: Claim, evidence: Evidence): Verdict {
  return Object.assign(findingFor(claim, evidence), { crawler: claim.crawler, evidence });
}

/** The table in docs/verification.md: the first row that fits decides. */
function findingFor({ crawler, isShared }: Claim, evidence: Evidence): Finding {
  const { address, signature, feed, dns, trustedPrefix, operatorPrefix } = evidence;
  if (signature?.result === "yes") return { kind: "verified", action: "pass", reason: "signature" };
  if (feed?.result === "yes") return { kind: "verified", action: "pass", reason: "feed" };
  if (dns?.result === "yes") return { kind: "verified", action: "pass", reason: "dns" };
  if (signature && !feed && !dns && !trustedPrefix) return inDoubt("unproved-signature");
  if (!address) return inDoubt("no-address");
  if (trustedPrefix) return inDoubt("trusted");
  if (operatorPrefix) return inDoubt("operator");
  if (isShared) return inDoubt("shared");
  if (!feed && !dns) return inDoubt("no-check");
  if (crawler.hasPartialChecks || (feed?.result === "unknown" && feed.isPartial))
    return inDoubt("partial-feed");
  if (!dns && feed?.result === "unknown") return inDoubt("stale-feed");
  if (crawler.lacksForwardRecords && hasNameWithoutRecord(dns)) return inDoubt("no-forward-record");
  if (saysNo(feed) && saysNo(dns) && !lacksKeys(signature))
    return { kind: "spoofed", action: "block", reason: "disproved" };
  // An impostor controls its own reverse DNS, so a failing look-up must not be a way in.
  return { kind: "unverified", action: "defer", reason: "undecided" };
}

function inDoubt(reason: Doubt): Finding {
  return { kind: "unverified", action: "pass", reason };
}

function saysNo(check: FeedCheck | DnsCheck | undefined): boolean {
  return check === undefined || check.result === "no";
}

/** The signature could not be looked at, and may be good. */
export function lacksKeys(signature: SignatureCheck | undefined): boolean {
  return signature?.result === "unknown" && signature.fault === "no-keys";
}

function hasNameWithoutRecord(dns: DnsCheck | undefined): boolean {
  return dns?.result === "no" && dns.names.some(({ resolvesTo }) => resolvesTo?.length === 0);
}
