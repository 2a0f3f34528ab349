import { fingerprint, remember } from "../collections.ts";
import { VERSION } from "../platform.ts";
import { canonicalOf } from "./canonicals.ts";
import type { Clause, CompiledPolicy } from "./compile.ts";
import type { Spelling } from "./marks.ts";
import type { Policy, Rule } from "./policy.ts";
import { isInRobotsTxt, patternsOf } from "./policy.ts";

// What a policy does to responses, in a form that shows when that changes. A 304 must never hide such a change.

/** When the policy last changed in each of three ways, in milliseconds since the epoch. */
export type ChangeTimes = Readonly<{
  marksChangedAt?: number;
  /** A path lost its last rule, so nothing in the policy shows that its URLs once had marks. */
  marksRemovedAt?: number;
  /** Of robots.txt and tdmrep.json. */
  filesChangedAt?: number;
}>;

/** Fingerprints of what a policy serves. */
export type Footprint = Readonly<{
  marks: number;
  /** One for each host and path that has a rule with marks, and for each file with a canonical. */
  places: readonly number[];
  files: number;
}>;

export function footprintOf(policy: Policy): Footprint {
  const { rules = [], licenseUrl, recrawl } = policy;
  const marking = rules.filter(mayMark);
  const sumOver = (some: readonly Rule[], textOf: (rule: Rule) => string): number =>
    some.reduce((sum, rule) => sum + fingerprint(JSON.stringify(patternsOf(rule)) + textOf(rule)), 0);
  const canonicals = Object.entries(policy.canonicals ?? {});
  const inFiles = rules.filter(isInRobotsTxt);
  return {
    marks:
      (marking.length && wordingOf(policy) + sumOver(marking, marksTextOf)) +
      canonicals.reduce((sum, pair) => sum + fingerprint(pair.join(" ")), 0),
    places: [
      ...marking.flatMap((rule) => patternsOf(rule).map((path) => fingerprint(`${rule.host} ${path}`))),
      ...canonicals.map(([file]) => fingerprint(file)),
    ],
    files:
      (inFiles.length && wordingOf(policy)) +
      fingerprint(licenseUrl ?? "") +
      Number(recrawl?.includes("sitemap") ?? false) +
      sumOver(inFiles, (rule) => marksTextOf(rule) + JSON.stringify([rule.access, rule.rateLimit])),
  };
}

/** The times that move to `now` when one policy follows another. */
export function changeTimesBetween(before: Footprint, after: Footprint, now: number): ChangeTimes {
  const places = new Set(after.places);
  return {
    ...(before.marks !== after.marks && { marksChangedAt: now }),
    ...(before.places.some((place) => !places.has(place)) && { marksRemovedAt: now }),
    ...(before.files !== after.files && { filesChangedAt: now }),
  };
}

const digests = new WeakMap<Clause, number>();

/** A digest of the rules that may mark a URL, in any order, and of its canonical. It is 0 if there is none. */
export function digestOfRules({ source }: CompiledPolicy, spellings: readonly Spelling[]): number {
  const canonical = canonicalOf(source, spellings);
  let sum = canonical ? fingerprint(canonical) : 0;
  for (const { clauses } of spellings)
    for (const clause of clauses) sum += remember(digests, clause, () => digestOfClause(clause));
  return sum && sum + wordingOf(source);
}

function digestOfClause({ rule: { source }, pattern }: Clause): number {
  return mayMark(source) ? fingerprint(pattern.text + marksTextOf(source)) : 0;
}

export function mayMark({ directives, aiTraining, aiAnswers, paywalled }: Rule): boolean {
  return (directives ?? aiTraining ?? aiAnswers ?? paywalled) !== undefined;
}

function marksTextOf(rule: Rule): string {
  const { host, crawlers, types, header, directives, aiTraining, aiAnswers, paywalled } = rule;
  return JSON.stringify([host, crawlers, types, header, directives, aiTraining, aiAnswers, paywalled]);
}

const wordings = new WeakMap<Policy, number>();

/** All but the rules that decides how they are said. A release may say them to more crawlers. */
function wordingOf(policy: Policy): number {
  return remember(wordings, policy, () => {
    const own = policy.customCrawlers?.map(({ token, purpose }) => [token, purpose]);
    return fingerprint(JSON.stringify([VERSION, policy.signals, policy.tdmPolicyUrl, own]));
  });
}
