import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { count } from "../../../core/words.ts";
import { Problem } from "../../admin/admin.ts";
import { type Alert, alertsFor } from "../../admin/alerts.ts";
import { sendTest } from "../../admin/webhook.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";

export const alertRoutes = new Hono<AdminEnv>()
  .get("/", (c) => showAlerts(c))
  .post("/test", async (c) => {
    const failure = await sendTest(c.env).catch((error: unknown) => {
      if (error instanceof Problem && c.env.caller.mayChange) return error.message;
      throw error;
    });
    return showAlerts(
      c,
      <Notice tone={failure ? "bad" : "good"} isUrgent>
        {failure ?? "The webhook took the test. Look for it in your channel."}
      </Notice>,
    );
  });

async function showAlerts(c: AdminContext, notice?: Child): Promise<Response> {
  const alerts = await alertsFor(c.env);
  const { webhook } = c.env.deployment;
  const { waiting } = c.env.ledger.outbox.state;
  const lead = alerts.length ? `${count(alerts.length, "alert")} open.` : "Nothing needs your attention.";
  return page(
    c,
    { title: "Alerts", section: "Overview", lead },
    <>
      {notice}
      <Alerts alerts={alerts} />
      <Card title="Get told in Slack, Discord or elsewhere">
        {webhook ? (
          <>
            <p>
              A post goes to your webhook at <code>{new URL(webhook).host}</code> when an alert opens, when it
              clears, and for each save.
              {waiting.length > 0 && ` Still to be delivered: ${count(waiting.length, "post")}.`}
            </p>
            <PostForm action={to("/alerts/test")}>
              <button type="submit">Send a test</button>
            </PostForm>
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

export const Alerts: FC<{ alerts: readonly Alert[] }> = ({ alerts }) => (
  <>
    {alerts.map(({ message, fix, link }) => (
      <Notice tone="warn">
        <strong>{message}</strong>
        <p>
          {fix} <a href={link.to.startsWith("/") ? to(link.to) : link.to}>{link.text}</a>
        </p>
      </Notice>
    ))}
  </>
);
