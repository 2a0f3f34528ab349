import type { Crawler } from "../../core/crawlers/crawler.ts";
import { AI_SETTINGS } from "../../core/crawlers/signals.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { tokensOf } from "../../core/policy/describe.ts";
import { nameOf } from "../../core/policy/directives.ts";
import {
  isForResponses,
  isInRobotsTxt,
  ROBOTS_SWITCHES,
  restricts,
  type Switch,
  signalsOf,
} from "../../core/policy/policy.ts";
import { blockingRule, reaches } from "../../core/policy/precedence.ts";
import { switchesFor } from "../../core/policy/robots-rules.ts";
import { readsHeaders } from "../../core/policy/tag-lines.ts";
import { coversWholeSite } from "../../core/robots/overlap.ts";
import { exampleOf } from "../../core/robots/pattern.ts";
import { series } from "../../core/words.ts";
import { type Finding, ruleFinding } from "./finding.ts";

/** Findings about the crawlers that one rule speaks to. */
export function* lintAudience(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  yield* appleSlips(rule, policy);
  yield* aiSettingsUnheard(rule, policy);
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
  const host = source.host ?? "";
  if (clauses.some(({ pattern }) => blockingRule(policy.match(host, exampleOf(pattern)), "itms"))) {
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
    const told = withOptOut.filter((crawler) => !untold.includes(crawler));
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
