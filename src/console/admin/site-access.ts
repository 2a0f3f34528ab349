import type { RobotsFiles, SiteRobots } from "../../analysis/site-robots.ts";
import { robotsUnder } from "../../analysis/site-robots.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { evaluate } from "../../core/engine.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import type { Rule } from "../../core/policy/policy.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import { askRobots, groupsFor } from "../../core/robots/match.ts";
import type { RobotsRule } from "../../core/robots/parse.ts";

export type Access = NonNullable<Rule["access"]>;

/** What one host serves a crawler for its pages in general, and why. */
export type HostAccess = Readonly<{
  /** A host name, a rule's `*.example.com`, or "" for any host. */
  host: string;
  /** `block` is what enforce mode does. */
  access: Access;
  /** robots.txt closes the host, which is all that a `block` does in monitor mode. */
  isDisallowed: boolean;
  /** The rule that closes the host. If `access` is `allow` all the same, robots.txt had no room for it. */
  rule?: CompiledRule;
  /** The line of the site's own robots.txt that closes the host. */
  line?: RobotsRule;
  /** The served robots.txt has lines that say otherwise for some paths. */
  hasExceptions: boolean;
}>;

/** A URL that no pattern is written for, so that only those for the whole site match it. */
const ANY_PAGE = "/^";

/** Merges each site's robots.txt once, and then answers for any crawler. With no site, it answers for any host. */
export function accessOnSites(
  policy: CompiledPolicy,
  sites: readonly SiteRobots[],
): (crawler: Crawler) => HostAccess[] {
  if (sites.length === 0) return (crawler) => [accessOnHost(policy, "", crawler)];
  const hosts = sites.map((site) => ({
    host: site.host,
    files: "error" in site ? undefined : robotsUnder(policy, site),
  }));
  return (crawler) => hosts.map(({ host, files }) => accessOnHost(policy, host, crawler, files));
}

/** Without `files`, it goes by the policy alone. */
export function accessOnHost(
  policy: CompiledPolicy,
  host: string,
  crawler: Crawler,
  files?: RobotsFiles,
): HostAccess {
  const outcome = evaluate(policy, { host, target: ANY_PAGE });
  const blocking = outcome.ruleThatBlocks(crawler.id);
  const disallowing = disallowingClause(outcome.clauses, crawler)?.rule;
  const own = files && askRobots(files.own, crawler, ANY_PAGE);
  const isAllowed = files ? askRobots(files.served, crawler, ANY_PAGE).isAllowed : !disallowing;
  const groups = files ? groupsFor(files.served, crawler).groups : [];
  return {
    host,
    access: blocking ? "block" : isAllowed ? "allow" : "disallow",
    isDisallowed: !isAllowed,
    rule: blocking ?? disallowing,
    line: own?.isAllowed ? undefined : own?.rule,
    hasExceptions: groups.some(({ rules }) => rules.some(({ isAllow }) => isAllow !== isAllowed)),
  };
}
