import type { FC } from "hono/jsx";
import type { Finding } from "../../../analysis/lint/finding.ts";
import { newDangers } from "../../../analysis/lint/lint.ts";
import { locationOf } from "../../../core/location.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import type { Admin } from "../../admin/admin.ts";
import type { Current } from "../../admin/revisions.ts";
import { previewOf } from "../../admin/sites.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import type { AdminContext } from "../../api/context.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { Changes } from "../parts/changes.tsx";
import { Hidden, PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";
import { PreviewView } from "../parts/preview.tsx";
import type { Attempt, Edit } from "./edit.tsx";

/** What a draft would newly do to the site that the owner has to confirm. */
export function dangersOf(admin: Admin, { compiled }: Current, draft: Policy): Finding[] {
  return newDangers(compiled, new CompiledPolicy(draft), knownHosts(admin), admin.platform.now());
}

/** The host names that the site is known by: those of `SITE` or the dashboard, and those that crawlers asked for. */
function knownHosts(admin: Admin): string[] {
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
        <Card title="The change">
          <Changes changes={preview.changes} />
        </Card>
        <Card title="What it does">
          <PreviewView preview={{ ...preview, findings }} hasWarned={isDangerous} />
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
