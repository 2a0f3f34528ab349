import { covers, overlap } from "./overlap.ts";
import type { Pattern } from "./pattern.ts";

/** The work that one merge may spend on overlaps. Once it is spent, contested `Allow` lines are dropped. */
export class Budget {
  readonly #known = new Map<string, Pattern[] | undefined>();
  /** An overlap with a mere prefix costs 1 and takes a line, so those run out only past the size limit. */
  #overlaps = 40_000;
  #comparisons = 2_000_000;

  overlap(a: Pattern, b: Pattern): Pattern[] | undefined {
    if (covers(a, b)) return [b];
    if (covers(b, a)) return [a];
    // One URL, or two prefixes, overlap only where one covers the other.
    const plain = [a, b].filter(({ tails }) => tails.length === 0);
    if (plain.length === 2 || plain[0]?.isAnchored) return [];
    const key = `${a.text} ${b.text}`;
    if (!this.#known.has(key) && this.#overlaps > 0) {
      this.#overlaps -= plain.length ? 1 : 10;
      this.#known.set(key, overlap(a, b));
    }
    return this.#known.get(key);
  }

  /** Whether any of the budget for comparing lines is left after these. */
  spend(comparisons: number): boolean {
    this.#comparisons -= comparisons;
    return this.#comparisons >= 0;
  }
}
