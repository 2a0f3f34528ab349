import { remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import {
  type Clause,
  type CompiledPolicy,
  type CompiledRule,
  hostCovers,
} from "../../core/policy/compile.ts";
import { exampleTarget, ruleName } from "../../core/policy/describe.ts";
import { pathsOf, saysNoindex } from "../../core/policy/policy.ts";
import { reaches } from "../../core/policy/precedence.ts";
import { disallowingClause, servedRobots } from "../../core/policy/robots-rules.ts";
import { directivesInForce } from "../../core/policy/tag-lines.ts";
import { formatRule, groupsFor } from "../../core/robots/match.ts";
import type { Merged } from "../../core/robots/merge/merge.ts";
import { covers, coversWholeSite } from "../../core/robots/overlap.ts";
import { parseRobots, type RobotsFile, type RobotsRule } from "../../core/robots/parse.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { PatternIndex } from "../../core/robots/pattern-index.ts";
import { clip, series } from "../../core/words.ts";
import { MAIN_SEARCH } from "../main-crawlers.ts";
import type { SiteRobots } from "../site-robots.ts";
import { decidingLine, indexOfLines } from "../site-robots.ts";
import { CAUSE, type Finding, finding, ruleFinding, SUBJECT } from "./finding.ts";
import { lintCloudflareBlock, lintRobotsFile } from "./robots-file.ts";
import { lintSiteSignals } from "./signals.ts";

/** What crawlers get of a policy that is too large, by what the merge left out. */
export const STILL_SERVED: Record<NonNullable<Merged["leftOut"]>, string> = {
  extras:
    "Its Allow and Disallow lines are in the served file, but its signals and Crawl-delay lines are not, nor any group that only a licence calls for.",
  paths: "Only its rules for the whole site, such as an AI opt-out, are in the served file.",
  all: "The site's file is served unchanged, so no disallow or AI opt-out of the policy is in it.",
};

/** Findings about one site's robots.txt, and about the policy as it meets that file. */
export function* lintSite(policy: CompiledPolicy, site: SiteRobots): Generator<Finding> {
  if ("error" in site) {
    yield finding(
      "robots-unavailable",
      `The site's robots.txt could not be fetched: ${site.error}.`,
      "Make the origin answer 200 or 404 there. While it fails, Google stops crawling.",
    );
    return;
  }
  const file = parseRobots(site.bytes);
  if (!file.isRobotsTxt) yield unreadable(site.bytes);
  else if (site.bytes.length > ROBOTS_LIMIT) {
    yield finding(
      "robots-too-large",
      "The site's robots.txt is over 500 KiB, and crawlers ignore the rest.",
      "Shorten it: wildcards can stand for many lines.",
    );
  }
  yield* lintRobotsFile(file, policy.catalogue);
  yield* lintCloudflareBlock(site.bytes, file, policy, site.host);
  yield* lintSiteSignals(policy, file, site.host);
  yield* hiddenNoindex(policy, file, site.host);

  const { leftOut, losses } = servedRobots(policy, site.host, site.bytes);
  if (leftOut) {
    yield finding(
      "robots-merge-too-large",
      `With the policy's lines, robots.txt would pass the 500 KiB that crawlers read, or take too long to work out. ${STILL_SERVED[leftOut]}`,
      "Shorten the site's file, or use fewer paths and fewer different sets of crawlers.",
    );
  }
  for (const { allow, disallow, tokens } of losses) {
    const names = tokens.map((id) => policy.catalogue.crawlers.get(id)?.token ?? clip(id, 40));
    const whom = tokens.includes("*") ? "" : ` to ${series(names)}`;
    yield finding(
      "robots-overlap",
      `Allow: ${clip(allow, 120)} and Disallow: ${clip(disallow, 120)} overlap in a way that robots.txt cannot say, so some of what the first allows is closed${whom}.`,
      "Use fewer wildcards in one of the two.",
      { [CAUSE]: { id: "", unit: "pair" } },
    );
  }
}

function unreadable(bytes: Uint8Array): Finding {
  if (bytes.subarray(0, 8).includes(0)) {
    return finding(
      "robots-unreadable",
      "The site's robots.txt is saved as UTF-16, which crawlers cannot read. It counts as no file.",
      "Save it as UTF-8.",
    );
  }
  return finding(
    "robots-unreadable",
    "The site's robots.txt has no robots.txt line in it, and may be an HTML page. It counts as no file.",
    "Serve a plain text file there, or a 404.",
    { severity: "note" },
  );
}

/** One crawler on one host, with the lines that the site's file has for it. */
type Visit = Readonly<{ crawler: Crawler; host: string; lines: PatternIndex<RobotsRule> }>;

const NO_LINES = new PatternIndex<RobotsRule>([]);
const MAX_FOLDERS = 20;

/** A crawler that may not fetch a URL never sees its `noindex`. Each path or page of a rule is found once. */
function* hiddenNoindex(policy: CompiledPolicy, file: RobotsFile, siteHost: string): Generator<Finding> {
  const searchers = [...policy.catalogue.crawlers.values()].filter(
    ({ purpose, ignoresRobots }) => purpose === "search" && !ignoresRobots,
  );
  const known = new Map<Crawler, PatternIndex<RobotsRule>>();
  const linesFor = (crawler: Crawler): PatternIndex<RobotsRule> =>
    remember(known, crawler, () => indexOfLines(groupsFor(file, crawler).groups));

  for (const rule of policy.rules.filter(({ source }) => saysNoindex(source))) {
    // A rule for another host meets the policy's own lines there, but not this site's file.
    const isHere = !siteHost || hostCovers(rule.source.host, siteHost);
    const host = (isHere && siteHost) || (rule.source.host ?? "");
    const visits = searchers
      .filter(
        ({ id }) => rule.source.crawlers?.includes(id) || (MAIN_SEARCH.includes(id) && reaches(rule, id)),
      )
      .map((crawler): Visit => ({ crawler, host, lines: isHere ? linesFor(crawler) : NO_LINES }));
    // An exact page has a second clause, for the same page with a query.
    const paths = pathsOf(rule.source).length;
    for (const clause of rule.clauses.filter((_, at) => at < paths || (at - paths) % 2 === 0)) {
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
      const deciding = decidingLine(lines, target);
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
        {
          line: line?.line,
          [SUBJECT]: `${crawler.id} ${target} ${line?.line}`,
          [CAUSE]: { id: cause, unit: "path" },
        },
      );
    }
  }
}

/** A URL of the clause, then one in each folder inside it that the file names. A rule for a kind of file has no folders. */
function targetsIn({ pattern, rule: { source } }: Clause, lines: PatternIndex<RobotsRule>): string[] {
  const near = coversWholeSite(pattern) && source.types ? [] : lines.near(pattern).slice(0, MAX_FOLDERS);
  const inside = near.map((line) => line.pattern).filter((other) => covers(pattern, other));
  return [pattern, ...inside].map((area) => exampleTarget(area, source));
}

function isInForce(rule: CompiledRule, clauses: readonly Clause[], { id }: Crawler): boolean {
  const relevant = clauses.filter(
    (clause) => clause.rule === rule || clause.rule.source.directives?.includes("all"),
  );
  return directivesInForce(relevant, id).some(({ clause }) => clause.rule === rule);
}
