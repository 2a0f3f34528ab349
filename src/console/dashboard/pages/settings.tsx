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
import { Button, PostForm } from "../parts/buttons.tsx";
import {
  Choice,
  Group,
  Input,
  Radios,
  Remarks,
  Select,
  TextArea,
  useForm,
  withCode,
} from "../parts/fields.tsx";
import { type PageResponse, page } from "../parts/layout.tsx";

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
      doneAt: "/settings",
      showForm: showSettings,
    });
  })
  .get("/save", (c) => c.redirect(to("/settings")));

const MODES = {
  enforce: withCode("Refuse impostors and blocked crawlers", "enforce"),
  monitor: withCode("Refuse nothing, and count what would be", "monitor"),
};

function showSettings(c: AdminContext, attempt: Attempt): PageResponse {
  const disputed = [...attempt.form.values].filter(([name]) => name === "disputed");
  return page(
    c,
    { ...attempt, title: "Settings", lead: "What holds for the whole site.", holdsEdit: true },
    <PostForm action={to("/settings/save")} fields={disputed}>
      <DisputedSettings />
      <div class="columns">
        <div>
          <Card>
            <Radios name="mode" label="Mode" options={MODES} />
            <TextArea name="trustedIps" label="Trusted addresses" rows={5}>
              These are never refused: use it for your own SEO tools and uptime checks. One address or range a
              line, such as <code>203.0.113.0/24</code>. Here and for your own crawlers you can paste from a
              spreadsheet or a firewall. Other columns and <code># comments</code> are passed over, and not
              kept.
            </TextArea>
          </Card>
          <Signals />
        </div>
        <div>
          <OwnCrawlers opened={c.req.query("crawler")} />
          <Card>
            <TextArea name="feedUrls" label="Feeds that have moved" rows={2}>
              A feed's name and its new https URL, one a line:{" "}
              <code>applebot https://mirror.example/applebot.json</code>.
            </TextArea>
          </Card>
          <Card title="Visits" id="visits">
            <Choice name="referrals" value="true">
              Count the visits that each search or AI company sends{" "}
              <span class="aside">
                It is one number for each company and hour, with no address, page or browser.
              </span>
            </Choice>
          </Card>
        </div>
      </div>
      <Button look="primary">Review changes</Button>
    </PostForm>,
  );
}

const Signals: FC = () => (
  <Card title="Reserving your rights">
    <Group
      name="signals"
      label="Also say the rules for AI training and AI answers in these ways"
      hint="They speak to crawlers that nobody has named. No large operator has promised to read them."
    >
      {SIGNAL_NAMES.map((name) => (
        <Choice name="signals" value={name}>
          {SIGNALS[name].label} <span class="aside">{SIGNALS[name].description}</span>
        </Choice>
      ))}
    </Group>
    <Input name="licenseUrl" label="Licence URL">
      Your RSL licence, for a <code>License:</code> line in robots.txt.
    </Input>
    <Input name="tdmPolicyUrl" label="TDM policy URL">
      Your terms for text and data mining. It is sent only with TDMRep.
    </Input>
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
const OwnCrawlers: FC<{ opened?: string }> = ({ opened }) => {
  const form = useForm();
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
      <Remarks name="customCrawlers" />
      {rows.length >= SEARCH_FROM && (
        <div class="field" hidden>
          <label for="own-search">Search {count(rows.length, "crawler")}</label>
          <input type="search" id="own-search" data-filters="own-crawlers" />
        </div>
      )}
      {rows.length > 0 && (
        <div id="own-crawlers" class={rows.length >= SEARCH_FROM ? "scrolls" : undefined}>
          {rows.map((row) => (
            <details open={isOpen(row)} id={row.was && `own-${row.was.toLowerCase()}`}>
              <Summary {...row} />
              <Fields row={row.row} was={row.was} />
            </details>
          ))}
        </div>
      )}
      {rows.length < LIMITS.customCrawlers && (
        <details open={rows.length === 0}>
          <summary>Add a crawler</summary>
          <Fields row={Math.max(-1, ...rows.map(({ row }) => row)) + 1} />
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

const Fields: FC<{ row: number; was?: string }> = ({ row, was }) => (
  <fieldset class="boxed">
    <legend class="unseen">{was ?? "New crawler"}</legend>
    {was && <input type="hidden" name={`was-${row}`} value={was} />}
    <div class="pairs">
      <Input name={`token-${row}`} label="Name in its user agent" />
      <Select name={`purpose-${row}`} label="Purpose" options={PURPOSE_WORDS} />
      <TextArea name={`ranges-${row}`} label="Addresses or ranges" rows={2}>
        One a line.
      </TextArea>
      <TextArea name={`dnsDomains-${row}`} label="Reverse DNS domains" rows={2}>
        One a line.
      </TextArea>
      <Input name={`feedUrl-${row}`} label="URL of its address feed">
        JSON, CSV or plain text.
      </Input>
      <Input name={`signatureAgent-${row}`} label="URL of its signing keys">
        Its Signature-Agent, if it signs its requests.
      </Input>
    </div>
    {was && (
      <Choice name={`remove-${row}`} value="yes">
        Remove {was}
      </Choice>
    )}
  </fieldset>
);
