import { remember } from "../collections.ts";
import { rankOf } from "../robots/merge/rule-set.ts";
import { exampleOf } from "../robots/pattern.ts";
import type { CompiledPolicy } from "./compile.ts";
import { type Clause, type CompiledRule, hostCovers, type Reach } from "./compile.ts";
import { excepts, isForResponses, type RateLimit, restricts, type Switch } from "./policy.ts";

// How rules combine: restrictions add up, in any order, and an exception lifts only broader rules.

/** Whether a rule speaks to a crawler. An id that no rule names, such as `*`, stands for any other crawler. */
export function reaches(rule: CompiledRule, id: string, setting?: Switch): boolean {
  return reachFor(rule, setting)?.has(id) ?? true;
}

/** Whether an exception is in a position to lift a clause: that one is at least as broad in path, host and crawlers. */
export function canLift(exception: Clause, clause: Clause, setting?: Switch): boolean {
  return (
    clause.rule !== exception.rule &&
    clause.pattern.text.length <= exception.pattern.text.length &&
    hostCovers(clause.rule.source.host, exception.rule.source.host) &&
    reachCovers(reachFor(clause.rule, setting), reachFor(exception.rule, setting))
  );
}

/** Of the clauses that match a URL, those whose restriction stands for a crawler. */
export function restrictionsInForce(clauses: readonly Clause[], setting: Switch, id: string): Clause[] {
  const reaching = clauses.filter(
    ({ rule }) => rule.source[setting] !== undefined && reaches(rule, id, setting),
  );
  if (reaching.length === 0) return reaching;
  const exceptions = new ExceptionsByScope<Clause>((clause) => clause);
  for (const clause of reaching) if (excepts(clause.rule.source, setting)) exceptions.add(clause);
  return reaching.filter(
    (clause) =>
      restricts(clause.rule.source, setting) && !exceptions.some((each) => canLift(each, clause, setting)),
  );
}

/** The rule that refuses a crawler at a URL, whatever the site would answer. */
export function blockingRule(clauses: readonly Clause[], id: string): CompiledRule | undefined {
  if (!clauses.some(({ rule }) => rule.source.access === "block")) return undefined;
  return blocksInForce(clauses, id).find(({ rule }) => !isForResponses(rule.source))?.rule;
}

/** The blocks that stand for a crawler, with those that go by the response. Their exceptions go by the URL alone. */
export function blocksInForce(clauses: readonly Clause[], id: string): Clause[] {
  return restrictionsInForce(clauses, "access", id).filter(({ rule }) => rule.source.access === "block");
}

/** Whether a rule's `access` restricts a crawler on any of its paths, once the exceptions are taken out. */
export function shutsOut(rule: CompiledRule, id: string, policy: CompiledPolicy): boolean {
  return rule.clauses.some(({ pattern }) =>
    restrictionsInForce(policy.match(rule.source.host ?? "", exampleOf(pattern)), "access", id).some(
      (clause) => clause.rule === rule,
    ),
  );
}

function reachFor(rule: CompiledRule, setting: Switch | undefined): Reach {
  return setting === "aiTraining" || setting === "aiAnswers" ? rule.trainingReach : rule.reach;
}

function reachCovers(wide: Reach, narrow: Reach): boolean {
  if (wide === undefined || wide === narrow) return true;
  if (narrow === undefined || narrow.size > wide.size) return false;
  for (const id of narrow) if (!wide.has(id)) return false;
  return true;
}

/**
 * The few exceptions that are worth holding against a restriction, out of all that match one URL.
 *
 * Of those with the same host and crawlers, the one with the longest path lifts whatever another can. The runner-up
 * from another rule is kept too, since no rule lifts itself.
 */
export class ExceptionsByScope<T> {
  readonly #clauseOf: (exception: T) => Clause;
  readonly #byReach = new Map<Reach, Map<string | undefined, T[]>>();
  readonly #scopes: T[][] = [];

  constructor(clauseOf: (exception: T) => Clause) {
    this.#clauseOf = clauseOf;
  }

  add(exception: T): void {
    const clause = this.#clauseOf(exception);
    const { rule } = clause;
    const byHost = remember(this.#byReach, rule.reach, () => new Map());
    const kept = remember(byHost, rule.source.host, () => []);
    if (kept.length === 0) this.#scopes.push(kept);
    const ofSameRule = kept.findIndex((other) => this.#clauseOf(other).rule === rule);
    const place = ofSameRule < 0 ? Math.min(kept.length, 1) : ofSameRule;
    const held = kept[place];
    if (held !== undefined && rankOf(this.#clauseOf(held)) >= rankOf(clause)) return;
    kept[place] = exception;
    kept.sort((a, b) => rankOf(this.#clauseOf(b)) - rankOf(this.#clauseOf(a)));
  }

  some(lifts: (exception: T) => boolean): boolean {
    return this.#scopes.some((kept) => kept.some(lifts));
  }
}

/** When a limit ends by itself, in milliseconds since the epoch. A date without a time is midnight UTC at its start. */
export function endOf({ until }: RateLimit): number {
  return until === undefined ? Number.POSITIVE_INFINITY : Date.parse(until);
}

/** Of some clauses, those that slow a crawler at this moment. Limits add up: no rule lifts another's. */
export function limitingClauses(clauses: readonly Clause[], crawlerId: string, now: number): Clause[] {
  return clauses.filter(({ rule }) => {
    const { rateLimit } = rule.source;
    return rateLimit !== undefined && reaches(rule, crawlerId) && now < endOf(rateLimit);
  });
}

/**
 * Gives a crawler's id a key that it shares with those that are in exactly the same reaches. There are hundreds of
 * crawlers and few such audiences, so work on rules is done once for each key.
 */
export function audienceReader(reaches: Iterable<Reach>): (id: string) => string {
  const keys = new Map<string, string>();
  [...new Set(reaches)].forEach((reach, index) => {
    for (const id of reach ?? []) keys.set(id, `${keys.get(id) ?? ""} ${index}`);
  });
  return (id) => keys.get(id) ?? "";
}
