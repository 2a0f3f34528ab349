import { isObject } from "../collections.ts";
import { TDMREP } from "../crawlers/signals.ts";
import type { Budget } from "./merge/merge.ts";
import type { RankedLine } from "./merge/rule-set.ts";
import { covers, intersects } from "./overlap.ts";
import { compilePattern, matches, type Pattern } from "./pattern.ts";

/** One rule of a tdmrep.json. Its location is a pattern as in robots.txt, but the first match decides. */
export type TdmEntry = Readonly<{
  pattern: Pattern;
  isReserved: boolean;
  policyUrl?: string;
  /** An entry of the site's as it was written, with any keys that crawlgate does not know. */
  written?: object;
}>;

/** The valid entries of a file. What is not JSON, such as an app's HTML page, has none. */
export function readTdmRep(bytes: Uint8Array): TdmEntry[] {
  return [parseJson(new TextDecoder().decode(bytes))].flat().flatMap((item): TdmEntry[] => {
    if (!isObject(item)) return [];
    const { location, [TDMREP.key]: reservation, [TDMREP.policyKey]: policyUrl } = item;
    if (typeof location !== "string" || ![0, 1, "0", "1"].some((value) => value === reservation)) return [];
    return [
      {
        pattern: compilePattern(location),
        isReserved: Number(reservation) === 1,
        policyUrl: typeof policyUrl === "string" ? policyUrl : undefined,
        written: item,
      },
    ];
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return [];
  }
}

export function writeTdmRep(entries: readonly TdmEntry[]): string {
  const objects = entries.map(
    ({ pattern, isReserved, policyUrl, written }) =>
      written ?? { location: pattern.text, [TDMREP.key]: Number(isReserved), [TDMREP.policyKey]: policyUrl },
  );
  return `${JSON.stringify(objects, undefined, 2)}\n`;
}

/** The entry that decides for a canonical target. */
export function tdmEntryAt(entries: readonly TdmEntry[], target: string): TdmEntry | undefined {
  return entries.find(({ pattern }) => matches(pattern, target));
}

/**
 * Entries that reserve what the site's file or the policy's lines reserve. The lines come from the weakest up, and
 * are written from the strongest down, ahead of the site's own.
 */
export function mergeTdmRep(
  site: readonly TdmEntry[],
  lines: readonly RankedLine[],
  policyUrl: string | undefined,
  budget: Budget,
): TdmEntry[] {
  const added = lines.toReversed().flatMap(({ line: { pattern }, isAllow }) => {
    const own: TdmEntry = { pattern, isReserved: !isAllow, policyUrl: isAllow ? undefined : policyUrl };
    budget.spend(site.length);
    const inside = site.filter((entry) => intersects(entry.pattern, pattern));
    // An exception must not waive what the site reserves, nor a reservation with no terms hide the site's terms.
    const matters = (entry: TdmEntry): boolean =>
      entry.isReserved && (isAllow || (!policyUrl && entry.policyUrl !== undefined));
    return withEntriesInside(own, inside.slice(0, inside.findLastIndex(matters) + 1), budget);
  });
  return [...added, ...site];
}

/** An entry, after the parts of the site's entries that lie inside it. */
function withEntriesInside(own: TdmEntry, inside: readonly TdmEntry[], budget: Budget): TdmEntry[] {
  const entries: TdmEntry[] = [];
  for (const { pattern, isReserved, policyUrl } of inside) {
    const values = isReserved ? { isReserved, policyUrl } : own;
    const pieces = budget.overlap(own.pattern, pattern);
    // Where the overlap cannot be written, more is reserved and never less.
    if (!pieces && isReserved) return [...entries, { ...values, pattern: own.pattern }];
    for (const piece of pieces ?? []) {
      budget.spendOnText(piece.text + (values.policyUrl ?? ""));
      entries.push({ ...values, pattern: piece });
    }
    if (covers(pattern, own.pattern)) return entries;
  }
  return [...entries, own];
}
