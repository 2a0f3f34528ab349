import type { FC } from "hono/jsx";
import { differenceOf, editOf, isSame } from "../../../analysis/changes/difference.ts";
import { refused, type Validated, validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Rule } from "../../../core/policy/policy.ts";
import type { Admin } from "../../admin/admin.ts";
import { type Current, currentPolicy, revisionNumbered } from "../../admin/revisions.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import { Card } from "../parts/basics.tsx";
import { PartsDiff } from "../parts/changes.tsx";
import { type Form, Group } from "../parts/fields.tsx";
import type { Edit, Rebased } from "./edit.tsx";
import { CHOOSE_A_VERSION, isOwnSave, VersionChoice } from "./review.tsx";
import { draftWithRule, fieldOfRuleIssue, type RuleContext } from "./rule-form.ts";
import { type Referenced, referenceTo, ruleIn, ruleNow } from "./rule-reference.ts";
import { Radios } from "./rule-where.tsx";

/**
 * The form's fields that are not the rule's own:
 * - `revision`: the one that the form is based on
 * - `rule`: the rule of that revision that is replaced or deleted. A new rule has none.
 * - `opened`: the rule that the form was filled from
 * - `disputed`: someone else has changed `rule` too, so `keep` must say which version is wanted.
 *   It is `own` when `rule` is one that this form seems to have added, before Back was pressed.
 */
export const KEPT_FIELDS = ["revision", "rule", "opened", "disputed"] as const;

const VERSIONS = {
  mine: "Mine, in place of theirs",
  theirs: "Theirs, and drop my edit",
  both: "Both: add mine as a new rule",
};

const OWN_VERSIONS = {
  mine: "Replace it with the rule below",
  both: "Keep it, and add the rule below too",
};

export function contextOf(admin: Admin, values: URLSearchParams): RuleContext {
  return {
    policy: currentPolicy(admin).policy,
    knownUrls: () => admin.ledger.urls.all(),
    sites: sitesOf(admin),
    now: admin.platform.now(),
    opened: ruleIn(admin, values, "opened")?.rule,
  };
}

/** The policy with the rule as typed, and that rule's index in it. */
export function withTypedRule(
  admin: Admin,
  { policy }: Current,
  values: URLSearchParams,
): Validated & { index: number } {
  const replaced = values.get("keep") === "both" ? undefined : ruleIn(admin, values, "rule");
  const index = replaced?.index ?? policy.rules?.length ?? 0;
  return { ...draftWithRule(policy, index, values, contextOf(admin, values)), index };
}

export function savingRule(admin: Admin): Pick<Edit, "draft" | "rebase" | "fieldOf"> {
  return {
    draft: (current, values) => {
      if (values.get("keep") === "theirs") return { policy: current.policy };
      const typed = withTypedRule(admin, current, values);
      if (isAlreadyThere(admin, current, typed.policy?.rules?.[typed.index], values))
        return { policy: current.policy };
      const isUndecided = values.has("disputed") && !values.has("keep");
      const differs = typed.policy && differenceOf(current.policy, typed.policy).length > 0;
      return isUndecided && differs ? refused("keep", CHOOSE_A_VERSION) : typed;
    },
    rebase: (seen, current, values) =>
      offerToReplace(admin, seen, current, values) ??
      rebaseRule(admin, current, values, {
        changed: "This very rule was changed, so choose which version to keep.",
        deleted: "They deleted this very rule, so saving adds yours as a new one.",
      }),
    fieldOf: (issue) => (issue.path === "keep" ? "keep" : fieldOfRuleIssue(issue)),
  };
}

/** A new rule's form that is changed after Back may be a correction of the rule that it added, or a second rule. */
function offerToReplace(
  admin: Admin,
  seen: Current,
  current: Current,
  sent: URLSearchParams,
): Rebased | undefined {
  const added = sent.has("rule") ? undefined : ownRuleAddedTo(admin, seen);
  const now = added && ruleNow(admin, added, current);
  if (!now) return undefined;
  const values = new URLSearchParams(sent);
  values.set("rule", referenceTo(current, now.index));
  values.set("disputed", "own");
  return { values, remark: `Choose whether it replaces rule ${now.index + 1}.` };
}

/** The rule that the save after `seen` put at the end, if that save was the caller's and changed no other rule. */
function ownRuleAddedTo(admin: Admin, seen: Current): Referenced | undefined {
  const [next] = admin.ledger.history.after(seen.revision, 1);
  const revision = next && revisionNumbered(admin, next.revision);
  if (!revision || !isOwnSave(admin, revision)) return undefined;
  const [before, after] = [seen.policy.rules ?? [], revision.policy.rules ?? []];
  const rule = after.at(-1);
  const isAdded =
    after.length === before.length + 1 && before.every((each, index) => isSame(each, after[index]));
  return rule && isAdded ? { rule, index: before.length, revision } : undefined;
}

/** A new rule that the policy has already is a form sent again after Back. Only Duplicate means to add a copy. */
function isAlreadyThere(
  admin: Admin,
  { policy }: Current,
  rule: Rule | undefined,
  values: URLSearchParams,
): boolean {
  if (values.has("rule") || isSame(rule, ruleIn(admin, values, "opened")?.rule)) return false;
  return policy.rules?.some((other) => isSame(other, rule)) ?? false;
}

export function deletingRule(admin: Admin): Pick<Edit, "draft" | "rebase" | "details"> {
  const indexIn = (values: URLSearchParams): number | undefined => ruleIn(admin, values, "rule")?.index;
  return {
    draft: ({ policy }, values) => {
      const deleted = indexIn(values);
      return validatePolicy({ ...policy, rules: policy.rules?.filter((_, index) => index !== deleted) });
    },
    rebase: (_, current, values) =>
      rebaseRule(admin, current, values, {
        changed: "This very rule was changed. Confirming deletes the changed version.",
      }),
    details: (values) => ({ deletedRule: indexIn(values) }),
  };
}

/** Points the form at its rule in the newest revision. */
export function rebaseRule(
  admin: Admin,
  current: Current,
  sent: URLSearchParams,
  remarks: { readonly changed?: string; readonly deleted?: string } = {},
): Rebased {
  const values = new URLSearchParams(sent);
  const original = ruleIn(admin, sent, "rule");
  if (!original) return { values };
  const now = ruleNow(admin, original, current);
  if (!now) {
    for (const name of ["rule", "disputed", "keep"]) values.delete(name);
    return { values, remark: remarks.deleted };
  }
  values.set("rule", referenceTo(current, now.index));
  if (!now.isChanged) return { values };
  values.set("disputed", "yes");
  values.delete("keep");
  return { values, remark: remarks.changed };
}

export const DisputedRule: FC<{ admin: Admin; form: Form; current: Current }> = ({
  admin,
  form,
  current,
}) => {
  const theirs = form.values.has("disputed") && ruleIn(admin, form.values, "rule");
  if (!theirs) return null;
  const { policy, index } = withTypedRule(admin, current, form.values);
  const subject = `rule ${theirs.index + 1}`;
  const diff = policy && <PartsDiff edited={editOf("rules", theirs.rule, policy.rules?.[index])} />;
  if (form.values.get("disputed") !== "own")
    return (
      <VersionChoice form={form} name="keep" subject={subject} choices={VERSIONS}>
        {diff}
      </VersionChoice>
    );
  return (
    <Card title={`Replace ${subject}, which you have just added?`}>
      {diff}
      <Group form={form} name="keep" label={`What should become of ${subject}?`}>
        <Radios form={form} name="keep" options={OWN_VERSIONS} />
      </Group>
    </Card>
  );
};
