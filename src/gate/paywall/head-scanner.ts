import { HtmlInput, type Reading } from "./html-input.ts";
import { readScript, skipTemplate, skipToken } from "./html-tokens.ts";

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
