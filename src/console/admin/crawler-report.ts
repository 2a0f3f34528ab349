import type { Crawler } from "../../core/crawlers/crawler.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { type DisallowedLine, sumTallies } from "../../gate/counting/tally.ts";
import type { Admin, Installation } from "./admin.ts";
import { Problem } from "./problem.ts";
import { observeRobots } from "./served-robots.ts";
import { type FetchedPath, fetchedPaths, type Series, seriesOf, talliesOver } from "./traffic.ts";

/** What one crawler has done on the site. */
export interface CrawlerReport extends Series {
  readonly id: string;
  readonly paths: readonly FetchedPath[];
  readonly disallowed: readonly DisallowedLine[];
  readonly robotsReads: readonly RobotsReadReport[];
}

export interface RobotsReadReport {
  readonly host: string;
  readonly at: number;
  /** What it read then still holds: neither the site's file nor the policy's lines have changed since. */
  readonly isCurrent: boolean;
}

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
