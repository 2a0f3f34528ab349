import { indexOfEqual, indexOfSimilar } from "../../../analysis/changes/concurrent-edits.ts";
import type { Rule } from "../../../core/policy/policy.ts";
import type { Revision } from "../../../gate/policy-store.ts";
import { type Admin, Problem } from "../../admin/admin.ts";
import { type Current, revisionNumbered } from "../../admin/revisions.ts";

// Rules have no ids, and their numbers shift. So links and forms name one as `revision/number`, which never changes.

export type Referenced = Readonly<{ rule: Rule; index: number; revision: Revision }>;

export function referenceTo({ revision }: Revision, index: number): string {
  return `${revision}/${index + 1}`;
}

/** The rule that a form's field names, if it names one. */
export function ruleIn(
  admin: Admin,
  values: URLSearchParams,
  field: "rule" | "opened",
): Referenced | undefined {
  const reference = values.get(field);
  return reference ? ruleAt(admin, reference) : undefined;
}

export function ruleAt(admin: Admin, reference: string): Referenced {
  const [revisionNumber, number] = reference.split("/");
  const revision = revisionNumbered(admin, revisionNumber);
  const index = Number(number) - 1;
  const rule = revision.policy.rules?.[index];
  if (!rule) throw new Problem("not-found", "There is no such rule.");
  return { rule, index, revision };
}

/** The rule that still equals an earlier one, or else the one that it may have been changed into. */
export function ruleNow(
  { rule, index, revision }: Referenced,
  current: Current,
): (Referenced & { readonly isChanged: boolean }) | undefined {
  const equal = indexOfEqual(current.policy, rule, index);
  const place = equal ?? indexOfSimilar(revision.policy, current.policy, rule);
  const now = place === undefined ? undefined : current.policy.rules?.[place];
  if (place === undefined || !now) return undefined;
  return { rule: now, index: place, revision: current, isChanged: equal === undefined };
}
