export type Cell = string | number | null | undefined;

/** It tells Excel that a file is UTF-8. */
export const BYTE_ORDER_MARK = "\uFEFF";

/** What makes a spreadsheet run a cell, with the full-width forms that some locales accept. */
const STARTS_FORMULA = /^[=+\-@\t\r\uFF1D\uFF0B\uFF0D\uFF20]/;
/** A spreadsheet may split at a semicolon too, which is why d3-dsv's `formatRows` will not do. */
const NEEDS_QUOTES = /[",;\r\n]/;

/** One row of CSV, in which a spreadsheet takes no cell for a formula or for two cells. */
export function csvRow(cells: readonly Cell[]): string {
  return cells
    .map((cell) => String(cell ?? ""))
    .map((text) => (STARTS_FORMULA.test(text) ? `'${text}` : text))
    .map((text) => (NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text))
    .join(",");
}
