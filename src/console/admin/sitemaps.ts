import { ownBytesOf } from "../../analysis/site-robots.ts";
import { readSitemap, type Sitemap } from "../../analysis/sitemaps/sitemap.ts";
import { firstSitemaps, walkSitemaps } from "../../analysis/sitemaps/walk.ts";
import { type KnownUrl, MAX_KNOWN_URLS } from "../../core/known-url.ts";
import { isSameSite, locationOf } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import { SECOND, within } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import type { SitemapImport } from "../ledger/stores.ts";
import { urlKeyOf } from "../ledger/url-store.ts";
import { type Admin, Problem, requireRightToChange } from "./admin.ts";
import { robotsOfSites } from "./sites.ts";
import { sitesOf } from "./typed-url.ts";

/** One request may make 50 subrequests, and 32 calls of another Worker. Finding the sitemaps is a step of its own. */
const FETCHES_PER_STEP = 24;
const MAX_REDIRECTS = 4;
const STEP_MS = 10 * SECOND;
const TIME_LIMIT_MS = 15 * SECOND;
const MAX_SITEMAPS = 500;
const MAX_FAILURES = 20;

/** Begins to read the sitemaps that the site's robots.txt names. Where it names none, /sitemap.xml is tried. */
export async function startSitemapImport(admin: Admin): Promise<SitemapImport> {
  requireRightToChange(admin);
  const origins = sitesOf(admin);
  if (origins.length === 0) throw new Problem("bad-request", "Set SITE to the site's public origins first.");
  const named = (await robotsOfSites(admin)).flatMap((site, index) =>
    firstSitemaps(origins[index] ?? "", ownBytesOf(site)),
  );
  const pending = [...new Set(named)].slice(0, MAX_SITEMAPS);
  const state = {
    startedAt: admin.platform.now(),
    pending,
    read: [],
    listed: 0,
    foreign: 0,
    skipped: 0,
    failed: 0,
    failures: [],
  };
  admin.ledger.sitemapImport.write(state);
  return state;
}

/** Reads as many of the pending sitemaps as one request can. Call it until none is pending. */
export async function continueSitemapImport(admin: Admin): Promise<SitemapImport> {
  requireRightToChange(admin);
  const { ledger } = admin;
  const before = ledger.sitemapImport.read();
  if (!before) throw new Problem("bad-request", "No reading of sitemaps has been started.");
  if (before.pending.length === 0) return before;
  const step = new ImportStep(admin, before);
  await step.run();

  // A double click runs two steps at once. They read the same files, and the first to finish counts.
  const current = ledger.sitemapImport.read();
  if (JSON.stringify(current) !== JSON.stringify(before)) return current ?? before;
  const { state, listed } = step;
  const urls = new Map(ledger.urls.all().map((url) => [urlKeyOf(url), url]));
  let added = 0;
  for (const [key, url] of listed) {
    const known = urls.get(key);
    if (known?.listedAt !== state.startedAt) added++;
    urls.set(key, { ...url, ...known, origin: url.origin, listedAt: state.startedAt });
  }
  // Only a complete reading shows that a URL has left the sitemaps.
  const isComplete = state.pending.length === 0 && state.failures.length === 0;
  const hasLeft = ({ listedAt }: KnownUrl): boolean => isComplete && listedAt !== state.startedAt;
  ledger.urls.replaceAll(
    [...urls.values()].map((url) => (hasLeft(url) ? { ...url, listedAt: undefined } : url)),
  );
  const after = { ...state, listed: before.listed + added + step.leftOut };
  ledger.sitemapImport.write(after);
  return after;
}

/** The sitemaps that one request reads. */
class ImportStep {
  state: SitemapImport;
  readonly listed = new Map<string, KnownUrl>();
  /** URLs for which there was no room. */
  leftOut = 0;
  readonly #admin: Admin;
  readonly #sites: readonly URL[];
  #fetches = 0;

  constructor(admin: Admin, state: SitemapImport) {
    this.state = state;
    this.#admin = admin;
    this.#sites = sitesOf(admin).map((origin) => new URL(origin));
  }

  async run(): Promise<void> {
    const { platform } = this.#admin;
    const endsAt = platform.now() + STEP_MS;
    const open = (url: string): Promise<Sitemap> => within(TIME_LIMIT_MS, () => this.#fetch(new URL(url)));
    for await (const visit of walkSitemaps(this.state, MAX_SITEMAPS, open)) {
      this.state = { ...this.state, ...visit.progress };
      if (visit.sitemap) this.#collect(visit.sitemap);
      else this.#fail(visit.name, messageOf(visit.error));
      if (visit.isCutShort) this.#fail(visit.name, `Only the first ${MAX_SITEMAPS} sitemaps are read.`);
      if (this.#fetches >= FETCHES_PER_STEP || platform.now() >= endsAt) return;
    }
  }

  #fail(url: string, error: string): void {
    const failures = [...this.state.failures, { url: clip(url, 300), error }].slice(0, MAX_FAILURES);
    this.state = { ...this.state, failed: this.state.failed + 1, failures };
  }

  async #fetch(start: URL): Promise<Sitemap> {
    let url = start;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      if (!this.#isOwn(url))
        throw new Error(`It is on ${url.host}, and only the site's own hosts are fetched. SITE lists those.`);
      this.#fetches++;
      const response = await this.#admin.upstream.next(
        new Request(url, { headers: { "user-agent": "crawlgate" }, redirect: "manual" }),
      );
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return readSitemap(response);
      await response.body?.cancel();
      url = new URL(location, url);
    }
    throw new Error("It redirects too many times.");
  }

  #collect({ urls, images, skipped }: Sitemap): void {
    let { foreign } = this.state;
    for (const [hrefs, unlessNamed] of [
      [urls, "text/html"],
      [images, "image/*"],
    ] as const) {
      for (const url of hrefs.map((href) => new URL(href))) {
        if (!this.#isOwn(url)) foreign++;
        else if (this.listed.size >= MAX_KNOWN_URLS) this.leftOut++;
        else {
          const location = locationOf(url.href);
          const mediaType = mediaTypeByName(url.pathname) ?? unlessNamed;
          this.listed.set(urlKeyOf(location), { origin: url.origin, ...location, mediaType, fetches: {} });
        }
      }
    }
    this.state = { ...this.state, foreign, skipped: this.state.skipped + skipped.length };
  }

  #isOwn(url: URL): boolean {
    return /^https?:$/.test(url.protocol) && this.#sites.some((site) => isSameSite(site, url));
  }
}
