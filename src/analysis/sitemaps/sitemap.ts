import { discard } from "../../core/body.ts";
import { Entries, type Parser, type Sitemap } from "./entries.ts";
import { lineParser } from "./lines.ts";
import { textOf } from "./unpack.ts";
import { IS_HTML, xmlParser } from "./xml.ts";

export type { Sitemap };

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
