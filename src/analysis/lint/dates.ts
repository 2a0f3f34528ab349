import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { tokensOf } from "../../core/policy/describe.ts";
import { dropDatesIn } from "../../core/policy/directives.ts";
import { endOf, reaches } from "../../core/policy/precedence.ts";
import { DAY } from "../../core/time.ts";
import { type Finding, ruleFinding } from "./finding.ts";

/** Google drops a URL that has answered 429 for longer than this. */
export const SAFE_LIMIT_MS = 2 * DAY;

/** A date that has passed acts as `noindex`, and is often a slip in the year. */
export function* pastDropDates(rule: CompiledRule, now: number): Generator<Finding> {
  for (const date of dropDatesIn(rule.source.directives).filter((each) => Date.parse(each) <= now)) {
    yield ruleFinding(
      "date-in-past",
      rule,
      `drops its pages from search after ${date}, which has passed, so they are out of search from now on.`,
      "Correct the date. If that is meant, noindex says so to every search engine.",
    );
  }
}

/** Findings about when a rule's rate limit ends. */
export function* lintRateLimit(
  rule: CompiledRule,
  { catalogue }: CompiledPolicy,
  now: number,
): Generator<Finding> {
  const { rateLimit } = rule.source;
  if (!rateLimit) return;
  if (endOf(rateLimit) <= now) {
    yield ruleFinding(
      "date-in-past",
      rule,
      `has a rate limit that ended at ${rateLimit.until}, and slows nobody.`,
      "Remove the limit, or give it a later end.",
      { severity: "note" },
    );
  }
  if (endOf(rateLimit) <= now + SAFE_LIMIT_MS) return;
  const engines = [...catalogue.crawlers.values()].filter(
    ({ id, purpose, robotsOnly }) => purpose === "search" && !robotsOnly && reaches(rule, id),
  );
  if (engines.length === 0) return;
  yield ruleFinding(
    rateLimit.until ? "rate-limit-too-long" : "rate-limit-never-ends",
    rule,
    `slows ${tokensOf(engines)} ${rateLimit.until ? `until ${rateLimit.until}` : "with no end"}. A search engine may drop URLs that keep answering 429, as Google does after two days.`,
    "Give the limit an end (until) at most two days away.",
  );
}
