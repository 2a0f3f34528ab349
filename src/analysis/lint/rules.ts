import { except } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { AI_SETTINGS } from "../../core/crawlers/signals.ts";
import type { Clause, CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { pathClauses } from "../../core/policy/compile.ts";
import { PURPOSE_WORDS, readablePath, tokensOf } from "../../core/policy/describe.ts";
import { dropDatesIn, nameOf } from "../../core/policy/directives.ts";
import { adviceFor, looksLikeRegex, patternsMeantBy } from "../../core/policy/input/path.ts";
import {
  isForResponses,
  isInRobotsTxt,
  ROBOTS_SWITCHES,
  restricts,
  SWITCHES,
  type Switch,
  signalsOf,
} from "../../core/policy/policy.ts";
import { blocksInForce, endOf, reaches, shutsOut } from "../../core/policy/precedence.ts";
import { switchesFor } from "../../core/policy/robots-rules.ts";
import { readsHeaders } from "../../core/policy/tag-lines.ts";
import { coversWholeSite } from "../../core/robots/overlap.ts";
import { exampleOf, type Pattern } from "../../core/robots/pattern.ts";
import { DAY } from "../../core/time.ts";
import { count, series } from "../../core/words.ts";
import { type Code, type Finding, ruleFinding } from "./finding.ts";

/** Findings about the crawlers that one rule speaks to. */
export function* lintAudience(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  yield* appleSlips(rule, policy);
  yield* aiSettingsUnheard(rule, policy);
  yield* assistantsStillReading(rule, policy);
  yield* misreadNames(rule, policy);
  if (!rule.reach) return;
  const reached = [...rule.reach].flatMap((id) => policy.catalogue.crawlers.get(id) ?? []);
  yield* unheard(rule, reached);
  yield* ignoredDirectives(rule, reached);
}

function* appleSlips(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source, clauses } = rule;
  const namesTrainers = source.crawlers?.some(
    (name) => name === "ai-training" || policy.catalogue.crawlers.get(name)?.purpose === "ai-training",
  );
  const isWhole = clauses.some(({ pattern }) => coversWholeSite(pattern));
  if (
    restricts(source, "access") &&
    !isForResponses(source) &&
    source.crawlers?.includes("applebot") &&
    !reaches(rule, "googlebot") &&
    (isWhole || namesTrainers)
  ) {
    yield ruleFinding(
      "applebot-disallowed",
      rule,
      "shuts out Applebot, which also serves Spotlight, Siri and Safari.",
      "To refuse only AI training, set aiTraining to false: that disallows Applebot-Extended.",
    );
  }
  if (source.access !== "block" || !reaches(rule, "itms")) return;
  if ((!isForResponses(source) || source.types?.includes("audio")) && shutsOut(rule, "itms", policy)) {
    yield ruleFinding(
      "itms-blocked",
      rule,
      "refuses iTMS, so Apple Podcasts cannot fetch feeds or episodes there.",
      'If the site has a podcast, add a rule for the same paths with crawlers "itms" and access "allow".',
    );
  }
}

/** Settings about AI use that some or all of a rule's crawlers cannot be told. */
function* aiSettingsUnheard(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source } = rule;
  const isByHeader = isForResponses(source);
  // A signal that is a line in each group of robots.txt reaches crawlers that have no opt-out of their own.
  if (!isByHeader && signalsOf(policy.source).some(({ field }) => field)) return;
  for (const setting of AI_SETTINGS.filter((each) => source[each] !== undefined)) {
    const withOptOut = [...policy.catalogue.crawlers.values()].filter(
      ({ id, dialect }) => dialect[setting] && reaches(rule, id, setting),
    );
    const untold = withOptOut.filter(({ dialect }) => isByHeader && dialect[setting] === "disallow");
    const told = except(withOptOut, untold);
    const never = source[setting] ? "exception-never-applies" : "rule-never-applies";
    if (withOptOut.length === 0) {
      const predicate = `sets ${setting} for ${series(source.crawlers ?? [])}, which has no such opt-out.`;
      yield ruleFinding(never, rule, predicate, "Name other crawlers, or use access.");
    } else if (untold.length > 0) {
      yield ruleFinding(
        told.length ? "crawlers-not-told" : never,
        rule,
        `tells ${tokensOf(told) || "nobody"} about AI answers by a header. ${tokensOf(untold, 30)} can be told only in robots.txt, which knows no kinds of file or response headers.`,
        "To tell them, use a rule with a path such as /*.jpg.",
      );
    }
  }
}

/** The best-known fetchers that read a page because a user asks about it. No setting for AI use reaches them. */
const ASSISTANTS = ["chatgpt-user", "perplexity-user", "claude-user"];

function* assistantsStillReading(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source, clauses } = rule;
  if (source.aiAnswers !== false || (source.crawlers && !source.crawlers.includes("ai-search"))) return;
  const refusesTheSame = ({ rule: { source: block } }: Clause): boolean =>
    (!block.header || String(Object.entries(block.header)) === String(Object.entries(source.header ?? {}))) &&
    (!block.types || source.types?.every((type) => block.types?.includes(type)) === true);
  const canRead = ({ id }: Crawler): boolean =>
    clauses.some(
      ({ pattern }) =>
        !blocksInForce(policy.match(source.host ?? "", exampleOf(pattern)), id).some(refusesTheSame),
    );
  const reading = ASSISTANTS.flatMap((id) => policy.catalogue.crawlers.get(id) ?? []).filter(canRead);
  if (reading.length === 0) return;
  yield ruleFinding(
    "assistants-still-read",
    rule,
    `does not stop assistants such as ${tokensOf(reading)}, which can still read these pages when a user asks.`,
    `To refuse them, tick "${PURPOSE_WORDS["user-fetch"]}" under "Also refuse" in the rule's form, or add a rule with crawlers "user-fetch" and access "block".`,
  );
}

/** What a rule can only ask, in a group of robots.txt that one of its crawlers cannot have. */
function* misreadNames(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source, reach } = rule;
  if (!policy.source.customCrawlers || !isInRobotsTxt(source) || source.access === "block") return;
  const needsGroup = (crawler: Crawler, setting: Switch): boolean => {
    if (source[setting] === undefined || !reaches(rule, crawler.id, setting)) return false;
    if (setting === "access")
      return reach !== undefined && (restricts(source, setting) || policy.rules.some(closesToAll));
    const isSignalled = reach !== undefined && signalsOf(policy.source).some(({ field }) => field);
    return restricts(source, setting) && (isSignalled || switchesFor(crawler).includes(setting));
  };
  for (const crawler of policy.catalogue.crawlers.values()) {
    if (!crawler.readAs || !ROBOTS_SWITCHES.some((setting) => needsGroup(crawler, setting))) continue;
    yield ruleFinding(
      "name-read-as-another",
      rule,
      `cannot reach ${crawler.token} in robots.txt, where that name is read as ${crawler.readAs}.`,
      source.access === "allow"
        ? "It follows the * group, so name the crawlers to keep out instead of closing these paths to all."
        : 'To keep it out, name it in a rule with access "block".',
    );
  }
}

function closesToAll({ source, reach }: CompiledRule): boolean {
  return !reach && isInRobotsTxt(source) && restricts(source, "access");
}

/** Other settings that none of the crawlers named can be told. */
function* unheard(rule: CompiledRule, reached: readonly Crawler[]): Generator<Finding> {
  const { source } = rule;
  const names = series(source.crawlers ?? []);
  const never = (predicate: string, fix: string): Finding =>
    ruleFinding("rule-never-applies", rule, predicate, fix);
  if (source.access === "disallow" && reached.every(({ ignoresRobots }) => ignoresRobots)) {
    yield never(`disallows ${names}, which may not heed robots.txt.`, 'Set access to "block" to refuse it.');
  }
  if (source.access === "block" && isForResponses(source) && reached.every(({ robotsOnly }) => robotsOnly)) {
    yield never(
      `refuses ${names}, which exists only in robots.txt and fetches nothing.`,
      "Use a rule that goes by path alone.",
    );
  }
  if (source.directives && !reached.some(readsHeaders)) {
    yield never(
      `has directives for ${names}, which exists only in robots.txt and reads no header.`,
      "Name the crawler that fetches the pages.",
    );
  }
}

function* ignoredDirectives(rule: CompiledRule, reached: readonly Crawler[]): Generator<Finding> {
  const { crawlers = [], directives = [] } = rule.source;
  for (const { id, token, directives: obeyed } of reached) {
    const ignored =
      obeyed && crawlers.includes(id) ? directives.filter((each) => !obeyed.includes(nameOf(each))) : [];
    if (ignored.length === 0) continue;
    yield ruleFinding(
      "directive-ignored",
      rule,
      `sends ${series(ignored)} to ${token}, which ignores it.`,
      `${token} obeys ${series(obeyed ?? [], 12)}.`,
    );
  }
}

/** A `%` in the path that starts no escape. At the end of a prefix it still matches, as the start of one. */
const LONE_PERCENT = /^([^?]*?)%(?![\da-f]{2}|[\da-f]?(?:\*|$))/i;

/** Whether a pattern names a file so exactly that the same file with a query slips past it. */
export function missesQuery(pattern: Pattern): boolean {
  return pattern.isAnchored && /\.\w+\$$/.test(pattern.text) && !pattern.text.includes("?");
}

/** Findings about paths that miss what they were meant for. A rule gets one of each kind, however long its list. */
export function* lintPaths(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source } = rule;
  // Exact pages are free of these slips.
  const clauses = pathClauses(rule);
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
      `${adviceFor(patternsMeantBy(path))}.`,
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
        path.includes("*")
          ? `Add ${withQuery} to its paths, or drop the $.`
          : `List ${withQuery.slice(0, -1)} as an exact page ("urls") instead.`,
      ];
    },
  );
}

/** A path with each space of its query written as `+`. */
function withPluses(path: string): string {
  return path.replace(/\?.*/s, (query) => query.replace(/ |%20/g, "+"));
}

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
export function* lintRateLimit(rule: CompiledRule, policy: CompiledPolicy, now: number): Generator<Finding> {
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
  const engines = [...policy.catalogue.crawlers.values()].filter(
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
