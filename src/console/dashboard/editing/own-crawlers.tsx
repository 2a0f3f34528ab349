import type { FC } from "hono/jsx";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { LIMITS } from "../../../core/policy/policy.ts";
import { count, series } from "../../../core/words.ts";
import { Card } from "../parts/basics.tsx";
import { Check, type Form, Hidden, Input, Remarks, Select, TextArea } from "../parts/fields.tsx";
import { type CrawlerRow, crawlerRows } from "./settings-values.ts";

/** A shorter list is quicker to read than to search. */
const SEARCH_FROM = 12;

const CHECK_WORDS = {
  ranges: "addresses",
  feedUrl: "feed",
  dnsDomains: "reverse DNS",
  signatureAgent: "signature",
} as const;

/** Each own crawler is one folded line. It opens when it is new, wrong or disputed, or when its id is `opened`. */
export const OwnCrawlers: FC<{ form: Form; opened?: string }> = ({ form, opened }) => {
  const rows = crawlerRows(form.values);
  const wrongRows = new Set(
    [...(form.errors?.keys() ?? [])].map((name) => /^(?!keep)\w+-(\d+)$/.exec(name)?.[1]),
  );
  const isOpen = ({ row, was }: CrawlerRow): boolean =>
    !was ||
    wrongRows.has(String(row)) ||
    was.toLowerCase() === opened ||
    form.values.has("disputed", `customCrawlers:${was.toLowerCase()}`);
  return (
    <Card title="Your own crawlers" note="Any one check proves a claim." id="customCrawlers">
      <Remarks form={form} name="customCrawlers" />
      {rows.length >= SEARCH_FROM && (
        <div class="field" hidden>
          <label for="own-search">Search {count(rows.length, "crawler")}</label>
          <input type="search" id="own-search" data-filters="own-crawlers" />
        </div>
      )}
      {rows.length > 0 && (
        <div id="own-crawlers" class={rows.length >= SEARCH_FROM ? "folds long" : "folds"}>
          {rows.map((row) => (
            <details open={isOpen(row)} id={row.was && `own-${row.was.toLowerCase()}`}>
              <Summary {...row} />
              <Fields form={form} row={row.row} was={row.was} />
            </details>
          ))}
        </div>
      )}
      {rows.length < LIMITS.customCrawlers && (
        <details open={rows.length === 0}>
          <summary>Add a crawler</summary>
          <Fields form={form} row={Math.max(-1, ...rows.map(({ row }) => row)) + 1} />
        </details>
      )}
    </Card>
  );
};

const Summary: FC<CrawlerRow> = ({ was, typed }) => {
  const checks = Object.entries(CHECK_WORDS).flatMap(([key, words]) => (typed?.[key] ? [words] : []));
  return (
    <summary>
      {String(typed?.token || was || "Unnamed")}{" "}
      <span class="aside">{typed ? series(checks) || "no check" : "to be removed"}</span>
    </summary>
  );
};

const Fields: FC<{ form: Form; row: number; was?: string }> = ({ form, row, was }) => (
  <fieldset class="boxed">
    <legend class="unseen">{was ?? "New crawler"}</legend>
    {was && <Hidden values={[[`was-${row}`, was]]} />}
    <div class="pairs">
      <Input form={form} name={`token-${row}`} label="Name in its user agent" />
      <Select form={form} name={`purpose-${row}`} label="Purpose" options={PURPOSE_WORDS} />
      <TextArea form={form} name={`ranges-${row}`} label="Addresses or ranges" rows={2} hint="One a line." />
      <TextArea
        form={form}
        name={`dnsDomains-${row}`}
        label="Reverse DNS domains"
        rows={2}
        hint="One a line."
      />
      <Input
        form={form}
        name={`feedUrl-${row}`}
        label="URL of its address feed"
        hint="JSON, CSV or plain text."
      />
      <Input
        form={form}
        name={`signatureAgent-${row}`}
        label="URL of its signing keys"
        hint="Its Signature-Agent, if it signs its requests."
      />
    </div>
    {was && (
      <Check form={form} name={`remove-${row}`} value="yes">
        Remove {was}
      </Check>
    )}
  </fieldset>
);
