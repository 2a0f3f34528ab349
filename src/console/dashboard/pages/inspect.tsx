import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import type { Action } from "../../../core/engine.ts";
import { locationOf } from "../../../core/location.ts";
import { Problem } from "../../admin/admin.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { observeRobots, ownRobotsChanges } from "../../admin/served-robots.ts";
import { inspection, type Served, servedRobotsOf } from "../../admin/sites.ts";
import { crawlersSeen } from "../../admin/traffic.ts";
import { parseUrl, sitesOf, unquoted } from "../../admin/typed-url.ts";
import { fetchesOf } from "../../admin/urls.ts";
import { type Verification, verification } from "../../admin/verification.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { Badge, Card, Empty, formatTime, Notice, Tabs, VERDICT_LOOKS } from "../parts/basics.tsx";
import { Diff } from "../parts/changes.tsx";
import { type Form, Input } from "../parts/fields.tsx";
import { InspectionView } from "../parts/inspection.tsx";
import { page } from "../parts/layout.tsx";

const TABS = {
  "A URL": to("/inspect"),
  "A visitor": to("/inspect/visitor"),
  "robots.txt": to("/inspect/robots"),
};
const LEADS = {
  "A URL": "What each crawler may do with it, and why.",
  "A visitor": "Whether a request from this address with this user agent is what it claims to be.",
  "robots.txt":
    "The file that crawlers get. Lines marked + are crawlgate's, and the rest are the site's own.",
};

const NO_USER_AGENT = new Map([
  ["ua", ["Say which crawler it claims to be. An address alone makes no claim."]],
]);

export const inspectRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const url = c.req.query("url");
    const { compiled } = currentPolicy(c.env);
    const { form, result } = await attempt(c, "url", () =>
      url ? inspection(c.env, compiled, url) : undefined,
    );
    return show(
      c,
      "A URL",
      <>
        <Card>
          <form method="get" action={to("/inspect")} class="filters">
            <Input form={form} name="url" label="URL or path" placeholder={`${sitesOf(c.env)[0] ?? ""}/`} />
            <button type="submit" class="primary">
              Inspect
            </button>
          </form>
          {!url && (
            <Empty title="Try a page, a PDF or an image">
              crawlgate fetches it from your server with its robots.txt, and applies your rules.
            </Empty>
          )}
        </Card>
        {result && (
          <InspectionView
            inspection={result}
            form={form}
            catalogue={compiled.catalogue}
            seen={crawlersSeen(c.env)}
            fetches={fetchesOf(c.env, result.url)}
            now={c.env.platform.now()}
          />
        )}
      </>,
    );
  })
  .get("/visitor", async (c) => {
    const { ip, ua, url } = c.req.query();
    const { compiled } = currentPolicy(c.env);
    // The URL is tried alone first, so that what is wrong with it is shown at its own field.
    const place = await attempt(c, "url", async () => parseUrl(c.env, url?.trim() || "/"));
    const { form, result } = await attempt(c, "ip", () =>
      ua?.trim() && place.result
        ? verification(c.env, compiled, { ip: ip && unquoted(ip), ua: unquoted(ua), url: place.result.href })
        : undefined,
    );
    return show(
      c,
      "A visitor",
      <>
        <Card>
          <form method="get" action={to("/inspect/visitor")} class="filters">
            <Input form={form} name="ip" label="IP address" placeholder="66.249.66.1" />
            <Input
              form={ua?.trim() === "" ? { ...form, errors: NO_USER_AGENT } : form}
              name="ua"
              label="User agent"
              placeholder="Googlebot/2.1"
            />
            <Input form={place.form} name="url" label="URL or path" placeholder="/" />
            <button type="submit" class="primary">
              Check
            </button>
          </form>
        </Card>
        {result && <VerificationView {...result} />}
      </>,
    );
  })
  .get("/robots", async (c) => {
    const { compiled } = currentPolicy(c.env);
    const { form, result } = await attempt(c, "url", () =>
      servedRobotsOf(c.env, compiled, c.req.query("url")),
    );
    const sites = sitesOf(c.env);
    await observeRobots(c.env);
    const changes = result ? ownRobotsChanges(c.env, locationOf(result.url).host) : [];
    return show(
      c,
      "robots.txt",
      <>
        {sites.length > 1 && (
          <nav class="jumps" aria-label="Sites">
            {sites.map((url) => (
              <a href={to("/inspect/robots", { url })}>{new URL(url).host}</a>
            ))}
          </nav>
        )}
        {result ? (
          <ServedView {...result} />
        ) : (
          <Notice tone="bad">{form.errors?.get("url")?.join(" ")}</Notice>
        )}
        {changes.length > 0 && (
          <Card
            title="What changed in your own file"
            note="The times are when crawlgate first saw each change."
          >
            {changes.map(({ at, lines }) => (
              <div>
                <h3>{formatTime(at)}</h3>
                <Diff lines={lines} most={40} />
              </div>
            ))}
          </Card>
        )}
      </>,
    );
  });

/** Answers the query's question. What is wrong with it goes to a field of the form. */
async function attempt<T>(
  c: AdminContext,
  field: string,
  ask: () => Promise<T> | undefined,
): Promise<{ form: Form; result?: T }> {
  const values = new URL(c.req.url).searchParams;
  try {
    return { form: { values }, result: await ask() };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { form: { values, errors: new Map([[field, [error.message]]]) } };
  }
}

function show(c: AdminContext, tab: keyof typeof TABS, content: Child): Response | Promise<Response> {
  const actions = <Tabs label="What to inspect" current={tab} links={TABS} />;
  return page(c, { title: "Inspect", section: "Inspect", lead: LEADS[tab], actions }, content);
}

const ServedView: FC<Served> = ({ url, lines, isTooLarge }) => (
  <Card title={url}>
    {isTooLarge && (
      <Notice tone="bad">
        With all of your rules the file would pass the 500 KiB that crawlers read, so some or all of them are
        left out. The <a href={to("/")}>Overview</a> says more.
      </Notice>
    )}
    {lines.length === 0 ? (
      <Empty title="There is no robots.txt">
        The site has none and no rule needs one, so crawlers may fetch everything.
      </Empty>
    ) : (
      <Diff
        most={3000}
        lines={lines.map(({ text, isAdded }) => ({ kind: isAdded ? "added" : "context", text }))}
      />
    )}
  </Card>
);

const ACTION_WORDS: Readonly<Record<Action, string>> = {
  pass: "The request is let through.",
  block: "The request is refused with a 403.",
  defer: "The request gets a 503, and is asked to come back.",
  throttle: "The request gets a 429, as it is over a rate limit.",
};
const STEP_WORDS = {
  claim: "The claim",
  feed: "The operator's address list",
  dns: "Reverse DNS",
  signature: "The signature",
  verdict: "The verdict",
  rule: "Your rules",
  mode: "The mode",
};

const VerificationView: FC<Verification> = ({ verdict, action, evidence }) => (
  <Card>
    <h2 class="verdict">
      <Badge tone={VERDICT_LOOKS[verdict].tone}>{VERDICT_LOOKS[verdict].words}</Badge> {ACTION_WORDS[action]}{" "}
      <code>{verdict}</code>
    </h2>
    <ol class="steps">
      {evidence.map(({ check, result, detail }) => (
        <li class={check === "claim" ? check : result}>
          <strong>{STEP_WORDS[check]}</strong>
          <p>{detail}</p>
        </li>
      ))}
    </ol>
  </Card>
);
