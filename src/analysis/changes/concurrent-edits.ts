import { grouped } from "../../core/collections.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import {
  type Change,
  differenceOf,
  entriesOf,
  isSame,
  partsOf,
  SINGLE_VALUED,
  settingKey,
  valuesIn,
} from "./difference.ts";

/** One thing that Settings holds: the mode, a trusted address, an own crawler, a moved feed, a signal or a URL. */
export type Setting = Readonly<{ field: Exclude<Change["field"], Elsewhere>; value: unknown }>;

/** By a key that stays the same when the setting is edited, such as `customCrawlers:partnerbot`. */
export type Settings = Map<string, Setting>;

/** What other pages than Settings change. */
type Elsewhere = "rules" | "recrawl" | "canonicals";

export function settingsOf(policy: Policy): Settings {
  const { rules: _rules, recrawl: _recrawl, canonicals: _canonicals, ...entries } = entriesOf(policy);
  const settings = (Object.keys(entries) as (keyof typeof entries)[]).flatMap((field) =>
    entries[field].map((value) => ({ field, value })),
  );
  return new Map(settings.map((setting) => [settingKey(setting), setting]));
}

/** The policy with these settings. It is not validated here. */
export function withSettings({ version, rules, recrawl, canonicals }: Policy, settings: Settings): Policy {
  const fields = [...grouped(settings.values(), ({ field }) => field)].map(([field, group]) => {
    const values = group.map(({ value }) => value);
    if (SINGLE_VALUED.includes(field)) return [field, values[0]];
    return [field, field === "feedUrls" ? Object.assign({}, ...values) : values];
  });
  return { version, ...Object.fromEntries(fields), rules, recrawl, canonicals };
}

/**
 * Joins two people's edits of the same settings. `disputed` has the keys that both changed, each in another way.
 * For those the result holds `mine`.
 */
export function mergeSettings<T>(
  base: Map<string, T>,
  mine: Map<string, T>,
  theirs: Map<string, T>,
): { merged: Map<string, T>; disputed: string[] } {
  const edited = [...new Set([...base.keys(), ...mine.keys()])].filter(
    (key) => !isSame(base.get(key), mine.get(key)),
  );
  const disputed = edited.filter(
    (key) => ![base, mine].some((side) => isSame(side.get(key), theirs.get(key))),
  );
  return { merged: takingFrom(mine, edited, theirs), disputed };
}

/** `settings`, with these keys as `source` has them, or lacks them. */
export function takingFrom<T>(
  source: Map<string, T>,
  keys: readonly string[],
  settings: Map<string, T>,
): Map<string, T> {
  const result = new Map(settings);
  for (const key of keys) {
    const setting = source.get(key);
    if (setting) result.set(key, setting);
    else result.delete(key);
  }
  return result;
}

/** Where a policy has this very rule: at `index` if it is still there, and otherwise at its first copy. */
export function indexOfEqual({ rules = [] }: Policy, rule: Rule, index: number): number | undefined {
  const found = isSame(rules[index], rule) ? index : rules.findIndex((other) => isSame(other, rule));
  return found < 0 ? undefined : found;
}

/**
 * The index of the rule in `after` that has most in common with one that has gone from `before`. It is a guess, to put
 * to the owner. A rule that both policies have is no candidate, since it was there beside the one that has gone.
 */
export function indexOfSimilar(before: Policy, after: Policy, rule: Rule): number | undefined {
  const parts = partsOf(rule);
  const shared = (other: unknown): number =>
    [...partsOf(other).keys()].filter((key) => parts.has(key)).length;
  const [best] = valuesIn(differenceOf(before, after), "rules", "added")
    .map((value) => ({ value, shared: shared(value) }))
    .sort((a, b) => b.shared - a.shared);
  return best?.shared ? after.rules?.indexOf(best.value as Rule) : undefined;
}
