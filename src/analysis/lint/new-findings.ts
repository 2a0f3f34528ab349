import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Finding } from "./finding.ts";

/** What `find` finds in a draft that it does not find in the saved policy. */
export function onlyNew(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  find: (policy: CompiledPolicy) => readonly Finding[],
): Finding[] {
  // Rules are renumbered when one goes, so findings are compared by their words without the numbers of rules.
  const wordsOf = ({ host, message }: Finding): string => `${host} ${message.replace(/\brule \d+/gi, "")}`;
  const wordsAndRuleIn = (policy: CompiledPolicy) => (each: Finding) =>
    `${wordsOf(each)} ${JSON.stringify(policy.rules[each.rule ?? -1]?.source)}`;
  const [before, after] = [find(saved), find(draft)];
  // An old finding accounts for one new one: its own rule's if that is unchanged, and else an edited rule's.
  const gone = unpaired(before, wordsAndRuleIn(saved), after.map(wordsAndRuleIn(draft)));
  const come = unpaired(after, wordsAndRuleIn(draft), before.map(wordsAndRuleIn(saved)));
  return unpaired(come, wordsOf, gone.map(wordsOf));
}

/** The findings that are left when each of `otherKeys` has cancelled one with its key. */
function unpaired(
  findings: readonly Finding[],
  keyOf: (each: Finding) => string,
  otherKeys: readonly string[],
): Finding[] {
  const copies = new Map<string, number>();
  for (const key of otherKeys) copies.set(key, (copies.get(key) ?? 0) + 1);
  return findings.filter((each) => {
    const key = keyOf(each);
    const left = copies.get(key) ?? 0;
    copies.set(key, left - 1);
    return left <= 0;
  });
}
