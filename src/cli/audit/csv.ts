import { stringify } from "csv-stringify/sync";
import { QUESTIONS } from "../../analysis/inspect/answers.ts";
import { causeTexts } from "../../analysis/inspect/shortlist.ts";
import { harmless } from "../terminal.ts";
import type { AuditedUrl } from "./audit.ts";
import { briefOf } from "./report.ts";

const COLUMNS = ["url", "status", "mediaType", "crawler", ...QUESTIONS, "causes", "warnings", "error"];

/** A row for each URL and crawler. No cell can be taken for a formula, and the byte order mark tells Excel of UTF-8. */
export function formatCsv(audited: readonly AuditedUrl[]): string[] {
  const records = audited.flatMap(({ url, inspection, error }): object[] => {
    if (!inspection) return [{ url, error }];
    const { status, mediaType, crawlers, warnings } = inspection;
    return crawlers.map((row) => ({
      url,
      status,
      mediaType,
      crawler: row.token,
      ...Object.fromEntries(QUESTIONS.map((question) => [question, row[question] && briefOf(row[question])])),
      causes: [...new Set(causeTexts(row))].join(" | "),
      warnings: [...new Set(warnings.map(({ code }) => code))].join(" "),
    }));
  });
  // Quoted, since a spreadsheet may split at a semicolon in a URL.
  const options = { columns: COLUMNS, header: true, bom: true, quoted_string: true, escape_formulas: true };
  return stringify(records, { ...options, cast: { string: harmless } })
    .split("\n")
    .slice(0, -1);
}
