/** Reads part of a page. Whenever it needs more input, it yields how many bytes at the end it has not yet placed. */
export type Reading<Result> = Generator<number, Result, void>;

/** No pattern given to `skipPast` matches more than this, so no match is lost between two chunks. */
const LONGEST_MATCH = 16;
/** Each tag takes a few steps, and one takes as long as scanning so many bytes. */
const COST_OF_STEP = 256;
const LONGEST_RECORDING = 128 * 1024;
/** `<`, `</he` or `<!doc` at the end of the input: the next chunk decides what it is. */
const UNFINISHED_OPENING = /(?:<\/?[^\t\n\f\r />]{0,10})?$/y;
const OPENING = /<!--|<!doctype|<\/?[a-z][^\t\n\f\r />]{0,10}|<[!?/]|/iy;

/**
 * The part of a page that has arrived and is not yet read, with one character for each byte.
 * Tags are the same bytes in UTF-8 and in the legacy charsets, so the page's own charset does not matter.
 */
export class HtmlInput {
  /** The work done so far, in bytes of plain text. */
  cost = 0;
  readonly #bytewise = new TextDecoder("latin1");
  #text = "";
  #at = 0;
  #recording: string | undefined;

  get unread(): number {
    return this.#text.length - this.#at;
  }

  add(bytes: Uint8Array): void {
    this.#text = this.#text.slice(this.#at) + this.#bytewise.decode(bytes);
    this.#at = 0;
    this.cost += bytes.length;
  }

  /** Reads to the end of a global pattern's next match, and gives the match in lower case. */
  *skipPast(pattern: RegExp): Reading<string> {
    this.cost += COST_OF_STEP;
    for (;;) {
      pattern.lastIndex = this.#at;
      const match = pattern.exec(this.#text);
      this.#moveTo(match ? pattern.lastIndex : Math.max(this.#at, this.#text.length - LONGEST_MATCH));
      if (match) return match[0].toLowerCase();
      yield 0;
    }
  }

  /** Reads a sticky pattern's match, if that is what comes next. */
  skipIfNext(pattern: RegExp): boolean {
    const isNext = this.#matchHere(pattern) !== undefined;
    if (isNext) this.#moveTo(pattern.lastIndex);
    this.cost += COST_OF_STEP;
    return isNext;
  }

  /** How the next token opens, without reading it: `<meta`, `</head`, `<!--` and so on, or "" for text. */
  *peekOpening(): Reading<string> {
    while (this.#matchHere(UNFINISHED_OPENING) !== undefined) yield this.unread;
    return this.#matchHere(OPENING)?.toLowerCase() ?? "";
  }

  /** Runs a reading and gives the text that it read, or the start of it if it is very long. */
  *record(reading: Reading<void>): Reading<string> {
    this.#recording = "";
    yield* reading;
    const text = this.#recording;
    this.#recording = undefined;
    return text;
  }

  #matchHere(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.#text)?.[0];
  }

  #moveTo(position: number): void {
    if (this.#recording !== undefined && this.#recording.length < LONGEST_RECORDING)
      this.#recording += this.#text.slice(this.#at, position);
    this.#at = position;
  }
}
