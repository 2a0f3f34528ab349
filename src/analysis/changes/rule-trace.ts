import { pathsOf, type Rule } from "../../core/policy/policy.ts";

/**
 * The index that the rule at `before[index]` has after one save, changed or not, or `undefined` if it is gone.
 * Rules have no ids, so this goes by their content and their place. Where that leaves a doubt, as when one of two
 * identical neighbours is gone, the rule counts as gone: an edit must never land on another rule.
 */
export function traceRule(
  before: readonly Rule[],
  after: readonly Rule[],
  index: number,
): number | undefined {
  const [old = [], now = []] = [before, after].map((rules) => rules.map((rule) => JSON.stringify(rule)));
  const text = old[index];
  const isSameLength = old.length === now.length;
  const differing = indexesOf(now, (other, at) => other !== old[at]);
  if (isSameLength && differing.length <= 1) return index;

  const [copiesBefore = [], copiesNow = []] = [old, now].map((texts) =>
    indexesOf(texts, (other) => other === text),
  );
  if (copiesNow.length >= copiesBefore.length) return copiesNow[copiesBefore.indexOf(index)];
  if (copiesBefore.length > 1) return undefined;

  const known = new Set(old);
  const added = indexesOf(now, (other) => !known.has(other));
  const alike = added.filter((at) => placeOf(after[at]) === placeOf(before[index]));
  if (alike.length === 1) return alike[0];
  return isSameLength && added.includes(index) ? index : undefined;
}

/** Where and to whom a rule applies. */
function placeOf(rule: Rule = {}): string {
  return JSON.stringify([pathsOf(rule), rule.host, rule.crawlers, rule.types]);
}

function indexesOf(texts: readonly string[], isWanted: (text: string, index: number) => boolean): number[] {
  return texts.flatMap((text, index) => (isWanted(text, index) ? [index] : []));
}
