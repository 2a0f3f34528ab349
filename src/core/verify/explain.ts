import type { Crawler } from "../crawlers/crawler.ts";
import type { Decision } from "../engine.ts";
import type { CompiledRule } from "../policy/compile.ts";
import { ruleName } from "../policy/describe.ts";
import { count, quote, series } from "../words.ts";
import type { DnsCheck, RejectedName } from "./dns-check.ts";
import type { SignatureCheck } from "./signature.ts";
import { lacksKeys, type Verdict } from "./verdict.ts";
import type { FeedCheck } from "./verify.ts";

/** One step of the reasoning, for a person to follow. */
export type EvidenceStep = Readonly<{
  check: "claim" | "signature" | "feed" | "dns" | "verdict" | "rule" | "mode";
  result: "yes" | "no" | "unknown";
  detail: string;
}>;

const RESULTS = { verified: "yes", spoofed: "no", unverified: "unknown" } as const;

export function stepsOf(verdict: Verdict): EvidenceStep[] {
  const { crawler, evidence } = verdict;
  const claimant = evidence.signature ? "request" : "user agent";
  return [
    { check: "claim", result: "yes", detail: `The ${claimant} claims to be ${crawler.token}.` },
    ...(evidence.signature ? [signatureStep(evidence.signature)] : []),
    ...(evidence.feed ? [feedStep(evidence.feed, crawler)] : []),
    ...(evidence.dns ? [dnsStep(evidence.dns, crawler)] : []),
    { check: "verdict", result: RESULTS[verdict.kind], detail: conclusionOf(verdict) },
  ];
}

/** The verdict in a sentence or two. It holds nothing that the client wrote, so a refusal can repeat it. */
export function reasonOf(verdict: Verdict): string {
  const { signature } = verdict.evidence;
  return signature ? `${conclusionOf(verdict)} ${signatureStep(signature).detail}` : conclusionOf(verdict);
}

function conclusionOf({ reason, crawler, evidence }: Verdict): string {
  const { token, operator } = crawler;
  switch (reason) {
    case "signature":
      return `A signature proves that the request is ${token}'s.`;
    case "unproved-signature":
      return `Nothing proves that the request is ${token}'s.`;
    case "partial-feed":
      return evidence.feed
        ? `${token}'s address list is not known to be complete, so an address outside it may still be ${token}'s.`
        : `Not all of ${token}'s addresses are known to have its reverse DNS name, so this one may still be ${token}'s.`;
    case "feed":
      return `The address is one that ${token} is known to use.`;
    case "dns":
      return `Reverse DNS proves that the address is ${token}'s.`;
    case "disproved":
      return `The address is not one of ${token}'s.`;
    case "no-address":
      return "The client's address is not known, so nothing can be checked.";
    case "trusted":
      return `The address is trusted by the policy (${evidence.trustedPrefix}).`;
    case "operator":
      return `The address is ${operator.name}'s own (${evidence.operatorPrefix}), though not shown to be ${token}'s.`;
    case "no-check":
      return crawler.signatureAgents?.length
        ? `Only a signature can prove ${token}, and there is none to check.`
        : `There is no check for ${token}.`;
    case "shared":
      return `Honest clients send ${token}'s name from their own addresses.`;
    case "stale-feed":
      return `${token}'s address list is the only check, and it is not fresh.`;
    case "no-forward-record":
      return `The host name fits ${token} but has no forward record, as is true of some real ones.`;
    case "forwarded":
      return `The address is not shown to be ${token}'s, but it may be a proxy's: it forwards one that may be ${token}'s.`;
    case "behind-proxy":
      return `This host is behind another proxy, and the address that it forwards may be ${token}'s. That cannot be proved.`;
    case "undecided":
      if (lacksKeys(evidence.signature)) return `The address is not shown to be ${token}'s.`;
      return evidence.dns?.result === "failed"
        ? `The address could not be checked against ${token}'s, because DNS did not answer.`
        : `Reverse DNS does not show ${token}, but its address list is not fresh enough to be sure.`;
  }
}

function signatureStep(check: SignatureCheck): EvidenceStep {
  const detail =
    check.result === "yes"
      ? `It is signed with the key ${quote(check.key)} from ${check.directory}.`
      : `The signature did not count, because ${FAULTS[check.fault]}.`;
  return { check: "signature", result: check.result, detail };
}

function feedStep(check: FeedCheck, { token, feeds = [] }: Crawler): EvidenceStep {
  const step = { check: "feed", result: check.result } as const;
  if (check.result === "unknown") {
    const doubt = check.isPartial ? "may not be complete" : "is not fresh";
    return { ...step, detail: `The address is in no list at hand, but the ${check.feed} feed ${doubt}.` };
  }
  if (check.result === "no") {
    return {
      ...step,
      detail: `The address is not in ${token}'s ranges${feeds.length ? ` (${series(feeds)})` : ""}.`,
    };
  }
  const source = check.feed ? `the ${check.feed} feed` : `${token}'s fixed ranges`;
  const provenance = check.hasDeparted ? `which left ${source} less than 48 hours ago` : `from ${source}`;
  return { ...step, detail: `The address is in ${check.prefix}, ${provenance}.` };
}

function dnsStep(check: DnsCheck, crawler: Crawler): EvidenceStep {
  if (check.result === "failed") {
    return { check: "dns", result: "unknown", detail: `Reverse DNS failed: ${check.error}.` };
  }
  if (check.result === "yes") {
    return {
      check: "dns",
      result: "yes",
      detail: `The address is named ${check.name}, which resolves back to it.`,
    };
  }
  const detail = check.names.map((name) => rejection(name, crawler)).join(" ");
  return { check: "dns", result: "no", detail: detail || "The address has no reverse DNS name." };
}

function rejection({ name, resolvesTo }: RejectedName, { hosts = [] }: Crawler): string {
  if (!resolvesTo) return `The address is named ${name}, which does not fit ${hosts.join(" or ")}.`;
  const outcome = resolvesTo.length ? `resolves to ${series(resolvesTo)} instead` : "resolves to nothing";
  return `The address calls itself ${name}, but that name ${outcome}. Anyone can give their own address any name.`;
}

/** Why a signature did not count. Each continues "The signature did not count, because …". */
const FAULTS = {
  "other-signer": "it names no signer that is listed for this crawler",
  "plain-http": "the request was not sent over https",
  "too-large": "its headers, or those that it covers, are too long or too many",
  malformed: "its headers are missing or malformed, or cover something that cannot be read from the request",
  untagged: 'it is not tagged "web-bot-auth"',
  "host-not-covered": "it does not cover the site's host name",
  "agent-not-covered": "it does not cover the Signature-Agent header",
  "missing-parameter": "it lacks created, expires or keyid",
  "not-yet-valid": "it is dated in the future",
  expired: "it has expired",
  "too-long-lived": "it was made to last longer than 24 hours",
  "no-keys": "there is no copy of the signer's key directory yet",
  "unknown-key": "its key is not in the signer's directory",
  "key-out-of-date": "its key has expired, or is not valid yet",
  "test-key": "its key is one of the test keys of RFC 9421, which anyone can sign with",
  mismatch: "it does not match this request and the signer's key",
} as const;

export type Fault = keyof typeof FAULTS;

/** The decision in a sentence for the site's owner. */
export function reasonFor({ verdict, rule, enforcedAction }: Decision): string {
  if (verdict.action !== "pass" && enforcedAction === "pass")
    return `${reasonOf(verdict)} But this file is open to all.`;
  if (rule && enforcedAction === "throttle") return limitInWords(rule, verdict);
  return rule && verdict.kind !== "spoofed"
    ? `${ruleName(rule)} blocks ${verdict.crawler.token}.`
    : reasonOf(verdict);
}

function limitInWords(rule: CompiledRule, { crawler }: Verdict): string {
  return `${ruleName(rule)} slows ${crawler.token} to ${count(rule.source.rateLimit?.perMinute ?? 0, "request")} a minute.`;
}

/** `slowing` are the rules whose rate limit the request would count against. */
export function stepsFor(
  { verdict, rule, pendingRule, action, enforcedAction }: Decision,
  slowing: readonly CompiledRule[],
): EvidenceStep[] {
  const steps = stepsOf(verdict);
  if (rule)
    steps.push({
      check: "rule",
      result: "no",
      detail: `${ruleName(rule)} blocks ${verdict.crawler.token}, real or not.`,
    });
  if (pendingRule)
    steps.push({
      check: "rule",
      result: "unknown",
      detail: `${ruleName(pendingRule)} blocks ${verdict.crawler.token} if the site answers with its type or header. Inspect the URL to see whether it does.`,
    });
  for (const each of enforcedAction === "pass" && !verdict.evidence.trustedPrefix ? new Set(slowing) : [])
    steps.push({
      check: "rule",
      result: "unknown",
      detail: `${limitInWords(each, verdict)} Past that, enforce mode answers 429.`,
    });
  if (action !== enforcedAction) {
    steps.push({
      check: "mode",
      result: "unknown",
      detail: "Monitor mode is on, so the request is counted and let through.",
    });
  }
  return steps;
}
