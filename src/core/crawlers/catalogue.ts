import { type ClaimReader, createClaimReader } from "./claim.ts";
import { type Crawler, type Operator, type Purpose, toCrawler } from "./crawler.ts";
import { OPERATORS } from "./operators.ts";

const WELL_KNOWN = "/.well-known/http-message-signatures-directory";

/**
 * Where a signer's keys are, and the id under which they are stored. A bare origin means the well-known path.
 *
 * @example
 * locateDirectory("https://chatgpt.com"); // { id: "keys-chatgpt.com", url: "https://chatgpt.com/.well-known/…" }
 */
export function locateDirectory(signatureAgent: string): { id: string; url: string } | undefined {
  if (!URL.canParse(signatureAgent)) return undefined;
  const { protocol, origin, host, pathname } = new URL(signatureAgent);
  if (protocol !== "https:") return undefined;
  const ownPath = pathname === "/" || pathname === WELL_KNOWN ? "" : pathname;
  return { id: `keys-${host}${ownPath}`, url: origin + (ownPath || WELL_KNOWN) };
}

export type FeedSource = Readonly<{
  id: string;
  url: string;
  /** It belongs to an owner's own crawler, and is not served to the public. */
  isCustom: boolean;
  /** Anyone can have a request sent from its addresses: it is for steerable crawlers only, or a whole network. */
  isSteerable: boolean;
  /** The first crawler that uses it. */
  token?: string;
  /** This URL is known to answer in Google's format, so a reply in another is a mishap and not a new list. */
  isInGoogleFormat?: boolean;
  holdsKeys?: true;
}>;

/** A signer's public keys, which are fetched and stored like an address list. */
export interface KeyDirectory extends FeedSource {
  readonly holdsKeys: true;
  /** The crawlers that it signs for. A signed request whose user agent claims none is taken for the first. */
  readonly crawlerIds: readonly string[];
}

/** The id of a built-in crawler, which is its token in lower case. */
export type CrawlerId = Lowercase<(typeof OPERATORS)[number]["crawlers"][number]["token"]>;

/** A crawler that a site's owner adds. With none of the checks, it is only named. */
export interface CustomCrawler {
  token: string;
  purpose: Purpose;
  ranges?: string[];
  feedUrl?: string;
  dnsDomains?: string[];
  signatureAgent?: string;
}

export type Catalogue = Readonly<{
  /** By id, in order of precedence. */
  crawlers: ReadonlyMap<string, Crawler>;
  feeds: ReadonlyMap<string, FeedSource>;
  directories: ReadonlyMap<string, KeyDirectory>;
  readClaim: ClaimReader;
}>;

const builtInCrawlers = OPERATORS.flatMap((operator) =>
  operator.crawlers.map((entry) => toCrawler(entry, operator)),
);
const withFeeds = builtInCrawlers.filter(({ feeds }) => feeds);
const builtInFeeds = OPERATORS.flatMap(({ feeds = {}, feedsInOtherFormats = [] }: Operator) =>
  Object.entries(feeds).map(([id, url]) => ({
    ...feedSource(id, url, withFeeds, false),
    isInGoogleFormat: !feedsInOtherFormats.includes(id),
  })),
);

export const BUILT_IN: Catalogue = {
  crawlers: byId(builtInCrawlers),
  feeds: byId(builtInFeeds),
  directories: directoriesOf(builtInCrawlers, new Map()),
  readClaim: createClaimReader(builtInCrawlers),
};

/** The built-in catalogue with an owner's crawlers added, and the feeds that moved followed. */
export function extendCatalogue(
  customCrawlers: readonly CustomCrawler[] = [],
  feedUrls: Readonly<Record<string, string>> = {},
): Catalogue {
  if (customCrawlers.length === 0 && Object.keys(feedUrls).length === 0) return BUILT_IN;
  const custom = byId(customCrawlers.map(fromCustom));
  const feeds = byId([
    ...builtInFeeds.map((feed) => {
      const url = feedUrls[feed.id];
      return url ? { ...feed, url, isInGoogleFormat: false } : feed;
    }),
    ...customCrawlers.flatMap(({ token, feedUrl }) =>
      feedUrl ? [feedSource(customFeedId(token), feedUrl, [...custom.values()], true)] : [],
    ),
  ]);
  if (customCrawlers.length === 0) return { ...BUILT_IN, feeds };
  const crawlers = withMisreadNames([
    ...custom.values(),
    ...builtInCrawlers.filter(({ id }) => !custom.has(id)),
  ]);
  let directories: Catalogue["directories"] | undefined;
  return {
    crawlers: byId(crawlers),
    feeds,
    // Only a signed request needs them.
    get directories() {
      directories ??= directoriesOf(crawlers, custom);
      return directories;
    },
    readClaim: createClaimReader(crawlers),
  };
}

/** All that the cron keeps fresh: the address lists, and then the key directories. */
export function sourcesOf({ feeds, directories }: Catalogue): FeedSource[] {
  return [...feeds.values(), ...directories.values()];
}

/**
 * Sets `readAs` where a name in robots.txt would be taken for another crawler's, since Google's parser cuts it at its
 * first character outside `a-z A-Z _ -`. `MJ12bot` keeps its group for as long as no crawler is called `MJ`.
 */
function withMisreadNames(crawlers: readonly Crawler[]): Crawler[] {
  const tokens = new Map<string, string>();
  for (const { token, aliases = [], fallback } of crawlers) {
    if (fallback) tokens.set(fallback, fallback);
    for (const alias of aliases) tokens.set(alias.toLowerCase(), token);
  }
  for (const { id, token } of crawlers) tokens.set(id, token);
  return crawlers.map((crawler) => {
    const readAs = tokens.get(crawler.id.replace(/[^a-z_-].*/, ""));
    return readAs && readAs !== crawler.token ? { ...crawler, readAs } : crawler;
  });
}

function feedSource(id: string, url: string, crawlers: readonly Crawler[], isCustom: boolean): FeedSource {
  const users = crawlers.filter(({ feeds }) => feeds?.includes(id));
  const isSteerable = users.every((crawler) => crawler.isSteerable || crawler.operator.listsWholeNetwork);
  return { id, url, isCustom, isSteerable, token: users[0]?.token };
}

function directoriesOf(
  crawlers: readonly Crawler[],
  custom: ReadonlyMap<string, Crawler>,
): Map<string, KeyDirectory> {
  const directories = new Map<string, KeyDirectory>();
  for (const { id, signatureAgents = [], isSteerable } of crawlers) {
    for (const place of signatureAgents.flatMap((agent) => locateDirectory(agent) ?? [])) {
      const crawlerIds = [...(directories.get(place.id)?.crawlerIds ?? []), id];
      directories.set(place.id, {
        ...place,
        holdsKeys: true,
        isCustom: custom.has(id),
        isSteerable,
        crawlerIds,
      });
    }
  }
  return directories;
}

const OWNER: Operator = { name: "Your own", crawlers: [] };

/** Shadowing a built-in replaces its checks and purpose. How it reads robots.txt and headers stays true. */
function fromCustom({ token, purpose, ranges, feedUrl, dnsDomains, signatureAgent }: CustomCrawler): Crawler {
  const id = token.toLowerCase();
  const operator = BUILT_IN.crawlers.get(id)?.operator ?? OWNER;
  const entry = {
    ...operator.crawlers.find((builtIn) => builtIn.token.toLowerCase() === id),
    token,
    purpose,
    ranges,
    feeds: feedUrl ? [customFeedId(token)] : [],
    hasPartialChecks: false,
    signatureAgents: signatureAgent ? [signatureAgent] : [],
    hosts: dnsDomains?.flatMap((domain) => [domain, `*.${domain}`]),
  };
  return toCrawler(entry, operator);
}

function customFeedId(token: string): string {
  return `custom-${token.toLowerCase()}`;
}

function byId<T extends { readonly id: string }>(items: readonly T[]): Map<string, T> {
  return new Map(items.map((item) => [item.id, item]));
}
