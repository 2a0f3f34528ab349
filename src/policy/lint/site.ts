import { decidingRule, formatRule, groupsFor } from "../../robots/match.ts";
import { mergeRobots } from "../../robots/merge.ts";
import { covers } from "../../robots/overlap.ts";
import { parseRobots, ROBOTS_LIMIT, type RobotsFile } from "../../robots/parse.ts";
import { PatternIndex } from "../../robots/pattern-index.ts";
import { clip } from "../../runtime/words.ts";
import { type CompiledPolicy, type CompiledRule, hostCovers } from "../compile.ts";
import { demandsFor, disallowingClause } from "../demands.ts";
import { ruleName } from "../describe.ts";
import { exampleTarget } from "../example.ts";
import { reaches, standingDirectives } from "../standing.ts";
import { type Finding, finding, ruleFinding } from "./finding.ts";
import { lintRobotsFile } from "./robots-file.ts";
import { coversWholeSite, MAIN_SEARCH, saysNoindex } from "./rules.ts";

/** A site's own robots.txt, with no bytes when it has none, or why it could not be fetched. */
export type SiteRobots = { readonly host: string } & (
  | { readonly bytes: Uint8Array }
  | { readonly error: string }
);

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
  yield* hiddenNoindex(policy, file, site.host);

  const demands = demandsFor(policy, site.host);
  const merged = demands && mergeRobots(site.bytes, demands);
  if (merged?.isTooLarge) {
    yield finding(
      "robots-merge-too-large",
      "With the policy's lines, robots.txt would pass the 500 KiB that crawlers read. The site's file is served unchanged, so no disallow or AI opt-out of the policy is in it.",
      "Shorten the site's file, or use fewer paths and fewer different sets of crawlers.",
    );
  }
  for (const { allow, disallow } of merged?.losses ?? []) {
    yield finding(
      "robots-overlap",
      `Allow: ${clip(allow, 120)} and Disallow: ${clip(disallow, 120)} overlap in a way that robots.txt cannot say, so some of what the first allows is closed.`,
      "Use fewer wildcards in one of the two.",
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

/** A crawler that may not fetch a URL never sees its `noindex`. */
function* hiddenNoindex(policy: CompiledPolicy, file: RobotsFile, siteHost: string): Generator<Finding> {
  const clauses = policy.clauses.filter(({ rule }) => saysNoindex(rule));
  const reported = new Set<CompiledRule>();
  const searchers = [...policy.catalogue.crawlers.values()].filter(
    ({ purpose, ignoresRobots }) => purpose === "search" && !ignoresRobots,
  );
  for (const crawler of searchers) {
    const own = clauses.filter(
      ({ rule }) =>
        rule.source.crawlers?.includes(crawler.id) ||
        (MAIN_SEARCH.includes(crawler.id) && reaches(rule, crawler.id)),
    );
    if (own.length === 0) continue;
    const lines = new PatternIndex(groupsFor(file, crawler).groups.flatMap(({ rules }) => rules));
    for (const { rule, pattern } of own) {
      if (reported.has(rule)) continue;
      // A rule for another host meets the policy's own lines there, but not this site's file.
      const isHere = !siteHost || hostCovers(rule.source.host, siteHost);
      const host = (isHere && siteHost) || (rule.source.host ?? "");
      // The rule's own area first, then each plain folder inside it that the file closes.
      const inside = coversWholeSite(pattern) && rule.source.types ? [] : lines.near(pattern).slice(0, 20);
      const targets = [
        pattern,
        ...inside.map((line) => line.pattern).filter((other) => covers(pattern, other)),
      ];
      for (const target of targets.map((area) => exampleTarget(area, rule.source))) {
        const line = isHere ? decidingRule([{ rules: lines.matching(target) }], target) : undefined;
        const matching = policy.match(host, target);
        const closing = disallowingClause(matching, crawler);
        const isSites = line !== undefined && !line.isAllow;
        if (!isSites && !closing) continue;
        const relevant = matching.filter(
          (clause) => clause.rule === rule || clause.rule.source.directives?.includes("all"),
        );
        if (!standingDirectives(relevant, crawler.id).some(({ clause }) => clause.rule === rule)) continue;
        const cause = isSites
          ? `line ${line.line} of robots.txt, ${clip(formatRule(line), 120)},`
          : ruleName(closing?.rule ?? rule).toLowerCase();
        reported.add(rule);
        yield ruleFinding(
          "noindex-hidden",
          rule,
          `says noindex, but ${cause} keeps ${crawler.token} from fetching ${clip(target, 120)}, so it never sees that and may still list the URL.`,
          "Lift the Disallow, at least until the URLs have left the results.",
          { line: isSites ? line.line : undefined },
        );
        break;
      }
    }
  }
}
