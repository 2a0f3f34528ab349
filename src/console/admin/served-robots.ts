import { type DiffLine, differenceOfLines } from "../../analysis/inspect/preview.ts";
import type { FetchedRobots } from "../../analysis/inspect/site.ts";
import { MAIN_SEARCH } from "../../analysis/main-crawlers.ts";
import {
  decidingLine,
  indexOfLines,
  type RobotsFiles,
  robotsUnder,
  type SiteRobots,
} from "../../analysis/site-robots.ts";
import { except, grouped, remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { evaluate } from "../../core/engine.ts";
import type { Location } from "../../core/location.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { readablePath } from "../../core/policy/describe.ts";
import { type Rule, restricts } from "../../core/policy/policy.ts";
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { disallowingClause, servedRobots } from "../../core/policy/robots-rules.ts";
import { askRobots, formatRule, groupsFor } from "../../core/robots/match.ts";
import { intersects, overlap } from "../../core/robots/overlap.ts";
import type { RobotsRule } from "../../core/robots/parse.ts";
import { exampleOf, type Pattern, ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import type { PatternIndex } from "../../core/robots/pattern-index.ts";
import { clip, series } from "../../core/words.ts";
import { MAX_PATH_LENGTH } from "../ledger/intake.ts";
import type { Admin, Installation } from "./admin.ts";
import { robotsOfSites } from "./sites.ts";
import type { CrawlerReport } from "./traffic.ts";

/** Tells the ledger what robots.txt says now. A policy that has not been published is not in it yet, so proves nothing. */
export async function observeRobots(admin: Installation): Promise<FetchedRobots[]> {
  const { robots, publisher, history } = admin.ledger;
  const sites = await robotsOfSites(admin);
  const { revision, error } = publisher.state;
  // A save that is on its way to KV is served within minutes. One that KV refuses is not.
  const served = error ? revision : history.latestNumber();
  for (const site of sites) {
    const read = { at: admin.platform.now(), host: site.host, revision: served };
    if ("error" in site && (site.unmerged || !site.isOwnLimit))
      robots.add({ ...read, unmerged: site.unmerged, hasFailed: true });
    if (!("bytes" in site)) continue;
    const { bytes } = servedRobots(history.compiled(served), site.host, site.bytes);
    const file = bytes.subarray(0, ROBOTS_LIMIT + 1);
    robots.add({ ...read, file, own: site.bytes.subarray(0, ROBOTS_LIMIT) });
  }
  robots.save();
  return sites;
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
    const readers = MAIN_SEARCH.map((id) => policy.catalogue.crawlers.get(id) ?? { id });
    return readers.map((reader) => indexOfLines(groupsFor(served, reader).groups));
  };
  return ({ host, target }) =>
    remember(byHost, host, () => linesOn(host)).some(
      (lines) => decidingLine(lines, target)?.isAllow === false,
    );
}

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
export const ANY_PAGE = "/^";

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

/** What changed in a host's own robots.txt, and when that was first seen. The newest comes first. */
export function ownRobotsChanges(
  { ledger: { robots } }: Installation,
  host: string,
): { at: number; lines: DiffLine[] }[] {
  const { ownVersions = [] } = robots.of(host);
  const files = ownVersions.map(
    (version) => new TextDecoder().decode(robots.ownBytes(host, version)).match(/[^\r\n]+/g) ?? [],
  );
  return ownVersions
    .slice(1)
    .map((at, index) => ({ at, lines: differenceOfLines(files[index] ?? [], files[index + 1] ?? []) }))
    .reverse();
}

/**
 * The rules that refuse a crawler on the robots.txt lines that it went against, as far as those are still served and
 * not yet enforced. The `Allow` lines that override them become exceptions. An exception lifts every broader rule, so a
 * line is left out if its exception would open what another rule closes, and `caution` then says so.
 */
export function refusalOnLines(
  { ledger: { robots } }: Installation,
  policy: CompiledPolicy,
  crawler: Crawler,
  { disallowed, disallowedClaims }: Pick<CrawlerReport, "disallowed" | "disallowedClaims">,
): { rules: Rule[]; caution?: string } {
  const byHost = grouped([...disallowed, ...disallowedClaims], ({ host }) => host);
  const leftOut: string[] = [];
  const rules = [...byHost].flatMap(([host, broken]) => {
    const newest = robots.of(host).versions.at(-1);
    const file =
      newest === undefined
        ? robotsUnder(policy, { host, bytes: new Uint8Array() }).served
        : robots.file(host, newest);
    const served = groupsFor(file, crawler).groups.flatMap(({ rules }) => rules);
    const overriding = (line: RobotsRule): RobotsRule[] =>
      served.filter(
        ({ isAllow, pattern }) =>
          isAllow && pattern.text.length >= line.pattern.text.length && intersects(pattern, line.pattern),
      );
    const unenforced = served.filter(
      (rule) =>
        broken.some(({ line }) => line === clip(formatRule(rule), MAX_PATH_LENGTH)) &&
        !evaluate(policy, { host, target: exampleOf(rule.pattern) }).ruleThatBlocks(crawler.id),
    );
    const closing = unenforced.filter((rule) =>
      overriding(rule).every(({ pattern }) => !wouldLiftAnother(pattern, policy, host, crawler)),
    );
    for (const { pattern } of except(unenforced, closing))
      leftOut.push(host + clip(readablePath(pattern.text), 80));
    const ruleFor = (lines: readonly RobotsRule[], access: Access, note: string): Rule[] => {
      const path = [...new Set(lines.map(({ pattern }) => pattern.text))];
      return path.length > 0 ? [{ note, path, host, crawlers: [crawler.id], access }] : [];
    };
    return [
      ...ruleFor(closing, "block", `${crawler.token} went against robots.txt here.`),
      ...ruleFor(closing.flatMap(overriding), "allow", `robots.txt allows ${crawler.token} this.`),
    ];
  });
  if (leftOut.length === 0) return { rules };
  const caution = `Refusing ${crawler.token} on just these lines leaves out ${series([...new Set(leftOut)])}. robots.txt allows a part of that, and an exception for that part would also open what another of your rules closes.`;
  return { rules, caution };
}

function wouldLiftAnother(
  exception: Pattern,
  policy: CompiledPolicy,
  host: string,
  { id }: Crawler,
): boolean {
  return policy.near(exception).some((clause) => {
    if (!restricts(clause.rule.source, "access") || clause.pattern.text.length > exception.text.length)
      return false;
    const isInForceAt = (both: Pattern): boolean =>
      restrictionsInForce(policy.match(host, exampleOf(both)), "access", id).includes(clause);
    return overlap(exception, clause.pattern)?.some(isInForceAt) ?? true;
  });
}
