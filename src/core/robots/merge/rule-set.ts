import { remember } from "../../collections.ts";
import { coversWholeSite, intersects } from "../overlap.ts";
import type { Extra, Group, RobotsFile } from "../parse.ts";
import type { Pattern } from "../pattern.ts";
import { PatternIndex } from "../pattern-index.ts";
import type { Budget } from "./merge.ts";

/** An `Allow` or a `Disallow` line. */
export type RuleLine = Readonly<{
  pattern: Pattern;
  /** For a line that the merge worked out, the pattern that the site or the policy wrote. */
  source?: string;
}>;

/** Rules that are read as a crawler reads its group: the longest match decides, and `Allow` wins a tie. */
export type RuleSet = Readonly<{
  allows: readonly RuleLine[];
  disallows: readonly RuleLine[];
  /** Where that is known without going through the lines. */
  isClosedByDefault?: boolean;
}>;

export type RankedLine = Readonly<{
  line: RuleLine;
  isAllow: boolean;
}>;

/** The lines from the weakest to the strongest, so that the last one that matches a URL decides it. */
export function byRank({ allows, disallows }: RuleSet): RankedLine[] {
  return [
    ...disallows.map((line) => ({ line, isAllow: false })),
    ...allows.map((line) => ({ line, isAllow: true })),
  ].sort((a, b) => rankOf(a.line) - rankOf(b.line));
}

export function rankOf({ pattern }: RuleLine): number {
  return pattern.text.length;
}

export function highestRankOf(lines: readonly RuleLine[]): number {
  return lines.reduce((highest, line) => Math.max(highest, rankOf(line)), 0);
}

export function isForWholeSite({ pattern }: RuleLine): boolean {
  return coversWholeSite(pattern);
}

/** Whether the rules close every URL that no `Allow` opens. */
export function isClosedByDefault(rules: RuleSet): boolean {
  return rules.isClosedByDefault ?? rules.disallows.some(isForWholeSite);
}

/** Whether the rules close every URL. */
export function closesWholeSite(rules: RuleSet): boolean {
  return rules.allows.length === 0 && isClosedByDefault(rules);
}

/** An `Allow` that could not be kept whole beside a `Disallow`, so that some of what it allows is closed. */
export type Loss = Readonly<{
  allow: string;
  disallow: string;
}>;

export interface Combined extends RuleSet {
  readonly losses: readonly Loss[];
}

/** What a site's file says to the crawlers that follow one token. */
export interface SiteRules extends RuleSet {
  /** Its `Crawl-delay` lines and the like. */
  readonly extras: readonly Extra[];
  /** Its `Disallow` lines as text. They can be thousands, and are copied whole into a crawler's new group. */
  readonly disallowText: string;
}

/** For this many lines, a search of the site's text is quicker than going through its lines. */
const FEW_LINES = 32;

/** Gives each token's rules. Tokens that are told the same, in one group or in several, get the same object. */
export function siteRulesReader(file: RobotsFile, budget: Budget): (token: string) => SiteRules {
  const byToken = new Map<string, SiteRules>();
  const byGroups = new Map<string, SiteRules>();
  const byText = new Map<string, SiteRules>();
  const read = (groups: readonly Group[]): SiteRules => {
    const site = siteRulesOf(groups);
    budget.spend(site.allows.length + site.disallows.length + site.extras.length);
    const others = [linesFor("Allow", site.allows), ...site.extras.map(({ text }) => text)].join("\n");
    return remember(byText, budget.keep(others + site.disallowText), () => site);
  };
  return (token) =>
    remember(byToken, token, () => {
      const groups = file.groupsByToken.get(token) ?? [];
      return remember(byGroups, groups.map(({ agents }) => agents[0]?.line).join(), () => read(groups));
    });
}

function siteRulesOf(groups: readonly Group[]): SiteRules {
  const [only] = groups.length === 1 ? groups : [];
  const disallows = only?.disallows ?? groups.flatMap((group) => group.disallows);
  return {
    allows: groups.flatMap((group) => group.allows),
    disallows,
    isClosedByDefault: disallows.some(isForWholeSite),
    extras: groups.flatMap((group) => group.extras),
    disallowText: linesFor("Disallow", disallows),
  };
}

/** Those of some new `Disallow` lines that the site does not have already, each once. */
export function lackedBy({ disallows, disallowText }: SiteRules, lines: readonly RuleLine[]): RuleLine[] {
  const mayHaveOne =
    lines.length > FEW_LINES || lines.some(({ pattern }) => disallowText.includes(` ${pattern.text}`));
  return without(lines, mayHaveOne ? disallows : []);
}

/** The lines as text, each after a line break. */
export function linesFor(field: "Allow" | "Disallow", lines: readonly RuleLine[]): string {
  return [""].concat(lines.map(({ pattern }) => pattern.text)).join(`\n${field}: `);
}

/** Those of the lines whose pattern none of the others has, each once. */
export function without(lines: readonly RuleLine[], others: readonly RuleLine[]): RuleLine[] {
  const texts = new Set(lines.map(({ pattern }) => pattern.text));
  if (texts.size > 0) for (const { pattern } of others) texts.delete(pattern.text);
  return lines.filter(({ pattern }) => texts.delete(pattern.text));
}

/** Beside `Disallow: /`, another `Disallow` matters only where it meets an `Allow`. */
export function disallowsThatMatter({ allows, disallows }: RuleSet, budget: Budget): RuleLine[] {
  const index = new PatternIndex(allows);
  return disallows.filter((line) => {
    const near = index.near(line.pattern);
    budget.spend(near.length + 1);
    return isForWholeSite(line) || near.some(({ pattern }) => intersects(pattern, line.pattern));
  });
}
