import { BYTE_ORDER_MARK, type Cell, csvRow } from "../../analysis/csv.ts";
import { marksNow } from "../../analysis/inspect/affected.ts";
import { MAIN_SEARCH } from "../../analysis/main-crawlers.ts";
import { remember } from "../../core/collections.ts";
import { evaluate } from "../../core/engine.ts";
import type { Engine, KnownUrl } from "../../core/known-url.ts";
import {
  ENGINES,
  engineOf,
  hrefOf,
  lastFetchedAt,
  marksIn,
  marksText,
  responseOf,
} from "../../core/known-url.ts";
import { locationOf, pathOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { kindOf, mediaTypeByName } from "../../core/policy/file-type.ts";
import { isNoindex } from "../../core/policy/policy.ts";
import { type Admin, type Installation, Problem } from "./admin.ts";
import { CopyJudge, knownUrls, lastGoodFetch, type State } from "./copies.ts";
import { trackerOf } from "./progress.ts";
import { disallowedTest } from "./served-robots.ts";
import { urlSearch } from "./typed-url.ts";

export type FetchReport = Readonly<{
  at: number;
  status: number;
  /** The marks that it got. */
  marks: readonly string[];
  /** Those say the same to this crawler as the marks that the policy gives now. */
  isCurrent: boolean;
}>;

/** A known URL, with what the policy now does to it. */
export type UrlReport = Readonly<{
  url: string;
  /** Empty while it cannot even be guessed. */
  mediaType: string;
  isTypeGuessed: boolean;
  inSitemap: boolean;
  marks: readonly string[];
  /** For Googlebot, Applebot or Bingbot: it has `noindex`, or is refused. */
  isKeptOutOfSearch: boolean;
  /** The served robots.txt disallows it for one of them. */
  isDisallowed: boolean;
  /** By crawler id. */
  fetches: Readonly<Record<string, FetchReport>>;
}>;

export type UrlQuery = Readonly<{
  /** Text or a pattern to find in the URL, as it is written or as people read it. Or a kind of file. */
  q?: string;
  /** One of `URL_FILTERS`. */
  filter?: string;
  /** The `key` of a rule that must match it. */
  rule?: string;
  /** One of `ENGINES`, whose crawlers alone then count. */
  engine?: string;
}>;

const URL_FILTERS = {
  pdf: ({ mediaType }) => kindOf(mediaType) === "pdf",
  image: ({ mediaType }) => kindOf(mediaType) === "image",
  "unknown-type": isTypeUnknown,
  "out-of-search": (url, list) => list.isKeptOutOfSearch(url),
  "sitemap-conflict": (url, list) =>
    url.listedAt !== undefined && (list.isKeptOutOfSearch(url) || list.isDisallowed(url)),
  "never-fetched": (url, list) => list.statesOf(url).every((state) => state === "unseen"),
  outdated: (url, list) => list.statesOf(url).includes("left"),
} satisfies Record<string, (url: KnownUrl, list: UrlReporter) => boolean>;

export type UrlFilter = keyof typeof URL_FILTERS;

type FoundUrls = Readonly<{
  known: number;
  /** The list is at its limit, so some URLs have been let go. */
  isFull: boolean;
  /** The most lately fetched first. */
  urls: readonly KnownUrl[];
  /** Reports on all the URLs at once would not fit in memory. */
  report: (url: KnownUrl) => UrlReport;
}>;

export const URLS_PAGE = 100;

export async function findUrls(admin: Admin, query: UrlQuery): Promise<FoundUrls> {
  const [filter, engine] = [choiceOf("filter", query, URL_FILTERS), choiceOf("engine", query, ENGINES)];
  const { history, urls: store } = admin.ledger;
  const isDisallowed = await disallowedTest(admin, history.compiled());
  const reporter = new UrlReporter(history.compiled(), isDisallowed, engine);
  const tracker = query.rule ? trackerOf(admin) : undefined;
  const all = tracker?.urls ?? knownUrls(admin);
  const isSought = urlSearch(query.q ?? "");
  const urls = all
    .filter((url) => !query.q || isSought(url.host + url.target, typeOf(url)))
    .filter((url) => !tracker || tracker.rulesAt(url).some(({ key }) => String(key) === query.rule))
    .filter((url) => !filter || URL_FILTERS[filter](url, reporter))
    .map((url) => ({ url, at: lastFetchedAt(url) }))
    .sort((a, b) => b.at - a.at)
    .map(({ url }) => url);
  return { known: all.length, isFull: store.isFull, urls, report: (url) => reporter.report(url) };
}

function choiceOf<Choices extends object>(
  name: keyof UrlQuery,
  query: UrlQuery,
  choices: Choices,
): keyof Choices | undefined {
  const chosen = query[name];
  if (chosen && !Object.hasOwn(choices, chosen))
    throw new Problem("bad-request", `The ${name} must be one of: ${Object.keys(choices).join(", ")}.`);
  return (chosen || undefined) as keyof Choices | undefined;
}

export function isTypeUnknown(url: KnownUrl): boolean {
  return url.isTypeGuessed === true && url.mediaType === "text/html" && !mediaTypeByName(pathOf(url));
}

/** A name with no extension is most often a page's. With a query, as in `/download?id=2`, even that is in doubt. */
function typeOf(url: KnownUrl): string {
  return isTypeUnknown(url) && url.target.includes("?") ? "" : url.mediaType;
}

/** Each crawler's last fetch of one URL, by crawler id. */
export function fetchesOf({ ledger }: Installation, url: string): UrlReport["fetches"] {
  const known = ledger.urls.get(locationOf(url));
  return known ? new UrlReporter(ledger.history.compiled(), () => false).report(known).fetches : {};
}

class UrlReporter extends CopyJudge {
  readonly isDisallowed: (url: KnownUrl) => boolean;
  readonly #engine: Engine | undefined;
  readonly #lists = new Map<string, string[]>();
  readonly #unlisted = new Map<string, boolean>();

  constructor(policy: CompiledPolicy, isDisallowed: (url: KnownUrl) => boolean, engine?: Engine) {
    super(policy);
    this.isDisallowed = isDisallowed;
    this.#engine = engine;
  }

  /** The engine's, or else that of each crawler. */
  statesOf(url: KnownUrl): State[] {
    const outcome = evaluate(this.policy, url);
    const fetches = this.#engine ? [lastGoodFetch(url, this.#engine)] : url.fetches;
    return fetches.map((fetch) => this.stateOf(fetch, url, outcome));
  }

  isKeptOutOfSearch(url: KnownUrl, outcome = evaluate(this.policy, url)): boolean {
    const marks = marksText(marksNow(outcome, url));
    const isUnlistedBy = (id: string): boolean => marksIn(marks, { id }).some(isNoindex);
    return (
      remember(this.#unlisted, marks, () => MAIN_SEARCH.some(isUnlistedBy)) ||
      (!outcome.policy.isMonitoring && MAIN_SEARCH.some((id) => outcome.ruleThatBlocks(id, responseOf(url))))
    );
  }

  report(url: KnownUrl): UrlReport {
    const outcome = evaluate(this.policy, url);
    const listOf = (marks = ""): string[] => remember(this.#lists, marks, () => marksIn(marks));
    const fetches = url.fetches
      .filter(({ crawler }) => !this.#engine || engineOf(crawler) === this.#engine)
      .map((fetch): [string, FetchReport] => {
        const isCurrent = this.stateOf(fetch, url, outcome) === "done";
        return [fetch.crawler, { at: fetch.at, status: fetch.status, marks: listOf(fetch.marks), isCurrent }];
      });
    return {
      url: hrefOf(url),
      mediaType: typeOf(url),
      isTypeGuessed: url.isTypeGuessed ?? false,
      inSitemap: url.listedAt !== undefined,
      marks: listOf(marksText(marksNow(outcome, url))),
      isKeptOutOfSearch: this.isKeptOutOfSearch(url, outcome),
      isDisallowed: this.isDisallowed(url),
      fetches: Object.fromEntries(fetches),
    };
  }
}

/** One page of a list, counted from 1. A number that is missing or out of range gives the nearest page. */
export function pageOf<T>(
  all: readonly T[],
  size: number,
  asked?: string,
): { items: T[]; page: number; pages: number } {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(pages, Math.max(1, Math.trunc(Number(asked)) || 1));
  return { items: all.slice((page - 1) * size, page * size), page, pages };
}

/** One row for each URL. A cell that a spreadsheet would run as a formula is escaped. */
export function* urlsAsCsv({ urls, report }: FoundUrls): Generator<string> {
  const crawlers = new Set<string>();
  for (const { fetches } of urls) for (const { crawler } of fetches) crawlers.add(crawler);
  const ids = [...crawlers].sort();
  const head = ["url", "type", "in sitemap", "marks", "kept out of search", "disallowed", "type guessed"];
  const crawlerHeads = ids.flatMap((id) => [`${id} last fetch`, `${id} status`, `${id} has current marks`]);
  const yesOrNo = (value: boolean): string => (value ? "yes" : "no");
  const cellsOf = (fetch: FetchReport | undefined): Cell[] =>
    fetch ? [new Date(fetch.at).toISOString(), fetch.status, yesOrNo(fetch.isCurrent)] : ["", "", ""];
  yield `${BYTE_ORDER_MARK}${csvRow([...head, ...crawlerHeads])}\r\n`;
  for (const known of urls) {
    const url = report(known);
    const flags = [url.isKeptOutOfSearch, url.isDisallowed, url.isTypeGuessed].map(yesOrNo);
    const cells = [url.url, url.mediaType, yesOrNo(url.inSitemap), url.marks.join("; "), ...flags];
    yield `${csvRow([...cells, ...ids.flatMap((id) => cellsOf(url.fetches[id]))])}\r\n`;
  }
}
