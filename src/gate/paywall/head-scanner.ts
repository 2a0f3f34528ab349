/** A fragment is HTML that a script fetched to put into a page, where an extra element could break something. */
export type BodyKind = "page" | "fragment" | "other";

const STARTS_A_PAGE = new Set(["<!doctype", "<html", "<head", "<body"]);
/** A page with no doctype may start with these, and so may a fragment. */
const STARTS_EITHER = new Set(["<!--", "<!", "<?", "<meta", "<title", "<base", "<link"]);
/** What a browser reads without leaving the head (HTML standard, 13.2.6.4.4), apart from stray end tags. */
const STAYS_IN_HEAD = new Set([
  ...STARTS_EITHER,
  ...["<!doctype", "<html", "<head", "<script", "<style", "<noscript", "<template"],
  ...["<noframes", "<basefont", "<bgsound"],
]);
const ENDS_THE_HEAD = new Set(["</head", "</body", "</html", "</br"]);

/** In bytes of plain text, such as a style's. It keeps the scan of any head under 3 ms. */
const MAX_COST = 384 * 1024;
/** Parsing a byte of JSON takes as long as scanning so many. */
const COST_OF_JSON = 4;
/** A chunk is decoded a slice at a time, since it may hold the whole page. */
const SLICE = 8 * 1024;

/** Follows a page's bytes as they arrive, up to the place where a browser ends its head. */
export class HeadScanner {
  /** Known from the first tag that tells. */
  kind: BodyKind | undefined;
  /** The head has ended, or the body is not a page. */
  isDone = false;
  /** The head is too large to follow to its end. */
  hasGivenUp = false;
  /** The bytes given so far end between two of the head's elements, apart from those that `scan` held back. */
  isBetweenElements = false;
  /** The text of those JSON-LD scripts in the head that speak of a paywall. */
  readonly jsonLd: string[] = [];
  readonly #input = new HtmlInput();
  readonly #reading = this.#readHead();

  /** Gives how many of the last bytes lie past the head, or may do so: `</he` waits for the next chunk. */
  scan(chunk: Uint8Array): number {
    for (let end = SLICE; ; end += SLICE) {
      this.#input.add(chunk.subarray(end - SLICE, end));
      const { done = false, value } = this.#reading.next();
      this.hasGivenUp = !done && this.#input.cost > MAX_COST;
      this.isDone = done || this.hasGivenUp;
      if (this.isDone || end >= chunk.length) return value + Math.max(0, chunk.length - end);
    }
  }

  *#readHead(): Reading<number> {
    const input = this.#input;
    // Whitespace and UTF-8's byte order mark.
    yield* input.skipPast(/(?=[^\t\n\f\r \xef\xbb\xbf])/g);
    for (;;) {
      this.isBetweenElements = true;
      yield* input.skipPast(/(?=[^\t\n\f\r ])/g);
      const opening = yield* input.peekOpening();
      this.kind ??= kindStartedBy(opening);
      if ((this.kind ?? "page") !== "page" || !staysInHead(opening)) break;
      this.isBetweenElements = false;
      if (opening === "<script") {
        const text = yield* readScript(input);
        if (text?.includes("isAccessibleForFree")) {
          this.jsonLd.push(text);
          input.cost += text.length * COST_OF_JSON;
        }
      } else yield* opening === "<template" ? skipTemplate(input) : skipToken(input, opening);
    }
    this.isBetweenElements = true;
    return input.unread;
  }
}

function kindStartedBy(opening: string): BodyKind | undefined {
  if (STARTS_A_PAGE.has(opening)) return "page";
  if (STARTS_EITHER.has(opening)) return undefined;
  return opening ? "fragment" : "other";
}

function staysInHead(opening: string): boolean {
  return opening.startsWith("</") ? !ENDS_THE_HEAD.has(opening) : STAYS_IN_HEAD.has(opening);
}

/** Reads part of a page. Whenever it needs more input, it yields how many bytes at the end it has not yet placed. */
export type Reading<Result> = Generator<number, Result, void>;

/** No pattern given to `skipPast` matches more than this, so no match is lost between two chunks. */
const MAX_MATCH_LENGTH = 16;
/** Each tag takes a few steps, and one takes as long as scanning so many bytes. */
const COST_OF_STEP = 256;
const MAX_RECORDING_LENGTH = 128 * 1024;
/** `<`, `</he` or `<!doc` at the end of the input: the next chunk decides what it is. */
const UNFINISHED_OPENING = /(?:<\/?[^\t\n\f\r />]{0,10})?$/y;
const OPENING = /<!--|<!doctype|<\/?[a-z][^\t\n\f\r />]{0,10}|<[!?/]|/iy;

/**
 * The part of a page that has arrived and is not yet read, with one character for each byte.
 * Tags are the same bytes in UTF-8 and in the legacy charsets, so the page's own charset does not matter.
 */
class HtmlInput {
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
      this.#moveTo(match ? pattern.lastIndex : Math.max(this.#at, this.#text.length - MAX_MATCH_LENGTH));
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
    if (this.#recording !== undefined && this.#recording.length < MAX_RECORDING_LENGTH)
      this.#recording += this.#text.slice(this.#at, position);
    this.#at = position;
  }
}

// Where each token ends, by the HTML standard's section 13.2.5. HTMLRewriter aborts a response on markup that it
// finds ambiguous, and htmlparser2 ends a script at a `</script>` that browsers read as the script's own text.

/** Elements that hold text and no tags. `noscript` is one of them wherever scripts run. */
const END_OF_TEXT = new Map(
  ["title", "style", "noscript", "noframes", "noembed", "textarea", "iframe", "xmp"].map((name) => [
    `<${name}`,
    new RegExp(`</${name}(?=[\\t\\n\\f\\r />])`, "gi"),
  ]),
);

/** Reads the comment, doctype or tag that has this opening. A script, style or title is read to its end tag. */
function* skipToken(input: HtmlInput, opening: string): Reading<void> {
  if (opening === "<!--") return void (yield* input.skipPast(/--!?>/g));
  if (!/^<\/?[a-z]/.test(opening)) return void (yield* input.skipPast(/>/g));
  yield* skipTag(input);
  const endOfText = END_OF_TEXT.get(opening);
  if (opening === "<script") yield* skipScriptText(input);
  else if (endOfText) yield* input.skipPast(endOfText);
  else return;
  yield* skipTag(input);
}

/** Reads a `<script>` element, and gives its text if it is JSON-LD. */
function* readScript(input: HtmlInput): Reading<string | undefined> {
  const tag = yield* input.record(skipTag(input));
  let text: string | undefined;
  if (/\stype\s*=\s*["']?application\/ld\+json/i.test(tag)) text = yield* input.record(skipScriptText(input));
  else yield* skipScriptText(input);
  yield* skipTag(input);
  return text?.slice(0, -"</script".length);
}

/** Reads a `<template>` element, which may hold any tags, further templates among them. */
function* skipTemplate(input: HtmlInput): Reading<void> {
  yield* skipTag(input);
  for (let depth = 1; depth > 0; ) {
    yield* input.skipPast(/(?=<[a-z!?/])/gi);
    const opening = yield* input.peekOpening();
    if (opening === "<template") depth++;
    if (opening === "</template") depth--;
    yield* skipToken(input, opening);
  }
}

/** Most tags have all arrived, and have only quoted values with no Japanese escape. They take one step. */
const PLAIN_TAG = /[^=>]*(?:="[ !#-\uffff]*"[^=>]*|='[ -&(-\uffff]*'[^=>]*)*>/y;

function* skipTag(input: HtmlInput): Reading<void> {
  if (input.skipIfNext(PLAIN_TAG)) return;
  while ((yield* input.skipPast(/[=>]/g)) === "=") {
    const first = yield* input.skipPast(/[^\t\n\f\r ]/g);
    if (first === '"' || first === "'") yield* skipQuoted(input, first);
    else if (first === ">" || (yield* input.skipPast(/[\t\n\f\r >]/g)) === ">") return;
  }
}

/** ISO-2022-JP writes Japanese between `ESC $` and `ESC (`, in bytes that would otherwise be quotes. */
const ESCAPE = "\x1b";
const QUOTE_OR_JAPANESE = { '"': new RegExp(`"|${ESCAPE}\\$`, "g"), "'": new RegExp(`'|${ESCAPE}\\$`, "g") };
const END_OF_JAPANESE = new RegExp(`${ESCAPE}\\(`, "g");

function* skipQuoted(input: HtmlInput, quote: '"' | "'"): Reading<void> {
  while ((yield* input.skipPast(QUOTE_OR_JAPANESE[quote])) !== quote) yield* input.skipPast(END_OF_JAPANESE);
}

/** In `<script><!-- document.write("<script></script>") --></script>`, only the last tag ends the element. */
function* skipScriptText(input: HtmlInput): Reading<void> {
  let place: "script" | "comment" | "inner-script" = "script";
  for (;;) {
    const found = yield* input.skipPast(/<!(?=--)|-->|<\/?script(?=[\t\n\f\r />])/gi);
    if (found === "-->") place = "script";
    else if (found === "<!" && place === "script") place = "comment";
    else if (found === "<script" && place === "comment") place = "inner-script";
    else if (found === "</script" && place === "inner-script") place = "comment";
    else if (found === "</script") return;
  }
}
