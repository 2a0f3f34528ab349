import { dsvFormat } from "d3-dsv";
import { mediaTypeByName } from "../../../core/policy/file-type.ts";

// Finds the paths and URLs in text that was typed, or pasted from a spreadsheet, a CSV file or a document.

const DELIMITERS = ["\t", ";", ","] as const;
const ROOTED = /^(?:[/*]|https?:\/\/|[\w-]+(?:\.[\w-]+)+(?::\d+)?\/)/i;
const COLUMN_TITLE =
  /^(?:[a-z]+ ){0,2}(?:ur[il]s?|paths?|pages?|address(?:es)?|links?|loc(?:ation)?s?|files?|slugs?)(?: [a-z ]+)?$/i;
/** A comment, or the fence around a list that was copied from a chat. */
const NO_ENTRY = /^(?:#(?:\s|$)|```)/;
/** What a spreadsheet has in place of a path, though it holds a slash: `N/A`, `#N/A` or a date. */
const NO_PATH = /^(?:#?n\/a|\d{1,4}\/\d\d?\/\d{1,4}(?: [\d: APM]+)?)$/i;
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
  /** The lines that gave no entry: headings, comments and rows with no path. */
  dropped: readonly string[];
}>;

/**
 * The entries of a list: without its titles, bullets, quotation marks and other columns.
 * `hasColumns` settles the doubt that `doubtfulDelimiter` reports.
 *
 * @example
 * listIn(["URL,Clicks", "/a,120", "/b,85"]).entries; // ["/a", "/b"]
 */
export function listIn(allLines: readonly string[], hasColumns = false): PastedList {
  const lines = allLines.filter((line) => !NO_ENTRY.test(line));
  const delimiter = evidentDelimiter(lines) ?? (hasColumns ? doubtfulDelimiter(lines) : undefined);
  const rows = lines.map((line) => (delimiter ? cellsIn(line, delimiter) : [tidy(line)]));
  const rooted = rows.flat().filter(isRooted);
  // One row that was copied sideways is a list too.
  const cells = rows.length === 1 && rooted.length > 0 ? rooted : pathColumn(rows);
  const entries = entriesIn(cells);
  const taken = new Set(entries);
  const kept = new Set(lines.filter((_, row) => cells[row]));
  return {
    entries,
    otherPaths: [...new Set(entriesIn(rooted))].filter((path) => !taken.has(path)),
    dropped: allLines.filter((line) => !kept.has(line)),
  };
}

const BEFORE_SECOND_CELL = /([,;])\s{0,20}["']?(?:\/|https?:\/\/)/i;
const SPACED_CELLS = /^(.+?) (?:(?:→|[-=]>) +)?(["']?(?:\/(?! )|https?:\/\/).*)/i;

/** The rows of a table of paths, each with the number of its line. Comments and a heading are left out. */
export function rowsIn(text: string): { line: number; written: string; cells: string[] }[] {
  return text
    .split(/\r\n?|\n/)
    .map((written, index) => ({ line: index + 1, written: written.trim() }))
    .filter(({ written }) => tidy(written) && !NO_ENTRY.test(written))
    .filter(({ written }, row) => row > 0 || /\/|\.\w/.test(written))
    .map((row) => ({ ...row, cells: cellsOfRow(row.written).filter(Boolean) }));
}

/** Each line shows its own delimiter, since a paste may be added to a list that has another. */
function cellsOfRow(line: string): string[] {
  const delimiter = line.includes("\t") ? "\t" : BEFORE_SECOND_CELL.exec(line)?.[1];
  if (delimiter) return cellsIn(line, delimiter);
  const [, first = line, rest = ""] = SPACED_CELLS.exec(line) ?? [];
  return [first, ...(rest.match(/"[^"]*"|\S+/g) ?? [])].map(tidy);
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

/** Each line is read by itself, so that a stray quotation mark never swallows the rows below it. */
function cellsIn(line: string, delimiter: string): string[] {
  const opening = new RegExp(`(?<=^|${delimiter}) *(?:("[^"]*(?:""[^"]*)*") *(?=${delimiter}|$)|")`, "g");
  // After a space, a quotation mark that does not enclose a whole cell is plain text.
  const text = line.replace(opening, (_, quoted?: string) => quoted ?? ' "');
  // Not `parse`, which needs `new Function`.
  return dsvFormat(delimiter).parseRows(text).flat().map(tidy);
}

/** For each row, its first path or URL, or else the cell of the same column. Titles and empty cells give "". */
function pathColumn(rows: readonly string[][]): string[] {
  const first = rows.findIndex((row) => row.some(isRooted));
  // In a list of bare names, `pages` may well be a folder.
  const loneTitle = /^urls?$/i.test(rows[0]?.[0] ?? "") ? 0 : -1;
  const titles = first < 0 ? loneTitle : rows.slice(0, first).findLastIndex(isTitleRow);
  const column = Math.max(0, rows[first]?.findIndex(isRooted) ?? 0);
  return rows.map((row, index) => {
    const isTitle = index <= titles || row.join() === rows[titles]?.join();
    const cell = NO_PATH.test(row[column] ?? "") ? "" : row[column];
    return isTitle ? "" : cell || (row.find(isRooted) ?? "");
  });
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

/** A space straight after a folder, a wildcard or a file's name, as in `/reports/ (old)`. */
const AFTER_PATH_END = /(?<=^\/|\S\/|[*$]|\.(?:[a-z]{3}|html|[a-z]{3}x))[,;:]?\s/;
/** A dash, a bracket or an arrow between spaces, or the cells of a row such as `/a,Title` or `/a,x,5`. */
const BEFORE_REMARK = /\s(?:[-–—|→]|[-=]>)\s|\s[([]|[,;](?=\s|\p{Lu}|[^,;]*[,;])/u;

/**
 * A path without the words that seem to follow it. Spaces are usual in the name of a file or a folder, and in a query.
 *
 * @example
 * withoutRemark("/essays/tides - old essay"); // "/essays/tides"
 * withoutRemark("/docs/Annual Report.pdf"); // "/docs/Annual Report.pdf"
 */
export function withoutRemark(path: string): string {
  const end = path.search(AFTER_PATH_END);
  if (end >= 0) return path.slice(0, end);
  const [beforeQuery = ""] = path.replace(/\$$/, "").split("?", 1);
  if (beforeQuery.endsWith("*") || (!path.includes("?") && mediaTypeByName(beforeQuery))) return path;
  const start = beforeQuery.lastIndexOf("/") + 1;
  const found = [path.slice(start).search(BEFORE_REMARK), beforeQuery.slice(start).search(/\s/)];
  const offset = found.find((index) => index > 0);
  return offset === undefined || /\?\S*$/.test(path) ? path : path.slice(0, start + offset);
}
