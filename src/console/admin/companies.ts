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
import { currentPolicy } from "./revisions.ts";
import type { HostAccess } from "./served-robots.ts";
import { accessOnSites } from "./served-robots.ts";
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

export type Company = Exchange &
  Readonly<{
    name: string;
    previous: Exchange | null;
    /** For each thing that it does: whether the site's pages in general are open to that. */
    allowed: Readonly<Partial<Record<WeighedPurpose, "yes" | "no" | "partly">>>;
    /** Those that came, the busiest first. */
    crawlers: readonly Readonly<{ id: string; requests: number }>[];
  }>;

/** The search and AI companies that came or sent visits in a period or the one before, the busiest first. */
export function companiesOver(admin: Admin, sites: readonly SiteRobots[], period = "30d"): Company[] {
  const { compiled } = currentPolicy(admin);
  const { total, before, period: over } = countedOver(admin, period);
  const { robots } = admin.ledger;
  const lastSeen = ({ host }: SiteRobots): SiteRobots => ({
    host,
    bytes: robots.ownBytes(host),
  });
  const accessOf = accessOnSites(
    compiled,
    sites.map((site) => ("error" in site ? lastSeen(site) : site)),
  );
  const wereCounted = (tally: Tally): boolean =>
    Boolean(
      tally.visits?.length ||
        (compiled.source.referrals && tally === total && endOfPeriod(over) > admin.platform.now()),
    );
  const weighed = (exchange: Exchange | null): number =>
    WEIGHED_PURPOSES.reduce(
      (sum, purpose) => sum + (exchange?.requests[purpose] ?? 0),
      exchange?.visits ?? 0,
    );

  const companies = [
    ...grouped(compiled.catalogue.crawlers.values(), ({ operator }) => operator.name),
  ].flatMap(([name, crawlers]): Company | [] => {
    const exchangeIn = (tally: Tally): Exchange => {
      const counted = new Map(tally.visits).get(name);
      const sum = (some: readonly Crawler[], amountOf: (crawler: Crawler) => number): number =>
        some.reduce((total, crawler) => total + amountOf(crawler), 0);
      const requests = PURPOSES.map((purpose) => [
        purpose,
        sum(
          crawlers.filter((each) => each.purpose === purpose),
          (each) => requestsOf(each, tally),
        ),
      ]);
      return {
        requests: Object.fromEntries(requests),
        unverified: sum(crawlers, (each) => requestsOf(each, tally) - countsIn(tally, each.id).verified),
        visits: counted ?? (wereCounted(tally) && REFERRING_COMPANIES.includes(name) ? 0 : null),
      };
    };
    const [now, previous] = [exchangeIn(total), before ? exchangeIn(before) : null];
    if (weighed(now) + weighed(previous) === 0) return [];
    const came = crawlers.map((crawler) => ({ id: crawler.id, requests: requestsOf(crawler, total) }));
    return {
      name,
      ...now,
      previous,
      allowed: allowedTo(crawlers, compiled, accessOf),
      crawlers: came.filter(({ requests }) => requests > 0).sort((a, b) => b.requests - a.requests),
    };
  });
  return companies.sort((a, b) => weighed(b) - weighed(a));
}

function requestsOf(crawler: Crawler, tally: Tally): number {
  const { verified, unverified, trusted } = countsIn(tally, crawler.id);
  return verified + (canBeDisproved(crawler) ? 0 : unverified - trusted);
}

/** A search crawler may train too, so the two AI uses go by what each crawler does and not by its purpose. */
function allowedTo(
  crawlers: readonly Crawler[],
  policy: CompiledPolicy,
  accessOf: (crawler: Crawler) => HostAccess[],
): Company["allowed"] {
  const fetching = crawlers.filter(({ robotsOnly }) => !robotsOnly);
  const judged = (doers: readonly Crawler[], setting?: AiSetting): "yes" | "no" | "partly" | undefined => {
    const answers = doers.flatMap((crawler) => {
      const tokens =
        setting === "aiTraining"
          ? (crawler.trainingTokens ?? []).flatMap((id) => policy.catalogue.crawlers.get(id) ?? [])
          : [];
      return accessOf(crawler).map(({ host, access }, index) => {
        const isOptedOut =
          (setting &&
            restrictionsInForce(
              siteWideClauses(policy, host).filter(({ rule }) => !isForResponses(rule.source)),
              setting,
              crawler.id,
            ).length > 0) ||
          tokens.some(
            (token) => token.operator === crawler.operator && accessOf(token)[index]?.access !== "allow",
          );
        const isStopped =
          (access === "block" && !policy.isMonitoring) || (access !== "allow" && !crawler.ignoresRobots);
        return !(isStopped || isOptedOut);
      });
    });
    if (answers.length === 0) return undefined;
    return answers.every(Boolean) ? "yes" : answers.some(Boolean) ? "partly" : "no";
  };
  return {
    search: judged(fetching.filter(({ uses }) => uses.includes("index"))),
    "ai-training": judged(
      fetching.filter(({ uses }) => uses.includes("train")),
      "aiTraining",
    ),
    "ai-search": judged(
      fetching.filter(({ uses }) => uses.includes("aiAnswers")),
      "aiAnswers",
    ),
    "user-fetch": judged(fetching.filter(({ purpose }) => purpose === "user-fetch")),
  };
}
