import type { Cell } from "../../analysis/csv.ts";
import { BYTE_ORDER_MARK, csvRow } from "../../analysis/csv.ts";
import { QUESTIONS } from "../../analysis/inspect/answers.ts";
import { causeTexts } from "../../analysis/inspect/shortlist.ts";
import { harmless } from "../terminal.ts";
import type { AuditedUrl } from "./audit.ts";
import { briefOf } from "./report.ts";

const COLUMNS = ["url", "status", "mediaType", "crawler", ...QUESTIONS, "causes", "warnings", "error"];

/** A row for each URL and crawler. */
export function formatCsv(audited: readonly AuditedUrl[]): string[] {
  const records = audited.flatMap(({ url, inspection, error }): Record<string, Cell>[] => {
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
  const rows = records.map((record) => COLUMNS.map((column) => harmless(String(record[column] ?? ""))));
  return [BYTE_ORDER_MARK + csvRow(COLUMNS), ...rows.map(csvRow)];
}
