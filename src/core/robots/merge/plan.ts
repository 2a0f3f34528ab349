import { remember } from "../../collections.ts";
import { SHARED_OPT_OUT } from "../../crawlers/crawler.ts";
import { chainOf, type Reader } from "../match.ts";
import { type Agent, type Extra, malformedAgentsOf, type RobotsFile, type RobotsRule } from "../parse.ts";
import { GroupLines, type GroupText, isEmptyText, isSameText } from "./layout.ts";
import type { Budget, Style } from "./merge.ts";
import { type Loss, type RuleSet, type SiteRules, siteRulesReader } from "./rule-set.ts";

/** What a policy adds to the robots.txt of one host. */
export type PolicyAdditions = Readonly<{
  /** The crawlers that are known by name, by id. */
  readers: ReadonlyMap<string, Reader>;
  /** `*` and those crawlers, in lists that get the same additions and fall back on the same groups. Fallbacks come first. */
  audiences: readonly Audience[];
  /** What is added for a token, or for `*`. Tokens that are treated alike get the same object. */
  forToken: (token: string) => GroupAdditions;
  /** Lines that belong to no group, such as `License`. */
  globalLines: readonly string[];
  /** How many path patterns the additions come from. The more there are, the longer the file may grow. */
  patternCount: number;
}>;

/** Each with its token as its operator spells it. */
export type Audience = readonly (Reader &
  Readonly<{ token: string; purpose?: string; readsSharedOptOut?: true }>)[];

export const ANY_OTHER = { id: "*", token: "*" };

export type GroupAdditions = Readonly<{
  /** A URL is closed if any of these closes it. */
  ruleSets: readonly RuleSet[];
  /** Each turns a group's other lines, such as `Crawl-delay`, into those that it should have. */
  extraEdits: readonly ExtraEdit[];
  /** It may train where the shared opt-out is closed, which only a group in its own name can tell it. */
  isLicensed?: boolean;
}>;

export type ExtraLine = Pick<Extra, "key" | "value" | "text">;
export type ExtraEdit = (extras: readonly ExtraLine[], budget: Budget) => readonly ExtraLine[];

export function extraLine(name: string, value: string): ExtraLine {
  return { key: name.toLowerCase(), value, text: `${name}: ${value}` };
}

export function addsNothing({ ruleSets, extraEdits }: GroupAdditions): boolean {
  return ruleSets.length === 0 && extraEdits.length === 0;
}

/** What is added for each audience. */
export function additionsOfAll({ audiences, forToken }: PolicyAdditions): GroupAdditions[] {
  return audiences.map(([first = ANY_OTHER]) => forToken(first.id));
}

/** What has to change for a site's file to say what the policy adds. Where the lines go is decided later. */
export type Plan = Readonly<{
  /** Lines of the site's that would cancel one of the policy's. */
  withdrawn: ReadonlySet<RobotsRule | Extra>;
  /** By token, the lines that its groups lack. */
  missing: ReadonlyMap<string, GroupText>;
  /** The crawlers that need a whole group, each by its name in the file. */
  newGroups: readonly (readonly [name: string, text: GroupText])[];
  losses: readonly TokenLoss[];
}>;

export interface TokenLoss extends Loss {
  /** For whom more is closed. `*` stands for the crawlers that neither the file nor the catalogue names. */
  readonly tokens: readonly string[];
}

type LinesFor = readonly [readers: readonly Reader[], lines: GroupLines];

export function planMerge(file: RobotsFile, additions: PolicyAdditions, style: Style, budget: Budget): Plan {
  const siteRulesFor = siteRulesReader(file, budget);
  const known = new Map<SiteRules, Map<GroupAdditions, GroupLines>>();
  /** Worked out once for all who follow the same rules and get the same additions. */
  const linesFor = (reader: Reader, added = additions.forToken(reader.id)): GroupLines => {
    const site = siteRulesFor(chainOf(reader).find((token) => file.groupsByToken.has(token)) ?? "");
    const forSite = remember(known, site, () => new Map());
    return remember(forSite, added, () => new GroupLines(site, added, style, budget));
  };

  const linesByToken = new Map([...file.groupsByToken.keys()].map((id) => [id, linesFor({ id })]));
  const linesOfAll = [...linesByToken].map(([id, lines]): LinesFor => [[{ id }], lines]);
  const withdrawn = withdrawnLines(file, linesByToken);
  const missing = missingLines(file, linesByToken, withdrawn);
  const newGroups: [string, GroupText][] = [];
  for (const { token, name } of unreliableAgents(file, additions, missing)) {
    newGroups.push([name, linesFor({ id: token }).complete()]);
    missing.delete(token);
  }

  // A crawler with no group gets one only if those that it follows would tell it something else.
  const served = new Map(linesByToken);
  for (const audience of additions.audiences) {
    const unnamed = audience.filter(({ id }) => !file.groupsByToken.has(id));
    const [first] = unnamed;
    if (!first) continue;
    const added = additions.forToken(first.id);
    const lines = linesFor(first, added);
    linesOfAll.push([unnamed, lines]);
    const followed = served.get(chainOf(first).find((token) => served.has(token)) ?? "");
    const isTold =
      followed === lines ||
      (followed ? isSameText(followed.complete(), lines.complete()) : isEmptyText(lines.complete()));
    if (isTold && !added.isLicensed) continue;
    for (const reader of unnamed) {
      // A training crawler's new group wins over the site's own shared opt-out, and so has to repeat it.
      const own =
        reader.purpose === "ai-training" && reader.readsSharedOptOut && file.groupsByToken.has(SHARED_OPT_OUT)
          ? linesFor(reader, { ...added, ruleSets: [siteRulesFor(SHARED_OPT_OUT), ...added.ruleSets] })
          : lines;
      if (own !== lines) linesOfAll.push([[reader], own]);
      served.set(reader.id, own);
      newGroups.push([reader.token, own.complete()]);
    }
  }
  return { withdrawn, missing, newGroups, losses: lossesOf(linesOfAll, budget) };
}

/** A line that one of a group's crawlers must not get is withdrawn for all. The others get it again as missing. */
function withdrawnLines(file: RobotsFile, linesByToken: ReadonlyMap<string, GroupLines>): Plan["withdrawn"] {
  return new Set(
    file.groups.flatMap((group) => {
      const wanted = new Set(group.agents.map(({ token }) => linesByToken.get(token)));
      return [...wanted].flatMap((lines) => lines?.unwantedIn(group) ?? []);
    }),
  );
}

function missingLines(
  file: RobotsFile,
  linesByToken: ReadonlyMap<string, GroupLines>,
  withdrawn: Plan["withdrawn"],
): Map<string, GroupText> {
  const known = new Map<GroupLines, Map<string, GroupText>>();
  const changed = new Set(
    file.groups.filter(({ allows, extras }) => [...allows, ...extras].some((line) => withdrawn.has(line))),
  );
  const missing = new Map<string, GroupText>();
  for (const [token, lines] of linesByToken) {
    const groups = file.groupsByToken.get(token) ?? [];
    const key = groups.some((group) => changed.has(group))
      ? groups.map(({ agents }) => agents[0]?.line).join()
      : "";
    const byGroups = remember(known, lines, () => new Map());
    missing.set(
      token,
      remember(byGroups, key, () => lines.missingFrom(groups, withdrawn)),
    );
  }
  return missing;
}

/**
 * The agents that the policy has lines for and that only a lenient parser finds, one for each token. They get a
 * whole group under a line that every parser reads.
 */
function unreliableAgents(
  file: RobotsFile,
  additions: PolicyAdditions,
  missing: Plan["missing"],
): Iterable<Agent> {
  const needsGroup = ({ token, malformed }: Agent): boolean => {
    const reader = token === "*" ? ANY_OTHER : additions.readers.get(token);
    if (reader) return !chainOf(reader).every((id) => addsNothing(additions.forToken(id)));
    // A crawler that nobody knows may well look for the whole of a value such as `Mozilla/4.0 (BullsEye)`.
    const text = missing.get(token);
    return malformed === "key" && text !== undefined && !isEmptyText(text);
  };
  const agents = file.groups.flatMap(malformedAgentsOf).filter(needsGroup);
  return new Map(agents.map((agent) => [agent.token, agent])).values();
}

function lossesOf(linesOfAll: readonly LinesFor[], budget: Budget): TokenLoss[] {
  const losses = new Map<string, Loss & { tokens: Set<string> }>();
  for (const [readers, lines] of linesOfAll) {
    budget.spend(lines.losses.length * readers.length);
    for (const loss of lines.losses) {
      const { tokens } = remember(losses, `${loss.allow} ${loss.disallow}`, () => ({
        ...loss,
        tokens: new Set<string>(),
      }));
      for (const { id } of readers) tokens.add(id);
    }
  }
  return [...losses.values()].map((loss) => ({ ...loss, tokens: [...loss.tokens] }));
}
