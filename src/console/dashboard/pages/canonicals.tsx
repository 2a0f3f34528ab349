import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { mergeSettings } from "../../../analysis/changes/concurrent-edits.ts";
import { hostNameIn, withoutWww } from "../../../core/location.ts";
import { absoluteOn } from "../../../core/policy/canonicals.ts";
import { mediaTypeByName } from "../../../core/policy/file-type.ts";
import { readCanonical, readCanonicalKey } from "../../../core/policy/input/canonicals.ts";
import { spellingsOf } from "../../../core/policy/input/path.ts";
import { type Fault, fault } from "../../../core/policy/input/reading.ts";
import { type PolicyIssue, validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { series } from "../../../core/words.ts";
import { type Current, currentPolicy } from "../../admin/revisions.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { type Attempt, type Edit, knownHosts, type Refusal, runEdit, valuesOf } from "../editing/edit.tsx";
import { isRooted, rowsIn } from "../editing/pasted-list.ts";
import { Card } from "../parts/basics.tsx";
import { Button, PostForm } from "../parts/buttons.tsx";
import { TextArea } from "../parts/fields.tsx";
import { type PageResponse, page } from "../parts/layout.tsx";

const FIELD = "canonicals";

export const canonicalRoutes = new Hono<AdminEnv>()
  .get("/", (c) => {
    const current = currentPolicy(c.env);
    return showCanonicals(c, { current, form: { values: valuesFrom(canonicalsOf(current)) } });
  })
  .post("/save", async (c) => runEdit(c, await valuesOf(c), editOn(c)))
  .get("/save", (c) => c.redirect(to("/canonicals")));

function editOn(c: AdminContext): Edit {
  const read = (values: URLSearchParams) => pastedCanonicals(values.get(FIELD) ?? "", knownHosts(c.env));
  return {
    title: "Save these canonicals?",
    doneAt: "/canonicals",
    draft({ policy }, values) {
      const typed = read(values);
      if ("issues" in typed) return typed;
      return validatePolicy({
        ...policy,
        canonicals: typed.size > 0 ? Object.fromEntries(typed) : undefined,
      });
    },
    rebase(seen, current, values) {
      const mine = read(values);
      if ("issues" in mine) return mine;
      const { merged, disputed } = mergeSettings(canonicalsOf(seen), mine, canonicalsOf(current));
      const remark = `You both changed ${series(disputed)}. Saving replaces their version with yours.`;
      return { values: valuesFrom(merged), remark: disputed.length > 0 ? remark : undefined };
    },
    caution: swappedCaution,
    fieldOf: () => FIELD,
    showForm: showCanonicals,
  };
}

function canonicalsOf({ policy }: Current): Map<string, string> {
  return new Map(Object.entries(policy.canonicals ?? {}));
}

function valuesFrom(canonicals: ReadonlyMap<string, string>): URLSearchParams {
  return new URLSearchParams({ [FIELD]: Array.from(canonicals, (pair) => pair.join("\t")).join("\n") });
}

/** `hosts` are the site's. Where none is known, a file's whole URL may be on any. */
function pastedCanonicals(text: string, hosts: readonly string[]): Map<string, string> | Refusal {
  const canonicals = new Map<string, string>();
  const lineOf = new Map<string, number>();
  const issues: PolicyIssue[] = [];
  const sites = new Set(hosts.map(withoutWww));
  for (const { line, written, cells } of rowsIn(text)) {
    const refuse = ({ message }: Fault) => issues.push({ path: FIELD, line, message });
    const [first = "", second = ""] = cells;
    const [, host, path = first] = /^(?:https?:\/\/)?([^/]+)(\/.*)/i.exec(first) ?? [];
    const file = readCanonicalKey(path);
    const canonical = readCanonical(second);
    if (cells.length !== 2 || !isRooted(first))
      refuse(
        fault(
          written.replaceAll("\t", " "),
          "is not two columns: a file's path, and then its canonical path or URL",
        ),
      );
    else if (host && sites.size > 0 && !sites.has(withoutWww(hostNameIn(host))))
      refuse(fault(first, `is not on ${series([...sites])}. The site's own file goes in the first column`));
    else if (typeof file !== "string") refuse(file);
    else if (typeof canonical !== "string") refuse(canonical);
    else if (lineOf.has(file)) {
      const hint = looksSwapped(file, canonical) ? ". Are the columns swapped? The file comes first" : "";
      refuse(fault(first, `is on line ${lineOf.get(file)} already${hint}`));
    } else {
      lineOf.set(file, line);
      for (const key of spellingsOf(path).map(readCanonicalKey))
        if (typeof key === "string") canonicals.set(key, canonical);
    }
  }
  return issues.length > 0 ? { issues } : canonicals;
}

function looksSwapped(file: string, canonical: string): boolean {
  const isPage = (url: string): boolean =>
    (mediaTypeByName(new URL(absoluteOn("host", url)).pathname) ?? "text/html") === "text/html";
  return isPage(file) && !isPage(canonical);
}

/** It is no refusal, since `/download?id=3` may well stand for `/report.pdf`. */
function swappedCaution({ policy }: Current, { canonicals = {} }: Policy): Child {
  const files = Object.entries(canonicals)
    .filter(([file, canonical]) => policy.canonicals?.[file] !== canonical && looksSwapped(file, canonical))
    .map(([file]) => file);
  if (files.length === 0) return undefined;
  return `Are the columns swapped? The ranking of ${series(files)} would go to a file, and not to a page. The file belongs in the first column.`;
}

function showCanonicals(c: AdminContext, attempt: Attempt): PageResponse {
  const lead = "Ask search engines to list a page in place of a file, and to give it the file's ranking.";
  const example = "/reports/2026.pdf   /reports/2026";
  return page(
    c,
    { ...attempt, title: "Canonicals", lead, holdsEdit: true },
    <Card>
      <PostForm action={to("/canonicals/save")}>
        <TextArea name={FIELD} label="Each file, and then its page" rows={16} placeholder={example}>
          Paste two columns from a spreadsheet, or type one pair on each line. This is the whole list, so
          deleting a line removes its canonical. If your server sends a canonical header of its own, that one
          wins.
        </TextArea>
        <Button look="primary">Review changes</Button>
      </PostForm>
    </Card>,
  );
}
