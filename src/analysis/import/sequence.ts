import { remember } from "../../core/collections.ts";
import type { Budget } from "./budget.ts";

// Locations, regular expressions, shell wildcards and robots.txt patterns all come down to lists of sequences.
// In that one form they can be compared with each other, and matched without backtracking.

/** One character out of a set or, if it repeats, any number of them. */
export type Step = Readonly<{
  characters: string;
  /** The set is every character but those. */
  isNegated?: boolean;
  repeats?: boolean;
}>;

/** Steps that match a text from its start to its end. `\.pdf$` is `[ANY_TEXT, ...literal(".pdf")]`. */
export type Sequence = readonly Step[];

export const ANY_TEXT: Step = { characters: "", isNegated: true, repeats: true };

export function literal(text: string): Step[] {
  return text.split("").map((characters) => ({ characters }));
}

export function isAnyText(step: Step | undefined): boolean {
  return Boolean(step?.repeats && step.isNegated && step.characters === "");
}

export function takes({ characters, isNegated = false }: Step, character: string): boolean {
  return characters.includes(character) !== isNegated;
}

/** The step, less one character. */
export function without(step: Step, character: string): Step {
  return { ...common(step, { characters: character, isNegated: true }), repeats: step.repeats };
}

export function matchesText(sequence: Sequence, text: string): boolean {
  return covers(sequence, literal(text));
}

/** Whether `wide` matches every text that `narrow` does. It may miss that it does, but a yes is certain. */
export function covers(wide: Sequence, narrow: Sequence): boolean {
  let positions = skipRepeats(wide, [0]);
  for (const step of narrow) {
    const next = positions.flatMap((at) => {
      const own = wide[at];
      if (!own || !includes(own, step) || (step.repeats && !own.repeats)) return [];
      return own.repeats ? at : at + 1;
    });
    if (next.length === 0) return false;
    positions = skipRepeats(wide, next);
  }
  return positions.includes(wide.length);
}

/** The texts that both match: `/docs/*` and `*.pdf` give `/docs/*.pdf`. */
export function intersect(a: Sequence, b: Sequence, budget: Budget): Sequence[] {
  const known = new Map<number, Sequence[]>();
  const from = (i: number, j: number): Sequence[] =>
    remember(known, i * (b.length + 1) + j, () => {
      budget.spend(20);
      const [x, y] = [a[i], b[j]];
      if (!x && !y) return [[]];
      const skipping = [...(x?.repeats ? from(i + 1, j) : []), ...(y?.repeats ? from(i, j + 1) : [])];
      const both = x && y && common(x, y);
      if (!both || isEmpty(both)) return simplify(skipping, budget);
      if (x.repeats && y.repeats)
        return simplify(
          skipping.map((rest) => [{ ...both, repeats: true }, ...rest]),
          budget,
        );
      const rests = from(x.repeats ? i : i + 1, y.repeats ? j : j + 1);
      return simplify([...skipping, ...rests.map((rest) => [both, ...rest])], budget);
    });
  return from(0, 0);
}

/** The same texts, without the steps that add none and the sequences that match none. */
export function tidy(sequences: readonly Sequence[]): Sequence[] {
  return sequences.map(joinRepeats).filter((steps) => !steps.some((step) => isEmpty(step) && !step.repeats));
}

/** The same texts, without the sequences that another covers. */
export function simplify(sequences: readonly Sequence[], budget: Budget): Sequence[] {
  let kept: Sequence[] = [];
  for (const sequence of tidy(sequences)) {
    budget.spend((1 + 4 * kept.length) * (10 + sequence.length));
    if (kept.some((other) => covers(other, sequence))) continue;
    kept = [...kept.filter((other) => !covers(sequence, other)), sequence];
  }
  return kept;
}

/** `[0-9]*.*` is `.*`. */
function joinRepeats(sequence: Sequence): Sequence {
  const steps: Step[] = [];
  for (const step of sequence) {
    if (step.repeats && isAnyText(steps.at(-1))) continue;
    while (isAnyText(step) && steps.at(-1)?.repeats) steps.pop();
    steps.push(step);
  }
  return steps;
}

/** The positions, and those that they lead to when a repeating step matches nothing. */
function skipRepeats(sequence: Sequence, positions: readonly number[]): number[] {
  const reached = new Set(positions);
  for (const at of reached) if (sequence[at]?.repeats) reached.add(at + 1);
  return [...reached];
}

function common(a: Step, b: Step): Step {
  if (a.isNegated && b.isNegated)
    return { characters: [...new Set(a.characters + b.characters)].join(""), isNegated: true };
  const [listed, other] = a.isNegated ? [b, a] : [a, b];
  const shared = listed.characters.split("").filter((character) => takes(other, character));
  return { characters: shared.join("") };
}

function includes(wide: Step, narrow: Step): boolean {
  if (!narrow.isNegated) return narrow.characters.split("").every((character) => takes(wide, character));
  return wide.isNegated === true && wide.characters.split("").every((character) => !takes(narrow, character));
}

function isEmpty({ characters, isNegated }: Step): boolean {
  return characters === "" && !isNegated;
}
