import { BoundedMap, remember } from "../../core/collections.ts";
import type { KnownUrl, LastFetch, SiteAnswer } from "../../core/known-url.ts";
import {
  digestOfMarks,
  engineOf,
  guessedUrl,
  lastFetchedAt,
  MAX_KNOWN_TARGET_LENGTH,
  MAX_KNOWN_URLS,
} from "../../core/known-url.ts";
import type { Location } from "../../core/location.ts";
import { isRedirect } from "../../core/policy/file-type.ts";
import { DAY } from "../../core/time.ts";
import type { CrawlerFetch } from "../../gate/counting/counter.ts";
import { Store } from "./storage.ts";
import { fromFormat2, isGoodAnswer, packed, ROW_LENGTH, type UrlOfFormat2, unpacked } from "./url-rows.ts";

const MAX_JOURNAL_ROWS = 8;
const MAX_UNSAVED = 2000;
/** A URL that no sitemap lists is forgotten when nobody has fetched it for this long. */
const KEPT_MS = 90 * DAY;
/** A search engine lists a file long after its last fetch, and forgetting that would finish a rule too soon. */
const KEPT_FOR_ENGINES_MS = 730 * DAY;
// With MAX_KNOWN_URLS, these two keep the list within a third of the object's 128 MB.
/** It is reached before the number of URLs only if they average 500 characters. */
const MAX_CHARACTERS = 10_000_000;
const MAX_CRAWLERS_OF_A_URL = 24;

/**
 * The known URLs. The free plan allows 100,000 rows written a day, so a URL is not a row. A save appends its fetches
 * to the last row of a journal, a line of JSON for each. When that has grown, it is folded into a snapshot of a few long rows.
 */
export class UrlStore extends Store {
  #unsaved: CrawlerFetch[] = [];
  /** Snapshot, journal and unsaved fetches together, once something has asked for them. */
  #loaded: UrlList | undefined;

  add(fetches: readonly CrawlerFetch[]): void {
    this.#unsaved.push(...fetches);
    for (const fetch of fetches) this.#loaded?.apply(fetch);
  }

  /** The fetches that wait for a save take too much memory to wait longer. */
  get needsSaving(): boolean {
    return this.#unsaved.length >= MAX_UNSAVED;
  }

  all(): KnownUrl[] {
    return this.#load().kept(this.now());
  }

  get(location: Location): KnownUrl | undefined {
    return this.#load().get(location);
  }

  get isFull(): boolean {
    return this.#load().isFull;
  }

  /** Changes a URL, or adds it if there is room. That lasts once `writeSnapshot` has run. */
  set(url: KnownUrl): boolean {
    const urls = this.#load();
    const fits = !urls.isFull || urls.get(url) !== undefined;
    if (fits) urls.set(url);
    return fits;
  }

  /** The new snapshot takes the journal's place. */
  writeSnapshot(): void {
    const urls = this.all();
    this.ledger.storage.transactionSync(() => {
      for (const table of ["url_rows", "url_snapshot", "url_journal"])
        this.ledger.exec(`DELETE FROM ${table}`);
      for (const row of packed(urls)) this.ledger.exec("INSERT INTO url_rows (packed) VALUES (?)", row);
    });
    this.#unsaved = [];
  }

  save(): void {
    // While writes fail, as past the day's quota, only the latest fetches are kept for when they work again.
    this.#unsaved = this.#unsaved.slice(-2 * MAX_UNSAVED);
    for (const lines of journalRowsOf(this.#unsaved)) {
      const query = "SELECT id, length(lines) AS length FROM url_journal ORDER BY id DESC LIMIT 1";
      const [{ id, length } = { id: 1, length: 0 }] = this.ledger.exec<{ id: number; length: number }>(query);
      this.ledger.exec(
        "INSERT INTO url_journal VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET lines = lines || excluded.lines",
        length < ROW_LENGTH ? id : id + 1,
        lines,
      );
    }
    this.#unsaved = [];
    const [last] = this.ledger.exec<{ id: number | null }>("SELECT max(id) AS id FROM url_journal");
    if ((last?.id ?? 0) > MAX_JOURNAL_ROWS) this.writeSnapshot();
  }

  #load(): UrlList {
    if (this.#loaded) return this.#loaded;
    const urls = new UrlList();
    for (const row of this.ledger.exec<{ packed: string }>("SELECT packed FROM url_rows ORDER BY id"))
      for (const url of unpacked(row.packed)) urls.set(url);
    for (const url of this.#linesOf<UrlOfFormat2>("url_snapshot")) urls.set(fromFormat2(url, urls.shared));
    for (const fetch of this.#linesOf<CrawlerFetch>("url_journal")) urls.apply(fetch);
    for (const fetch of this.#unsaved) urls.apply(fetch);
    this.#loaded = urls;
    return urls;
  }

  *#linesOf<T>(table: "url_snapshot" | "url_journal"): Generator<T> {
    for (const { lines } of this.ledger.exec<{ lines: string }>(`SELECT lines FROM ${table} ORDER BY id`))
      for (const line of lines.trimEnd().split("\n")) yield JSON.parse(line);
  }
}

function* journalRowsOf(fetches: readonly CrawlerFetch[]): Generator<string> {
  let row = "";
  for (const fetch of fetches) {
    row += `${JSON.stringify(fetch)}\n`;
    if (row.length < ROW_LENGTH) continue;
    yield row;
    row = "";
  }
  if (row) yield row;
}

/** The known URLs in memory. Rules see neither the scheme nor the port, so those do not make another URL. */
class UrlList {
  /** By host and then by target, since a key that joined them would be a second copy of each. */
  readonly #byHost = new Map<string, Map<string, KnownUrl>>();
  readonly #texts = new BoundedMap<string, string>(2 * MAX_KNOWN_URLS);
  #count = 0;
  #characters = 0;

  /** The one copy of a text that many fetches have. */
  readonly shared = (text: string): string => remember(this.#texts, text, () => text);

  get isFull(): boolean {
    return this.#count >= MAX_KNOWN_URLS || this.#characters > MAX_CHARACTERS - MAX_KNOWN_TARGET_LENGTH;
  }

  get({ host, target }: Location): KnownUrl | undefined {
    return this.#byHost.get(host)?.get(target);
  }

  set(url: KnownUrl): void {
    if (!this.get(url)) {
      this.#count++;
      this.#characters += url.target.length;
    }
    remember(this.#byHost, url.host, () => new Map()).set(url.target, url);
  }

  apply(fetch: CrawlerFetch): void {
    const url = afterFetch(this.get(fetch), fetch, this.shared);
    if (url) this.set(url);
  }

  /** Lets go of what is too old, and then of what there is no room for. */
  kept(now: number): KnownUrl[] {
    const all = (): KnownUrl[] => [...this.#byHost.values()].flatMap((urls) => [...urls.values()]);
    const isOver = (): boolean => this.#count > MAX_KNOWN_URLS || this.#characters > MAX_CHARACTERS;
    const isRecent = ({ at, crawler, notTheFile }: LastFetch): boolean =>
      now - at < KEPT_MS ||
      (now - at < KEPT_FOR_ENGINES_MS && !notTheFile && engineOf(crawler) !== undefined);
    for (const url of all())
      if (url.listedAt === undefined && now - (url.checkedAt ?? 0) > KEPT_MS && !url.fetches.some(isRecent))
        this.#delete(url);
    for (const url of isOver() ? leastWantedFirst(all()) : []) if (isOver()) this.#delete(url);
    return all();
  }

  #delete(url: KnownUrl): void {
    const urls = this.#byHost.get(url.host);
    urls?.delete(url.target);
    if (urls?.size === 0) this.#byHost.delete(url.host);
    this.#count--;
    this.#characters -= url.target.length;
  }
}

/** What nobody has fetched goes first. What a search engine has fetched goes last, since progress is counted on that. */
function leastWantedFirst(urls: readonly KnownUrl[]): KnownUrl[] {
  const rankOf = ({ fetches }: KnownUrl): number => Number(fetches.some(({ crawler }) => engineOf(crawler)));
  return urls
    .map((url) => ({ url, rank: rankOf(url), at: lastFetchedAt(url) }))
    .sort((a, b) => a.rank - b.rank || a.at - b.at)
    .map(({ url }) => url);
}

/** An error or a refusal makes no URL known, and on one that is it changes only the crawler's last status. */
function afterFetch(
  known: KnownUrl | undefined,
  { crawler, at, origin, host, target, status, answer, copyDigest }: CrawlerFetch,
  shared: (text: string) => string,
): KnownUrl | undefined {
  const url =
    known ??
    (answer && isGoodAnswer(status) ? guessedUrl(shared(origin), { host: shared(host), target }) : undefined);
  if (!url) return undefined;
  const earlier = url.fetches.find((each) => each.crawler === crawler);
  const isSecure = url.origin.startsWith("https:");
  // A redirect from http to https says nothing about the page itself.
  const isUpgrade = isSecure && origin.startsWith("http:") && isRedirect(status);
  if (isUpgrade || at < (earlier?.at ?? 0)) return url;

  // A 304 may lack the type that chose the marks of the crawler's copy.
  const good =
    isGoodAnswer(status) && (status !== 304 || answer?.mediaType === url.mediaType) ? answer : undefined;
  const hasChanged = good && engineOf(crawler) && (earlier?.marks ?? good.marks) !== good.marks;
  const isTheFile = status < 300 || status === 304;
  const notTheFile = good && !isTheFile ? { status, mediaType: shared(good.mediaType) } : undefined;
  const hasRecordedMarks = good || copyDigest === digestOfMarks(earlier?.marks ?? "");
  const fetch: LastFetch = {
    crawler: shared(crawler),
    at,
    status,
    marks: good ? shared(good.marks) : earlier?.marks,
    notTheFile: good ? notTheFile : earlier?.notTheFile,
    changedAt: hasChanged ? at : earlier?.changedAt,
    copyDigest: hasRecordedMarks ? undefined : (copyDigest ?? earlier?.copyDigest),
  };
  const fetches =
    earlier && !good
      ? url.fetches.map((each) => (each === earlier ? fetch : each))
      : url.fetches.filter((each) => each !== earlier).concat(fetch);
  if (fetches.length > MAX_CRAWLERS_OF_A_URL) {
    const leastWanted = fetches.findIndex((each) => !engineOf(each.crawler));
    fetches.splice(leastWanted, 1);
  }
  return {
    ...url,
    ...(good && status < 300 && typeIn(good, shared)),
    origin: isSecure || url.listedAt !== undefined ? url.origin : shared(origin),
    fetches,
  };
}

function typeIn(answer: SiteAnswer, shared: (text: string) => string): Partial<KnownUrl> {
  const { mediaType, headers, refusesMarkup } = answer;
  return { mediaType: shared(mediaType), headers, refusesMarkup, isTypeGuessed: undefined };
}
