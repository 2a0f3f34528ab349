import { increase, remember } from "../../core/collections.ts";
import type { SiteAnswer } from "../../core/known-url.ts";
import type { AllowanceUse, Limiter } from "../../core/limiter.ts";
import { messageOf, type Platform, type Tasks } from "../../core/platform.ts";
import { MINUTE, SECOND, sleep, within } from "../../core/time.ts";
import { type ActivityRow, activityKeyOf, keptActivity, ROOM } from "./activity.ts";
import {
  type Counts,
  MAX_LISTED,
  noCounts,
  type Ranking,
  rankingOf,
  sumRankings,
  type Tally,
} from "./tally.ts";

/** What an isolate tells the ledger. */
export type Batch = Readonly<{
  tally: Tally;
  activity: readonly ActivityRow[];
  /** In the order in which they were answered. */
  fetches: readonly (CrawlerFetch | RobotsRead)[];
  allowances: readonly AllowanceUse[];
  arrivals: readonly (readonly [host: string, Arrivals])[];
  homePages?: readonly HomePage[];
  /** How many requests of any kind the isolate has had. */
  requests?: number;
}>;

/** The start of a home page, as the site sent it for a verified search engine. */
export type HomePage = Readonly<{
  url: string;
  headers: readonly [string, string][];
  bytes: Uint8Array;
  /** It was a 304, which can show a `noindex` and never that there is none. */
  isHeaderOnly?: boolean;
}>;

/** How real crawlers' requests reached a host: from their own addresses, or forwarded from them by a stranger. */
export interface Arrivals {
  direct: number;
  forwarded: number;
}

export type BatchReply = Readonly<{
  /** The allowances that all isolates together have used up, each with when it is free again. */
  exhausted: readonly (readonly [key: string, until: number])[];
  /** How long to keep the next batch back, if the ledger is busy or near a quota. */
  pauseMs: number;
}>;

/** A crawler's request for anything but robots.txt, and what it got. */
export type CrawlerFetch = Readonly<{
  crawler: string;
  at: number;
  /** The scheme and authority, as in `https://example.com`. */
  origin: string;
  host: string;
  /** The canonical path and query. */
  target: string;
  status: number;
  /** Absent when crawlgate refused the request. */
  answer?: SiteAnswer;
  copyDigest?: string;
  /** Nothing could prove or disprove the claim. Such a fetch is only held against robots.txt. */
  isOnlyClaimed?: boolean;
}>;

/** A crawler was given robots.txt. */
export type RobotsRead = Readonly<{
  crawler: string;
  at: number;
  host: string;
  isOnlyClaimed?: boolean;
  /** The policy's revision in the isolate that served it. */
  revision: number;
  /** The file as it was served. Absent after a 304. */
  file?: Uint8Array;
  /** The site's own file, if the policy's lines were merged into it. */
  own?: Uint8Array;
  /** The answer was an error, so the crawler keeps the file that it had. */
  hasFailed?: boolean;
  /** Why the policy's lines could not be merged into it, if they could not. */
  unmerged?: string;
}>;

export type SendBatch = (batch: Batch) => Promise<BatchReply>;

const FLUSH_AFTER_MS = 10 * SECOND;
const FLUSH_TIME_LIMIT_MS = 5 * SECOND;
const MAX_PAUSE_MS = 5 * MINUTE;
/** A batch with this many fetches goes at once. During a pause, further ones are counted but not described. */
const MAX_FETCHES = 1000;
const MAX_HOME_PAGES = 10;
/** When the cron or an owner calls the ledger anyway, so many requests are worth a batch of their own. */
const REQUESTS_WORTH_A_BATCH = 100;
const MAX_ROBOTS_BYTES = 2_000_000;

/** What has been counted since the last batch. */
class Pending {
  readonly crawlers = new Map<string, Counts>();
  readonly hosts = new Map<string, number>();
  readonly arrivals = new Map<string, Arrivals>();
  readonly visits = new Map<string, number>();
  readonly fetches: (CrawlerFetch | RobotsRead)[] = [];
  readonly homePages: HomePage[] = [];
  activity = new Map<string, ActivityRow>();
  robotsBytes = 0;
  unknown: Ranking = [];
  readonly unranked: string[] = [];

  get isFull(): boolean {
    return this.fetches.length >= MAX_FETCHES || this.robotsBytes >= MAX_ROBOTS_BYTES;
  }

  rankUnknown(): void {
    const latest = rankingOf(this.unranked.splice(0), MAX_LISTED.unknown);
    this.unknown = sumRankings([this.unknown, latest], MAX_LISTED.unknown);
  }
}

/** Counts in the isolate's memory, within fixed bounds, and hands the counts on in batches. */
export class Counter {
  /** It rides on the next batch, and never causes one. */
  requests = 0;
  readonly #send: SendBatch;
  readonly #limiter: Limiter;
  readonly #platform: Platform;
  #pending = new Pending();
  /** A time rather than a flag, since a pending flush dies with the request that carries it. */
  #flushPendingUntil = 0;
  #pausedUntil = 0;
  #failures = 0;

  constructor(send: SendBatch, limiter: Limiter, platform: Platform) {
    this.#send = send;
    this.#limiter = limiter;
    this.#platform = platform;
  }

  /** A crawler's counts in the next batch, for the caller to add to. */
  countsOf(crawler: string, host: string, tasks: Tasks): Counts {
    const { hosts, crawlers } = this.#pending;
    if (hosts.size < MAX_LISTED.hosts || hosts.has(host)) hosts.set(host, this.#platform.now());
    this.#flushLater(tasks);
    return remember(crawlers, crawler, noCounts);
  }

  addArrival(host: string, way: keyof Arrivals): void {
    const { hosts, arrivals } = this.#pending;
    if (hosts.has(host)) remember(arrivals, host, () => ({ direct: 0, forwarded: 0 }))[way]++;
  }

  addActivity(row: Omit<ActivityRow, "count">): void {
    const { activity } = this.#pending;
    const key = activityKeyOf(row);
    activity.set(key, { ...row, count: (activity.get(key)?.count ?? 0) + 1 });
    if (activity.size <= 3 * ROOM) return;
    const kept = keptActivity([...activity.values()]);
    this.#pending.activity = new Map(kept.map((each) => [activityKeyOf(each), each]));
  }

  addFetch(fetch: CrawlerFetch | RobotsRead, tasks: Tasks): void {
    const pending = this.#pending;
    if (pending.isFull) return;
    pending.fetches.push(fetch);
    if ("file" in fetch) pending.robotsBytes += (fetch.file?.length ?? 0) + (fetch.own?.length ?? 0);
    if (pending.isFull && this.#platform.now() >= this.#pausedUntil) tasks.waitUntil(this.flush());
    else this.#flushLater(tasks);
  }

  addHomePage(page: HomePage, tasks: Tasks): void {
    if (this.#pending.homePages.length < MAX_HOME_PAGES) this.#pending.homePages.push(page);
    this.#flushLater(tasks);
  }

  addVisit(company: string, tasks: Tasks): void {
    increase(this.#pending.visits, company);
    this.#flushLater(tasks);
  }

  addUnknownBot(token: string, tasks: Tasks): void {
    if (this.#pending.unranked.push(token) >= MAX_FETCHES) this.#pending.rankUnknown();
    this.#flushLater(tasks);
  }

  /** Never rejects. A batch that cannot be delivered is lost, which is one reason that counts are approximate. */
  async flush(): Promise<void> {
    const batch = this.#takeBatch();
    if (!batch) return;
    try {
      const reply = await within(FLUSH_TIME_LIMIT_MS, () => this.#send(batch));
      this.#limiter.learn(reply.exhausted);
      this.#failures = 0;
      this.#pause(reply.pauseMs);
    } catch (error) {
      this.#platform.log("traffic-lost", { error: messageOf(error) });
      this.#pause(FLUSH_AFTER_MS * 2 ** this.#failures++);
    }
  }

  #pause(ms: number): void {
    this.#pausedUntil = this.#platform.now() + Math.min(ms, MAX_PAUSE_MS);
  }

  /** A request can keep work alive for only 30 seconds, so after a pause it is a later one that carries the flush. */
  #flushLater(tasks: Tasks): void {
    const now = this.#platform.now();
    if (now < this.#flushPendingUntil || now + FLUSH_AFTER_MS < this.#pausedUntil) return;
    this.#flushPendingUntil = now + 3 * FLUSH_AFTER_MS;
    tasks.waitUntil(
      sleep(FLUSH_AFTER_MS).then(() => {
        this.#flushPendingUntil = 0;
        return this.flush();
      }),
    );
  }

  #takeBatch(): Batch | undefined {
    this.#pending.rankUnknown();
    const { crawlers, hosts, unknown, visits, activity, fetches, arrivals, homePages } = this.#pending;
    const { requests } = this;
    const news = crawlers.size + fetches.length + unknown.length + homePages.length + visits.size;
    if (news === 0 && requests < REQUESTS_WORTH_A_BATCH) return undefined;
    this.#pending = new Pending();
    this.requests = 0;
    return {
      tally: { crawlers: [...crawlers], paths: [], hosts: [...hosts], unknown, visits: [...visits] },
      activity: [...activity.values()],
      allowances: this.#limiter.report(),
      arrivals: [...arrivals],
      fetches,
      homePages,
      requests,
    };
  }
}
