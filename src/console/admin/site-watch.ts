import { isSame } from "../../analysis/changes/difference.ts";
import { directivesFor, obeys, siteDirectives } from "../../analysis/inspect/directives.ts";
import { type Page, readPage } from "../../analysis/inspect/page.ts";
import { fetchPage } from "../../analysis/inspect/site.ts";
import { lossesIn } from "../../analysis/lint/out-of-search.ts";
import { grouped } from "../../core/collections.ts";
import { BUILT_IN } from "../../core/crawlers/catalogue.ts";
import { crawlerOf, ENGINE_NAMES, ENGINES, type Engine } from "../../core/known-url.ts";
import { isWorkersDevCopy, locationOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { isNoindex } from "../../core/policy/policy.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { DAY } from "../../core/time.ts";
import { clip, series } from "../../core/words.ts";
import type { HomePage } from "../../gate/counting/counter.ts";
import { MAX_LISTED } from "../../gate/counting/tally.ts";
import type { LedgerStores } from "../ledger/stores.ts";
import { isGoodAnswer } from "../ledger/url-rows.ts";
import { type Admin, type Installation, Problem, requireRightToChange } from "./admin.ts";
import type { Alert } from "./alerts.ts";
import { ANY_PAGE } from "./served-robots.ts";
import { sitesOf } from "./typed-url.ts";

// Notices when the site itself, by accident, keeps a whole host out of search.

/** A robots.txt that nobody has fetched for longer may be of a host that has gone. */
const ROBOTS_COUNTS_MS = 30 * DAY;

export async function judgeHomePage(ledger: LedgerStores, seen: HomePage): Promise<void> {
  const response = new Response(seen.bytes as BodyInit, { headers: [...seen.headers] });
  noteHomePage(ledger, seen.url, await readPage(response, new AbortController().signal), seen.isHeaderOnly);
}

function noteHomePage({ homePages }: LedgerStores, url: string, page: Page, isHeaderOnly = false): void {
  const { host } = locationOf(url);
  const directives = siteDirectives(page);
  const causeFor = (engine: Engine): string | undefined =>
    directivesFor(crawlerOf(engine), directives, BUILT_IN).find(
      ({ directive }) => isNoindex(directive) && obeys(crawlerOf(engine), directive),
    )?.cause.text;
  const engines = ENGINE_NAMES.filter(causeFor);
  const cause = engines[0] && causeFor(engines[0]);
  if (isHeaderOnly && !cause) return;
  const all = homePages.read();
  const before = all.filter((each) => each.host === host);
  const after = cause ? [{ host, url, engines, cause }] : [];
  if (isSame(before, after)) return;
  homePages.write([...all.filter((each) => each.host !== host), ...after].slice(-MAX_LISTED.hosts));
}

/** An owner who has mended a home page need not wait for a crawler to show it. */
export async function recheckHomePages(admin: Admin): Promise<void> {
  const { homePages, meantClosed } = admin.ledger;
  const hosts = sitesOf(admin).map((origin) => locationOf(`${origin}/`).host);
  const page = homePages
    .read()
    .find(({ host }) => hosts.includes(host) && !meantClosed.read().includes(host));
  const now = page && (await fetchPage(new URL(page.url), admin.upstream).catch(() => undefined));
  if (page && now && isGoodAnswer(now.status) && !now.unread) noteHomePage(admin.ledger, page.url, now);
}

type Closure = Readonly<{ host: string; engines: readonly Engine[]; cause: string; link: Alert["link"] }>;

/** How the site keeps hosts out of search, where the policy does not. */
function closuresOf({ ledger, platform, deployment }: Installation, policy: CompiledPolicy): Closure[] {
  const { robots, homePages, traffic, facts } = ledger;
  const visited = new Set(traffic.hosts().map(([host]) => host));
  const byPage = homePages.read().flatMap(({ host, url, engines, cause }): Closure | [] => {
    const link = { text: "Inspect the home page", to: `/inspect?${new URLSearchParams({ url })}` };
    return visited.has(host) ? { host, engines, cause: `Its home page says noindex. ${cause}`, link } : [];
  });
  const byRobots = [...robots.hosts].flatMap(([host, { seenAt }]): Closure | [] => {
    const file = robots.ownFile(host);
    if (!file || platform.now() - seenAt > ROBOTS_COUNTS_MS) return [];
    const engines = ENGINE_NAMES.filter((engine) =>
      ["/", ANY_PAGE].every((path) => !askRobots(file, crawlerOf(engine), path).isAllowed),
    );
    const rule = engines[0] && askRobots(file, crawlerOf(engines[0]), ANY_PAGE).rule;
    if (!rule) return [];
    const cause = `Its own robots.txt says "${clip(formatRule(rule), 80)}" at line ${rule.line}.`;
    return { host, engines, cause, link: { text: "See what changed", to: "/inspect/robots" } };
  });
  const hosts = deployment.sites.map((site) => new URL(site).hostname);
  const isCopy = (host: string): boolean => isWorkersDevCopy(host, hosts, facts.current?.hasOwnHost);
  return [...byPage, ...byRobots].flatMap((closure) => {
    const meant = lossesIn(policy, [closure.host]).filter(({ host }) => host === closure.host);
    const engines = closure.engines.filter(
      (engine) => !meant.some(({ crawlerId }) => crawlerId === ENGINES[engine].id),
    );
    return engines.length > 0 && !isCopy(closure.host) ? { ...closure, engines } : [];
  });
}

/** Once a host is open again, the owner's word that it was meant to be closed no longer holds. */
export function closedSiteAlerts(installation: Installation, policy: CompiledPolicy): Alert[] {
  const { meantClosed } = installation.ledger;
  const byHost = grouped(closuresOf(installation, policy), ({ host }) => host);
  const said = meantClosed.read();
  const meant = said.filter((host) => byHost.has(host));
  if (meant.length < said.length) meantClosed.write(meant);
  return [...byHost].flatMap(([host, closures]): Alert | [] => {
    if (meant.includes(host) || !closures[0]) return [];
    const names = new Set(closures.flatMap(({ engines }) => engines.map((engine) => ENGINES[engine].name)));
    return {
      code: "site-says-noindex",
      subject: host,
      message: `Your site itself keeps ${host} out of ${series([...names])}. ${closures.map(({ cause }) => cause).join(" ")}`,
      fix: 'Change that on the site. In WordPress, untick "Discourage search engines" under Settings, Reading.',
      link: closures[0].link,
    };
  });
}

export function sayWhetherMeant(admin: Admin, host: string, isMeant: boolean): void {
  requireRightToChange(admin);
  if (!host) throw new Problem("bad-request", "Name the host.");
  const others = admin.ledger.meantClosed.read().filter((each) => each !== host);
  admin.ledger.meantClosed.write([...others, ...(isMeant ? [clip(host, 253)] : [])].slice(-MAX_LISTED.hosts));
}
