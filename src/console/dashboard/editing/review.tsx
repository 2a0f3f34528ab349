import type { Child, FC } from "hono/jsx";
import { differenceOf } from "../../../analysis/changes/difference.ts";
import type { Finding } from "../../../analysis/lint/finding.ts";
import { newDangers } from "../../../analysis/lint/lint.ts";
import { locationOf } from "../../../core/location.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import type { Admin } from "../../admin/admin.ts";
import { type Current, historyPage, revisionNumbered } from "../../admin/revisions.ts";
import { previewOf } from "../../admin/sites.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import type { AdminContext } from "../../api/answers.ts";
import { to } from "../document.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { Changes } from "../parts/changes.tsx";
import { Choice, type Form, Group, Hidden, PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { PreviewView } from "../parts/preview.tsx";
import type { Attempt, Edit } from "./edit.tsx";

/** What a draft would newly do to the site that the owner has to confirm. */
export function dangersOf(admin: Admin, { compiled }: Current, draft: Policy): Finding[] {
  return newDangers(compiled, new CompiledPolicy(draft), knownHosts(admin), admin.platform.now());
}

/** The host names that the site is known by: those of `SITE` or the dashboard, and those that crawlers asked for. */
export function knownHosts(admin: Admin): string[] {
  const named = sitesOf(admin).map((origin) => locationOf(`${origin}/`).host);
  return [...new Set([...named, ...admin.ledger.traffic.hosts().map(([host]) => host)])];
}

/** The page on which a draft is read and confirmed. A dangerous one makes it a warning. */
export async function showReview(
  c: AdminContext,
  edit: Edit,
  { current, form, notice, status }: Attempt,
  draft: Policy,
): Promise<Response> {
  const preview = await previewOf(c.env, current.compiled, draft);
  const dangers = dangersOf(c.env, current, draft);
  const isDangerous = dangers.length > 0;
  const findings = preview.findings.filter(
    ({ message }) => !dangers.some((each) => each.message === message),
  );
  const caution = edit.caution?.(current, draft);
  const backClass = isDangerous ? "button primary" : "button";
  return page(
    c,
    { title: edit.title, section: edit.section, status, lead: "Nothing is saved until you confirm." },
    <>
      {notice}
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
      <PostForm action={c.req.path} class="actions">
        <Hidden values={[...form.values].filter(([name]) => name !== "intent")} />
        <button
          type="submit"
          class={isDangerous ? "danger" : "primary"}
          name="intent"
          value="confirm"
          disabled={!c.env.caller.mayChange}
        >
          Confirm and save
        </button>
        {edit.showForm ? (
          <button type="submit" class={backClass} name="intent" value="edit">
            Back to editing
          </button>
        ) : (
          <a class={backClass} href={to(edit.doneAt, edit.doneQuery)}>
            Cancel
          </a>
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
export const Conflict: FC<{ admin: Admin; seen: Current; current: Current; remark?: string }> = ({
  admin,
  seen,
  current,
  remark,
}) => {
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

/** The question to answer when two people have changed one thing. No answer is chosen beforehand. */
export const VersionChoice: FC<{
  form: Form;
  name: string;
  subject: string;
  choices: Readonly<Record<string, string>>;
  children: Child;
}> = ({ form, name, subject, choices, children }) => (
  <Card title={`You both changed ${subject}`}>
    {children && <p class="hint">Lines with − are only in their version, and lines with + only in yours.</p>}
    {children}
    <Group form={form} name={name} label="Which version should be kept?">
      {Object.entries(choices).map(([value, words]) => (
        <Choice form={form} type="radio" name={name} value={value}>
          {words}
        </Choice>
      ))}
    </Group>
  </Card>
);
