import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName, tokensOf } from "../../core/policy/describe.ts";
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { robotsRulesOn } from "../../core/policy/robots-rules.ts";
import { askRobots, formatRule, groupsFor } from "../../core/robots/match.ts";
import { isForWholeSite, rankOf } from "../../core/robots/merge/rule-set.ts";
import { coversWholeSite } from "../../core/robots/overlap.ts";
import { type Group, malformedAgentsOf, type RobotsFile } from "../../core/robots/parse.ts";
import { exampleOf } from "../../core/robots/pattern.ts";
import { PatternIndex } from "../../core/robots/pattern-index.ts";
import { clip, series } from "../../core/words.ts";
import { MAIN_SEARCH } from "../main-crawlers.ts";
import { decidingLine, indexOfLines } from "../site-robots.ts";
import { CAUSE, type Finding, finding, type SharedCause, SUBJECT } from "./finding.ts";
import { missesQuery } from "./rules.ts";

/** A habit that runs through a file is one cause. */
const EACH_LINE: SharedCause = { id: "", unit: "line" };

/** Findings about a site's own robots.txt, whatever the policy says. */
export function* lintRobotsFile(file: RobotsFile, catalogue: Catalogue): Generator<Finding> {
  yield* shutOut(file, catalogue);
  yield* droppedWildcardRules(file, catalogue);
  for (const group of file.groups) {
    yield* openGroup(group);
    yield* malformedAgents(group, catalogue);
    yield* ignoredCrawlDelay(group, file, catalogue);
    yield* anchors(group);
  }
}

function* shutOut(file: RobotsFile, { crawlers }: Catalogue): Generator<Finding> {
  const closed = MAIN_SEARCH.flatMap((id) => {
    const reader = crawlers.get(id) ?? { id };
    const { isAllowed, rule, group } = askRobots(file, reader, "/");
    const hasDoors = groupsFor(file, reader).groups.some(({ rules }) => rules.some(({ isAllow }) => isAllow));
    return !isAllowed && !hasDoors && rule && coversWholeSite(rule.pattern)
      ? [{ id, group, line: rule.line }]
      : [];
  });
  const [first] = closed;
  if (!first) return;
  const { line } = first;
  if (closed.length === 1 && first.group === "applebot") {
    yield finding(
      "applebot-disallowed",
      `Line ${line} disallows Applebot, which also serves Spotlight, Siri and Safari.`,
      "To refuse only AI training, name Applebot-Extended instead.",
      { line },
    );
  } else {
    const names = series(closed.map(({ id }) => crawlers.get(id)?.token ?? id));
    yield finding(
      "site-out-of-search",
      `Line ${line} disallows the whole site for ${names}.`,
      "Remove the line, unless this site is not meant to be found.",
      { line, severity: "warning" },
    );
  }
}

function* droppedWildcardRules(file: RobotsFile, { crawlers }: Catalogue): Generator<Finding> {
  // A closed `*` with doors for chosen crawlers is a list of guests, not a slip.
  const forAll = (file.groupsByToken.get("*") ?? [])
    .flatMap(({ rules }) => rules)
    .filter(({ isAllow, pattern }) => !isAllow && !coversWholeSite(pattern));
  const seen = new Set<Group | undefined>();
  for (const [token, groups] of file.groupsByToken) {
    const crawler = crawlers.get(token);
    if (!crawler || crawler.ignoresWildcardGroup || seen.has(groups[0])) continue;
    seen.add(groups[0]);
    const own = indexOfLines(groups);
    const dropped = forAll.filter(({ pattern }) => decidingLine(own, exampleOf(pattern))?.isAllow !== false);
    if (dropped.length === 0) continue;
    const line = groups[0]?.agents.find((agent) => agent.token === token)?.line;
    const paths = series(dropped.map(({ pattern }) => clip(pattern.text, 80)));
    yield finding(
      "group-drops-wildcard-rules",
      `${crawler.token} has its own group at line ${line}, so it does not follow the * group and may crawl ${paths}.`,
      "Repeat those lines in its group.",
      { line, [CAUSE]: { id: paths, unit: "group" } },
    );
  }
}

function* openGroup({ agents }: Group): Generator<Finding> {
  const at = agents.findIndex(({ followsBreak }) => followsBreak);
  const [open, next] = [agents[at - 1], agents[at]];
  if (!open || !next) return;
  const { line, name } = open;
  yield finding(
    "open-group",
    `The group of ${name} has no Allow or Disallow line, so it runs on into that of ${next.name} at line ${next.line}, and the two share their rules.`,
    `If they should not, add an empty "Disallow:" after line ${line}.`,
    { line },
  );
}

function* malformedAgents(group: Group, { crawlers }: Catalogue): Generator<Finding> {
  for (const { token, name, line, malformed } of malformedAgentsOf(group)) {
    // Lists of bad bots are full of names such as `Mozilla/4.0 (BullsEye)`, which cost the site nothing.
    if (!name || (malformed === "value" && name !== "*" && !crawlers.has(token))) continue;
    yield finding(
      "agent-line-malformed",
      `Line ${line} is not a plain User-agent line, so ${token ? "some crawlers" : "Google and others"} will not read it, nor the rules below it as theirs.`,
      `Write it as "User-agent: ${clip(name, 40)}" with nothing after the name, not even a no-break space.`,
      { line, [CAUSE]: EACH_LINE },
    );
  }
}

function* ignoredCrawlDelay(group: Group, file: RobotsFile, { crawlers }: Catalogue): Generator<Finding> {
  const delay = group.extras.find(({ key }) => key === "crawl-delay");
  if (!delay) return;
  const ignoring = [...crawlers.values()].filter(
    (crawler) =>
      crawler.ignoresCrawlDelay &&
      (group.agents.some(({ token }) => token === crawler.id) ||
        (MAIN_SEARCH.includes(crawler.id) && groupsFor(file, crawler).groups.includes(group))),
  );
  if (ignoring.length === 0) return;
  yield finding(
    "crawl-delay-ignored",
    `The Crawl-delay at line ${delay.line} is ignored by ${tokensOf(ignoring)}.`,
    "Google and Apple slow down when the site does. A rate limit holds back any crawler, with 429.",
    { line: delay.line, [CAUSE]: EACH_LINE },
  );
}

function* anchors({ rules }: Group): Generator<Finding> {
  const exact = rules.filter(({ isAllow, pattern }) => !isAllow && missesQuery(pattern));
  if (exact.length === 0) return;
  const index = new PatternIndex(rules);
  for (const rule of exact) {
    if (decidingLine(index, `${exampleOf(rule.pattern)}?v=2`)) continue;
    yield finding(
      "anchor-misses-query",
      `Line ${rule.line}, ${clip(formatRule(rule), 120)}, misses the same file with a query.`,
      `Add Disallow: ${clip(rule.pattern.text.slice(0, -1), 120)}? or drop the $.`,
      { line: rule.line, [CAUSE]: EACH_LINE },
    );
  }
}

export const CLOUDFLARE_BLOCK = /^[ \t]*#[ \t]*BEGIN Cloudflare (?:Managed content|(Bot Preference Sync))/im;
const END = /^[ \t]*#[ \t]*END Cloudflare (?:Managed content|Bot Preference Sync)/im;
const FIX =
  "Turn off Bot Preference Sync and the managed robots.txt in Cloudflare's dashboard. To refuse AI training, use a rule here.";

/**
 * Cloudflare can put its own groups ahead of a site's file, among them `User-agent: *` with `Allow: /`. Crawlers join
 * that to the site's `*` group, where it wins the tie with `Disallow: /`.
 */
export function* lintCloudflareBlock(
  bytes: Uint8Array,
  file: RobotsFile,
  policy: CompiledPolicy,
  host: string,
): Generator<Finding> {
  const text = new TextDecoder("latin1").decode(bytes).replace(/^\xEF\xBB\xBF/, "   ");
  const [begin, end] = [text.search(CLOUDFLARE_BLOCK), text.search(END)];
  if (begin < 0) return;
  if (CLOUDFLARE_BLOCK.exec(text)?.[1]) {
    const line = text.slice(0, begin).split(/\r\n?|\n/).length;
    const message = `Line ${line} begins the block of Cloudflare's Bot Preference Sync. A crawler that it names follows its Disallow, whatever exceptions the file makes for all crawlers.`;
    yield finding("cloudflare-managed-robots", message, FIX, { line });
  }
  const rules = (file.groupsByToken.get("*") ?? []).flatMap((group) => group.rules).filter(isForWholeSite);
  const allow = rules.find(({ isAllow, start }) => isAllow && start > begin && start < end);
  if (!allow) return;
  const cancels = `Line ${allow.line}, Allow: /, is in the block that Cloudflare adds to robots.txt, and cancels`;

  const own = rules.find((rule) => !rule.isAllow && rankOf(rule) <= rankOf(allow));
  if (own) {
    const message = `${cancels} the site's Disallow: / at line ${own.line}. Crawlers may fetch the whole site.`;
    yield finding("cloudflare-managed-robots", message, FIX, { line: own.line });
  }
  const clauses = robotsRulesOn(policy, host).flatMap((rule) => rule.clauses.filter(isForWholeSite));
  const [closing] = restrictionsInForce(clauses, "access", "*");
  if (closing) {
    const message = `${cancels} the Disallow: / of ${ruleName(closing.rule).toLowerCase()} if Cloudflare adds it after crawlgate.`;
    yield finding("cloudflare-managed-robots", message, FIX, {
      line: allow.line,
      rule: closing.rule.index,
      [SUBJECT]: `policy ${allow.line}`,
    });
  }
}
