import { fieldsOf, isObject, remember } from "../collections.ts";
import { type FeedCopy, NEVER_REFRESHED } from "./copy.ts";

type Copies = Readonly<Record<string, FeedCopy>>;

/**
 * Every feed's copy, under one KV key. One key costs an isolate one read however many crawlers visit,
 * and costs a cron run one write at most, which is what keeps a day's writes under 300.
 */
export type FeedRecord = Readonly<{
  writtenAt: number;
  feeds: Copies;
  /** The same as `feeds[id]`, without parsing the others where that can be helped. */
  copyOf: (id: string) => FeedCopy | undefined;
}>;

export const FEEDS_KEY = "crawlgate:feeds";
const FIRST_LINE = /^\{"format":1,"writtenAt":(\d{1,14}),"feeds":\{\n/;

export const NO_FEEDS = recordOf(0, {});

export function recordOf(writtenAt: number, feeds: Copies): FeedRecord {
  return { writtenAt, feeds, copyOf: (id) => feeds[id] };
}

/**
 * Format 1's JSON, with each feed on a line of its own, so that a cold isolate can parse just the one that it needs.
 * That keeps a first request, a crawler's or a public list's, within its target.
 */
export function feedRecordText({ writtenAt, feeds }: Omit<FeedRecord, "copyOf">): string {
  const lines = Object.entries(feeds).map(([id, copy]) => `${JSON.stringify(id)}:${JSON.stringify(copy)}`);
  return `{"format":1,"writtenAt":${writtenAt},"feeds":{\n${lines.join(",\n")}\n}}`;
}

/** An unreadable record counts as none, since the feeds can be fetched again, and a malformed copy harms no other. */
export function parseFeedRecord(text: string | null): FeedRecord {
  const writtenAt = text && FIRST_LINE.exec(text)?.[1];
  if (!writtenAt) return parseWhole(text);
  const copies = new Map<string, FeedCopy | null>();
  let whole: FeedRecord | undefined;
  const readLine = (id: string): FeedCopy | null => {
    const label = `\n${JSON.stringify(id)}:`;
    const start = text.indexOf(label) + label.length;
    if (start < label.length) return null;
    const end = text.indexOf("\n", start);
    return usable(fieldsOf(text.slice(start, text[end - 1] === "," ? end - 1 : end))) ?? null;
  };
  return {
    writtenAt: Number(writtenAt),
    copyOf: (id) => remember(copies, id, () => readLine(id)) ?? undefined,
    get feeds() {
      whole ??= parseWhole(text);
      return whole.feeds;
    },
  };
}

function parseWhole(text: string | null): FeedRecord {
  const { format, writtenAt, feeds } = fieldsOf(text);
  if (format !== 1 || !isTime(writtenAt) || !isObject(feeds)) return NO_FEEDS;
  const copies = Object.entries(feeds).flatMap(([id, stored]) => {
    const copy = usable(stored);
    return copy ? [[id, copy]] : [];
  });
  return recordOf(writtenAt, Object.fromEntries(copies));
}

/** The checks are written out because a cold isolate's first crawler waits for them. */
function usable(copy: unknown): FeedCopy | undefined {
  if (!isObject(copy) || typeof copy.list !== "string" || typeof copy.url !== "string") return undefined;
  // What is left of a malformed copy can still prove a crawler. It is stale, and due at the next run.
  return isWellFormed(copy) ? copy : { ...NEVER_REFRESHED, list: copy.list, url: copy.url };
}

type Fields = Record<string, unknown>;

function isWellFormed(copy: Fields): copy is Fields & FeedCopy {
  const { departed, skipped, error = "", creationTime = "", lastChange, keys, order } = copy;
  return (
    isTime(copy.triedAt) &&
    isTime(copy.refreshedAt) &&
    isObject(departed) &&
    Object.values(departed).every(isTime) &&
    Array.isArray(skipped) &&
    [error, creationTime, ...skipped].every((text) => typeof text === "string") &&
    (lastChange === undefined || isChange(lastChange)) &&
    (order === undefined ||
      (isObject(order) && typeof order.ipv4 === "string" && typeof order.ipv6 === "string")) &&
    (keys === undefined || (Array.isArray(keys) && keys.every(isKey)))
  );
}

function isChange(change: unknown): boolean {
  return isObject(change) && isTime(change.at) && [change.added, change.removed].every(Number.isInteger);
}

function isKey(key: unknown): boolean {
  return isObject(key) && isObject(key.jwk) && typeof key.thumbprint === "string";
}

function isTime(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value < 1e14;
}
