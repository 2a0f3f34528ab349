import { SaxesParser } from "saxes";
import { discard } from "../../core/body.ts";
import { messageOf } from "../../core/platform.ts";
import { figure, quote } from "../../core/words.ts";

/** Enough characters to tell a sitemap's format by. */
const OPENING = 20;

/**
 * Reads a sitemap as it arrives: a urlset, an index, RSS, Atom or one URL a line, gzipped or not.
 * It rejects with a sentence for the site's owner, and hangs up, as soon as the file is broken or past a limit.
 *
 * @example
 * const { urls, images, sitemaps } = await readSitemap(await fetch("https://example.com/sitemap.xml"));
 */
export async function readSitemap(response: Response): Promise<Sitemap> {
  if (!response.ok) {
    discard(response);
    throw new Error(`The site answered ${response.status} instead of sending the sitemap.`);
  }
  const entries = new Entries();
  let parser: Parser | undefined;
  let opening = "";
  let blankLines = 0;
  for await (const text of response.body ? textOf(response.body) : []) {
    if (parser) {
      parser.write(text);
      continue;
    }
    // XML forbids blank lines before its declaration, but many a plugin leaves them there.
    const trimmed = opening ? text : text.trimStart();
    blankLines += text.slice(0, text.length - trimmed.length).split("\n").length - 1;
    opening += trimmed;
    if (opening.length >= OPENING) parser = startParser(opening, entries, blankLines);
  }
  if (!opening) throw new Error("The sitemap is empty.");
  (parser ?? startParser(opening, entries, blankLines)).close();
  return entries.toSitemap();
}

function startParser(opening: string, entries: Entries, blankLines: number): Parser {
  if (/^<(?:!doctype\s+html|html|head|body)\b/i.test(opening)) throw new Error(IS_HTML);
  const parser = opening.startsWith("<") ? xmlParser(entries, blankLines) : lineParser(entries);
  parser.write(opening);
  return parser;
}

/** What one sitemap lists: absolute http(s) URLs without fragments, each once, in the file's order. */
export type Sitemap = Readonly<{
  urls: string[];
  images: string[];
  /** The further sitemaps that an index names. */
  sitemaps: string[];
  /** The entries that are not such URLs, quoted and cut short. */
  skipped: string[];
}>;

export type EntryKind = "urls" | "images" | "sitemaps";

/** Reads one format of sitemap, a piece of text at a time. Both functions throw when the file is unusable. */
export interface Parser {
  write(text: string): void;
  close(): void;
}

/** The limits of sitemaps.org. */
const MAX_ENTRIES = 50_000;
const MAX_URL_LENGTH = 2048;

/** Collects a sitemap's entries, whatever its format. */
class Entries {
  readonly #found = { urls: new Set<string>(), images: new Set<string>(), sitemaps: new Set<string>() };
  readonly #skipped: string[] = [];
  #count = 0;

  add(kind: EntryKind, text: string): void {
    const written = text.trim();
    if (!written) return;
    const url = absoluteUrl(written);
    if ((kind !== "images" || !url) && ++this.#count > MAX_ENTRIES)
      throw new Error(
        `The sitemap lists more than ${figure(MAX_ENTRIES)} URLs, which is the most that crawlers read. Split it, and name the parts in a sitemap index.`,
      );
    if (url) this.#found[kind].add(url);
    else this.#skipped.push(quote(written));
  }

  toSitemap(): Sitemap {
    const { urls, images, sitemaps } = this.#found;
    const skipped = this.#skipped;
    if (skipped.length > 0 && urls.size + images.size + sitemaps.size === 0)
      throw new Error(
        `The sitemap has no whole URL, such as https://example.com/page, in UTF-8 text. Its first entry is ${skipped[0]}.`,
      );
    return { urls: [...urls], images: [...images], sitemaps: [...sitemaps], skipped };
  }
}

/** U+FFFD stands for a byte that was not UTF-8, so the URL that was meant is unknown. */
export function absoluteUrl(text: string): string | undefined {
  if (text.length > MAX_URL_LENGTH || !/^https?:\/\/[^\uFFFD]+$/i.test(text) || !URL.canParse(text))
    return undefined;
  const url = new URL(text);
  url.hash = url.username = url.password = "";
  return url.href;
}

/** The limit of sitemaps.org, which counts the bytes after unpacking. */
const MAX_MEGABYTES = 50;
const GZIP_FIRST_BYTE = 0x1f;

/** A sitemap's text, a piece at a time. Gzip is known by its first byte, since names and types often lie. */
export async function* textOf(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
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
function lineParser(entries: Entries): Parser {
  let unfinished = "";
  let isFirst = true;
  const add = (line: string): void => {
    if (isFirst && CSV_HEADINGS.test(line))
      throw new Error(
        `This is a table with the columns ${quote(line)}. Keep only the column of URLs, since a URL may itself hold a comma or a semicolon.`,
      );
    isFirst = false;
    // A spreadsheet puts quotation marks around a cell, and a tab before the next one.
    entries.add("urls", /^\s*"?([^"\t]*)/.exec(line)?.[1] ?? "");
  };
  return {
    write: (text) => {
      const lines = (unfinished + text).split(/[\r\n]\s*/);
      unfinished = lines.pop()?.slice(0, 2 * MAX_URL_LENGTH) ?? "";
      lines.forEach(add);
    },
    close: () => add(unfinished),
  };
}

/** The elements whose text is a URL. Prefixes are dropped, since many sitemaps misspell or omit their namespaces. */
const KIND_BY_PATH = new Map<string, EntryKind>([
  ["urlset/url/loc", "urls"],
  ["urlset/url/image/loc", "images"],
  ["sitemapindex/sitemap/loc", "sitemaps"],
  ["rss/channel/item/link", "urls"],
  ["rdf/item/link", "urls"],
]);
const ATOM_LINK = "feed/entry/link";
const ROOTS = new Set([...KIND_BY_PATH.keys(), ATOM_LINK].map((path) => path.split("/")[0]));
/** A feed's entries may hold XHTML, so this is far deeper than a sitemap needs. */
const MAX_DEPTH = 100;

const IS_HTML = "This is an HTML page, not a sitemap. Look for the sitemap's URL in the site's robots.txt.";

/** Reads a urlset, an index, RSS or Atom. `linesBefore` is how many blank lines the file began with. */
function xmlParser(entries: Entries, linesBefore: number): Parser {
  const parser = new SaxesParser();
  const paths: string[] = [];
  let text = "";
  let hasBareAmpersand = false;
  const collect = (piece: string): void => {
    text += piece;
  };
  const refuse = (reason: string): never => {
    throw new Error(`The sitemap is not valid XML, at line ${parser.line + linesBefore}: ${reason}`);
  };

  parser.on("opentag", ({ name, attributes: { rel = "alternate", href = "" } }) => {
    const local = name.slice(name.indexOf(":") + 1).toLowerCase();
    if (paths.length === 0) checkRoot(local);
    const path = paths.length === 0 ? local : `${paths.at(-1)}/${local}`;
    if (paths.push(path) > MAX_DEPTH) refuse(`elements are nested more than ${MAX_DEPTH} deep.`);
    if (path === ATOM_LINK && rel === "alternate") entries.add("urls", href);
    if (!KIND_BY_PATH.has(path)) return;
    // With no listener, the parser does not keep the text of other elements in memory.
    text = "";
    parser.on("text", collect);
    parser.on("cdata", collect);
  });
  parser.on("closetag", () => {
    const kind = KIND_BY_PATH.get(paths.pop() ?? "");
    if (!kind) return;
    parser.off("text");
    parser.off("cdata");
    entries.add(kind, text);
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

function checkRoot(name: string): void {
  if (name === "html") throw new Error(IS_HTML);
  if (!ROOTS.has(name))
    throw new Error(
      `This XML is not a sitemap. Its first element is ${quote(name)}, where a sitemap has urlset, sitemapindex, rss or feed.`,
    );
}
