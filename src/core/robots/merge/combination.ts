import { covers, intersects, lengthen } from "../overlap.ts";
import type { Pattern } from "../pattern.ts";
import { PatternIndex } from "../pattern-index.ts";
import type { Budget, Style } from "./merge.ts";
import {
  byRank,
  type Combined,
  highestRankOf,
  isClosedByDefault,
  isForWholeSite,
  type Loss,
  type RankedLine,
  type RuleLine,
  type RuleSet,
  rankOf,
} from "./rule-set.ts";

/**
 * Rules that disallow what `base` or any of the overlays disallows. Its `disallows` start with those of `base`.
 *
 * @example
 * // base: Disallow: /*cart           overlay: Disallow: /shop, Allow: /shop/help
 * // adds: Disallow: /shop, Allow: /shop/help, Disallow: /shop/help*cart
 */
export function combine(base: RuleSet, overlays: readonly RuleSet[], style: Style, budget: Budget): Combined {
  let combined: Combined = { ...base, losses: [] };
  for (const overlay of overlays) {
    // Losing an exception to `Disallow: /` could take a site out of search.
    const exceptions = style.exceptions !== "none" && isClosedByDefault(overlay) ? "all" : style.exceptions;
    const kept =
      exceptions === "all" || exceptions === "simple"
        ? { ...overlay, losses: [] }
        : withoutExceptions(overlay);
    const next = new Combination(combined, kept, { ...style, exceptions }, budget).result();
    combined = { ...next, losses: combined.losses.concat(kept.losses, next.losses) };
  }
  return combined;
}

function withoutExceptions({ allows, disallows }: RuleSet): Combined {
  const wholeSite = disallows.find(isForWholeSite);
  const kept = wholeSite ? [wholeSite] : disallows;
  const index = new PatternIndex(kept);
  const losses = allows.flatMap(({ pattern }) => {
    const closing = index.near(pattern).find((line) => intersects(pattern, line.pattern));
    return closing ? [{ allow: pattern.text, disallow: closing.pattern.text }] : [];
  });
  return { allows: [], disallows: kept, losses };
}

/** Past this many overlaps of one `Disallow`, a single padded line reads better. */
const MAX_OVERLAPS = 12;
/** Up to this many exceptions, going through all the lines for each is cheaper than sorting them. */
const FEW_EXCEPTIONS = 16;

/** A line of the overlay, with the lines written for it. They all lie inside its pattern. */
type Written = Readonly<{
  pattern: Pattern;
  allows: RuleLine[];
  disallows: RuleLine[];
}>;

/**
 * Lays an overlay's lines on the base from the weakest up. A `Disallow` is made to outrank every `Allow` so far, and
 * inside an `Allow` the base's lines are repeated above it. No written line is worked on again, so each line of the
 * overlay adds at most a few for each line of the base.
 */
class Combination {
  readonly #base: RuleSet;
  readonly #style: Style;
  readonly #budget: Budget;
  readonly #restrictions: Written[];
  readonly #exceptions: Written[];
  readonly #indexes: Record<"restrictions" | "exceptions", PatternIndex<Written>>;
  readonly #baseAllows: PatternIndex<RuleLine>;
  readonly #baseDisallows: PatternIndex<RuleLine> | undefined;
  readonly #isClosedByDefault: boolean;
  readonly #withdrawn = new Set<RuleLine>();
  readonly #losses: Loss[] = [];

  constructor(base: RuleSet, overlay: RuleSet, style: Style, budget: Budget) {
    // The base's `Disallow` lines are only copied, until an exception has to be compared with them.
    budget.spend(
      base.allows.length + base.disallows.length / 16 + overlay.allows.length + overlay.disallows.length,
    );
    const unwritten = ({ pattern }: RuleLine): Written => ({ pattern, allows: [], disallows: [] });
    this.#base = base;
    this.#style = style;
    this.#budget = budget;
    this.#restrictions = overlay.disallows.map(unwritten);
    this.#exceptions = overlay.allows.map(unwritten);
    this.#indexes = {
      restrictions: new PatternIndex(overlay.allows.length ? this.#restrictions : []),
      exceptions: new PatternIndex(this.#exceptions),
    };
    this.#baseAllows = new PatternIndex(base.allows);
    this.#baseDisallows =
      overlay.allows.length > FEW_EXCEPTIONS ? new PatternIndex(base.disallows) : undefined;
    this.#isClosedByDefault = isClosedByDefault(base);
  }

  result(): Combined {
    for (const { line, isAllow } of byRank({ allows: this.#exceptions, disallows: this.#restrictions })) {
      if (isAllow) this.#reopen(line as Written);
      else this.#close(line as Written);
    }
    const written = this.#restrictions.concat(this.#exceptions);
    const allows = this.#base.allows.concat(written.flatMap((each) => each.allows));
    const added = written.flatMap((each) => each.disallows);
    return {
      allows: allows.filter((line) => !this.#withdrawn.has(line)),
      disallows: this.#base.disallows.concat(added),
      isClosedByDefault: this.#isClosedByDefault || added.some(isForWholeSite),
      losses: this.#losses,
    };
  }

  #close({ pattern, disallows }: Written): void {
    const written = this.#written("exceptions", pattern).flatMap(({ allows }) => allows);
    const allows = this.#meeting(pattern, this.#baseAllows.near(pattern).concat(written));
    if (this.#isClosedByDefault && allows.length === 0) return;
    const own = { pattern };
    const longer = allows.filter((allow) => rankOf(allow) >= rankOf(own));
    const isByOverlaps = this.#style.outranksBy === "overlaps";
    for (const allow of longer)
      if (isByOverlaps && covers(pattern, allow.pattern)) this.#withdrawn.add(allow);
    const rivals = longer.filter((allow) => !this.#withdrawn.has(allow));

    const overlaps =
      isByOverlaps && rivals.length <= MAX_OVERLAPS
        ? allDefined(rivals.flatMap((rival) => this.#restated(own, rival.pattern, () => rankOf(rival) + 1)))
        : undefined;
    if (overlaps && overlaps.length <= MAX_OVERLAPS) {
      disallows.push(own, ...overlaps);
      return;
    }
    const [padded] = this.#restated(own, pattern, () => highestRankOf(rivals) + 1);
    disallows.push(padded ?? own);
    if (!padded) this.#giveUp(rivals, own);
  }

  #reopen(exception: Written): void {
    const { pattern: area } = exception;
    const written = [...this.#written("restrictions", area), ...this.#written("exceptions", area)];
    const disallows = written.flatMap((each) => each.disallows);
    const closing = this.#meeting(area, disallows);
    const [firstClosing] = closing;
    if (!firstClosing) return;

    // The `Allow` lines written at a higher rank than they have in the base, which its `Disallow` lines may lose to.
    const raised: RuleLine[] = [];
    for (const { line, isAllow } of this.#baseLinesIn(exception)) {
      const rivals = this.#meeting(line.pattern, isAllow ? closing : raised);
      const rankOfRivals = (piece: Pattern): number => highestRankOf(this.#meeting(piece, rivals));
      if (isAllow) {
        const ownRank = line === exception ? 0 : rankOf(line);
        if (!this.#withdrawn.has(line) && highestRankOf(rivals) <= ownRank) continue;
        const rankFor = (piece: Pattern): number => Math.max(ownRank, rankOfRivals(piece));
        for (const piece of this.#restated(line, area, rankFor, area.text)) {
          if (!piece) this.#losses.push({ allow: area.text, disallow: sourceOf(rivals[0] ?? firstClosing) });
          else exception.allows.push(piece);
          if (piece && rankOf(piece) > ownRank) raised.push(piece);
        }
      } else if (highestRankOf(rivals) >= rankOf(line)) {
        const pieces =
          this.#style.exceptions === "all" &&
          allDefined(this.#restated(line, area, (piece) => rankOfRivals(piece) + 1));
        if (!pieces) this.#giveUp(rivals, line);
        for (const list of [exception.disallows, closing]) list.push(...(pieces || []));
      }
    }
  }

  /**
   * The lines of the base that decide some URL inside an exception, from the weakest up. The first covers all of it:
   * where no line of the base does, that is the exception itself.
   */
  #baseLinesIn(exception: RuleLine): RankedLine[] {
    const { pattern } = exception;
    const allows = this.#baseAllows.near(pattern).filter((line) => intersects(pattern, line.pattern));
    const disallows = this.#meeting(pattern, this.#baseDisallows?.near(pattern) ?? this.#base.disallows);
    this.#budget.spend(allows.length);
    const lines = [{ line: exception, isAllow: true }, ...byRank({ allows, disallows })];
    return lines.slice(lines.findLastIndex(({ line }) => covers(line.pattern, pattern)));
  }

  /** The part of a line inside an area, each piece at the rank that it needs, or `undefined` if it cannot be written. */
  #restated(
    line: RuleLine,
    area: Pattern,
    rankFor: (piece: Pattern) => number,
    source = sourceOf(line),
  ): (RuleLine | undefined)[] {
    return (this.#budget.overlap(area, line.pattern) ?? [undefined]).map((piece) => {
      const pattern = piece && lengthen(piece, rankFor(piece));
      this.#budget.spendOnText(pattern?.text ?? "");
      return pattern && { pattern, source };
    });
  }

  /** The lines of the overlay that may share a URL with the pattern. */
  #written(kind: "restrictions" | "exceptions", pattern: Pattern): Written[] {
    const near = this.#indexes[kind].near(pattern);
    this.#budget.spend(near.length);
    return near;
  }

  /** Those of the lines that still stand and share a URL with the pattern. */
  #meeting(pattern: Pattern, lines: readonly RuleLine[]): RuleLine[] {
    this.#budget.spend(lines.length);
    return lines.filter((line) => intersects(pattern, line.pattern) && !this.#withdrawn.has(line));
  }

  #giveUp(allows: readonly RuleLine[], disallow: RuleLine): void {
    for (const allow of allows) {
      this.#withdrawn.add(allow);
      this.#losses.push({ allow: sourceOf(allow), disallow: sourceOf(disallow) });
    }
  }
}

function sourceOf({ source, pattern }: RuleLine): string {
  return source ?? pattern.text;
}

function allDefined<T>(items: readonly (T | undefined)[]): T[] | undefined {
  return items.includes(undefined) ? undefined : (items as T[]);
}
