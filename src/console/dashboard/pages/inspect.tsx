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
import { Button } from "../parts/buttons.tsx";
import { Diff } from "../parts/changes.tsx";
import { Input } from "../parts/fields.tsx";
import { InspectionView } from "../parts/inspection.tsx";
import type { PageResponse } from "../parts/layout.tsx";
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

const NO_USER_AGENT = "Say which crawler it claims to be. An address alone makes no claim.";

export const inspectRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const url = c.req.query("url");
    const { compiled } = currentPolicy(c.env);
    const errors: Errors = new Map();
    const result = url && (await attempt(errors, "url", () => inspection(c.env, compiled, url)));
    return show(
      c,
      "A URL",
      errors,
      <>
        <Card>
          <form method="get" action={to("/inspect")} class="filters">
            <Input name="url" label="URL or path" placeholder={`${sitesOf(c.env)[0] ?? ""}/`} />
            <Button look="primary">Inspect</Button>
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
            catalogue={compiled.catalogue}
            seen={crawlersSeen(c.env)}
            fetches={fetchesOf(c.env, result.url)}
          />
        )}
      </>,
    );
  })
  .get("/visitor", async (c) => {
    const { ip, ua, url } = c.req.query();
    const { compiled } = currentPolicy(c.env);
    const errors: Errors = new Map(ua?.trim() === "" ? [["ua", [NO_USER_AGENT]]] : []);
    // The URL is tried alone first, so that what is wrong with it is shown at its own field.
    const place = await attempt(errors, "url", async () => parseUrl(c.env, url?.trim() || "/"));
    const question = { ip: ip && unquoted(ip), ua: unquoted(ua ?? ""), url: place?.href };
    const result =
      ua?.trim() && place && (await attempt(errors, "ip", () => verification(c.env, compiled, question)));
    return show(
      c,
      "A visitor",
      errors,
      <>
        <Card>
          <form method="get" action={to("/inspect/visitor")} class="filters">
            <Input name="ip" label="IP address" placeholder="66.249.66.1" />
            <Input name="ua" label="User agent" placeholder="Googlebot/2.1" />
            <Input name="url" label="URL or path" placeholder="/" />
            <Button look="primary">Check</Button>
          </form>
        </Card>
        {result && <VerificationView {...result} />}
      </>,
    );
  })
  .get("/robots", async (c) => {
    const { compiled } = currentPolicy(c.env);
    const [sites, fetched] = [sitesOf(c.env), await observeRobots(c.env)];
    const errors: Errors = new Map();
    const result = await attempt(errors, "url", () =>
      servedRobotsOf(c.env, compiled, c.req.query("url"), fetched),
    );
    const changes = result ? ownRobotsChanges(c.env, locationOf(result.url).host) : [];
    return show(
      c,
      "robots.txt",
      errors,
      <>
        {sites.length > 1 && (
          <nav class="jumps" aria-label="Sites">
            {sites.map((url) => (
              <a href={to("/inspect/robots", { url })}>{new URL(url).host}</a>
            ))}
          </nav>
        )}
        {result ? <ServedView {...result} /> : <Notice tone="bad">{errors.get("url")?.join(" ")}</Notice>}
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

/** What is wrong with the query, by field. */
type Errors = Map<string, string[]>;

/** Answers the query's question, or notes at a field why it cannot. */
function attempt<T>(errors: Errors, field: string, ask: () => Promise<T>): Promise<T | undefined> {
  return ask().catch((error: unknown) => {
    if (!(error instanceof Problem)) throw error;
    errors.set(field, [error.message]);
    return undefined;
  });
}

function show(c: AdminContext, tab: keyof typeof TABS, errors: Errors, content: Child): PageResponse {
  const actions = <Tabs label="What to inspect" current={tab} links={TABS} />;
  const form = { values: new URL(c.req.url).searchParams, errors };
  return page(c, { title: "Inspect", lead: LEADS[tab], actions, form }, content);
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
