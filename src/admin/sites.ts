import { evaluate } from "../gate/engine.ts";
import { locationOf } from "../gate/location.ts";
import { type Inspection, inspect } from "../inspect/inspect.ts";
import { type Preview, preview } from "../inspect/preview.ts";
import type { FetchedRobots } from "../inspect/site.ts";
import { fetchRobots } from "../inspect/site.ts";
import { messageOf } from "../platform/platform.ts";
import { quote, series } from "../platform/words.ts";
import type { CompiledPolicy } from "../policy/compile.ts";
import type { Policy, Rule } from "../policy/policy.ts";
import { servedRobots } from "../policy/robots-rules.ts";
import { linesOf, type ServedLine } from "../robots/merge.ts";
import { responseOf } from "../traffic/known-url.ts";
import type { Admin } from "./admin.ts";
import { isCrawlgates, urlOf } from "./deployment.ts";
import { Problem } from "./problem.ts";
import { unquoted } from "./search.ts";

/** Each robots.txt can take six of a request's 50 subrequests. */
const MOST_SITES = 7;

/** The site's public origins: the only ones that may be fetched. */
export function sitesOf({ deployment, openedAt }: Pick<Admin, "deployment" | "openedAt">): readonly string[] {
  const isSitesOwn = deployment.adminHost === undefined && !isCrawlgates(`${openedAt}/`, deployment);
  return deployment.sites.length === 0 && isSitesOwn ? [openedAt] : deployment.sites;
}

/** A URL as an owner types it: whole, without its scheme, or only the path. */
export function parseUrl(admin: Pick<Admin, "deployment" | "openedAt">, typed: string): URL {
  const text = unquoted(typed);
  const [first = admin.openedAt] = sitesOf(admin);
  const site = sitesOf(admin).find((origin) => `${text}/`.startsWith(`${new URL(origin).host}/`));
  const isPath = /^(?:\/|[^./:]+\/)/.test(text);
  const url = urlOf(
    site ? `${new URL(site).protocol}//${text}` : isPath ? `${first}/${text.replace(/^\//, "")}` : text,
  );
  if (!url)
    throw new Problem(
      "bad-request",
      text ? `${quote(text)} is not a URL or a path.` : "Give a URL or a path as url.",
    );
  url.hash = "";
  return url;
}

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

export async function inspection(admin: Admin, policy: CompiledPolicy, typed: string): Promise<Inspection> {
  const url = ownUrl(admin, typed);
  return inspect(url, policy, admin.upstream, admin.platform.now()).catch((error: unknown) => {
    throw new Problem("site-failed", `The URL could not be fetched: ${messageOf(error)}.`);
  });
}

/** Every header that crawlgate adds to an inspected URL, each as it is sent. */
export function addedHeaders(policy: CompiledPolicy, { url, mediaType, headers }: Inspection): string[] {
  // These follow the setting for AI training, which goes by the URL alone, so they need no more of the response.
  const signals = evaluate(policy, locationOf(url)).marksOn(responseOf({ mediaType })).headers;
  return [...headers.map((line) => `X-Robots-Tag: ${line}`), ...signals.map((header) => header.join(": "))];
}

export function robotsOfSites(admin: Admin): Promise<FetchedRobots[]> {
  return Promise.all(
    sitesOf(admin)
      .slice(0, MOST_SITES)
      .map((origin) => fetchRobots(origin, admin.upstream)),
  );
}

export interface Served {
  readonly url: string;
  readonly lines: readonly ServedLine[];
  readonly isTooLarge: boolean;
}

/** The robots.txt that crawlers get from one site, the first by default. */
export async function servedRobotsOf(
  admin: Admin,
  policy: CompiledPolicy,
  typed: string | undefined,
): Promise<Served> {
  const { origin } = ownUrl(admin, typed || "/");
  const site = await fetchRobots(origin, admin.upstream);
  if ("error" in site) throw new Problem("site-failed", `robots.txt could not be fetched: ${site.error}.`);
  const merged = servedRobots(policy, site.host, site.bytes);
  return { url: `${origin}/robots.txt`, lines: linesOf(merged), isTooLarge: merged.isTooLarge };
}

export async function previewOf(
  admin: Admin,
  saved: CompiledPolicy,
  draft: Policy,
  { url, rule }: { url?: string | null; rule?: Rule } = {},
): Promise<Preview> {
  const robots = await robotsOfSites(admin);
  const site = {
    robots,
    knownUrls: admin.ledger.urls.all(),
    home: parseUrl(admin, "/"),
    now: admin.platform.now(),
  };
  return preview(saved, draft, site, { url: url?.trim() ? parseUrl(admin, url) : undefined, rule });
}
