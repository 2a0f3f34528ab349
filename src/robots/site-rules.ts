import type { Closure, Opening } from "./combine.ts";
import type { Group, RobotsRule } from "./parse.ts";
import { PatternIndex } from "./pattern-index.ts";

/** The rules that a site's file gives some crawlers. `Disallow` lines are many, so they are worked on only at need. */
export class SiteRules {
  /** Its `Allow` lines. */
  readonly openings: RobotsRule[] = [];
  /** Its `Crawl-delay` lines and the like. */
  readonly extras: readonly string[];
  readonly #disallows: RobotsRule[] = [];
  #disallowed: readonly string[] | undefined;
  #lookup: ReadonlySet<string> | undefined;
  #closures: PatternIndex<Closure> | undefined;

  constructor(groups: readonly Group[]) {
    for (const { rules } of groups)
      for (const rule of rules) (rule.isAllow ? this.openings : this.#disallows).push(rule);
    this.extras = [...new Set(groups.flatMap(({ extras }) => extras.map(({ text }) => text)))];
  }

  get size(): number {
    return this.openings.length + this.#disallows.length;
  }

  /** The patterns of its `Disallow` lines. */
  get disallowed(): readonly string[] {
    this.#disallowed ??= this.#disallows.map(({ pattern }) => pattern.text);
    return this.#disallowed;
  }

  /** Those of the patterns that none of its `Disallow` lines has. */
  lacking(patterns: readonly string[]): string[] {
    return patterns.filter((text) => {
      this.#lookup ??= new Set(this.disallowed);
      return !this.#lookup.has(text);
    });
  }

  /** Longest match, restated: each `Disallow` is lifted by the same file's `Allow` lines of at least its length. */
  get closures(): PatternIndex<Closure> {
    if (this.#closures) return this.#closures;
    const own = new Set<Opening>(this.openings);
    this.#closures = new PatternIndex(
      this.#disallows.map(
        ({ pattern }): Closure => ({
          pattern,
          isLiftedBy: (opening) => own.has(opening) && opening.pattern.text.length >= pattern.text.length,
        }),
      ),
    );
    return this.#closures;
  }
}
