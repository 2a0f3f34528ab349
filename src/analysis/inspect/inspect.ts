import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { addedLink } from "../../core/policy/canonicals.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { PURPOSE_WORDS } from "../../core/policy/describe.ts";
import { mediaTypeOf, type ResponseHead } from "../../core/policy/file-type.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { readsHeaders } from "../../core/policy/tag-lines.ts";
import type { Upstream } from "../../gate/upstream.ts";
import { MAIN_CRAWLERS } from "../main-crawlers.ts";
import { type Answers, answersFor, causesOf, givenAnswers } from "./answers.ts";
import { type InspectedUrl, inspectedUrlOf, siteUnder } from "./inspected-url.ts";
import { fetchPage, fetchSiteFiles } from "./site.ts";
import { type Warning, warningsFor } from "./warnings.ts";

/**
 * Fetches one of the site's URLs unmarked, and says what each crawler may do with it under a policy.
 * `next` answers for the URL itself, which may be a file that crawlgate makes.
 */
export async function inspect(
  url: URL,
  policy: CompiledPolicy,
  upstream: Upstream,
  now: number,
  next = upstream.next,
): Promise<Inspection> {
  const [page, files] = await Promise.all([
    fetchPage(url, { ...upstream, next }),
    fetchSiteFiles(url.origin, upstream),
  ]);
  // A training token is answered for under the crawler whose fetches it governs.
  const crawlers = [...policy.catalogue.crawlers.values()].filter(readsHeaders);
  return judge(inspectedUrlOf(url, page, siteUnder(policy, files, now)), crawlers);
}

export type CrawlerAnswers = Answers & Pick<Crawler, "id" | "token" | "purpose">;

export type AddedHeaders = Readonly<{
  /** The `X-Robots-Tag` lines that crawlgate adds. */
  headers: readonly string[];
  /** The other headers that it adds, as whole lines such as `tdm-reservation: 1`. */
  signalHeaders: readonly string[];
}>;

export type Inspection = AddedHeaders &
  Readonly<{
    url: string;
    status: number;
    mediaType: string;
    /** Where the URL redirects to. */
    location?: string;
    crawlers: readonly CrawlerAnswers[];
    warnings: readonly Warning[];
  }>;

/**
 * What these crawlers may do with a URL, and why. It fetches nothing, so the inspector and the audit share it.
 *
 * @example
 * judge(inspectedUrlOf(url, page, siteUnder(policy, files, now)), mainCrawlers(policy.catalogue));
 */
export function judge(inspected: InspectedUrl, crawlers: readonly Crawler[]): Inspection {
  const { url, page, outcome, marks } = inspected;
  return {
    url: url.href,
    status: page.status,
    mediaType: mediaTypeOf(page, outcome.location.target),
    location: page.headers.get("location") ?? undefined,
    ...addedHeaders(marks, page),
    crawlers: crawlers.map((crawler) => {
      const { id, token, purpose } = crawler;
      return { id, token, purpose, ...answersFor(crawler, inspected) };
    }),
    warnings: warningsFor(inspected),
  };
}

export function addedHeaders(marks: Marks, response: ResponseHead): AddedHeaders {
  const link = addedLink(marks, response);
  return {
    headers: marks.lines.map(({ text }) => text),
    signalHeaders: [...marks.headers.map((header) => header.join(": ")), ...(link ? [`Link: ${link}`] : [])],
  };
}

/** Each with its name, as it is sent. */
export function headerLines({ headers, signalHeaders }: AddedHeaders): string[] {
  return [...headers.map((line) => `X-Robots-Tag: ${line}`), ...signalHeaders];
}

const MAX_SEEN = 10;
const MAX_SINGLED_OUT = 5;

/**
 * The crawlers worth showing unasked: those seen on the site, in the order given, then the main ones, then one
 * for each cause that would otherwise not show, such as a meta tag for Yandex alone.
 */
export function shortlist(rows: readonly CrawlerAnswers[], seen: readonly string[]): CrawlerAnswers[] {
  const named = (ids: readonly string[]): CrawlerAnswers[] =>
    ids.flatMap((id) => rows.filter((row) => row.id === id));
  const shown = new Set([...named(seen).slice(0, MAX_SEEN), ...named(MAIN_CRAWLERS)]);
  const causes = new Set([...shown].flatMap(causeTexts));
  const most = shown.size + MAX_SINGLED_OUT;
  for (const row of rows) {
    if (shown.size === most) break;
    const texts = causeTexts(row);
    if (texts.every((text) => causes.has(text))) continue;
    shown.add(row);
    for (const text of texts) causes.add(text);
  }
  return [...shown];
}

/** The crawlers whose token, operator or purpose has every word of a search. */
export function crawlersMatching(
  rows: readonly CrawlerAnswers[],
  search: string,
  { crawlers }: Catalogue,
): CrawlerAnswers[] {
  const words = search.toLowerCase().match(/\S+/g) ?? [];
  return rows.filter(({ id, purpose }) => {
    const text =
      `${id} ${crawlers.get(id)?.operator.name} ${purpose} ${PURPOSE_WORDS[purpose]}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** The causes behind a crawler's answers, where there is more to say than that nothing forbids it. */
export function causeTexts(row: CrawlerAnswers): string[] {
  return givenAnswers(row)
    .flatMap(([, answer]) => causesOf(answer))
    .flatMap(({ source, text }) => (source === "default" ? [] : [text]));
}
