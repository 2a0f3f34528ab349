import { diffArrays } from "diff";
import { firstOfEach } from "../../core/collections.ts";
import { evaluate } from "../../core/engine.ts";
import { hrefOf, responseOf } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { type Policy, patternsOf, type Rule } from "../../core/policy/policy.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import { linesOf } from "../../core/robots/merge/merge.ts";
import { consequencesOf } from "../changes/consequences.ts";
import { type Change, changedCanonicals, differenceOf, isSame, valuesIn } from "../changes/difference.ts";
import type { Finding } from "../lint/finding.ts";
import { newFindings } from "../lint/lint.ts";
import { ownBytesOf, type SiteRobots } from "../site-robots.ts";
import {
  changesTo,
  factsOf,
  marksNow,
  onlyListed,
  samplesOf,
  type UrlChanges,
  type UrlFacts,
} from "./affected.ts";
import { type AddedHeaders, addedHeaders } from "./inspect.ts";
import { summaryOf } from "./summary.ts";

export type SampleMarks = AddedHeaders & Readonly<{ hasPaywallMarkup: boolean }>;

/** What a draft does to the known URLs. */
export type Affected = UrlChanges &
  Readonly<{
    known: number;
    /** The indexes of the draft's new rules that match none of them. */
    unmatchedRules: readonly number[];
    /** The new rules that go by a response header. A known URL has only the headers that a saved rule went by. */
    unjudgedRules: readonly number[];
    /** While no URL is known: the same for a made-up URL of each path and type that was added or removed. */
    samples?: UrlChanges;
  }>;

/** What saving a draft would change. */
export type Preview = Readonly<{
  /** All of it in one sentence. */
  summary: string;
  changes: readonly Change[];
  consequences: readonly string[];
  /** Those of the `consequences` that can cost the site its visitors or its protection. */
  cautions: readonly string[];
  affected: Affected;
  /** The marks on one imagined response. Nothing is fetched for it. */
  sample: {
    readonly url: string;
    readonly mediaType: string;
    /** The owner asked for this URL. */
    readonly isTyped?: true;
    readonly before: SampleMarks;
    readonly after: SampleMarks;
  };
  /** Only the hosts whose file changes. Where the site's own cannot be fetched, `error` says why and no line is shown. */
  robots: readonly Readonly<{ host: string; lines: readonly DiffLine[]; error?: string }>[];
  /** The draft's lint findings that the saved policy does not have. */
  findings: readonly Finding[];
}>;

/** The site that a draft is tried on. */
export type PreviewSite = Readonly<{
  robots: readonly SiteRobots[];
  knownUrls: readonly UrlFacts[];
  home: URL;
  now: number;
}>;

/** Which response to imagine. Without a `url`, one is made up to fit `rule`, or a rule that changed. */
type Sample = Readonly<{ url?: URL; rule?: Rule }>;

export function preview(saved: CompiledPolicy, draft: Policy, site: PreviewSite, sample: Sample): Preview {
  const drafted = new CompiledPolicy(draft);
  const changes = differenceOf(saved.source, draft);
  const files = changedCanonicals(saved.source, draft);
  const rule = sample.rule ?? valuesIn(changes, "rules").at(-1) ?? (files.length > 0 ? { urls: files } : {});
  const candidates = sampleUrls(site, sample.url, rule).map((url) => ({
    url: hrefOf(url),
    mediaType: url.mediaType,
    before: marksOn(saved, url),
    after: marksOn(drafted, url),
  }));
  const shown =
    candidates.find(({ before, after }) => !isSame(before, after)) ?? (candidates[0] as Preview["sample"]);
  const consequences = [...consequencesOf(changes, draft)];
  return {
    summary: summaryOf(changes, saved, drafted, site),
    changes,
    consequences: consequences.map(({ text }) => text),
    cautions: consequences.filter(({ isGrave }) => isGrave).map(({ text }) => text),
    affected: affectedBy(saved, drafted, changes, site),
    sample: sample.url ? { ...shown, isTyped: true } : shown,
    robots: robotsChanges(saved, drafted, site.robots, locationOf(shown.url).host),
    findings: newFindings(saved, drafted, site.robots, site.now),
  };
}

function affectedBy(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  changes: readonly Change[],
  { knownUrls, home, now }: PreviewSite,
): Affected {
  const rules = valuesIn(changes, "rules") as Rule[];
  const files = { urls: changedCanonicals(saved.source, draft.source) };
  const urls = [...knownUrls, ...onlyListed([...rules, files], knownUrls, () => home)];
  const added = new Set(urls.length > 0 ? valuesIn(changes, "rules", "added") : []);
  const newRules = draft.rules.filter(({ source }) => added.has(source));
  const unmatched = new Set(newRules.filter(({ source }) => !source.header));
  for (const url of urls) {
    if (unmatched.size === 0) break;
    for (const rule of evaluate(draft, url).rulesFor(responseOf(url))) unmatched.delete(rule);
  }
  return {
    known: urls.length,
    ...changesTo(urls, saved, draft, now),
    unmatchedRules: [...unmatched].map(({ index }) => index),
    unjudgedRules: newRules.flatMap(({ source, index }) => (source.header ? [index] : [])),
    samples: urls.length > 0 ? undefined : changesTo(distinctSamples(rules, home), saved, draft, now),
  };
}

function distinctSamples(rules: readonly Rule[], home: URL): UrlFacts[] {
  const samples = rules.flatMap((rule) => [...samplesOf(rule, home)]);
  return firstOfEach(samples, (sample) => JSON.stringify(sample));
}

/** The typed URL, with what is known of it, or else a URL of each type at the rule's first path. */
function sampleUrls({ knownUrls, home }: PreviewSite, typed: URL | undefined, rule: Rule): UrlFacts[] {
  if (!typed) return [...samplesOf({ ...rule, urls: undefined, path: patternsOf(rule)[0] }, home)];
  const guess = factsOf(typed, rule);
  const known = knownUrls.find(({ host, target }) => host === guess.host && target === guess.target);
  return [known ? { ...known, headers: { ...known.headers, ...guess.headers } } : guess];
}

function marksOn(policy: CompiledPolicy, url: UrlFacts): SampleMarks {
  const marks = marksNow(evaluate(policy, url), url);
  return { ...addedHeaders(marks, responseOf(url)), hasPaywallMarkup: marks.hasMarkup };
}

/** A sample's host that is not among the site's, such as a staging host, shows the lines that the policy adds. */
function robotsChanges(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  sites: readonly SiteRobots[],
  sampleHost: string,
): Preview["robots"] {
  const isOfSite = sites.some(({ host }) => host === sampleHost);
  const others = isOfSite ? [] : [{ host: sampleHost, bytes: new Uint8Array() }];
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

export type DiffLine = Readonly<{ kind: "added" | "removed" | "context" | "gap"; text: string }>;

const CONTEXT_LINES = 2;

/** Changed lines with a little of what surrounds them. It is empty when nothing changed. */
export function differenceOfLines(before: string[], after: string[]): DiffLine[] {
  const parts = diffArrays(before, after, { maxEditLength: 1000 }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  const lines = parts.flatMap(({ value, added, removed }) =>
    value.map((text): DiffLine => ({ kind: added ? "added" : removed ? "removed" : "context", text })),
  );
  const isNearChange = (index: number): boolean =>
    lines
      .slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
      .some(({ kind }) => kind !== "context");
  return lines.flatMap((line, index): DiffLine[] => {
    if (isNearChange(index)) return [line];
    return isNearChange(index + 1) ? [{ kind: "gap", text: "" }] : [];
  });
}
