import { SaxesParser } from "saxes";
import { discard } from "../../core/body.ts";
import { messageOf } from "../../core/platform.ts";
import { figure, quote } from "../../core/words.ts";

/** Gets each absolute http(s) URL, without its fragment, in the file's order and as often as the file has it. */
export type TakeUrl = (url: URL, isImage: boolean) => void;

/** What a sitemap holds besides pages and images. */
export type Sitemap = Readonly<{
  /** The further sitemaps that an index names, as far as any walk would follow them. */
  sitemaps: string[];
  /** How many entries have no whole URL, and the first of those. */
  skipped: number;
  firstSkipped?: string;
}>;

/** The limits of sitemaps.org. */
const MAX_ENTRIES = 50_000;
const MAX_URL_LENGTH = 2048;

/** More than any walk follows, so that a walk can tell that there are too many. */
const MAX_SITEMAPS_NAMED = 2500;

/**
 * Reads a sitemap as it arrives: a urlset, an index, RSS, Atom or one URL a line, gzipped or not.
 * Pages and images go to `take` one by one, since 50,000 long URLs do not fit in the ledger's memory.
 * It rejects with a sentence for the site's owner, and hangs up, as soon as the file is broken or past a limit.
 *
 * @example
 * const { sitemaps } = await readSitemap(await fetch("https://example.com/sitemap.xml"), (url) => pages.add(url.href));
 */
export async function readSitemap(response: Response, take: TakeUrl): Promise<Sitemap> {
  if (!response.ok) {
    discard(response);
    throw new Error(`The site answered ${response.status} instead of sending the sitemap.`);
  }
  const sitemaps = new Set<string>();
  let [count, skipped, hasUrl] = [0, 0, false];
  let firstSkipped: string | undefined;
  await readEntries(response, (kind, text) => {
    const url = absoluteUrl(text);
    hasUrl ||= url !== undefined;
    if ((kind !== "images" || !url) && ++count > MAX_ENTRIES)
      throw new Error(
        `The sitemap lists more than ${figure(MAX_ENTRIES)} URLs, which is the most that crawlers read. Split it, and name the parts in a sitemap index.`,
      );
    if (!url) {
      skipped++;
      firstSkipped ??= text ? quote(text) : "an entry with no URL at all";
    } else if (kind !== "sitemaps") take(url, kind === "images");
    else if (sitemaps.size < MAX_SITEMAPS_NAMED) sitemaps.add(url.href);
  });
  if (firstSkipped && !hasUrl)
    throw new Error(
      `The sitemap has no whole URL, such as https://example.com/page, in UTF-8 text. It starts with ${firstSkipped}.`,
    );
  return { sitemaps: [...sitemaps], skipped, firstSkipped };
}

type EntryKind = "urls" | "images" | "sitemaps";
type AddEntry = (kind: EntryKind, text: string) => void;

/** Reads one format of sitemap, a piece of text at a time. Both functions throw when the file is unusable. */
type Parser = Readonly<{ write: (text: string) => void; close: () => void }>;

/** Enough characters to tell a sitemap's format by. */
const OPENING = 20;

async function readEntries({ body }: Response, add: AddEntry): Promise<void> {
  let parser: Parser | undefined;
  let opening = "";
  let blankLines = 0;
  const start = (): Parser => {
    if (!opening) throw new Error("The sitemap is empty.");
    if (/^<(?:!doctype\s+html|html|head|body)\b/i.test(opening)) throw new Error(IS_HTML);
    const chosen = opening.startsWith("<") ? xmlParser(add, blankLines) : lineParser(add);
    chosen.write(opening);
    return chosen;
  };
  for await (const text of body ? textOf(body) : []) {
    if (parser) {
      parser.write(text);
      continue;
    }
    // XML forbids blank lines before its declaration, but many a plugin leaves them there.
    const trimmed = opening ? text : text.trimStart();
    blankLines += text.slice(0, text.length - trimmed.length).split("\n").length - 1;
    opening += trimmed;
    if (opening.length >= OPENING) parser = start();
  }
  (parser ?? start()).close();
}

/** U+FFFD stands for a byte that was not UTF-8, so the URL that was meant is unknown. */
export function absoluteUrl(text: string): URL | undefined {
  if (text.length > MAX_URL_LENGTH || !/^https?:\/\/[^\uFFFD]+$/i.test(text) || !URL.canParse(text))
    return undefined;
  const url = new URL(text);
  if (/[#@]/.test(text)) url.hash = url.username = url.password = "";
  return url;
}

/** The limit of sitemaps.org, which counts the bytes after unpacking. */
const MAX_MEGABYTES = 50;
const GZIP_FIRST_BYTE = 0x1f;

/** A sitemap's text, a piece at a time. Gzip is known by its first byte, since names and types often lie. */
async function* textOf(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let size = 0;
  for await (const chunk of unpacked(body)) {
    size += chunk.length;
    if (size > MAX_MEGABYTES * 1024 * 1024)
      throw new Error(
        `The sitemap is too large: over ${MAX_MEGABYTES} MB uncompressed, which is the most that crawlers read.`,
      );
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder.decode();
}

async function* unpacked(body: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  let isGzip = false;
  try {
    const [probe, whole] = body.tee();
    for await (const chunk of probe.values({ preventCancel: true })) {
      isGzip = chunk[0] === GZIP_FIRST_BYTE;
      if (chunk.length > 0) break;
    }
    // Not awaited: one branch settles only when the other is done too.
    probe.cancel().catch(() => {});
    yield* isGzip ? whole.pipeThrough(new DecompressionStream("gzip")) : whole;
  } catch (error) {
    const problem = isGzip ? "The sitemap's gzip data is damaged or cut short" : "The sitemap broke off";
    throw new Error(`${problem} (${messageOf(error) || "no reason given"}).`);
  }
}

const CSV_HEADINGS = /^[\p{L}\d_ "]+[,;][^:]*$/u;

/** Reads a text sitemap, which has one URL a line. */
function lineParser(add: AddEntry): Parser {
  let unfinished = "";
  let isFirst = true;
  const addLine = (line: string): void => {
    if (isFirst && CSV_HEADINGS.test(line))
      throw new Error(
        `This is a table with the columns ${quote(line)}. Keep only the column of URLs, since a URL may itself hold a comma or a semicolon.`,
      );
    isFirst = false;
    // A spreadsheet puts quotation marks around a cell, and a tab before the next one.
    const cell = /^\s*"?([^"\t]*)/.exec(line)?.[1]?.trim();
    if (cell) add("urls", cell);
  };
  return {
    write: (text) => {
      const lines = (unfinished + text).split(/[\r\n]\s*/);
      unfinished = lines.pop()?.slice(0, 2 * MAX_URL_LENGTH) ?? "";
      lines.forEach(addLine);
    },
    close: () => addLine(unfinished),
  };
}

/** The elements that are entries. Prefixes are dropped, since many sitemaps misspell or omit their namespaces. */
const KIND_BY_PATH = new Map<string, EntryKind>([
  ["urlset/url", "urls"],
  ["urlset/url/image", "images"],
  ["sitemapindex/sitemap", "sitemaps"],
  ["rss/channel/item", "urls"],
  ["rdf/item", "urls"],
  ["feed/entry", "urls"],
]);
const ROOTS = new Set([...KIND_BY_PATH.keys()].map((path) => path.split("/")[0]));
/** A feed's entries may hold XHTML, so this is far deeper than a sitemap needs. */
const MAX_DEPTH = 100;

const IS_HTML = "This is an HTML page, not a sitemap. Look for the sitemap's URL in the site's robots.txt.";
const notASitemap = (root: string): string =>
  `This XML is not a sitemap. Its first element is ${quote(root)}, where a sitemap has urlset, sitemapindex, rss or feed.`;

interface OpenElement {
  readonly path: string;
  /** If it is an entry: of what, and the URL found in it so far. An RSS item's `guid` stands in for a missing link. */
  readonly kind?: EntryKind;
  url?: string;
  guid?: string;
  /** If its text is one of those. */
  readonly holds?: "url" | "guid";
}

/** Reads a urlset, an index, RSS or Atom. `linesBefore` is how many blank lines the file began with. */
function xmlParser(add: AddEntry, linesBefore: number): Parser {
  const parser = new SaxesParser();
  const open: OpenElement[] = [];
  let text = "";
  let hasBareAmpersand = false;
  const collect = (piece: string): void => {
    text += piece;
  };
  const refuse = (reason: string): never => {
    throw new Error(`The sitemap is not valid XML, at line ${parser.line + linesBefore}: ${reason}`);
  };

  parser.on("opentag", ({ name, attributes: { rel = "alternate", href, isPermaLink } }) => {
    const local = name.slice(name.indexOf(":") + 1).toLowerCase();
    const parent = open.at(-1);
    if (!parent && !ROOTS.has(local)) throw new Error(local === "html" ? IS_HTML : notASitemap(local));
    const path = parent ? `${parent.path}/${local}` : local;
    const isInEntry = parent?.kind !== undefined;
    if (isInEntry && path === "feed/entry/link" && rel === "alternate") parent.url ??= href?.trim();
    const isText =
      local === "loc" || (local === "link" && !href) || (local === "guid" && isPermaLink !== "false");
    const holds = isInEntry && isText ? (local === "guid" ? "guid" : "url") : undefined;
    if (open.push({ path, kind: KIND_BY_PATH.get(path), holds }) > MAX_DEPTH)
      refuse(`elements are nested more than ${MAX_DEPTH} deep.`);
    if (!holds) return;
    // With no listener, the parser does not keep the text of other elements in memory.
    text = "";
    parser.on("text", collect);
    parser.on("cdata", collect);
  });
  parser.on("closetag", () => {
    const { kind, holds, url, guid } = open.pop() as OpenElement;
    if (kind) add(kind, url || guid || "");
    if (!holds) return;
    parser.off("text");
    parser.off("cdata");
    (open.at(-1) as OpenElement)[holds] ||= text.trim();
  });
  parser.on("error", ({ message }) => {
    // The parser reads a bare & as the start of an entity, which runs to the next semicolon or the file's end.
    const isAmpersand = hasBareAmpersand || message.includes("entity");
    const reason = message.replace(/^\d+:\d+: /, "").slice(0, 120);
    refuse(isAmpersand ? `${reason} (Any & in a URL, there or earlier, must be written &amp;.)` : reason);
  });

  return {
    write: (piece) => {
      hasBareAmpersand ||= /&\w+=/.test(piece);
      parser.write(piece);
    },
    close: () => parser.close(),
  };
}
