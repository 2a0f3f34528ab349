import { grouped, increase } from "../../core/collections.ts";

export const STATUS_CLASSES = ["2xx", "3xx", "4xx", "5xx"] as const;
export type StatusClass = (typeof STATUS_CLASSES)[number];

/** Requests that claimed a crawler. The first three are verdicts and add up to the whole. */
const NO_FIGURES = {
  verified: 0,
  unverified: 0,
  spoofed: 0,
  /** Answered 403 or 503. */
  refused: 0,
  /** Would have been refused or slowed, outside monitor mode. */
  wouldRefuse: 0,
  /** Answered 429 by a rate limit. */
  throttled: 0,
  /** Fetched by the real crawler, though robots.txt had told it not to. */
  disallowed: 0,
  /** The same for claims of a crawler that cannot be verified. */
  disallowedClaims: 0,
  /** The unverified ones that came from a trusted address. */
  trusted: 0,
};
type Figure = keyof typeof NO_FIGURES;
export const FIGURES = Object.keys(NO_FIGURES) as Figure[];

export interface Counts extends Record<Figure, number> {
  /** What the real crawler was answered. For a crawler with no check, what every claim of it was. */
  statuses: Record<StatusClass, number>;
}

export function noCounts(): Counts {
  return { ...NO_FIGURES, statuses: { "2xx": 0, "3xx": 0, "4xx": 0, "5xx": 0 } };
}

/** A figure that is absent, as in what format 1 stored, counts as 0. */
export function sumCounts(all: readonly Partial<Counts>[]): Counts {
  const sum = noCounts();
  for (const counts of all) {
    for (const figure of FIGURES) sum[figure] += counts[figure] ?? 0;
    for (const status of STATUS_CLASSES) sum.statuses[status] += counts.statuses?.[status] ?? 0;
  }
  return sum;
}

export function claimsIn({
  verified,
  unverified,
  spoofed,
}: Pick<Counts, "verified" | "unverified" | "spoofed">): number {
  return verified + unverified + spoofed;
}

export function statusClassOf(status: number): StatusClass | undefined {
  return STATUS_CLASSES[Math.floor(status / 100) - 2];
}

type ByName<T> = readonly (readonly [name: string, value: T])[];

/** The traffic of some span of time, in lists of bounded length. Format 1 has only the first three. */
export type Tally = Readonly<{
  crawlers: ByName<Partial<Counts>>;
  /** What verified crawlers fetched, as host and path. */
  paths: Ranking;
  /** When each host last saw a crawler. */
  hosts: ByName<number>;
  pathsByCrawler?: ByName<Ranking>;
  disallowedByCrawler?: ByName<readonly DisallowedLine[]>;
  /** The tokens of bots that nobody has catalogued. */
  unknown?: Ranking;
  /** People's visits, by the company that sent them. */
  visits?: ByName<number>;
}>;

/** A line of robots.txt that a crawler went against. */
export type DisallowedLine = Readonly<{
  host: string;
  /** As in `Disallow: /private/`. */
  line: string;
  requests: number;
  /** A few of the paths that it fetched. */
  samples: readonly string[];
}>;

/** What only claims to be a crawler is recorded under a name of its own, so that it is never held against the real one. */
export function recordNameOf({
  crawler,
  isOnlyClaimed,
}: Readonly<{ crawler: string; isOnlyClaimed?: boolean }>): string {
  return isOnlyClaimed ? CLAIMED + crawler : crawler;
}
export const CLAIMED = "claimed:";

export const NO_TALLY: Tally = { crawlers: [], paths: [], hosts: [] };

export const MAX_LISTED = {
  paths: 100,
  pathsOfCrawler: 40,
  hosts: 50,
  unknown: 100,
  lines: 10,
  samples: 5,
} as const;

export function sumTallies(tallies: readonly Tally[]): Required<Tally> & { crawlers: ByName<Counts> } {
  const crawlers = tallies.flatMap((tally) => tally.crawlers);
  const hosts = tallies.flatMap((tally) => tally.hosts);
  const visits = tallies.flatMap((tally) => tally.visits ?? []);
  const paths = tallies.map((tally) => tally.paths);
  const unknown = tallies.map((tally) => tally.unknown ?? []);
  const pathsByCrawler = tallies.flatMap((tally) => tally.pathsByCrawler ?? []);
  const disallowedByCrawler = tallies.flatMap((tally) => tally.disallowedByCrawler ?? []);
  return {
    crawlers: sumByName(crawlers, sumCounts),
    hosts: sumByName(hosts, (times) => Math.max(...times))
      .sort((a, b) => b[1] - a[1])
      .slice(0, MAX_LISTED.hosts),
    visits: sumByName(visits, (counts) => counts.reduce((sum, count) => sum + count)),
    paths: sumRankings(paths, MAX_LISTED.paths),
    unknown: sumRankings(unknown, MAX_LISTED.unknown),
    pathsByCrawler: sumByName(pathsByCrawler, (all) => sumRankings(all, MAX_LISTED.pathsOfCrawler)),
    disallowedByCrawler: sumByName(disallowedByCrawler, (all) => sumLines(all.flat())),
  };
}

export function sumByName<T, Sum>(entries: ByName<T>, sum: (values: T[]) => Sum): [string, Sum][] {
  const byName = grouped(entries, ([name]) => name);
  return [...byName].map(([name, named]) => [name, sum(named.map(([, value]) => value))]);
}

function sumLines(lines: readonly DisallowedLine[]): DisallowedLine[] {
  const byLine = new Map<string, DisallowedLine>();
  for (const each of lines) {
    const key = `${each.host} ${each.line}`;
    const { requests = 0, samples = [] } = byLine.get(key) ?? {};
    byLine.set(key, {
      ...each,
      requests: requests + each.requests,
      samples: [...new Set([...samples, ...each.samples])].slice(-MAX_LISTED.samples),
    });
  }
  return [...byLine.values()]
    .filter(({ requests }) => requests !== 0)
    .sort((a, b) => b.requests - a.requests)
    .slice(0, MAX_LISTED.lines);
}

/**
 * The most frequent of countless things, in a list of fixed length (the Space-Saving algorithm). `requests` were
 * counted for certain. `missed` is how many more it may have had before it entered the list.
 */
export type Ranking = readonly RankedItem[];
export type RankedItem = readonly [name: string, requests: number, missed?: number];

/**
 * Joins rankings, most frequent first. A newcomer to a full list is credited with what the last place has, so
 * it always gets in. Whatever makes up more than one part in `most` of the whole is then sure to stay.
 */
export function sumRankings(rankings: readonly Ranking[], most: number): Ranking {
  const joined = new Map<string, { requests: number; overLastPlaces: number }>();
  let lastPlaces = 0;
  for (const ranking of rankings) {
    // What a full list lacks may have been pushed out of it.
    const lastPlace = ranking.length === most ? Math.min(...ranking.map(atMost)) : 0;
    lastPlaces += lastPlace;
    for (const item of ranking) {
      const sum = joined.get(item[0]) ?? { requests: 0, overLastPlaces: 0 };
      sum.requests += item[1];
      sum.overLastPlaces += atMost(item) - lastPlace;
      joined.set(item[0], sum);
    }
  }
  const items: RankedItem[] = [];
  for (const [name, { requests, overLastPlaces }] of joined)
    items.push([name, requests, lastPlaces + overLastPlaces - requests]);
  const kept = items.sort((a, b) => atMost(b) - atMost(a) || b[1] - a[1]).slice(0, most);
  return kept.sort((a, b) => b[1] - a[1]);
}

/** Ranks names that each stand for one request. */
export function rankingOf(names: readonly string[], most: number): Ranking {
  const counts = new Map<string, number>();
  for (const name of names) increase(counts, name);
  return [...counts].sort((a, b) => b[1] - a[1]).slice(0, most);
}

function atMost([, requests, missed = 0]: RankedItem): number {
  return requests + missed;
}
