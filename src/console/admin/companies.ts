import { siteWideClauses } from "../../analysis/lint/out-of-search.ts";
import type { SiteRobots } from "../../analysis/site-robots.ts";
import { grouped } from "../../core/collections.ts";
import type { Crawler, Purpose } from "../../core/crawlers/crawler.ts";
import { canBeDisproved, PURPOSES } from "../../core/crawlers/crawler.ts";
import type { AiSetting } from "../../core/crawlers/signals.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { isForResponses } from "../../core/policy/policy.ts";
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { REFERRING_COMPANIES } from "../../gate/counting/referrals.ts";
import type { Tally } from "../../gate/counting/tally.ts";
import type { Admin } from "./admin.ts";
import { endOfPeriod } from "./period.ts";
import { accessOnSites, type HostAccess } from "./served-robots.ts";
import { countedOver, countsIn } from "./traffic.ts";

/** What a company took and sent back. */
type Exchange = Readonly<{
  /** Proved requests, and the claims of crawlers that cannot be proved false. Impostors are left out. */
  requests: Readonly<Record<Purpose, number>>;
  /** How many of those were only claims. */
  unverified: number;
  /** `null` where visits are not counted, or the company's cannot be told. */
  visits: number | null;
}>;

export const WEIGHED_PURPOSES = ["search", "ai-training", "ai-search", "user-fetch"] as const;
export type WeighedPurpose = (typeof WEIGHED_PURPOSES)[number];

type Allowed = "yes" | "no" | "partly";

export type Company = Exchange &
  Readonly<{
    name: string;
    previous: Exchange | null;
    /** For each thing that it does: whether the site's pages in general are open to that. */
    allowed: Readonly<Partial<Record<WeighedPurpose, Allowed>>>;
    /** Those that came, the busiest first. */
    crawlers: readonly Readonly<{ id: string; requests: number }>[];
  }>;

/** The search and AI companies that came or sent visits in a period or the one before, the busiest first. */
export function companiesOver(admin: Admin, sites: readonly SiteRobots[], period = "30d"): Company[] {
  const { history, robots } = admin.ledger;
  const policy = history.compiled();
  const { total, before, period: over } = countedOver(admin, period);
  const lastSeen = ({ host }: SiteRobots): SiteRobots => ({ host, bytes: robots.ownBytes(host) });
  const files = sites.map((site) => ("error" in site ? lastSeen(site) : site));
  const accessOf = accessOnSites(policy, files);
  const countsVisits = Boolean(policy.source.referrals) && endOfPeriod(over) > admin.platform.now();

  const byCompany = grouped(policy.catalogue.crawlers.values(), ({ operator }) => operator.name);
  const companies: Company[] = [];
  for (const [name, crawlers] of byCompany) {
    const exchange = exchangeIn(total, name, crawlers, countsVisits);
    const previous = before ? exchangeIn(before, name, crawlers, false) : null;
    if (weightOf(exchange) === 0 && !(previous && weightOf(previous))) continue;
    const counted = crawlers.map((crawler) => ({ id: crawler.id, requests: requestsOf(crawler, total) }));
    const came = counted.filter(({ requests }) => requests > 0).sort((a, b) => b.requests - a.requests);
    const allowed = allowedTo(crawlers, policy, accessOf);
    companies.push({ name, ...exchange, previous, allowed, crawlers: came });
  }
  return companies.sort((a, b) => weightOf(b) - weightOf(a));
}

function weightOf({ requests, visits }: Exchange): number {
  return WEIGHED_PURPOSES.reduce((sum, purpose) => sum + requests[purpose], visits ?? 0);
}

function exchangeIn(tally: Tally, name: string, crawlers: Crawler[], countsVisits: boolean): Exchange {
  const requests = Object.fromEntries(PURPOSES.map((purpose) => [purpose, 0])) as Record<Purpose, number>;
  let unverified = 0;
  for (const crawler of crawlers) {
    const all = requestsOf(crawler, tally);
    requests[crawler.purpose] += all;
    unverified += all - countsIn(tally, crawler.id).verified;
  }
  const wouldShow = (countsVisits || tally.visits?.length) && REFERRING_COMPANIES.includes(name);
  return { requests, unverified, visits: new Map(tally.visits).get(name) ?? (wouldShow ? 0 : null) };
}

function requestsOf(crawler: Crawler, tally: Tally): number {
  const { verified, unverified, trusted } = countsIn(tally, crawler.id);
  return verified + (canBeDisproved(crawler) ? 0 : unverified - trusted);
}

type AccessOf = (crawler: Crawler) => HostAccess[];

/** A search crawler may train too, so the two AI uses go by what each crawler does and not by its purpose. */
function allowedTo(crawlers: Crawler[], policy: CompiledPolicy, accessOf: AccessOf): Company["allowed"] {
  const judged = (does: (crawler: Crawler) => boolean, setting?: AiSetting): Allowed | undefined => {
    const doers = crawlers.filter((crawler) => !crawler.robotsOnly && does(crawler));
    const answers = doers.flatMap((crawler) => isOpenByHost(crawler, policy, accessOf, setting));
    if (answers.length === 0) return undefined;
    if (answers.every(Boolean)) return "yes";
    return answers.some(Boolean) ? "partly" : "no";
  };
  return {
    search: judged(({ uses }) => uses.includes("index")),
    "ai-training": judged(({ uses }) => uses.includes("train"), "aiTraining"),
    "ai-search": judged(({ uses }) => uses.includes("aiAnswers"), "aiAnswers"),
    "user-fetch": judged(({ purpose }) => purpose === "user-fetch"),
  };
}

/** For each host: whether a crawler gets its pages, and is not told to leave them out of the use that `setting` governs. */
function isOpenByHost(
  crawler: Crawler,
  policy: CompiledPolicy,
  accessOf: AccessOf,
  setting?: AiSetting,
): boolean[] {
  const tokens = (setting === "aiTraining" ? (crawler.trainingTokens ?? []) : [])
    .flatMap((id) => policy.catalogue.crawlers.get(id) ?? [])
    .filter(({ operator }) => operator === crawler.operator);
  return accessOf(crawler).map(({ host, access }, index) => {
    if (access === "block" && !policy.isMonitoring) return false;
    if (access !== "allow" && !crawler.ignoresRobots) return false;
    if (tokens.some((token) => accessOf(token)[index]?.access !== "allow")) return false;
    const clauses = siteWideClauses(policy, host).filter(({ rule }) => !isForResponses(rule.source));
    return !setting || restrictionsInForce(clauses, setting, crawler.id).length === 0;
  });
}
