import { firstOfEach, grouped } from "../../core/collections.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { count } from "../../core/words.ts";
import type { SiteRobots } from "../site-robots.ts";
import { lintAddresses } from "./addresses.ts";
import { lintCanonicals } from "./canonicals.ts";
import { lintExceptions } from "./exceptions.ts";
import { CAUSE, type Finding, onlyNew } from "./finding.ts";
import { findingsFor, type Loss, lossesIn } from "./out-of-search.ts";
import { lintAudience, lintPaths, lintRateLimit, pastDropDates } from "./rules.ts";
import { lintSignals } from "./signals.ts";
import { lintSite } from "./site.ts";

/** Past this many of one kind, more would only bury the other kinds. */
const MAX_OF_A_CODE = 25;
const MAX_CAUSES_OF_A_RULE = 3;
const ORDER = ["error", "warning", "note"];

/**
 * Checks a policy by itself and with each site's robots.txt. The gravest findings come first.
 * A site whose host is empty stands for any host.
 */
export function lint(policy: CompiledPolicy, sites: readonly SiteRobots[], now = Date.now()): Finding[] {
  return listed(distinctFindings(policy, sites, now));
}

/** What lint finds in a draft that it does not find in the saved policy. */
export function newFindings(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  sites: readonly SiteRobots[],
  now = Date.now(),
): Finding[] {
  return listed(onlyNew(saved, draft, (policy) => distinctFindings(policy, sites, now)));
}

function distinctFindings(policy: CompiledPolicy, sites: readonly SiteRobots[], now: number): Finding[] {
  return firstOfEach(findAll(policy, sites, now), ({ host, message }) => `${host} ${message}`);
}

/** The first few of each kind, the gravest first. Folding comes after `onlyNew`, so an old finding hides no new one. */
function listed(findings: readonly Finding[]): Finding[] {
  const few = firstOfEach(foldedByCause(findings), (each) => `${each.code} ${each.severity}`, MAX_OF_A_CODE);
  return few.sort((a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity));
}

/** One cause is one finding, which names the first case and counts the rest. */
function foldedByCause(findings: readonly Finding[]): Finding[] {
  const keyOf = (each: Finding, part: string | number | undefined): string | Finding =>
    each[CAUSE] && part !== undefined ? `${each.code} ${each.host} ${part}` : each;
  const byCause = [...grouped(findings, (each) => keyOf(each, each[CAUSE]?.id)).values()];
  // A long list in one rule may meet a different cause at every entry.
  const byRule = grouped(byCause, ([first]) => first && keyOf(first, first.rule));
  return [...byRule.values()]
    .flatMap((causes) => (causes.length > MAX_CAUSES_OF_A_RULE ? [causes.flat()] : causes))
    .flatMap(([first, ...others]) => {
      if (!first?.[CAUSE] || others.length === 0) return first ?? [];
      const otherRules = new Set(others.map(({ rule }) => rule).filter((rule) => rule !== first.rule));
      const rules = otherRules.size > 0 ? `, involving ${count(otherRules.size, "more rule")}` : "";
      const more = `${count(others.length, `more ${first[CAUSE].unit}`)}${rules}`;
      return { ...first, message: `${first.message} The same goes for ${more}.` };
    });
}

function* findAll(policy: CompiledPolicy, sites: readonly SiteRobots[], now: number): Generator<Finding> {
  const hosts = sites.map(({ host }) => host);
  const losses = lossesIn(policy, hosts);
  const outOfSearch = new Set(losses.map(({ rule }) => rule));
  yield* findingsFor(losses, policy);
  for (const rule of policy.rules) {
    yield* lintAudience(rule, policy);
    yield* lintPaths(rule, policy);
    yield* lintExceptions(rule, policy);
    yield* lintRateLimit(rule, policy, now);
    if (!outOfSearch.has(rule)) yield* pastDropDates(rule, now);
  }
  yield* lintAddresses(policy);
  yield* lintSignals(policy);
  yield* lintCanonicals(policy, hosts);
  for (const site of sites) {
    for (const each of lintSite(policy, site)) yield { ...each, host: site.host || undefined };
  }
}

/**
 * What a draft would do that an owner has to confirm, and that the saved policy does not do already.
 * `hosts` are the site's host names. Nothing is fetched.
 */
export function newDangers(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  hosts: readonly string[],
  now: number,
): Finding[] {
  const hostAndCrawler = ({ host, crawlerId }: Loss): string => `${host} ${crawlerId}`;
  const known = new Set(lossesIn(saved, hosts).map(hostAndCrawler));
  // Where the site's hosts are not known, any host may be the public one.
  const losses = lossesIn(draft, hosts).filter(
    (loss) => !known.has(hostAndCrawler(loss)) && (loss.severity !== "note" || hosts.length === 0),
  );
  const others = onlyNew(saved, draft, (policy) => {
    const ofRules = policy.rules.flatMap((rule) => [
      ...pastDropDates(rule, now),
      ...lintRateLimit(rule, policy, now),
    ]);
    return [...lintAddresses(policy), ...ofRules].filter(({ severity }) => severity !== "note");
  });
  return [...findingsFor(losses, draft), ...others];
}
