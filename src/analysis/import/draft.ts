import { remember } from "../../core/collections.ts";
import { hostCovers } from "../../core/policy/compile.ts";
import type { Rule } from "../../core/policy/policy.ts";
import { quote } from "../../core/words.ts";
import type { Budget } from "./budget.ts";
import { targetFor } from "./glob.ts";
import { alikePatterns, type Ranked, rank, rulesOf } from "./layer-rules.ts";
import { type Layer, layersFor } from "./layers.ts";
import type { Lines } from "./lines.ts";
import type { HeaderLine, Selector } from "./site.ts";
import type { Survey } from "./survey.ts";
import { Table, type UrlClass } from "./table.ts";
import { keyOf, strictestOf } from "./tags.ts";
import { hasTooManySpellings, isPlain, MOST_SPELLINGS, urlSetsOf } from "./url-sets.ts";

/** For a list of rules, the directives that a response at a host and a canonical target then gets. */
export type Engine = (rules: readonly Rule[]) => (host: string, target: string) => readonly string[];

type Surveys = ReadonlyMap<string | undefined, Survey>;

/** The rules for one crawler, or for all. An exception for one audience never reaches another's header line. */
export class Draft {
  readonly layers: Layer[] = [];
  readonly rules: readonly Rule[];
  readonly #ranked: readonly Ranked[];
  readonly #tables = new Map<string | undefined, Table>();
  readonly #lines: Lines;
  readonly #audience: string | undefined;

  /** `surveys` has the broadest host first, since a narrower one has to build on its rules. */
  constructor(surveys: Surveys, lines: Lines, audience: string | undefined, budget: Budget) {
    this.#lines = lines;
    this.#audience = audience;
    for (const [host, surveyed] of surveys) {
      const table = new Table(surveyed, lines, audience, budget);
      const inherited = this.layers.filter((layer) => hostCovers(layer.host, host));
      const classes = table.classify([
        ...inherited,
        ...table.selectors.flatMap((each) => urlSetsOf(each, budget)),
      ]);
      this.#tables.set(host, table);
      if (this.#canTellApart(classes, table))
        this.layers.push(...layersFor(classes, inherited, host, budget));
    }
    this.#ranked = rank(this.layers, budget);
    this.rules = rulesOf(this.#ranked, audience);
  }

  /** Asks the engine about one URL for every combination of the server's selectors and the rules' patterns. */
  check(engine: Engine): void {
    const directivesAt = engine(this.rules);
    for (const [host, table] of this.#tables) {
      const patterns = alikePatterns(this.#ranked.filter(({ layer }) => hostCovers(layer.host, host)));
      for (const { example, directives, paths } of table.classify(patterns)) {
        const target = targetFor(example);
        const given = strictestOf(directivesAt((host ?? "*.invalid").replace("*", "x"), target));
        if (keyOf(given) === keyOf(directives)) continue;
        const differs = (directive: string): boolean =>
          given.includes(directive) !== directives.includes(directive);
        const saysIt = (line: HeaderLine): boolean =>
          this.#lines.directivesOf([line], this.#audience).some(differs);
        const local = paths.sent.filter(saysIt);
        const reason = `No rules were found that agree with the server at ${quote(target)}.`;
        this.#lines.skip(local.length > 0 ? local : this.#lines.all.filter(saysIt), reason);
        return;
      }
    }
  }

  /** Skips the lines that differ between URLs which are alike to every pattern. */
  #canTellApart(classes: readonly UrlClass[], { selectors }: Table): boolean {
    const ids = new Map<object, number>();
    const firsts = new Map<string, UrlClass>();
    let canTell = true;
    for (const each of classes) {
      const key = [...each.sets].map((set) => remember(ids, set, () => ids.size)).join();
      const first = remember(firsts, key, () => each);
      if (keyOf(first.directives) === keyOf(each.directives)) continue;
      const differing = selectors.filter(
        (one) => first.paths.matched.has(one) !== each.paths.matched.has(one),
      );
      const selector = differing.find((one) => !isPlain(one)) ?? (differing[0] as Selector);
      const reason = `Where it is sent depends on ${quote(selector.text)}. ${whyInexpressible(selector, first, each)}`;
      this.#lines.skip(this.#lines.difference(first.paths.sent, each.paths.sent), reason);
      canTell = false;
    }
    return canTell;
  }
}

function whyInexpressible({ sequences }: Selector, a: UrlClass, b: UrlClass): string {
  if (hasTooManySpellings(sequences))
    return `That would take more than ${MOST_SPELLINGS} path patterns, one for each spelling. If it ignores case and need not, make it case-sensitive and import again.`;
  return `Path patterns cannot tell ${quote(a.example)} from ${quote(b.example)} as that does.`;
}
