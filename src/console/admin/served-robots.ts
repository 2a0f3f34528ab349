import { MAIN_SEARCH } from "../../analysis/main-crawlers.ts";
import { robotsUnder } from "../../analysis/site-robots.ts";
import { remember } from "../../core/collections.ts";
import type { Location } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { decidingRule, groupsFor } from "../../core/robots/match.ts";
import type { RobotsRule } from "../../core/robots/parse.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { PatternIndex } from "../../core/robots/pattern-index.ts";
import type { Admin } from "./admin.ts";
import { robotsOfSites } from "./sites.ts";

/** Tells the ledger what robots.txt says now. A policy that has not been published is not in it yet, so proves nothing. */
export async function observeRobots(admin: Admin): Promise<void> {
  const { robots, publisher } = admin.ledger;
  const sites = await robotsOfSites(admin);
  const { revision, error } = publisher.state;
  // A save that is on its way to KV is served within minutes. One that KV refuses is not.
  const served = error ? revision : admin.ledger.history.latestNumber();
  for (const site of sites) {
    const read = { at: admin.platform.now(), host: site.host, revision: served };
    if (site.unmerged) robots.add({ ...read, unmerged: site.unmerged });
    if (!("bytes" in site)) continue;
    const { bytes } = servedRobots(admin.ledger.history.compiled(served), site.host, site.bytes);
    robots.add({ ...read, file: bytes.subarray(0, ROBOTS_LIMIT + 1) });
  }
  robots.save();
}

/**
 * Gives a test of whether robots.txt, as it is served, disallows a URL for Googlebot, Applebot or Bingbot. It is
 * quick enough for every known URL. On a host whose own file is not at hand, only the policy's lines count.
 */
export async function disallowedTest(
  admin: Admin,
  policy: CompiledPolicy,
): Promise<(url: Location) => boolean> {
  const sites = await robotsOfSites(admin);
  const byHost = new Map<string, PatternIndex<RobotsRule>[]>();
  const linesOn = (host: string): PatternIndex<RobotsRule>[] => {
    const site = sites.find((each) => each.host === host) ?? { host, bytes: new Uint8Array() };
    const { served } = robotsUnder(policy, site);
    return MAIN_SEARCH.map((id) => groupsFor(served, policy.catalogue.crawlers.get(id) ?? { id }).groups).map(
      (groups) => new PatternIndex(groups.flatMap(({ rules }) => rules)),
    );
  };
  return ({ host, target }) =>
    remember(byHost, host, () => linesOn(host)).some(
      (lines) => decidingRule([{ rules: lines.matching(target) }], target)?.isAllow === false,
    );
}
