import { type RobotsFiles, robotsUnder } from "../../analysis/site-robots.ts";
import { BoundedMap, remember } from "../../core/collections.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { isRobotsTxt, type Location, withoutWww } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { DAY } from "../../core/time.ts";
import { clip, count } from "../../core/words.ts";
import { detached } from "./formats/fields.ts";

export type GivenRobots = Readonly<{
  bytes: Uint8Array;
  /** The host that serves the file, or empty to apply it to every host of the log. */
  host: string;
  /** Since when the file has been as it is. Without it, that is taken to be long before the log starts. */
  since: number | undefined;
}>;

/** A line of robots.txt, and one crawler's fetches that it forbids. */
export interface BrokenLine {
  /** Its number in the site's file, or `null` if the policy adds it. */
  readonly line: number | null;
  readonly text: string;
  requests: number;
  readonly paths: string[];
}

interface Fetches {
  readonly lines: Map<string, BrokenLine>;
  /** Those of the file's first day, which count only if the crawler had read it by then. */
  readonly firstDay: Map<BrokenLine, { readonly times: number[]; last: { time: number; path: string } }>;
  firstReadAt: number;
}

const MAX_PATHS = 3;
const MAX_HOSTS = 16;

/** Counts the fetches of verified crawlers that the served robots.txt forbids. The log may be in any order. */
export class DisallowedFetches {
  readonly site: GivenRobots;
  /** The first few hosts whose requests were checked. */
  readonly hosts = new Set<string>();
  readonly leftOut = { otherHost: 0, noTime: 0, noPath: 0 };
  readonly #policy: CompiledPolicy;
  readonly #byHost = new BoundedMap<string, RobotsFiles>(MAX_HOSTS * 16);
  readonly #byCrawler = new Map<string, Fetches>();

  constructor(site: GivenRobots, policy: CompiledPolicy) {
    this.site = site;
    this.#policy = policy;
  }

  /** `location` is absent when the log has no path for the request. */
  add(crawler: Crawler, location: Location | undefined, time: number | undefined): void {
    const { host, since } = this.site;
    if (!location) this.leftOut.noPath++;
    else if (host && withoutWww(location.host) !== withoutWww(host)) this.leftOut.otherHost++;
    else if (since === undefined) this.#check(crawler, location, Number.POSITIVE_INFINITY);
    else if (time === undefined) this.leftOut.noTime++;
    else if (time >= since) this.#check(crawler, location, time - since);
  }

  /** The lines that a crawler broke, most often first. */
  linesBrokenBy(crawlerId: string): BrokenLine[] {
    const fetches = this.#byCrawler.get(crawlerId);
    if (!fetches) return [];
    const lines = [...fetches.lines.values()].map((line) => {
      const { times = [], last } = fetches.firstDay.get(line) ?? {};
      const afterReading = times.filter((time) => time >= fetches.firstReadAt).length;
      const paths = line.paths.length === 0 && last ? [last.path] : line.paths;
      return { ...line, requests: line.requests + afterReading, paths };
    });
    return lines.filter(({ requests }) => requests > 0).sort((a, b) => b.requests - a.requests);
  }

  /** `time` is counted from when the file became as it is. */
  #check(crawler: Crawler, location: Location, time: number): void {
    const fetches = remember(this.#byCrawler, crawler.id, () => ({
      lines: new Map(),
      firstDay: new Map(),
      firstReadAt: Number.POSITIVE_INFINITY,
    }));
    if (isRobotsTxt(location)) {
      fetches.firstReadAt = Math.min(fetches.firstReadAt, time);
      return;
    }
    const forbidding = this.#forbiddingLine(crawler, location);
    if (!forbidding) return;
    const key = `${forbidding.line} ${forbidding.text}`;
    const line = remember(fetches.lines, key, () => ({ ...forbidding, requests: 0, paths: [] }));
    const path = detached(clip(location.target, 200));
    if (time >= DAY) {
      line.requests++;
      if (line.paths.length < MAX_PATHS && !line.paths.includes(path)) line.paths.push(path);
      return;
    }
    const firstDay = remember(fetches.firstDay, line, () => ({ times: [], last: { time, path } }));
    firstDay.times.push(time);
    if (time > firstDay.last.time) firstDay.last = { time, path };
  }

  #forbiddingLine(
    crawler: Crawler,
    { host, target }: Location,
  ): Pick<BrokenLine, "line" | "text"> | undefined {
    const files = this.#byHost.get(host) ?? this.#serve(detached(host));
    const served = askRobots(files.served, crawler, target);
    if (served.isAllowed || !served.rule) return undefined;
    const own = askRobots(files.own, crawler, target);
    return own.rule && !own.isAllowed
      ? { line: own.rule.line, text: formatRule(own.rule) }
      : { line: null, text: formatRule(served.rule) };
  }

  #serve(host: string): RobotsFiles {
    if (host && this.hosts.size < MAX_HOSTS) this.hosts.add(withoutWww(host));
    return this.#byHost.set(host, robotsUnder(this.#policy, { host, bytes: this.site.bytes }));
  }
}

export type RobotsReport = Readonly<{
  /** What the counts take for granted about when the file held. */
  assumption: string;
  /** The crawlers that made a disallowed fetch, those with most first. */
  crawlers: readonly {
    readonly crawler: string;
    readonly disallowed: number;
    /** Its operator says, or it has been shown, that it may ignore robots.txt. */
    readonly ignoresRobots: boolean;
    readonly lines: readonly BrokenLine[];
  }[];
}>;

const MAX_LINES_SHOWN = 5;

export function robotsReportOf(fetches: DisallowedFetches, catalogue: Catalogue): RobotsReport {
  const crawlers = [...catalogue.crawlers.values()].flatMap(({ id, ignoresRobots = false }) => {
    const lines = fetches.linesBrokenBy(id);
    const disallowed = lines.reduce((sum, { requests }) => sum + requests, 0);
    return disallowed ? [{ crawler: id, disallowed, ignoresRobots, lines }] : [];
  });
  const { since } = fetches.site;
  const assumption =
    since === undefined
      ? "This assumes that the same robots.txt was served from a day before the log starts. If a line is newer, or the policy is a draft, the crawler broke no rule: give the time of the last change with --robots-since."
      : `This counts from 24 hours after ${new Date(since).toISOString()}, or from when the crawler next fetched robots.txt if that was sooner.`;
  return { assumption, crawlers: crawlers.sort((a, b) => b.disallowed - a.disallowed) };
}

export function formatRobotsReport({ assumption, crawlers }: RobotsReport, catalogue: Catalogue): string[] {
  const fetches = (amount: number): string => count(amount, "fetch", "fetches");
  const body = crawlers.flatMap(({ crawler, disallowed, ignoresRobots, lines }) => [
    `${catalogue.crawlers.get(crawler)?.token}, ${fetches(disallowed)}`,
    ...(ignoresRobots ? ["  Its operator says, or it has been shown, that it may ignore robots.txt."] : []),
    ...lines
      .slice(0, MAX_LINES_SHOWN)
      .flatMap(({ line, text, requests, paths }) => [
        `  ${fetches(requests)} against ${line === null ? "a line that the policy adds" : `line ${line}`}, ${text}`,
        ...paths.map((path) => `    ${path}`),
      ]),
    ...(lines.length > MAX_LINES_SHOWN
      ? [`  and ${count(lines.length - MAX_LINES_SHOWN, "more line")}, which --json lists`]
      : []),
  ]);
  return [...(body.length ? body : ["None."]), assumption];
}
