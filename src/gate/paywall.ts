import type { Clause } from "../policy/compile.ts";
import { kindOf, mediaTypeByName } from "../policy/file-type.ts";
import { joinBytes } from "../runtime/read-at-most.ts";
import { collectJsonLd, paywallMarkupIn } from "./json-ld.ts";

/** ASCII only, so that it is right in whatever encoding the page is in. */
const MARKUP =
  '<script type="application/ld+json">{"@context":"https://schema.org","@type":"WebPage","isAccessibleForFree":false}</script>';
const END_OF_HEAD = /<\/head[\s>]|<body[\s>]/i;
const LONGEST_HEAD = 128 * 1024;
/** The runtime decodes these, and hands over any other encoding still compressed. */
const READABLE_ENCODINGS = ["", "identity", "gzip", "br"];

export interface Paywalled {
  /** A copy, whose headers can be changed. */
  readonly response: Response;
  /** The page carries the markup. When it cannot, the caller sends a header in its place. */
  readonly hasMarkup: boolean;
}

/**
 * Whether to ask the origin for a whole page, since its 304 would leave a copy from before the rule in use.
 * A rule that goes by a response header could be for any page, so for those only crawlers pay that price.
 */
export function needsWholePage(clauses: readonly Clause[], path: string, isCrawler: boolean): boolean {
  if (!clauses.some(({ rule: { source } }) => source.paywalled && (isCrawler || !source.header)))
    return false;
  const mediaType = mediaTypeByName(path);
  return mediaType === undefined || kindOf(mediaType) === "html";
}

/**
 * Puts page-level paywall markup into an HTML page.
 *
 * Only the page's head goes through HTMLRewriter, before the response begins, and the rest streams by untouched.
 * So markup that makes the rewriter give up can never cut a page short, and a long page costs no more CPU.
 */
export async function withPaywallMarkup(original: Response): Promise<Paywalled> {
  const { status, headers, body } = original;
  const contentType = headers.get("content-type") ?? "";
  const isReadable = READABLE_ENCODINGS.includes(headers.get("content-encoding")?.toLowerCase() ?? "");
  if (status !== 200 || !/^text\/html\b/i.test(contentType) || !isReadable) {
    return { response: new Response(body, original), hasMarkup: false };
  }
  // An answer to HEAD has no body, and gets the headers that the page would.
  const { bytes, headLength } = body ? await readHead(body) : { bytes: new Uint8Array(), headLength: 0 };
  const head = await insertMarkup(bytes.subarray(0, headLength), contentType, !body);
  const response = new Response(
    body && streamOf(head ? [head, bytes.subarray(headLength)] : [bytes], body),
    original,
  );
  if (head)
    for (const name of ["etag", "last-modified", "content-length", "accept-ranges"])
      response.headers.delete(name);
  return { response, hasMarkup: head !== undefined };
}

/** Reads until the head has ended. Where it is cut does not depend on how the origin split its chunks. */
async function readHead(
  body: ReadableStream<Uint8Array>,
): Promise<{ bytes: Uint8Array; headLength: number }> {
  const reader = body.getReader();
  const bytewise = new TextDecoder("latin1");
  const chunks: Uint8Array[] = [];
  let [size, carried, end] = [0, "", -1];
  while (end < 0 && size < LONGEST_HEAD) {
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    const text = carried + bytewise.decode(value.subarray(0, LONGEST_HEAD));
    const found = END_OF_HEAD.exec(text);
    if (found) end = size - carried.length + found.index + found[0].length;
    size += value.length;
    carried = text.slice(-"</head".length);
  }
  reader.releaseLock();
  return { bytes: await joinBytes(chunks), headLength: Math.min(end < 0 ? size : end, LONGEST_HEAD) };
}

/** The head with the markup in it once, or `undefined` if it is not the start of a page that can be rewritten. */
async function insertMarkup(
  head: Uint8Array,
  contentType: string,
  isBodiless: boolean,
): Promise<Uint8Array | undefined> {
  let [isDocument, isInserted] = [false, false];
  const rewriter = new HTMLRewriter()
    .onDocument({
      doctype: () => {
        isDocument = true;
      },
    })
    .on("*", {
      element: (element) => {
        const { tagName } = element;
        // A fragment that a script fetched is no page, and an extra element could break whatever takes it in.
        isDocument ||= tagName === "html" || tagName === "head" || tagName === "body";
        if (isInserted || !isDocument || tagName === "html") return;
        if (tagName === "head") element.prepend(MARKUP, { html: true });
        else element.before(MARKUP, { html: true });
        isInserted = true;
      },
    });
  const scripts = collectJsonLd(rewriter);
  try {
    const source = new Response(head as Uint8Array<ArrayBuffer>, {
      headers: { "content-type": contentType },
    });
    const rewritten = new Uint8Array(await rewriter.transform(source).arrayBuffer());
    if (isBodiless || paywallMarkupIn(scripts) === "page") return head;
    return isInserted ? rewritten : undefined;
  } catch {
    return undefined; // A charset that the rewriter does not know, or markup that it finds ambiguous.
  }
}

/** The bytes at hand, then the rest of the body, which the runtime pipes through with no script involved. */
function streamOf(start: readonly Uint8Array[], rest: ReadableStream<Uint8Array>): ReadableStream {
  const { readable, writable } = new IdentityTransformStream();
  const pump = async (): Promise<void> => {
    const writer = writable.getWriter();
    for (const bytes of start) if (bytes.length) await writer.write(bytes as Uint8Array<ArrayBuffer>);
    writer.releaseLock();
    await rest.pipeTo(writable);
  };
  // The client left, or the origin did. Either way the response has already been broken off.
  pump().catch(() => rest.cancel().catch(() => {}));
  return readable;
}
