import type { Clause } from "../policy/compile.ts";
import { mediaTypeByName } from "../policy/file-type.ts";
import { standing } from "../policy/standing.ts";
import { isDecoded, joinBytes } from "../runtime/read-at-most.ts";
import { collectJsonLd, paywallMarkupIn } from "./json-ld.ts";
import { type Location, pathOf } from "./location.ts";

/** ASCII only, so that it is right in whatever encoding the page is in. */
const MARKUP =
  '<script type="application/ld+json">{"@context":"https://schema.org","@type":"WebPage","isAccessibleForFree":false}</script>';
const END_OF_HEAD = /<\/head[\s>]|<body[\s>]/i;
/** Starts with an element that no page starts with. It has no head to wait for. */
const FRAGMENT = /^[^<]*<(?!html|head[\s>]|body|script|meta|title|link|style)[a-z][\w-]*[\s/>]/i;
const LONGEST_HEAD = 128 * 1024;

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
export function needsWholePage(clauses: readonly Clause[], location: Location, isCrawler: boolean): boolean {
  if (!clauses.some(({ rule }) => rule.source.paywalled)) return false;
  const forPages = clauses.filter(({ rule: { source } }) => {
    const isPossible = source.header ? isCrawler && source.paywalled : true;
    return isPossible && (source.types?.some((type) => type === "html" || type === "text/html") ?? true);
  });
  const mediaType = mediaTypeByName(pathOf(location)) ?? "text/html";
  return mediaType === "text/html" && standing(forPages, "paywalled", "*").length > 0;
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
  if (status !== 200 || !/^text\/html\b/i.test(contentType) || !isDecoded(original)) {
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
  let text = "";
  let end: number | undefined;
  while (end === undefined && text.length < LONGEST_HEAD) {
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    const from = Math.max(0, text.length - "</head".length);
    text += bytewise.decode(value.subarray(0, LONGEST_HEAD - text.length));
    const found = END_OF_HEAD.exec(text.slice(from));
    if (FRAGMENT.test(text.slice(0, 1024))) end = 0;
    else if (found) end = from + found.index + found[0].length;
  }
  reader.releaseLock();
  return { bytes: await joinBytes(chunks), headLength: end ?? text.length };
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
  const through = (pass: HTMLRewriter): Promise<ArrayBuffer> =>
    pass
      .transform(new Response(head as Uint8Array<ArrayBuffer>, { headers: { "content-type": contentType } }))
      .arrayBuffer();
  try {
    // A pass of its own, with its output thrown away: text that a handler has seen is encoded again, perhaps wrongly.
    const reader = new HTMLRewriter();
    const scripts = collectJsonLd(reader);
    await through(reader);
    if (isBodiless || paywallMarkupIn(scripts) === "page") return head;
    const rewritten = new Uint8Array(await through(rewriter));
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
