import type { FeedSource } from "../../core/crawlers/catalogue.ts";
import { afterDownload, ageOf, type FeedCopy, prefixesIn } from "../../core/feeds/copy.ts";
import type { FeedRecord } from "../../core/feeds/record.ts";
import type { Platform } from "../../core/platform.ts";
import { HOUR, MINUTE } from "../../core/time.ts";
import { downloadFeed, downloadKeys } from "./download.ts";
import type { FeedWriter } from "./store.ts";

/** The cron's period, as `wrangler.toml` sets it. */
export const RUN_MS = 5 * MINUTE;
/** Each feed has its turn once an hour, so a skipped run still leaves it refreshed within two. */
const TURNS = HOUR / RUN_MS;
/** An unchanged feed is written this often, to show that it is still fresh. */
const HEARTBEAT_MS = 6 * HOUR;

/** Downloads one feed on top of its last copy, and logs what went wrong. */
export async function refreshCopy(
  source: FeedSource,
  last: FeedCopy | undefined,
  platform: Platform,
): Promise<FeedCopy> {
  const download = source.holdsKeys
    ? await downloadKeys(source.url, platform.fetch)
    : await downloadFeed(source.url, platform.fetch, { ...source, known: new Set(prefixesIn(last)) });
  if ("error" in download) platform.log("feed-failed", { feed: source.id, error: download.error });
  else if (download.skipped.length)
    platform.log("feed-entries-skipped", { feed: source.id, entries: download.skipped.join("; ") });
  return afterDownload(last, source.url, download, platform.now());
}

/** One cron run: refreshes the feeds whose turn it is, and writes KV only if there is news. */
export async function refreshDueFeeds(
  sources: readonly FeedSource[],
  scheduledTime: number,
  writer: FeedWriter,
  platform: Platform,
): Promise<FeedRecord> {
  const record = await writer.read();
  const turn = Math.floor(scheduledTime / RUN_MS) % TURNS;
  const inTurn = sources.filter((_, index) => index % TURNS === turn);
  const refresh = async (source: FeedSource): Promise<[id: string, copy: FeedCopy]> => [
    source.id,
    await refreshCopy(source, record.feeds[source.id], platform),
  ];
  const copies = await Promise.all(inTurn.map(refresh));
  const hasNews = (): boolean => copies.some(([id, copy]) => isNews(record.feeds[id], copy));
  // One more feed is taken out of turn, but only with nothing else to save: if it is behind because it overruns
  // the CPU limit, it must not take the others' news down with it. The very first run has no such history.
  const behind = sources.find(
    (source) => !inTurn.includes(source) && isBehind(source, record, platform.now()),
  );
  if (behind && (record.writtenAt === 0 || !hasNews())) copies.push(await refresh(behind));
  if (!hasNews()) return record;
  return writer.change((feeds) => {
    const stillWanted = Object.entries(feeds).filter(([id]) => sources.some((source) => source.id === id));
    return Object.fromEntries([...stillWanted, ...copies]);
  });
}

/** Refreshes one feed at an owner's request, and always writes. */
export async function refreshFeedNow(
  source: FeedSource,
  writer: FeedWriter,
  platform: Platform,
): Promise<FeedRecord> {
  const copy = await refreshCopy(source, (await writer.read()).feeds[source.id], platform);
  return writer.change((feeds) => ({ ...feeds, [source.id]: copy }));
}

/** Never tried, moved, or past a heartbeat that should have come. */
function isBehind({ id, url }: FeedSource, record: FeedRecord, now: number): boolean {
  const copy = record.feeds[id];
  return copy?.url !== url || ageOf(copy.triedAt, now) > HEARTBEAT_MS + 2 * HOUR;
}

function isNews(stored: FeedCopy | undefined, copy: FeedCopy): boolean {
  return (
    stored?.url !== copy.url ||
    stored.error !== copy.error ||
    stored.lastChange !== copy.lastChange ||
    stored.order?.listLength !== copy.order?.listLength ||
    stored.isPartial !== copy.isPartial ||
    JSON.stringify(stored.keys) !== JSON.stringify(copy.keys) ||
    stored.skipped.join() !== copy.skipped.join() ||
    ageOf(stored.triedAt, copy.triedAt) >= HEARTBEAT_MS
  );
}
