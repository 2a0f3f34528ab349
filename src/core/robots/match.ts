import type { Group, RobotsFile, RobotsRule } from "./parse.ts";
import { matches } from "./pattern.ts";

/** Whoever reads a robots.txt. A catalogued crawler is one. */
export type Reader = Readonly<{
  /** Its token in lower case. */
  id: string;
  /** Its token as its operator spells it, where that is known. Only then can it hold a space or a dot. */
  token?: string;
  fallback?: string;
  ignoresWildcardGroup?: true;
}>;

export type RobotsAnswer = Readonly<{
  isAllowed: boolean;
  /** The token of the group that the reader follows, if any. */
  group: string | undefined;
  /** The line that decided, if any matched. */
  rule: RobotsRule | undefined;
}>;

/** The tokens whose group a reader would follow, best first. */
export function chainOf({ id, fallback, ignoresWildcardGroup }: Reader): string[] {
  const chain = fallback ? [id, fallback] : [id];
  if (!ignoresWildcardGroup) chain.push("*");
  return chain;
}

/** The first token of the reader's chain that the file names, with all of that token's groups. */
export function groupsFor(file: RobotsFile, reader: Reader): { token?: string; groups: readonly Group[] } {
  const isToken = (name: string): boolean => reader.token !== undefined || !/[ .]/.test(name);
  const token = chainOf(reader).find((candidate) => file.groupsByToken.has(candidate) && isToken(candidate));
  return { token, groups: file.groupsByToken.get(token ?? "") ?? [] };
}

/**
 * Whether a reader may fetch a canonical target: the longest match decides, and `Allow` wins a tie.
 *
 * @example
 * askRobots(parseRobots(bytes), applebot, targetOf(url)); // { isAllowed: false, group: "googlebot", rule }
 */
export function askRobots(file: RobotsFile, reader: Reader, target: string): RobotsAnswer {
  const { token, groups } = groupsFor(file, reader);
  const rule = decidingRule(groups, target);
  return { isAllowed: rule?.isAllow ?? true, group: token, rule };
}

export function decidingRule(
  groups: readonly Pick<Group, "rules">[],
  target: string,
): RobotsRule | undefined {
  let best: RobotsRule | undefined;
  let bestRank = 0;
  for (const { rules } of groups) {
    for (const rule of rules) {
      const rank = rule.pattern.text.length * 2 + (rule.isAllow ? 1 : 0);
      if (rank > bestRank && matches(rule.pattern, target)) [best, bestRank] = [rule, rank];
    }
  }
  return best;
}

export function formatRule({ isAllow, pattern }: Pick<RobotsRule, "isAllow" | "pattern">): string {
  return `${isAllow ? "Allow" : "Disallow"}: ${pattern.text}`;
}
