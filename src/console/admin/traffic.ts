import { parseAddress } from "../../core/address.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { isRefusal } from "../../core/engine.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { contains, parsePrefix } from "../../core/prefix.ts";
import type { ActivityRow } from "../../gate/counting/activity.ts";
import {
  type Counts,
  claimsIn,
  type DisallowedLine,
  type Ranking,
  sumByName,
  sumCounts,
  sumTallies,
} from "../../gate/counting/tally.ts";
import { SPANS, type Span, type TimedTally } from "../ledger/traffic-store.ts";
import { type Admin, type Installation, Problem } from "./admin.ts";
import { observeRobots } from "./served-robots.ts";
import { unquoted, urlSearch } from "./typed-url.ts";

const PERIODS = {
  "24h": { span: "hour", count: 24 },
  "7d": { span: "day", count: 7 },
  "30d": { span: "day", count: 30 },
  "90d": { span: "day", count: 90 },
} as const;
export type Period = keyof typeof PERIODS;

/** Counts over time, oldest first. */
export type Series = Readonly<{
  period: Period;
  span: Span;
  totals: Counts;
  series: readonly ({ readonly startsAt: number } & Counts)[];
}>;

export type FetchedPath = Readonly<{
  url: string;
  requests: number;
}>;

export interface Traffic extends Series {
  readonly crawlers: readonly ({ readonly id: string } & Counts)[];
  readonly paths: readonly FetchedPath[];
  /** Every host seen in the 90 days kept, whatever the period. */
  readonly hosts: readonly { readonly host: string; readonly lastSeen: number }[];
  /** Bots that nobody has catalogued. One that has since become an own crawler is left out. */
  readonly unknown: readonly { readonly token: string; readonly requests: number }[];
}

export function trafficOver(installation: Pick<Installation, "ledger">, period = "24h"): Traffic {
  const { history, traffic } = installation.ledger;
  const tallies = talliesOver(installation, period);
  const total = sumTallies(tallies.map(({ tally }) => tally));
  const { crawlers } = history.compiled(history.latestNumber()).catalogue;
  return {
    ...seriesOf(tallies, period),
    crawlers: total.crawlers
      .map(([id, counts]) => ({ id, ...sumCounts([counts]) }))
      .sort((a, b) => claimsIn(b) - claimsIn(a)),
    paths: fetchedPaths(total.paths),
    hosts: traffic.hosts().map(([host, lastSeen]) => ({ host, lastSeen })),
    unknown: sumByName(
      total.unknown.map((item) => [item[0].toLowerCase(), item]),
      (spellings) => ({
        token: spellings[0]?.[0] ?? "",
        requests: spellings.reduce((sum, item) => sum + item[1], 0),
      }),
    ).flatMap(([id, bot]) => (crawlers.has(id) ? [] : [bot])),
  };
}

function talliesOver({ ledger }: Pick<Installation, "ledger">, period: string): TimedTally[] {
  const { span, count } = PERIODS[periodNamed(period)];
  return ledger.traffic.latest(span, count);
}

/** The counts of all crawlers together, or of one. */
export function seriesOf(tallies: readonly TimedTally[], period: string, crawlerId?: string): Series {
  const series = tallies.map(({ startsAt, tally }) => ({
    startsAt,
    ...sumCounts(tally.crawlers.flatMap(([id, counts]) => ((crawlerId ?? id) === id ? [counts] : []))),
  }));
  const name = periodNamed(period);
  return { period: name, span: PERIODS[name].span, totals: sumCounts(series), series };
}

function fetchedPaths(ranking: Ranking): FetchedPath[] {
  return ranking.map(([url, requests]) => ({ url, requests }));
}

export type ActivityFilter = Readonly<{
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

export function activity(
  { ledger, platform }: Installation,
  { crawler, verdict, action, q = "", period }: ActivityFilter,
): ActivityRow[] {
  const isSought = activitySearch(q);
  return ledger.activity
    .rows(period ? periodStart(periodNamed(period), platform.now()) : 0)
    .filter(
      (row) =>
        (!crawler || row.crawler === crawler.toLowerCase()) &&
        (!verdict || row.verdict === verdict) &&
        (!action || hasAction(row, action)) &&
        isSought(row),
    );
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

function periodStart(period: Period, now: number): number {
  const { span, count } = PERIODS[period];
  const { length } = SPANS[span];
  return now - (now % length) - (count - 1) * length;
}

function periodNamed(name: string): Period {
  if (Object.hasOwn(PERIODS, name)) return name as Period;
  throw new Problem("bad-request", `The period must be one of: ${Object.keys(PERIODS).join(", ")}.`);
}

/** The ids of the crawlers that have come in 90 days, busiest first. One that only impostors have claimed has not come. */
export function crawlersSeen(admin: Admin): string[] {
  const counts = talliesOver(admin, "90d").flatMap(({ tally }) => tally.crawlers);
  return [
    ...new Set(counts.filter(([, { verified, unverified }]) => verified || unverified).map(([id]) => id)),
  ];
}

/** What one crawler has done on the site. */
export interface CrawlerReport extends Series {
  readonly id: string;
  readonly paths: readonly FetchedPath[];
  readonly disallowed: readonly DisallowedLine[];
  readonly robotsReads: readonly RobotsReadReport[];
}

export type RobotsReadReport = Readonly<{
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
  const tallies = talliesOver(admin, period);
  await observeRobots(admin);
  const total = sumTallies(tallies.map(({ tally }) => tally));
  return {
    id,
    ...seriesOf(tallies, period, id),
    paths: fetchedPaths(new Map(total.pathsByCrawler).get(id) ?? []),
    disallowed: new Map(total.disallowedByCrawler).get(id) ?? [],
    robotsReads: robotsReadsOf(admin, id),
  };
}

function robotsReadsOf({ ledger: { robots, history } }: Installation, id: string): RobotsReadReport[] {
  const linesOf = (revision: number, host: string): string =>
    new TextDecoder().decode(servedRobots(history.compiled(revision), host, new Uint8Array()).bytes);
  return [...robots.hosts].flatMap(([host, { reads, versions }]) => {
    const read = Object.hasOwn(reads, id) ? reads[id] : undefined;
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
