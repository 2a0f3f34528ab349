import { grouped, isObject, unpaired } from "../../core/collections.ts";
import type { CustomCrawler } from "../../core/crawlers/catalogue.ts";
import { readablePath, summarise } from "../../core/policy/describe.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import { count, figure } from "../../core/words.ts";

/** One entry of a policy that came or went. An edit is a removal and an addition. */
export type Change = Readonly<{
  kind: "added" | "removed";
  field: Exclude<keyof Policy, "version">;
  value: unknown;
}>;

/** What differs between two policies. The order of rules means nothing, so moving one is no change. */
export function differenceOf(before: Policy, after: Policy): Change[] {
  const [old, current] = [entriesOf(before), entriesOf(after)];
  return (Object.keys(old) as Change["field"][]).flatMap((field) => {
    const changes = (
      kind: Change["kind"],
      from: readonly unknown[],
      others: readonly unknown[],
    ): Change[] => {
      const values = unpaired(from, asJson, others.map(asJson));
      // Canonicals come and go by the thousand, so they do so as one list, which a reader is shown the start of.
      if (field === "canonicals" && values.length > 0) return [{ kind, field, value: values }];
      return values.map((value) => ({ kind, field, value }));
    };
    return [
      ...changes("removed", old[field], current[field]),
      ...changes("added", current[field], old[field]),
    ];
  });
}

const asJson = (value: unknown): string => JSON.stringify(value);

/** The entries of one field among some changes: all of them, or those of one kind. */
export function valuesIn(
  changes: readonly Change[],
  field: Change["field"],
  kind?: Change["kind"],
): unknown[] {
  return changes
    .filter((each) => each.field === field && each.kind === (kind ?? each.kind))
    .map(({ value }) => value);
}

/** The files whose canonical is added, changed or removed. */
export function changedCanonicals({ canonicals: old = {} }: Policy, { canonicals = {} }: Policy): string[] {
  return Object.keys({ ...canonicals, ...old }).filter((file) => old[file] !== canonicals[file]);
}

/** Whether two rules or settings, in their normal form, are the same. */
export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function entriesOf(policy: Policy): Record<Change["field"], readonly unknown[]> {
  return {
    mode: [policy.mode ?? "enforce"],
    trustedIps: policy.trustedIps ?? [],
    rules: policy.rules ?? [],
    customCrawlers: policy.customCrawlers ?? [],
    feedUrls: Object.entries(policy.feedUrls ?? {}).map(([id, url]) => ({ [id]: url })),
    signals: policy.signals ?? [],
    licenseUrl: policy.licenseUrl ? [policy.licenseUrl] : [],
    tdmPolicyUrl: policy.tdmPolicyUrl ? [policy.tdmPolicyUrl] : [],
    recrawl: policy.recrawl ?? [],
    referrals: policy.referrals ? [true] : [],
    canonicals: Object.entries(policy.canonicals ?? {}).map((pair) => pair.join(" → ")),
  };
}

export const NOUNS = {
  trustedIps: ["trusted address", "trusted addresses"],
  rules: ["rule", "rules"],
  customCrawlers: ["own crawler", "own crawlers"],
  feedUrls: ["feed URL", "feed URLs"],
  signals: ["AI signal", "AI signals"],
  licenseUrl: ["licence URL", "licence URLs"],
  tdmPolicyUrl: ["TDM policy URL", "TDM policy URLs"],
  recrawl: ["recrawl setting", "recrawl settings"],
  referrals: ["count of visits", "counts of visits"],
  canonicals: ["canonical", "canonicals"],
} as const;

/** The changes in a few words, for a list of revisions. */
export function summariseChanges(changes: readonly Change[]): string {
  const parts = valuesIn(changes, "mode", "added").map((mode) => `switched to ${mode} mode`);
  for (const field of Object.keys(NOUNS) as (keyof typeof NOUNS)[]) {
    const added = valuesIn(changes, field, "added").flat();
    const removed = valuesIn(changes, field, "removed").flat();
    const [one, many] = NOUNS[field];
    const byVerb = added.length === removed.length ? { changed: added } : { added, removed };
    for (const [verb, values] of Object.entries(byVerb)) {
      const detail = field === "rules" && values.length === 1 ? ` (${summarise(values[0] as Rule)})` : "";
      if (values.length > 0) parts.push(`${verb} ${count(values.length, one, many)}${detail}`);
    }
  }
  return parts.join(", ").replace(/^./, (letter) => letter.toUpperCase()) || "No change";
}

export const SINGLE_VALUED: readonly Change["field"][] = [
  "mode",
  "licenseUrl",
  "tdmPolicyUrl",
  "referrals",
  "canonicals",
];

/** It stays the same when the setting is edited. */
export function settingKey({ field, value }: Pick<Change, "field" | "value">): string {
  if (SINGLE_VALUED.includes(field)) return field;
  if (field === "customCrawlers") return `${field}:${(value as CustomCrawler).token.toLowerCase()}`;
  return `${field}:${field === "feedUrls" ? Object.keys(value as object)[0] : value}`;
}

/** A removal and an addition that are two versions of one rule or setting. */
export type Edited = Omit<Change, "kind"> &
  Readonly<{
    kind: "changed";
    /** The parts that only the old version has, and those that only the new one has. */
    lost: readonly Part[];
    gained: readonly Part[];
  }>;

/** One entry of a rule or an own crawler, such as one of its paths. A plain value has no key. */
type Part = readonly [key: string, text: string];

/** Pairing compares every addition with every removal, and nobody reads further than this. */
const MAX_PAIRED = 300;

/** The changes, with the two halves of each edit joined, so that a reader is shown only what differs. */
export function pairEdits(changes: readonly Change[]): (Change | Edited)[] {
  const removals = new Map(
    changes.filter(({ kind }) => kind === "removed").map((change) => [change, partsOf(change.value)]),
  );
  const edits = new Map<Change, Edited>();
  for (const change of changes.filter(({ kind }) => kind === "added").slice(0, MAX_PAIRED)) {
    const parts = partsOf(change.value);
    let best: Change | undefined;
    let bestLikeness = 0;
    for (const [removal, oldParts] of removals) {
      if (removal.field !== change.field) continue;
      const likeness =
        change.field === "rules"
          ? sharedParts(oldParts, parts)
          : Number(settingKey(removal) === settingKey(change));
      if (likeness > bestLikeness) [best, bestLikeness] = [removal, likeness];
    }
    if (!best) continue;
    edits.set(change, editOf(change.field, best.value, change.value));
    removals.delete(best);
  }
  return changes
    .filter((change) => change.kind === "added" || removals.has(change))
    .map((change) => edits.get(change) ?? change);
}

export function editOf(field: Change["field"], before: unknown, after: unknown): Edited {
  const [old, now] = [partsOf(before), partsOf(after)];
  return { kind: "changed", field, value: after, lost: onlyIn(old, now), gained: onlyIn(now, old) };
}

type Parts = ReadonlyMap<string, Part>;

export function partsOf(value: unknown): Parts {
  const pairsOf = (entry: object): string[] => Object.entries(entry).map((pair) => pair.join(": "));
  const parts = Object.entries(isObject(value) ? value : { "": value }).flatMap(([key, entries]) =>
    [entries].flat().map((entry): Part => [key, isObject(entry) ? pairsOf(entry).join(", ") : String(entry)]),
  );
  return new Map(parts.map((part) => [part.join("\n"), part]));
}

/** How many parts two rules share, or 0 if that is under half of the smaller one. */
function sharedParts(a: Parts, b: Parts): number {
  if (a.size > b.size) return sharedParts(b, a);
  const shared = a.size - onlyIn(a, b).length;
  return shared * 2 >= a.size ? shared : 0;
}

function onlyIn(parts: Parts, others: Parts): Part[] {
  return [...parts].filter(([id]) => !others.has(id)).map(([, part]) => part);
}

/** Of a longer list, a reader is shown this many entries and a count of the rest. */
export const MAX_ENTRIES_SHOWN = 5;

/** A line for each part. Each list is cut by itself, so that 300 new pages cannot hide a new directive. */
export function partLines(parts: readonly Part[], most = MAX_ENTRIES_SHOWN): string[] {
  return [...grouped(parts, ([key]) => key)].flatMap(([key, entries]) => {
    const texts = entries.map(([, text]) => (key === "path" || key === "urls" ? readablePath(text) : text));
    return cutShort(texts, most).map((text) => (key ? `${key}: ${text}` : text));
  });
}

function cutShort<T>(entries: readonly T[], most = MAX_ENTRIES_SHOWN): readonly (T | string)[] {
  if (entries.length <= most + 1) return entries;
  return [...entries.slice(0, most), `… and ${figure(entries.length - most)} more`];
}

/** The changes as a terminal shows them: `+` and `-` for what came and went, and `~` above the entries of an edit. */
export function formatChanges(changes: readonly Change[]): string[] {
  return pairEdits(changes).flatMap((change) => {
    const { field, value } = change;
    if (change.kind !== "changed") {
      const json = JSON.stringify(value, (_, each: unknown) =>
        Array.isArray(each) ? cutShort<unknown>(each) : each,
      );
      return `${change.kind === "added" ? "+" : "-"} ${field}: ${json}`;
    }
    const lines = [
      ...partLines(change.lost).map((line) => `  - ${line}`),
      ...partLines(change.gained).map((line) => `  + ${line}`),
    ];
    if (lines.length === 0) lines.push("  Only the order differs.");
    if (field === "rules") return [`~ ${field}: ${summarise(value as Rule)}`, ...lines];
    if (field === "customCrawlers") return [`~ ${field}: ${(value as CustomCrawler).token}`, ...lines];
    return [`~ ${field}`, ...lines];
  });
}
