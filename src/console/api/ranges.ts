import { fingerprint } from "../../core/collections.ts";
import { BUILT_IN, type Catalogue, type FeedSource } from "../../core/crawlers/catalogue.ts";
import { type Crawler, PURPOSES } from "../../core/crawlers/crawler.ts";

/** Where the addresses of some crawlers and purposes come from, and what they lack. Crawlers are given by id. */
export type Selection = Readonly<{
  /** The crawler ids and purposes that were asked for, sorted and each once. */
  names: readonly string[];
  unknownNames: readonly string[];
  feeds: readonly FeedSource[];
  /** Addresses that the catalogue has itself. */
  fixedRanges: readonly string[];
  /** The crawlers with any addresses in the result. */
  crawlers: readonly string[];
  /** There is no list of their addresses. */
  noList: readonly string[];
  /** Their operators' lists are not known to be complete. */
  incomplete: readonly string[];
  /** They came with a purpose, so those of their addresses that the operator's customers can steer are left out. */
  leftOut: readonly string[];
  /** They were asked for by id, and bring addresses that the operator's customers can steer. */
  steerable: readonly string[];
}>;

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
    incomplete: idsWhere((crawler) => crawler.hasPartialChecks && isListed(crawler)),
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

type Caveats = Readonly<Record<keyof typeof CAVEATS, readonly string[]>>;
const CAVEAT_NAMES = Object.keys(CAVEATS) as (keyof Caveats)[];

/** The caveats that apply, each with the ids that it applies to. */
export function caveatsIn(caveats: Caveats): { header: string; words: string; ids: readonly string[] }[] {
  const applying = CAVEAT_NAMES.filter((name) => caveats[name].length > 0);
  return applying.map((name) => ({ ...CAVEATS[name], ids: caveats[name] }));
}

export const FAMILIES = ["4", "6"] as const;
export type Family = (typeof FAMILIES)[number];

/** A selection with its addresses. */
export interface RangeList extends Selection, Caveats {
  /** Collapsed, and only those of `families`. */
  readonly prefixes: readonly string[];
  readonly families: readonly Family[];
  /** The nftables table of the `inet` family that gets the sets. A rule can use only its own table's sets. */
  readonly table: string;
}

export const DEFAULT_TABLE = "filter";
export const TABLE_NAME = /^[a-z]\w{0,63}$/i;

export const RANGE_FORMATS = {
  txt: { mediaType: "text/plain", write: ({ prefixes }) => linesOf(prefixes) },
  json: { mediaType: "application/json", write: json },
  nginx: { mediaType: "text/plain", write: nginxGeo },
  nft: { mediaType: "text/plain", write: nftables },
  csv: { mediaType: "text/csv", write: cloudflareList },
} as const satisfies Record<string, { mediaType: string; write: (list: RangeList) => string }>;

export type RangeFormat = keyof typeof RANGE_FORMATS;

export function isRangeFormat(text: string): text is RangeFormat {
  return Object.hasOwn(RANGE_FORMATS, text);
}

export function familyOf(prefix: string): Family {
  return prefix.includes(":") ? "6" : "4";
}

/** A prefix as the operators' own JSON has it. */
export function prefixEntry(prefix: string): object {
  return { [`ipv${familyOf(prefix)}Prefix`]: prefix };
}

/** With its default `variables_hash_bucket_size`, nginx refuses a whole configuration that has a longer variable. */
const MAX_NGINX_NAME = 46;

/** What to call a list in a configuration, such as `crawlgate_ai_search_googlebot`. */
export function identifierOf(names: readonly string[], format: RangeFormat): string {
  const whole = ["crawlgate", ...names].join("_").replace(/\W/g, "_");
  // Owners' firewall rules name the sets, so those names, and this length, must not change.
  if (format !== "nginx") return whole.slice(0, 100);
  const end = `_${fingerprint(whole).toString(16)}`;
  return whole.length > MAX_NGINX_NAME ? whole.slice(0, MAX_NGINX_NAME - end.length) + end : whole;
}

function json(list: RangeList): string {
  const { names, crawlers, feeds, prefixes } = list;
  const caveats = Object.fromEntries(CAVEAT_NAMES.map((name) => [name, list[name]]));
  const feedIds = feeds.map(({ id }) => id);
  return JSON.stringify({ names, crawlers, feeds: feedIds, ...caveats, prefixes: prefixes.map(prefixEntry) });
}

/** The inside of a `geo` block, so that the owner chooses the variable and the address that it goes by. */
function nginxGeo(list: RangeList): string {
  return linesOf([
    ...commentsOn(list),
    `# Use: geo $${identifierOf(list.names, "nginx")} { default 0; include THIS_FILE; }`,
    ...list.prefixes.map((prefix) => `${prefix} 1;`),
  ]);
}

/** `nft -f` applies a file as one transaction, so the sets are never seen empty, and nothing else is touched. */
function nftables(list: RangeList): string {
  const table = `inet ${list.table}`;
  const sets = list.families.flatMap((family) => {
    const set = `${table} ${identifierOf(list.names, "nft")}_v${family}`;
    const elements = list.prefixes.filter((prefix) => familyOf(prefix) === family);
    return [
      `add set ${set} { type ipv${family}_addr; flags interval; }`,
      `flush set ${set}`,
      ...(elements.length ? [`add element ${set} {\n  ${elements.join(",\n  ")}\n}`] : []),
    ];
  });
  return linesOf([...commentsOn(list), `add table ${table}`, ...sets]);
}

/** Cloudflare's import takes an address and a description on each line, with no heading and no comments. */
function cloudflareList({ names, prefixes }: RangeList): string {
  const description = `crawlgate ${names.join(" ")}`.slice(0, 100);
  return linesOf(prefixes.map((prefix) => `${prefix},${description}`));
}

function commentsOn(list: RangeList): string[] {
  return [
    `# From crawlgate: the addresses of ${list.names.join(", ")}`,
    ...caveatsIn(list).map(({ words, ids }) => `# ${words}: ${ids.join(", ")}`),
  ];
}

function linesOf(lines: readonly string[]): string {
  return lines.length ? `${lines.join("\n")}\n` : "";
}
