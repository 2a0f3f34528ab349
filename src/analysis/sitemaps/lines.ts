import { quote } from "../../core/words.ts";
import { type Entries, LONGEST_URL, type Parser } from "./entries.ts";

const CSV_HEADINGS = /^[\p{L}\d_ "]+[,;][^:]*$/u;

/** Reads a text sitemap, which has one URL a line. */
export function lineParser(entries: Entries): Parser {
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
      unfinished = lines.pop()?.slice(0, 2 * LONGEST_URL) ?? "";
      lines.forEach(add);
    },
    close: () => add(unfinished),
  };
}
