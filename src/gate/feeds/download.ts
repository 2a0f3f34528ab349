import { readAtMost } from "../../core/body.ts";
import type { Download } from "../../core/feeds/copy.ts";
import { readKeys } from "../../core/feeds/key-directory.ts";
import { looksLikeRange, readListing } from "../../core/feeds/listing.ts";
import { type Fetch, messageOf } from "../../core/platform.ts";
import { formatPrefix, parsePrefix } from "../../core/prefix.ts";
import { abortingAfter, SECOND } from "../../core/time.ts";
import { clip, figure, quote } from "../../core/words.ts";

export type FeedHints = Readonly<{
  /** Prefixes that have been vetted before. Vetting a thousand again is most of a refresh's CPU. */
  known?: ReadonlySet<string>;
  /** The crawler whose addresses are wanted, from a list that tells several apart. */
  token?: string;
  /** Any other format is refused. */
  isInGoogleFormat?: boolean;
}>;

const MAX_REPLY_BYTES = 1024 * 1024;
const TIME_LIMIT_MS = 10 * SECOND;
const SKIPPED_KEPT = 10;
/** About what 1 MB of JSON holds. All feeds share one KV value, and plain text would fit three times as many. */
const MAX_ENTRIES = 40_000;
/** Crawlers' widest real entries are /16 and /56. One far wider is a slip that would verify strangers. */
const MIN_PREFIX_BITS = { ipv4: 12, ipv6: 32 };

/** Fetches and reads an address list. It never throws. */
export function downloadFeed(url: string, fetch: Fetch, hints?: FeedHints): Promise<Download> {
  return download(url, fetch, "follow", (text) => parseFeed(text, hints));
}

/** Fetches and reads a signer's keys. A redirect is a failure, since the URL is the signer's identity. */
export function downloadKeys(url: string, fetch: Fetch): Promise<Download> {
  return download(url, fetch, "manual", async (text) => {
    const directory = await readKeys(text);
    if (!directory) return unreadable('has no "keys" list', text);
    return { prefixes: [], keys: directory.keys, skipped: directory.skipped.slice(0, SKIPPED_KEPT) };
  });
}

async function download(
  url: string,
  fetch: Fetch,
  redirect: "follow" | "manual",
  parse: (text: string) => Download | Promise<Download>,
): Promise<Download> {
  try {
    return await abortingAfter(TIME_LIMIT_MS, async (signal) => {
      // DuckDuckGo's feed asks to be cached for a year.
      const init = { signal, redirect, cache: "no-store", headers: { "user-agent": "crawlgate" } } as const;
      const response = await fetch(url, init);
      const { bytes, cut } = await readAtMost(response, MAX_REPLY_BYTES);
      if (response.status !== 200) return { error: `the server answered HTTP ${response.status}` };
      return cut ? { error: "the reply is over 1 MB" } : parse(new TextDecoder().decode(bytes));
    });
  } catch (error) {
    return { error: `the fetch failed: ${clip(messageOf(error).replace(/; reference = \w+/, ""), 200)}` };
  }
}

/** Reads an address list in any of its formats, and vets each entry. */
export function parseFeed(text: string, { known, token, isInGoogleFormat }: FeedHints = {}): Download {
  if (isInGoogleFormat && !/^\s*\{/.test(text))
    return unreadable("is not JSON in the feed's usual format", text);
  if (isInGoogleFormat && !/"prefixes"\s*:\s*\[/.test(text))
    return unreadable('has no "prefixes" list', text);
  const listing = readListing(text, token);
  if (typeof listing === "string") return unreadable(listing, text);
  const { entries, ...about } = listing;
  if (entries.length > MAX_ENTRIES) return { error: `the reply has over ${figure(MAX_ENTRIES)} entries` };
  const prefixes = new Set<string>();
  const skipped: string[] = [];
  let hasUnreadRange = false;
  for (const written of entries) {
    if (known?.has(written)) {
      prefixes.add(written);
      continue;
    }
    const prefix = parsePrefix(written);
    if (prefix && prefix.bits >= MIN_PREFIX_BITS[prefix.first.length === 1 ? "ipv4" : "ipv6"]) {
      // A bare or IPv4-mapped address is respelled. Anything else stays as its operator wrote it.
      prefixes.add(/^(?!0*:).*\//.test(written) ? written : formatPrefix(prefix));
    } else {
      hasUnreadRange ||= looksLikeRange(written);
      if (skipped.length < SKIPPED_KEPT)
        skipped.push(`${quote(written)} is ${prefix ? "too wide" : "not a prefix"}`);
    }
  }
  if (prefixes.size === 0) return { error: "the reply has no usable prefix" };
  return { ...about, ...(hasUnreadRange && { isPartial: true }), prefixes: [...prefixes], skipped };
}

function unreadable(fault: string, text: string): Download {
  return {
    error: `the reply ${fault}: ${JSON.stringify(clip(text.slice(0, 400).replace(/\s+/g, " "), 200))}`,
  };
}
