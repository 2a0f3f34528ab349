import type { Crawler } from "../../core/crawlers/crawler.ts";
import type { SignalName } from "../../core/crawlers/signals.ts";
import { evaluate, type Outcome } from "../../core/engine.ts";
import { isRobotsTxt, locationOf } from "../../core/location.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { disallowingClauses } from "../../core/policy/robots-rules.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { clip } from "../../core/words.ts";
import { paywallMarkupIn } from "../../gate/paywall/markup.ts";
import { isRecrawlSitemap } from "../../gate/recrawl-files.ts";
import { type RobotsFiles, robotsUnder } from "../site-robots.ts";
import { type PageDirective, policyDirectives, siteDirectives } from "./directives.ts";
import type { Page } from "./page.ts";
import { readTdmFile, type TdmFile } from "./signals.ts";
import type { SiteFiles } from "./site.ts";

/** One origin under a policy. It is worked out once, however many URLs are judged. */
export type InspectedSite = Readonly<{
  policy: CompiledPolicy;
  /** Where the site's own file could not be read, it is taken as empty. */
  robots: RobotsFiles;
  /** The site fails to send robots.txt, which stops crawlers. */
  robotsFailure?: Cause;
  /** crawlgate could not read robots.txt, though crawlers may. */
  robotsUnread?: Cause;
  tdmFile: TdmFile;
  now: number;
}>;

/** All that bears on one URL. */
export type InspectedUrl = InspectedSite &
  Readonly<{
    url: URL;
    page: Page;
    outcome: Outcome;
    marks: Marks;
    directives: readonly PageDirective[];
    /** Why the page as served has page-level paywall markup, if it has. */
    paywall: readonly Cause[];
    /** What crawlgate could not read, and so might say no. */
    unread: readonly Cause[];
  }>;

export function siteUnder(policy: CompiledPolicy, { robots, tdmRep }: SiteFiles, now: number): InspectedSite {
  const site = { policy, robots: robotsUnder(policy, robots, now), tdmFile: readTdmFile(tdmRep), now };
  if ("bytes" in robots) return site;
  if (robots.isOwnLimit)
    return { ...site, robotsUnread: { source: "unread", text: `robots.txt was not read: ${robots.error}.` } };
  const text = `robots.txt fails (${robots.error}), so crawlers wait until it is back.`;
  return { ...site, robotsFailure: { source: "robots.txt", text } };
}

export function inspectedUrlOf(url: URL, page: Page, site: InspectedSite): InspectedUrl {
  const location = locationOf(url.href);
  // The gate serves its sitemap before it looks at any rule.
  const policy = isRecrawlSitemap(site.policy, location) ? new CompiledPolicy({ version: 1 }) : site.policy;
  const outcome = evaluate(policy, location);
  const marks = outcome.marksOn(page, page.takesMarkup);
  const directives = [...siteDirectives(page), ...policyDirectives(outcome, page, marks)];
  const unread: Cause[] = site.robotsUnread ? [site.robotsUnread] : [];
  if (page.unread)
    unread.push({ source: "unread", text: `The page was not read to its end: ${page.unread}.` });
  return { ...site, url, page, outcome, marks, directives, paywall: paywallCauses(page, marks), unread };
}

function paywallCauses({ jsonLd }: Page, { paywallRule, hasMarkup }: Marks): Cause[] {
  const causes: Cause[] = [];
  if (paywallMarkupIn(jsonLd) === "page")
    causes.push({ source: "json-ld", text: "The page's JSON-LD says isAccessibleForFree: false." });
  if (paywallRule && hasMarkup)
    causes.push(byRule(paywallRule, "adds JSON-LD that says isAccessibleForFree: false."));
  return causes;
}

/** Why an answer is what it is. */
export type Cause = Readonly<{
  source:
    | "robots.txt"
    | "tdmrep.json"
    | "header"
    | "meta"
    | "json-ld"
    | "rule"
    | "status"
    | "unread"
    | "default";
  text: string;
  /** The line of the site's robots.txt, from 1. */
  line?: number;
  /** The index of the rule, from 0. */
  rule?: number;
  /** It is a general signal, which a crawler's operator may not read. */
  signal?: SignalName;
}>;

/** `byRule(rule, "refuses it")` says "Rule 3 refuses it." */
export function byRule(rule: CompiledRule, effect: string): Cause {
  return { source: "rule", text: `${ruleName(rule)} ${effect}`, rule: rule.index };
}

/** What robots.txt tells one crawler about a URL. */
type RobotsReading = Readonly<{
  /** Everything that closes the URL. Empty when it is open. */
  against: readonly Cause[];
  /** What opens it, where that is more than silence. */
  allowedBy?: Cause;
}>;

export function readRobots(crawler: Crawler, inspected: InspectedUrl): RobotsReading {
  const { robots, robotsFailure, outcome } = inspected;
  const { location } = outcome;
  if (isRobotsTxt(location)) return { against: [] };
  if (crawler.ignoresRobots)
    return { against: [], allowedBy: { source: "default", text: "It does not heed robots.txt." } };
  if (robotsFailure) return { against: [robotsFailure] };

  const own = askRobots(robots.own, crawler, location.target);
  const group = own.group === crawler.id ? "its own group" : `the ${own.group} group`;
  const line: Cause | undefined = own.rule && {
    source: "robots.txt",
    text: `robots.txt line ${own.rule.line}, in ${group}: ${clip(formatRule(own.rule), 120)}`,
    line: own.rule.line,
  };
  const served = askRobots(robots.served, crawler, location.target);
  if (served.isAllowed || !served.rule) return { against: [], allowedBy: own.isAllowed ? line : undefined };

  const against = disallowingClauses(outcome.clauses, crawler).map(({ rule, pattern }) =>
    byRule(rule, addsLine(formatRule({ isAllow: false, pattern }))),
  );
  if (line && !own.isAllowed) against.unshift(line);
  if (against.length === 0)
    against.push({ source: "rule", text: `The merge ${addsLine(formatRule(served.rule))}` });
  return { against };
}

/** It names no crawler, so that one sentence serves for all that a rule reaches. */
export function addsLine(line: string): string {
  return `adds to robots.txt: ${clip(line, 120)}`;
}
