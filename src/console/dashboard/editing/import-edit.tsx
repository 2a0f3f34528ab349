import type { FC } from "hono/jsx";
import { extensionAdvice } from "../../../analysis/import/advice.ts";
import { interference, newRules } from "../../../analysis/import/merge.ts";
import type { Skipped } from "../../../analysis/import/site.ts";
import { importRules } from "../../../analysis/inspect/import-rules.ts";
import { refused, validatePolicy } from "../../../core/policy/input/validate.ts";
import { count } from "../../../core/words.ts";
import { to } from "../parts/links.ts";
import type { Edit } from "./edit.tsx";

const PASTED = "the pasted text";
const MAX_SHOWN = 200;

/** Adds the rules that a server's configuration comes to. The form has its text, `name` and `folder`. */
export function importEdit(values: URLSearchParams): Pick<Edit, "title" | "draft" | "caution" | "fieldOf"> {
  const name = values.get("name") || PASTED;
  const folder = `/${values.get("folder")?.trim() ?? ""}/`
    .replace(/\.htaccess\/$/, "")
    .replace(/[/\\]+/g, "/");
  const result = importRules([{ name, bytes: new TextEncoder().encode(values.get("json") ?? ""), folder }]);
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
      const skipped = result.skipped.map((each) => ({ path: "", message: sentenceFor(each, name) }));
      return { issues: [{ path: "", message: why }, ...skipped] };
    },
    caution({ policy }, draft) {
      const skipped = result.error ? [] : result.skipped;
      const lifted = interference(draft, policy.rules?.length ?? 0);
      const advice = extensionAdvice(draft.rules?.slice(policy.rules?.length ?? 0) ?? []);
      if (skipped.length + lifted.length === 0 && !advice) return undefined;
      return (
        <>
          {advice && (
            <p>
              {advice} <a href={to("/rules/new", { preset: "pdfs" })}>Open that preset.</a>
            </p>
          )}
          <List
            title={`Not imported: ${count(skipped.length, "line")}. Leave these in the server's configuration.`}
            items={skipped.map((each) => sentenceFor(each, name))}
          />
          <List title="Imported rules and your own affect each other." items={lifted} />
        </>
      );
    },
  };
}

/** The output of `nginx -T` is several files. */
function sentenceFor({ file, line, reason }: Skipped, name: string): string {
  return `Line ${line}${file === name ? "" : ` of ${file}`}: ${reason}`;
}

const List: FC<{ title: string; items: readonly string[] }> = ({ title, items }) =>
  items.length === 0 ? null : (
    <>
      <strong>{title}</strong>
      <ul>
        {items.slice(0, MAX_SHOWN).map((item) => (
          <li>{item}</li>
        ))}
        {items.length > MAX_SHOWN && <li>And {count(items.length - MAX_SHOWN, "other")}.</li>}
      </ul>
    </>
  );
