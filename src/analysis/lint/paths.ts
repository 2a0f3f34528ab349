import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { readablePath } from "../../core/policy/describe.ts";
import { looksLikeRegex } from "../../core/policy/input/path.ts";
import { restricts, SWITCHES } from "../../core/policy/policy.ts";
import { exampleOf, type Pattern } from "../../core/robots/pattern.ts";
import { count, series } from "../../core/words.ts";
import { patternsForRegex } from "../import/regex-patterns.ts";
import { type Code, type Finding, ruleFinding } from "./finding.ts";

/** A `%` in the path that starts no escape. At the end of a prefix it still matches, as the start of one. */
const LONE_PERCENT = /^([^?]*?)%(?![\da-f]{2}|[\da-f]?(?:\*|$))/i;

/** Whether a pattern names a file so exactly that the same file with a query slips past it. */
export function missesQuery(pattern: Pattern): boolean {
  return pattern.isAnchored && /\.\w+\$$/.test(pattern.text) && !pattern.text.includes("?");
}

/** Findings about paths that miss what they were meant for. A rule gets one of each kind, however long its list. */
export function* lintPaths(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source, clauses } = rule;
  const covers = (target: string): boolean =>
    policy.match(source.host ?? "", target).some((other) => other.rule === rule);
  const check = (
    code: Code,
    isAffected: (pattern: Pattern) => boolean,
    explain: (path: string) => [problem: string, fix: string],
  ): Finding[] => {
    const [first, ...others] = clauses.map(({ pattern }) => pattern).filter(isAffected);
    if (!first) return [];
    const [problem, fix] = explain(first.text);
    const more = others.length ? ` The same goes for ${count(others.length, "more path")}.` : "";
    return [ruleFinding(code, rule, `has ${readablePath(first.text)}, which ${problem}.${more}`, fix)];
  };

  yield* check(
    "looks-like-regex",
    ({ text }) => looksLikeRegex(text),
    (path) => [
      "looks like a regular expression, but matches only URLs with those very characters",
      adviceForRegex(path),
    ],
  );
  yield* check(
    "rule-never-applies",
    ({ head }) => head.startsWith("/_crawlgate/"),
    () => ["is crawlgate's own and not the site's", "Remove the path."],
  );
  yield* check(
    "path-misses-url",
    ({ text }) => LONE_PERCENT.test(text),
    (path) => [
      "misses its URL, where a % is written %25",
      `Write ${path.replace(LONE_PERCENT, "$1%25")} instead.`,
    ],
  );
  yield* check(
    "path-misses-url",
    (pattern) => /\?.*%20/.test(pattern.text) && !covers(withPluses(exampleOf(pattern))),
    (path) => [
      "misses the same query with + for a space, as forms send it",
      `Add ${withPluses(path)} to its paths.`,
    ],
  );
  const isRestriction =
    SWITCHES.some((setting) => restricts(source, setting)) ||
    source.directives?.some((directive) => directive !== "all");
  if (!isRestriction) return;
  yield* check(
    "anchor-misses-query",
    (pattern) =>
      missesQuery(pattern) && !looksLikeRegex(pattern.text) && !covers(`${exampleOf(pattern)}?v=2`),
    (path) => {
      const withQuery = `${readablePath(path).slice(0, -1)}?`;
      return [
        `misses the same file with a query, as in ${withQuery}v=2`,
        `Add ${withQuery} to its paths, or drop the $.`,
      ];
    },
  );
}

/** A path with each space of its query written as `+`. */
export function withPluses(path: string): string {
  return path.replace(/\?.*/s, (query) => query.replace(/ |%20/g, "+"));
}

/** What to write in place of a regular expression, in a sentence or two. */
export function adviceForRegex(path: string): string {
  const translation = patternsForRegex(path);
  if (!translation.patterns) return `${translation.reason} Use * for any text.`;
  const patterns = series(translation.patterns, 10);
  return `Write ${patterns} instead${translation.isExact ? "" : ", which covers more, since * stands for any text"}.`;
}
