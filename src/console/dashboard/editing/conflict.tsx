import type { Child, FC } from "hono/jsx";
import { differenceOf } from "../../../analysis/changes/difference.ts";
import type { Admin } from "../../admin/admin.ts";
import { type Current, historyPage, revisionNumbered } from "../../admin/revisions.ts";
import type { RevisionSummary } from "../../ledger/history.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { Changes } from "../parts/changes.tsx";
import { Check, type Form, Group } from "../parts/fields.tsx";

import { to } from "../parts/links.ts";

/** More would push the form out of sight. */
const MAX_CHANGES = 6;

export const CHOOSE_A_VERSION = "Choose which version to keep.";

/** Whether a revision was saved in the dashboard under the caller's name. */
export function isOwnSave({ caller }: Admin, { author, via }: RevisionSummary): boolean {
  return via === "dashboard" && author === caller.author;
}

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
  const isOwn = saves.length > 0 && saves.every((save) => isOwnSave(admin, save));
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
        <Check form={form} type="radio" name={name} value={value}>
          {words}
        </Check>
      ))}
    </Group>
  </Card>
);
