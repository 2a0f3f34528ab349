import { AI_SETTINGS, type AiSetting, type PreferenceField } from "../crawlers/signals.ts";
import { combine } from "../robots/merge/combination.ts";
import type { Budget } from "../robots/merge/merge.ts";
import { byRank, type RankedLine } from "../robots/merge/rule-set.ts";
import { intersects } from "../robots/overlap.ts";
import { PatternIndex } from "../robots/pattern-index.ts";
import type { Statement } from "../robots/preferences.ts";
import { type Joined, joinStatements } from "../robots/preferences.ts";
import type { Clause } from "./compile.ts";
import { excepts, restricts } from "./policy.ts";
import { canLift, reaches } from "./precedence.ts";
import { ruleSetsFor, simplified } from "./robots-rules.ts";

/** Whether some rule keeps a token from an AI use. If none does, no signal has anything to say to it. */
export function restrictsAiUse(clauses: readonly Clause[], token: string): boolean {
  return clauses.some(({ rule }) =>
    AI_SETTINGS.some((setting) => restricts(rule.source, setting) && reaches(rule, token, setting)),
  );
}

/**
 * Where a setting is restricted for a token, and where an exception allows it, from the weakest line to the strongest.
 * Elsewhere the policy says nothing, which is neither a yes nor a no.
 */
export function settingLines(
  clauses: readonly Clause[],
  setting: AiSetting,
  token: string,
  budget: Budget,
): RankedLine[] {
  const reaching = clauses.filter(({ rule }) => reaches(rule, token, setting));
  const restrictions = new PatternIndex(reaching.filter(({ rule }) => restricts(rule.source, setting)));
  const allows = reaching.filter((clause) => {
    const near = excepts(clause.rule.source, setting) ? restrictions.near(clause.pattern) : [];
    return near.some((other) => canLift(clause, other, setting) && intersects(clause.pattern, other.pattern));
  });
  const ruleSets = simplified(ruleSetsFor(reaching, setting, token));
  const lines = byRank(
    combine({ allows, disallows: [] }, ruleSets, { outranksBy: "overlaps", exceptions: "all" }, budget),
  );
  return [...new Map(lines.map((each) => [each.line.pattern.text, each])).values()];
}

/** What a field such as `Content-Signal` has to state for a token. */
export function statementsFor(
  field: PreferenceField,
  clauses: readonly Clause[],
  token: string,
  budget: Budget,
): Joined {
  let joined: Joined = { statements: [], unsaid: [] };
  for (const setting of AI_SETTINGS) {
    const statements = settingLines(clauses, setting, token, budget).map(
      ({ line: { pattern }, isAllow }): Statement => ({
        pattern,
        values: new Map([[field.keys[setting], isAllow ? field.yes : field.no]]),
      }),
    );
    const next = joinStatements(field, joined.statements, statements, budget);
    joined = { ...next, unsaid: joined.unsaid.concat(next.unsaid) };
  }
  return joined;
}
