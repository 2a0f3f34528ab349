import { type KnownUrl, lastFetchedAt, MAX_KNOWN_URLS } from "../../core/known-url.ts";
import type { Platform } from "../../core/platform.ts";
import { DAY } from "../../core/time.ts";
import type { CrawlerFetch } from "../../gate/counting/counter.ts";
import type { Database } from "./storage.ts";

/** Rows are filled to about this many characters. One holds 2 MB. */
const ROW_LENGTH = 400_000;
const MAX_JOURNAL_ROWS = 8;
/** A URL that no sitemap lists is forgotten when nobody has fetched it for this long. */
const KEPT_MS = 90 * DAY;

/**
 * The known URLs. The free plan allows 100,000 rows written a day, so a URL is not a row. A save appends its fetches
 * to the last row of a journal, and when that has grown, it is folded into a snapshot of a few long rows.
 * Both tables hold one JSON value a line.
 */
export class UrlStore {
  readonly #sql: Database;
  readonly #platform: Platform;
  #unsaved: CrawlerFetch[] = [];
  /** Snapshot, journal and unsaved fetches together, once something has asked for them. */
  #loaded: Map<string, KnownUrl> | undefined;

  constructor(sql: Database, platform: Platform) {
    this.#sql = sql;
    this.#platform = platform;
  }

  add(fetches: readonly CrawlerFetch[]): void {
    this.#unsaved.push(...fetches);
    if (this.#loaded) for (const fetch of fetches) apply(fetch, this.#loaded);
  }

  all(): KnownUrl[] {
    const urls = this.#load();
    const kept = keptUrls([...urls.values()], MAX_KNOWN_URLS, this.#platform.now() - KEPT_MS);
    if (kept.length < urls.size) this.#loaded = byKey(kept);
    return kept;
  }

  get(location: Pick<KnownUrl, "host" | "target">): KnownUrl | undefined {
    return this.#load().get(urlKeyOf(location));
  }

  /** Writes a new snapshot, which takes the journal's place. */
  replaceAll(urls: readonly KnownUrl[]): void {
    this.#loaded = byKey(urls);
    this.#sql.transactionSync(() => {
      this.#sql.exec("DELETE FROM url_snapshot");
      for (const lines of rowsOf(this.all()))
        this.#sql.exec("INSERT INTO url_snapshot (lines) VALUES (?)", lines);
      this.#sql.exec("DELETE FROM url_journal");
    });
    this.#unsaved = [];
  }

  save(): void {
    // While writes fail, as past the day's quota, only the latest fetches are kept for when they work again.
    this.#unsaved = this.#unsaved.slice(-MAX_KNOWN_URLS);
    for (const lines of rowsOf(this.#unsaved)) {
      const query = "SELECT id, length(lines) AS length FROM url_journal ORDER BY id DESC LIMIT 1";
      const [{ id, length } = { id: 1, length: 0 }] = this.#sql.exec<{ id: number; length: number }>(query);
      this.#sql.exec(
        "INSERT INTO url_journal VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET lines = lines || excluded.lines",
        length < ROW_LENGTH ? id : id + 1,
        lines,
      );
    }
    this.#unsaved = [];
    const [last] = this.#sql.exec<{ id: number | null }>("SELECT max(id) AS id FROM url_journal");
    if ((last?.id ?? 0) > MAX_JOURNAL_ROWS) this.replaceAll(this.all());
  }

  #load(): Map<string, KnownUrl> {
    if (this.#loaded) return this.#loaded;
    const urls = byKey(this.#read<KnownUrl>("url_snapshot"));
    for (const fetch of [...this.#read<CrawlerFetch>("url_journal"), ...this.#unsaved]) apply(fetch, urls);
    this.#loaded = urls;
    return urls;
  }

  *#read<T>(table: "url_snapshot" | "url_journal"): Generator<T> {
    for (const { lines } of this.#sql.exec<{ lines: string }>(`SELECT lines FROM ${table} ORDER BY id`))
      for (const line of lines.trimEnd().split("\n")) yield JSON.parse(line);
  }
}

function apply(fetch: CrawlerFetch, urls: Map<string, KnownUrl>): void {
  const key = urlKeyOf(fetch);
  const url = afterFetch(urls.get(key), fetch);
  if (url) urls.set(key, url);
}

function byKey(urls: Iterable<KnownUrl>): Map<string, KnownUrl> {
  return new Map(Array.from(urls, (url) => [urlKeyOf(url), url]));
}

function* rowsOf(values: readonly unknown[]): Generator<string> {
  let row = "";
  for (const value of values) {
    row += `${JSON.stringify(value)}\n`;
    if (row.length < ROW_LENGTH) continue;
    yield row;
    row = "";
  }
  if (row) yield row;
}

/** Even a sitemap that could fill the list leaves this share of it to what crawlers have just fetched. */
const SHARE_FOR_RECENT = 0.1;

/** The object has 128 MB of memory. This is reached before the number of URLs only if they average 500 characters. */
const MAX_CHARACTERS = 10_000_000;

/** Rules see neither the scheme nor the port, so those do not make another URL. */
export function urlKeyOf({ host, target }: Pick<KnownUrl, "host" | "target">): string {
  return host + target;
}

/** A fetch that crawlgate refused has no answer. It makes no URL known, and is noted on one that is. */
function afterFetch(known: KnownUrl | undefined, fetch: CrawlerFetch): KnownUrl | undefined {
  const { crawler, at, origin, host, target, status, answer } = fetch;
  const { marks = "", mediaType = "", ...more } = answer ?? {};
  const seen: KnownUrl = { origin, host, target, fetches: {}, mediaType, ...more };
  const url = known ?? (answer && seen);
  if (!url) return undefined;
  const earlier = url.fetches[crawler];
  const isSecure = url.origin.startsWith("https:");
  // A redirect from http to https says nothing about the page itself.
  const isUpgrade = isSecure && origin.startsWith("http:") && status >= 300 && status < 400 && status !== 304;
  if (isUpgrade || at < (earlier?.at ?? 0)) return url;
  // A refusal or a 304 leaves the crawler with the marks that it had.
  const keepsMarks = !answer || (status === 304 && (earlier !== undefined || mediaType !== url.mediaType));
  const notTheFile = status >= 300 && status !== 304 ? { status, mediaType } : undefined;
  return {
    // An error page or a 304 does not show what the file is.
    ...(status < 300 ? seen : url),
    origin: isSecure || url.listedAt !== undefined ? url.origin : origin,
    listedAt: url.listedAt,
    fetches: {
      ...url.fetches,
      [crawler]: keepsMarks ? { marks: "", ...earlier, at, status } : { at, status, marks, notTheFile },
    },
  };
}

/** The URLs to keep: those fetched last, then the sitemap's, then the rest by how lately they were fetched. */
function keptUrls(urls: readonly KnownUrl[], most: number, fetchedSince: number): KnownUrl[] {
  const dated = urls
    .map((url) => ({ url, at: lastFetchedAt(url) }))
    .filter(({ url, at }) => url.listedAt !== undefined || at > fetchedSince);
  const lengthOf = (url: KnownUrl): number => url.host.length + url.target.length;
  if (dated.length <= most && urls.reduce((sum, url) => sum + lengthOf(url), 0) <= MAX_CHARACTERS)
    return dated.map(({ url }) => url);
  const newestFirst = dated.sort((a, b) => b.at - a.at);
  const recent = newestFirst.slice(0, most * SHARE_FOR_RECENT).filter(({ at }) => at > 0);
  const inOrder = new Set([
    ...recent,
    ...newestFirst.filter(({ url }) => url.listedAt !== undefined),
    ...newestFirst,
  ]);
  let characters = 0;
  return [...inOrder].slice(0, most).flatMap(({ url }) => {
    characters += lengthOf(url);
    return characters <= MAX_CHARACTERS ? [url] : [];
  });
}
