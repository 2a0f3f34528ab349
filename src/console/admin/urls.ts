import { BYTE_ORDER_MARK, csvRow } from "../../analysis/csv.ts";
import { marksNow } from "../../analysis/inspect/affected.ts";
import { MAIN_SEARCH } from "../../analysis/main-crawlers.ts";
import { remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { evaluate } from "../../core/engine.ts";
import {
  hrefOf,
  isSameFor,
  type KnownUrl,
  lastFetchedAt,
  MAX_KNOWN_URLS,
  marksIn,
  marksText,
  responseOf,
} from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { kindOf } from "../../core/policy/file-type.ts";
import { saysNoindex } from "../../core/policy/policy.ts";
import { type Admin, type Installation, Problem } from "./admin.ts";
import { currentPolicy } from "./revisions.ts";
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
  mediaType: string;
  inSitemap: boolean;
  marks: readonly string[];
  /** For Googlebot, Applebot or Bingbot: it has `noindex`, or is refused. */
  isKeptOutOfSearch: boolean;
  /** The served robots.txt disallows it for one of them. */
  isDisallowed: boolean;
  /** By crawler id. */
  fetches: Readonly<Record<string, FetchReport>>;
}>;

export const URL_FILTERS = {
  pdf: ({ mediaType }) => kindOf(mediaType) === "pdf",
  image: ({ mediaType }) => kindOf(mediaType) === "image",
  "out-of-search": ({ isKeptOutOfSearch }) => isKeptOutOfSearch,
  "sitemap-conflict": (url) => url.inSitemap && (url.isKeptOutOfSearch || url.isDisallowed),
  "never-fetched": ({ fetches }) => Object.keys(fetches).length === 0,
  outdated: ({ fetches }) => Object.values(fetches).some(({ isCurrent }) => !isCurrent),
} satisfies Record<string, (url: UrlReport) => boolean>;

export type UrlQuery = Readonly<{
  /** Text or a pattern to find in the URL, as it is written or as people read it. Or a kind of file. */
  q?: string;
  /** One of `URL_FILTERS`. */
  filter?: string;
  /** The index of a rule that must match it, from 0. */
  rule?: string;
}>;

export type FoundUrls = Readonly<{
  known: number;
  /** The list is at its limit, so some URLs have been let go. */
  isFull: boolean;
  /** The most lately fetched first. */
  urls: readonly UrlReport[];
}>;

export const URLS_PAGE = 100;

export async function findUrls(admin: Admin, { q = "", filter, rule }: UrlQuery): Promise<FoundUrls> {
  if (filter && !Object.hasOwn(URL_FILTERS, filter))
    throw new Problem("bad-request", `The filter must be one of: ${Object.keys(URL_FILTERS).join(", ")}.`);
  const { compiled } = currentPolicy(admin);
  const report = urlReporter(compiled, await disallowedTest(admin, compiled));
  const all = admin.ledger.urls.all();
  const isSought = urlSearch(q);
  const wanted = rule ? compiled.rules[Number(rule)] : undefined;
  const urls = all
    .filter((url) => isSought(url.host + url.target, url.mediaType))
    .filter((url) => !rule || (wanted && evaluate(compiled, url).rulesFor(responseOf(url)).has(wanted)))
    .map((url) => ({ url, at: lastFetchedAt(url) }))
    .sort((a, b) => b.at - a.at)
    .map(({ url }) => report(url))
    .filter(filter ? URL_FILTERS[filter as keyof typeof URL_FILTERS] : () => true);
  return { known: all.length, isFull: all.length >= MAX_KNOWN_URLS, urls };
}

/** Each crawler's last fetch of one URL, by crawler id. */
export function fetchesOf(
  { ledger }: Installation,
  policy: CompiledPolicy,
  url: string,
): UrlReport["fetches"] {
  const known = ledger.urls.get(locationOf(url));
  return known ? urlReporter(policy, () => false)(known).fetches : {};
}

function urlReporter(
  policy: CompiledPolicy,
  isDisallowed: (url: KnownUrl) => boolean,
): (url: KnownUrl) => UrlReport {
  const { crawlers } = policy.catalogue;
  const searchers = MAIN_SEARCH.flatMap((id) => crawlers.get(id) ?? []);
  const [lists, unlisted] = [new Map<string, string[]>(), new Map<string, boolean>()];
  const listOf = (marks: string): string[] => remember(lists, marks, () => marksIn(marks));
  const saysNoindexTo = (marks: string) => (crawler: Crawler) =>
    saysNoindex({ directives: marksIn(marks, crawler) });
  return (url) => {
    const outcome = evaluate(policy, url);
    const now = marksText(marksNow(outcome, url));
    const fetches = Object.entries(url.fetches).map(([id, fetch]) => {
      const { at, status, marks } = fetch;
      const wanted = fetch.notTheFile ? marksText(marksNow(outcome, url, fetch)) : now;
      return [
        id,
        { at, status, marks: listOf(marks), isCurrent: isSameFor(crawlers.get(id) ?? { id }, marks, wanted) },
      ];
    });
    return {
      url: hrefOf(url),
      mediaType: url.mediaType,
      inSitemap: url.listedAt !== undefined,
      marks: listOf(now),
      isKeptOutOfSearch:
        remember(unlisted, now, () => searchers.some(saysNoindexTo(now))) ||
        (!policy.isMonitoring && searchers.some(({ id }) => outcome.ruleThatBlocks(id))),
      isDisallowed: isDisallowed(url),
      fetches: Object.fromEntries(fetches),
    };
  };
}

export type Page<T> = Readonly<{
  items: readonly T[];
  /** Counted from 1. */
  page: number;
  pages: number;
}>;

/** One page of a list. A number that is missing or out of range gives the nearest page. */
export function pageOf<T>(all: readonly T[], size: number, asked: string | undefined): Page<T> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(pages, Math.max(1, Math.trunc(Number(asked)) || 1));
  return { items: all.slice((page - 1) * size, page * size), page, pages };
}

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
