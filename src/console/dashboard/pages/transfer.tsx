import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { describeDifference } from "../../../analysis/import/differences.ts";
import { importRules, isConfiguration } from "../../../analysis/import/import-rules.ts";
import { interference, newRules } from "../../../analysis/import/rules.ts";
import type { Skipped } from "../../../analysis/import/server.ts";
import { fingerprint } from "../../../core/collections.ts";
import { readPolicyBytes } from "../../../core/policy/input/policy-text.ts";
import { refused, validatePolicy } from "../../../core/policy/input/validate.ts";
import { clip, count, quote } from "../../../core/words.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { type Attempt, type Edit, runEdit, valuesOf } from "../editing/edit.tsx";
import { Card } from "../parts/basics.tsx";
import { Button, PostForm } from "../parts/buttons.tsx";
import { Input, TextArea } from "../parts/fields.tsx";
import { type PageResponse, page } from "../parts/layout.tsx";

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
    const hasFile = file instanceof File && file.size > 0;
    // A browser that goes back keeps the file that was chosen, so with new text beside it either may be meant.
    const pasted = digestOf(values.get("json"));
    const hasBoth = hasFile && pasted !== digestOf("") && pasted !== values.get("shown");
    // The file's text moves into the form, where it can be corrected and where it survives the review.
    if (hasFile && !hasBoth) {
      values.set("json", new TextDecoder().decode(await file.arrayBuffer()));
      values.set("name", clip(file.name, 100));
    }
    values.delete("file");
    values.delete("shown");
    const isServerFile = isConfiguration(values.get("json") ?? "", values.get("name") ?? "");
    return runEdit(c, values, {
      ...(isServerFile ? importEdit(values) : replacement),
      ...(hasBoth && { draft: () => refused("", bothGiven(file.name)) }),
      doneAt: "/rules",
      showForm: showTransfer,
    });
  });

/** Tells whether the text is still what the form was served with. Browsers change its line ends. */
function digestOf(text: string | null): string {
  return String(fingerprint((text ?? "").replace(/\s+/g, "")));
}

function bothGiven(fileName: string): string {
  return `You gave both the file ${quote(fileName)} and pasted text. To import the text, press Review changes again. To import the file, choose it again.`;
}

const replacement: Pick<Edit, "title" | "draft" | "fieldOf"> = {
  title: "Replace the whole policy?",
  draft: (_, values) => readPolicyBytes(new TextEncoder().encode(values.get("json") ?? "")),
  fieldOf: () => "json",
};

function showTransfer(c: AdminContext, attempt: Attempt): PageResponse {
  const lead = "Bring in the rules that your server has, or move a whole policy.";
  const shown = digestOf(attempt.form.values.get("json"));
  return page(
    c,
    { ...attempt, title: "Import and export", lead, holdsEdit: true },
    <div class="columns">
      <Card title="Import" note="You see the difference before anything is saved.">
        <PostForm action={to("/import")} fields={{ shown }} enctype="multipart/form-data">
          <p class="field">
            A policy file replaces the whole policy. The <code>X-Robots-Tag</code> lines of nginx
            configuration, an <code>.htaccess</code> or a <code>_headers</code> file become rules that are
            added to it.
          </p>
          <Input name="file" type="file" label="Choose a policy file, or a server's configuration" />
          <TextArea name="json" label="Or paste one" rows={12}>
            If nginx includes other files, paste what <code>nginx -T</code> prints.
          </TextArea>
          <Input name="folder" label="Folder of the .htaccess" placeholder="/">
            Only for one that is not in the site's root folder, as in /docs/.
          </Input>
          <Button look="primary">Review changes</Button>
        </PostForm>
      </Card>
      <Card title="Export">
        <p>Revision {attempt.current.revision}, to keep in version control or to move to another site.</p>
        <div class="actions">
          <a class="button" href={to("/export")} download="policy.json">
            Download policy.json
          </a>
        </div>
      </Card>
    </div>,
  );
}

const PASTED = "the pasted text";
const MAX_SHOWN = 200;

/** Adds the rules that a server's configuration comes to. The form has its text, `name` and `folder`. */
function importEdit(values: URLSearchParams): Pick<Edit, "title" | "draft" | "caution" | "fieldOf"> {
  const name = values.get("name") || PASTED;
  const folder = `/${values.get("folder")?.trim() ?? ""}/`
    .replace(/\.htaccess\/$/, "")
    .replace(/[/\\]+/g, "/");
  const result = importRules([{ name, bytes: new TextEncoder().encode(values.get("json") ?? ""), folder }]);
  // The output of `nginx -T` is several files.
  const sentenceFor = ({ file, line, reason }: Skipped): string =>
    `Line ${line}${file === name ? "" : ` of ${file}`}: ${reason}`;
  return {
    title: "Add the imported rules?",
    fieldOf: ({ path }) => (path === "folder" ? "folder" : "json"),
    draft({ policy }) {
      if (/[:?#*]/.test(folder)) return refused("folder", "Give just the folder's path, such as /docs/.");
      if (result.error) {
        const { file, line, reason } = result.error;
        return refused("", file === name ? reason : `In ${file}: ${reason}`, line);
      }
      const added = newRules(policy, result.rules);
      if (added.length > 0) return validatePolicy({ ...policy, rules: [...(policy.rules ?? []), ...added] });
      const why =
        result.rules.length > 0
          ? "The policy has these rules already."
          : "No X-Robots-Tag line was found that a rule can stand for.";
      const skipped = result.skipped.map((each) => ({ path: "", message: sentenceFor(each) }));
      return { issues: [{ path: "", message: why }, ...skipped] };
    },
    caution({ policy }, draft) {
      if (result.error) return undefined;
      const { skipped, differences } = result;
      const lifted = interference(draft, policy.rules?.length ?? 0);
      if (skipped.length + differences.length + lifted.length === 0) return undefined;
      const skips = skipped.map(sentenceFor);
      const unlike = differences.map((each) => sentenceFor({ ...each, reason: describeDifference(each) }));
      return (
        <>
          <Folded title={`${count(skips.length, "line")} skipped, in whole or in part`} items={skips} />
          <Folded title={`${count(unlike.length, "difference")} from your server`} items={unlike} />
          <Folded title="Imported rules and your own affect each other" items={lifted} />
        </>
      );
    },
  };
}

/** One item takes a line, so only a longer list is folded away. */
const Folded: FC<{ title: string; items: readonly string[] }> = ({ title, items }) =>
  items.length === 0 ? null : (
    <details open={items.length === 1}>
      <summary>{title}</summary>
      <ul>
        {items.slice(0, MAX_SHOWN).map((item) => (
          <li>{item}</li>
        ))}
        {items.length > MAX_SHOWN && <li>And {count(items.length - MAX_SHOWN, "other")}.</li>}
      </ul>
    </details>
  );
