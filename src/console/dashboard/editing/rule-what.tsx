import type { FC } from "hono/jsx";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { FLAGS, readDate, VALUED_DIRECTIVES } from "../../../core/policy/directives.ts";
import { SWITCH_DEFINITIONS, SWITCHES } from "../../../core/policy/policy.ts";
import { Card } from "../parts/basics.tsx";
import { Choice, type Form, Group, Input, Select } from "../parts/fields.tsx";
import { AI_PURPOSES } from "./presets.ts";
import { defaultEnd } from "./rule-form.ts";
import { isInUse } from "./rule-values.ts";

const COMMON_FLAGS = ["noindex", "nofollow", "nosnippet", "noimageindex", "all"];
const RARE_FLAGS = Object.keys(FLAGS).filter((flag) => !COMMON_FLAGS.includes(flag));
const UNSET = { "": "Not set" };

const Flags: FC<{ form: Form; flags: readonly string[] }> = ({ form, flags }) => (
  <>
    {flags.map((flag) => (
      <Choice form={form} name="directives" value={flag} code={flag}>
        {FLAGS[flag]}
      </Choice>
    ))}
  </>
);

export const What: FC<{ form: Form; now: number }> = ({ form, now }) => (
  <Card title="What should crawlers be told?">
    <Group form={form} name="directives" label="In search">
      <Flags form={form} flags={COMMON_FLAGS} />
      <details
        open={
          form.values.getAll("directives").some((flag) => RARE_FLAGS.includes(flag)) ||
          isInUse(
            form,
            VALUED_DIRECTIVES.map(({ name }) => name),
          )
        }
      >
        <summary>More directives</summary>
        <Flags form={form} flags={RARE_FLAGS} />
        <div class="pairs">
          {VALUED_DIRECTIVES.map(({ name, words, expects }) => (
            <Input
              form={form}
              name={name}
              label={
                <>
                  {words} <code>{name}</code>
                </>
              }
              hint={`Takes ${expects}.`}
            />
          ))}
        </div>
      </details>
    </Group>
    <div class="pairs">
      {SWITCHES.map((setting) => {
        const { label, words } = SWITCH_DEFINITIONS[setting];
        return <Select form={form} name={setting} label={label} options={{ ...UNSET, ...words }} />;
      })}
    </div>
    <Group
      form={form}
      name="refuse"
      label="Also refuse"
      hint="These get a 403 on the same URLs, by rules of their own. ChatGPT-User is one that fetches for a user."
    >
      <div class="checks">
        {AI_PURPOSES.map((purpose) => (
          <Choice form={form} name="refuse" value={purpose}>
            {PURPOSE_WORDS[purpose]}
          </Choice>
        ))}
      </div>
    </Group>
    <RateLimit form={form} now={now} />
  </Card>
);

const RateLimit: FC<{ form: Form; now: number }> = ({ form, now }) => (
  <details open={isInUse(form, ["perMinute", "until"])}>
    <summary>Slow them down</summary>
    {Date.parse(readDate(form.values.get("until") ?? "") ?? "") <= now && (
      <p class="hint">This limit has ended, and slows nobody.</p>
    )}
    <div class="pairs">
      <Input
        form={form}
        name="perMinute"
        label="Requests a minute"
        hint="For each crawler that you tick below. Past that it gets a 429, which asks it to come back later."
      />
      <Input
        form={form}
        name="until"
        label="The limit ends"
        hint={
          <>
            A date, or a time with its zone. Left empty, a limit on a search engine ends at{" "}
            <strong>{defaultEnd(now)}</strong>, since Google drops URLs after two days of 429.
          </>
        }
      />
    </div>
    <Choice form={form} name="hasNoEnd" value="true">
      The limit has no end, even for a search engine
    </Choice>
  </details>
);
