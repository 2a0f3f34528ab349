import type { Child, FC } from "hono/jsx";
import { MAIN_SEARCH } from "../../../analysis/main-crawlers.ts";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { KIND_WORDS, PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { FLAGS, readDate, VALUED_DIRECTIVES } from "../../../core/policy/directives.ts";
import { SWITCH_DEFINITIONS } from "../../../core/policy/policy.ts";
import { clip, count, figure, quote } from "../../../core/words.ts";
import { to } from "../document.ts";
import { Card } from "../parts/basics.tsx";
import { Button } from "../parts/buttons.tsx";
import {
  Checks,
  Choice,
  FormContext,
  Group,
  Input,
  Radios,
  Select,
  TextArea,
  useForm,
  withCode,
} from "../parts/fields.tsx";
import { useNow, usePolicy } from "../parts/page-context.tsx";
import { numeric, Table } from "../parts/table.tsx";
import { AI_PURPOSES, presetNamed } from "./presets.ts";
import { crawlerChoice, defaultEnd, namesSearchEngine, type RuleContext } from "./rule-form.ts";
import { type PathField, PathsReading } from "./rule-paths.ts";

/** `seen` are the ids of the crawlers that have visited the site, the busiest first. */
export const RuleFields: FC<{ context: RuleContext; seen: readonly string[] }> = ({ context, seen }) => {
  const typed = useForm();
  const values = filledIn(typed.values, usePolicy().compiled.catalogue, context.now);
  return (
    <div>
      <FormContext value={{ ...typed, values }}>
        <What />
        <Where context={context} />
        <Who
          seen={seen}
          isSearching={values.get("intent") === "find" && Boolean(typed.values.get("crawlerSearch"))}
        />
        <Card>
          <Input name="note" label="Note">
            Why this rule exists. Only people who sign in here see it.
          </Input>
        </Card>
      </FormContext>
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

/** A folded section, which is open when one of these fields is filled in or wrong. */
const Fold: FC<{ summary: string; fields: readonly string[]; isOpen?: boolean; children: Child }> = (
  props,
) => {
  const { values, errors } = useForm();
  return (
    <details open={props.isOpen || props.fields.some((name) => values.get(name) || errors?.has(name))}>
      <summary>{props.summary}</summary>
      {props.children}
    </details>
  );
};

const COMMON_FLAGS = ["noindex", "nofollow", "nosnippet", "noimageindex", "all"];
const RARE_FLAGS = Object.keys(FLAGS).filter((flag) => !COMMON_FLAGS.includes(flag));
const VALUED_NAMES = VALUED_DIRECTIVES.map(({ name }) => name);
const AI_WORDS = Object.fromEntries(AI_PURPOSES.map((purpose) => [purpose, PURPOSE_WORDS[purpose]]));

const flagBox = (flag: string): Child => (
  <Choice name="directives" value={flag}>
    {withCode(FLAGS[flag], flag)}
  </Choice>
);

const What: FC = () => {
  const hasRareFlag = RARE_FLAGS.some((flag) => useForm().values.has("directives", flag));
  const refusalHint =
    "These get a 403 on the same URLs, by rules of their own. ChatGPT-User is one that fetches for a user.";
  return (
    <Card title="What should crawlers be told?">
      <Group name="directives" label="In search">
        {COMMON_FLAGS.map(flagBox)}
        <Fold summary="More directives" fields={VALUED_NAMES} isOpen={hasRareFlag}>
          {RARE_FLAGS.map(flagBox)}
          <div class="pairs">
            {VALUED_DIRECTIVES.map(({ name, words, expects }) => (
              <Input name={name} label={withCode(words, name)}>
                Takes {expects}.
              </Input>
            ))}
          </div>
        </Fold>
      </Group>
      <div class="pairs">
        {Object.entries(SWITCH_DEFINITIONS).map(([setting, { label, words }]) => (
          <Select name={setting} label={label} options={{ "": "Not set", ...words }} />
        ))}
      </div>
      <Group name="refuse" label="Also refuse" hint={refusalHint}>
        <Checks name="refuse" options={AI_WORDS} />
      </Group>
      <RateLimit />
    </Card>
  );
};

const RateLimit: FC = () => (
  <Fold summary="Slow them down" fields={["perMinute", "until"]}>
    {Date.parse(readDate(useForm().values.get("until") ?? "") ?? "") <= useNow() && (
      <p class="hint">This limit has ended, and slows nobody.</p>
    )}
    <div class="pairs">
      <Input name="perMinute" label="Requests a minute">
        For each crawler that you tick below. Past that it gets a 429, which asks it to come back later.
      </Input>
      <Input name="until" label="The limit ends">
        A date, or a time with its zone. Left empty, a limit on a search engine ends at{" "}
        <strong>{defaultEnd(useNow())}</strong>, since Google drops URLs after two days of 429.
      </Input>
    </div>
    <Choice name="hasNoEnd" value="true">
      The limit has no end, even for a search engine
    </Choice>
  </Fold>
);

const Where: FC<{ context: RuleContext }> = ({ context }) => {
  const { values, errors } = useForm();
  const { questions } = new PathsReading(values, context);
  const needs = presetNamed(values.get("preset"))?.needs;
  const exampleFor = (field: string) => (needs?.field === field ? `Such as ${needs.example}` : undefined);
  const asked = (at: PathField): Child =>
    questions.map(
      ({ field, name, text, answers }) =>
        field === at && (
          <div class="question">
            <Radios
              name={name}
              label="What should be done?"
              hint={!errors?.has(field) && text}
              options={answers}
            />
          </div>
        ),
    );
  return (
    <Card title="Where?" note="Leave both lists empty for the whole site.">
      <TextArea name="urls" label="Exact pages" rows={3}>
        Paths or whole URLs, one a line. You can paste a spreadsheet's columns.
      </TextArea>
      {asked("urls")}
      <TextArea name="path" label="Sections" rows={3} placeholder={exampleFor("path")}>
        <code>/reports/</code> covers all that starts with it, and <code>*</code> stands for any text.
      </TextArea>
      {asked("path")}
      <Group name="types" label="Kinds of file" hint="Tick none for all kinds.">
        <Checks name="types" options={KIND_WORDS} />
      </Group>
      <Input name="host" label="Host" placeholder={exampleFor("host") ?? "Every host"}>
        One name, or <code>*.example.com</code>.
      </Input>
      <Fold summary="By extension, media type or response header" fields={["mediaTypes", "header"]}>
        <Input name="mediaTypes" label="Extensions or media types">
          Such as <code>.docx</code> or <code>text/csv</code>, with commas between.
        </Input>
        <TextArea name="header" label="Response headers" rows={2}>
          Only where your server sent these, as in <code>X-Paywall: 1</code>.
        </TextArea>
      </Fold>
    </Card>
  );
};

const MAX_SEEN = 12;
const MAX_FOUND = 40;

/** Lists the crawlers that are ticked, found or seen on this site. The hundreds of others are a search away. */
const Who: FC<{ seen: readonly string[]; isSearching: boolean }> = ({ seen, isSearching }) => {
  const { catalogue } = usePolicy().compiled;
  const { names, searches } = crawlerChoice(useForm().values, catalogue);
  const found = [...new Set(searches.flatMap((search) => search.found))];
  const shownFound = found.slice(0, MAX_FOUND);
  const listed = [...new Set([...seen.slice(0, MAX_SEEN), ...MAIN_SEARCH, ...names])]
    .flatMap((id) => catalogue.crawlers.get(id) ?? [])
    .filter((crawler) => !shownFound.includes(crawler));
  const unknown = searches.filter((search) => search.found.length === 0);
  const cut = found.length > MAX_FOUND && `These are the first ${MAX_FOUND}. Type more of the name.`;
  return (
    <Card title="For which crawlers?">
      <Group name="crawlers" label="Crawlers" hint="Tick none for all crawlers.">
        <Checks name="crawlers" options={PURPOSE_WORDS} />
        <h3>By name{seen.length > 0 && ", starting with those seen on this site"}</h3>
        <Checks name="crawlers" options={tokensById(listed)} class="names" />
      </Group>
      <Search crawlers={[...catalogue.crawlers.values()]} hasFocus={isSearching} />
      {found.length > 0 && (
        <Group name="found" label={`${count(found.length, "crawler")} found`} hint={cut}>
          <Checks name="crawlers" options={tokensById(shownFound)} class="names" />
        </Group>
      )}
      {unknown.map(({ text }) => (
        <p class="hint">
          Nothing was found for {quote(text)}. You can <a href={to("/settings")}>add a crawler of your own</a>
          .
        </p>
      ))}
    </Card>
  );
};

function tokensById(crawlers: readonly Crawler[]): Record<string, string> {
  return Object.fromEntries(crawlers.map(({ id, token }) => [id, token]));
}

/** The browser suggests names from the datalist as the owner types, and Find asks the server. Neither needs a script. */
const Search: FC<{ crawlers: readonly Crawler[]; hasFocus: boolean }> = ({ crawlers, hasFocus }) => (
  <div class="filters">
    <Input
      name="crawlerSearch"
      type="search"
      label={`Find among ${count(crawlers.length, "crawler")}`}
      placeholder="A name or a company"
      list="crawlerTokens"
      autofocus={hasFocus}
    >
      A whole name counts as ticked. Put commas between several.
    </Input>
    <datalist id="crawlerTokens">
      {crawlers.map(({ token }) => (
        <option value={token} />
      ))}
    </datalist>
    <Button intent="find">Find</Button>
  </div>
);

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
      <Table columns={["Typed", "Saved as", numeric("Known URLs")]}>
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
