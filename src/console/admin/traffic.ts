import { BYTE_ORDER_MARK, csvRow } from "../../analysis/csv.ts";
import { parseAddress } from "../../core/address.ts";
import { grouped } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { isRefusal } from "../../core/engine.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { contains, parsePrefix } from "../../core/prefix.ts";
import { DAY } from "../../core/time.ts";
import type { ActivityRow } from "../../gate/counting/activity.ts";
import type { Counts, DisallowedLine, Ranking, Tally } from "../../gate/counting/tally.ts";
import { CLAIMED, claimsIn, FIGURES, NO_TALLY, sumCounts, sumTallies } from "../../gate/counting/tally.ts";
import type { Span, TimedTally } from "../ledger/traffic-store.ts";
import { type Admin, type Installation, Problem, type Records } from "./admin.ts";
import { endOfPeriod, type Period, periodBefore, periodNamed } from "./period.ts";
import { observeRobots } from "./served-robots.ts";
import { unquoted, urlSearch } from "./typed-url.ts";

/** Counts over time, oldest first. */
export type Series = Readonly<{
  period: string;
  span: Span;
  totals: Counts;
  /** The totals of the period before, or `null` if crawlgate did not count through all of it. */
  previous: Counts | null;
  series: readonly ({ readonly startsAt: number } & Counts)[];
}>;

export type FetchedPath = Readonly<{ url: string; requests: number }>;

export interface Traffic extends Series {
  readonly crawlers: readonly ({ readonly id: string } & Counts)[];
  readonly paths: readonly FetchedPath[];
  /** Every host seen in the 90 days kept, whatever the period. */
  readonly hosts: readonly { readonly host: string; readonly lastSeen: number }[];
  /** Bots that nobody has catalogued. One that has since become an own crawler is left out. */
  readonly unknown: readonly { readonly token: string; readonly requests: number }[];
}

export function trafficOver(installation: Records, period = "24h"): Traffic {
  const { history, traffic } = installation.ledger;
  const counted = countedOver(installation, period);
  const { total } = counted;
  const { crawlers } = history.compiled().catalogue;
  const uncatalogued = total.unknown.filter(([token]) => !crawlers.has(token.toLowerCase()));
  return {
    ...seriesOf(counted),
    crawlers: total.crawlers
      .map(([id, counts]) => ({ id, ...sumCounts([counts]) }))
      .sort((a, b) => claimsIn(b) - claimsIn(a)),
    paths: fetchedPaths(total.paths),
    hosts: traffic.hosts().map(([host, lastSeen]) => ({ host, lastSeen })),
    unknown: [...grouped(uncatalogued, ([token]) => token.toLowerCase()).values()].map((spellings) => ({
      token: spellings[0]?.[0] ?? "",
      requests: spellings.reduce((sum, [, requests]) => sum + requests, 0),
    })),
  };
}

type Counted = Readonly<{
  period: Period;
  tallies: readonly TimedTally[];
  total: ReturnType<typeof sumTallies>;
  /** Absent if crawlgate did not count through all of the period before. */
  before?: ReturnType<typeof sumTallies>;
}>;

export function countedOver({ ledger: { traffic }, platform }: Records, name: string): Counted {
  const period = periodNamed(name, platform.now());
  const earlier = periodBefore(period, platform.now());
  const talliesOf = ({ span, from, count }: Period): TimedTally[] => traffic.from(span, from, count);
  const tallies = talliesOf(period);
  const firstCounted = Math.min(traffic.earliest(period.span), traffic.earliest("day") + DAY);
  const countsOnly = ({ tally: { crawlers, visits } }: TimedTally): Tally => ({
    ...NO_TALLY,
    crawlers,
    visits,
  });
  const before = firstCounted <= earlier.from ? sumTallies(talliesOf(earlier).map(countsOnly)) : undefined;
  return { period, tallies, total: sumTallies(tallies.map(({ tally }) => tally)), before };
}

/** The counts of all crawlers together, or of one. */
export function countsIn({ crawlers }: Tally, crawlerId?: string): Counts {
  return sumCounts(crawlers.flatMap(([id, counts]) => ((crawlerId ?? id) === id ? [counts] : [])));
}

export function countsOver(tallies: readonly TimedTally[], crawlerId?: string): Counts {
  return sumCounts(tallies.map(({ tally }) => countsIn(tally, crawlerId)));
}

function seriesOf({ period: { name, span }, tallies, before }: Counted, crawlerId?: string): Series {
  const series = tallies.map(({ startsAt, tally }) => ({ startsAt, ...countsIn(tally, crawlerId) }));
  const previous = before ? countsIn(before, crawlerId) : null;
  return { period: name, span, totals: sumCounts(series), previous, series };
}

/** A row for each day and crawler, and for each day and company that sent visits. */
export function* trafficAsCsv(installation: Records, period = "30d"): Generator<string> {
  const { crawlers } = installation.ledger.history.compiled().catalogue;
  const days = grouped(countedOver(installation, period).tallies, ({ startsAt }) =>
    new Date(startsAt).toISOString().slice(0, 10),
  );
  yield `${BYTE_ORDER_MARK}${csvRow(["day", "crawler", "company", "purpose", ...FIGURES, "visits"])}\r\n`;
  for (const [day, tallies] of days) {
    const total = sumTallies(tallies.map(({ tally }) => tally));
    for (const [id, stored] of total.crawlers) {
      const [crawler, counts] = [crawlers.get(id), sumCounts([stored])];
      yield `${csvRow([day, id, crawler?.operator.name ?? "", crawler?.purpose ?? "", ...FIGURES.map((name) => counts[name]), ""])}\r\n`;
    }
    for (const [company, visits] of total.visits)
      yield `${csvRow([day, "", company, "", ...FIGURES.map(() => ""), visits])}\r\n`;
  }
}

function fetchedPaths(ranking: Ranking): FetchedPath[] {
  return ranking.map(([url, requests]) => ({ url, requests }));
}

type ActivityFilter = Readonly<{
  crawler?: string;
  verdict?: string;
  /**
   * What enforce mode does: `block`, `defer`, `throttle` or `pass`. Or `refused`: what got a 403 or a 503.
   * Or `would-refuse`: what monitor mode let through.
   */
  action?: string;
  /** Text to find in the address, network, URL or user agent. Or a range that holds the address. */
  q?: string;
  /** Count only the requests of this period of `trafficOver`. */
  period?: string;
}>;

export function activity({ ledger, platform }: Installation, filter: ActivityFilter): ActivityRow[] {
  const { crawler, verdict, action, q = "", period } = filter;
  const within = period ? periodNamed(period, platform.now()) : undefined;
  return ledger.activity
    .rows(within?.from)
    .filter((row) => !within || row.at < endOfPeriod(within))
    .filter((row) => !crawler || row.crawler === crawler.toLowerCase())
    .filter((row) => !verdict || row.verdict === verdict)
    .filter((row) => !action || hasAction(row, action))
    .filter(activitySearch(q));
}

function hasAction({ action, enforcedAction }: ActivityRow, wanted: string): boolean {
  if (wanted === "refused") return isRefusal(action);
  if (wanted === "would-refuse") return action === "pass" && enforcedAction !== "pass";
  return enforcedAction === wanted;
}

function activitySearch(typed: string): (row: ActivityRow) => boolean {
  const text = unquoted(typed);
  const range = parsePrefix(text);
  // A row keeps no query, so that of a pasted URL must not count.
  const isSought = urlSearch(text.replace(/(?<=.)\?.*/, ""));
  return ({ address = "", network, host, path, userAgent }) =>
    [network, userAgent].join("\n").toLowerCase().includes(text.toLowerCase()) ||
    isSought(host + path, mediaTypeByName(path)) ||
    isSought(address) ||
    (range !== undefined && contains(range, parseAddress(address) ?? []));
}

/** The ids of the crawlers that have come in 90 days, busiest first. One that only impostors have claimed has not come. */
export function crawlersSeen(admin: Admin): string[] {
  const counts = admin.ledger.traffic.latest("day", 90).flatMap(({ tally }) => tally.crawlers);
  const came = counts.filter(([, { verified, unverified }]) => verified || unverified);
  return [...new Set(came.map(([id]) => id))];
}

/** What one crawler has done on the site. */
export interface CrawlerReport extends Series {
  readonly id: string;
  readonly paths: readonly FetchedPath[];
  readonly disallowed: readonly DisallowedLine[];
  readonly disallowedClaims: readonly DisallowedLine[];
  readonly robotsReads: readonly RobotsReadReport[];
}

type RobotsReadReport = Readonly<{
  host: string;
  at: number;
  /** What it read then still holds: neither the site's file nor the policy's lines have changed since. */
  isCurrent: boolean;
}>;

export function crawlerNamed({ catalogue }: CompiledPolicy, id: string): Crawler {
  const crawler = catalogue.crawlers.get(id.toLowerCase());
  if (!crawler) throw new Problem("not-found", "There is no such crawler.");
  return crawler;
}

export async function crawlerReport(admin: Admin, { id }: Crawler, period = "7d"): Promise<CrawlerReport> {
  const counted = countedOver(admin, period);
  await observeRobots(admin);
  const { total } = counted;
  const lines = new Map(total.disallowedByCrawler);
  return {
    id,
    ...seriesOf(counted, id),
    paths: fetchedPaths(new Map(total.pathsByCrawler).get(id) ?? []),
    disallowed: lines.get(id) ?? [],
    disallowedClaims: lines.get(CLAIMED + id) ?? [],
    robotsReads: robotsReadsOf(admin, id),
  };
}

function robotsReadsOf({ ledger: { robots, history } }: Installation, id: string): RobotsReadReport[] {
  const linesOf = (revision: number, host: string): string =>
    new TextDecoder().decode(servedRobots(history.compiled(revision), host, new Uint8Array()).bytes);
  return [...robots.hosts].flatMap(([host, { reads, versions }]) => {
    const read = Object.hasOwn(reads, id) ? reads[id] : reads[CLAIMED + id];
    if (!read) return [];
    const isCurrent =
      read.version === versions.at(-1) &&
      linesOf(read.revision, host) === linesOf(history.latestNumber(), host);
    return [{ host, at: read.at, isCurrent }];
  });
}

/** The dashboard's other pages under /crawlers. An owner may give a crawler one of these names. */
const OTHER_PAGES = ["feeds", "ranges", "unknown", "access"];

/** Where in the dashboard a crawler's own page is. */
export function crawlerPath(id: string): string {
  return `/crawlers/${OTHER_PAGES.includes(id) ? "named/" : ""}${encodeURIComponent(id)}`;
}
