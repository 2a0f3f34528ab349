import { evaluate, type Outcome } from "../../core/engine.ts";
import { locationOf } from "../../core/location.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { paywallMarkupIn } from "../../gate/paywall/markup.ts";
import { isRecrawlSitemap } from "../../gate/recrawl-files.ts";
import { type RobotsFiles, robotsUnder } from "../site-robots.ts";
import { byRule, type Cause } from "./causes.ts";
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
