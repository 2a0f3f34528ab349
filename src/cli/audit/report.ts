import {
  type Answer,
  causesOf,
  givenAnswers,
  isOnlyRequested,
  type Question,
} from "../../analysis/inspect/answers.ts";
import type { Cause } from "../../analysis/inspect/causes.ts";
import type { Inspection } from "../../analysis/inspect/inspect.ts";
import type { Warning } from "../../analysis/inspect/warnings.ts";
import { remember } from "../../core/collections.ts";
import { count } from "../../core/words.ts";
import type { AuditedSite, AuditedUrl } from "./audit.ts";
import type { Expectation } from "./expectation.ts";
import type { Listing } from "./listing.ts";

type ByQuestion<T> = Partial<Record<Question, T>>;
/** An answer in a word. `requested` is a no that only a general signal states. */
export type Brief = Answer["may"] | "requested";

/** The audit's result, as `--json` prints it. */
export type Report = Readonly<{
  sitemaps: readonly string[];
  sites: readonly Pick<AuditedSite, "origin" | "basis">[];
  /** Why each sitemap that could not be read could not. Its URLs are missing from the audit. */
  sitemapErrors: readonly string[];
  notes: readonly string[];
  /** For each main crawler, of how many URLs it may make each use. */
  crawlers: readonly {
    readonly id: string;
    readonly token: string;
    readonly may: ByQuestion<number>;
  }[];
  causes: readonly CauseGroup[];
  /** `message` is that of the first URL. */
  warnings: readonly (Warning & { readonly urls: readonly string[] })[];
  errors: readonly { readonly error: string; readonly urls: readonly string[] }[];
  expectations: readonly ExpectationResult[];
  /** Those that were fetched. */
  urls: readonly (Omit<Inspection, "crawlers" | "warnings"> & {
    readonly crawlers: Record<string, ByQuestion<Brief>>;
  })[];
}>;

export type CauseGroup = Cause &
  Readonly<{
    /** By crawler id, the uses that this cause denies or leaves in doubt. */
    denies: Record<string, Question[]>;
    urls: readonly string[];
  }>;

export type ExpectationResult = Readonly<{
  expect: string;
  passed: boolean;
  matched: number;
  failures: readonly { readonly url: string; readonly reason: string }[];
}>;

export function reportOf(
  { sitemaps, sitemapErrors, notes }: Listing,
  sites: readonly AuditedSite[],
  audited: readonly AuditedUrl[],
  expectations: readonly Expectation[],
): Report {
  const inspections = audited.flatMap(({ inspection }) => inspection ?? []);
  const stale = audited.filter(({ isStale }) => isStale);
  const staleNote = `${count(stale.length, "URL")}, such as ${stale[0]?.url}, came without the live policy's marks, perhaps from a cache. Their headers are taken to be the site's own.`;
  return {
    sitemaps,
    sitemapErrors,
    sites: sites.map(({ origin, basis }) => ({ origin, basis })),
    notes: stale.length > 0 ? [...notes, staleNote] : notes,
    crawlers: totalsOf(inspections),
    causes: causeGroupsOf(inspections),
    warnings: grouped(
      inspections,
      ({ warnings }) => warnings,
      ({ code }) => code,
    ),
    errors: grouped(
      audited,
      ({ error }) => (error === undefined ? [] : [{ error }]),
      ({ error }) => error,
    ),
    expectations: expectations.map((expectation) => resultOf(expectation, audited)),
    urls: inspections.map(({ crawlers, warnings: _, ...rest }) => ({
      ...rest,
      crawlers: Object.fromEntries(
        crawlers.map((row) => [
          row.id,
          Object.fromEntries(givenAnswers(row).map(([question, answer]) => [question, briefOf(answer)])),
        ]),
      ),
    })),
  };
}

export function briefOf(answer: Answer): Brief {
  return isOnlyRequested(answer) ? "requested" : answer.may;
}

/** The first finding of each key, with all the URLs that have one. The commonest come first. */
function grouped<Item extends { readonly url: string }, Finding>(
  items: readonly Item[],
  findingsOf: (item: Item) => readonly Finding[],
  keyOf: (finding: Finding) => string,
): (Finding & { urls: string[] })[] {
  const groups = new Map<string, Finding & { urls: string[] }>();
  for (const item of items) {
    for (const finding of findingsOf(item)) {
      const { urls } = remember(groups, keyOf(finding), () => ({ ...finding, urls: [] }));
      if (urls.at(-1) !== item.url) urls.push(item.url);
    }
  }
  return [...groups.values()].sort((a, b) => b.urls.length - a.urls.length);
}

/** URLs share a group when a cause has the same words and the same effect on them. */
function causeGroupsOf(inspections: readonly Inspection[]): CauseGroup[] {
  const effectsIn = ({ crawlers }: Inspection): Omit<CauseGroup, "urls">[] => {
    const byText = new Map<string, Omit<CauseGroup, "urls">>();
    for (const row of crawlers) {
      for (const [question, answer] of givenAnswers(row).filter(([, { may }]) => may !== "yes")) {
        for (const cause of causesOf(answer)) {
          const { denies } = remember(byText, cause.text, () => ({ ...cause, denies: {} }));
          denies[row.id] = [...(denies[row.id] ?? []), question];
        }
      }
    }
    return [...byText.values()];
  };
  return grouped(inspections, effectsIn, ({ text, denies }) => text + JSON.stringify(denies));
}

function totalsOf(inspections: readonly Inspection[]): Report["crawlers"] {
  const totals = new Map<string, Report["crawlers"][number]>();
  for (const row of inspections.flatMap(({ crawlers }) => crawlers)) {
    const { may } = remember(totals, row.id, () => ({ id: row.id, token: row.token, may: {} }));
    for (const [question, answer] of givenAnswers(row))
      may[question] = (may[question] ?? 0) + Number(answer.may === "yes");
  }
  return [...totals.values()];
}

function resultOf(expectation: Expectation, audited: readonly AuditedUrl[]): ExpectationResult {
  const matching = audited.filter(({ failures }) => failures.has(expectation));
  const failures = matching.flatMap(({ url, failures }) => {
    const reason = failures.get(expectation);
    return reason ? [{ url, reason }] : [];
  });
  const passed = matching.length > 0 && failures.length === 0;
  return { expect: expectation.text, passed, matched: matching.length, failures };
}
