import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Finding } from "./finding.ts";
import { SUBJECT } from "./finding.ts";

/** What `find` finds in a draft that it does not find in the saved policy. */
export function onlyNew(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  find: (policy: CompiledPolicy) => readonly Finding[],
): Finding[] {
  const subjectOf = (each: Finding): string => `${each.code} ${each.host} ${each[SUBJECT]}`;
  const subjectAndRuleIn = (policy: CompiledPolicy) => (each: Finding) =>
    `${subjectOf(each)} ${JSON.stringify(policy.rules[each.rule ?? -1]?.source)}`;
  const [before, after] = [find(saved), find(draft)];
  // An old finding accounts for one new one: its own rule's if that is unchanged, and else an edited rule's.
  const gone = unpaired(before, subjectAndRuleIn(saved), after.map(subjectAndRuleIn(draft)));
  const come = unpaired(after, subjectAndRuleIn(draft), before.map(subjectAndRuleIn(saved)));
  return unpaired(come, subjectOf, gone.map(subjectOf));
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
