import type { FC } from "hono/jsx";
import { indexOfEqual, indexOfSimilar } from "../../../analysis/changes/concurrent-edits.ts";
import { differenceOf, editOf, isSame } from "../../../analysis/changes/difference.ts";
import { refused, type Validated, validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Policy, Rule } from "../../../core/policy/policy.ts";
import type { Revision } from "../../../gate/policy-store.ts";
import { type Admin, Problem } from "../../admin/admin.ts";
import {
  type Current,
  changesIn,
  currentPolicy,
  lastSaveOf,
  revisionNumbered,
} from "../../admin/revisions.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import { Card, usePolicy } from "../parts/basics.tsx";
import { PartsDiff } from "../parts/changes.tsx";
import { FORM_ID, Radios } from "../parts/fields.tsx";
import { CHOOSE_A_VERSION, type Edit, type Rebased, VersionChoice } from "./edit.tsx";
import { withRefusals } from "./presets.ts";
import { draftWithRule, fieldOfRuleIssue, type RuleContext } from "./rule-form.ts";

/**
 * The form's fields that are not the rule's own:
 * - `revision`: the one that the form is based on
 * - `rule`: the rule to replace or delete, wherever the policy has its equal. A new rule has none.
 * - `opened`: the rule that the form was filled from
 * - `disputed`: `rule` is someone else's version of what was opened, so `keep` must say which is wanted.
 *   It is `own` when `rule` is what this form saved, before Back was pressed.
 * - `preset`: the one that the form was opened from
 */
export const KEPT_FIELDS = [FORM_ID, "revision", "rule", "opened", "disputed", "preset"];

const VERSIONS = {
  mine: "Mine, in place of theirs",
  theirs: "Theirs, and drop my edit",
  both: "Both: add mine as a new rule",
};

const OWN_VERSIONS = {
  mine: "Replace it with the rule below",
  both: "Keep it, and add the rule below too",
};

// Rules have no ids, and their numbers shift. So links and forms name one as `revision/number`, which never changes.

export type Referenced = Readonly<{ rule: Rule; index: number; revision: Revision }>;

export function referenceTo({ revision }: Revision, index: number): string {
  return `${revision}/${index + 1}`;
}

/** The rule that a form's field names, if it names one. */
function ruleIn(admin: Admin, values: URLSearchParams, field: "rule" | "opened"): Referenced | undefined {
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

export function contextOf(admin: Admin, values: URLSearchParams): RuleContext {
  return {
    policy: currentPolicy(admin).policy,
    knownUrls: () => admin.ledger.urls.all(),
    sites: sitesOf(admin),
    now: admin.platform.now(),
    opened: ruleIn(admin, values, "opened")?.rule,
  };
}

/** The index of the rule that a form replaces or deletes, if the policy has it. */
function targetIn(admin: Admin, policy: Policy, values: URLSearchParams): number | undefined {
  const target = values.get("keep") === "both" ? undefined : ruleIn(admin, values, "rule");
  return target && indexOfEqual(policy, target.rule, target.index);
}

/** The policy with the rule as typed, and that rule's index in it. */
export function withTypedRule(
  admin: Admin,
  { policy }: Current,
  values: URLSearchParams,
): Validated & { index: number } {
  const index = targetIn(admin, policy, values) ?? policy.rules?.length ?? 0;
  return { ...draftWithRule(policy, index, values, contextOf(admin, values)), index };
}

export function savingRule(admin: Admin): Pick<Edit, "draft" | "rebase" | "fieldOf"> {
  return {
    draft: (current, values) => {
      if (values.get("keep") === "theirs") return { policy: current.policy };
      const typed = withTypedRule(admin, current, values);
      const rule = typed.policy?.rules?.[typed.index];
      if (rule && isAlreadyThere(admin, current, rule, values))
        return withRefusals(current.policy, rule, values);
      const isUndecided = values.has("disputed") && !values.has("keep");
      const differs = typed.policy && differenceOf(current.policy, typed.policy).length > 0;
      return isUndecided && differs ? refused("keep", CHOOSE_A_VERSION) : typed;
    },
    rebase: (seen, current, values) =>
      offerToReplace(admin, seen, current, values) ?? rebaseRule(admin, current, values),
    fieldOf: (issue) => (issue.path === "keep" ? "keep" : fieldOfRuleIssue(issue)),
  };
}

/** A form that is changed after Back may be a correction of the rule that it saved, or a second rule. */
function offerToReplace(
  admin: Admin,
  seen: Current,
  current: Current,
  sent: URLSearchParams,
): Rebased | undefined {
  const earlier = lastSaveOf(admin, sent.get(FORM_ID));
  if (!earlier || earlier.revision <= seen.revision) return undefined;
  const saved = changesIn(admin, revisionNumbered(admin, earlier.revision)).find(
    ({ kind, field }) => kind === "added" && field === "rules",
  );
  const index = current.policy.rules?.findLastIndex((rule) => isSame(rule, saved?.value)) ?? -1;
  if (index < 0) return undefined;
  const values = disputing(sent, referenceTo(current, index), "own");
  return { values, remark: `Choose whether it replaces rule ${index + 1}.` };
}

/** The form, asking what is to become of a rule. An earlier answer was about another one. */
function disputing(sent: URLSearchParams, reference: string, disputed: "own" | "yes"): URLSearchParams {
  const values = new URLSearchParams(sent);
  values.set("rule", reference);
  values.set("disputed", disputed);
  values.delete("keep");
  return values;
}

/** Only Duplicate means to add a copy of a rule that the policy has. */
function isAlreadyThere(admin: Admin, { policy }: Current, rule: Rule, values: URLSearchParams): boolean {
  const isDuplicate = !values.has("rule") && isSame(rule, ruleIn(admin, values, "opened")?.rule);
  if (isDuplicate || targetIn(admin, policy, values) !== undefined) return false;
  return policy.rules?.some((other) => isSame(other, rule)) ?? false;
}

export function deletingRule(admin: Admin): Pick<Edit, "draft" | "rebase"> {
  return {
    draft: ({ policy }, values) => {
      const deleted = targetIn(admin, policy, values);
      return validatePolicy({ ...policy, rules: policy.rules?.filter((_, index) => index !== deleted) });
    },
    rebase: (_, current, values) => rebaseRule(admin, current, values, "confirming deletes that one"),
  };
}

/** Finds the form's rule in the newest revision. `outcome` says what follows if only a similar one is there. */
export function rebaseRule(
  admin: Admin,
  current: Current,
  sent: URLSearchParams,
  outcome = "choose which version to keep",
): Rebased {
  const values = new URLSearchParams(sent);
  const original = ruleIn(admin, sent, "rule");
  if (!original) return { values };
  const now = ruleNow(original, current);
  if (!now) {
    // `rule` stays, so that the edit still replaces it if it is restored.
    for (const name of ["disputed", "keep"]) values.delete(name);
    return {
      values,
      remark: "Your rule is no longer there. Save to add yours as a new one, or cancel to drop it.",
    };
  }
  const number = now.index + 1;
  if (now.isChanged) {
    const remark = `Your rule was changed or deleted. Rule ${number} is the most like it, so ${outcome}.`;
    return { values: disputing(sent, referenceTo(current, now.index), "yes"), remark };
  }
  const remark = `This now applies to rule ${number}, which is the same as the one that you chose.`;
  return now.index === original.index ? { values } : { values, remark };
}

export const DisputedRule: FC<{ admin: Admin; values: URLSearchParams }> = ({ admin, values }) => {
  const current = usePolicy();
  const disputed = values.has("disputed") && ruleIn(admin, values, "rule");
  const theirs = disputed && ruleNow(disputed, current);
  if (!theirs) return null;
  const { policy, index } = withTypedRule(admin, current, values);
  const subject = `rule ${theirs.index + 1}`;
  const diff = policy && <PartsDiff edited={editOf("rules", theirs.rule, policy.rules?.[index])} />;
  if (values.get("disputed") !== "own")
    return (
      <VersionChoice name="keep" subject={subject} choices={VERSIONS}>
        {diff}
      </VersionChoice>
    );
  return (
    <Card title={`Replace ${subject}, which you have just ${values.has("opened") ? "saved" : "added"}?`}>
      {diff}
      <Radios name="keep" label={`What should become of ${subject}?`} options={OWN_VERSIONS} />
    </Card>
  );
};
