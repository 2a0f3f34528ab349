import type { Wish } from "../crawlers/crawler.ts";
import { remember } from "../runtime/remember.ts";
import { type Clause, type CompiledRule, hostCovers, type Reach } from "./compile.ts";
import { loosenessOf, nameOf } from "./directives.ts";
import type { Rule } from "./policy.ts";

// How rules combine: restrictions add up, in any order, and an exception lifts only broader rules.

/** The settings that either restrict or make an exception. */
export type Switch = "access" | Wish;
export const SWITCHES: readonly Switch[] = ["access", "aiTraining", "aiAnswers", "paywalled"];

export function restricts(rule: Rule, setting: Switch): boolean {
  if (setting === "access") return rule.access === "disallow" || rule.access === "block";
  return rule[setting] === (setting === "paywalled");
}

export function excepts(rule: Rule, setting: Switch): boolean {
  return setting === "access" ? rule.access === "allow" : rule[setting] === (setting !== "paywalled");
}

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
export function standing(clauses: readonly Clause[], setting: Switch, id: string): Clause[] {
  const reaching = clauses.filter(
    ({ rule }) => rule.source[setting] !== undefined && reaches(rule, id, setting),
  );
  const exceptions = reaching.filter(({ rule }) => excepts(rule.source, setting));
  return reaching.filter(
    (clause) =>
      restricts(clause.rule.source, setting) && !exceptions.some((each) => canLift(each, clause, setting)),
  );
}

/** The rule that refuses a crawler at a URL, if any. */
export function blockingRule(clauses: readonly Clause[], id: string): CompiledRule | undefined {
  if (!clauses.some(({ rule }) => rule.source.access === "block")) return undefined;
  return standing(clauses, "access", id).find(({ rule }) => rule.source.access === "block")?.rule;
}

export interface Said {
  readonly directive: string;
  readonly clause: Clause;
}

/** Of the clauses that match a response, the directives that stand for a crawler: the strictest of each name. */
export function standingDirectives(clauses: readonly Clause[], id: string): Said[] {
  const said = clauses
    .filter(({ rule }) => reaches(rule, id))
    .sort((a, b) => a.id - b.id)
    .flatMap((clause) =>
      (clause.rule.source.directives ?? []).map((directive): Said => ({ directive, clause })),
    );
  const exceptions = said.filter(({ directive }) => directive === "all" || directive.includes(":"));
  const byName = new Map<string, { each: Said; looseness: number }[]>();
  for (const each of said) {
    if (each.directive !== "all")
      remember(byName, nameOf(each.directive), () => []).push({
        each,
        looseness: loosenessOf(each.directive),
      });
  }
  // From the strictest on, and only until one stands.
  return [...byName.values()].flatMap(
    (peers) =>
      peers
        .sort((a, b) => a.looseness - b.looseness || 0)
        .find(({ each }) => !exceptions.some((exception) => lifts(exception, each)))?.each ?? [],
  );
}

export function strictest<T extends { readonly directive: string }>(all: readonly T[]): T[] {
  const byName = new Map<string, T>();
  for (const each of all) {
    const held = byName.get(nameOf(each.directive));
    if (!held || loosenessOf(each.directive) < loosenessOf(held.directive))
      byName.set(nameOf(each.directive), each);
  }
  return [...byName.values()];
}

/** Whether a directive is one that would undo another: `all`, or a looser value of the same name. */
function relaxes(exception: string, directive: string): boolean {
  if (exception === "all") return directive !== "all";
  return nameOf(exception) === nameOf(directive) && loosenessOf(exception) > loosenessOf(directive);
}

export function lifts(exception: Said, said: Said): boolean {
  if (!canLift(exception.clause, said.clause) || !relaxes(exception.directive, said.directive)) return false;
  // Two values of equal breadth would each lift the other. Then the stricter holds.
  return exception.directive === "all" || !canLift(said.clause, exception.clause);
}

function reachFor(rule: CompiledRule, setting: Switch | undefined): Reach {
  return setting === "aiTraining" ? rule.trainingReach : rule.reach;
}

function reachCovers(wide: Reach, narrow: Reach): boolean {
  if (wide === undefined || wide === narrow) return true;
  return narrow !== undefined && narrow.size <= wide.size && [...narrow].every((id) => wide.has(id));
}
