import { remember } from "../../core/collections.ts";
import type { Budget } from "./budget.ts";
import { isAnyText, type Sequence, type Step, takes } from "./sequence.ts";

/** Where a list of sequences stands after some text. */
export type State = Readonly<{
  /** Unique within its automaton. */
  id: number;
  isMatch: boolean;
  /** Absent when nothing that follows can match. */
  after: (character: string) => State | undefined;
}>;

/** The first state of a deterministic automaton for the sequences. The others are made as they are reached. */
export function automatonOf(sequences: readonly Sequence[], budget: Budget, memory: Budget): State {
  // All the sequences in a row, each followed by a gap that stands for its end.
  const steps: (Step | undefined)[] = [];
  const starts = sequences.map((sequence) => steps.push(...sequence, undefined) - sequence.length - 1);
  const isOpenEnd = (at: number): boolean => isAnyText(steps[at]) && !steps[at + 1];
  const openEnd = steps.findIndex((_, at) => isOpenEnd(at));
  const states = new Map<string, State>();

  function stateAt(positions: readonly number[]): State {
    const reached = new Set(positions);
    for (const at of reached) if (steps[at]?.repeats) reached.add(at + 1);
    // Once one sequence matches whatever follows, the others make no difference.
    const live = [...reached].some(isOpenEnd) ? [openEnd, openEnd + 1] : [...reached].sort((a, b) => a - b);
    return remember(states, live.join(), () => {
      memory.spend(1000 + 12 * live.length);
      const next = new Map<string, State | null>();
      const after = (character: string): State | undefined =>
        remember(next, character, () => advance(live, character)) ?? undefined;
      return { id: states.size, isMatch: live.some((at) => !steps[at]), after };
    });
  }

  function advance(positions: readonly number[], character: string): State | null {
    budget.spend(20 + 16 * positions.length);
    const next = positions.flatMap((at) => {
      const step = steps[at];
      return step && takes(step, character) ? at + (step.repeats ? 0 : 1) : [];
    });
    return next.length > 0 ? stateAt(next) : null;
  }

  return stateAt(starts);
}
