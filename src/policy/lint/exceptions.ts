import { covers, overlap } from "../../robots/overlap.ts";
import type { Clause, CompiledPolicy, CompiledRule } from "../compile.ts";
import { ruleName } from "../describe.ts";
import { kindOf } from "../file-type.ts";
import { canLift, excepts, lifts, reaches, restricts, SWITCHES } from "../standing.ts";
import { type Finding, ruleFinding } from "./finding.ts";

/** Findings about how one rule's exceptions meet the other rules. */
export function* lintExceptions(rule: CompiledRule, policy: CompiledPolicy): Generator<Finding> {
  const { source, clauses } = rule;
  const idle = (predicate: string, fix: string): Finding =>
    ruleFinding("exception-never-applies", rule, predicate, fix);
  const liftsNothing = (what: string): Finding =>
    idle(
      `has ${what}, which lifts nothing: no rule that is at least as broad restricts those URLs.`,
      "Remove it, or make it narrower than the rule that it is meant to lift. It cannot open what the site's own robots.txt or headers close.",
    );

  /** The first clause of another rule that shares a URL with this one and passes the test. */
  const findRival = (test: (own: Clause, other: Clause) => boolean): Clause | undefined => {
    for (const own of clauses) {
      const found = policy
        .near(own.pattern)
        .find(
          (other) =>
            other.rule !== rule &&
            test(own, other) &&
            shareAType(source.types, other.rule.source.types) &&
            overlap(own.pattern, other.pattern)?.length !== 0,
        );
      if (found) return found;
    }
    return undefined;
  };

  for (const setting of SWITCHES.filter((each) => excepts(source, each))) {
    const lifted = (own: Clause, other: Clause): boolean =>
      restricts(other.rule.source, setting) && canLift(own, other, setting);
    const rival = findRival(lifted);
    if (!rival) yield liftsNothing(`${setting}: ${source[setting]}`);
    const undone = findRival(
      (own, other) =>
        lifted(own, other) && canLift(other, own, setting) && covers(own.pattern, other.pattern),
    );
    if (undone && !source.types && !source.header) yield cancels(rule, undone);
    if (rival && setting === "aiTraining") yield* sharedOptOut(rule, rival.rule, policy);
  }

  for (const directive of source.directives ?? []) {
    if (directive !== "all" && !(source.crawlers && directive.includes(":"))) continue;
    const wouldLift = (own: Clause, other: Clause): boolean =>
      other.rule.source.directives?.some((said) =>
        lifts({ directive, clause: own }, { directive: said, clause: other }),
      ) ?? false;
    const unsayable = findRival(
      (own, other) => wouldLift(own, other) && isStillHeard(other.rule, rule, policy),
    );
    if (unsayable) {
      yield idle(
        `has ${directive} for some crawlers only, but no header can take back what ${ruleName(unsayable.rule).toLowerCase()} says to them along with others.`,
        `Name the crawlers that ${ruleName(unsayable.rule).toLowerCase()} is meant for instead.`,
      );
    } else if (directive === "all" && !findRival(wouldLift)) {
      yield liftsNothing("all");
    }
    const undone =
      directive === "all" &&
      !source.types &&
      !source.header &&
      findRival(
        (own, other) => wouldLift(own, other) && canLift(other, own) && covers(own.pattern, other.pattern),
      );
    if (undone) yield cancels(rule, undone);
  }
}

function cancels(exception: CompiledRule, { rule, pattern }: Clause): Finding {
  return ruleFinding(
    "rule-never-applies",
    rule,
    `never applies at ${pattern.text}, since ${ruleName(exception).toLowerCase()} lifts it everywhere there.`,
    "Remove one of the two, or make the exception narrower.",
  );
}

/** Whether the crawlers of an exception go on reading a line that is written for others too. */
function isStillHeard(
  restriction: CompiledRule,
  exception: CompiledRule,
  { catalogue }: CompiledPolicy,
): boolean {
  if (!exception.reach) return false;
  if (!restriction.reach) return true;
  return [...exception.reach].some((id) => {
    const parent = catalogue.crawlers.get(id)?.variantOf;
    return parent !== undefined && reaches(restriction, parent) && !reaches(exception, parent);
  });
}

/** An exception for a crawler whose operator also honours a token that stays disallowed. */
function* sharedOptOut(
  exception: CompiledRule,
  restriction: CompiledRule,
  { catalogue }: CompiledPolicy,
): Generator<Finding> {
  for (const id of exception.reach ?? []) {
    const crawler = catalogue.crawlers.get(id);
    const shared = crawler?.trainingTokens?.find(
      (token) => reaches(restriction, token, "aiTraining") && !reaches(exception, token, "aiTraining"),
    );
    if (!crawler || !shared) continue;
    yield ruleFinding(
      "exception-never-applies",
      exception,
      `allows ${crawler.token} to train, but ${crawler.operator.name} also honours ${shared}, which stays disallowed.`,
      `Add ${shared} to its crawlers. That lifts it for every operator that honours it.`,
    );
  }
}

function shareAType(a: readonly string[] | undefined, b: readonly string[] | undefined): boolean {
  return !a || !b || a.some((x) => b.some((y) => x === y || kindOf(x) === y || kindOf(y) === x));
}
