import type { SiteRobots } from "../../analysis/site-robots.ts";
import { ownBytesOf } from "../../analysis/site-robots.ts";
import { readSitemap, type Sitemap } from "../../analysis/sitemaps/sitemap.ts";
import { firstSitemaps, sitemapsIn, walkSitemaps } from "../../analysis/sitemaps/walk.ts";
import { discard } from "../../core/body.ts";
import { remember } from "../../core/collections.ts";
import type { KnownUrl } from "../../core/known-url.ts";
import { guessedUrl, hrefOf } from "../../core/known-url.ts";
import { isSameSite, locationOf } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { mediaTypeOf } from "../../core/policy/file-type.ts";
import { parseRobots } from "../../core/robots/parse.ts";
import { DAY, SECOND, within } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import type { LedgerStores, SitemapImport } from "../ledger/stores.ts";
import type { Installation } from "./admin.ts";
import { type Admin, Problem } from "./admin.ts";
import { robotsOfSites } from "./sites.ts";
import { sitesOf } from "./typed-url.ts";

/** One request may make 50 subrequests, and 32 calls of another Worker. Finding the sitemaps is a step of its own. */
export const FETCHES_PER_STEP = 24;
const MAX_REDIRECTS = 4;
const STEP_MS = 10 * SECOND;
const TIME_LIMIT_MS = 15 * SECOND;
const MAX_SITEMAPS = 500;
const MAX_FAILURES = 20;
const OWN_NAME = { "user-agent": "crawlgate" };

/** Begins to read the sitemaps that the site's robots.txt names. Where it names none, /sitemap.xml is tried. */
export async function startSitemapImport(installation: Installation): Promise<SitemapImport> {
  const origins = sitesOf(installation);
  if (origins.length === 0) throw new Problem("bad-request", "Set SITE to the site's public origins first.");
  const sites = await robotsOfSites(installation);
  const named = sites.flatMap((site, index) => firstSitemaps(origins[index] ?? "", ownBytesOf(site)));
  // A firewall's 403 or a maintenance page reads as a robots.txt that says nothing.
  const namedBefore = installation.ledger.sitemapImport.read()?.namingHosts ?? [];
  const hasGoneQuiet = (site: SiteRobots): boolean =>
    namedBefore.includes(site.host) &&
    sitemapsIn(ownBytesOf(site)).length + parseRobots(ownBytesOf(site)).groups.length === 0;
  const failures = sites.flatMap((site, index) => {
    const url = `${origins[index]}/robots.txt`;
    if ("error" in site) return { url, error: `It names the sitemaps, but ${site.error}.` };
    return hasGoneQuiet(site)
      ? { url, error: "It used to name the sitemaps, and is now missing, refused or empty." }
      : [];
  });
  const naming = sites.filter((site) => sitemapsIn(ownBytesOf(site)).length > 0 || hasGoneQuiet(site));
  const state = {
    startedAt: installation.platform.now(),
    pending: [...new Set(named)].slice(0, MAX_SITEMAPS),
    read: [],
    listed: 0,
    foreign: 0,
    skipped: 0,
    failed: 0,
    failures,
    namingHosts: naming.map(({ host }) => host),
  };
  installation.ledger.sitemapImport.write(state);
  return state;
}

/** For the cron, once the owner has added the sitemaps. On a Route it may not reach the site, which loses nothing. */
export async function rereadSitemaps(installation: Installation): Promise<void> {
  const last = installation.ledger.sitemapImport.read();
  if (last?.pending.length) await continueSitemapImport(installation);
  else if (last && installation.platform.now() - last.startedAt > DAY && sitesOf(installation).length > 0)
    await startSitemapImport(installation);
}

/** A double click, or the cron, would otherwise read the same files a second time at once. */
const stepsUnderWay = new WeakMap<LedgerStores, Promise<SitemapImport>>();

/** Reads as many of the pending sitemaps as one request can. Call it until none is pending. */
export function continueSitemapImport(installation: Installation): Promise<SitemapImport> {
  const { ledger } = installation;
  return remember(stepsUnderWay, ledger, () =>
    runStep(installation).finally(() => stepsUnderWay.delete(ledger)),
  );
}

async function runStep(installation: Installation): Promise<SitemapImport> {
  const { urls, sitemapImport } = installation.ledger;
  const before = sitemapImport.read();
  if (!before) throw new Problem("bad-request", "No reading of sitemaps has been started.");
  if (before.pending.length === 0) return before;
  const step = new ImportStep(installation, before);
  await step.run();
  const { state } = step;
  const current = sitemapImport.read() ?? before;
  const isOvertaken = current.startedAt !== state.startedAt;
  // Only a complete reading shows that a URL has left the sitemaps.
  if (!isOvertaken && state.pending.length === 0 && state.failures.length === 0)
    for (const url of urls.all())
      if (url.listedAt !== undefined && url.listedAt !== state.startedAt && step.isOwn(new URL(url.origin)))
        urls.set({ ...url, listedAt: undefined });
  urls.writeSnapshot();
  if (isOvertaken) return current;
  sitemapImport.write(state);
  return state;
}

/** The sitemaps that one request reads. */
class ImportStep {
  readonly state: { -readonly [Key in keyof SitemapImport]: SitemapImport[Key] };
  readonly #installation: Installation;
  readonly #sites: readonly URL[];
  #fetches = 0;

  constructor(installation: Installation, state: SitemapImport) {
    this.state = { ...state };
    this.#installation = installation;
    this.#sites = sitesOf(installation).map((origin) => new URL(origin));
  }

  async run(): Promise<void> {
    const { platform } = this.#installation;
    const endsAt = platform.now() + STEP_MS;
    const open = (url: string): Promise<Sitemap> => within(TIME_LIMIT_MS, () => this.#fetch(new URL(url)));
    for await (const visit of walkSitemaps(this.state, MAX_SITEMAPS, open)) {
      Object.assign(this.state, visit.progress);
      if (visit.sitemap) this.state.skipped += visit.sitemap.skipped;
      else this.#fail(visit.name, messageOf(visit.error));
      if (visit.isCutShort) this.#fail(visit.name, `Only the first ${MAX_SITEMAPS} sitemaps are read.`);
      if (this.#fetches >= FETCHES_PER_STEP || platform.now() >= endsAt) return;
    }
  }

  #fail(url: string, error: string): void {
    this.state.failed++;
    this.state.failures = [...this.state.failures, { url: clip(url, 300), error }].slice(0, MAX_FAILURES);
  }

  async #fetch(start: URL): Promise<Sitemap> {
    let url = start;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      if (!this.isOwn(url))
        throw new Error(`It is on ${url.host}, and only the site's own hosts are fetched. SITE lists those.`);
      this.#fetches++;
      const response = await this.#installation.upstream.next(
        new Request(url, { headers: OWN_NAME, redirect: "manual" }),
      );
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return readSitemap(response, (listed, isImage) => this.#take(listed, isImage));
      await response.body?.cancel();
      url = new URL(location, url);
    }
    throw new Error("It redirects too many times.");
  }

  /** A URL for which there is no room is only counted, so that nothing that a crawler has fetched makes way for it. */
  #take(url: URL, isImage: boolean): void {
    const { state } = this;
    if (!this.isOwn(url)) return void state.foreign++;
    const { urls } = this.#installation.ledger;
    const location = locationOf(url.href);
    const known = urls.get(location);
    if (known?.listedAt === state.startedAt) return;
    state.listed++;
    const listed = known ?? guessedUrl(url.origin, location, isImage ? "image/*" : undefined);
    urls.set({ ...listed, origin: url.origin, listedAt: state.startedAt });
  }

  isOwn(url: URL): boolean {
    return /^https?:$/.test(url.protocol) && this.#sites.some((site) => isSameSite(site, url));
  }
}

/** Asks the site what some URLs are, and gives how many of them it did not say. */
export async function checkTypes(admin: Admin, urls: readonly KnownUrl[]): Promise<number> {
  const { ledger, upstream } = admin;
  const check = async (url: KnownUrl): Promise<boolean> => {
    if (!sitesOf(admin).some((site) => isSameSite(new URL(site), new URL(url.origin)))) return false;
    const request = new Request(hrefOf(url), { method: "HEAD", headers: OWN_NAME, redirect: "manual" });
    const response = await within(TIME_LIMIT_MS, () => upstream.next(request));
    discard(response);
    if (!response.ok) return false;
    const mediaType = mediaTypeOf(response, url.target);
    return ledger.urls.set({
      ...(ledger.urls.get(url) ?? url),
      mediaType,
      isTypeGuessed: undefined,
      checkedAt: admin.platform.now(),
    });
  };
  const results = await Promise.all(urls.map((url) => check(url).catch(() => false)));
  if (results.includes(true)) ledger.urls.writeSnapshot();
  return results.filter((isKnown) => !isKnown).length;
}
