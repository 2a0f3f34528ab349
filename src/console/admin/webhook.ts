import { HOUR } from "../../core/time.ts";
import { sumByName } from "../../gate/counting/tally.ts";
import type { Announced, Announcement } from "../ledger/outbox.ts";
import { type Admin, type Installation, Problem, requireRightToChange } from "./admin.ts";
import { openAlerts } from "./alerts.ts";

const MAX_SAVES = 50;

/** Tells `ALERT_WEBHOOK`, if there is one, of each save, finished rule and alert that has opened or cleared since last time. */
export async function announce(
  installation: Installation,
  finished: readonly Announcement[] = [],
): Promise<void> {
  const { ledger, deployment, platform } = installation;
  if (!deployment.webhook) return;
  const open = await openAlerts(installation);
  // From here to `add` nothing is awaited, so two calls at once cannot announce the same thing.
  const texts = open.map(
    ({ code, subject = "", message, fix }) => [`${code} ${subject}`, `${message} ${fix}`] as const,
  );
  const alerts = Object.fromEntries(sumByName(texts, (alike) => alike.join("\n")));
  const before = ledger.outbox.state;
  const news: Announcement[] = [];
  for (const { revision, savedAt, author, summary, message } of ledger.history.list(MAX_SAVES).reverse()) {
    // A webhook that has just been set up is not told the whole history.
    if (revision <= before.revision || platform.now() - savedAt >= HOUR) continue;
    const why = message ? ` Why: ${message}` : "";
    news.push({
      event: "policy-saved",
      revision,
      text: `${author} saved revision ${revision}. ${summary}.${why}`,
    });
  }
  news.push(...finished);
  for (const [code, text] of onlyIn(before.alerts, alerts))
    news.push({ event: "alert-cleared", code, text: `the alert ${code} has cleared. It said: ${text}` });
  for (const [code, text] of onlyIn(alerts, before.alerts)) news.push({ event: "alert-opened", code, text });
  const sender = senderOf(installation);
  const posts = news.map((each) => ({ ...each, text: `${sender}: ${each.text}` }));
  if (posts.length > 0) ledger.outbox.add(posts, { revision: ledger.history.latestNumber(), alerts });
  await ledger.outbox.deliver(deployment.webhook);
}

/** Posts a test at once. If that works, whatever was waiting follows it. */
export async function sendTest(admin: Admin): Promise<void> {
  requireRightToChange(admin);
  const { webhook } = admin.deployment;
  if (!webhook) throw new Problem("bad-request", "Set the ALERT_WEBHOOK secret first.");
  const text = `${senderOf(admin)}: this is a test. Alerts and saves will appear here.`;
  const failure = await admin.ledger.outbox.test(webhook, text);
  if (failure) throw new Problem("site-failed", `The test was not delivered: ${failure}.`);
  admin.tasks.waitUntil(announce(admin));
}

/** The code and text of each alert that `others` lacks. */
function onlyIn(alerts: Announced["alerts"], others: Announced["alerts"]): [string, string][] {
  return Object.entries(alerts).flatMap(([key, text]) =>
    Object.hasOwn(others, key) ? [] : [[key.split(" ", 1)[0] ?? "", text]],
  );
}

function senderOf({ deployment, ledger }: Installation): string {
  const [site] = deployment.sites;
  const host = site ? new URL(site).host : ledger.traffic.hosts()[0]?.[0];
  return host ? `crawlgate on ${host}` : "crawlgate";
}
