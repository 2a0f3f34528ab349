import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { Problem } from "../../admin/admin.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { previewOf } from "../../admin/sites.ts";
import { crawlersSeen } from "../../admin/traffic.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { type Attempt, runEdit, valuesOf } from "../editing/edit.tsx";
import type { Referenced } from "../editing/rule-edit.tsx";
import {
  contextOf,
  DisputedRule,
  deletingRule,
  KEPT_FIELDS,
  rebaseRule,
  referenceTo,
  ruleAt,
  ruleNow,
  savingRule,
  withTypedRule,
} from "../editing/rule-edit.tsx";
import { LinesRead, RuleFields } from "../editing/rule-fields.tsx";
import { isBlank, valuesFromPreset, valuesFromRule } from "../editing/rule-form.ts";
import { Card, LinkButton, Notice } from "../parts/basics.tsx";
import { Button, Input, PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { PreviewView } from "../parts/preview.tsx";

export const ruleEditorRoutes = new Hono<AdminEnv>()
  .get("/new", async (c) => {
    const current = currentPolicy(c.env);
    const { copy, preset = "", revision = current.revision } = c.req.query();
    const original = copy ? ruleAt(c.env, `${revision}/${copy}`) : undefined;
    const values = original ? openedFrom(original) : valuesFromPreset(preset);
    values.set("revision", String(current.revision));
    return showEditor(c, { current, form: { values } });
  })
  .get("/:number{\\d+}", async (c) => {
    const current = currentPolicy(c.env);
    const linked = ruleAt(c.env, `${c.req.query("revision") ?? current.revision}/${c.req.param("number")}`);
    const now = ruleNow(linked, current);
    const shown = now ?? linked;
    const values = openedFrom(shown);
    values.set("revision", String(current.revision));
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
    return runEdit(c, values, {
      doneAt: "/rules",
      ...savingRule(c.env),
      title: "Save this rule?",
      previewsItself: true,
      showForm: showEditor,
    });
  })
  .post("/preview", async (c) => c.html(<div>{await previewFor(c, await valuesOf(c))}</div>))
  .post("/delete", async (c) =>
    runEdit(c, await valuesOf(c), { doneAt: "/rules", ...deletingRule(c.env), title: "Delete this rule?" }),
  )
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
    const { policy, issues, index } = withTypedRule(c.env, current, rebased.values);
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
