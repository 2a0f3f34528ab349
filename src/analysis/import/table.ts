import type { Budget } from "./budget.ts";
import type { Lines } from "./lines.ts";
import { probesOf } from "./probes.ts";
import { takes } from "./sequence.ts";
import type { Selector } from "./site.ts";
import type { PathClass, Survey } from "./survey.ts";
import { keyOf } from "./tags.ts";
import { type UrlSet, withAnyQuery } from "./url-sets.ts";

/** All the URLs that are in the same sets and get the same answer. */
export type UrlClass = Readonly<{
  /** A decoded path, perhaps with a query. */
  example: string;
  sets: ReadonlySet<UrlSet>;
  paths: PathClass;
  /** What the server says there to the table's audience. */
  directives: readonly string[];
}>;

/** What a site says to one audience, by the few selectors that make a difference to it. */
export class Table {
  readonly selectors: readonly Selector[];
  readonly #rows = new Map<string, Pick<UrlClass, "paths" | "directives">>();
  readonly #budget: Budget;

  constructor({ selectors, classes }: Survey, lines: Lines, audience: string | undefined, budget: Budget) {
    this.#budget = budget;
    const rows = classes.map((paths) => ({ paths, directives: lines.directivesOf(paths.sent, audience) }));
    const answers = rows.map(({ paths, directives }) => ({ matched: paths.matched, key: keyOf(directives) }));
    const kept = new Map(selectors.map((selector, index) => [selector, index]));
    const decide = (): boolean => {
      budget.spend(20 * answers.length);
      const seen = new Map<string, string>();
      return answers.every(({ matched, key }) => {
        const combination = [...matched].flatMap((selector) => kept.get(selector) ?? []).join();
        const isSame = (seen.get(combination) ?? key) === key;
        seen.set(combination, key);
        return isSame;
      });
    };
    // The last are the folders' selectors, which should go first.
    for (const [selector, index] of [...kept].reverse()) {
      kept.delete(selector);
      if (!decide()) kept.set(selector, index);
    }
    this.selectors = selectors.filter((selector) => kept.has(selector));
    for (const row of rows.toReversed())
      this.#rows.set(
        this.#keyOf((each) => row.paths.matched.has(each)),
        row,
      );
  }

  /** One URL for each combination of the sets and the table's selectors. */
  classify(sets: readonly UrlSet[]): UrlClass[] {
    const onUrls = new Map<Selector, UrlSet>(
      this.selectors.map((each) => [each, { sequences: withAnyQuery(each) }]),
    );
    // Unless a selector is about such names, `/.php` is left out: no pattern tells it from `/a.php` as `[^/]\.php` does.
    const options = { hasQuery: true, hasDotFiles: this.selectors.some(namesDotFile) };
    return probesOf([...sets, ...onUrls.values()], this.#budget, options).flatMap(({ text, matched }) => {
      const row = this.#rows.get(this.#keyOf((selector) => matched.has(onUrls.get(selector) as UrlSet)));
      return row ? { example: text, sets: new Set(sets.filter((set) => matched.has(set))), ...row } : [];
    });
  }

  #keyOf(isMatched: (selector: Selector) => boolean): string {
    return this.selectors.flatMap((selector, index) => (isMatched(selector) ? index : [])).join();
  }
}

function namesDotFile({ sequences }: Selector): boolean {
  return sequences.some((steps) =>
    steps.some(
      (step, at) =>
        steps[at - 1]?.characters === "/" && !steps[at - 1]?.isNegated && !step.isNegated && takes(step, "."),
    ),
  );
}
