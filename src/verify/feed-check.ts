import type { Address } from "../net/address.ts";
import { PrefixSet } from "../net/prefix-set.ts";
import { type FeedCopy, GRACE_MS, isFresh } from "../ranges/copy.ts";

export type FeedCheck =
  /** `feed` is absent when the prefix is one of the crawler's fixed ranges. */
  | { readonly result: "yes"; readonly prefix: string; readonly feed?: string; readonly hasDeparted?: true }
  | { readonly result: "no" }
  | { readonly result: "unknown"; readonly feed: string };

export interface NamedCopy {
  readonly id: string;
  readonly copy: FeedCopy | undefined;
}

/** Any list can say yes. It takes all of them, and all fresh, to say no. */
export function checkFeeds(
  address: Address,
  ranges: readonly string[] | undefined,
  feeds: readonly NamedCopy[],
  now: number,
): FeedCheck {
  const fixed = findPrefix(ranges, address);
  if (fixed) return { result: "yes", prefix: fixed };
  for (const { id, copy } of feeds) {
    if (!copy) continue;
    const prefix = findPrefix(copy.prefixes, address);
    if (prefix) return { result: "yes", prefix, feed: id };
    const departed = setOf(copy.departed).find(address);
    if (departed && now - (copy.departed[departed] ?? 0) < GRACE_MS) {
      return { result: "yes", prefix: departed, feed: id, hasDeparted: true };
    }
  }
  const doubtful = feeds.find(({ copy }) => !isFresh(copy, now));
  return doubtful ? { result: "unknown", feed: doubtful.id } : { result: "no" };
}

/** Searches a list that is compiled on its first use, and once only. */
export function findPrefix(prefixes: readonly string[] | undefined, address: Address): string | undefined {
  return prefixes && setOf(prefixes).find(address);
}

const compiled = new WeakMap<object, PrefixSet>();

function setOf(prefixes: readonly string[] | FeedCopy["departed"]): PrefixSet {
  let set = compiled.get(prefixes);
  if (!set) {
    set = new PrefixSet(Array.isArray(prefixes) ? prefixes : Object.keys(prefixes));
    compiled.set(prefixes, set);
  }
  return set;
}
