import type { FC } from "hono/jsx";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import type { CompiledPolicy } from "../../../core/policy/compile.ts";
import { Card } from "../parts/basics.tsx";
import { type Form, Hidden, Input } from "../parts/fields.tsx";
import { crawlerChoice, namesSearchEngine } from "./rule-crawlers.ts";
import { defaultEnd, type RuleContext } from "./rule-form.ts";
import { What } from "./rule-what.tsx";
import { Where } from "./rule-where.tsx";
import { Who } from "./rule-who.tsx";

/** `seen` are the ids of the crawlers that have visited the site, the busiest first. */
export const RuleFields: FC<{
  form: Form;
  policy: CompiledPolicy;
  context: RuleContext;
  seen: readonly string[];
}> = ({ form: typed, policy, context, seen }) => {
  const form = { ...typed, values: filledIn(typed.values, policy.catalogue, context.now) };
  return (
    <div class="rule-fields">
      <Hidden values={form.values.getAll("preset").map((name) => ["preset", name] as const)} />
      <What form={form} now={context.now} />
      <Where form={form} context={context} />
      <Who
        form={form}
        catalogue={policy.catalogue}
        seen={seen}
        isSearching={typed.values.get("intent") === "find" && Boolean(typed.values.get("crawlerSearch"))}
      />
      <Card>
        <Input
          form={form}
          name="note"
          label="Note"
          hint="Why this rule exists. Only people who sign in here see it."
        />
      </Card>
    </div>
  );
};

/** Shows what saving would add: a tick for each name that was typed whole, and the end of a limit on a search engine. */
function filledIn(typed: URLSearchParams, catalogue: Catalogue, now: number): URLSearchParams {
  const values = new URLSearchParams(typed);
  const { names, searches } = crawlerChoice(typed, catalogue);
  values.delete("crawlers");
  for (const name of names) values.append("crawlers", name);
  values.set("crawlerSearch", searches.map(({ text }) => text).join(", "));
  const needsEnd = values.get("perMinute") && !values.get("until") && !values.has("hasNoEnd");
  if (needsEnd && namesSearchEngine(names, catalogue)) values.set("until", defaultEnd(now));
  return values;
}
