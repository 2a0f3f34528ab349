import type { Action } from "../engine.ts";
import type { CompiledRule } from "../policy/compile.ts";
import { ruleName } from "../policy/describe.ts";
import { count } from "../words.ts";
import { type EvidenceStep, reasonOf, stepsOf } from "./explain.ts";
import type { Verdict } from "./verdict.ts";

/** What becomes of a request that claims a crawler. */
export type Decision = Readonly<{
  verdict: Verdict;
  action: Action;
  /** What enforce mode does, which differs from `action` only in monitor mode. */
  enforcedAction: Action;
  /** The rule that blocks or slows it, if one does. */
  rule?: CompiledRule;
  /** Under a rate limit: how long until the crawler may fetch again. */
  waitMs?: number;
  /** A block that goes by the site's answer, and so may yet refuse the request. */
  pendingRule?: CompiledRule;
}>;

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
