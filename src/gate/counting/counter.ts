import { remember } from "../../core/collections.ts";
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
  /** How many requests of any kind the isolate has had.  */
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

/** Counts in the isolate's memory, within fixed bounds, and hands the counts on in batches. */
export class Counter {
  /** It rides on the next batch, and never causes one. */
  requests = 0;
  readonly #send: SendBatch;
  readonly #limiter: Limiter;
  readonly #platform: Platform;
  readonly #crawlers = new Map<string, Counts>();
  readonly #hosts = new Map<string, number>();
  readonly #arrivals = new Map<string, Arrivals>();
  readonly #visits = new Map<string, number>();
  #activity = new Map<string, ActivityRow>();
  #fetches: (CrawlerFetch | RobotsRead)[] = [];
  #homePages: HomePage[] = [];
  #robotsBytes = 0;
  #unknown: Ranking = [];
  #unranked: string[] = [];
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
    const now = this.#platform.now();
    if (this.#hosts.size < MAX_LISTED.hosts || this.#hosts.has(host)) this.#hosts.set(host, now);
    this.#flushLater(now, tasks);
    return remember(this.#crawlers, crawler, noCounts);
  }

  addArrival(host: string, way: keyof Arrivals): void {
    if (this.#hosts.has(host)) remember(this.#arrivals, host, () => ({ direct: 0, forwarded: 0 }))[way]++;
  }

  addActivity(row: Omit<ActivityRow, "count">): void {
    const key = activityKeyOf(row);
    this.#activity.set(key, { ...row, count: (this.#activity.get(key)?.count ?? 0) + 1 });
    if (this.#activity.size > 3 * ROOM)
      this.#activity = new Map(
        keptActivity([...this.#activity.values()]).map((kept) => [activityKeyOf(kept), kept]),
      );
  }

  addFetch(fetch: CrawlerFetch | RobotsRead, tasks: Tasks): void {
    if (this.#isFull) return;
    this.#fetches.push(fetch);
    if ("file" in fetch) this.#robotsBytes += (fetch.file?.length ?? 0) + (fetch.own?.length ?? 0);
    const now = this.#platform.now();
    if (this.#isFull && now >= this.#pausedUntil) tasks.waitUntil(this.flush());
    else this.#flushLater(now, tasks);
  }

  addHomePage(page: HomePage, tasks: Tasks): void {
    if (this.#homePages.length < MAX_HOME_PAGES) this.#homePages.push(page);
    this.#flushLater(this.#platform.now(), tasks);
  }

  addVisit(company: string, tasks: Tasks): void {
    this.#visits.set(company, (this.#visits.get(company) ?? 0) + 1);
    this.#flushLater(this.#platform.now(), tasks);
  }

  addUnknownBot(token: string, tasks: Tasks): void {
    if (this.#unranked.push(token) >= MAX_FETCHES) this.#rankUnknown();
    this.#flushLater(this.#platform.now(), tasks);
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

  get #isFull(): boolean {
    return this.#fetches.length >= MAX_FETCHES || this.#robotsBytes >= MAX_ROBOTS_BYTES;
  }

  #pause(ms: number): void {
    this.#pausedUntil = this.#platform.now() + Math.min(ms, MAX_PAUSE_MS);
  }

  /** A request can keep work alive for only 30 seconds, so after a pause it is a later one that carries the flush. */
  #flushLater(now: number, tasks: Tasks): void {
    if (now < this.#flushPendingUntil || now + FLUSH_AFTER_MS < this.#pausedUntil) return;
    this.#flushPendingUntil = now + 3 * FLUSH_AFTER_MS;
    tasks.waitUntil(
      sleep(FLUSH_AFTER_MS).then(() => {
        this.#flushPendingUntil = 0;
        return this.flush();
      }),
    );
  }

  #rankUnknown(): void {
    this.#unknown = sumRankings(
      [this.#unknown, rankingOf(this.#unranked, MAX_LISTED.unknown)],
      MAX_LISTED.unknown,
    );
    this.#unranked = [];
  }

  #takeBatch(): Batch | undefined {
    this.#rankUnknown();
    const news =
      this.#crawlers.size +
      this.#fetches.length +
      this.#unknown.length +
      this.#homePages.length +
      this.#visits.size;
    if (news === 0 && this.requests < REQUESTS_WORTH_A_BATCH) return undefined;
    const batch: Batch = {
      tally: {
        crawlers: [...this.#crawlers],
        paths: [],
        hosts: [...this.#hosts],
        unknown: this.#unknown,
        visits: [...this.#visits],
      },
      activity: [...this.#activity.values()],
      fetches: this.#fetches,
      allowances: this.#limiter.report(),
      arrivals: [...this.#arrivals],
      homePages: this.#homePages,
      requests: this.requests,
    };
    for (const map of [this.#crawlers, this.#hosts, this.#activity, this.#arrivals, this.#visits])
      map.clear();
    [this.#fetches, this.#robotsBytes, this.#unknown] = [[], 0, []];
    [this.#homePages, this.requests] = [[], 0];
    return batch;
  }
}
