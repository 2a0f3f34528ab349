import { remember, unpaired } from "../../core/collections.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";

/** Every code that lint can give, with how much it matters. Codes are public, and are never renamed. */
export const SEVERITIES = {
  "site-out-of-search": "error",
  "robots-merge-too-large": "error",
  "robots-unreadable": "error",
  "robots-unavailable": "warning",
  "robots-too-large": "warning",
  "robots-overlap": "warning",
  "noindex-hidden": "warning",
  "group-drops-wildcard-rules": "warning",
  "open-group": "warning",
  "applebot-disallowed": "warning",
  "itms-blocked": "warning",
  "rule-never-applies": "warning",
  "exception-never-applies": "warning",
  "trusts-everyone": "warning",
  "looks-like-regex": "warning",
  "path-misses-url": "warning",
  "date-in-past": "warning",
  "replaces-built-in": "warning",
  "own-range-too-wide": "warning",
  "own-name-in-browsers": "warning",
  "name-read-as-another": "warning",
  "trusts-many": "note",
  "rate-limit-never-ends": "warning",
  "rate-limit-too-long": "note",
  "cloudflare-managed-robots": "warning",
  "agent-line-malformed": "warning",
  "signal-contradicted": "warning",
  "canonical-loop": "warning",
  "canonical-chain": "warning",
  "canonical-file-noindex": "warning",
  "canonical-target-noindex": "warning",
  "signal-cannot-say": "note",
  "signal-unused": "note",
  "crawlers-not-told": "note",
  "assistants-still-read": "note",
  "directive-ignored": "note",
  "crawl-delay-ignored": "note",
  "anchor-misses-query": "note",
} as const;

export type Code = keyof typeof SEVERITIES;
export type Severity = (typeof SEVERITIES)[Code];

/** Symbols, so that they are no part of a finding's JSON. */
export const SUBJECT = Symbol("subject");
export const CAUSE = Symbol("cause");

/** Findings of one code and host with the same `id` are listed as one, which counts the others as `unit`s. */
export type SharedCause = Readonly<{ id: string; unit: string }>;

export type Finding = Readonly<{
  /** Tells it from others of its code and host. It holds no rule's number, since those shift when a rule goes. */
  [SUBJECT]: string;
  [CAUSE]?: SharedCause;
  code: Code;
  severity: Severity;
  message: string;
  fix: string;
  /** The index of the rule concerned, from 0. */
  rule?: number;
  /** The site whose robots.txt is concerned, and the line of the site's own file. */
  host?: string;
  line?: number;
}>;

export function finding(code: Code, message: string, fix: string, more: Partial<Finding> = {}): Finding {
  return { code, severity: SEVERITIES[code], message, fix, [SUBJECT]: message, ...more };
}

/** `predicate` continues a sentence that starts with the rule's name. If it names another rule, give a `SUBJECT`. */
export function ruleFinding(
  code: Code,
  rule: CompiledRule,
  predicate: string,
  fix: string,
  more: Partial<Finding> = {},
): Finding {
  return finding(code, `${ruleName(rule)} ${predicate}`, fix, {
    rule: rule.index,
    [SUBJECT]: predicate,
    ...more,
  });
}

/** What `find` finds in a draft that it does not find in the saved policy. */
export function onlyNew(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  find: (policy: CompiledPolicy) => readonly Finding[],
): Finding[] {
  const subjectOf = (each: Finding): string => `${each.code} ${each.host} ${each[SUBJECT]}`;
  // A rule stands as a number, since one that lists 10,000 pages can have a finding for each.
  const numbers = new Map<string, number>();
  const subjectAndRuleIn = ({ rules }: CompiledPolicy): ((each: Finding) => string) => {
    const own = rules.map(({ source }) => remember(numbers, JSON.stringify(source), () => numbers.size));
    return (each) => `${subjectOf(each)} ${own[each.rule ?? -1]}`;
  };
  const [inSaved, inDraft] = [subjectAndRuleIn(saved), subjectAndRuleIn(draft)];
  const [before, after] = [find(saved), find(draft)];
  // An old finding accounts for one new one: its own rule's if that is unchanged, and else an edited rule's.
  const gone = unpaired(before, inSaved, after.map(inDraft));
  const come = unpaired(after, inDraft, before.map(inSaved));
  return unpaired(come, subjectOf, gone.map(subjectOf));
}
