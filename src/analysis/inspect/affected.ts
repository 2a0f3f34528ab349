import { except, grouped, remember } from "../../core/collections.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { evaluate, type Outcome } from "../../core/engine.ts";
import type { LastFetch } from "../../core/known-url.ts";
import { hrefOf, type KnownUrl, marksIn, marksText, responseOf } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import { type Clause, type CompiledPolicy, hostCovers } from "../../core/policy/compile.ts";
import { exampleTarget } from "../../core/policy/describe.ts";
import { exampleFileOf, mediaTypeByName, type ResponseHead } from "../../core/policy/file-type.ts";
import { type Marks, selectingClauses } from "../../core/policy/marks.ts";
import { pathsOf, patternsOfUrl, ROBOTS_SWITCHES, type Rule } from "../../core/policy/policy.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import type { Selections } from "../../core/policy/tag-lines.ts";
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
    const key = selectionsKey(selectionsOf(outcome, url), bearsOnAccess);
    const { access, byMarks } = remember(byAccessClauses, key, () => ({
      access: key ? accessAt(outcome, responseOf(url), now) : {},
      byMarks: new Map(),
    }));
    const text = marksText(marksNow(outcome, url));
    return remember(byMarks, text, () => ({ access, marks: marksIn(text) }));
  };
}

/** For each spelling of a URL, the clauses that select its response. */
export function selectionsOf({ spellings }: Outcome, url: UrlFacts): Selections {
  return spellings.map((spelling) => selectingClauses(spelling, responseOf(url)));
}

/** Precedence sees only a clause's rule and the length of its pattern, so a long list of pages has few keys. */
export function selectionsKey(selections: Selections, counts = (_: Rule) => true): string {
  const keyOf = ({ rule, pattern }: Clause): string => `${rule.index}:${pattern.text.length}`;
  return selections.map((clauses) => clauses.filter(({ rule }) => counts(rule.source)).map(keyOf)).join("|");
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
    const tokens = except(ids, other.access[way]).map((id) => crawlers.get(id)?.token ?? id);
    if (tokens.length === 0) return [];
    return `${way} for ${tokens.length === crawlers.size ? "all crawlers" : series(tokens)}`;
  });
  return [...except(treatment.marks, other.marks), ...access];
}

/** With no `types`, a rule may still show only on some files: an exception to a rule for PDFs does. */
const ANY_TYPE = [undefined, "pdf", "image"];

/** A made-up URL for each path and type of a rule. */
export function* samplesOf(rule: Rule, home: URL): Generator<UrlFacts> {
  const origin = originOf(rule, home);
  for (const path of [...pathsOf(rule), ...(rule.urls ?? []).map((url) => patternsOfUrl(url)[0])]) {
    for (const type of rule.types ?? ANY_TYPE) {
      const url = new URL(origin + exampleTarget(compilePattern(path), { types: type ? [type] : [] }));
      yield factsOf(url, rule, type);
    }
  }
}

/** An imagined response for a URL. Its extension says what it is, or else a rule's `type`, or else it is a page. */
export function factsOf(url: URL, { header = {} }: Rule, type?: string): UrlFacts {
  return {
    origin: url.origin,
    ...locationOf(url.href),
    mediaType: mediaTypeByName(url.pathname) ?? (type ? exampleFileOf(type).mediaType : "text/html"),
    headers: Object.fromEntries(Object.entries(header).map(([name, value]) => [name.toLowerCase(), value])),
  };
}

/** The exact pages of some rules that are not otherwise known, on any of a rule's hosts. Their types are guesses. */
export function onlyListed(rules: readonly Rule[], known: readonly UrlFacts[], home: () => URL): UrlFacts[] {
  if (!rules.some(({ urls }) => urls)) return [];
  const homeUrl = home();
  const knownByTarget = grouped(known, ({ target }) => target);
  const listed = rules.flatMap((rule) =>
    (rule.urls ?? [])
      .map((url) => factsOf(new URL(originOf(rule, homeUrl) + url), rule, rule.types?.[0]))
      .filter(({ target }) => !knownByTarget.get(target)?.some(({ host }) => hostCovers(rule.host, host))),
  );
  return [...new Map(listed.map((url) => [url.host + url.target, url])).values()];
}

function originOf({ host }: Rule, home: URL): string {
  return host ? `https://${host.replace("*", "www")}` : home.origin;
}
