import type { Child, FC } from "hono/jsx";
import { consequencesOf } from "../../../analysis/changes/consequences.ts";
import { differenceOf } from "../../../analysis/changes/difference.ts";
import type { Finding } from "../../../analysis/lint/finding.ts";
import { newDangers } from "../../../analysis/lint/lint.ts";
import { fingerprint } from "../../../core/collections.ts";
import { locationOf } from "../../../core/location.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import type { PolicyIssue, Validated } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { type Admin, Problem } from "../../admin/admin.ts";
import {
  type Current,
  currentPolicy,
  historyPage,
  lastSaveOf,
  policyAt,
  revisionNumbered,
  type SentForm,
  savePolicy,
} from "../../admin/revisions.ts";
import { previewOf } from "../../admin/sites.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import type { AdminContext } from "../../api/answers.ts";
import { FORM_TOKEN } from "../../api/site-scripts.ts";
import { to } from "../document.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { Button, FORM_ID, LinkButton, PostForm } from "../parts/buttons.tsx";
import { Changes } from "../parts/changes.tsx";
import { type Form, Radios } from "../parts/fields.tsx";
import { NOTHING_SAVED, type PageResponse, page } from "../parts/layout.tsx";
import { usePolicy } from "../parts/page-context.tsx";
import { PreviewView } from "../parts/preview.tsx";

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
  /** The revision that this saves again, which History records. */
  restored?: number;
  /** The form that the change was typed in, if it was typed. */
  showForm?: (c: AdminContext, attempt: Attempt) => PageResponse;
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
  const attempt: Attempt = { current, form: { values } };
  const { policy, issues } = edit.draft(current, values);
  if (!policy) return showIssues(c, edit, attempt, issues);

  if (intent === "edit" && edit.showForm) return edit.showForm(c, attempt);
  const changes = differenceOf(current.policy, policy);
  if (changes.length === 0) return done(c, edit, NOTHING_SAVED);
  if (intent !== "confirm") {
    const isHarmless =
      intent === "save" || (intent === "quick" && [...consequencesOf(changes, policy)].length === 0);
    if (!isHarmless || edit.caution?.(current, policy) || dangersOf(c.env, current, policy).length > 0)
      return showReview(c, edit, attempt, policy);
  }
  if (!c.env.caller.mayChange) return showReview(c, edit, { ...attempt, status: 403 }, policy);

  const save = { policy, basedOn: current.revision, via: "dashboard", restored: edit.restored } as const;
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
  const id = values.get(FORM_ID);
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
function afterOtherSave(c: AdminContext, edit: Edit, seen: Current, sent: URLSearchParams): PageResponse {
  const current = currentPolicy(c.env);
  const rebased = edit.rebase?.(seen, current, sent) ?? { values: sent };
  if ("issues" in rebased)
    return showIssues(c, edit, { current: seen, form: { values: sent } }, rebased.issues);
  const { values, remark } = rebased;
  values.set("revision", String(current.revision));
  const notice = <Conflict admin={c.env} seen={seen} remark={remark} />;
  const attempt: Attempt = { current, form: { values }, status: 409, notice };
  const { policy, issues } = edit.draft(current, values);
  if (!policy) return showIssues(c, edit, attempt, issues);
  if (edit.showForm && sent.get("intent") === "edit") return edit.showForm(c, attempt);
  if (differenceOf(current.policy, policy).length === 0) return done(c, edit, NOTHING_SAVED);
  return edit.previewsItself && edit.showForm
    ? edit.showForm(c, attempt)
    : showReview(c, edit, attempt, policy);
}

function showIssues(
  c: AdminContext,
  { showForm, fieldOf, wordsOf }: Edit,
  { current, form: { values }, notice: conflict, status = 422 }: Attempt,
  issues: readonly PolicyIssue[],
): PageResponse {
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
  return showForm(c, { current, status, form: { values, errors }, notice });
}

/** What a draft would newly do to the site that the owner has to confirm. */
function dangersOf(admin: Admin, { compiled }: Current, draft: Policy): Finding[] {
  return newDangers(compiled, new CompiledPolicy(draft), knownHosts(admin), admin.platform.now());
}

/** The host names that the site is known by: those of `SITE` or the dashboard, and those that crawlers asked for. */
export function knownHosts(admin: Admin): string[] {
  const named = sitesOf(admin).map((origin) => locationOf(`${origin}/`).host);
  return [...new Set([...named, ...admin.ledger.traffic.hosts().map(([host]) => host)])];
}

/** The page on which a draft is read and confirmed. A dangerous one makes it a warning. */
async function showReview(c: AdminContext, edit: Edit, attempt: Attempt, draft: Policy): Promise<Response> {
  const { current, form, notice } = attempt;
  const preview = await previewOf(c.env, current.compiled, draft);
  const dangers = dangersOf(c.env, current, draft);
  const isDangerous = dangers.length > 0;
  const findings = preview.findings.filter(
    ({ message }) => !dangers.some((each) => each.message === message),
  );
  const caution = edit.caution?.(current, draft);
  const fields = [...form.values].filter(([name]) => name !== "intent");
  return page(
    c,
    { ...attempt, title: edit.title, lead: "Nothing is saved until you confirm." },
    <>
      {isDangerous && <Dangers dangers={dangers} isUrgent={!notice} />}
      {caution && <Notice tone="warn">{caution}</Notice>}
      <div class="columns">
        <Card title="What it does">
          <PreviewView preview={{ ...preview, findings }} hasWarned={isDangerous} />
        </Card>
        <Card title="The change">
          <Changes changes={preview.changes} />
        </Card>
      </div>
      <PostForm action={c.req.path} fields={fields} class="actions">
        <Button look={isDangerous ? "danger" : "primary"} intent="confirm">
          Confirm and save
        </Button>
        {edit.showForm ? (
          <Button look={isDangerous ? "primary" : undefined} intent="edit">
            Back to editing
          </Button>
        ) : (
          <LinkButton href={to(edit.doneAt, edit.doneQuery)} isPrimary={isDangerous}>
            Cancel
          </LinkButton>
        )}
      </PostForm>
    </>,
  );
}

const Dangers: FC<{ dangers: readonly Finding[]; isUrgent: boolean }> = ({ dangers, isUrgent }) => (
  <div class="dangers">
    <Notice tone="bad" isUrgent={isUrgent}>
      <h2>Warning: this change can harm the site</h2>
      <ul>
        {dangers.map(({ message, fix }) => (
          <li>
            <strong>{message}</strong> {fix}
          </li>
        ))}
      </ul>
    </Notice>
  </div>
);

/** More would push the form out of sight. */
const MAX_CHANGES = 6;

export const CHOOSE_A_VERSION = "Choose which version to keep.";

/** What was saved between the revision that a form was opened on and the newest. */
const Conflict: FC<{ admin: Admin; seen: Current; remark?: string }> = ({ admin, seen, remark }) => {
  const current = usePolicy();
  const { author } = revisionNumbered(admin, current.revision);
  // Everyone who signs in without a name has the same one.
  const orSelf = author === admin.caller.author && ", or you did, in another tab or before going back";
  const saves = historyPage(admin, undefined).filter(({ revision }) => revision > seen.revision);
  const isOwn =
    saves.length > 0 &&
    saves.every((save) => save.via === "dashboard" && save.author === admin.caller.author);
  return (
    <Notice tone="warn" isUrgent>
      {isOwn ? (
        <strong>You, or someone signed in under the same name, saved after this form was opened.</strong>
      ) : (
        <strong>Someone else saved while you were editing{orSelf}.</strong>
      )}
      <p>
        Revision {current.revision}, by {author}, is now the newest. Your edit is kept below and is not saved
        yet. Check it against what changed, then save again. {remark && <strong>{remark}</strong>}
      </p>
      <Changes changes={differenceOf(seen.policy, current.policy)} most={MAX_CHANGES} />
      <a href={to("/history")} target="_blank" rel="noopener">
        Open History in a new tab
      </a>
    </Notice>
  );
};

type Versions = Readonly<{ name: string; subject: string; choices: Record<string, string>; children: Child }>;

/** The question to answer when two people have changed one thing. No answer is chosen beforehand. */
export const VersionChoice: FC<Versions> = ({ name, subject, choices, children }) => (
  <Card title={`You both changed ${subject}`}>
    {children && <p class="hint">Lines with − are only in their version, and lines with + only in yours.</p>}
    {children}
    <Radios name={name} label="Which version should be kept?" options={choices} />
  </Card>
);
