import { grouped, remember } from "../../core/collections.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { evaluate, type Outcome } from "../../core/engine.ts";
import type { LastFetch } from "../../core/known-url.ts";
import { hrefOf, type KnownUrl, marksIn, marksText, responseOf } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import type { Clause, CompiledPolicy } from "../../core/policy/compile.ts";
import { hostCovers } from "../../core/policy/compile.ts";
import { exampleTarget } from "../../core/policy/describe.ts";
import type { ResponseHead } from "../../core/policy/file-type.ts";
import { exampleFileOf, mediaTypeByName } from "../../core/policy/file-type.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { selectingClauses } from "../../core/policy/marks.ts";
import type { Rule } from "../../core/policy/policy.ts";
import { pathsOf, patternsOfUrl, ROBOTS_SWITCHES } from "../../core/policy/policy.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import { compilePattern } from "../../core/robots/pattern.ts";
import { series } from "../../core/words.ts";
import { sumByName } from "../../gate/counting/tally.ts";

/** What is known of a URL that rules can go by. */
export type UrlFacts = Omit<KnownUrl, "listedAt" | "fetches">;

/** How many URLs gain, or lose, one mark. */
export type MarkChange = Readonly<{
  kind: "gained" | "lost";
  /** As in `noindex`, `applebot: nosnippet` or `Disallow for GPTBot`. */
  mark: string;
  count: number;
  examples: readonly string[];
}>;

export type UrlChanges = Readonly<{
  changed: number;
  /** The first of those that change. */
  urls: readonly string[];
  /** The commonest first. */
  marks: readonly MarkChange[];
}>;

/** All that a policy does to a URL. URLs that are treated alike share one. */
type Treatment = Readonly<{
  marks: readonly string[];
  /** For each way of keeping crawlers out, the ids of those that it reaches. */
  access: Readonly<Record<string, readonly string[]>>;
}>;

type Change = Pick<MarkChange, "kind" | "mark">;

const MAX_URLS = 20;
const MAX_EXAMPLES = 3;

/** What going from one policy to another does to some URLs. The time grows with their number and no faster. */
export function changesTo(
  urls: readonly UrlFacts[],
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  now: number,
): UrlChanges {
  const [before, after] = [treatmentUnder(saved, now), treatmentUnder(draft, now)];
  const known = new Map<Treatment, Map<Treatment, Change[]>>();
  const marks = new Map<string, Change & { count: number; examples: string[] }>();
  const changed = urls.filter((url) => {
    const [old, current] = [before(url), after(url)];
    const changes = remember(
      remember(known, old, () => new Map()),
      current,
      () => [
        ...onlyIn(current, old, draft.catalogue).map((mark): Change => ({ kind: "gained", mark })),
        ...onlyIn(old, current, saved.catalogue).map((mark): Change => ({ kind: "lost", mark })),
      ],
    );
    for (const change of changes) {
      const sum = remember(marks, change.kind + change.mark, () => ({ ...change, count: 0, examples: [] }));
      if (sum.count++ < MAX_EXAMPLES) sum.examples.push(hrefOf(url));
    }
    return changes.length > 0;
  });
  return {
    changed: changed.length,
    urls: changed.slice(0, MAX_URLS).map(hrefOf),
    marks: [...marks.values()].sort((a, b) => b.count - a.count),
  };
}

/** The marks that a URL would get if it were fetched now. With a `fetch`, those that the same answer would get. */
export function marksNow(outcome: Outcome, url: UrlFacts, fetch?: LastFetch): Marks {
  const { status = 200, mediaType = url.mediaType } = fetch?.notTheFile ?? {};
  const { headers } = responseOf({ mediaType, headers: url.headers });
  return outcome.marksOn({ status, headers }, url.refusesMarkup ? false : undefined);
}

function treatmentUnder(policy: CompiledPolicy, now: number): (url: UrlFacts) => Treatment {
  const byAccessClauses = new Map<string, { access: Treatment["access"]; byMarks: Map<string, Treatment> }>();
  return (url) => {
    const outcome = evaluate(policy, url);
    const response = responseOf(url);
    const key = outcome.spellings
      .map((spelling) => selectingClauses(spelling, response))
      .map((clauses) => clausesKey(clauses.filter(({ rule }) => bearsOnAccess(rule.source))))
      .join("|");
    const { access, byMarks } = remember(byAccessClauses, key, () => ({
      access: key ? accessAt(outcome, response, now) : {},
      byMarks: new Map(),
    }));
    const text = marksText(marksNow(outcome, url));
    return remember(byMarks, text, () => ({ access, marks: marksIn(text) }));
  };
}

/** Precedence sees only a clause's rule and the length of its pattern, so a long list of pages has few keys. */
export function clausesKey(clauses: readonly Clause[]): string {
  return clauses.map(({ rule, pattern }) => `${rule.index}:${pattern.text.length}`).join();
}

function bearsOnAccess(rule: Rule): boolean {
  return rule.rateLimit !== undefined || ROBOTS_SWITCHES.some((setting) => rule[setting] !== undefined);
}

function accessAt(outcome: Outcome, response: ResponseHead, now: number): Treatment["access"] {
  const { clauses, policy } = outcome;
  const crawlers = [...policy.catalogue.crawlers.values()];
  const refusable = policy.isMonitoring
    ? []
    : crawlers.filter(({ robotsOnly }) => !robotsOnly).map(({ id }) => id);
  const limits = refusable.flatMap((id) =>
    outcome
      .rulesThatSlow(id, now)
      .map(({ source }) => [`Rate limit of ${source.rateLimit?.perMinute} a minute`, id] as const),
  );
  return {
    Disallow: crawlers.filter((crawler) => disallowingClause(clauses, crawler)).map(({ id }) => id),
    "Refusal (403)": refusable.filter((id) => outcome.ruleThatBlocks(id, response)),
    ...Object.fromEntries(sumByName(limits, (ids) => [...new Set(ids)])),
  };
}

function onlyIn(treatment: Treatment, other: Treatment, { crawlers }: Catalogue): string[] {
  const access = Object.entries(treatment.access).flatMap(([way, ids]) => {
    const others = new Set(other.access[way]);
    const tokens = ids.filter((id) => !others.has(id)).map((id) => crawlers.get(id)?.token ?? id);
    return tokens.length
      ? [`${way} for ${tokens.length === crawlers.size ? "all crawlers" : series(tokens)}`]
      : [];
  });
  return [...treatment.marks.filter((mark) => !other.marks.includes(mark)), ...access];
}

/** With no `types`, a rule may still show only on some files: an exception to a rule for PDFs does. */
const ANY_TYPE = [undefined, "pdf", "image"];

/** A made-up URL for each path and type of a rule. */
export function* samplesOf(rule: Rule, home: URL): Generator<UrlFacts> {
  const origin = originOf(rule, home);
  for (const path of [...pathsOf(rule), ...(rule.urls ?? []).map((url) => patternsOfUrl(url)[0])]) {
    for (const type of rule.types ?? ANY_TYPE) {
      const url = new URL(origin + exampleTarget(compilePattern(path), { types: type ? [type] : [] }));
      yield factsOf(url, rule, type && exampleFileOf(type).mediaType);
    }
  }
}

/** An imagined response for a URL. Its extension says what it is, or else `mediaType`, or else it is a page. */
export function factsOf(url: URL, { header = {} }: Rule, mediaType = "text/html"): UrlFacts {
  return {
    origin: url.origin,
    ...locationOf(url.href),
    mediaType: mediaTypeByName(url.pathname) ?? mediaType,
    headers: Object.fromEntries(Object.entries(header).map(([name, value]) => [name.toLowerCase(), value])),
  };
}

/** The exact pages of some rules that are not otherwise known, on any of a rule's hosts. Their types are guesses. */
export function onlyListed(
  rules: readonly Rule[],
  known: readonly UrlFacts[],
  homeOf: () => URL,
): UrlFacts[] {
  if (!rules.some(({ urls }) => urls)) return [];
  const home = homeOf();
  const knownByTarget = grouped(known, ({ target }) => target);
  const listed = rules.flatMap((rule) => {
    const [type] = rule.types ?? [];
    return (rule.urls ?? [])
      .map((url) => factsOf(new URL(originOf(rule, home) + url), rule, type && exampleFileOf(type).mediaType))
      .filter(({ target }) => !knownByTarget.get(target)?.some(({ host }) => hostCovers(rule.host, host)));
  });
  return [...new Map(listed.map((url) => [url.host + url.target, url])).values()];
}

function originOf({ host }: Rule, home: URL): string {
  return host ? `https://${host.replace("*", "www")}` : home.origin;
}
