import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { indexOfEqual } from "../../../analysis/changes/concurrent-edits.ts";
import { differenceOf, editOf, isSame } from "../../../analysis/changes/difference.ts";
import { refused, type Validated, validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Policy, Rule } from "../../../core/policy/policy.ts";
import { type Admin, Problem } from "../../admin/admin.ts";
import type { Current } from "../../admin/revisions.ts";
import { changesIn, currentPolicy, lastSaveOf, revisionNumbered } from "../../admin/revisions.ts";
import { previewOf } from "../../admin/sites.ts";
import { crawlersSeen } from "../../admin/traffic.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import type { Edit, Rebased } from "../editing/edit.tsx";
import { type Attempt, CHOOSE_A_VERSION, runEdit, VersionChoice, valuesOf } from "../editing/edit.tsx";
import { withRefusals } from "../editing/presets.ts";
import { LinesRead, RuleFields } from "../editing/rule-fields.tsx";
import type { RuleContext } from "../editing/rule-form.ts";
import {
  draftWithRule,
  fieldOfRuleIssue,
  isBlank,
  valuesFromPreset,
  valuesFromRule,
} from "../editing/rule-form.ts";
import { type Referenced, referenceTo, ruleAt, ruleIn, ruleNow } from "../editing/rule-reference.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { Button, FORM_ID, LinkButton, PostForm } from "../parts/buttons.tsx";
import { PartsDiff } from "../parts/changes.tsx";
import { Input, Radios } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { usePolicy } from "../parts/page-context.tsx";
import { PreviewView } from "../parts/preview.tsx";

/**
 * The form's fields that are not the rule's own:
 * - `revision`: the one that the form is based on
 * - `rule`: the rule to replace or delete, wherever the policy has its equal. A new rule has none.
 * - `opened`: the rule that the form was filled from
 * - `disputed`: `rule` is someone else's version of what was opened, so `keep` must say which is wanted.
 *   It is `own` when `rule` is what this form saved, before Back was pressed.
 * - `preset`: the one that the form was opened from
 */
const KEPT_FIELDS = [FORM_ID, "revision", "rule", "opened", "disputed", "preset"];

const VERSIONS = {
  mine: "Mine, in place of theirs",
  theirs: "Theirs, and drop my edit",
  both: "Both: add mine as a new rule",
};

const OWN_VERSIONS = {
  mine: "Replace it with the rule below",
  both: "Keep it, and add the rule below too",
};

export const ruleEditorRoutes = new Hono<AdminEnv>()
  .get("/new", async (c) => {
    const current = currentPolicy(c.env);
    const { copy, preset = "", revision = current.revision } = c.req.query();
    const original = copy ? ruleAt(c.env, `${revision}/${copy}`) : undefined;
    const values = original ? openedFrom(original) : valuesFromPreset(preset);
    return showEditor(c, { current, form: { values } });
  })
  .get("/:number{\\d+}", async (c) => {
    const current = currentPolicy(c.env);
    const linked = ruleAt(c.env, `${c.req.query("revision") ?? current.revision}/${c.req.param("number")}`);
    const now = ruleNow(linked, current);
    const shown = now ?? linked;
    const values = openedFrom(shown);
    values.set("rule", referenceTo(shown.revision, shown.index));
    const news = now
      ? now.isChanged &&
        `That rule has changed or gone since the link was made, and rule ${now.index + 1} is the most like it. This is how it is now.`
      : "This rule has been deleted since that link was made. Saving adds it again.";
    return showEditor(c, { current, form: { values }, notice: news && <Notice tone="warn">{news}</Notice> });
  })
  .post("/save", async (c) => {
    const values = await valuesOf(c);
    if (values.get("intent") === "enter") values.set("intent", intentOfEnter(values));
    if (values.get("intent") === "find")
      return showEditor(c, { current: currentPolicy(c.env), form: { values } });
    return runEdit(c, values, savingRule(c.env));
  })
  .post("/preview", async (c) => c.html(<div>{await previewFor(c, await valuesOf(c))}</div>))
  .post("/delete", async (c) => runEdit(c, await valuesOf(c), deletingRule(c.env)))
  .post("/recrawl", async (c) =>
    runEdit(c, await valuesOf(c), {
      doneAt: "/rules",
      title: "Ask the engines to look again",
      draft: ({ policy }, values) =>
        validatePolicy({ ...policy, recrawl: values.has("recrawl") ? values.getAll("recrawl") : undefined }),
    }),
  )
  .on("GET", ["/save", "/delete", "/recrawl"], (c) => c.redirect(to("/rules")));

function openedFrom({ rule, index, revision }: Referenced): URLSearchParams {
  const values = valuesFromRule(rule);
  values.set("opened", referenceTo(revision, index));
  return values;
}

/** Enter saves, unless it was pressed after typing in one of the two fields that have a button of their own. */
function intentOfEnter(values: URLSearchParams): string {
  if (values.get("crawlerSearch")?.trim()) return "find";
  return values.get("sample")?.trim() ? "edit" : "save";
}

/** What saving the form would do to the newest revision. */
async function previewFor(c: AdminContext, values: URLSearchParams): Promise<Child> {
  if (isBlank(values))
    return <p class="hint">Choose what crawlers should be told, and the effect shows here.</p>;
  try {
    const current = currentPolicy(c.env);
    const rebased = rebaseRule(c.env, current, values);
    const { policy, issues, index } = withTypedRule(c.env, current.policy, rebased.values);
    if (!policy) return <p class="hint">Not ready yet. {issues[0]?.message}</p>;
    const rule = policy.rules?.[index] ?? {};
    const preview = await previewOf(c.env, current.compiled, policy, { url: values.get("sample"), rule });
    return (
      <div class="preview">
        <PreviewView preview={preview} hasSample />
        <LinesRead values={values} context={contextOf(c.env, values)} />
      </div>
    );
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return <p class="hint">{error.message}</p>;
  }
}

async function showEditor(c: AdminContext, attempt: Attempt): Promise<Response> {
  const { values } = attempt.form;
  const kept = KEPT_FIELDS.flatMap((name) => values.getAll(name).map((value) => [name, value]));
  return page(
    c,
    { ...attempt, title: values.has("rule") ? "Edit a rule" : "Add a rule", holdsEdit: true },
    <PostForm action={to("/rules/save")} fields={kept} data-preview={to("/rules/preview")}>
      {/* Enter presses a form's first button. */}
      <button type="submit" name="intent" value="enter" class="unseen" tabindex={-1}>
        Continue
      </button>
      <DisputedRule admin={c.env} values={values} />
      <div class="columns editor">
        <RuleFields context={contextOf(c.env, values)} seen={crawlersSeen(c.env)} />
        <Card title="What changes">
          <div id="preview" aria-live="polite">
            {await previewFor(c, values)}
          </div>
          <div class="filters">
            <Input name="sample" label="Show the headers for another path" placeholder="/reports/2026.pdf" />
            <Button intent="edit">Preview</Button>
          </div>
          <div class="actions">
            <Button look="primary" intent="save">
              Save rule
            </Button>
            <LinkButton href={to("/rules")}>Cancel</LinkButton>
          </div>
        </Card>
      </div>
    </PostForm>,
  );
}

function contextOf(admin: Admin, values: URLSearchParams): RuleContext {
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
function withTypedRule(admin: Admin, policy: Policy, values: URLSearchParams): Validated & { index: number } {
  const index = targetIn(admin, policy, values) ?? policy.rules?.length ?? 0;
  return { ...draftWithRule(policy, index, values, contextOf(admin, values)), index };
}

function savingRule(admin: Admin): Edit {
  return {
    title: "Save this rule?",
    doneAt: "/rules",
    showForm: showEditor,
    previewsItself: true,
    draft: (current, values) => {
      if (values.get("keep") === "theirs") return { policy: current.policy };
      const typed = withTypedRule(admin, current.policy, values);
      const rule = typed.policy?.rules?.[typed.index];
      if (rule && isAlreadyThere(admin, current.policy, rule, values))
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
function isAlreadyThere(admin: Admin, policy: Policy, rule: Rule, values: URLSearchParams): boolean {
  const isDuplicate = !values.has("rule") && isSame(rule, ruleIn(admin, values, "opened")?.rule);
  if (isDuplicate || targetIn(admin, policy, values) !== undefined) return false;
  return policy.rules?.some((other) => isSame(other, rule)) ?? false;
}

function deletingRule(admin: Admin): Edit {
  return {
    title: "Delete this rule?",
    doneAt: "/rules",
    draft: ({ policy }, values) => {
      const deleted = targetIn(admin, policy, values);
      return validatePolicy({ ...policy, rules: policy.rules?.filter((_, index) => index !== deleted) });
    },
    rebase: (_, current, values) => rebaseRule(admin, current, values, "confirming deletes that one"),
  };
}

/** Finds the form's rule in the newest revision. `outcome` says what follows if only a similar one is there. */
function rebaseRule(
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

const DisputedRule: FC<{ admin: Admin; values: URLSearchParams }> = ({ admin, values }) => {
  const current = usePolicy();
  const disputed = values.has("disputed") && ruleIn(admin, values, "rule");
  const theirs = disputed && ruleNow(disputed, current);
  if (!theirs) return null;
  const { policy, index } = withTypedRule(admin, current.policy, values);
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
