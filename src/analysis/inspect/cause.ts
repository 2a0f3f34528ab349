import type { SignalName } from "../../core/crawlers/signals.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";

/** Why an answer is what it is. */
export interface Cause {
  readonly source:
    | "robots.txt"
    | "tdmrep.json"
    | "header"
    | "meta"
    | "json-ld"
    | "rule"
    | "status"
    | "unread"
    | "default";
  readonly text: string;
  /** The line of the site's robots.txt, from 1. */
  readonly line?: number;
  /** The index of the rule, from 0. */
  readonly rule?: number;
  /** It is a general signal, which a crawler's operator may not read. */
  readonly signal?: SignalName;
}

/** `byRule(rule, "refuses it")` says "Rule 3 refuses it." */
export function byRule(rule: CompiledRule, effect: string): Cause {
  return { source: "rule", text: `${ruleName(rule)} ${effect}`, rule: rule.index };
}
