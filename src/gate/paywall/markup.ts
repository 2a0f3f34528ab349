import { sleep } from "../../core/time.ts";
import { OF_THE_BYTES } from "../upstream.ts";
import { HeadScanner } from "./head-scanner.ts";

/** What the gate adds. ASCII only, so that it is right in whatever encoding the page is in. */
export const PAYWALL_JSON_LD =
  '{"@context":"https://schema.org","@type":"WebPage","isAccessibleForFree":false}';

/** Where a page says `isAccessibleForFree: false`. Apple reads it only on the page itself. */
export type PaywallMarkup = "page" | "part" | "none";

/** Reads the text of a page's JSON-LD scripts. One that is not JSON says nothing. */
export function paywallMarkupIn(scripts: readonly string[]): PaywallMarkup {
  const nodes = pageNodesIn(scripts);
  if (nodes.some(isPaid)) return "page";
  return nodes.some(({ hasPart }) => nodesOf(hasPart).some(isPaid)) ? "part" : "none";
}

/** Whether a page says `isAccessibleForFree: true` of itself. */
export function saysFree(scripts: readonly string[]): boolean {
  return pageNodesIn(scripts).some((node) => freenessOf(node) === "true");
}

function pageNodesIn(scripts: readonly string[]): Record<string, unknown>[] {
  return scripts.flatMap((script) => {
    try {
      return nodesOf(JSON.parse(script)).flatMap((node) => [node, ...nodesOf(node["@graph"])]);
    } catch {
      return [];
    }
  });
}

function nodesOf(value: unknown): Record<string, unknown>[] {
  return [value]
    .flat()
    .filter((node): node is Record<string, unknown> => typeof node === "object" && node !== null);
}

function isPaid(node: Record<string, unknown>): boolean {
  return freenessOf(node) === "false";
}

function freenessOf({ isAccessibleForFree: value }: Record<string, unknown>): string {
  return typeof value === "object"
    ? ""
    : String(value)
        .toLowerCase()
        .replace(/^https?:\/\/schema\.org\//, "");
}

const MARKUP = new TextEncoder().encode(`<script type="application/ld+json">${PAYWALL_JSON_LD}</script>`);

/** How long the response waits for the end of a head that the origin streams. */
const PATIENCE_MS = 50;

export type Paywalled = Readonly<{
  /** A copy, whose headers can be changed. */
  response: Response;
  /** The page carries the markup. When it cannot, the caller sends a header in its place. */
  hasMarkup: boolean;
}>;

/**
 * Puts page-level paywall markup last in the head of a response that the engine has found to be HTML.
 * Anywhere earlier, it would take the place of an element that React expects when it hydrates the document.
 *
 * The response waits for the head, since one that is too large to scan needs a header instead. If the origin pauses
 * in the head, it begins, and the head is scanned as it flows by. No byte of the origin's is changed or dropped.
 */
export async function withPaywallMarkup(original: Response): Promise<Paywalled> {
  const { headers, body } = original;
  if (!isAsciiCompatible(headers)) return { response: new Response(body, original), hasMarkup: false };
  // An answer to HEAD has no body, and gets the headers that the page would.
  if (!body) return marked(new Response(null, original));

  const head = new Head(body);
  const { scanner } = head;
  // A page of known length is not being streamed.
  const isStreamed = !headers.has("content-length");
  while (!scanner.kind && !head.isRead) await head.readMore();
  const patience = isStreamed && !head.isRead ? sleep(PATIENCE_MS).then(() => "over") : undefined;
  while (!head.isRead)
    if ((await Promise.race([head.readMore(), ...(patience ? [patience] : [])])) === "over") break;
  const hasMarkup = scanner.kind === "page" && !scanner.hasGivenUp;
  const response = new Response(
    hasMarkup
      ? // The headers have promised the markup. Where the head proves too large after all, it follows the page.
        relay(head.withMarkup(), body, () => (scanner.hasGivenUp ? [MARKUP.slice()] : []))
      : relay(head.take(0), body),
    original,
  );
  // The runtime would compress the decoded page again, and send nothing until it had a full block. Cloudflare's
  // edge compresses it instead.
  if (isStreamed && (scanner.kind === "page" || scanner.kind === "fragment"))
    response.headers.delete("content-encoding");
  return hasMarkup ? marked(response) : { response, hasMarkup };
}

function marked(response: Response): Paywalled {
  for (const name of OF_THE_BYTES) response.headers.delete(name);
  return { response, hasMarkup: true };
}

/** Whether the markup's bytes mean the same in the page's charset. Of an unknown one, that cannot be said. */
function isAsciiCompatible(headers: Headers): boolean {
  const label = /;\s*charset=["']?([^"';\s]+)/i.exec(headers.get("content-type") ?? "")?.[1];
  try {
    return !new TextDecoder(label).encoding.startsWith("utf-16");
  } catch {
    return false;
  }
}

/** The start of a body, as far as it has been read and scanned. */
class Head {
  readonly scanner = new HeadScanner();
  readonly #body: ReadableStream<Uint8Array>;
  #unsent: Uint8Array[] = [];
  /** How many of the last bytes are not known to be in the head. */
  #held = 0;
  #hasEnded = false;
  #reading: Promise<void> | undefined;

  constructor(body: ReadableStream<Uint8Array>) {
    this.#body = body;
  }

  get isRead(): boolean {
    return this.#hasEnded || this.scanner.isDone;
  }

  /** Reads one chunk, or goes on waiting for the one that was asked for last. */
  readMore(): Promise<void> {
    this.#reading ??= nextChunk(this.#body).then((chunk) => {
      this.#reading = undefined;
      this.#hasEnded = !chunk;
      if (!chunk) return;
      this.#unsent.push(chunk);
      this.#held = this.scanner.scan(chunk);
    });
    return this.#reading;
  }

  /** The bytes that have not been sent, but for the last few. */
  take(keep: number): Uint8Array[] {
    const taken = this.#unsent;
    this.#unsent = [];
    for (let left = keep; left > 0; ) {
      const last = taken.pop();
      if (!last) break;
      const at = Math.max(0, last.length - left);
      this.#unsent.unshift(last.subarray(at));
      if (at > 0) taken.push(last.subarray(0, at));
      left -= last.length - at;
    }
    return taken;
  }

  /** The head, chunk by chunk as it arrives, then the markup, then what was read beyond the head. */
  async *withMarkup(): AsyncGenerator<Uint8Array> {
    const { scanner } = this;
    while (!this.isRead) {
      yield* this.take(this.#held);
      if (!this.isRead) await this.readMore();
    }
    yield* this.take(this.#held);
    // A page that ends inside a script or a comment of its head has no place for the markup, and shows no content.
    const hasPlace = scanner.isBetweenElements && !scanner.hasGivenUp;
    if (hasPlace && paywallMarkupIn(scanner.jsonLd) !== "page") yield MARKUP.slice();
    yield* this.take(0);
  }
}

/** Declared here as well, since the command is checked against Node's types, which lack it. */
declare const IdentityTransformStream: (new () => TransformStream) | undefined;

/** A body's next chunk, or `undefined` at its end. */
async function nextChunk(body: ReadableStream<Uint8Array>): Promise<Uint8Array | undefined> {
  const reader = readerOf(body);
  try {
    const { done, value } = await reader.read(new Uint8Array(CHUNK_BYTES));
    return done ? undefined : value;
  } finally {
    reader.releaseLock();
  }
}

const CHUNK_BYTES = 64 * 1024;

interface Reader {
  read(into: Uint8Array): Promise<{ done: boolean; value?: Uint8Array }>;
  releaseLock(): void;
}

/** Left to itself, workerd reads 4 KB at a time, which costs more than the scan. An app's own stream takes no buffer. */
function readerOf(body: ReadableStream<Uint8Array>): Reader {
  try {
    return body.getReader({ mode: "byob" });
  } catch {
    return body.getReader();
  }
}

/** A stream of these chunks, then of the rest of a body, which the runtime pipes with no script involved, and then of `end`. */
function relay(
  start: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  rest: ReadableStream<Uint8Array>,
  end: () => Iterable<Uint8Array> = () => [],
): ReadableStream {
  // Only workerd has the native kind. The middleware also runs in Node.
  const { readable, writable } =
    typeof IdentityTransformStream === "undefined" ? new TransformStream() : new IdentityTransformStream();
  const write = async (chunks: typeof start): Promise<void> => {
    const writer = writable.getWriter();
    try {
      for await (const chunk of chunks)
        if (chunk.length) await writer.write(chunk as Uint8Array<ArrayBuffer>);
    } finally {
      writer.releaseLock();
    }
  };
  const pump = async (): Promise<void> => {
    await write(start);
    await rest.pipeTo(writable, { preventAbort: true, preventClose: true });
    await write(end());
    await writable.close();
  };
  // The client left, or the origin did. The other is told, so that half a page never passes for a whole one.
  pump().catch((error) => Promise.allSettled([writable.abort(error), rest.cancel(error)]));
  return readable;
}
