import { BYTE_ORDER_MARK, csvRow } from "../../analysis/csv.ts";
import type { UrlReport } from "../admin/urls.ts";

/** One row for each URL. A cell that a spreadsheet would run as a formula is escaped. */
export function urlsAsCsv(urls: readonly UrlReport[]): string {
  const ids = [...new Set(urls.flatMap(({ fetches }) => Object.keys(fetches)))].sort();
  const yesOrNo = (value: boolean): string => (value ? "yes" : "no");
  const head = ["url", "type", "in sitemap", "marks", "kept out of search", "disallowed"];
  const rows = urls.map((url) => [
    url.url,
    url.mediaType,
    yesOrNo(url.inSitemap),
    url.marks.join("; "),
    yesOrNo(url.isKeptOutOfSearch),
    yesOrNo(url.isDisallowed),
    ...ids.flatMap((id) => {
      const fetch = url.fetches[id];
      return fetch
        ? [new Date(fetch.at).toISOString(), fetch.status, yesOrNo(fetch.isCurrent)]
        : ["", "", ""];
    }),
  ]);
  const crawlerHeads = ids.flatMap((id) => [`${id} last fetch`, `${id} status`, `${id} has current marks`]);
  return BYTE_ORDER_MARK + [[...head, ...crawlerHeads], ...rows].map((row) => `${csvRow(row)}\r\n`).join("");
}
