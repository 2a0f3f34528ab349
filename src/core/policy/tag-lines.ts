import { grouped, remember } from "../collections.ts";
import type { Crawler } from "../crawlers/crawler.ts";
import { AI_SETTINGS, COLON_FREE_DIRECTIVES } from "../crawlers/signals.ts";
import type { Clause, CompiledPolicy } from "./compile.ts";
import { loosenessOf, nameOf } from "./directives.ts";
import type { Switch } from "./policy.ts";
import { signalsOf } from "./policy.ts";
import { audienceReader, canLift, ExceptionsByScope, reaches, restrictionsInForce } from "./precedence.ts";

/** One `X-Robots-Tag` line, with the clause behind each directive. */
export type TagLine = Readonly<{
  /** The crawler that it names. Absent on the line for all. */
  crawler?: string;
  directives: readonly RuleDirective[];
  text: string;
}>;

/** For each spelling of a URL, the clauses that select its response. */
export type Selections = readonly (readonly Clause[])[];

/** The lines for all crawlers, then those for each crawler that has to hear more than it already does. */
export function tagLines(
  selections: Selections,
  policy: CompiledPolicy,
  settings: readonly Switch[],
): TagLine[] {
  const { crawlers } = policy.catalogue;
  const forAll = strictest(
    selections.flatMap((clauses) => [
      ...directivesInForce(clauses, "*"),
      ...signalDirectives(clauses, policy),
    ]),
  );
  const audienceOf = audienceReader(
    selections.flat().map(({ rule }) => rule.source.directives && rule.reach),
  );
  const byAudience = new Map<string, RuleDirective[]>([["", []]]);
  const directivesFor = (crawler: Crawler): RuleDirective[] =>
    strictest([
      ...remember(byAudience, audienceOf(crawler.id), () =>
        strictest(selections.flatMap((clauses) => directivesInForce(clauses, crawler.id))),
      ),
      ...selections.flatMap((clauses) =>
        settings.flatMap((setting) => dialectDirectives(clauses, crawler, setting)),
      ),
    ]);

  const lines = linesOf(undefined, forAll);
  for (const crawler of crawlers.values()) {
    if (!readsHeaders(crawler) || (!audienceOf(crawler.id) && !hasHeaderDialect(crawler))) continue;
    const directives = directivesFor(crawler);
    if (directives.length === 0) continue;
    const parent = crawlers.get(crawler.variantOf ?? "");
    const heard = new Set(
      [...forAll, ...(parent ? directivesFor(parent) : [])].map(({ directive }) => directive),
    );
    lines.push(
      ...linesOf(
        crawler.id,
        directives.filter(({ directive }) => !heard.has(directive)),
      ),
    );
  }
  return lines;
}

/** A token that exists only in robots.txt is named by no header, unless it is a use of a real crawl. */
export function readsHeaders({ robotsOnly, variantOf }: Crawler): boolean {
  return !robotsOnly || variantOf !== undefined;
}

function hasHeaderDialect({ dialect }: Crawler): boolean {
  return (
    Array.isArray(dialect.aiTraining) || Array.isArray(dialect.aiAnswers) || Array.isArray(dialect.paywalled)
  );
}

/** The directives by which a crawler's operator has it told of a setting, where that setting is in force. */
function dialectDirectives(
  clauses: readonly Clause[],
  { id, dialect }: Crawler,
  setting: Switch,
): RuleDirective[] {
  const directives = setting === "access" ? undefined : dialect[setting];
  return directives === undefined || directives === "disallow"
    ? []
    : whereInForce(directives, clauses, setting, id);
}

/** The directives by which the policy's signals tell every crawler of a setting. */
function signalDirectives(clauses: readonly Clause[], { source }: CompiledPolicy): RuleDirective[] {
  return signalsOf(source).flatMap(({ directives = {} }) =>
    AI_SETTINGS.flatMap((setting) =>
      directives[setting] ? whereInForce(directives[setting], clauses, setting, "*") : [],
    ),
  );
}

function whereInForce(
  directives: readonly string[],
  clauses: readonly Clause[],
  setting: Switch,
  id: string,
): RuleDirective[] {
  const [clause] = restrictionsInForce(clauses, setting, id);
  return clause ? directives.map((directive) => ({ directive, clause })) : [];
}

/** One line, or two where some directives are read only on a line with no colon. A crawler's name brings its own. */
function linesOf(crawler: string | undefined, all: readonly RuleDirective[]): TagLine[] {
  const isApart = ({ directive }: RuleDirective): boolean =>
    !crawler && COLON_FREE_DIRECTIVES.includes(directive);
  return [all.filter((each) => !isApart(each)), all.filter(isApart)]
    .filter((directives) => directives.length > 0)
    .map((directives) => {
      const list = directives.map(({ directive }) => directive).join(", ");
      return { crawler, directives, text: crawler ? `${crawler}: ${list}` : list };
    });
}

/** A directive, and the clause that says it. */
export type RuleDirective = Readonly<{
  directive: string;
  clause: Clause;
}>;

/** Of the clauses that match a response, the directives that stand for a crawler: the strictest of each name. */
export function directivesInForce(clauses: readonly Clause[], id: string): RuleDirective[] {
  const matching = clauses
    .filter(({ rule }) => reaches(rule, id))
    .sort((a, b) => a.id - b.id)
    .flatMap((clause) =>
      (clause.rule.source.directives ?? []).map((directive): RuleDirective => ({ directive, clause })),
    );
  const byName = grouped(matching, ({ directive }) => nameOf(directive));
  const alls = new ExceptionsByScope(clauseOf);
  for (const each of byName.get("all") ?? []) alls.add(each);
  byName.delete("all");
  return [...byName.values()].flatMap((peers) => strictestInForce(peers, alls) ?? []);
}

/** Goes from the loosest value to the strictest, since only `all` or a looser value can lift one. */
function strictestInForce(
  peers: readonly RuleDirective[],
  alls: ExceptionsByScope<RuleDirective>,
): RuleDirective | undefined {
  const byLooseness = grouped(peers, ({ directive }) => loosenessOf(directive));
  const looser = new ExceptionsByScope(clauseOf);
  const isInForce = (each: RuleDirective): boolean =>
    !alls.some((all) => outranks(all, each)) && !looser.some((exception) => outranks(exception, each));
  let found: RuleDirective | undefined;
  for (const [, equals] of [...byLooseness].sort(([a], [b]) => b - a)) {
    found = equals.find(isInForce) ?? found;
    for (const each of equals) looser.add(each);
  }
  return found;
}

function clauseOf({ clause }: RuleDirective): Clause {
  return clause;
}

function strictestFirst(a: RuleDirective, b: RuleDirective): number {
  return loosenessOf(a.directive) - loosenessOf(b.directive) || 0; // Two without a limit give NaN.
}

export function strictest(all: readonly RuleDirective[]): RuleDirective[] {
  const byName = new Map<string, RuleDirective>();
  for (const each of all) {
    const held = byName.get(nameOf(each.directive));
    if (!held || strictestFirst(each, held) < 0) byName.set(nameOf(each.directive), each);
  }
  return [...byName.values()];
}

/** Whether a directive is one that would undo another: `all`, or a looser value of the same name. */
function relaxes(exception: string, directive: string): boolean {
  if (exception === "all") return directive !== "all";
  return nameOf(exception) === nameOf(directive) && loosenessOf(exception) > loosenessOf(directive);
}

export function lifts(exception: RuleDirective, other: RuleDirective): boolean {
  return outranks(exception, other) && relaxes(exception.directive, other.directive);
}

/** Two values of equal breadth would each lift the other. Then neither does, and the stricter holds. */
function outranks(exception: RuleDirective, { clause }: RuleDirective): boolean {
  return (
    canLift(exception.clause, clause) && (exception.directive === "all" || !canLift(clause, exception.clause))
  );
}
