import { type RobotsFiles, robotsUnder } from "../../analysis/site-robots.ts";
import { BoundedMap, remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { isRobotsTxt, type Location, withoutWww } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { DAY } from "../../core/time.ts";
import { clip, count, series } from "../../core/words.ts";
import { detached } from "./formats/fields.ts";

export type GivenRobots = Readonly<{
  bytes: Uint8Array;
  /** The host that serves the file, or empty to apply it to every host of the log. */
  host: string;
  /** Since when the file has been as it is. Without it, that is taken to be long before the log starts. */
  since: number | undefined;
}>;

/** `line` is its number in the site's file, or `null` if the policy adds it. */
type RobotsLine = Readonly<{ line: number | null; text: string }>;

/** A line of robots.txt, and one crawler's fetches that it forbids. */
type BrokenLine = RobotsLine & { requests: number; readonly paths: string[] };

interface Fetches {
  /** `firstDay` has the times of fetches in the file's first day, which count only if the crawler had read it by then. */
  readonly lines: Map<string, BrokenLine & { firstDay: number[]; last?: { time: number; path: string } }>;
  firstReadAt: number;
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

const MAX_PATHS = 3;
const MAX_HOSTS = 16;
const MAX_LINES_SHOWN = 5;

/** Counts the fetches of verified crawlers that the served robots.txt forbids. The log may be in any order. */
export class DisallowedFetches {
  readonly #site: GivenRobots;
  /** The first few hosts whose requests were checked. */
  readonly #hosts = new Set<string>();
  readonly #leftOut = { otherHost: 0, noTime: 0, noPath: 0 };
  readonly #policy: CompiledPolicy;
  readonly #byHost = new BoundedMap<string, RobotsFiles>(MAX_HOSTS * 16);
  readonly #byCrawler = new Map<Crawler, Fetches>();

  constructor(site: GivenRobots, policy: CompiledPolicy) {
    this.#site = site;
    this.#policy = policy;
  }

  /** `location` is absent when the log has no path for the request. */
  add(crawler: Crawler, location: Location | undefined, time: number | undefined): void {
    const { host, since } = this.#site;
    if (!location) this.#leftOut.noPath++;
    else if (host && withoutWww(location.host) !== withoutWww(host)) this.#leftOut.otherHost++;
    else if (since === undefined) this.#check(crawler, location, Number.POSITIVE_INFINITY);
    else if (time === undefined) this.#leftOut.noTime++;
    else if (time >= since) this.#check(crawler, location, time - since);
  }

  report(): RobotsReport {
    const crawlers = [...this.#byCrawler].flatMap(([{ id, ignoresRobots = false }, fetches]) => {
      const lines = brokenLinesOf(fetches);
      const disallowed = lines.reduce((sum, { requests }) => sum + requests, 0);
      return disallowed ? [{ crawler: id, disallowed, ignoresRobots, lines }] : [];
    });
    crawlers.sort((a, b) => b.disallowed - a.disallowed || (a.crawler < b.crawler ? -1 : 1));
    const { since } = this.#site;
    const assumption =
      since === undefined
        ? "This assumes that the same robots.txt was served from a day before the log starts. If a line is newer, or the policy is a draft, the crawler broke no rule: give the time of the last change with --robots-since."
        : `This counts from 24 hours after ${new Date(since).toISOString()}, or from when the crawler next fetched robots.txt if that was sooner.`;
    return { assumption, crawlers };
  }

  *warnings(): Generator<string> {
    const notApplied = (amount: number, reason: string): string =>
      `robots.txt was not applied to ${count(amount, "request")} of real crawlers ${reason}.`;
    if (this.#hosts.size > 1)
      yield `The one robots.txt was applied to ${series([...this.#hosts])}, though each host has its own. Choose one with --host.`;
    const { otherHost, noTime, noPath } = this.#leftOut;
    if (otherHost) yield notApplied(otherHost, `for hosts other than ${this.#site.host}`);
    if (noTime) yield notApplied(noTime, "with no time to compare with --robots-since");
    if (noPath) yield notApplied(noPath, "with no path in the log");
  }

  /** `time` is counted from when the file became as it is. */
  #check(crawler: Crawler, location: Location, time: number): void {
    const fetches = remember(this.#byCrawler, crawler, () => ({ lines: new Map(), firstReadAt: Infinity }));
    if (isRobotsTxt(location)) {
      fetches.firstReadAt = Math.min(fetches.firstReadAt, time);
      return;
    }
    const forbidding = this.#forbiddingLine(crawler, location);
    if (!forbidding) return;
    const key = `${forbidding.line} ${forbidding.text}`;
    const line = remember(fetches.lines, key, () => ({
      ...forbidding,
      requests: 0,
      paths: [],
      firstDay: [],
    }));
    const path = detached(clip(location.target, 200));
    if (time < DAY) {
      line.firstDay.push(time);
      if (time > (line.last?.time ?? -1)) line.last = { time, path };
    } else {
      line.requests++;
      if (line.paths.length < MAX_PATHS && !line.paths.includes(path)) line.paths.push(path);
    }
  }

  #forbiddingLine(crawler: Crawler, { host, target }: Location): RobotsLine | undefined {
    const files = this.#byHost.get(host) ?? this.#serve(detached(host));
    const served = askRobots(files.served, crawler, target);
    if (served.isAllowed || !served.rule) return undefined;
    const own = askRobots(files.own, crawler, target);
    return own.rule && !own.isAllowed
      ? { line: own.rule.line, text: formatRule(own.rule) }
      : { line: null, text: formatRule(served.rule) };
  }

  #serve(host: string): RobotsFiles {
    if (host && this.#hosts.size < MAX_HOSTS) this.#hosts.add(withoutWww(host));
    return this.#byHost.set(host, robotsUnder(this.#policy, { host, bytes: this.#site.bytes }));
  }
}

/** The lines that a crawler broke, most often first. */
function brokenLinesOf({ lines, firstReadAt }: Fetches): BrokenLine[] {
  const counted = [...lines.values()].map(({ firstDay, last, ...line }) => ({
    ...line,
    requests: line.requests + firstDay.filter((time) => time >= firstReadAt).length,
    paths: line.paths.length === 0 && last ? [last.path] : line.paths,
  }));
  return counted.filter(({ requests }) => requests > 0).sort((a, b) => b.requests - a.requests);
}

export function formatRobotsReport(
  { assumption, crawlers }: RobotsReport,
  tokenOf: (id: string) => string,
): string[] {
  const fetches = (amount: number): string => count(amount, "fetch", "fetches");
  const body = crawlers.flatMap(({ crawler, disallowed, ignoresRobots, lines }) => [
    `${tokenOf(crawler)}, ${fetches(disallowed)}`,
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
