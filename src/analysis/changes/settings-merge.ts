import type { CustomCrawler } from "../../core/crawlers/catalogue.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { type Change, entriesOf, isSame } from "./difference.ts";

/** One thing that Settings holds: the mode, a trusted address, an own crawler, a moved feed, a signal or a URL. */
export interface Setting {
  readonly field: Exclude<Change["field"], "rules">;
  readonly value: unknown;
}

/** By a key that stays the same when the setting is edited, such as `customCrawlers:partnerbot`. */
export type Settings = Map<string, Setting>;

const SINGLE_VALUED: readonly Change["field"][] = ["mode", "licenseUrl", "tdmPolicyUrl"];

/** All of a policy but its rules. */
export function settingsOf(policy: Policy): Settings {
  const { rules: _, ...entries } = entriesOf(policy);
  const settings = (Object.keys(entries) as (keyof typeof entries)[]).flatMap((field) =>
    entries[field].map((value) => ({ field, value })),
  );
  return new Map(settings.map((setting) => [keyOf(setting), setting]));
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

export function keyOf({ field, value }: Pick<Change, "field" | "value">): string {
  if (SINGLE_VALUED.includes(field)) return field;
  if (field === "customCrawlers") return `${field}:${(value as CustomCrawler).token.toLowerCase()}`;
  return `${field}:${field === "feedUrls" ? Object.keys(Object(value))[0] : value}`;
}
