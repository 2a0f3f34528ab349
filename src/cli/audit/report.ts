import { causesOf, givenAnswers, type Question } from "../../analysis/inspect/answers.ts";
import type { Inspection } from "../../analysis/inspect/inspect.ts";
import type { Cause } from "../../analysis/inspect/inspected-url.ts";
import type { Warning } from "../../analysis/inspect/warnings.ts";
import { remember } from "../../core/collections.ts";
import { locationOf } from "../../core/location.ts";
import { matches } from "../../core/robots/pattern.ts";
import { count } from "../../core/words.ts";
import type { AuditedSite, AuditedUrl } from "./audit.ts";
import type { Expectation } from "./expectation.ts";
import type { Listing } from "./listing.ts";

type WithUrls<Finding> = Finding & Readonly<{ urls: string[] }>;
type Groups<Finding> = Map<string, WithUrls<Finding>>;
/** `denies` has, by crawler id, the uses that the cause denies or leaves in doubt. */
type Effect = Cause & Readonly<{ denies: Record<string, Question[]> }>;
export type CauseGroup = WithUrls<Effect>;

export type ExpectationResult = {
  expect: string;
  passed: boolean;
  matched: number;
  failures: { url: string; reason: string }[];
};

/** What all the URLs add up to. */
export type Report = Omit<Listing, "urls"> &
  Readonly<{
    sites: readonly Pick<AuditedSite, "origin" | "basis">[];
    /** For each main crawler, of how many URLs it may make each use. */
    crawlers: readonly Readonly<{ id: string; token: string; may: Partial<Record<Question, number>> }>[];
    causes: readonly CauseGroup[];
    /** `message` is that of the first URL. */
    warnings: readonly WithUrls<Warning>[];
    errors: readonly WithUrls<{ error: string }>[];
    expectations: readonly ExpectationResult[];
    /** How many URLs were fetched. */
    fetched: number;
  }>;

/** Sums up URLs as they come. Without `groupsCauses`, it keeps only what goes wrong. */
export class Tally {
  fetched = 0;
  readonly #crawlers = new Map<string, Report["crawlers"][number]>();
  readonly #causes = new Map<string, CauseGroup>();
  readonly #warnings = new Map<string, WithUrls<Warning>>();
  readonly #errors = new Map<string, WithUrls<{ error: string }>>();
  readonly #results = new Map<Expectation, ExpectationResult>();
  readonly #stale: string[] = [];
  readonly #groupsCauses: boolean;

  constructor(expectations: readonly Expectation[], groupsCauses: boolean) {
    this.#groupsCauses = groupsCauses;
    for (const each of expectations)
      this.#results.set(each, { expect: each.text, passed: false, matched: 0, failures: [] });
  }

  add({ url, inspection, error, isStale, whyFails }: AuditedUrl): void {
    for (const [expectation, result] of this.#results) {
      if (!matches(expectation.pattern, locationOf(url).target)) continue;
      const reason = whyFails(expectation);
      if (reason) result.failures.push({ url, reason: structuredClone(reason) });
      result.matched++;
      result.passed = result.failures.length === 0;
    }
    if (isStale) this.#stale.push(url);
    if (error !== undefined) addTo(this.#errors, error, { error }, url);
    if (!inspection) return;
    this.fetched++;
    if (!this.#groupsCauses) return;
    for (const warning of inspection.warnings) addTo(this.#warnings, warning.code, warning, url);
    for (const effect of effectsIn(inspection))
      addTo(this.#causes, effect.text + JSON.stringify(effect.denies), effect, url);
    for (const row of inspection.crawlers) {
      const { may } = remember(this.#crawlers, row.id, () => ({ id: row.id, token: row.token, may: {} }));
      for (const [question, answer] of givenAnswers(row))
        may[question] = (may[question] ?? 0) + Number(answer.may === "yes");
    }
  }

  report({ sitemaps, sitemapErrors, notes }: Listing, sites: readonly AuditedSite[]): Report {
    const staleNote = `${count(this.#stale.length, "URL")}, such as ${this.#stale[0]}, came without the live policy's marks, perhaps from a cache. Their headers are taken to be the site's own.`;
    return {
      sitemaps,
      sitemapErrors,
      sites: sites.map(({ origin, basis }) => ({ origin, basis })),
      notes: this.#stale.length > 0 ? [...notes, staleNote] : notes,
      crawlers: [...this.#crawlers.values()],
      causes: commonestFirst(this.#causes),
      warnings: commonestFirst(this.#warnings),
      errors: commonestFirst(this.#errors),
      expectations: [...this.#results.values()],
      fetched: this.fetched,
    };
  }
}

/** Each key keeps its first finding. Both are copied, since a string cut from a page keeps the whole page in memory. */
function addTo<Finding>(groups: Groups<Finding>, key: string, finding: Finding, url: string): void {
  const urls = groups.get(key)?.urls;
  if (!urls) groups.set(structuredClone(key), { ...structuredClone(finding), urls: [url] });
  else if (urls.at(-1) !== url) urls.push(url);
}

function commonestFirst<Finding>(groups: Groups<Finding>): WithUrls<Finding>[] {
  return [...groups.values()].sort((a, b) => b.urls.length - a.urls.length);
}

function effectsIn({ crawlers }: Inspection): Iterable<Effect> {
  const byText = new Map<string, Effect>();
  for (const row of crawlers) {
    for (const [question, answer] of givenAnswers(row).filter(([, { may }]) => may !== "yes")) {
      for (const cause of causesOf(answer)) {
        const { denies } = remember(byText, cause.text, () => ({ ...cause, denies: {} }));
        denies[row.id] = [...(denies[row.id] ?? []), question];
      }
    }
  }
  return byText.values();
}
