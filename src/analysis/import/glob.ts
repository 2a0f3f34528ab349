import { canonical } from "../../core/robots/pattern.ts";
import type { Budget } from "./budget.ts";
import { ANY_TEXT, intersect, isAnyText, literal, type Sequence, type Step, simplify } from "./sequence.ts";

/** A sequence that robots.txt patterns can spell: it starts with `/`, and has only listed characters and `*`. */
export type Glob = Sequence;

export const EVERY_PATH: Glob = [...literal("/"), ANY_TEXT];

/** Enough for `[0-9]` and `[a-z]`. A larger set is not written out character by character. */
const MOST_LISTED = 26;

export function isSpellable(step: Step): boolean {
  return isAnyText(step) || (!step.repeats && !step.isNegated && step.characters.length <= MOST_LISTED);
}

/** The narrowest globs that match every path that the sequences match: `/blog/[^/]+/edit` gives `/blog/*` + `/edit`. */
export function globsAround(sequences: readonly Sequence[], budget: Budget): Glob[] {
  return simplify(
    sequences.flatMap((sequence) => {
      const widened = sequence.map((step) => (isSpellable(step) ? step : ANY_TEXT));
      return intersect(EVERY_PATH, widened, budget);
    }),
    budget,
  );
}

/** How many patterns it takes to spell the globs. */
export function countSpellings(globs: readonly Glob[]): number {
  const spellings = (glob: Glob): number =>
    glob.reduce((product, { characters }) => product * (characters.length || 1), 1);
  return globs.reduce((sum, glob) => sum + spellings(glob), 0);
}

/** A glob as patterns, one for each choice of its characters. */
export function spell(glob: Glob): string[] {
  const isOpen = isAnyText(glob.at(-1));
  // Each spelling is kept as the texts between its wildcards.
  let spellings: string[][] = [[""]];
  for (const step of isOpen ? glob.slice(0, -1) : glob) {
    spellings = spellings.flatMap((texts) =>
      isAnyText(step)
        ? [[...texts, ""]]
        : step.characters.split("").map((character) => texts.with(-1, texts.at(-1) + character)),
    );
  }
  return spellings.map((texts) => texts.map(targetFor).join("*") + (isOpen ? "" : "$"));
}

/** Text as a server sees it, with its escapes decoded, in the canonical form that patterns match. */
export function targetFor(decoded: string): string {
  return canonical(decoded.replaceAll("%", "%25"));
}
