import { dsvFormat } from "d3-dsv";

// Finds the paths and URLs in text that was typed, or pasted from a spreadsheet, a CSV file or a document.

const DELIMITERS = ["\t", ";", ","] as const;
const ROOTED = /^(?:[/*]|https?:\/\/|[\w-]+(?:\.[\w-]+)+(?::\d+)?\/)/i;
const COLUMN_TITLE =
  /^(?:[a-z]+ ){0,2}(?:ur[il]s?|paths?|pages?|address(?:es)?|links?|loc(?:ation)?s?|files?|slugs?)(?: [a-z ]+)?$/i;
const AFTER_QUOTED_CELL = /^"[^"]*"([,;])\s*"?[^/"\s]/;
const BULLET = /^(?:[-–•*]|\d{1,5}[.)])\s+/;
/** A slash with a space after it, as in `/docs/Terms / Conditions.pdf`, starts no new path. */
const BETWEEN_PATHS = /[,;]\s{0,20}(?=\/|https?:\/\/)|\s(?=\/\S|https?:\/\/)/i;

/** Whether text starts as a path or a URL does. */
export function isRooted(text: string): boolean {
  return ROOTED.test(text);
}

export type PastedList = Readonly<{
  entries: readonly string[];
  /** Paths and URLs that are only in the other columns, such as the targets of redirects. */
  otherPaths: readonly string[];
}>;

/**
 * The entries of a list: without its titles, bullets, quotation marks and other columns.
 * `hasColumns` settles the doubt that `doubtfulDelimiter` reports.
 *
 * @example
 * listIn(["URL,Clicks", "/a,120", "/b,85"]).entries; // ["/a", "/b"]
 */
export function listIn(lines: readonly string[], hasColumns = false): PastedList {
  const delimiter = evidentDelimiter(lines) ?? (hasColumns ? doubtfulDelimiter(lines) : undefined);
  const rows = delimiter ? rowsIn(lines, delimiter) : lines.map((line) => [tidy(line)]);
  const rooted = rows.flat().filter(isRooted);
  // One row that was copied sideways is a list too.
  const entries = entriesIn(rows.length === 1 && rooted.length > 0 ? rooted : pathColumn(rows));
  const taken = new Set(entries);
  return { entries, otherPaths: [...new Set(entriesIn(rooted))].filter((path) => !taken.has(path)) };
}

function entriesIn(cells: readonly string[]): string[] {
  return cells
    .flatMap((cell) => (isRooted(cell) ? cell.split(BETWEEN_PATHS).map(tidy) : [cell]))
    .filter(Boolean);
}

/** A comma or semicolon that every line has, with nothing to show whether it starts a column or is part of the path. */
export function doubtfulDelimiter(lines: readonly string[]): string | undefined {
  if (evidentDelimiter(lines)) return undefined;
  const { entries } = listIn(lines);
  if (entries.length < 2) return undefined;
  return DELIMITERS.find((delimiter) => entries.every((entry) => entry.includes(delimiter)));
}

/** Columns show by a row of titles, by a tab, or by a cell in quotation marks. */
function evidentDelimiter(lines: readonly string[]): string | undefined {
  const hasTitles = (delimiter: string): boolean =>
    lines.every((line) => !isRooted(line) || line.includes(delimiter)) &&
    lines.some((line) => line.includes(delimiter) && isTitleRow(line.split(delimiter).map(tidy)));
  return (
    DELIMITERS.find(hasTitles) ??
    (lines.some((line) => line.includes("\t")) ? "\t" : undefined) ??
    lines.map((line) => AFTER_QUOTED_CELL.exec(line)?.[1]).find(Boolean)
  );
}

function isTitleRow(cells: readonly string[]): boolean {
  return !cells.some(isRooted) && cells.some((cell) => COLUMN_TITLE.test(cell));
}

function rowsIn(lines: readonly string[], delimiter: string): string[][] {
  const opening = new RegExp(`(?<=^|${delimiter}) *(?:("[^"]*(?:""[^"]*)*") *(?=${delimiter}|$)|")`, "gm");
  // A quotation mark that does not enclose a whole cell must not swallow the rest. After a space, it is plain text.
  const text = lines.join("\n").replace(opening, (_, quoted?: string) => quoted ?? ' "');
  // Not `parse`, which needs `new Function`.
  return dsvFormat(delimiter).parseRows(text, (row) => row.map(tidy));
}

/** Of each row below the titles, its first path or URL. A row without one gives the cell of the same column. */
function pathColumn(rows: readonly string[][]): string[] {
  const first = rows.findIndex((row) => row.some(isRooted));
  // In a list of bare names, `pages` may well be a folder.
  const titles =
    first < 0
      ? /^urls?$/i.test(rows[0]?.[0] ?? "")
        ? 0
        : -1
      : rows.slice(0, first).findLastIndex(isTitleRow);
  const column = Math.max(0, rows[first]?.findIndex(isRooted) ?? 0);
  return rows
    .slice(titles + 1)
    .filter((row) => row.join() !== rows[titles]?.join())
    .map((row) => row[column] || (row.find(isRooted) ?? ""));
}

function tidy(cell: string): string {
  return cell
    .replace(/[\u200B\uFEFF]/g, "")
    .replace(/[\u00A0\u202F]/g, " ")
    .trim()
    .replace(BULLET, "")
    .replace(/(?<![,;\s])[,;\s]+$|^[,;\s]+$/, "")
    .replace(/^["'“‘<]([^"“”]*)["'”’>]$/, "$1")
    .trim();
}
