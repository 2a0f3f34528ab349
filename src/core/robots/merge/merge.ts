import { remember } from "../../collections.ts";
import { covers, overlap } from "../overlap.ts";
import { parseRobots, type RobotsFile } from "../parse.ts";
import type { Pattern } from "../pattern.ts";
import { ROBOTS_LIMIT } from "../pattern.ts";
import { type Insertion, layOut } from "./layout.ts";
import {
  additionsOfAll,
  type GroupAdditions,
  type PolicyAdditions,
  planMerge,
  type TokenLoss,
} from "./plan.ts";
import { isForWholeSite, type RuleSet } from "./rule-set.ts";

export type Merged = Readonly<{
  bytes: Uint8Array;
  /** The byte ranges of `bytes` that crawlgate wrote. */
  added: readonly (readonly [start: number, end: number])[];
  /** The whole policy would pass what crawlers read, or the bound on work. */
  isTooLarge: boolean;
  /** What was then left out: `Crawl-delay`, signals and licences, the rules for paths as well, or everything. */
  leftOut?: "extras" | "paths" | "all";
  losses: readonly TokenLoss[];
}>;

/** A merge that has been measured and not yet built. */
type Attempt = Readonly<{
  insertions: readonly Insertion[];
  size: number;
  losses: readonly TokenLoss[];
}>;

/** A file may grow by this much for every four patterns of the policy before a shorter style is tried. */
const GROWTH = { timesItsSize: 5, bytes: 10_000, patterns: 4 };

/**
 * Adds a policy to a site's robots.txt. The result never opens what the site's file or the policy closes, and closes
 * more only as its `losses` say. It only inserts, so each byte of the site's file stays.
 */
export function mergeRobots(site: Uint8Array, additions: PolicyAdditions): Merged {
  const unchanged: Merged = { bytes: site, added: [], isTooLarge: true, leftOut: "all", losses: [] };
  const file = parseRobots(site);
  if (!file.isRobotsTxt) return mergeRobots(new Uint8Array(), additions);
  if (site.length > ROBOTS_LIMIT) return unchanged;
  for (const [leftOut, share] of sharesOf(additions)) {
    const lastResort = leftOut === "paths" ? LAST_RESORTS.forWholeSite : LAST_RESORTS.forWholePolicy;
    const draft =
      bestDraft(file, site.length, share, STYLES) ?? bestDraft(file, site.length, share, [lastResort]);
    if (draft?.insertions.length === 0 && leftOut) break;
    if (draft)
      return { ...inserted(site, draft), isTooLarge: leftOut !== undefined, leftOut, losses: draft.losses };
  }
  return unchanged;
}

/** The first draft that stays a readable size or, failing that, the first that crawlers would read to its end. */
function bestDraft(
  file: RobotsFile,
  siteSize: number,
  additions: PolicyAdditions,
  styles: readonly Style[],
): Attempt | undefined {
  const growth =
    (GROWTH.timesItsSize * siteSize + GROWTH.bytes) * Math.max(1, additions.patternCount / GROWTH.patterns);
  let fitting: Attempt | undefined;
  for (const style of styles) {
    const plan = Budget.attempt((budget) => planMerge(file, additions, style, budget));
    if (!plan) continue;
    for (const placement of ["in-place", "at-end"] as const) {
      const insertions = layOut(plan, additions.globalLines, placement, file, siteSize);
      const size = insertions.reduce((sum, { text }) => sum + text.length, siteSize);
      if (size > ROBOTS_LIMIT) continue;
      const draft = { insertions, size, losses: plan.losses };
      if (size <= siteSize + growth) return draft;
      fitting ??= draft;
    }
  }
  return fitting;
}

/** Less and less of a policy, down to its restrictions on the whole site, such as an AI opt-out, and their exceptions. */
function* sharesOf(additions: PolicyAdditions): Generator<[Merged["leftOut"], PolicyAdditions]> {
  const withOnly = (isKept: (ruleSet: RuleSet) => boolean): PolicyAdditions => {
    const known = new Map<GroupAdditions, GroupAdditions>();
    const reduced = (group: GroupAdditions): GroupAdditions =>
      remember(known, group, () => ({ ruleSets: group.ruleSets.filter(isKept), extraEdits: [] }));
    return { ...additions, forToken: (token) => reduced(additions.forToken(token)) };
  };
  yield [undefined, additions];
  if (additionsOfAll(additions).some(({ extraEdits, isLicensed }) => extraEdits.length > 0 || isLicensed))
    yield ["extras", withOnly(() => true)];
  yield ["paths", withOnly(({ disallows }) => disallows.some(isForWholeSite))];
}

function inserted(site: Uint8Array, { insertions, size }: Attempt): Pick<Merged, "bytes" | "added"> {
  const bytes = new Uint8Array(size);
  const added: [number, number][] = [];
  const encoder = new TextEncoder();
  let [read, written] = [0, 0];
  for (const { at, text } of insertions) {
    bytes.set(site.subarray(read, at), written);
    written += at - read;
    read = at;
    encoder.encodeInto(text, bytes.subarray(written));
    added.push([written, written + text.length]);
    written += text.length;
  }
  bytes.set(site.subarray(read), written);
  return { bytes, added };
}

export type ServedLine = Readonly<{
  text: string;
  isAdded: boolean;
}>;

/** The merged file for a person to read, with crawlgate's lines told from the site's. */
export function linesOf({ bytes, added }: Pick<Merged, "bytes" | "added">): ServedLine[] {
  const decoder = new TextDecoder();
  const lines: ServedLine[] = [];
  let range = 0;
  for (const { index, 1: content = "" } of new TextDecoder("latin1")
    .decode(bytes)
    .matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (index === bytes.length) break;
    while ((added[range]?.[1] ?? Number.POSITIVE_INFINITY) <= index) range++;
    const isAdded = content !== "" && (added[range]?.[0] ?? Number.POSITIVE_INFINITY) <= index;
    lines.push({ text: decoder.decode(bytes.subarray(index, index + content.length)), isAdded });
  }
  return lines;
}

/** How the lines are written. The longer ways are easier to read, or close less. */
export type Style = Readonly<{
  /** How a `Disallow` gets past longer `Allow` lines: a line for each overlap while those are few, or extra `*`. */
  outranksBy: "overlaps" | "padding";
  /**
   * Which exceptions are kept. A simple one is one inside which no `Disallow` has to be repeated. Those to a
   * `Disallow` of the whole site are kept in every style but `none`.
   */
  exceptions: "all" | "simple" | "to-whole-site" | "none";
}>;

/** From the easiest to read to the shortest. The first two are exact wherever a pattern can be made to outrank. */
export const STYLES: readonly Style[] = [
  { outranksBy: "overlaps", exceptions: "all" },
  { outranksBy: "padding", exceptions: "all" },
  { outranksBy: "padding", exceptions: "simple" },
];

/** For when no other style fits. Closing a whole site that has exceptions is the very last thing to do. */
const LAST_RESORTS = {
  forWholePolicy: { outranksBy: "padding", exceptions: "to-whole-site" },
  forWholeSite: { outranksBy: "padding", exceptions: "none" },
} as const satisfies Record<string, Style>;

/** A step is one comparison of two patterns. */
const MAX_STEPS = 2_000_000;
const BYTES_IN_A_STEP = { kept: 8, compared: 256 };
const STEPS_IN_AN_OVERLAP = { withPrefix: 20, ofWildcards: 400 };

class OverBudget extends Error {}

/** Bounds the time and the memory that one attempt at a merge takes, whatever the file and the policy. */
export class Budget {
  readonly #overlaps = new Map<string, { readonly pieces: Pattern[] | undefined }>();
  readonly #texts = new Map<string, string>();
  #stepsLeft = MAX_STEPS;

  /** The result of `work`, or `undefined` if it spends more than one budget. */
  static attempt<T>(work: (budget: Budget) => T): T | undefined {
    try {
      return work(new Budget());
    } catch (error) {
      if (error instanceof OverBudget) return undefined;
      throw error;
    }
  }

  spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft < 0) throw new OverBudget();
  }

  spendOnText(text: string): void {
    this.spend(text.length / BYTES_IN_A_STEP.kept);
  }

  /** The one copy that is kept of a text. Many crawlers can come to the same lines by different rules. */
  keep(text: string): string {
    this.spend(text.length / BYTES_IN_A_STEP.compared);
    return remember(this.#texts, text, () => {
      this.spendOnText(text);
      return text;
    });
  }

  /** As `overlap`. The groups of a file tend to repeat their lines, so each pair is paid for once. */
  overlap(a: Pattern, b: Pattern): Pattern[] | undefined {
    if (covers(a, b)) return [b];
    if (covers(b, a)) return [a];
    return remember(this.#overlaps, `${a.text} ${b.text}`, () => {
      this.spend(STEPS_IN_AN_OVERLAP[a.tails.length && b.tails.length ? "ofWildcards" : "withPrefix"]);
      return { pieces: overlap(a, b) };
    }).pieces;
  }
}
