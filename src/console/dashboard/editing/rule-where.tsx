import type { FC } from "hono/jsx";
import { KIND_WORDS } from "../../../core/policy/describe.ts";
import { Card } from "../parts/basics.tsx";
import { Check, type Form, Group, Input, TextArea } from "../parts/fields.tsx";
import { PRESETS } from "./presets.ts";
import type { RuleContext } from "./rule-form.ts";
import type { Question } from "./rule-path-questions.ts";
import { MATCH_WORDS, readPaths } from "./rule-paths.ts";
import { isInUse } from "./rule-values.ts";

export const Where: FC<{ form: Form; context: RuleContext }> = ({ form, context }) => (
  <Card title="Where?">
    <TextArea
      form={form}
      name="path"
      label="Paths"
      rows={3}
      placeholder={exampleFor("path", form) ?? "The whole site"}
      hint={
        <>
          One a line, or paste a list of paths or URLs. <code>/reports/</code> covers all that starts with it,{" "}
          <code>*</code> stands for any text, and a final <code>$</code> ends the URL.
        </>
      }
    />
    {readPaths(form.values, context.sites, context.opened).questions.map((question) => (
      <Ask form={form} question={question} />
    ))}
    <Group form={form} name="match" label="What do the lines stand for?">
      <Radios form={form} name="match" options={MATCH_WORDS} />
    </Group>
    <Group form={form} name="types" label="Kinds of file" hint="Tick none for all kinds.">
      <div class="checks">
        {Object.entries(KIND_WORDS).map(([kind, words]) => (
          <Check form={form} name="types" value={kind}>
            {words}
          </Check>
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
      <summary>By media type or response header</summary>
      <Input
        form={form}
        name="mediaTypes"
        label="Media types"
        hint={
          <>
            Such as <code>text/csv</code>, with commas between.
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

function exampleFor(field: string, { values }: Form): string | undefined {
  const needs = PRESETS.get(values.get("preset") ?? "")?.needs;
  return needs?.field === field ? `Such as ${needs.example}` : undefined;
}

const Ask: FC<{ form: Form; question: Question }> = ({ form, question: { name, text, answers } }) => (
  <div class="question">
    <Group
      form={form}
      name={name}
      label="How should this be read?"
      hint={form.errors?.has("path") ? undefined : text}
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
      <Check form={form} type="radio" name={name} value={value}>
        {words}
      </Check>
    ))}
  </>
);
