import type { Child } from "hono/jsx";
import { consequencesOf } from "../../../analysis/changes/consequences.ts";
import { differenceOf } from "../../../analysis/changes/difference.ts";
import { fingerprint } from "../../../core/collections.ts";
import type { PolicyIssue, Validated } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { Problem } from "../../admin/admin.ts";
import {
  type Current,
  currentPolicy,
  lastSaveOf,
  policyAt,
  type SentForm,
  savePolicy,
} from "../../admin/revisions.ts";
import type { AdminContext } from "../../api/answers.ts";
import { FORM_TOKEN } from "../../api/site-scripts.ts";
import type { Save } from "../../ledger/history.ts";
import { to } from "../document.ts";
import { Notice } from "../parts/basics.tsx";
import { FORM_ID, type Form } from "../parts/fields.tsx";
import type { Section } from "../parts/layout.tsx";
import { NOTHING_SAVED } from "../parts/layout.tsx";
import { Conflict, dangersOf, showReview } from "./review.tsx";

/** A form to show again, with what has to be said above it. */
export type Attempt = Readonly<{
  /** The revision that the form is based on. */
  current: Current;
  form: Form;
  notice?: Child;
  status?: 403 | 409 | 422;
}>;

/** A form that has been brought up to the newest revision. */
export type Rebased = Readonly<{
  values: URLSearchParams;
  /** What the other save means for this edit. */
  remark?: string;
}>;

export interface Refusal {
  readonly issues: readonly PolicyIssue[];
}

/** A change to the policy that a form asks for. */
export type Edit = Readonly<{
  title: string;
  section: Section;
  /** The dashboard path to go to afterwards. */
  doneAt: string;
  doneQuery?: Readonly<Record<string, string | undefined>>;
  /** The id of the element to come back to there. */
  anchor?: string;
  /** Makes the draft from a revision. It is called for more than one, so it must have no side effects. */
  draft: (current: Current, values: URLSearchParams) => Validated;
  /**
   * For a form whose fields speak of the revision that it was opened on, when there is a newer one.
   * It gives issues if the form has to be corrected before that can be done.
   */
  rebase?: (seen: Current, current: Current, values: URLSearchParams) => Rebased | Refusal;
  /** What the owner should read first, beyond what any draft is checked for. With one, there is always a review. */
  caution?: (current: Current, draft: Policy) => Child;
  /** What History records beside the policy. */
  details?: (values: URLSearchParams) => Pick<Save, "restored">;
  /** The form that the change was typed in, if it was typed. */
  showForm?: (attempt: Attempt) => Response | Promise<Response>;
  /** The field that an issue belongs at. */
  fieldOf?: (issue: PolicyIssue, values: URLSearchParams, current: Current) => string | undefined;
  /** An issue in the form's own words, where its message will not do. */
  wordsOf?: (issue: PolicyIssue, values: URLSearchParams, current: Current) => Child;
  /** The form shows the effects itself, so it needs no review page. */
  previewsItself?: true;
}>;

/**
 * The one road by which the dashboard changes the policy. The form's `revision` says which one it was opened on,
 * and its `intent` how far to go:
 * - `edit`: back to the form
 * - `quick`: saved, unless it has a side effect or is dangerous
 * - `save`: saved, unless it is dangerous
 * - `confirm`: saved, from the review that every other case leads to
 */
export async function runEdit(c: AdminContext, values: URLSearchParams, edit: Edit): Promise<Response> {
  const intent = values.get("intent");
  const sent = sentFormOf(values);
  const earlier = sent && lastSaveOf(c.env, sent.id);
  if (earlier && earlier.fingerprint === sent.fingerprint && intent !== "edit")
    return done(c, edit, earlier.revision);

  const current = currentPolicy(c.env);
  const seen = policyAt(c.env, revisionIn(values));
  if (seen.revision !== current.revision) return afterOtherSave(c, edit, seen, values);
  const { policy, issues } = edit.draft(current, values);
  if (!policy) return showIssues(edit, { current, form: { values } }, issues);

  const attempt: Attempt = { current, form: { values } };
  if (intent === "edit" && edit.showForm) return edit.showForm(attempt);
  const changes = differenceOf(current.policy, policy);
  if (changes.length === 0) return done(c, edit, NOTHING_SAVED);
  if (intent !== "confirm") {
    const isHarmless =
      intent === "save" || (intent === "quick" && consequencesOf(changes, policy).length === 0);
    if (!isHarmless || edit.caution?.(current, policy) || dangersOf(c.env, current, policy).length > 0)
      return showReview(c, edit, attempt, policy);
  }
  if (!c.env.caller.mayChange) return showReview(c, edit, { ...attempt, status: 403 }, policy);

  const save = { policy, basedOn: current.revision, via: "dashboard", ...edit.details?.(values) } as const;
  const saved = await savePolicy(c.env, save, sent);
  // Someone saved in the last instant, perhaps this same form. Going round again tells which.
  return saved === undefined ? runEdit(c, values, edit) : done(c, edit, saved);
}

const MAX_ID_LENGTH = 64;

/** A form's text fields, as they were sent. */
export async function valuesOf(c: AdminContext): Promise<URLSearchParams> {
  const form = await c.req.formData().catch(() => {
    throw new Problem("bad-request", "The form could not be read.");
  });
  const values = new URLSearchParams(
    [...form].filter(
      (entry): entry is [string, string] => typeof entry[1] === "string" && entry[0] !== FORM_TOKEN,
    ),
  );
  const id = values.getAll(FORM_ID).at(-1);
  if (id) values.set(FORM_ID, id.slice(0, MAX_ID_LENGTH));
  return values;
}

/** A program's form has no id. The intent is left out, since a form and its review differ only in that. */
function sentFormOf(values: URLSearchParams): SentForm | undefined {
  const id = values.get(FORM_ID);
  const fields = [...values].filter(([name]) => name !== "intent");
  return id ? { id, fingerprint: fingerprint(JSON.stringify(fields)) } : undefined;
}

/** A form that names no revision counts as older than any. */
function revisionIn(values: URLSearchParams): number {
  const text = values.get("revision") ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : -1;
}

function done(c: AdminContext, { doneAt, doneQuery, anchor }: Edit, saved: number | string): Response {
  const fragment = anchor ? `#${encodeURIComponent(anchor)}` : "";
  return c.redirect(to(doneAt, { ...doneQuery, saved }) + fragment, 303);
}

/** Shows the edit on top of what was saved since `seen`. It is never saved before the owner has looked. */
function afterOtherSave(
  c: AdminContext,
  edit: Edit,
  seen: Current,
  sent: URLSearchParams,
): Response | Promise<Response> {
  const current = currentPolicy(c.env);
  const rebased = edit.rebase?.(seen, current, sent) ?? { values: sent };
  if ("issues" in rebased) return showIssues(edit, { current: seen, form: { values: sent } }, rebased.issues);
  const { values, remark } = rebased;
  values.set("revision", String(current.revision));
  const notice = <Conflict admin={c.env} seen={seen} current={current} remark={remark} />;
  const attempt: Attempt = { current, form: { values }, status: 409, notice };
  const { policy, issues } = edit.draft(current, values);
  if (!policy) return showIssues(edit, attempt, issues);
  if (edit.showForm && sent.get("intent") === "edit") return edit.showForm(attempt);
  if (differenceOf(current.policy, policy).length === 0) return done(c, edit, NOTHING_SAVED);
  return edit.previewsItself && edit.showForm ? edit.showForm(attempt) : showReview(c, edit, attempt, policy);
}

function showIssues(
  { showForm, fieldOf, wordsOf }: Edit,
  { current, form: { values }, notice: conflict, status = 422 }: Attempt,
  issues: readonly PolicyIssue[],
): Response | Promise<Response> {
  if (!showForm) throw new Problem("invalid-policy", issues.map(({ message }) => message).join(" "));
  const errors = new Map<string, Child[]>();
  const items = issues.map((issue) => {
    const field = fieldOf?.(issue, values, current);
    const words = wordsOf?.(issue, values, current);
    const text = issue.line ? `Line ${issue.line}: ${issue.message}` : issue.message;
    if (field) errors.set(field, [...(errors.get(field) ?? []), words ?? text]);
    // Words that hold a link of their own cannot be inside another.
    if (words && typeof words !== "string") return <li>{words}</li>;
    const place = field || words ? "" : issue.path;
    const sentence = [place, words ?? text].filter(Boolean).join(": ");
    return <li>{field ? <a href={`#${encodeURIComponent(field)}`}>{sentence}</a> : sentence}</li>;
  });
  const notice = (
    <>
      {conflict}
      <Notice tone="bad" isUrgent={!conflict}>
        <strong>Nothing was saved. Please correct this first:</strong>
        <ul>{items.slice(0, 20)}</ul>
      </Notice>
    </>
  );
  return showForm({ current, status, form: { values, errors }, notice });
}
