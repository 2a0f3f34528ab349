import { evaluate } from "../../core/engine.ts";
import { hrefOf, responseOf } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import { pathsOf } from "../../core/policy/policy.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { linesOf } from "../../core/robots/merge/merge.ts";
import { consequencesOf } from "../changes/consequences.ts";
import { type Change, differenceOf } from "../changes/difference.ts";
import type { Finding } from "../lint/finding.ts";
import { newFindings } from "../lint/lint.ts";
import type { SiteRobots } from "../site-robots.ts";
import { ownBytesOf } from "../site-robots.ts";
import { changesTo, marksNow, type UrlChanges, type UrlFacts } from "./affected.ts";
import { type DiffLine, differenceOfLines } from "./line-difference.ts";
import { distinct, factsOf, samplesOf } from "./preview-samples.ts";

export type { DiffLine };

export interface SampleMarks {
  /** The lines of `X-Robots-Tag`. */
  readonly headers: readonly string[];
  /** Whole lines, such as `tdm-reservation: 1`. */
  readonly signalHeaders: readonly string[];
  readonly hasPaywallMarkup: boolean;
}

/** What a draft does to the known URLs. */
export interface Affected extends UrlChanges {
  readonly known: number;
  /** The indexes of the draft's new rules that match none of them. */
  readonly unmatchedRules: readonly number[];
  /** The new rules that go by a response header. A known URL has only the headers that a saved rule went by. */
  readonly unjudgedRules: readonly number[];
  /** While no URL is known: the same for a made-up URL of each path and type that was added or removed. */
  readonly samples?: UrlChanges;
}

/** What saving a draft would change. */
export interface Preview {
  readonly changes: readonly Change[];
  readonly consequences: readonly string[];
  readonly affected: Affected;
  /** The marks on one imagined response. Nothing is fetched for it. */
  readonly sample: {
    readonly url: string;
    readonly mediaType: string;
    readonly before: SampleMarks;
    readonly after: SampleMarks;
  };
  /** Only the hosts whose file changes. Where the site's own cannot be fetched, `error` says why and no line is shown. */
  readonly robots: readonly {
    readonly host: string;
    readonly lines: readonly DiffLine[];
    readonly error?: string;
  }[];
  /** The draft's lint findings that the saved policy does not have. */
  readonly findings: readonly Finding[];
}

/** The site that a draft is tried on. */
export interface PreviewSite {
  readonly robots: readonly SiteRobots[];
  readonly knownUrls: readonly UrlFacts[];
  readonly home: URL;
  readonly now: number;
}

/** Which response to imagine. Without a `url`, one is made up to fit `rule`, or a rule that changed. */
export interface Sample {
  readonly url?: URL;
  readonly rule?: Rule;
}

export function preview(saved: CompiledPolicy, draft: Policy, site: PreviewSite, sample: Sample): Preview {
  const drafted = new CompiledPolicy(draft);
  const changes = differenceOf(saved.source, draft);
  const ruleChanges = changes.filter(({ field }) => field === "rules");
  const shown = sampleOf(saved, drafted, site, sample.url, sample.rule ?? ruleChanges.at(-1)?.value ?? {});
  return {
    changes,
    consequences: consequencesOf(changes, draft),
    affected: affectedBy(saved, drafted, ruleChanges, site),
    sample: shown,
    robots: robotsChanges(saved, drafted, site.robots, locationOf(shown.url).host),
    findings: newFindings(saved, drafted, site.robots, site.now),
  };
}

function affectedBy(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  ruleChanges: readonly Change[],
  { knownUrls, home, now }: PreviewSite,
): Affected {
  const changes = { known: knownUrls.length, ...changesTo(knownUrls, saved, draft, now) };
  if (knownUrls.length === 0) {
    const samples = distinct(ruleChanges.flatMap(({ value }) => [...samplesOf(value as Rule, home)]));
    return {
      ...changes,
      unmatchedRules: [],
      unjudgedRules: [],
      samples: changesTo(samples, saved, draft, now),
    };
  }
  const added = new Set(ruleChanges.filter(({ kind }) => kind === "added").map(({ value }) => value));
  const newRules = draft.rules.filter(({ source }) => added.has(source));
  const unmatched = new Set(newRules.filter(({ source }) => !source.header));
  for (const url of knownUrls) {
    if (unmatched.size === 0) break;
    for (const rule of evaluate(draft, url).rulesFor(responseOf(url))) unmatched.delete(rule);
  }
  return {
    ...changes,
    unmatchedRules: [...unmatched].map(({ index }) => index),
    unjudgedRules: newRules.flatMap(({ source, index }) => (source.header ? [index] : [])),
  };
}

function sampleOf(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  { knownUrls, home }: PreviewSite,
  typed: URL | undefined,
  rule: Rule,
): Preview["sample"] {
  const asKnown = (guess: UrlFacts): UrlFacts => {
    const known = knownUrls.find(({ host, target }) => host === guess.host && target === guess.target);
    return known ? { ...known, headers: { ...known.headers, ...guess.headers } } : guess;
  };
  const urls = typed
    ? [asKnown(factsOf(typed, rule))]
    : [...samplesOf({ ...rule, path: pathsOf(rule)[0] }, home)];
  const candidates = urls.map((url): Preview["sample"] => ({
    url: hrefOf(url),
    mediaType: url.mediaType,
    before: marksOn(saved, url),
    after: marksOn(draft, url),
  }));
  return candidates.reduce((best, other) => (isChanged(best) || !isChanged(other) ? best : other));
}

function isChanged({ before, after }: Preview["sample"]): boolean {
  return JSON.stringify(before) !== JSON.stringify(after);
}

function marksOn(policy: CompiledPolicy, url: UrlFacts): SampleMarks {
  const { lines, headers, hasMarkup } = marksNow(evaluate(policy, url), url);
  return {
    headers: lines.map(({ text }) => text),
    signalHeaders: headers.map((header) => header.join(": ")),
    hasPaywallMarkup: hasMarkup,
  };
}

/** A sample's host that is not among the site's, such as a staging host, shows the lines that the policy adds. */
function robotsChanges(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  sites: readonly SiteRobots[],
  sampleHost: string,
): Preview["robots"] {
  const others = sites.some(({ host }) => host === sampleHost)
    ? []
    : [{ host: sampleHost, bytes: new Uint8Array() }];
  return [...others, ...sites].flatMap((site) => {
    const { host } = site;
    const lines = differenceOfLines(servedLines(saved, site), servedLines(draft, site));
    if (lines.length === 0) return [];
    return "error" in site ? { host, lines: [], error: site.error } : { host, lines };
  });
}

function servedLines(policy: CompiledPolicy, site: SiteRobots): string[] {
  return linesOf(servedRobots(policy, site.host, ownBytesOf(site))).map(({ text }) => text);
}
