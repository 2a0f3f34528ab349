import { type Family, PrefixSet } from "../prefix.ts";
import { DAY, HOUR } from "../time.ts";
import type { PublicKey } from "./key-directory.ts";
import type { Listing } from "./listing.ts";

export interface FeedList extends Omit<Listing, "entries"> {
  readonly prefixes: readonly string[];
  /** A key directory has these, and no prefixes. */
  readonly keys?: readonly PublicKey[];
  /** The first few entries that were left out, each with its reason. */
  readonly skipped: readonly string[];
}

export type Download = FeedList | { readonly error: string };

/** All that is known of one feed or key directory: its last good list, and how the last attempt went. Times are epoch ms. */
export interface FeedCopy extends Omit<FeedList, "prefixes"> {
  /** The prefixes, with spaces between. As one string, a feed costs nothing to read until it is needed. */
  readonly list: string;
  /** Absent in a copy that the first release wrote. */
  readonly order?: SearchOrder;
  /** Where the last attempt went. */
  readonly url: string;
  readonly triedAt: number;
  /** When a refresh last worked, or 0. */
  readonly refreshedAt: number;
  readonly error?: string;
  /** The first of the attempts that have failed in a row. */
  readonly failingSince?: number;
  /** Prefixes that have left the list, and when. */
  readonly departed: Readonly<Record<string, number>>;
  readonly lastChange?: { readonly at: number; readonly added: number; readonly removed: number };
}

/** A prefix that leaves a feed verifies for this long, which covers a truncated list. */
export const GRACE_MS = 48 * HOUR;
const DEPARTED_KEPT = 5000;

export const NEVER_REFRESHED = { list: "", skipped: [], departed: {}, triedAt: 0, refreshedAt: 0 } as const;

export function prefixesIn(copy: FeedCopy | undefined): string[] {
  return copy?.list ? copy.list.split(" ") : [];
}

/** Only a fresh feed can prove that an address is not the crawler's. */
export function isFresh(copy: FeedCopy | undefined, now: number): boolean {
  return copy !== undefined && copy.error === undefined && ageOf(copy.refreshedAt, now) < DAY;
}

/** A stored time far in the future is as wrong as one far in the past. */
export function ageOf(time: number, now: number): number {
  return Math.abs(now - time);
}

/** The copy with the latest attempt. */
export function newest(copies: readonly (FeedCopy | undefined)[]): FeedCopy | undefined {
  return copies.reduce(
    (best, copy) => (copy && copy.triedAt > (best?.triedAt ?? -1) ? copy : best),
    undefined,
  );
}

/** The copy after an attempt. A failure leaves the last good list in place. */
export function afterDownload(
  last: FeedCopy | undefined,
  url: string,
  download: Download,
  now: number,
): FeedCopy {
  if ("error" in download) {
    return {
      ...(last ?? NEVER_REFRESHED),
      url,
      triedAt: now,
      error: download.error,
      failingSince: last?.failingSince ?? now,
    };
  }
  const { prefixes, ...about } = download;
  const list = prefixes.join(" ");
  const listed = new Set(prefixes);
  const before = prefixesIn(last);
  const removed = before.filter((prefix) => !listed.has(prefix));
  const added = listed.size - (before.length - removed.length);
  const departed = [
    ...removed.map((prefix): [string, number] => [prefix, now]),
    ...Object.entries(last?.departed ?? {}).filter(
      ([prefix, at]) => now - at < GRACE_MS && !listed.has(prefix),
    ),
  ];
  return {
    ...about,
    list,
    order: last?.list === list && last.order?.listLength === list.length ? last.order : searchOrderOf(list),
    url,
    triedAt: now,
    refreshedAt: now,
    departed: Object.fromEntries(departed.slice(0, DEPARTED_KEPT)),
    lastChange: added || removed.length ? { at: now, added, removed: removed.length } : last?.lastChange,
  };
}

/**
 * The order in which to search a copy's list, stored beside it so that a cold isolate does not have to sort.
 * That keeps a crawler's first request under 7 times a forwarding Worker's. Each family has positions in the list, with spaces between.
 */
export interface SearchOrder extends Readonly<Record<Family, string>> {
  /** The length of the list that it was made for. A list that has been edited in KV is sorted again. */
  readonly listLength: number;
}

function searchOrderOf(list: string): SearchOrder {
  const set = new PrefixSet(list.split(" "));
  return {
    listLength: list.length,
    ipv4: set.orderOf("ipv4").join(" "),
    ipv6: set.orderOf("ipv6").join(" "),
  };
}

/** A copy's prefixes without the nested ones, in the order in which they are searched, which is nearly free to sort. */
export function orderedPrefixesIn(copy: FeedCopy | undefined): string[] {
  const [prefixes, set] = [prefixesIn(copy), prefixSetOf(copy?.list ?? "", copy?.order)];
  return [...set.orderOf("ipv4"), ...set.orderOf("ipv6")].map((position) => prefixes[position] ?? "");
}

export function prefixSetOf(list: string, order: SearchOrder | undefined): PrefixSet {
  if (order?.listLength !== list.length) return new PrefixSet(list.split(" "));
  return new PrefixSet(list.split(" "), (family) =>
    order[family] ? order[family].split(" ").map(Number) : [],
  );
}
