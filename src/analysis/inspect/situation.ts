import { evaluate, type Outcome } from "../../core/engine.ts";
import { locationOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { paywallMarkupIn } from "../../gate/paywall/markup.ts";
import type { RobotsFiles } from "../site-robots.ts";
import { robotsUnder } from "../site-robots.ts";
import { byRule, type Cause } from "./cause.ts";
import { type PageDirective, policyDirectives, siteDirectives } from "./directives.ts";
import type { Page } from "./page.ts";
import { readTdmFile, type TdmFile } from "./signals/tdmrep.ts";
import type { SiteFiles } from "./site.ts";

/** One origin under a policy. It is worked out once, however many URLs are judged. */
export interface Site {
  readonly policy: CompiledPolicy;
  /** Where the site's own file could not be read, it is taken as empty. */
  readonly robots: RobotsFiles;
  /** The site fails to send robots.txt, which stops crawlers. */
  readonly robotsFailure?: Cause;
  /** crawlgate could not read robots.txt, though crawlers may. */
  readonly robotsUnread?: Cause;
  readonly tdmFile: TdmFile;
  readonly now: number;
}

/** All that bears on one URL. */
export interface Situation extends Site {
  readonly url: URL;
  readonly page: Page;
  readonly outcome: Outcome;
  readonly marks: Marks;
  readonly directives: readonly PageDirective[];
  /** Why the page as served has page-level paywall markup, if it has. */
  readonly paywall: readonly Cause[];
  /** What crawlgate could not read, and so might say no. */
  readonly unread: readonly Cause[];
}

export function siteUnder(policy: CompiledPolicy, { robots, tdmRep }: SiteFiles, now: number): Site {
  const site = { policy, robots: robotsUnder(policy, robots, now), tdmFile: readTdmFile(tdmRep), now };
  if ("bytes" in robots) return site;
  if (robots.isOwnLimit)
    return { ...site, robotsUnread: { source: "unread", text: `robots.txt was not read: ${robots.error}.` } };
  const text = `robots.txt fails (${robots.error}), so crawlers wait until it is back.`;
  return { ...site, robotsFailure: { source: "robots.txt", text } };
}

export function situationOf(url: URL, page: Page, site: Site): Situation {
  const outcome = evaluate(site.policy, locationOf(url.href));
  const marks = outcome.marksOn(page, page.takesMarkup);
  const directives = [...siteDirectives(page), ...policyDirectives(outcome, page)];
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
