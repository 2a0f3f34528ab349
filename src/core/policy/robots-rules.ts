import { grouped, remember } from "../collections.ts";
import type { Catalogue } from "../crawlers/catalogue.ts";
import type { Crawler } from "../crawlers/crawler.ts";
import { SHARED_OPT_OUT } from "../crawlers/crawler.ts";
import { type PreferenceField, TDMREP } from "../crawlers/signals.ts";
import { Budget, type Merged, mergeRobots } from "../robots/merge/merge.ts";
import {
  ANY_OTHER,
  additionsOfAll,
  addsNothing,
  type ExtraEdit,
  type ExtraLine,
  extraLine,
  type GroupAdditions,
  type PolicyAdditions,
} from "../robots/merge/plan.ts";
import { closesWholeSite, type RuleSet } from "../robots/merge/rule-set.ts";
import { coversWholeSite, globOf, intersects } from "../robots/overlap.ts";
import { compilePattern } from "../robots/pattern.ts";
import { PatternIndex } from "../robots/pattern-index.ts";
import { type Statement, withStatements } from "../robots/preferences.ts";
import { mergeTdmRep, type TdmEntry } from "../robots/tdmrep.ts";
import { type Clause, type CompiledPolicy, type CompiledRule, hostCovers } from "./compile.ts";
import {
  excepts,
  isInRobotsTxt,
  RECRAWL_SITEMAP,
  ROBOTS_SWITCHES,
  reservesRights,
  restricts,
  type Switch,
  signalsOf,
} from "./policy.ts";
import {
  audienceReader,
  canLift,
  endOf,
  limitingClauses,
  reaches,
  restrictionsInForce,
} from "./precedence.ts";
import { restrictsAiUse, settingLines, statementsFor } from "./signals.ts";

/** The settings that reach a crawler through robots.txt. */
export function switchesFor(crawler: Crawler | undefined): Switch[] {
  return ROBOTS_SWITCHES.filter(
    (setting) => setting === "access" || crawler?.dialect[setting] === "disallow",
  );
}

/** Of the clauses that match a URL, those that close it to a crawler in robots.txt. */
export function disallowingClauses(clauses: readonly Clause[], crawler: Crawler): Clause[] {
  const byUrl = clauses.filter(({ rule }) => isInRobotsTxt(rule.source));
  if (crawler.readAs) return restrictionsInForce(byUrl, "access", ANY_OTHER.id);
  return switchesFor(crawler).flatMap((setting) => restrictionsInForce(byUrl, setting, crawler.id));
}

export function disallowingClause(clauses: readonly Clause[], crawler: Crawler): Clause | undefined {
  return disallowingClauses(clauses, crawler)[0];
}

export interface TimedAdditions extends PolicyAdditions {
  /** When a rate limit ends, and its `Crawl-delay` has to go. */
  readonly expiresAt: number;
}

/** What a policy adds to one host's robots.txt at a moment, or `undefined` when it adds nothing. */
export function additionsFor(policy: CompiledPolicy, host: string, now: number): TimedAdditions | undefined {
  const { catalogue, source } = policy;
  const rules = robotsRulesOn(policy, host);
  const globalLines = [
    ...(source.licenseUrl ? [`License: ${source.licenseUrl}`] : []),
    ...(source.recrawl?.includes("sitemap") ? [`Sitemap: https://${host}${RECRAWL_SITEMAP}`] : []),
  ];
  if (rules.length === 0 && globalLines.length === 0) return undefined;
  const clauses = rules.flatMap((rule) => rule.clauses);
  const fields = signalsOf(source).flatMap(({ field }) => field ?? []);
  const ends = rules
    .flatMap(({ source: { rateLimit } }) => (rateLimit ? endOf(rateLimit) : []))
    .filter((end) => end > now);

  const additionsOf = (token: string, switches: readonly Switch[], takesDelay: boolean): GroupAdditions => ({
    ruleSets: simplified(switches.flatMap((setting) => ruleSetsFor(clauses, setting, token))),
    extraEdits: [
      ...(fields.length && restrictsAiUse(clauses, token)
        ? fields.map((field) => preferenceEdit(field, clauses, token))
        : []),
      ...(takesDelay ? crawlDelayEdits(clauses, token, now) : []),
    ],
    isLicensed: switches.includes("aiTraining") && isLicensed(rules, token),
  });
  const audienceOf = audienceReader(rules.flatMap(({ reach, trainingReach }) => [reach, trainingReach]));
  const byAudience = new Map<string, GroupAdditions>();
  const forToken = (name: string): GroupAdditions => {
    // Where the site's own file has a group for `Googlebot2`, Googlebot follows it, so it gets Googlebot's lines.
    const token = catalogue.crawlers.get(name)?.readAs?.toLowerCase() ?? name;
    const crawler = catalogue.crawlers.get(token);
    const switches = switchesFor(crawler);
    const takesDelay = ends.length > 0 && honoursCrawlDelay(crawler);
    const key = `${switches} ${takesDelay} ${audienceOf(token)}`;
    return remember(byAudience, key, () => additionsOf(token, switches, takesDelay));
  };

  const audiences = [
    [ANY_OTHER],
    ...kindsOf(catalogue).flatMap((kind) => [...grouped(kind, ({ id }) => audienceOf(id)).values()]),
  ];
  const additions = {
    readers: catalogue.crawlers,
    audiences,
    forToken,
    globalLines,
    patternCount: clauses.length,
  };
  if (globalLines.length === 0 && additionsOfAll(additions).every(addsNothing)) return undefined;
  return { ...additions, expiresAt: Math.min(...ends) };
}

/** Whether the shared opt-out is closed only by rules that speak to a token too, and an exception speaks to it alone. */
function isLicensed(rules: readonly CompiledRule[], token: string): boolean {
  const isShared = (rule: CompiledRule): boolean => reaches(rule, SHARED_OPT_OUT, "aiTraining");
  const isOwn = (rule: CompiledRule): boolean => reaches(rule, token, "aiTraining");
  if (!rules.some((rule) => excepts(rule.source, "aiTraining") && isOwn(rule) && !isShared(rule)))
    return false;
  const optOuts = rules.filter((rule) => restricts(rule.source, "aiTraining") && isShared(rule));
  return optOuts.length > 0 && optOuts.every(isOwn);
}

const knownKinds = new WeakMap<Catalogue["crawlers"], Crawler[][]>();

/** The crawlers that can have a group, in lists that read robots.txt alike. Those that fall back on another's group come last. */
function kindsOf({ crawlers }: Catalogue): Crawler[][] {
  return remember(knownKinds, crawlers, () => {
    const kinds = grouped(
      [...crawlers.values()].filter(({ readAs }) => !readAs),
      (crawler) =>
        `${crawler.fallback} ${crawler.ignoresWildcardGroup} ${switchesFor(crawler)} ${honoursCrawlDelay(crawler)}`,
    );
    return [...kinds.values()].sort(
      ([a], [b]) => Number(Boolean(a?.fallback)) - Number(Boolean(b?.fallback)),
    );
  });
}

/** The rules that can have a say in a host's robots.txt. */
export function robotsRulesOn({ rules }: CompiledPolicy, host: string): CompiledRule[] {
  return rules.filter(({ source }) => isInRobotsTxt(source) && hostCovers(source.host, host));
}

/** What the gate would serve for a host's own file under a policy. */
export function servedRobots(
  policy: CompiledPolicy,
  host: string,
  bytes: Uint8Array,
  now = Date.now(),
): Merged {
  const additions = additionsFor(policy, host, now);
  return additions ? mergeRobots(bytes, additions) : { bytes, added: [], isTooLarge: false, losses: [] };
}

function honoursCrawlDelay(crawler: Crawler | undefined): boolean {
  return crawler !== undefined && !crawler.ignoresCrawlDelay && !crawler.ignoresRobots && !crawler.robotsOnly;
}

/** `Crawl-delay` has no path, so only a limit on the whole site is said that way. The site's own stays if it is longer. */
function crawlDelayEdits(clauses: readonly Clause[], token: string, now: number): ExtraEdit[] {
  const limits = limitingClauses(clauses, token, now).filter(({ pattern }) => coversWholeSite(pattern));
  if (limits.length === 0) return [];
  const exact =
    60 / Math.min(...limits.map(({ rule }) => rule.source.rateLimit?.perMinute ?? Number.POSITIVE_INFINITY));
  // Rounded up, so that a crawler that keeps to it stays within the limit.
  const seconds = exact >= 1 ? Math.ceil(exact) : Math.ceil(exact * 10) / 10;
  const isDelay = ({ key }: ExtraLine): boolean => key === "crawl-delay";
  const edit: ExtraEdit = (extras) => {
    const kept = extras.filter((line) => !isDelay(line) || Number.parseFloat(line.value) >= seconds);
    return kept.some(isDelay) ? kept : [...kept, extraLine("Crawl-delay", String(seconds))];
  };
  return [edit];
}

function preferenceEdit(field: PreferenceField, clauses: readonly Clause[], token: string): ExtraEdit {
  let statements: readonly Statement[] | undefined;
  return (extras, budget) => {
    statements ??= statementsFor(field, clauses, token, budget).statements;
    return withStatements(field, extras, statements, budget);
  };
}

const WHOLE_SITE: RuleSet = { allows: [], disallows: [{ pattern: compilePattern("/") }] };

/**
 * What a setting restricts for a token, as sets of longest-match rules: a URL is restricted if any set closes it.
 *
 * An exception lifts only the rules that are as broad in host and crawlers, which one robots.txt group cannot say.
 * So the restrictions with one host and one list of crawlers make a set, with the exceptions that can lift them.
 */
export function ruleSetsFor(clauses: readonly Clause[], setting: Switch, token: string): RuleSet[] {
  const reaching = clauses.filter(
    ({ rule }) => rule.source[setting] !== undefined && reaches(rule, token, setting),
  );
  const exceptions = new PatternIndex(reaching.filter(({ rule }) => excepts(rule.source, setting)));
  const byScope = new Map<string, { allows: Set<Clause>; disallows: Clause[] }>();
  const scopes = new Map<Clause["rule"], string>();
  for (const clause of reaching) {
    const { pattern, rule } = clause;
    if (!restricts(rule.source, setting)) continue;
    const lifts = (exception: Clause): boolean => canLift(exception, clause, setting);
    if (exceptions.matching(globOf(pattern)).some(lifts)) continue;
    const scope = remember(scopes, rule, () => `${rule.source.host} ${rule.source.crawlers}`);
    const { allows, disallows } = remember(byScope, scope, () => ({
      allows: new Set<Clause>(),
      disallows: [],
    }));
    disallows.push(clause);
    for (const exception of exceptions.near(pattern))
      if (!allows.has(exception) && lifts(exception) && intersects(exception.pattern, pattern))
        allows.add(exception);
  }
  return [...byScope.values()].map(({ allows, disallows }) => ({
    allows: [...allows].sort((a, b) => a.id - b.id),
    disallows,
  }));
}

/** Rule sets that close the same URLs, and are fewer. Those with no exceptions come last, as one. */
export function simplified(ruleSets: readonly RuleSet[]): RuleSet[] {
  if (ruleSets.some(closesWholeSite)) return [WHOLE_SITE];
  const disallows = ruleSets.flatMap((each) => (each.allows.length ? [] : each.disallows));
  return [
    ...ruleSets.filter(({ allows }) => allows.length),
    ...(disallows.length ? [{ allows: [], disallows }] : []),
  ];
}

/** The entries that the gate would serve as a host's tdmrep.json, given those of its own. */
export function servedTdmRep(
  policy: CompiledPolicy,
  host: string,
  site: readonly TdmEntry[],
): readonly TdmEntry[] {
  if (!reservesRights(policy)) return site;
  const clauses = robotsRulesOn(policy, host).flatMap((rule) => rule.clauses);
  const policyUrl = policy.source.tdmPolicyUrl;
  const exact = Budget.attempt((budget) =>
    mergeTdmRep(site, settingLines(clauses, TDMREP.setting, "*", budget), policyUrl, budget),
  );
  if (exact) return exact;
  // With too many overlaps to work out, the exceptions are left out.
  const reserved = ruleSetsFor(clauses, TDMREP.setting, "*").flatMap(({ disallows }) => disallows);
  return [...reserved.map(({ pattern }) => ({ pattern, isReserved: true, policyUrl })), ...site];
}
