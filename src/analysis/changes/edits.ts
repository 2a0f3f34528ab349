import type { Change } from "./difference.ts";
import { keyOf } from "./settings-merge.ts";

/** A removal and an addition that are two versions of one rule or setting. */
export interface Edited extends Omit<Change, "kind"> {
  readonly kind: "changed";
  /** The parts that only the old version has, and those that only the new one has. */
  readonly lost: readonly Part[];
  readonly gained: readonly Part[];
}

/** One entry of a rule or an own crawler, such as one of its paths. A plain value has no key. */
export type Part = readonly [key: string, text: string];

/** Pairing compares every addition with every removal, and nobody reads further than this. */
const MOST_PAIRED = 300;

/** The changes, with the two halves of each edit joined, so that a reader is shown only what differs. */
export function pairEdits(changes: readonly Change[]): (Change | Edited)[] {
  const removals = new Map(
    changes.filter(({ kind }) => kind === "removed").map((change) => [change, partsOf(change.value)]),
  );
  const edits = new Map<Change, Edited>();
  for (const change of changes.filter(({ kind }) => kind === "added").slice(0, MOST_PAIRED)) {
    const parts = partsOf(change.value);
    let best: Change | undefined;
    let bestLikeness = 0;
    for (const [removal, oldParts] of removals) {
      if (removal.field !== change.field) continue;
      const likeness =
        change.field === "rules" ? sharedParts(oldParts, parts) : Number(keyOf(removal) === keyOf(change));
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
  const textOf = (entry: unknown): string =>
    typeof entry === "object"
      ? Object.entries(Object(entry))
          .map((pair) => pair.join(": "))
          .join(", ")
      : String(entry);
  const parts = Object.entries(typeof value === "object" ? Object(value) : { "": value }).flatMap(
    ([key, entries]) => [entries].flat().map((entry): Part => [key, textOf(entry)]),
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
