import type { Crawler } from "../../core/crawlers/crawler.ts";
import type { SignalName } from "../../core/crawlers/signals.ts";
import { isRobotsTxt } from "../../core/location.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";
import { disallowingClauses } from "../../core/policy/robots-rules.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { clip } from "../../core/words.ts";
import type { InspectedUrl } from "./inspected-url.ts";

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
