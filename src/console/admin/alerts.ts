import { siteWideClauses, wholeSiteLosses } from "../../analysis/lint/out-of-search.ts";
import { STILL_SERVED } from "../../analysis/lint/site.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { isWorkersDev } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { additionsFor, disallowingClause, servedRobots } from "../../core/policy/robots-rules.ts";
import { DAY, MINUTE, SECOND } from "../../core/time.ts";
import { count, figure } from "../../core/words.ts";
import { goesByHostsSeen } from "../../gate/config.ts";
import { type Counts, claimsIn, sumCounts } from "../../gate/counting/tally.ts";
import { FREE_QUOTAS, type Quota } from "../ledger/storage.ts";
import type { TimedTally } from "../ledger/traffic-store.ts";
import type { Admin, Installation } from "./admin.ts";
import { currentFeedStatuses, directoryStatuses, type FeedStatus } from "./feeds.ts";
import { type Current, currentPolicy } from "./revisions.ts";
import { observeRobots } from "./served-robots.ts";
import { closedSiteAlerts, recheckHomePages } from "./site-watch.ts";
import { countsIn, countsOver, crawlerPath } from "./traffic.ts";

/** Something that needs the owner's attention. Codes are public, and are never renamed. */
export type Alert = Readonly<{
  code:
    | "configuration"
    | "no-origin"
    | "workers-dev-copy"
    | "site-out-of-search"
    | "site-says-noindex"
    | "cron-missing"
    | "unpublished"
    | "proxy-in-front"
    | "search-errors"
    | "crawler-stopped"
    | "quota-near"
    | "feed-failing"
    | "feed-stale"
    | "feed-entries-skipped"
    | "robots-too-large"
    | "robots-unmerged"
    | "indexnow-refused"
    | "webhook-failing";
  /** Where several can have one code: the crawler, feed, host or quota that this one is about. */
  subject?: string;
  message: string;
  fix: string;
  /** Where it is mended: a path of the dashboard, or the URL of Cloudflare's. */
  link: { readonly text: string; readonly to: string };
}>;

const CLOUDFLARE: Alert["link"] = { text: "Open Cloudflare's dashboard", to: "https://dash.cloudflare.com/" };
const ROBOTS_PAGE: Alert["link"] = { text: "See what is served", to: "/inspect/robots" };
const FEEDS_PAGE: Alert["link"] = { text: "See the address feeds", to: "/crawlers/feeds" };

/** The alerts that need no visit of an owner to be found, the gravest first. The webhook is told of these. */
export async function openAlerts(installation: Installation): Promise<Alert[]> {
  const current = currentPolicy(installation);
  const feeds = await currentFeedStatuses(installation, current.compiled.catalogue);
  const directories = await directoryStatuses(installation, current.compiled.catalogue);
  return [
    ...closedSiteAlerts(installation, current.compiled),
    ...policyAlerts(installation, current),
    ...trafficAlerts(installation, current.compiled),
    ...setUpAlerts(installation),
    ...feedAlerts(feeds, directories, installation.platform.now()),
  ];
}

/** Every alert, as of now. Unlike the cron, an owner's request can reach the site, so that is looked at afresh. */
export async function alertsFor(admin: Admin): Promise<Alert[]> {
  await Promise.all([observeRobots(admin), recheckHomePages(admin)]);
  return [...(await openAlerts(admin)), ...dashboardAlerts(admin)];
}

/** A save is given this long to reach KV before it counts as stuck. */
const PUBLISHING_MS = 15 * SECOND;

/** Ways in which the policy does more than an owner could want, or is not being served. */
function* policyAlerts(installation: Installation, { revision, compiled }: Current): Generator<Alert> {
  const { ledger, platform, deployment } = installation;
  // The cron has no request to take the site's host from. Without SITE, the public host is taken to be the shortest.
  const hosts = deployment.sites.length
    ? deployment.sites.map((site) => new URL(site).hostname)
    : [...ledger.robots.hosts.keys()].sort((a, b) => a.length - b.length);
  for (const { message, fix, rule = 0 } of wholeSiteLosses(compiled, hosts).slice(0, 1)) {
    const link = { text: `Edit rule ${rule + 1}`, to: `/rules/${rule + 1}` };
    yield { code: "site-out-of-search", message, fix, link };
  }

  const publication = ledger.publisher.state;
  const isLate =
    publication.revision < revision && platform.now() - ledger.history.lastSavedAt() > PUBLISHING_MS;
  if (isLate || publication.error) {
    yield {
      code: "unpublished",
      message: `Revision ${revision} is saved but not yet published${publication.error ? ` (${publication.error})` : ""}, so most requests still get an earlier policy.`,
      fix: "crawlgate keeps trying. If this stays, check the account's daily quota of KV writes.",
      link: CLOUDFLARE,
    };
  }

  const submissions = compiled.source.recrawl?.includes("indexnow") ? ledger.indexNow.read().hosts : [];
  for (const { host, failure, dueAt } of submissions) {
    if (!failure || dueAt) continue;
    yield {
      code: "indexnow-refused",
      subject: host,
      message: `IndexNow has refused the changed URLs of ${host}: ${failure.reason}.`,
      fix: "Check that the host's Route exists and that no firewall stops IndexNow. crawlgate tries again after your next save.",
      link: { text: "See the rules", to: "/rules#recrawl" },
    };
  }

  for (const [host, { versions, seenAt, unmerged }] of ledger.robots.hosts) {
    if (unmerged && additionsFor(compiled, host, platform.now())) {
      yield {
        code: "robots-unmerged",
        subject: host,
        message: `Your rules are missing from the robots.txt of ${host}, because ${unmerged}.`,
        fix: "Have the site's server answer /robots.txt itself, whole and without compression.",
        link: ROBOTS_PAGE,
      };
    }
    const newest = versions.at(-1);
    if (newest === undefined || platform.now() - seenAt > 7 * DAY) continue;
    // Merging the served file again adds just what was left out of it.
    const { leftOut } = servedRobots(compiled, host, ledger.robots.bytes(host, newest));
    if (!leftOut) continue;
    yield {
      code: "robots-too-large",
      subject: host,
      message: `With all of the policy's lines, the robots.txt of ${host} would pass 500 KiB. ${STILL_SERVED[leftOut]}`,
      fix: "Shorten the site's file, or use fewer paths in rules that disallow.",
      link: ROBOTS_PAGE,
    };
  }
}

const IN_SETTINGS = "in the Worker's settings on Cloudflare";
/** The count of requests is a floor, since an isolate reports its total only along with other counts. */
const NEAR = 0.8;

const QUOTA_WORDS: Readonly<Record<Quota, readonly [what: string, afterwards: string]>> = {
  workerRequests: ["Worker requests", "your rules stop reaching crawlers, or the site is down,"],
  ledgerRequests: ["Durable Object requests", "the dashboard stops answering and nothing is counted"],
  rowsWritten: ["Durable Object row writes", "nothing can be saved or counted"],
  kvWrites: ["KV writes", "saves and new address lists do not reach the site"],
};

/** What is wrong with the Worker's variables, addresses and quotas. */
function* setUpAlerts({ deployment, ledger, platform }: Installation): Generator<Alert> {
  for (const message of deployment.problems)
    yield { code: "configuration", message, fix: `Correct the variable ${IN_SETTINGS}.`, link: CLOUDFLARE };

  if (ledger.cron.isMissing) {
    const { lastAt } = ledger.cron;
    yield {
      code: "cron-missing",
      message: `The Worker's cron has ${lastAt ? `not run since ${new Date(lastAt).toUTCString()}` : "never run"}. crawlgate is doing its work by another way meanwhile.`,
      fix: `Add the cron trigger */5 * * * * ${IN_SETTINGS}. The free plan allows five in an account.`,
      link: CLOUDFLARE,
    };
  }

  const hosts = ledger.traffic.hosts().flatMap(([host, at]) => (platform.now() - at < 7 * DAY ? [host] : []));
  const copy = hosts.find(isWorkersDev);
  if (copy && goesByHostsSeen(deployment) && ledger.facts.current?.hasOwnHost) {
    yield {
      code: "workers-dev-copy",
      message: `Crawlers are fetching a second copy of the site at ${copy}. It is marked noindex, since the site has another host.`,
      fix: `Set SITE ${IN_SETTINGS} to the addresses that belong in search, or put workers_dev = false in wrangler.toml.`,
      link: CLOUDFLARE,
    };
  }

  for (const quota of Object.keys(FREE_QUOTAS) as Quota[]) {
    const [used, free] = [ledger.usage[quota], FREE_QUOTAS[quota]];
    const [what, afterwards] = QUOTA_WORDS[quota];
    // Well past the free quota and still running, the account must be on the paid plan.
    if (used < NEAR * free || used > 1.5 * free) continue;
    yield {
      code: "quota-near",
      subject: what,
      message: `Today has used at least ${figure(used)} ${what}, of the free plan's ${figure(free)}. Past that, ${afterwards} until midnight UTC.`,
      fix: "On the paid plan this does not matter. Otherwise move to it, or stop the busiest visitors with a Cloudflare WAF rule.",
      link: CLOUDFLARE,
    };
  }
}

/** The alerts that only make sense to someone who is looking at the dashboard. */
function* dashboardAlerts({ deployment, openedAt, ledger }: Admin): Generator<Alert> {
  if (!deployment.hasOwnOrigin && deployment.sites.length === 0 && isWorkersDev(new URL(openedAt).hostname)) {
    yield {
      code: "no-origin",
      message: "On its workers.dev address, crawlgate does not know which site is yours.",
      fix: `Set SITE ${IN_SETTINGS}, or open the dashboard on the site's own host once its Route exists.`,
      link: CLOUDFLARE,
    };
  }
  const { error, waiting } = ledger.outbox.state;
  if (deployment.webhook && error) {
    yield {
      code: "webhook-failing",
      message: `The last post to ALERT_WEBHOOK failed: ${error}.`,
      fix: `Check that the webhook still exists.${waiting.length > 0 ? " crawlgate tries again every five minutes, for a day." : ""}`,
      link: { text: "Send a test", to: "/alerts" },
    };
  }
}

/** Fewer unverified claims than this are just the impostors that every site has. */
const SUSPICIOUS_CLAIMS = 20;
const ERRORS = { hours: 3, least: 10, share: 0.05 };
/** A crawler "used to come" if it came on this many days of the three weeks up to its last visit. */
const ABSENCE = { daysLookedAt: 90, daysBeforeLastVisit: 21, leastDaysSeen: 3, leastDaysAway: 2 };

/** What the counts say has gone wrong. */
function* trafficAlerts({ ledger }: Installation, policy: CompiledPolicy): Generator<Alert> {
  const hours = ledger.traffic.latest("hour", 24);
  const days = ledger.traffic.latest("day", ABSENCE.daysLookedAt);
  const ids = new Set([...hours, ...days].flatMap(({ tally }) => tally.crawlers.map(([id]) => id)));
  const seen = [...ids].flatMap((id) => policy.catalogue.crawlers.get(id) ?? []);

  const google = seen.filter(({ operator }) => operator.name === "Google");
  const { proxiedHosts } = ledger.facts.current ?? {};
  if (proxiedHosts) yield* proxiedHosts.map(behindProxy);
  else yield* proxyInFront(sumCounts(google.map(({ id }) => countsOver(hours, id))));
  for (const crawler of seen.filter(({ purpose, uses }) => purpose === "search" && uses.includes("index"))) {
    yield* serverErrors(crawler, countsOver(hours.slice(-ERRORS.hours), crawler.id));
    if (!disallowingClause(siteWideClauses(policy), crawler)) yield* absence(crawler, days);
  }
}

function behindProxy(host: string): Alert {
  return {
    code: "proxy-in-front",
    subject: host,
    message: `Crawlers reach ${host} only through another proxy or CDN, so they cannot be verified. Requests that forward a crawler's address now pass as unverified, and an impostor can forge that.`,
    fix: "Take the other proxy out from in front of Cloudflare. This ends as soon as a crawler is verified directly.",
    link: { text: "See the addresses", to: "/activity?verdict=unverified" },
  };
}

function* proxyInFront(google: Counts): Generator<Alert> {
  const claims = claimsIn(google) - google.trusted;
  if (claims < SUSPICIOUS_CLAIMS || google.verified > 0) return;
  yield {
    code: "proxy-in-front",
    message: `${count(claims, "request")} claimed to be Google's in 24 hours, and none was verified. Another proxy or CDN in front of Cloudflare makes real crawlers look fake.`,
    fix: "Look at their addresses. If they are a proxy's, or missing, switch to monitor mode until that is put right.",
    link: { text: "See the addresses", to: "/activity?q=google" },
  };
}

function* serverErrors({ id, token }: Crawler, { verified, statuses }: Counts): Generator<Alert> {
  const errors = statuses["5xx"];
  if (verified === 0 || errors < ERRORS.least || errors < ERRORS.share * verified) return;
  yield {
    code: "search-errors",
    subject: id,
    message: `${token} got ${count(errors, "server error")} (5xx) in ${figure(verified)} requests in the last ${ERRORS.hours} hours.`,
    fix: "Check the site's server. Search engines crawl less while it fails, and drop pages that keep failing.",
    link: { text: `See what ${token} fetched`, to: crawlerPath(id) },
  };
}

/** `days` ends with today, which is not over. A crawler is missed once it is away for twice its longest pause. */
function* absence({ id, token }: Crawler, days: readonly TimedTally[]): Generator<Alert> {
  const came = days.map(({ tally }) => countsIn(tally, id).verified > 0);
  const firstDay = came.lastIndexOf(true) - ABSENCE.daysBeforeLastVisit;
  const visits = [...came.keys()].filter((day) => came[day] && day > firstDay);
  const longestPause = Math.max(...visits.map((day, index) => day - (visits[index - 1] ?? day - 1)));
  const daysAway = days.length - 2 - (visits.at(-1) ?? 0);
  if (visits.length < ABSENCE.leastDaysSeen || daysAway < Math.max(ABSENCE.leastDaysAway, 2 * longestPause))
    return;
  yield {
    code: "crawler-stopped",
    subject: id,
    message: `${token} used to come regularly, and has not for ${count(daysAway, "day")}.`,
    fix: "Check the Route, robots.txt, and Cloudflare's bot and WAF settings, which act before crawlgate does.",
    link: { text: `See ${token}'s visits`, to: `${crawlerPath(id)}?period=30d` },
  };
}

/** Signatures are checked with the last keys meanwhile, so one failed hour is no news. */
const DIRECTORY_FAILING_MS = 90 * MINUTE;

function* feedAlerts(
  feeds: readonly FeedStatus[],
  directories: readonly FeedStatus[],
  now: number,
): Generator<Alert> {
  for (const { id, error, prefixCount } of feeds) {
    if (error === undefined) continue;
    const meanwhile =
      prefixCount > 0
        ? "The last good list still verifies, but cannot prove a fake."
        : "There is no list to verify its crawlers by.";
    yield {
      code: "feed-failing",
      subject: id,
      message: `The last refresh failed for ${id}. ${meanwhile}`,
      fix: "Read the error. If a feed has moved, give its new URL in the settings.",
      link: FEEDS_PAGE,
    };
  }
  for (const { id, failingSince = now, keyCount } of directories) {
    if (now - failingSince < DIRECTORY_FAILING_MS) continue;
    yield {
      code: "feed-failing",
      subject: id,
      message: `The key directory ${id} keeps failing, so ${keyCount ? "a request that is signed with a new key" : "its signed requests"} cannot be verified.`,
      fix: "Read the error. If it is your own crawler's, check its address in the settings.",
      link: FEEDS_PAGE,
    };
  }
  if (feeds.some(({ error, age, fresh }) => error === undefined && age !== null && !fresh)) {
    yield {
      code: "feed-stale",
      message: "Some address lists have had no refresh for over a day.",
      fix: "Check that the Worker's cron runs succeed.",
      link: FEEDS_PAGE,
    };
  }
  for (const { id } of feeds.filter(({ skipped }) => skipped.length > 0)) {
    yield {
      code: "feed-entries-skipped",
      subject: id,
      message: `Entries that are malformed or too wide were left out of ${id}.`,
      fix: "If real requests from them are refused, trust those addresses.",
      link: FEEDS_PAGE,
    };
  }
}
