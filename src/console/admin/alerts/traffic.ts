import { siteWideClauses } from "../../../analysis/lint/out-of-search.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import type { CompiledPolicy } from "../../../core/policy/compile.ts";
import { disallowingClause } from "../../../core/policy/robots-rules.ts";
import { count, figure, series } from "../../../core/words.ts";
import { type Counts, claimsIn, sumCounts } from "../../../gate/counting/tally.ts";
import type { Installation } from "../admin.ts";
import { crawlerPath } from "../crawler-report.ts";
import { seriesOf } from "../traffic.ts";
import type { Alert } from "./alert.ts";

/** Fewer unverified claims than this are just the impostors that every site has. */
const SUSPICIOUS_CLAIMS = 20;
const ERRORS = { hours: 3, least: 10, share: 0.05 };
/** A crawler "used to come" if it came on this many days of the three weeks up to its last visit. */
const ABSENCE = { daysLookedAt: 90, daysBeforeLastVisit: 21, leastDaysSeen: 3, leastDaysAway: 2 };

/** What the counts say has gone wrong. */
export function* trafficAlerts({ ledger }: Installation, policy: CompiledPolicy): Generator<Alert> {
  const hours = ledger.traffic.latest("hour", 24);
  const days = ledger.traffic.latest("day", ABSENCE.daysLookedAt);
  const ids = new Set([...hours, ...days].flatMap(({ tally }) => tally.crawlers.map(([id]) => id)));
  const seen = [...ids].flatMap((id) => policy.catalogue.crawlers.get(id) ?? []);

  const google = seen.filter(({ operator }) => operator.name === "Google");
  const { proxiedHosts } = ledger.facts.current ?? {};
  if (proxiedHosts) yield behindProxy(proxiedHosts);
  else yield* proxyInFront(sumCounts(google.map(({ id }) => seriesOf(hours, "24h", id).totals)));
  for (const crawler of seen.filter(({ purpose, uses }) => purpose === "search" && uses.includes("index"))) {
    yield* serverErrors(crawler, seriesOf(hours.slice(-ERRORS.hours), "24h", crawler.id).totals);
    if (!disallowingClause(siteWideClauses(policy), crawler))
      yield* absence(crawler, seriesOf(days, "30d", crawler.id).series);
  }
}

function behindProxy(hosts: readonly string[]): Alert {
  return {
    code: "proxy-in-front",
    message: `Crawlers reach ${series(hosts)} only through another proxy or CDN, so they cannot be verified. Requests that forward a crawler's address now pass as unverified, and an impostor can forge that.`,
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
function* absence({ id, token }: Crawler, days: readonly Counts[]): Generator<Alert> {
  const firstDay = days.findLastIndex(({ verified }) => verified > 0) - ABSENCE.daysBeforeLastVisit;
  const visits = days.flatMap(({ verified }, day) => (verified > 0 && day > firstDay ? [day] : []));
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
