import { messageOf, type Platform, type Tasks } from "../platform/platform.ts";
import { remember } from "../platform/remember.ts";
import { MINUTE, SECOND, sleep, within } from "../platform/time.ts";
import { type ActivityRow, keptActivity, keyOf, ROOM } from "./activity.ts";
import type { Arrivals, Batch, BatchReply, CrawlerFetch, RobotsRead } from "./batch.ts";
import { type Counts, noCounts } from "./counts.ts";
import type { Limiter } from "./limiter.ts";
import { type Ranking, rankingOf, sumRankings } from "./ranking.ts";
import { MOST } from "./tally.ts";

/** A ledger of the first release, which may still run for a few minutes after a deploy, gives no reply. */
export type SendBatch = (batch: Batch) => Promise<BatchReply | undefined>;

const FLUSH_AFTER_MS = 10 * SECOND;
const FLUSH_TIME_LIMIT_MS = 5 * SECOND;
const LONGEST_PAUSE_MS = 5 * MINUTE;
/** A batch with this many fetches goes at once. During a pause, further ones are counted but not described. */
const MOST_FETCHES = 1000;
const MOST_ROBOTS_BYTES = 2_000_000;

/** Counts in the isolate's memory, within fixed bounds, and hands the counts on in batches. It never sees a person. */
export class Counter {
  readonly #send: SendBatch;
  readonly #limiter: Limiter;
  readonly #platform: Platform;
  readonly #crawlers = new Map<string, Counts>();
  readonly #hosts = new Map<string, number>();
  readonly #arrivals = new Map<string, Arrivals>();
  #activity = new Map<string, ActivityRow>();
  #fetches: (CrawlerFetch | RobotsRead)[] = [];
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
    if (this.#hosts.size < MOST.hosts || this.#hosts.has(host)) this.#hosts.set(host, now);
    this.#flushLater(now, tasks);
    return remember(this.#crawlers, crawler, noCounts);
  }

  addArrival(host: string, way: keyof Arrivals): void {
    if (this.#hosts.has(host)) remember(this.#arrivals, host, () => ({ direct: 0, forwarded: 0 }))[way]++;
  }

  addActivity(row: Omit<ActivityRow, "count">): void {
    const key = keyOf(row);
    this.#activity.set(key, { ...row, count: (this.#activity.get(key)?.count ?? 0) + 1 });
    if (this.#activity.size > 3 * ROOM)
      this.#activity = new Map(keptActivity([...this.#activity.values()]).map((kept) => [keyOf(kept), kept]));
  }

  addFetch(fetch: CrawlerFetch | RobotsRead, tasks: Tasks): void {
    if (this.#isFull) return;
    this.#fetches.push(fetch);
    if ("file" in fetch) this.#robotsBytes += fetch.file?.length ?? 0;
    const now = this.#platform.now();
    if (this.#isFull && now >= this.#pausedUntil) tasks.waitUntil(this.flush());
    else this.#flushLater(now, tasks);
  }

  addUnknownBot(token: string, tasks: Tasks): void {
    if (this.#unranked.push(token) >= MOST_FETCHES) this.#rankUnknown();
    this.#flushLater(this.#platform.now(), tasks);
  }

  /** Never rejects. A batch that cannot be delivered is lost, which is one reason that counts are approximate. */
  async flush(): Promise<void> {
    const batch = this.#takeBatch();
    if (!batch) return;
    try {
      const reply = await within(FLUSH_TIME_LIMIT_MS, () => this.#send(batch));
      this.#limiter.learn(reply?.exhausted ?? []);
      this.#failures = 0;
      this.#pause(reply?.pauseMs ?? 0);
    } catch (error) {
      this.#platform.log("traffic-lost", { error: messageOf(error) });
      this.#pause(FLUSH_AFTER_MS * 2 ** this.#failures++);
    }
  }

  get #isFull(): boolean {
    return this.#fetches.length >= MOST_FETCHES || this.#robotsBytes >= MOST_ROBOTS_BYTES;
  }

  #pause(ms: number): void {
    this.#pausedUntil = this.#platform.now() + Math.min(ms, LONGEST_PAUSE_MS);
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
    this.#unknown = sumRankings([this.#unknown, rankingOf(this.#unranked, MOST.unknown)], MOST.unknown);
    this.#unranked = [];
  }

  #takeBatch(): Batch | undefined {
    this.#rankUnknown();
    if (this.#crawlers.size + this.#fetches.length + this.#unknown.length === 0) return undefined;
    const batch: Batch = {
      tally: { crawlers: [...this.#crawlers], paths: [], hosts: [...this.#hosts], unknown: this.#unknown },
      sightings: [...this.#activity.values()],
      fetches: this.#fetches,
      allowances: this.#limiter.report(),
      arrivals: [...this.#arrivals],
    };
    for (const map of [this.#crawlers, this.#hosts, this.#activity, this.#arrivals]) map.clear();
    [this.#fetches, this.#robotsBytes, this.#unknown] = [[], 0, []];
    return batch;
  }
}
