import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { SIGNAL_NAMES, SIGNALS } from "../../../core/crawlers/signals.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminContext, AdminEnv } from "../../api/context.ts";
import { type Attempt, runEdit, valuesOf } from "../editing/edit.tsx";
import { OwnCrawlers } from "../editing/own-crawlers.tsx";
import { widenedRangesCaution } from "../editing/settings-caution.tsx";
import { DisputedSettings, SETTINGS_EDIT } from "../editing/settings-edit.tsx";
import { valuesFromSettings } from "../editing/settings-values.ts";
import { Card } from "../parts/basics.tsx";
import { Check, type Form, Group, Hidden, Input, PostForm, TextArea } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";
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
      <Check form={form} type="radio" name="mode" value="enforce" code="enforce">
        Refuse impostors and blocked crawlers
      </Check>
      <Check form={form} type="radio" name="mode" value="monitor" code="monitor">
        Refuse nothing, and count what would be
      </Check>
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
        <Check form={form} name="signals" value={name}>
          {SIGNALS[name].label} <span class="aside">{SIGNALS[name].description}</span>
        </Check>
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
