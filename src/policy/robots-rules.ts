import type { Catalogue } from "../crawlers/catalogue.ts";
import type { Crawler } from "../crawlers/crawler.ts";
import { grouped } from "../platform/grouped.ts";
import { remember } from "../platform/remember.ts";
import {
  ANY_OTHER,
  additionsOfAll,
  addsNothing,
  type GroupAdditions,
  type PolicyAdditions,
} from "../robots/additions.ts";
import { type Merged, mergeRobots } from "../robots/merge.ts";
import { audienceReader } from "./audience.ts";
import { type Clause, type CompiledPolicy, type CompiledRule, hostCovers } from "./compile.ts";
import { isForResponses } from "./extent.ts";
import type { Rule } from "./policy.ts";
import { restrictionsInForce } from "./precedence.ts";
import { endOf } from "./rate-limit.ts";
import { crawlDelayEdits, honoursCrawlDelay, preferenceEdit } from "./robots-extras.ts";
import { ruleSetsFor, simplified } from "./rule-sets.ts";
import { ROBOTS_SWITCHES, type Switch } from "./settings.ts";
import { restrictsAiUse, signalsOf } from "./signals.ts";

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
  const globalLines = source.licenseUrl ? [`License: ${source.licenseUrl}`] : [];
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

/** robots.txt sees only the URL, so a rule that goes by the response neither adds a line nor lifts one. */
export function isInRobotsTxt(rule: Rule): boolean {
  if (isForResponses(rule)) return false;
  return rule.rateLimit !== undefined || ROBOTS_SWITCHES.some((setting) => rule[setting] !== undefined);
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
