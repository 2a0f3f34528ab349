import { SaxesParser } from "saxes";
import { quote } from "../../core/words.ts";
import type { Entries, EntryKind, Parser } from "./entries.ts";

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
const DEEPEST = 100;

export const IS_HTML =
  "This is an HTML page, not a sitemap. Look for the sitemap's URL in the site's robots.txt.";

/** Reads a urlset, an index, RSS or Atom. `linesBefore` is how many blank lines the file began with. */
export function xmlParser(entries: Entries, linesBefore: number): Parser {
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
    if (paths.push(path) > DEEPEST) refuse(`elements are nested more than ${DEEPEST} deep.`);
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
