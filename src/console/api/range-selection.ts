import { BUILT_IN, type Catalogue, type FeedSource } from "../../core/crawlers/catalogue.ts";
import { type Crawler, PURPOSES } from "../../core/crawlers/crawler.ts";

/** Where the addresses of some crawlers and purposes come from, and what they lack. Crawlers are given by id. */
export interface Selection {
  /** The crawler ids and purposes that were asked for, sorted and each once. */
  readonly names: readonly string[];
  readonly unknownNames: readonly string[];
  readonly feeds: readonly FeedSource[];
  /** Addresses that the catalogue has itself. */
  readonly fixedRanges: readonly string[];
  /** The crawlers with any addresses in the result. */
  readonly crawlers: readonly string[];
  /** There is no list of their addresses. */
  readonly noList: readonly string[];
  /** Their operators' lists are not known to be complete. */
  readonly incomplete: readonly string[];
  /** They came with a purpose, so those of their addresses that the operator's customers can steer are left out. */
  readonly leftOut: readonly string[];
  /** They were asked for by id, and bring addresses that the operator's customers can steer. */
  readonly steerable: readonly string[];
}

/** An owner's own crawlers are not public, and a token that exists only in robots.txt has no addresses. */
export const PUBLIC_CRAWLERS: readonly Crawler[] = [...BUILT_IN.crawlers.values()].filter(
  ({ robotsOnly }) => !robotsOnly,
);

/** `catalogue` says where each feed is, since an owner may have moved one. */
export function selectRanges(typed: readonly string[], catalogue: Catalogue): Selection {
  const names = [...new Set(typed.map((name) => name.trim().toLowerCase()))].filter(Boolean).sort();
  const chosen = PUBLIC_CRAWLERS.filter(({ id, purpose }) => names.includes(id) || names.includes(purpose));
  const feedsOf = ({ feeds = [] }: Crawler): FeedSource[] =>
    feeds.flatMap((id) => catalogue.feeds.get(id) ?? []);
  const feeds = new Set(
    chosen.flatMap((crawler) =>
      feedsOf(crawler).filter((feed) => !canBeSteered(crawler, feed) || names.includes(crawler.id)),
    ),
  );

  const isListed = (crawler: Crawler): boolean =>
    Boolean(crawler.ranges?.length) || feedsOf(crawler).some((feed) => feeds.has(feed));
  const idsWhere = (test: (crawler: Crawler) => unknown): string[] => chosen.filter(test).map(({ id }) => id);
  return {
    names,
    unknownNames: names.filter(
      (name) => !PURPOSES.some((purpose) => purpose === name) && !chosen.some(({ id }) => id === name),
    ),
    feeds: [...feeds],
    fixedRanges: chosen.flatMap(({ ranges = [] }) => ranges),
    crawlers: idsWhere(isListed),
    noList: idsWhere(({ feeds, ranges }) => !feeds?.length && !ranges?.length),
    incomplete: idsWhere((crawler) => crawler.hasPartialFeeds && isListed(crawler)),
    leftOut: idsWhere((crawler) => feedsOf(crawler).some((feed) => !feeds.has(feed))),
    steerable: idsWhere(
      (crawler) => names.includes(crawler.id) && feedsOf(crawler).some((feed) => canBeSteered(crawler, feed)),
    ),
  };
}

function canBeSteered(crawler: Crawler, feed: FeedSource): boolean {
  return crawler.isSteerable || feed.isSteerable;
}

/** What a list does not promise. Each is a field of the JSON, a response header, and a comment where a file allows one. */
export const CAVEATS = {
  noList: { header: "Crawlgate-No-List", words: "Not included, since there is no list of their addresses" },
  leftOut: {
    header: "Crawlgate-Left-Out",
    words:
      "Left out in whole or part, since the operator's customers can steer them (choose one by name to have it)",
  },
  incomplete: { header: "Crawlgate-Incomplete", words: "Their lists may lack some of their addresses" },
  steerable: {
    header: "Crawlgate-Steerable",
    words: "Anyone can have a request sent from some of the addresses of",
  },
  missingFeeds: {
    header: "Crawlgate-Missing-Feeds",
    words: "Not included, since there is no copy of these feeds yet",
  },
} as const;

export type Caveats = Readonly<Record<keyof typeof CAVEATS, readonly string[]>>;

/** The caveats that apply, each with the ids that it applies to. */
export function caveatsIn(caveats: Caveats): { header: string; words: string; ids: readonly string[] }[] {
  return Object.entries(CAVEATS)
    .map(([key, caveat]) => ({ ...caveat, ids: caveats[key as keyof Caveats] }))
    .filter(({ ids }) => ids.length > 0);
}
