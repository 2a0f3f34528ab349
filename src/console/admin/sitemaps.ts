import { ownBytesOf } from "../../analysis/site-robots.ts";
import { readSitemap, type Sitemap } from "../../analysis/sitemaps/sitemap.ts";
import { firstSitemaps, sitemapsIn, walkSitemaps } from "../../analysis/sitemaps/walk.ts";
import { discard } from "../../core/body.ts";
import { remember } from "../../core/collections.ts";
import { guessedUrl, hrefOf, type KnownUrl } from "../../core/known-url.ts";
import { isSameSite, locationOf } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { mediaTypeOf } from "../../core/policy/file-type.ts";
import { parseRobots } from "../../core/robots/parse.ts";
import { DAY, SECOND, within } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import type { LedgerStores, SitemapFailure, SitemapImport } from "../ledger/stores.ts";
import { type Admin, type Installation, Problem } from "./admin.ts";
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
  const { sitemapImport } = installation.ledger;
  const sites = await robotsOfSites(installation);
  const namedBefore = sitemapImport.read()?.namingHosts ?? [];
  const named: string[] = [];
  const failures: SitemapFailure[] = [];
  const namingHosts: string[] = [];
  for (const [index, site] of sites.entries()) {
    const [url, bytes] = [`${origins[index]}/robots.txt`, ownBytesOf(site)];
    const namesAny = sitemapsIn(bytes).length > 0;
    // A firewall's 403 or a maintenance page reads as a robots.txt that says nothing.
    const hasGoneQuiet =
      !namesAny && namedBefore.includes(site.host) && parseRobots(bytes).groups.length === 0;
    named.push(...firstSitemaps(origins[index] ?? "", bytes).slice(0, MAX_SITEMAPS));
    if (namesAny || hasGoneQuiet) namingHosts.push(site.host);
    if ("error" in site) failures.push({ url, error: `It names the sitemaps, but ${site.error}.` });
    else if (hasGoneQuiet)
      failures.push({ url, error: "It used to name the sitemaps, and is now missing, refused or empty." });
  }
  const pending = [...new Set(named)].slice(0, MAX_SITEMAPS);
  const nothingRead = { read: [], listed: 0, foreign: 0, skipped: 0, failed: 0 };
  const state = { startedAt: installation.platform.now(), pending, ...nothingRead, failures, namingHosts };
  sitemapImport.write(state);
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
  const isOwn = ownUrlTest(installation);
  const state = await readSome(installation, before);
  const current = sitemapImport.read() ?? before;
  const isOvertaken = current.startedAt !== state.startedAt;
  if (!isOvertaken && isComplete(state))
    for (const url of urls.all())
      if (url.listedAt !== undefined && url.listedAt !== state.startedAt && isOwn(new URL(url.origin)))
        urls.set({ ...url, listedAt: undefined });
  urls.writeSnapshot();
  if (isOvertaken) return current;
  sitemapImport.write(state);
  return state;
}

/**
 * Only a complete reading shows that a URL has left the sitemaps. A file that has gone lists nothing, unless no other
 * does either: then the whole site may be away.
 */
function isComplete({ pending, listed, failed, failures }: SitemapImport): boolean {
  const areAllNamed = failed <= failures.length;
  return pending.length === 0 && areAllNamed && failures.every(({ isGone }) => isGone && listed > 0);
}

function ownUrlTest(installation: Installation): (url: URL) => boolean {
  const sites = sitesOf(installation).map((origin) => new URL(origin));
  return (url) => /^https?:$/.test(url.protocol) && sites.some((site) => isSameSite(site, url));
}

async function readSome(installation: Installation, before: SitemapImport): Promise<SitemapImport> {
  const { ledger, platform, upstream } = installation;
  const state = { ...before };
  const isOwn = ownUrlTest(installation);
  const endsAt = platform.now() + STEP_MS;
  const gone = new Set<string>();
  let fetches = 0;

  /** A URL for which there is no room is only counted, so that nothing that a crawler has fetched makes way for it. */
  const take = (url: URL, isImage: boolean): void => {
    if (!isOwn(url)) return void state.foreign++;
    const location = locationOf(url.href);
    const known = ledger.urls.get(location);
    if (known?.listedAt === state.startedAt) return;
    state.listed++;
    const listed = known ?? guessedUrl(url.origin, location, isImage ? "image/*" : undefined);
    ledger.urls.set({ ...listed, origin: url.origin, listedAt: state.startedAt });
  };
  const read = async (name: string, url = new URL(name), hops = 0): Promise<Sitemap> => {
    if (hops > MAX_REDIRECTS) throw new Error("It redirects too many times.");
    if (!isOwn(url))
      throw new Error(`It is on ${url.host}, and only the site's own hosts are fetched. SITE lists those.`);
    fetches++;
    const response = await upstream.next(new Request(url, { headers: OWN_NAME, redirect: "manual" }));
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (response.status === 404 || response.status === 410) gone.add(name);
    if (!location) return readSitemap(response, take);
    await response.body?.cancel();
    return read(name, new URL(location, url), hops + 1);
  };
  const fail = (url: string, error: string, isGone?: true): void => {
    state.failed++;
    state.failures = [...state.failures, { url: clip(url, 300), error, isGone }].slice(0, MAX_FAILURES);
  };

  const open = (name: string): Promise<Sitemap> => within(TIME_LIMIT_MS, () => read(name));
  for await (const visit of walkSitemaps(before, MAX_SITEMAPS, open)) {
    Object.assign(state, visit.progress);
    if (visit.sitemap) state.skipped += visit.sitemap.skipped;
    else fail(visit.name, messageOf(visit.error), gone.has(visit.name) || undefined);
    if (visit.isCutShort) fail(visit.name, `Only the first ${MAX_SITEMAPS} sitemaps are read.`);
    if (fetches >= FETCHES_PER_STEP || platform.now() >= endsAt) break;
  }
  return state;
}

/** Asks the site what some URLs are, and gives how many of them it did not say. */
export async function checkTypes(admin: Admin, urls: readonly KnownUrl[]): Promise<number> {
  const { ledger, upstream, platform } = admin;
  const isOwn = ownUrlTest(admin);
  const check = async (url: KnownUrl): Promise<boolean> => {
    if (!isOwn(new URL(url.origin))) return false;
    const request = new Request(hrefOf(url), { method: "HEAD", headers: OWN_NAME, redirect: "manual" });
    const response = await within(TIME_LIMIT_MS, () => upstream.next(request));
    discard(response);
    if (!response.ok) return false;
    const mediaType = mediaTypeOf(response, url.target);
    const latest = ledger.urls.get(url) ?? url;
    return ledger.urls.set({ ...latest, mediaType, isTypeGuessed: undefined, checkedAt: platform.now() });
  };
  const results = await Promise.all(urls.map((url) => check(url).catch(() => false)));
  if (results.includes(true)) ledger.urls.writeSnapshot();
  return results.filter((isKnown) => !isKnown).length;
}
