import { ENGINES } from "../../core/known-url.ts";
import { HOUR } from "../../core/time.ts";
import { count, series } from "../../core/words.ts";
import { sumByName } from "../../gate/counting/tally.ts";
import type { Announcement } from "../ledger/outbox.ts";
import { type Admin, type Installation, Problem, requireRightToChange } from "./admin.ts";
import { openAlerts } from "./alerts.ts";
import type { Progress } from "./progress.ts";
import { nameOfTracked } from "./progress.ts";

const MAX_SAVES = 50;
/** An import of hundreds of rules must not push the alerts out of the outbox. */
const MAX_FINISHED = 20;

/** Tells `ALERT_WEBHOOK`, if there is one, of each save, finished rule and alert that has opened or cleared since last time. */
export async function announce(
  installation: Installation,
  finished: readonly Progress[] = [],
): Promise<void> {
  const { ledger, deployment, platform } = installation;
  if (!deployment.webhook) return;
  const open = await openAlerts(installation);
  // From here to `add` nothing is awaited, so two calls at once cannot announce the same thing.
  const alerts = Object.fromEntries(
    sumByName(
      open.map(({ code, subject = "", message, fix }) => [`${code} ${subject}`, `${message} ${fix}`]),
      (texts) => texts.join("\n"),
    ),
  );
  const before = ledger.outbox.state;
  const prefix = `crawlgate${siteNameOf(installation)}:`;
  // A webhook that has just been set up is not told the whole history.
  const saves = ledger.history
    .list(MAX_SAVES)
    .filter(({ revision, savedAt }) => revision > before.revision && platform.now() - savedAt < HOUR);
  const news: Announcement[] = [
    ...saves.toReversed().map(
      ({ revision, author, summary, message }): Announcement => ({
        event: "policy-saved",
        revision,
        text: `${prefix} ${author} saved revision ${revision}. ${summary}.${message ? ` Why: ${message}` : ""}`,
      }),
    ),
    ...finished.slice(0, MAX_FINISHED).map(
      (progress): Announcement => ({
        event: "rule-finished",
        rule: progress.key,
        text: `${prefix} ${finishedWords(progress)}`,
      }),
    ),
    ...onlyIn(before.alerts, alerts).map(
      ([code, text]): Announcement => ({
        event: "alert-cleared",
        code,
        text: `${prefix} the alert ${code} has cleared. It said: ${text}`,
      }),
    ),
    ...onlyIn(alerts, before.alerts).map(
      ([code, text]): Announcement => ({ event: "alert-opened", code, text: `${prefix} ${text}` }),
    ),
  ];
  if (news.length > 0) ledger.outbox.add(news, { revision: ledger.history.latestNumber(), alerts });
  await ledger.outbox.deliver(deployment.webhook);
}

function finishedWords(progress: Progress): string {
  const { audience, engines, unseen } = progress;
  const counts = audience.flatMap((engine) =>
    engines[engine].done > 0
      ? `${ENGINES[engine].name} has seen it on ${count(engines[engine].done, "URL")}`
      : [],
  );
  const doubt = unseen > 0 ? ` No engine has been seen to fetch its other ${count(unseen, "URL")}.` : "";
  return `${nameOfTracked(progress)} is finished: ${series(counts)}.${doubt}`;
}

/** Posts a test at once. If that works, whatever was waiting follows it. */
export async function sendTest(admin: Admin): Promise<void> {
  requireRightToChange(admin);
  const { webhook } = admin.deployment;
  if (!webhook) throw new Problem("bad-request", "Set the ALERT_WEBHOOK secret first.");
  const text = `crawlgate${siteNameOf(admin)}: this is a test. Alerts and saves will appear here.`;
  const failure = await admin.ledger.outbox.test(webhook, text);
  if (failure) throw new Problem("site-failed", `The test was not delivered: ${failure}.`);
  admin.tasks.waitUntil(announce(admin));
}

/** The code and text of each alert that `others` lacks. */
function onlyIn(
  alerts: Readonly<Record<string, string>>,
  others: Readonly<Record<string, string>>,
): [string, string][] {
  return Object.entries(alerts).flatMap(([key, text]) =>
    Object.hasOwn(others, key) ? [] : [[key.split(" ", 1)[0] ?? "", text]],
  );
}

function siteNameOf({
  deployment: {
    sites: [site],
  },
  ledger,
}: Installation): string {
  const host = site ? new URL(site).host : ledger.traffic.hosts()[0]?.[0];
  return host ? ` on ${host}` : "";
}
