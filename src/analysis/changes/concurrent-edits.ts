import { type Policy, pathsOf, type Rule } from "../../core/policy/policy.ts";
import { type Change, entriesOf, isSame, SINGLE_VALUED, settingKey } from "./difference.ts";

/** One thing that Settings holds: the mode, a trusted address, an own crawler, a moved feed, a signal or a URL. */
export type Setting = Readonly<{
  field: Exclude<Change["field"], "rules">;
  value: unknown;
}>;

/** By a key that stays the same when the setting is edited, such as `customCrawlers:partnerbot`. */
export type Settings = Map<string, Setting>;

/** All of a policy but its rules. */
export function settingsOf(policy: Policy): Settings {
  const { rules: _, ...entries } = entriesOf(policy);
  const settings = (Object.keys(entries) as (keyof typeof entries)[]).flatMap((field) =>
    entries[field].map((value) => ({ field, value })),
  );
  return new Map(settings.map((setting) => [settingKey(setting), setting]));
}

/** The policy's rules with these settings. It is not validated here. */
export function withSettings({ version, rules }: Policy, settings: Settings): Policy {
  const fields = [...Map.groupBy(settings.values(), ({ field }) => field)].map(([field, group]) => {
    const values = group.map(({ value }) => value);
    if (SINGLE_VALUED.includes(field)) return [field, values[0]];
    return [field, field === "feedUrls" ? Object.assign({}, ...values) : values];
  });
  return { version, ...Object.fromEntries(fields), rules };
}

/**
 * Joins two people's edits of the same settings. `disputed` has the keys that both changed, each in another way.
 * For those the result holds `mine`.
 */
export function mergeSettings(
  base: Settings,
  mine: Settings,
  theirs: Settings,
): { merged: Settings; disputed: string[] } {
  const edited = [...new Set([...base.keys(), ...mine.keys()])].filter(
    (key) => !isSame(base.get(key), mine.get(key)),
  );
  const disputed = edited.filter(
    (key) => ![base, mine].some((side) => isSame(side.get(key), theirs.get(key))),
  );
  return { merged: takingFrom(mine, edited, theirs), disputed };
}

/** `settings`, with these keys as `source` has them, or lacks them. */
export function takingFrom(source: Settings, keys: readonly string[], settings: Settings): Settings {
  const result = new Map(settings);
  for (const key of keys) {
    const setting = source.get(key);
    if (setting) result.set(key, setting);
    else result.delete(key);
  }
  return result;
}

/**
 * The index that the rule at `before[index]` has after one save, changed or not, or `undefined` if it is gone.
 * Rules have no ids, so this goes by their content and their place. Where that leaves a doubt, as when one of two
 * identical neighbours is gone, the rule counts as gone: an edit must never land on another rule.
 */
export function traceRule(
  before: readonly Rule[],
  after: readonly Rule[],
  index: number,
): number | undefined {
  const [old = [], now = []] = [before, after].map((rules) => rules.map((rule) => JSON.stringify(rule)));
  const text = old[index];
  const isSameLength = old.length === now.length;
  const differing = indexesOf(now, (other, at) => other !== old[at]);
  if (isSameLength && differing.length <= 1) return index;

  const [copiesBefore = [], copiesNow = []] = [old, now].map((texts) =>
    indexesOf(texts, (other) => other === text),
  );
  if (copiesNow.length >= copiesBefore.length) return copiesNow[copiesBefore.indexOf(index)];
  if (copiesBefore.length > 1) return undefined;

  const known = new Set(old);
  const added = indexesOf(now, (other) => !known.has(other));
  const alike = added.filter((at) => placeOf(after[at]) === placeOf(before[index]));
  if (alike.length === 1) return alike[0];
  return isSameLength && added.includes(index) ? index : undefined;
}

/** Where and to whom a rule applies. */
function placeOf(rule: Rule = {}): string {
  return JSON.stringify([pathsOf(rule), rule.urls, rule.host, rule.crawlers, rule.types]);
}

function indexesOf(texts: readonly string[], isWanted: (text: string, index: number) => boolean): number[] {
  return texts.flatMap((text, index) => (isWanted(text, index) ? [index] : []));
}
