import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { SIGNAL_NAMES, SIGNALS } from "../../../core/crawlers/signals.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { LIMITS } from "../../../core/policy/policy.ts";
import { count, series } from "../../../core/words.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { type Attempt, runEdit, valuesOf } from "../editing/edit.tsx";
import { DisputedSettings, SETTINGS_EDIT, widenedRangesCaution } from "../editing/settings-edit.tsx";
import { type CrawlerRow, crawlerRows, valuesFromSettings } from "../editing/settings-values.ts";
import { Card } from "../parts/basics.tsx";
import {
  Choice,
  type Form,
  Group,
  Hidden,
  Input,
  PostForm,
  Remarks,
  Select,
  TextArea,
} from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { PolicyTabs } from "./rules.tsx";

export const settingsRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const current = currentPolicy(c.env);
    return showSettings(c, { current, form: { values: valuesFromSettings(current.policy) } });
  })
  // A URL of its own, since a POST makes browsers drop their copy of the page at that URL, which Back needs.
  .post("/save", async (c) => {
    const values = await valuesOf(c);
    return runEdit(c, values, {
      ...SETTINGS_EDIT,
      caution: () => widenedRangesCaution(values),
      title: "Save these settings?",
      section: "Rules",
      doneAt: "/settings",
      showForm: (attempt) => showSettings(c, attempt),
    });
  })
  .get("/save", (c) => c.redirect(to("/settings")));

function showSettings(
  c: AdminContext,
  { current, form, notice, status }: Attempt,
): Response | Promise<Response> {
  const disputed = form.values.getAll("disputed").map((key) => ["disputed", key] as const);
  return page(
    c,
    {
      title: "Settings",
      section: "Rules",
      status,
      actions: <PolicyTabs current="Settings" />,
      lead: "What holds for the whole site.",
      holdsEdit: true,
    },
    <>
      {notice}
      <PostForm action={to("/settings/save")}>
        <Hidden values={[["revision", current.revision], ...disputed]} />
        <DisputedSettings form={form} current={current} />
        <div class="columns">
          <div>
            <Enforcement form={form} />
            <Signals form={form} />
          </div>
          <div>
            <OwnCrawlers form={form} opened={c.req.query("crawler")} />
            <MovedFeeds form={form} />
            <Card title="Visits" id="visits">
              <Choice form={form} name="referrals" value="true">
                Count the visits that each search or AI company sends{" "}
                <span class="aside">
                  It is one number for each company and hour, with no address, page or browser.
                </span>
              </Choice>
            </Card>
          </div>
        </div>
        <div class="actions">
          <button type="submit" class="primary">
            Review changes
          </button>
        </div>
      </PostForm>
    </>,
  );
}

const Enforcement: FC<{ form: Form }> = ({ form }) => (
  <Card>
    <Group form={form} name="mode" label="Mode">
      <Choice form={form} type="radio" name="mode" value="enforce" code="enforce">
        Refuse impostors and blocked crawlers
      </Choice>
      <Choice form={form} type="radio" name="mode" value="monitor" code="monitor">
        Refuse nothing, and count what would be
      </Choice>
    </Group>
    <TextArea
      form={form}
      name="trustedIps"
      label="Trusted addresses"
      rows={5}
      hint={
        <>
          These are never refused: use it for your own SEO tools and uptime checks. One address or range a
          line, such as <code>203.0.113.0/24</code>. Here and for your own crawlers you can paste from a
          spreadsheet or a firewall. Other columns and <code># comments</code> are passed over, and not kept.
        </>
      }
    />
  </Card>
);

const Signals: FC<{ form: Form }> = ({ form }) => (
  <Card title="Reserving your rights">
    <Group
      form={form}
      name="signals"
      label="Also say the rules for AI training and AI answers in these ways"
      hint="They speak to crawlers that nobody has named. No large operator has promised to read them."
    >
      {SIGNAL_NAMES.map((name) => (
        <Choice form={form} name="signals" value={name}>
          {SIGNALS[name].label} <span class="aside">{SIGNALS[name].description}</span>
        </Choice>
      ))}
    </Group>
    <Input
      form={form}
      name="licenseUrl"
      label="Licence URL"
      hint={
        <>
          Your RSL licence, for a <code>License:</code> line in robots.txt.
        </>
      }
    />
    <Input
      form={form}
      name="tdmPolicyUrl"
      label="TDM policy URL"
      hint="Your terms for text and data mining. It is sent only with TDMRep."
    />
  </Card>
);

const MovedFeeds: FC<{ form: Form }> = ({ form }) => (
  <Card>
    <TextArea
      form={form}
      name="feedUrls"
      label="Feeds that have moved"
      rows={2}
      hint={
        <>
          A feed's name and its new https URL, one a line:{" "}
          <code>applebot https://mirror.example/applebot.json</code>.
        </>
      }
    />
  </Card>
);

/** A shorter list is quicker to read than to search. */
const SEARCH_FROM = 12;

const CHECK_WORDS = {
  ranges: "addresses",
  feedUrl: "feed",
  dnsDomains: "reverse DNS",
  signatureAgent: "signature",
} as const;

/** Each own crawler is one folded line. It opens when it is new, wrong or disputed, or when its id is `opened`. */
const OwnCrawlers: FC<{ form: Form; opened?: string }> = ({ form, opened }) => {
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
      <Choice form={form} name={`remove-${row}`} value="yes">
        Remove {was}
      </Choice>
    )}
  </fieldset>
);
