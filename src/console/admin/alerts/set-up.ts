import { isWorkersDev } from "../../../core/location.ts";
import { DAY } from "../../../core/time.ts";
import { figure } from "../../../core/words.ts";
import { goesByHostsSeen } from "../../../gate/config.ts";
import { claimsIn } from "../../../gate/counting/tally.ts";
import { FREE_QUOTAS, type Quota } from "../../ledger/usage.ts";
import type { Admin, Installation } from "../admin.ts";
import { seriesOf } from "../traffic.ts";
import { type Alert, CLOUDFLARE } from "./alert.ts";

const IN_SETTINGS = "in the Worker's settings on Cloudflare";
const FREE_REQUESTS = 100_000;
const NEAR = 0.8;

const QUOTA_WORDS: Readonly<Record<Quota, readonly [what: string, afterwards: string]>> = {
  ledgerRequests: ["Durable Object requests", "the dashboard stops answering and nothing is counted"],
  rowsWritten: ["Durable Object row writes", "nothing can be saved or counted"],
  kvWrites: ["KV writes", "saves and new address lists do not reach the site"],
};

/** What is wrong with the Worker's variables, addresses and quotas. */
export function* setUpAlerts(installation: Installation): Generator<Alert> {
  const { deployment, ledger, platform } = installation;
  for (const message of deployment.problems)
    yield { code: "configuration", message, fix: `Correct the variable ${IN_SETTINGS}.`, link: CLOUDFLARE };

  const hosts = ledger.traffic.hosts().flatMap(([host, at]) => (platform.now() - at < 7 * DAY ? [host] : []));
  const copy = hosts.find(isWorkersDev);
  if (copy && goesByHostsSeen(deployment) && ledger.facts.current?.hasOwnHost) {
    yield {
      code: "workers-dev-copy",
      message: `Crawlers are fetching a second copy of the site at ${copy}. It is marked noindex, since the site has another host.`,
      fix: `Set SITE ${IN_SETTINGS} to the addresses that belong in search, or put workers_dev = false in wrangler.toml.`,
      link: CLOUDFLARE,
    };
  }

  const requests = claimsIn(seriesOf(ledger.traffic.latest("day", 1), "7d").totals);
  yield* nearQuota(requests, FREE_REQUESTS, [
    "Worker requests for crawlers alone",
    "the Worker is skipped or the site is down",
  ]);
  for (const quota of Object.keys(FREE_QUOTAS) as Quota[])
    yield* nearQuota(ledger.usage.today[quota], FREE_QUOTAS[quota], QUOTA_WORDS[quota]);
}

function* nearQuota(
  used: number,
  free: number,
  [what, afterwards]: readonly [string, string],
): Generator<Alert> {
  // Well past the free quota and still running, the account must be on the paid plan.
  if (used < NEAR * free || used > 1.5 * free) return;
  yield {
    code: "quota-near",
    subject: what,
    message: `Today has used ${figure(used)} ${what}, of the free plan's ${figure(free)}. Past that, ${afterwards} until midnight UTC.`,
    fix: "On the paid plan this does not matter. Otherwise move to it, or stop the busiest visitors with a Cloudflare WAF rule.",
    link: CLOUDFLARE,
  };
}

/** The alerts that only make sense to someone who is looking at the dashboard. */
export function* dashboardAlerts({ deployment, openedAt, ledger }: Admin): Generator<Alert> {
  if (!deployment.hasOwnOrigin && deployment.sites.length === 0 && isWorkersDev(new URL(openedAt).hostname)) {
    yield {
      code: "no-origin",
      message: "On its workers.dev address, crawlgate does not know which site is yours.",
      fix: `Set SITE ${IN_SETTINGS}, or open the dashboard on the site's own host once its Route exists.`,
      link: CLOUDFLARE,
    };
  }
  const { error } = ledger.outbox.state;
  if (deployment.webhook && error) {
    yield {
      code: "webhook-failing",
      message: `The last post to ALERT_WEBHOOK failed: ${error}.`,
      fix: "crawlgate tries again every five minutes, for a day. Check that the webhook still exists.",
      link: { text: "Send a test", to: "/alerts" },
    };
  }
}
