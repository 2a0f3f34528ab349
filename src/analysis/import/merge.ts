import { type Clause, CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import { lifts } from "../../core/policy/tag-lines.ts";
import { intersects } from "../../core/robots/overlap.ts";

/** The imported rules that the policy does not have yet, whatever their notes say. */
export function newRules({ rules = [] }: Policy, imported: readonly Rule[]): Rule[] {
  const keyOf = (rule: Rule): string => JSON.stringify({ ...rule, note: undefined });
  const known = new Set(rules.map(keyOf));
  return imported.filter((rule) => !known.has(keyOf(rule)));
}

/**
 * Imported rules are proven by themselves. In a policy, an exception among them can also lift a rule that was
 * there before, and the reverse. `draft` has `earlierCount` such rules, and the imported ones after them.
 */
export function interference(draft: Policy, earlierCount: number): string[] {
  const policy = new CompiledPolicy(draft);
  const sentences = new Map<string, string>();
  for (const own of policy.clauses.filter(({ rule }) => rule.index >= earlierCount)) {
    for (const other of policy.near(own.pattern)) {
      const pair = `${own.rule.index} ${other.rule.index}`;
      if (other.rule.index >= earlierCount || sentences.has(pair)) continue;
      const name = ruleName(other.rule).toLowerCase();
      if (liftsAny(own, other))
        sentences.set(pair, `The imported exception for ${own.pattern.text} also lifts your ${name} there.`);
      else if (liftsAny(other, own))
        sentences.set(
          pair,
          `Your ${name} lifts the imported rule for ${own.pattern.text} at ${other.pattern.text}.`,
        );
    }
  }
  return [...sentences.values()];
}

function liftsAny(exception: Clause, clause: Clause): boolean {
  const { directives: lifting = [] } = exception.rule.source;
  const { directives: lifted = [] } = clause.rule.source;
  const canLift = lifting.some((directive) =>
    lifted.some((other) => lifts({ directive, clause: exception }, { directive: other, clause })),
  );
  return canLift && intersects(exception.pattern, clause.pattern);
}
