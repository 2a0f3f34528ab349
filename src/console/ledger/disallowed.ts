import type { Crawler } from "../../core/crawlers/crawler.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { DAY, HOUR } from "../../core/time.ts";
import type { CrawlerFetch } from "../../gate/counting/counter.ts";
import { recordNameOf } from "../../gate/counting/tally.ts";
import type { LastRead } from "./robots-store.ts";
import type { LedgerStores } from "./stores.ts";

/** Crawlers may keep a robots.txt for this long (RFC 9309, 2.4). */
const CACHED_MS = DAY;
/** A file that nobody has fetched for this long may have changed unseen. */
const TRUSTED_MS = 30 * HOUR;
const MAX_REVISIONS = 8;

/**
 * Gives a function that finds the robots.txt line which a fetch went against. An accusation needs proof: the URL must
 * have been forbidden without a break for 24 hours, or since the file that this crawler last read. Two records
 * can show that: the files that were seen served, and the policy's history, whose lines every served file has.
 */
export function createDisallowedCheck(
  ledger: LedgerStores,
): (crawler: Crawler, fetch: CrawlerFetch) => string | undefined {
  const { history, publisher, robots } = ledger;
  const revisions = history.list(MAX_REVISIONS);
  const [current, published] = [revisions[0]?.revision ?? 0, publisher.state.revision];

  /** A crawler must have asked within the last day, but got the line only if the file was served throughout. */
  const dayAgo = ({ host, at }: CrawlerFetch): number => {
    const { servedSince = 0 } = robots.of(host);
    return servedSince !== null && servedSince <= at - CACHED_MS ? at - CACHED_MS : -1;
  };

  const byFiles = (crawler: Crawler, fetch: CrawlerFetch, read?: LastRead): boolean => {
    const { host, target } = fetch;
    const { versions } = robots.of(host);
    // The version that was served a day ago, or a later one that this crawler has read.
    const from = Math.max(versions.findLast((since) => since <= dayAgo(fetch)) ?? -1, read?.version ?? -1);
    if (!versions.includes(from)) return false;
    return versions.every(
      (version) => version < from || !askRobots(robots.file(host, version), crawler, target).isAllowed,
    );
  };

  const byPolicy = (crawler: Crawler, fetch: CrawlerFetch, read?: LastRead): string | undefined => {
    const { host, target } = fetch;
    const clauseIn = (revision: number): ReturnType<typeof disallowingClause> =>
      disallowingClause(history.compiled(revision).match(host, target), crawler);
    const clause = clauseIn(current);
    if (!clause) return undefined;
    // Say revision 4 was live a day ago, the crawler read robots.txt under 6, and 7 is the newest: 6 and 7 must forbid it.
    const dayOld = revisions.find(
      ({ revision, savedAt }) => savedAt <= dayAgo(fetch) && revision <= published,
    );
    const oldest = Math.max(dayOld?.revision ?? 0, read?.revision ?? 0);
    const sinceThen = revisions.filter(({ revision }) => revision >= oldest);
    const isUnbroken =
      sinceThen.at(-1)?.revision === oldest && sinceThen.every(({ revision }) => clauseIn(revision));
    return isUnbroken ? formatRule({ isAllow: false, pattern: clause.pattern }) : undefined;
  };

  return (crawler, fetch) => {
    const seen = robots.of(fetch.host);
    const lastRead = seen.reads[recordNameOf(fetch)];
    const read = lastRead && lastRead.at <= fetch.at ? lastRead : undefined;
    const newest = seen.versions.at(-1);
    const isCurrent =
      newest !== undefined && seen.revision === current && fetch.at - seen.seenAt < TRUSTED_MS;
    if (!isCurrent) return byPolicy(crawler, fetch, read);
    const { isAllowed, rule } = askRobots(robots.file(fetch.host, newest), crawler, fetch.target);
    if (isAllowed || !rule) return undefined;
    const isProved = byFiles(crawler, fetch, read) || byPolicy(crawler, fetch, read);
    return isProved ? formatRule(rule) : undefined;
  };
}
