import { fingerprint, remember } from "./collections.ts";
import { BUILT_IN } from "./crawlers/catalogue.ts";
import type { Crawler } from "./crawlers/crawler.ts";
import type { Location } from "./location.ts";
import { pathOf } from "./location.ts";
import { VALUED_DIRECTIVES } from "./policy/directives.ts";
import type { ResponseHead } from "./policy/file-type.ts";
import { mediaTypeByName } from "./policy/file-type.ts";
import type { Marks } from "./policy/marks.ts";
import { readTagHeader } from "./policy/tag-header.ts";

/** What rules need to know of the site's response, and the marks that it was given. */
export type SiteAnswer = Readonly<{
  mediaType: string;
  /** As `marksText` writes them. */
  marks: string;
  /** The response headers that some rule went by. No other header is kept. */
  headers?: Readonly<Record<string, string>>;
  /** It is a page, yet paywall markup could not go into it. */
  refusesMarkup?: true;
}>;

/** A URL that a verified search or AI crawler has fetched, or that the site's sitemaps or a rule list. */
export type KnownUrl = Omit<SiteAnswer, "marks"> &
  Readonly<{
    origin: string;
    host: string;
    target: string;
    /** The site has not been seen to answer it, so `mediaType` goes by its name, and failing that is a page's. */
    isTypeGuessed?: true;
    /** If a sitemap lists it: when the last reading of sitemaps that found it began. */
    listedAt?: number;
    /** When the owner had the site asked for its type. */
    checkedAt?: number;
    /** One for each crawler, in the order of their last good answers. */
    fetches: readonly LastFetch[];
  }>;

/** A crawler's last request, and what its last good answer said. An error or a refusal is not a good answer. */
export type LastFetch = Readonly<{
  crawler: string;
  at: number;
  status: number;
  /** Absent while it has had no good answer. */
  marks: string | undefined;
  /** The redirect or "not found" page that those marks were on, if they were not on the file itself. */
  notTheFile: Readonly<{ status: number; mediaType: string }> | undefined;
  /** For a search engine: when it last got other marks than the time before. */
  changedAt: number | undefined;
  /** A later 304 showed that its copy has other marks, with this digest, so a fetch was not recorded. */
  copyDigest: string | undefined;
}>;

/** The search engines that progress is counted for, each with its main crawler. */
export const ENGINES = {
  google: { name: "Google", id: "googlebot" },
  apple: { name: "Apple", id: "applebot" },
  bing: { name: "Bing", id: "bingbot" },
} as const;
export type Engine = keyof typeof ENGINES;
export const ENGINE_NAMES = Object.keys(ENGINES) as Engine[];

const engineByCrawler = new Map(
  ENGINE_NAMES.flatMap((engine) =>
    [...BUILT_IN.crawlers.values()]
      .filter((crawler) => (crawler.variantOf ?? crawler.id) === ENGINES[engine].id && addsKnownUrls(crawler))
      .map(({ id }) => [id, engine] as const),
  ),
);

export function crawlerOf(engine: Engine): Crawler {
  return BUILT_IN.crawlers.get(ENGINES[engine].id) as Crawler;
}

/** The engine whose index a crawler fills, as Googlebot-Image fills Google's. */
export function engineOf(crawlerId: string): Engine | undefined {
  return engineByCrawler.get(crawlerId);
}

/** Those that read the same answer as a crawler. Googlebot-News, for one, has no fetches of its own. */
export function readersOf(crawlerId: string): readonly string[] {
  const engine = engineOf(crawlerId);
  return engine ? [...engineByCrawler.keys()].filter((id) => engineOf(id) === engine) : [crawlerId];
}

/** A URL that nothing has fetched. */
export function guessedUrl(origin: string, location: Location, unlessNamed = "text/html"): KnownUrl {
  const mediaType = mediaTypeByName(pathOf(location)) ?? unlessNamed;
  return {
    origin,
    host: location.host,
    target: location.target,
    mediaType,
    isTypeGuessed: true,
    fetches: [],
  };
}

export const MAX_KNOWN_URLS = 20_000;
/** The sitemap protocol's own limit. */
export const MAX_KNOWN_TARGET_LENGTH = 2048;
const PAYWALL_MARKUP = "paywall markup";

/** What a person or a person's agent asks for may be a secret link, so it is never kept. */
export function fetchesForAPerson({ purpose, isSteerable }: Crawler): boolean {
  return purpose === "user-fetch" || purpose === "preview" || Boolean(isSteerable);
}

export function addsKnownUrls(crawler: Crawler): boolean {
  const { purpose } = crawler;
  return (
    (purpose === "search" || purpose === "ai-search" || purpose === "ai-training") &&
    !fetchesForAPerson(crawler)
  );
}

export function hrefOf({ origin, target }: Pick<KnownUrl, "origin" | "target">): string {
  return origin + target;
}

/** The response that rules would see if the URL were fetched whole now. */
export function responseOf({
  mediaType,
  headers = {},
}: Pick<KnownUrl, "mediaType" | "headers">): ResponseHead {
  const get = (name: string): string | null => {
    const key = name.toLowerCase();
    return key === "content-type" ? mediaType : Object.hasOwn(headers, key) ? (headers[key] ?? null) : null;
  };
  return { status: 200, headers: { get } };
}

const texts = new WeakMap<Marks, string>();

/** Marks as they are stored and compared: each `X-Robots-Tag` line, each other header, and the markup, on a line of its own. */
export function marksText(marks: Marks): string {
  return remember(texts, marks, () =>
    [
      ...marks.lines.map(({ text }) => text),
      ...marks.headers.map(([name, value]) => `${name} (${value.replaceAll(", ", " ")})`),
      ...(marks.canonical ? [`canonical (${marks.canonical})`] : []),
      ...(marks.hasMarkup ? [PAYWALL_MARKUP] : []),
    ].join("\n"),
  );
}

export function digestOfMarks(text: string): string {
  return fingerprint(text).toString(36);
}

/** Stored marks one by one, as in `noindex` and `applebot: nosnippet`. With a crawler, just those that it reads. */
export function marksIn(text: string, reader?: Pick<Crawler, "id" | "variantOf">): string[] {
  return text.split("\n").flatMap((line) => {
    if (OTHER_HEADER.test(line)) return [line];
    return readTagHeader(line, isCrawlerId).flatMap(({ crawler, text: directive }) => {
      if (crawler === undefined) return [directive];
      if (!reader) return [`${crawler}: ${directive}`];
      return crawler === reader.id || crawler === reader.variantOf ? [directive] : [];
    });
  });
}

/** As in `tdm-reservation (1)`. */
const OTHER_HEADER = /\)$/;

/** crawlgate's own lines have no slips, and an id may have a space or a dot in it. */
function isCrawlerId(word: string): boolean {
  return VALUED_DIRECTIVES.every(({ name }) => name !== word);
}

/** Whether two sets of marks say the same to a crawler. A line that names another crawler says nothing to it. */
export function isSameFor(reader: Pick<Crawler, "id" | "variantOf">, a: string, b: string): boolean {
  return a === b || marksIn(a, reader).sort().join() === marksIn(b, reader).sort().join();
}

/** When any crawler last fetched it, or 0. */
export function lastFetchedAt({ fetches }: KnownUrl): number {
  return fetches.reduce((latest, { at }) => Math.max(latest, at), 0);
}
