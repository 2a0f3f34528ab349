import { quote } from "../../words.ts";

/** What is wrong with something that a person typed. */
export type Fault = Readonly<{
  message: string;
  /** The nearest valid spelling. */
  suggestion?: string;
}>;

/** A typed value in its normal form, or why it has none. */
export type Reading = string | Fault;

export function fault(typed: string, problem: string, suggestion?: string): Fault {
  const message = `${quote(typed)} ${problem}.`;
  return suggestion ? { message: `${message} Did you mean ${quote(suggestion)}?`, suggestion } : { message };
}

/**
 * A fault that is costly to put in words, and is put in words only when it is read.
 * A document can hold 100,000 faults, of which the first 100 are reported.
 */
export function lazyFault(make: () => Fault): Fault {
  return {
    get message() {
      return make().message;
    },
    get suggestion() {
      return make().suggestion;
    },
  };
}

/** A word that is not among the valid ones. A short list is spelled out when none of it is near. */
export function unknownWord(typed: string, noun: string, valid: readonly string[]): Fault {
  return lazyFault(() => {
    const suggestion = nearest(typed, valid);
    const choices = !suggestion && valid.length <= 16 ? `. Use one of: ${valid.join(", ")}` : "";
    return fault(typed, `is not ${noun}${choices}`, suggestion);
  });
}

/** Makes a reader of one word among the valid ones, in any case. */
export function choiceReader(noun: string, valid: readonly string[]): (typed: string) => Reading {
  const known = new Set(valid);
  return (typed) => {
    const word = typed.trim().toLowerCase();
    return known.has(word) ? word : unknownWord(typed.trim(), noun, valid);
  };
}

/** The valid word that someone most likely meant, if one is close enough to be worth suggesting. */
export function nearest(typed: string, valid: Iterable<string>): string | undefined {
  const word = bare(typed.slice(0, 64));
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.ceil(word.length / 3)) + 1;
  for (const candidate of valid) {
    const other = bare(candidate);
    const isStart = word.length >= 4 && other.startsWith(word);
    const distance = Math.min(editDistance(word, other, bestDistance), isStart ? 2 : bestDistance);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** Case and punctuation are the commonest slips, and should not count against a match. */
function bare(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

/** Levenshtein distance, or `enough` where the lengths alone show that it is at least that. */
function editDistance(a: string, b: string, enough: number): number {
  if (Math.abs(a.length - b.length) >= enough) return enough;
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((row[j] ?? 0) + Number(a[i] !== b[j]), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? enough;
}
