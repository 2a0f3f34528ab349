import type { FC } from "hono/jsx";
import { MAIN_SEARCH } from "../../../analysis/main-crawlers.ts";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import { type Crawler, PURPOSES } from "../../../core/crawlers/crawler.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { count, quote } from "../../../core/words.ts";
import { to } from "../document.ts";
import { Card } from "../parts/basics.tsx";
import { Choice, type Form, Group } from "../parts/fields.tsx";
import { crawlerChoice } from "./rule-crawlers.ts";

const MAX_SEEN = 12;
const MAX_FOUND = 40;

/** Lists the crawlers that are ticked, found or seen on this site. The hundreds of others are a search away. */
export const Who: FC<{ form: Form; catalogue: Catalogue; seen: readonly string[]; isSearching: boolean }> = ({
  form,
  catalogue,
  seen,
  isSearching,
}) => {
  const { names, searches } = crawlerChoice(form.values, catalogue);
  const found = [...new Set(searches.flatMap((search) => search.found))];
  const shownFound = found.slice(0, MAX_FOUND);
  const listed = [...new Set([...seen.slice(0, MAX_SEEN), ...MAIN_SEARCH, ...names])]
    .flatMap((id) => catalogue.crawlers.get(id) ?? [])
    .filter((crawler) => !shownFound.includes(crawler));
  const unknown = searches.filter((search) => search.found.length === 0);
  return (
    <Card title="For which crawlers?">
      <Group form={form} name="crawlers" label="Crawlers" hint="Tick none for all crawlers.">
        <div class="checks">
          {PURPOSES.map((purpose) => (
            <Choice form={form} name="crawlers" value={purpose}>
              {PURPOSE_WORDS[purpose]}
            </Choice>
          ))}
        </div>
        <h3>By name{seen.length > 0 && ", starting with those seen on this site"}</h3>
        <Names form={form} crawlers={listed} />
      </Group>
      <Search form={form} catalogue={catalogue} hasFocus={isSearching} />
      {found.length > 0 && (
        <Group
          form={form}
          name="found"
          label={`${count(found.length, "crawler")} found`}
          hint={found.length > MAX_FOUND && `These are the first ${MAX_FOUND}. Type more of the name.`}
        >
          <Names form={form} crawlers={shownFound} />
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

const Names: FC<{ form: Form; crawlers: readonly Crawler[] }> = ({ form, crawlers }) => (
  <div class="checks crawler-names">
    {crawlers.map(({ id, token }) => (
      <Choice form={form} name="crawlers" value={id}>
        {token}
      </Choice>
    ))}
  </div>
);

/** The browser suggests names from the datalist as the owner types, and Find asks the server. Neither needs a script. */
const Search: FC<{ form: Form; catalogue: Catalogue; hasFocus: boolean }> = ({
  form: { values, errors },
  catalogue,
  hasFocus,
}) => (
  <div class="filters crawler-search">
    <div class="field">
      <label for="crawlerSearch">Find among {count(catalogue.crawlers.size, "crawler")}</label>
      <input
        type="search"
        id="crawlerSearch"
        name="crawlerSearch"
        list="crawlerTokens"
        value={values.get("crawlerSearch") ?? undefined}
        placeholder="A name or a company"
        autofocus={hasFocus}
        autocapitalize="none"
        spellcheck={false}
        aria-invalid={errors?.has("crawlerSearch") ? "true" : undefined}
        aria-describedby="crawlerSearch-hint"
      />
      <p class={errors?.has("crawlerSearch") ? "error" : "hint"} id="crawlerSearch-hint">
        {errors?.get("crawlerSearch")?.join(" ") ??
          "A whole name counts as ticked. Put commas between several."}
      </p>
      <datalist id="crawlerTokens">
        {[...catalogue.crawlers.values()].map(({ token }) => (
          <option value={token} />
        ))}
      </datalist>
    </div>
    <button type="submit" name="intent" value="find">
      Find
    </button>
  </div>
);
