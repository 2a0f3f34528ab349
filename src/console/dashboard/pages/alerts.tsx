import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { grouped } from "../../../core/collections.ts";
import { count } from "../../../core/words.ts";
import { Problem } from "../../admin/admin.ts";
import { type Alert, alertsFor } from "../../admin/alerts.ts";
import { sayWhetherMeant } from "../../admin/site-watch.ts";
import { sendTest } from "../../admin/webhook.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { valuesOf } from "../editing/edit.tsx";
import { Card, Notice } from "../parts/basics.tsx";
import { PostButton } from "../parts/buttons.tsx";
import { page } from "../parts/layout.tsx";

export const alertRoutes = new Hono<AdminEnv>()
  .get("/", showAlerts)
  .post("/test", async (c) => {
    const test = await sendTest(c.env).then(
      () => "delivered",
      (error: unknown) =>
        error instanceof Problem && error.kind === "site-failed" ? "failed" : Promise.reject(error),
    );
    return c.redirect(to("/alerts", { test }), 303);
  })
  .post("/meant", async (c) => {
    const values = await valuesOf(c);
    sayWhetherMeant(c.env, values.get("host") ?? "", !values.has("undo"));
    return c.redirect(to("/alerts"), 303);
  });

async function showAlerts(c: AdminContext): Promise<Response> {
  const test = c.req.query("test");
  const alerts = await alertsFor(c.env);
  const { webhook } = c.env.deployment;
  const { waiting } = c.env.ledger.outbox.state;
  const lead = alerts.length ? `${count(alerts.length, "alert")} open.` : "Nothing needs your attention.";
  return page(
    c,
    { title: "Alerts", lead },
    <>
      {test && (
        <Notice tone={test === "failed" ? "bad" : "good"} isUrgent>
          {test === "failed"
            ? "The test was not delivered."
            : "The webhook took the test. Look for it in your channel."}
        </Notice>
      )}
      <Alerts alerts={alerts} />
      {c.env.ledger.meantClosed.read().map((host) => (
        <Notice tone="plain">
          You have said that {host} is meant to be out of search.
          <PostButton action={to("/alerts/meant")} fields={{ host, undo: "yes" }} look="link">
            Alert me again
          </PostButton>
        </Notice>
      ))}
      <Card title="Get told in Slack, Discord or elsewhere">
        {webhook ? (
          <>
            <p>
              A post goes to your webhook at <code>{new URL(webhook).host}</code> when an alert opens, when it
              clears, and for each save.
              {waiting.length > 0 && ` Still to be delivered: ${count(waiting.length, "post")}.`}
            </p>
            <PostButton action={to("/alerts/test")}>Send a test</PostButton>
          </>
        ) : (
          <p>
            Make an incoming webhook in your chat, and save its URL as the secret <code>ALERT_WEBHOOK</code>{" "}
            in the Worker's settings on Cloudflare. It then gets a post when an alert opens, when it clears,
            and for each save.
          </p>
        )}
      </Card>
    </>,
  );
}

const MAX_OF_A_CODE = 2;

/** In an outage every feed fails, and that must not bury the page. */
export const Alerts: FC<{ alerts: readonly Alert[] }> = ({ alerts }) => (
  <>
    {[...grouped(alerts, ({ code }) => code).values()].map((alike) => (
      <>
        {alike.slice(0, MAX_OF_A_CODE).map(noticeOf)}
        {alike.length > MAX_OF_A_CODE && (
          <details>
            <summary>{count(alike.length - MAX_OF_A_CODE, "more alert")} like these</summary>
            {alike.slice(MAX_OF_A_CODE).map(noticeOf)}
          </details>
        )}
      </>
    ))}
  </>
);

const noticeOf = ({ code, subject = "", message, fix, link }: Alert): Child => (
  <Notice tone="warn">
    <strong>{message}</strong>
    <p>
      {fix} <a href={link.to.startsWith("/") ? to(link.to) : link.to}>{link.text}</a>
    </p>
    {code === "site-says-noindex" && (
      <PostButton action={to("/alerts/meant")} fields={{ host: subject }} look="link">
        This is meant
      </PostButton>
    )}
  </Notice>
);
