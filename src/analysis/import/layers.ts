import type { Budget } from "./budget.ts";
import { countSpellings, EVERY_PATH, type Glob } from "./glob.ts";
import { intersect, simplify } from "./sequence.ts";
import type { HeaderLine } from "./site.ts";
import type { UrlClass } from "./table.ts";
import { keyOf } from "./tags.ts";
import { endsInAnyQuery, isProbed, type UrlSet } from "./url-sets.ts";

/** A rule to be, in a list where each one applies over those before it. */
export interface Layer extends UrlSet {
  readonly host: string | undefined;
  readonly directives: readonly string[];
  /** It takes back what the layers before it say. */
  readonly lifts: boolean;
  /** The lines that are sent where it was needed. */
  readonly sent: readonly HeaderLine[];
  /** It is needed only because patterns see the query. */
  readonly isForQueries: boolean;
}

type Change = Pick<Layer, "lifts" | "directives">;

/** The URLs that are in all of some sets. */
type Choice = Readonly<{
  sets: readonly UrlSet[];
  globs: readonly Glob[];
}>;

/**
 * The layers to put over `inherited` so that every class gets its directives. Classes are taken from the general to
 * the particular. A layer on all of a class's sets at once then touches no class that is done, so there always is one.
 */
export function layersFor(
  classes: readonly UrlClass[],
  inherited: readonly Layer[],
  host: string | undefined,
  budget: Budget,
): Layer[] {
  const ordered = classes.toSorted((a, b) => a.sets.size - b.sets.size);
  const given = new Map(
    classes.map((each) => [each, inherited.filter((layer) => each.sets.has(layer)).reduce(apply, [])]),
  );
  const isWrong = (each: UrlClass): boolean => keyOf(given.get(each) ?? []) !== keyOf(each.directives);
  const wrong = new Set(classes.filter(isWrong));
  const layers: Layer[] = [];
  const shortcuts = new Set<UrlClass>();

  while (wrong.size > 0) {
    budget.spend(50 * classes.length);
    const at = ordered.findIndex((each) => wrong.has(each));
    const current = ordered[at] as UrlClass;
    const change = changeFrom(given.get(current) ?? [], current.directives);
    const fragile = ordered
      .slice(0, at)
      .filter((each) => keyOf(apply(each.directives, change)) !== keyOf(each.directives));
    let choice = harmlessChoice(current, change, fragile, classes, budget);
    if (isProduct(choice) && !shortcuts.has(current)) {
      // It is shorter to take the set that the path is in whole, and put right afterwards what that spoils.
      const spoiled = (set: UrlSet): number => fragile.filter(isIn([set])).length;
      const [set] = [...current.sets].filter(endsInAnyQuery).sort((a, b) => spoiled(a) - spoiled(b));
      if (set) choice = { sets: [set], globs: set.sequences };
      shortcuts.add(current);
    }
    for (const each of classes.filter(isIn(choice.sets))) {
      given.set(each, apply(given.get(each) ?? [], change));
      if (isWrong(each)) wrong.add(each);
      else wrong.delete(each);
    }
    const { paths, example } = current;
    layers.push({
      ...change,
      host,
      sequences: choice.globs,
      sent: paths.sent,
      isForQueries: example.includes("?"),
    });
  }
  return layers;
}

function changeFrom(has: readonly string[], wanted: readonly string[]): Change {
  const lifts = has.some((directive) => !wanted.includes(directive));
  return { lifts, directives: wanted.filter((directive) => lifts || !has.includes(directive)) };
}

function isIn(sets: readonly UrlSet[]): (each: UrlClass) => boolean {
  return (each) => sets.every((set) => each.sets.has(set));
}

/** The fewest patterns, and then the fewest URLs, so that an exception lifts little besides what it is for. */
function harmlessChoice(
  current: UrlClass,
  { lifts }: Change,
  fragile: readonly UrlClass[],
  classes: readonly UrlClass[],
  budget: Budget,
): Choice {
  const choices = harmlessSubsets([...current.sets], (sets) => !fragile.some(isIn(sets))).map((sets) => {
    const globs = globsOf(sets, budget);
    // `/*.pdf?` is right whatever the query is, so it saves a layer for each other set that the query may be in.
    const isFinal = !lifts && sets.every(endsInAnyQuery);
    return {
      sets,
      globs,
      cost: countSpellings(globs),
      reach: isFinal ? 0 : classes.filter(isIn(sets)).length,
    };
  });
  return choices.sort((a, b) => a.cost - b.cost || a.reach - b.reach)[0] as Choice;
}

/** Whether it pairs each spelling of one set with each of another's, as `/*.pdf?*.doc$` does. */
function isProduct({ sets, globs }: Choice): boolean {
  return (
    sets.length > 1 &&
    countSpellings(globs) > 2 * Math.max(...sets.map(({ sequences }) => countSpellings(sequences)))
  );
}

function apply(before: readonly string[], { lifts, directives }: Change): readonly string[] {
  return lifts ? directives : [...before, ...directives];
}

/** The harmless ways to name a class by one or two of its sets, and a way that takes as many as it needs. */
function harmlessSubsets(
  sets: readonly UrlSet[],
  isHarmless: (sets: readonly UrlSet[]) => boolean,
): (readonly UrlSet[])[] {
  const small = sets.flatMap((set, index) => [[set], ...sets.slice(index + 1).map((other) => [set, other])]);
  const harmless = small.filter(isHarmless);
  if (harmless.length > 0) return harmless;
  let needed = sets;
  for (const set of sets) {
    const fewer = needed.filter((each) => each !== set);
    if (isHarmless(fewer)) needed = fewer;
  }
  return [needed];
}

/** The URLs that are in all of the sets. */
function globsOf(sets: readonly UrlSet[], budget: Budget): readonly Glob[] {
  const within = (globs: readonly Glob[], { sequences }: UrlSet): Glob[] =>
    simplify(
      globs.flatMap((a) => sequences.flatMap((b) => intersect(a, b, budget))).filter(isProbed),
      budget,
    );
  return sets.reduce<readonly Glob[]>(within, [EVERY_PATH]);
}
