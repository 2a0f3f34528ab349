import type { Child, FC } from "hono/jsx";
import { KIND_WORDS } from "../../../core/policy/describe.ts";
import { clip, count, figure } from "../../../core/words.ts";
import { Card, Table } from "../parts/basics.tsx";
import { Choice, type Form, Group, Input, TextArea } from "../parts/fields.tsx";
import { PRESETS } from "./presets.ts";
import type { RuleContext } from "./rule-form.ts";
import type { PathField, Question } from "./rule-paths.ts";
import { PathsReading } from "./rule-paths.ts";
import { isInUse } from "./rule-values.ts";

export const Where: FC<{ form: Form; context: RuleContext }> = ({ form, context }) => {
  const { questions } = new PathsReading(form.values, context);
  const asked = (field: PathField): Child =>
    questions
      .filter((each) => each.field === field)
      .map((question) => <Ask form={form} question={question} />);
  return (
    <Card title="Where?" note="Leave both lists empty for the whole site.">
      <TextArea
        form={form}
        name="urls"
        label="Exact pages"
        rows={3}
        hint="Paths or whole URLs, one a line. You can paste a spreadsheet's columns."
      />
      {asked("urls")}
      <TextArea
        form={form}
        name="path"
        label="Sections"
        rows={3}
        placeholder={exampleFor("path", form)}
        hint={
          <>
            <code>/reports/</code> covers all that starts with it, and <code>*</code> stands for any text.
          </>
        }
      />
      {asked("path")}
      <Group form={form} name="types" label="Kinds of file" hint="Tick none for all kinds.">
        <div class="checks">
          {Object.entries(KIND_WORDS).map(([kind, words]) => (
            <Choice form={form} name="types" value={kind}>
              {words}
            </Choice>
          ))}
        </div>
      </Group>
      <Input
        form={form}
        name="host"
        label="Host"
        placeholder={exampleFor("host", form) ?? "Every host"}
        hint={
          <>
            One name, or <code>*.example.com</code>.
          </>
        }
      />
      <details open={isInUse(form, ["mediaTypes", "header"])}>
        <summary>By extension, media type or response header</summary>
        <Input
          form={form}
          name="mediaTypes"
          label="Extensions or media types"
          hint={
            <>
              Such as <code>.docx</code> or <code>text/csv</code>, with commas between.
            </>
          }
        />
        <TextArea
          form={form}
          name="header"
          label="Response headers"
          rows={2}
          hint={
            <>
              Only where your server sent these, as in <code>X-Paywall: 1</code>.
            </>
          }
        />
      </details>
    </Card>
  );
};

const MAX_ROWS = 300;

/** How each newly typed line is read, and how many known URLs it matches. */
export const LinesRead: FC<{ values: URLSearchParams; context: RuleContext }> = ({ values, context }) => {
  const reading = new PathsReading(values, context);
  const { entries, dropped } = reading;
  const knowsUrls = reading.knownUrls.length > 0;
  const rows = [...reading.matchesOf(entries)].map(([entry, { size }]) => ({
    ...entry,
    size,
    isChanged: entry.typed !== entry.path && !entry.typed.endsWith(entry.path),
  }));
  if (rows.length + dropped.length === 0) return null;
  const tallies = [
    [dropped.length, "left out"],
    [rows.filter(({ isChanged }) => isChanged).length, "changed"],
    [rows.filter(({ size }) => knowsUrls && size === 0).length, "with no known URL"],
  ] as const;
  const remarks = tallies.flatMap(([lines, words]) => (lines > 0 ? `${figure(lines)} ${words}` : []));
  const folder = entries.find(({ field, path }) => field === "urls" && /.\/$/.test(path));
  const oddFirst = rows.toSorted((a, b) => Number(b.isChanged) - Number(a.isChanged) || a.size - b.size);
  return (
    <details open={rows.length + dropped.length <= 5}>
      <summary>{[`${count(rows.length, "line")} read`, ...remarks].join(", ")}</summary>
      {folder && (
        <p class="hint">
          <code>{folder.path}</code> is only that page. To cover the files under it, put it under Sections.
        </p>
      )}
      <Table columns={["Typed", "Saved as", { label: "Known URLs", isNumeric: true }]}>
        {dropped.slice(0, MAX_ROWS).map((line) => (
          <tr>
            <td>{clip(line, 80)}</td>
            <td>Left out</td>
            <td />
          </tr>
        ))}
        {oddFirst.slice(0, MAX_ROWS).map(({ typed, path, size }) => (
          <tr>
            <td>{clip(typed, 80) || "Added"}</td>
            <td>
              <code>{clip(path, 80)}</code>
            </td>
            <td class="number">{knowsUrls ? figure(size) : "Not known yet"}</td>
          </tr>
        ))}
      </Table>
    </details>
  );
};

function exampleFor(field: string, { values }: Form): string | undefined {
  const needs = PRESETS.get(values.get("preset") ?? "")?.needs;
  return needs?.field === field ? `Such as ${needs.example}` : undefined;
}

const Ask: FC<{ form: Form; question: Question }> = ({ form, question: { field, name, text, answers } }) => (
  <div class="question">
    <Group
      form={form}
      name={name}
      label="What should be done?"
      hint={form.errors?.has(field) ? undefined : text}
    >
      <Radios form={form} name={name} options={answers} />
    </Group>
  </div>
);

export const Radios: FC<{ form: Form; name: string; options: Readonly<Record<string, string>> }> = ({
  form,
  name,
  options,
}) => (
  <>
    {Object.entries(options).map(([value, words]) => (
      <Choice form={form} type="radio" name={name} value={value}>
        {words}
      </Choice>
    ))}
  </>
);
