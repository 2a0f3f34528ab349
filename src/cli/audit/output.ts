import { BYTE_ORDER_MARK, type Cell, csvRow } from "../../analysis/csv.ts";
import {
  type Answers,
  givenAnswers,
  isOnlyRequested,
  QUESTION_WORDS,
  QUESTIONS,
  type Question,
} from "../../analysis/inspect/answers.ts";
import { causeTexts } from "../../analysis/inspect/inspect.ts";
import { isObject, remember } from "../../core/collections.ts";
import { count, figure, series } from "../../core/words.ts";
import { harmless, table } from "../terminal.ts";
import { type AuditedUrl, BASES } from "./audit.ts";
import type { CauseGroup, ExpectationResult, Report } from "./report.ts";

type Format = Readonly<{
  opening: readonly string[];
  /** Printed as soon as a URL is audited, so that none is kept. `fetched` counts the URLs fetched so far. */
  rows: (audited: AuditedUrl, fetched: number) => string[];
  closing: (report: Report) => Iterable<string>;
}>;

const COLUMNS = ["url", "status", "mediaType", "crawler", ...QUESTIONS, "causes", "warnings", "error"];

export const FORMATS: Readonly<Record<"text" | "csv" | "json", Format>> = {
  text: { opening: [], rows: () => [], closing: formatReport },
  csv: { opening: [BYTE_ORDER_MARK + csvRow(COLUMNS)], rows: csvRows, closing: () => [] },
  json: { opening: ["{", '  "urls": ['], rows: jsonRows, closing: jsonClosing },
};

const MAX_EXAMPLES = 3;
const MAX_CAUSES = 30;

function formatReport(report: Report): string[] {
  const { fetched, sitemaps, crawlers, causes, warnings } = report;
  const totals = crawlers.map(({ token, may }) => [
    token,
    ...QUESTIONS.map((question) => (may[question] === undefined ? "-" : figure(may[question]))),
  ]);
  const shown = causes.slice(0, MAX_CAUSES).map((group) => formatCause(group, report));
  if (causes.length > MAX_CAUSES)
    shown.push([`${count(causes.length - MAX_CAUSES, "more cause")}: see --json or --csv.`]);
  return paragraphs([
    [`Audited ${count(fetched, "URL")} from ${count(sitemaps.length, "sitemap")}.`, ...basisLines(report)],
    fetched > 0 ? table([["URLs that each may", ...Object.values(QUESTION_WORDS)], ...totals]) : [],
    fetched > 0 && causes.length === 0 ? ["Nothing restricts these crawlers on any of the URLs."] : [],
    ...shown,
    ...warnings.map(({ code, message, urls }) => [
      `${count(urls.length, "URL")} with the warning ${code}. For the first: ${message}`,
      ...examples(urls),
    ]),
    ...problemParagraphs(report),
  ]);
}

/** What a table of answers cannot hold. It goes to standard error beside the CSV. */
export function formatRemarks(report: Report): string[] {
  return paragraphs([basisLines(report), ...problemParagraphs(report)]);
}

function basisLines({ sites, sitemapErrors, notes }: Report): string[] {
  return [
    ...sites.map(({ origin, basis }) => `${origin} is judged ${BASES[basis]}.`),
    ...sitemapErrors.map((error) => `Not audited: ${error}`),
    ...notes,
  ];
}

function problemParagraphs({ errors, expectations }: Report): string[][] {
  return [
    ...errors.map(({ error, urls }) => [
      `${count(urls.length, "URL")} could not be fetched: ${error}.`,
      ...examples(urls),
    ]),
    expectations.flatMap(formatExpectation),
  ];
}

function formatCause(group: CauseGroup, report: Report): string[] {
  const { text, urls } = group;
  const isEverywhere = urls.length > 1 && urls.length === report.fetched;
  return [
    `${isEverywhere ? "All " : ""}${count(urls.length, "URL")}: ${text}`,
    ...effectLines(group, report),
    ...(isEverywhere ? [] : examples(urls)),
  ];
}

function effectLines({ source, signal, denies }: CauseGroup, { crawlers }: Report): string[] {
  if (source === "status") return ["  A crawler that gets this answer too can make no use of it."];
  const byEffect = new Map<string, string[]>();
  for (const { id, token } of crawlers) {
    if (denies[id]) remember(byEffect, effectOf(denies[id], source), () => []).push(token);
  }
  return [...byEffect].map(([effect, tokens]) => {
    const names = series(tokens, crawlers.length);
    if (source === "unread") return `  Not known whether ${names} may: ${effect}`;
    return signal ? `  It asks ${names} not to: ${effect}` : `  ${names} may not: ${effect}`;
  });
}

/** Whoever may not crawl may do nothing else either, so the rest is not listed. */
function effectOf(questions: readonly Question[], source: CauseGroup["source"]): string {
  if (questions.includes("crawl") && source !== "unread")
    return questions.includes("index") ? "crawl (the bare URL can still be listed)" : "crawl";
  return questions
    .map((question) => QUESTION_WORDS[question].replace(/^./, (first) => first.toLowerCase()))
    .join(", ");
}

function formatExpectation({ expect, passed, matched, failures }: ExpectationResult): string[] {
  if (passed) return [`Passed: ${expect}, on ${count(matched, "URL")}.`];
  if (matched === 0) return [`FAILED: ${expect} matches no URL.`];
  const reasons = failures.map(({ url, reason }) => `${url}  ${reason}`);
  return [
    `FAILED: ${expect}, on ${figure(reasons.length)} of ${count(matched, "URL")}.`,
    ...examples(reasons, 10),
  ];
}

function examples(items: readonly string[], most = MAX_EXAMPLES): string[] {
  const shown =
    items.length > most + 1 ? [...items.slice(0, most), `and ${figure(items.length - most)} more`] : items;
  return shown.map((item) => `    ${item}`);
}

function paragraphs(all: readonly (readonly string[])[]): string[] {
  return all.filter(({ length }) => length > 0).flatMap((lines, index) => (index ? ["", ...lines] : lines));
}

/** A row for each crawler, or one for the error. */
function csvRows({ url, inspection, error }: AuditedUrl): string[] {
  const rowOf = (record: Record<string, Cell>): string =>
    csvRow(COLUMNS.map((column) => harmless(String(record[column] ?? ""))));
  if (!inspection) return [rowOf({ url, error })];
  const { status, mediaType, crawlers } = inspection;
  const warnings = [...new Set(inspection.warnings.map(({ code }) => code))].join(" ");
  return crawlers.map((row) => {
    const causes = [...new Set(causeTexts(row))].join(" | ");
    return rowOf({ url, status, mediaType, crawler: row.token, causes, warnings, ...briefsOf(row) });
  });
}

/** The comma goes before a row, since it is not known yet whether another will follow. */
function jsonRows({ inspection }: AuditedUrl, fetched: number): string[] {
  if (!inspection) return [];
  const crawlers = Object.fromEntries(inspection.crawlers.map((row) => [row.id, briefsOf(row)]));
  return [`  ${fetched > 1 ? "," : " "} ${JSON.stringify({ ...inspection, crawlers, warnings: undefined })}`];
}

function* jsonClosing({ fetched: _, ...fields }: Report): Generator<string> {
  yield "  ],";
  yield* jsonMembers(fields, "  ");
  yield "}";
}

/** What is inside an object or a list, as JSON. It comes a line at a time, since each cause may list every URL. */
function* jsonMembers(value: Record<string, unknown> | unknown[], indent: string): Generator<string> {
  const isList = Array.isArray(value);
  const fields = isList ? [] : Object.entries(value).filter(([, member]) => member !== undefined);
  let left = isList ? value.length : fields.length;
  for (const [name, member] of isList ? value.entries() : fields) {
    const start = isList ? indent : `${indent}${JSON.stringify(name)}: `;
    const comma = --left > 0 ? "," : "";
    if (isObject(member) || (Array.isArray(member) && member.length > 0)) {
      const [opening, closing] = Array.isArray(member) ? "[]" : "{}";
      yield start + opening;
      yield* jsonMembers(member, `${indent}  `);
      yield indent + closing + comma;
    } else yield start + JSON.stringify(member) + comma;
  }
}

/** Each answer in a word. `requested` is a no that only a general signal states. */
function briefsOf(answers: Answers): Partial<Record<Question, string>> {
  const briefs: Partial<Record<Question, string>> = {};
  for (const [question, answer] of givenAnswers(answers))
    briefs[question] = isOnlyRequested(answer) ? "requested" : answer.may;
  return briefs;
}
