import { SHARED_OPT_OUT } from "../../core/crawlers/crawler.ts";
import type { Clause, CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { pathClauses } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";
import { isExtension, kindOf } from "../../core/policy/file-type.ts";
import type { Rule, Switch } from "../../core/policy/policy.ts";
import { excepts, isInRobotsTxt, restricts, SWITCHES } from "../../core/policy/policy.ts";
import { canLift, reaches } from "../../core/policy/precedence.ts";
import { lifts } from "../../core/policy/tag-lines.ts";
import { covers, intersects, overlap } from "../../core/robots/overlap.ts";
import { series } from "../../core/words.ts";
import { type Finding, ruleFinding, SUBJECT } from "./finding.ts";

/** Whether a clause of the exception lifts a clause of another rule. */
export type Lifts = (own: Clause, other: Clause) => boolean;

/** Findings about how one rule's exceptions meet the other rules. */
export function* lintExceptions(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source } = rule;
  for (const setting of SWITCHES) if (excepts(source, setting)) yield* lintSwitch(rule, setting, policy);
  for (const directive of source.directives ?? []) {
    if (directive === "all" || (source.crawlers && directive.includes(":")))
      yield* lintDirective(rule, directive, policy);
  }
}

export function liftsSwitch(own: Clause, other: Clause, setting: Switch): boolean {
  return restricts(other.rule.source, setting) && canLift(own, other, setting);
}

function* lintSwitch(rule: CompiledRule, setting: Switch, policy: CompiledPolicy): Generator<Finding> {
  const isLifted: Lifts = (own, other) => liftsSwitch(own, other, setting);
  if (!findRival(rule, policy, isLifted))
    yield liftsNothing(rule, `${setting}: ${rule.source[setting]}`, policy);
  else if (setting === "aiTraining") yield* sharedOptOut(rule, policy);
  yield* cancelledBy(rule, policy, (own, other) => isLifted(own, other) && canLift(other, own, setting));
}

function* lintDirective(rule: CompiledRule, directive: string, policy: CompiledPolicy): Generator<Finding> {
  const isLifted: Lifts = (own, other) =>
    other.rule.source.directives?.some((each) =>
      lifts({ directive, clause: own }, { directive: each, clause: other }),
    ) ?? false;
  const isUnsayable: Lifts = (own, other) => isLifted(own, other) && isStillHeard(other.rule, rule, policy);
  const unsayable = findRival(rule, policy, isUnsayable);
  if (unsayable) {
    const name = ruleName(unsayable.rule).toLowerCase();
    yield ruleFinding(
      "exception-never-applies",
      rule,
      `has ${directive} for some crawlers only, but no header can take back what ${name} says to them along with others.`,
      `Name the crawlers that ${name} is meant for instead.`,
      { [SUBJECT]: directive },
    );
  } else if (directive === "all") {
    if (!findRival(rule, policy, isLifted)) yield liftsNothing(rule, "all", policy);
    yield* cancelledBy(rule, policy, (own, other) => isLifted(own, other) && canLift(other, own));
  }
}

/** The first clause of another rule that passes the test and shares a response with this rule. */
export function findRival(rule: CompiledRule, policy: CompiledPolicy, test: Lifts): Clause | undefined {
  for (const own of rule.clauses) {
    const meets = (other: Clause): boolean =>
      shareAType(rule.source.types, other.rule.source.types) && intersects(own.pattern, other.pattern);
    const found = policy
      .near(own.pattern)
      .find((other) => other.rule !== rule && test(own, other) && meets(other));
    if (found) return found;
  }
  return undefined;
}

/**
 * For each path of an exception that is too short to lift a rule that it overlaps, the overlap, which would.
 * Under `/downloads/*.pdf$`, that is `/downloads/free/*.pdf$` for `/downloads/free/`.
 */
export function pathsThatWouldLift(exception: CompiledRule, policy: CompiledPolicy): string[] {
  const { source } = exception;
  const isRestricted = (other: Rule): boolean =>
    SWITCHES.some((setting) => excepts(source, setting) && restricts(other, setting)) ||
    (source.directives?.includes("all") === true &&
      other.directives?.some((each) => each !== "all") === true);
  const tried = pathClauses(exception).slice(0, MAX_PATHS_TRIED);
  const paths = tried.flatMap((own) =>
    policy.near(own.pattern).flatMap((other) => {
      if (other.rule === own.rule || !isRestricted(other.rule.source) || canLift(own, other)) return [];
      // What lies wholly inside the exception is the narrower, and is meant to stand.
      if (covers(own.pattern, other.pattern)) return [];
      const both = overlap(own.pattern, other.pattern) ?? [];
      return both.filter((pattern) => canLift({ ...own, pattern }, other)).map(({ text }) => text);
    }),
  );
  return [...new Set(paths)];
}

const MAX_PATHS_TRIED = 20;

function liftsNothing(rule: CompiledRule, what: string, policy: CompiledPolicy): Finding {
  const working = pathsThatWouldLift(rule, policy);
  return ruleFinding(
    "exception-never-applies",
    rule,
    `has ${what}, which lifts nothing: no rule that is at least as broad restricts those URLs.`,
    working.length > 0
      ? `An exception needs a path as long as that of the rule that it lifts. Give it ${series(working)}.`
      : "Remove it, or make it narrower than the rule that it is meant to lift. It cannot open what the site's own robots.txt or headers close.",
  );
}

/** A restriction that an exception of the very same breadth lifts everywhere. */
function* cancelledBy(exception: CompiledRule, policy: CompiledPolicy, isTwin: Lifts): Generator<Finding> {
  if (exception.source.types || exception.source.header) return;
  const isCancelled: Lifts = (own, other) => isTwin(own, other) && covers(own.pattern, other.pattern);
  const twin = findRival(exception, policy, isCancelled);
  if (!twin) return;
  yield ruleFinding(
    "rule-never-applies",
    twin.rule,
    `never applies at ${twin.pattern.text}, since ${ruleName(exception).toLowerCase()} lifts it everywhere there.`,
    "Remove one of the two, or make the exception narrower.",
    { [SUBJECT]: twin.pattern.text },
  );
}

/** Whether the crawlers of an exception go on reading a line that is written for others too. */
function isStillHeard(restriction: CompiledRule, exception: CompiledRule, policy: CompiledPolicy): boolean {
  if (!exception.reach) return false;
  if (!restriction.reach) return true;
  return [...exception.reach].some((id) => {
    const parent = policy.catalogue.crawlers.get(id)?.variantOf;
    return parent !== undefined && reaches(restriction, parent) && !reaches(exception, parent);
  });
}

/** An exception for a crawler whose operator has no training name for a group that would win over the shared opt-out. */
function* sharedOptOut(exception: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  if (reaches(exception, SHARED_OPT_OUT, "aiTraining")) return;
  const closesIt: Lifts = (_, { rule }) =>
    restricts(rule.source, "aiTraining") &&
    isInRobotsTxt(rule.source) &&
    reaches(rule, SHARED_OPT_OUT, "aiTraining");
  for (const id of exception.reach ?? []) {
    const crawler = policy.catalogue.crawlers.get(id);
    if (!crawler?.readsSharedOptOut || crawler.dialect.aiTraining === "disallow") continue;
    if (!findRival(exception, policy, closesIt)) return;
    yield ruleFinding(
      "exception-never-applies",
      exception,
      `allows ${crawler.token} to train, but ${crawler.operator.name} has said that it will honour ${SHARED_OPT_OUT}, which stays disallowed, and has no name for training that could be allowed instead.`,
      `Add ${SHARED_OPT_OUT} to its crawlers. The training crawlers that crawlgate knows stay disallowed by name.`,
    );
  }
}

function shareAType(a: readonly string[] | undefined, b: readonly string[] | undefined): boolean {
  // A URL with any extension may be served as any type, though not with two extensions.
  const mayMeet = (x: string, y: string): boolean =>
    isExtension(x) && isExtension(y)
      ? x.endsWith(y) || y.endsWith(x)
      : isExtension(x) || isExtension(y) || x === y || kindOf(x) === y || kindOf(y) === x;
  return !a || !b || a.some((x) => b.some((y) => mayMeet(x, y)));
}
