import { remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import {
  type Clause,
  type CompiledPolicy,
  type CompiledRule,
  hostCovers,
} from "../../core/policy/compile.ts";
import { exampleTarget, ruleName } from "../../core/policy/describe.ts";
import { saysNoindex } from "../../core/policy/policy.ts";
import { reaches } from "../../core/policy/precedence.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import { directivesInForce } from "../../core/policy/tag-lines.ts";
import { decidingRule, formatRule, groupsFor } from "../../core/robots/match.ts";
import { covers, coversWholeSite } from "../../core/robots/overlap.ts";
import type { RobotsFile, RobotsRule } from "../../core/robots/parse.ts";
import { PatternIndex } from "../../core/robots/pattern-index.ts";
import { clip } from "../../core/words.ts";
import { MAIN_SEARCH } from "../main-crawlers.ts";
import { type Finding, ruleFinding, SUBJECT } from "./finding.ts";

/** One crawler on one host, with the lines that the site's file has for it. */
interface Visit {
  readonly crawler: Crawler;
  readonly host: string;
  readonly lines: PatternIndex<RobotsRule>;
}

const NO_LINES = new PatternIndex<RobotsRule>([]);
const MOST_FOLDERS = 20;

/** A crawler that may not fetch a URL never sees its `noindex`. Each path of a rule is reported once. */
export function* hiddenNoindex(
  policy: CompiledPolicy,
  file: RobotsFile,
  siteHost: string,
): Generator<Finding> {
  const searchers = [...policy.catalogue.crawlers.values()].filter(
    ({ purpose, ignoresRobots }) => purpose === "search" && !ignoresRobots,
  );
  const known = new Map<Crawler, PatternIndex<RobotsRule>>();
  const linesFor = (crawler: Crawler): PatternIndex<RobotsRule> =>
    remember(
      known,
      crawler,
      () => new PatternIndex(groupsFor(file, crawler).groups.flatMap(({ rules }) => rules)),
    );

  for (const rule of policy.rules.filter(({ source }) => saysNoindex(source))) {
    // A rule for another host meets the policy's own lines there, but not this site's file.
    const isHere = !siteHost || hostCovers(rule.source.host, siteHost);
    const host = (isHere && siteHost) || (rule.source.host ?? "");
    const visits = searchers
      .filter(
        ({ id }) => rule.source.crawlers?.includes(id) || (MAIN_SEARCH.includes(id) && reaches(rule, id)),
      )
      .map((crawler): Visit => ({ crawler, host, lines: isHere ? linesFor(crawler) : NO_LINES }));
    for (const clause of rule.clauses) {
      const [first] = findingsFor(clause, visits, policy);
      if (first) yield first;
    }
  }
}

function* findingsFor(clause: Clause, visits: readonly Visit[], policy: CompiledPolicy): Generator<Finding> {
  const { rule } = clause;
  for (const { crawler, host, lines } of visits) {
    for (const target of targetsIn(clause, lines)) {
      const clauses = policy.match(host, target);
      const deciding = decidingRule([{ rules: lines.matching(target) }], target);
      const line = deciding?.isAllow ? undefined : deciding;
      const closing = disallowingClause(clauses, crawler);
      const cause = line
        ? `line ${line.line} of robots.txt, ${clip(formatRule(line), 120)},`
        : closing && ruleName(closing.rule).toLowerCase();
      if (!cause || !isInForce(rule, clauses, crawler)) continue;
      yield ruleFinding(
        "noindex-hidden",
        rule,
        `says noindex, but ${cause} keeps ${crawler.token} from fetching ${clip(target, 120)}, so it never sees that and may still list the URL.`,
        "Lift the Disallow, at least until the URLs have left the results.",
        { line: line?.line, [SUBJECT]: `${crawler.id} ${target} ${line?.line}` },
      );
    }
  }
}

/** A URL of the clause, then one in each folder inside it that the file names. A rule for a kind of file has no folders. */
function targetsIn({ pattern, rule: { source } }: Clause, lines: PatternIndex<RobotsRule>): string[] {
  const near = coversWholeSite(pattern) && source.types ? [] : lines.near(pattern).slice(0, MOST_FOLDERS);
  const inside = near.map((line) => line.pattern).filter((other) => covers(pattern, other));
  return [pattern, ...inside].map((area) => exampleTarget(area, source));
}

function isInForce(rule: CompiledRule, clauses: readonly Clause[], { id }: Crawler): boolean {
  const relevant = clauses.filter(
    (clause) => clause.rule === rule || clause.rule.source.directives?.includes("all"),
  );
  return directivesInForce(relevant, id).some(({ clause }) => clause.rule === rule);
}
