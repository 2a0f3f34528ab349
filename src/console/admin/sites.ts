import { type Inspection, inspect } from "../../analysis/inspect/inspect.ts";
import { type Preview, preview } from "../../analysis/inspect/preview.ts";
import { type FetchedRobots, fetchRobots } from "../../analysis/inspect/site.ts";
import { evaluate, isMergedFile } from "../../core/engine.ts";
import { locationOf } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { linesOf, type ServedLine } from "../../core/robots/merge/merge.ts";
import { series } from "../../core/words.ts";
import { isCrawlgates } from "../../gate/config.ts";
import { serveMergedFile } from "../../gate/merged-files.ts";
import { isRecrawlSitemap, mayBeKeyFile, serveKeyFile, sitemapResponse } from "../../gate/recrawl-files.ts";
import { type Admin, type Installation, Problem } from "./admin.ts";
import { parseUrl, sitesOf } from "./typed-url.ts";

/** Each robots.txt can take six of a request's 50 subrequests. */
const MAX_SITES = 7;

function ownUrl(admin: Admin, typed: string): URL {
  const sites = sitesOf(admin);
  if (sites.length === 0) throw new Problem("bad-request", "Set SITE to the site's public origins first.");
  const url = parseUrl(admin, typed);
  if (!sites.includes(url.origin)) {
    throw new Problem(
      "bad-request",
      `Only the site's own URLs can be fetched: those of ${series(sites)}. The SITE variable lists them.`,
    );
  }
  if (isCrawlgates(url.href, admin.deployment))
    throw new Problem("bad-request", "That URL is crawlgate's own, not the site's.");
  return url;
}

function notFetched(what: string, reason: string): Problem {
  const problem = new Problem("site-failed", `${what} could not be fetched: ${reason}.`);
  problem.reason = reason;
  return problem;
}

export async function inspection(admin: Admin, policy: CompiledPolicy, typed: string): Promise<Inspection> {
  const url = ownUrl(admin, typed);
  const { upstream, ledger, platform } = admin;
  const outcome = evaluate(policy, locationOf(url.href));
  const { location } = outcome;
  const recrawlFile = isRecrawlSitemap(policy, location)
    ? sitemapResponse("")
    : mayBeKeyFile(policy, location) && (await serveKeyFile(location, ledger.facts.current ?? {}));
  const next = async (request: Request): Promise<Response> =>
    isMergedFile(policy, location)
      ? (await serveMergedFile(request, outcome, upstream, () => {})).response
      : recrawlFile || upstream.next(request);
  return inspect(url, policy, upstream, platform.now(), next).catch((error: unknown) => {
    throw notFetched("The URL", messageOf(error));
  });
}

export function robotsOfSites(admin: Installation): Promise<FetchedRobots[]> {
  const origins = sitesOf(admin).slice(0, MAX_SITES);
  return Promise.all(origins.map((origin) => fetchRobots(origin, admin.upstream)));
}

export type Served = Readonly<{ url: string; lines: readonly ServedLine[]; isTooLarge: boolean }>;

/** The robots.txt that crawlers get from one site, the first by default. `fetched` is what `robotsOfSites` has just given. */
export async function servedRobotsOf(
  admin: Admin,
  policy: CompiledPolicy,
  typed?: string,
  fetched: readonly FetchedRobots[] = [],
): Promise<Served> {
  const { origin } = ownUrl(admin, typed || "/");
  const site = fetched[sitesOf(admin).indexOf(origin)] ?? (await fetchRobots(origin, admin.upstream));
  if ("error" in site) throw notFetched("robots.txt", site.error);
  const merged = servedRobots(policy, site.host, site.bytes);
  return { url: `${origin}/robots.txt`, lines: linesOf(merged), isTooLarge: merged.isTooLarge };
}

export async function previewOf(
  admin: Admin,
  saved: CompiledPolicy,
  draft: Policy,
  { url, rule }: { url?: string | null; rule?: Rule } = {},
): Promise<Preview> {
  const { ledger, platform } = admin;
  const robots = await robotsOfSites(admin);
  const site = { robots, knownUrls: ledger.urls.all(), home: parseUrl(admin, "/"), now: platform.now() };
  return preview(saved, draft, site, { url: url?.trim() ? parseUrl(admin, url) : undefined, rule });
}
