import { Parser } from "htmlparser2";
import { isDecoded, joinBytes } from "../../core/body.ts";
import { mayTakeMarkup } from "../../core/engine.ts";
import { messageOf } from "../../core/platform.ts";
import type { ResponseHead } from "../../core/policy/file-type.ts";
import { withPaywallMarkup } from "../../gate/paywall/markup.ts";

/** What the site sends for a URL, before crawlgate has marked it. */
export type Page = ResponseHead &
  Markup &
  Readonly<{
    headers: Headers;
    /** Its size uncompressed, or as much as was seen of it. */
    size: number;
    /** The markup as text, for looking up what its scripts mention. */
    html: string;
    /** Whether crawlgate could put paywall markup into it. */
    takesMarkup: boolean;
    /** Why the HTML was not read to its end, if it was not. */
    unread?: string;
  }>;

/** A little more than Googlebot reads of a page, which is enough to tell that it is too long. */
const MAX_BYTES = 2 * 1024 * 1024 + 1;
const UNDECODED = "it came in an encoding other than gzip or br, which crawlgate cannot read";

export function isHtml({ status, headers }: ResponseHead): boolean {
  return status >= 200 && status < 300 && /html/i.test(headers.get("content-type") ?? "");
}

/** A page that is known by its headers alone. */
export function pageFromHeaders({ status, headers }: Pick<Page, "status" | "headers">): Page {
  const size = Number(headers.get("content-length")) || 0;
  return { status, headers, size, html: "", takesMarkup: false, ...readMarkup("") };
}

/** Reads a response until `signal` says to stop waiting. What has arrived by then still counts. */
export async function readPage(response: Response, signal: AbortSignal): Promise<Page> {
  const head = pageFromHeaders(response);
  const { bytes, unread } = await readBody(response, signal);
  const size = bytes.length < MAX_BYTES && !unread ? bytes.length : Math.max(bytes.length, head.size);
  if (!isHtml(head)) return { ...head, size };
  if (!isDecoded(head)) return { ...head, size, unread: UNDECODED };
  const html = new TextDecoder().decode(bytes);
  const takesMarkup = mayTakeMarkup(head) && (await canTakeMarkup(bytes, head.headers));
  return { ...head, ...readMarkup(html), size, html, takesMarkup, unread };
}

async function readBody(
  { body }: Response,
  signal: AbortSignal,
): Promise<{ bytes: Uint8Array; unread?: string }> {
  const chunks: Uint8Array[] = [];
  const reader = body?.getReader();
  const hangUp = (): void => void reader?.cancel().catch(() => {});
  signal.addEventListener("abort", hangUp);
  let unread: string | undefined;
  try {
    for (let size = 0; reader && size < MAX_BYTES && !signal.aborted; ) {
      const { done, value } = await reader.read();
      if (done) break;
      chunks.push(value);
      size += value.length;
    }
  } catch (error) {
    unread = `it broke off (${messageOf(error)})`;
  }
  if (signal.aborted) unread = "crawlgate stopped waiting for the rest, at its own time limit";
  hangUp();
  return { bytes: (await joinBytes(chunks)).subarray(0, MAX_BYTES), unread };
}

async function canTakeMarkup(bytes: Uint8Array, headers: Headers): Promise<boolean> {
  const copy = new Response(bytes as Uint8Array<ArrayBuffer>, { headers });
  const { response, hasMarkup } = await withPaywallMarkup(copy);
  await response.body?.cancel();
  return hasMarkup;
}

export type MetaTag = Readonly<{
  /** The attribute that names it. Crawlers take directives from `name` alone. */
  attribute: (typeof NAMING_ATTRIBUTES)[number];
  /** In lower case. */
  name: string;
  content: string | undefined;
}>;

/** What a page's HTML says to crawlers. URLs are as written. */
type Markup = Readonly<{
  metaTags: readonly MetaTag[];
  /** Stylesheets and scripts. */
  resources: readonly string[];
  canonicals: readonly string[];
  /** What its `<base>` says that URLs are relative to, if anything. */
  base: string;
  /** The text of each JSON-LD script. */
  jsonLd: readonly string[];
  /** Every class and id in use, as `.class` and `#id`. */
  selectors: ReadonlySet<string>;
  hasNoSnippetParts: boolean;
}>;

const NAMING_ATTRIBUTES = ["name", "http-equiv", "property"] as const;
const TRACKED = new Set(["script", "template", "svg"]);
/** No real page nests those elements this deep, and reading on would take quadratic time. */
const MAX_DEPTH = 500;

/** Keeps only the elements open whose end matters here. A stack of all would take quadratic time on unclosed tags. */
class FlatParser extends Parser {
  protected override isVoidElement(name: string): boolean {
    return !TRACKED.has(name);
  }
}

function readMarkup(html: string): Markup {
  const metaTags = new Map<string, MetaTag>();
  const [resources, canonicals, jsonLd]: [string[], string[], string[]] = [[], [], []];
  const selectors = new Set<string>();
  let depth = 0;
  let [base, hasNoSnippetParts, isInJsonLd, openTemplates] = ["", false, false, 0];

  const onopentag = (tag: string, attributes: Record<string, string | undefined>): void => {
    if (TRACKED.has(tag) && ++depth > MAX_DEPTH) parser.pause();
    // What a template holds is not part of the page.
    if (tag === "template") openTemplates++;
    if (openTemplates > 0) return;
    const { href, src, id, content } = attributes;
    for (const name of wordsIn(attributes.class)) selectors.add(`.${name}`);
    if (id) selectors.add(`#${id}`);
    hasNoSnippetParts ||= "data-nosnippet" in attributes;

    if (tag === "meta") {
      const attribute = NAMING_ATTRIBUTES.find((each) => attributes[each]);
      const name = attribute && attributes[attribute]?.trim().toLowerCase();
      if (attribute && name) metaTags.set(`${attribute} ${name} ${content}`, { attribute, name, content });
    } else if (tag === "link" && href !== undefined) {
      const relations = wordsIn(attributes.rel?.toLowerCase());
      if (relations.includes("stylesheet")) resources.push(href);
      if (relations.includes("canonical")) canonicals.push(href);
    } else if (tag === "script") {
      if (src) resources.push(src);
      isInJsonLd = /^\s*application\/ld\+json/i.test(attributes.type ?? "");
      if (isInJsonLd) jsonLd.push("");
    } else if (tag === "base") base ||= href ?? "";
  };
  const parser = new FlatParser({
    onopentag,
    ontext: (text) => {
      if (isInJsonLd) jsonLd[jsonLd.length - 1] += text;
    },
    onclosetag: (tag) => {
      if (TRACKED.has(tag)) depth--;
      if (tag === "template") openTemplates--;
      if (tag === "script") isInJsonLd = false;
    },
  });
  parser.end(html);
  return {
    metaTags: [...metaTags.values()],
    resources,
    canonicals,
    base,
    jsonLd,
    selectors,
    hasNoSnippetParts,
  };
}

function wordsIn(list: string | undefined): string[] {
  return list?.match(/\S+/g) ?? [];
}

/** The meta tags that crawlers look at: those with a `name` and a `content`. */
export function namedTags({ metaTags }: Markup): { name: string; content: string }[] {
  return metaTags.flatMap(({ attribute, name, content }) =>
    attribute === "name" && content !== undefined ? [{ name, content }] : [],
  );
}

/** URLs as a browser resolves them on a page with this `<base>`, less those that it cannot. */
export function resolveAll(written: readonly string[], url: URL, base = ""): URL[] {
  const from = URL.canParse(base, url.href) ? new URL(base, url) : url;
  return written.filter((each) => URL.canParse(each, from.href)).map((each) => new URL(each, from));
}
