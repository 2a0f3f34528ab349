import type { Budget } from "./budget.ts";
import { countSpellings, type Glob, globsAround, isSpellable } from "./glob.ts";
import { ANY_TEXT, isAnyText, literal, type Sequence, takes, without } from "./sequence.ts";
import type { Selector } from "./site.ts";

/** URLs, by path and query, that one rule can name. */
export interface UrlSet {
  readonly sequences: readonly Glob[];
}

/** `~* \.(pdf|docx?)$` has 32 spellings, and each is needed with a query and without. */
export const MOST_SPELLINGS = 512;

const QUERY: Sequence = [...literal("?"), ANY_TEXT];

/** A selector as it acts on URLs: on the path alone, whatever query follows. */
export function withAnyQuery({ sequences }: Selector): Sequence[] {
  return sequences.flatMap((steps) => {
    const path = steps.map((step) => without(step, "?"));
    return [path, [...path, ...QUERY]];
  });
}

/**
 * The sets from which rules and exceptions can put a selector together. `/shop/:id` is `/shop/*` less `/shop/$` and
 * less the paths with a further slash. A selector with too many spellings has none.
 */
export function urlSetsOf({ sequences }: Selector, budget: Budget): UrlSet[] {
  if (hasTooManySpellings(sequences)) return [];
  return [sequences, sequences.flatMap(nearMisses)]
    .map((each) => globsAround(each, budget).filter(isPath))
    .flatMap(inUrls)
    .filter(({ length }) => length > 0)
    .map((globs) => ({ sequences: globs }));
}

/** Whether patterns spell a selector's paths as they are, with no need for exceptions. */
export function isPlain({ sequences, unsupported }: Selector): boolean {
  return !unsupported && sequences.flat().every(isSpellable) && !hasTooManySpellings(sequences);
}

export function hasTooManySpellings(sequences: readonly Sequence[]): boolean {
  return countSpellings(sequences.map((steps) => steps.filter(isSpellable))) > MOST_SPELLINGS;
}

/** Whether a set is of certain paths with any query, as `/*.pdf?` is. */
export function endsInAnyQuery({ sequences }: UrlSet): boolean {
  return sequences.every((glob) => glob.at(-2)?.characters === "?");
}

/** Whether a glob is for URLs that the probes stand for. */
export function isProbed(glob: Glob): boolean {
  const [path = "", ...queries] = glob
    .map(({ characters }) => characters || "*")
    .join("")
    .split("?");
  return queries.length <= 1 && !path.includes("//");
}

function isPath(glob: Glob): boolean {
  return isProbed(glob) && !glob.some(({ characters }) => characters === "?");
}

/** What a `*` takes in that the steps it stands for do not: no text at all, or a slash. */
function nearMisses(steps: Sequence): Sequence[] {
  const isWild = (at: number): boolean =>
    at in steps && (isAnyText(steps[at]) || !isSpellable(steps[at] ?? ANY_TEXT));
  return steps.flatMap((_, start) => {
    if (!isWild(start) || isWild(start - 1)) return [];
    let end = start;
    while (isWild(end)) end++;
    const run = steps.slice(start, end);
    const instead: Sequence[] = [];
    if (run.some(({ repeats }) => !repeats)) instead.push([]);
    if (!run.some((step) => takes(step, "/"))) instead.push([ANY_TEXT, ...literal("/"), ANY_TEXT]);
    return instead.map((middle) => steps.toSpliced(start, end - start, ...middle));
  });
}

/**
 * A pattern sees the query too, so `\.pdf$` takes three sets: `/*.pdf$` with `/*.pdf?`; then `/*?*.pdf$`, where the
 * wildcard has run into the query; and `/*.pdf?` alone, for when the path ends in `.pdf` as well.
 */
function inUrls(globs: readonly Glob[]): Glob[][] {
  const queried = globs.map((glob) => [...glob, ...QUERY]);
  const inQuery = globs.flatMap((glob) =>
    glob.slice(0, -1).flatMap((step, at) => (isAnyText(step) ? [glob.toSpliced(at + 1, 0, ...QUERY)] : [])),
  );
  const whole = [
    ...globs,
    ...globs.filter((glob) => !isAnyText(glob.at(-1))).map((glob) => [...glob, ...QUERY]),
  ];
  return inQuery.length > 0 ? [whole, inQuery, queried] : [whole];
}
