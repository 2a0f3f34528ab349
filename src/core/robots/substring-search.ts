import { countWhile, remember } from "../collections.ts";

/** What a pattern asks of a target. A string is one. */
export interface Searchable {
  indexOf(word: string, from: number): number;
}

/** A start of one or more of the words. */
interface State {
  readonly next: Map<number, State>;
  /** The word that ends here, if one does. */
  word?: string;
  /** The state of the longest proper ending of this text that also starts a word. */
  fallback?: State;
  /** The nearest state along the fallbacks at which a word ends. */
  shorterWord?: State;
}

/**
 * Finds every place of thousands of words in one pass over a text (Aho and Corasick, 1975). Without it, a stranger's
 * 16 KB URL costs 100 ms against 2,000 wildcard rules, and with it 5.
 */
export class SubstringSearch {
  readonly #root: State = { next: new Map() };

  constructor(words: Iterable<string>) {
    for (const word of words) {
      let state = this.#root;
      for (let at = 0; at < word.length; at++)
        state = remember(state.next, word.charCodeAt(at), () => ({ next: new Map() }));
      if (word) state.word = word;
    }
    const queue = [this.#root];
    for (const parent of queue) {
      for (const [code, state] of parent.next) {
        const fallback = this.#step(parent.fallback, code);
        state.fallback = fallback;
        state.shorterWord = fallback.word ? fallback : fallback.shorterWord;
        queue.push(state);
      }
    }
  }

  /** A stand-in for the text whose `indexOf`, for any of the words, is a binary search. */
  in(text: string): Searchable {
    const starts = new Map<string, number[]>();
    let state = this.#root;
    for (let at = 0; at < text.length; at++) {
      state = this.#step(state, text.charCodeAt(at));
      for (let end: State | undefined = state; end; end = end.shorterWord)
        if (end.word) remember(starts, end.word, () => []).push(at + 1 - end.word.length);
    }
    return { indexOf: (word, from) => (word ? firstFrom(starts.get(word) ?? [], from) : from) };
  }

  #step(from: State | undefined, code: number): State {
    for (let state = from; state; state = state.fallback) {
      const next = state.next.get(code);
      if (next) return next;
    }
    return this.#root;
  }
}

function firstFrom(ascending: readonly number[], least: number): number {
  return ascending[countWhile(ascending, (value) => value < least)] ?? -1;
}
