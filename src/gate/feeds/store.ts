import type { FeedSource } from "../../core/crawlers/catalogue.ts";
import { ageOf, type FeedCopy, newest } from "../../core/feeds/copy.ts";
import {
  FEEDS_KEY,
  type FeedRecord,
  feedRecordText,
  NO_FEEDS,
  parseFeedRecord,
  recordOf,
} from "../../core/feeds/record.ts";
import { type KeyValueStore, messageOf, type Platform, type Tasks } from "../../core/platform.ts";
import { MINUTE, SECOND, within } from "../../core/time.ts";
import { Renewed } from "../renewed.ts";

const RENEW_MS = 30 * MINUTE;
/** A list this recent may refuse a crawler. It also bounds how often impostors can have one downloaded. */
const RECENT_MS = 5 * MINUTE;
const KV_WAIT_MS = SECOND;
const DOWNLOAD_WAIT_MS = 2 * SECOND;

/** An isolate's feeds and key directories: KV's copies, and its own where KV has none or none recent enough. */
export class FeedStore {
  readonly #writer: FeedWriter;
  readonly #platform: Platform;
  readonly #record: Renewed<FeedRecord>;
  readonly #fetched: FetchedCopies;
  readonly #rechecked: FetchedCopies;

  constructor(kv: KeyValueStore, platform: Platform) {
    this.#writer = new FeedWriter(kv, platform.now);
    this.#platform = platform;
    this.#record = new Renewed({
      load: () =>
        this.#writer.read().catch((error: unknown) => {
          platform.log("feeds-unreadable", { error: messageOf(error) });
          throw error;
        }),
      version: (record) => record.writtenAt,
      everyMs: RENEW_MS,
      retryMs: RETRY_MS,
      now: platform.now,
    });
    const stored = (id: string): FeedCopy | undefined => this.#record.held?.copyOf(id);
    this.#fetched = new FetchedCopies(platform, RENEW_MS, stored);
    this.#rechecked = new FetchedCopies(platform, RECENT_MS, stored);
  }

  /** A feed's or a directory's best copy. It waits, briefly, only in an isolate that has none. It never writes KV. */
  get(source: FeedSource, tasks: Tasks): FeedCopy | undefined | Promise<FeedCopy | undefined> {
    const record = this.#record.peek(tasks);
    return record
      ? this.#from(record, source, tasks)
      : this.#awaitRecord().then((late) => this.#from(late, source, tasks));
  }

  /**
   * A copy from the last few minutes, downloaded if need be, for a refusal that would rest on this list alone.
   * The stored one may lack a new address for an hour, and for much longer while KV or the cron fails.
   */
  async getRecent(source: FeedSource, tasks: Tasks): Promise<FeedCopy | undefined> {
    const isRecent = (copy: FeedCopy | undefined): boolean =>
      copy?.url === source.url &&
      ageOf(copy.triedAt, this.#platform.now()) < (copy.error === undefined ? RECENT_MS : RETRY_MS);
    const atHand = [
      this.#record.held?.copyOf(source.id),
      this.#fetched.held(source),
      this.#rechecked.held(source),
    ];
    const recent = newest(atHand.filter(isRecent));
    if (recent) return recent;
    const rechecked = this.#rechecked.of(source);
    rechecked.peek(tasks);
    const copy = await rechecked.wait(DOWNLOAD_WAIT_MS);
    return isRecent(copy) || copy?.error !== undefined ? copy : undefined;
  }

  /** The copies at hand, with no download. */
  async list(sources: readonly FeedSource[], tasks: Tasks): Promise<(FeedCopy | undefined)[]> {
    const record = this.#record.peek(tasks) ?? (await this.#awaitRecord());
    return sources.map((source) => {
      const stored = record?.copyOf(source.id);
      const fetched = this.#fetched.held(source);
      if (!fetched || isUsable(stored, source)) return stored;
      // The list in memory must not hide that a later refresh failed.
      const latest = stored?.url === source.url ? newest([stored, fetched]) : fetched;
      return { ...fetched, error: latest?.error };
    });
  }

  /** Reads KV now, for an owner who wants more than the isolate's half-hour-old view. */
  async reread(): Promise<void> {
    await within(KV_WAIT_MS, async () => this.#record.offer(await this.#writer.read())).catch(() => {});
  }

  /** KV has a newer record: the next request that needs a feed reads it, and waits for it. */
  expire(): void {
    this.#record.expire();
  }

  async refreshDue(sources: readonly FeedSource[], scheduledTime: number): Promise<void> {
    const { refreshDueFeeds } = await import("./refresh.ts");
    this.#record.offer(await refreshDueFeeds(sources, scheduledTime, this.#writer, this.#platform));
  }

  async refreshNow(source: FeedSource): Promise<void> {
    const { refreshFeedNow } = await import("./refresh.ts");
    this.#record.offer(await refreshFeedNow(source, this.#writer, this.#platform));
  }

  #from(record: FeedRecord | undefined, source: FeedSource, tasks: Tasks): ReturnType<FeedStore["get"]> {
    const stored = record?.copyOf(source.id);
    if (isUsable(stored, source)) return stored;
    const fetched = this.#fetched.of(source);
    return fetched.peek(tasks) ?? fetched.wait(DOWNLOAD_WAIT_MS).then((copy) => copy ?? stored);
  }

  async #awaitRecord(): Promise<FeedRecord | undefined> {
    return this.#record.isFailing ? this.#record.held : this.#record.wait(KV_WAIT_MS);
  }
}

/** A directory that the cron has tried is left to the cron, so that no signature can have it fetched. */
function isUsable(copy: FeedCopy | undefined, source: FeedSource): boolean {
  return copy?.url === source.url && (source.holdsKeys ? copy.triedAt > 0 : copy.list !== "");
}

const RETRY_MS = 30 * SECOND;

/** Copies that an isolate downloads for itself and keeps in memory: each feed's at most once in `everyMs`. */
class FetchedCopies {
  readonly #platform: Platform;
  readonly #everyMs: number;
  readonly #stored: (id: string) => FeedCopy | undefined;
  readonly #byId = new Map<string, { url: string; copy: Renewed<FeedCopy> }>();

  constructor(platform: Platform, everyMs: number, stored: (id: string) => FeedCopy | undefined) {
    this.#platform = platform;
    this.#everyMs = everyMs;
    this.#stored = stored;
  }

  held({ id, url }: FeedSource): FeedCopy | undefined {
    const known = this.#byId.get(id);
    return known?.url === url ? known.copy.held : undefined;
  }

  of(source: FeedSource): Renewed<FeedCopy> {
    const known = this.#byId.get(source.id);
    if (known?.url === source.url) return known.copy;
    const fromOldUrl = known?.copy.held;
    const copy = new Renewed<FeedCopy>({
      load: async (held = fromOldUrl) => {
        const { refreshCopy } = await import("./refresh.ts");
        const last = newest([held, this.#stored(source.id)].filter((each) => each?.refreshedAt));
        return refreshCopy(source, last, this.#platform);
      },
      version: ({ triedAt }) => triedAt,
      isFailure: ({ error }) => error !== undefined,
      everyMs: this.#everyMs,
      retryMs: RETRY_MS,
      now: this.#platform.now,
    });
    this.#byId.set(source.id, { url: source.url, copy });
    return copy;
  }
}

const KV_TIME_LIMIT_MS = 5 * SECOND;
/** A change dies with the request that began it, so the next one does not wait for ever. */
const TURN_TIME_LIMIT_MS = 3 * KV_TIME_LIMIT_MS;

/** Changes the stored record one change at a time, each on top of the last, so that none undoes another. */
export class FeedWriter {
  readonly #kv: KeyValueStore;
  readonly #now: () => number;
  #lastChange: Promise<unknown> = Promise.resolve();
  #written = NO_FEEDS;

  constructor(kv: KeyValueStore, now: () => number) {
    this.#kv = kv;
    this.#now = now;
  }

  read(): Promise<FeedRecord> {
    return within(KV_TIME_LIMIT_MS, () => this.#kv.get(FEEDS_KEY)).then(parseFeedRecord);
  }

  change(edit: (feeds: FeedRecord["feeds"]) => FeedRecord["feeds"]): Promise<FeedRecord> {
    const earlier = this.#lastChange;
    const change = within(TURN_TIME_LIMIT_MS, () => earlier)
      .catch(() => {})
      .then(() => this.#write(edit));
    this.#lastChange = change;
    return change;
  }

  async #write(edit: (feeds: FeedRecord["feeds"]) => FeedRecord["feeds"]): Promise<FeedRecord> {
    const stored = await this.read();
    // For a minute after a write, KV may still answer with the value from before it.
    const last = stored.writtenAt < this.#written.writtenAt ? this.#written : stored;
    const writtenAt = Math.max(this.#now(), last.writtenAt + 1);
    const record = recordOf(writtenAt, edit(last.feeds));
    await within(KV_TIME_LIMIT_MS, () => this.#kv.put(FEEDS_KEY, feedRecordText(record)));
    this.#written = record;
    return record;
  }
}
