import { Hono } from "hono";
import { isConfiguration } from "../../../analysis/import/configuration.ts";
import { readPolicyBytes } from "../../../core/policy/input/policy-text.ts";
import { clip } from "../../../core/words.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminContext, AdminEnv } from "../../api/context.ts";
import { type Attempt, type Edit, runEdit, valuesOf } from "../editing/edit.tsx";
import { importEdit } from "../editing/import-edit.tsx";
import { Card } from "../parts/basics.tsx";
import { Hidden, Input, PostForm, TextArea } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";
import { PolicyTabs } from "./rules.tsx";

export const transferRoutes = new Hono<AdminEnv>()
  .get("/export", async (c) => {
    const { policy } = currentPolicy(c.env);
    const headers = {
      "content-type": "application/json",
      "content-disposition": 'attachment; filename="policy.json"',
    };
    return c.body(`${JSON.stringify(policy, null, 2)}\n`, { headers });
  })
  .get("/import", async (c) =>
    showTransfer(c, { current: currentPolicy(c.env), form: { values: new URLSearchParams() } }),
  )
  .post("/import", async (c) => {
    const values = await valuesOf(c);
    const file = (await c.req.formData()).get("file");
    // The file's text moves into the form, where it can be corrected and where it survives the review.
    if (file instanceof File && file.size > 0) {
      values.set("json", new TextDecoder().decode(await file.arrayBuffer()));
      values.set("name", clip(file.name, 100));
    }
    values.delete("file");
    return runEdit(c, values, {
      ...(isConfiguration(values.get("json") ?? "", values.get("name") ?? "")
        ? importEdit(values)
        : replacement),
      section: "Rules",
      doneAt: "/rules",
      showForm: (attempt) => showTransfer(c, attempt),
    });
  });

const replacement: Pick<Edit, "title" | "draft" | "fieldOf"> = {
  title: "Replace the whole policy?",
  draft: (_, values) => readPolicyBytes(new TextEncoder().encode(values.get("json") ?? "")),
  fieldOf: () => "json",
};

function showTransfer(
  c: AdminContext,
  { current, form, notice, status }: Attempt,
): Response | Promise<Response> {
  return page(
    c,
    {
      title: "Import and export",
      section: "Rules",
      status,
      holdsEdit: true,
      actions: <PolicyTabs current="Import and export" />,
      lead: "Bring in the rules that your server has, or move a whole policy.",
    },
    <>
      {notice}
      <div class="columns">
        <Card title="Import" note="You see the difference before anything is saved.">
          <PostForm action={to("/import")} enctype="multipart/form-data">
            <Hidden values={[["revision", form.values.get("revision") ?? current.revision]]} />
            <p class="field">
              A policy file replaces the whole policy. The <code>X-Robots-Tag</code> lines of nginx
              configuration, an <code>.htaccess</code> or a <code>_headers</code> file become rules that are
              added to it.
            </p>
            <Input
              form={form}
              name="file"
              type="file"
              label="Choose a policy file, or a server's configuration"
            />
            <TextArea
              form={form}
              name="json"
              label="Or paste one"
              rows={12}
              hint={
                <>
                  If nginx includes other files, paste what <code>nginx -T</code> prints.
                </>
              }
            />
            <Input
              form={form}
              name="folder"
              label="Folder of the .htaccess"
              placeholder="/"
              hint="Only for one that is not in the site's root folder, as in /docs/."
            />
            <button type="submit" class="primary">
              Review changes
            </button>
          </PostForm>
        </Card>
        <Card title="Export">
          <p>Revision {current.revision}, to keep in version control or to move to another site.</p>
          <div class="actions">
            <a class="button" href={to("/export")} download="policy.json">
              Download policy.json
            </a>
          </div>
        </Card>
      </div>
    </>,
  );
}
