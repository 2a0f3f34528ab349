import { isSame } from "../../analysis/changes/difference.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Check } from "../../core/probe.ts";
import { failed, ok, unseen } from "../../core/probe.ts";
import { DAY, MINUTE, SECOND, within } from "../../core/time.ts";
import { count, series } from "../../core/words.ts";
import { failingResolvers } from "../../gate/dns.ts";
import { POLICY_KEY, readablePublished } from "../../gate/policy-store.ts";
import { SPREADS_IN_MS } from "../../gate/revalidation.ts";
import type { Installation } from "./admin.ts";
import type { Alert } from "./alerts.ts";
import { currentFeedStatuses } from "./feeds.ts";
import { currentPolicy } from "./revisions.ts";

/** What can be seen of a deployment from inside. `crawlgate status` adds what takes a look from outside. */
export async function checksOf(installation: Installation, alerts: readonly Alert[]): Promise<Check[]> {
  const { compiled } = currentPolicy(installation);
  const alerted = (name: string, ...codes: Alert["code"][]): Check | undefined => {
    const alike = alerts.filter(({ code }) => codes.includes(code));
    const more =
      alike.length > 1 ? ` The dashboard has ${count(alike.length - 1, "more alert")} like this.` : "";
    return alike[0] && failed(name, `${alike[0].message}${more} ${alike[0].fix}`);
  };
  const mode = compiled.isMonitoring
    ? "Monitoring, so nothing is refused yet."
    : "Enforcing, so impostors are refused.";
  return Promise.all([
    ok("mode", mode),
    alerted("cron", "cron-missing") ?? checkCron(installation),
    alerted("feeds", "feed-failing", "feed-stale") ?? checkFeeds(installation, compiled),
    checkDns(installation),
    alerted("published", "unpublished") ?? checkPublished(installation),
    alerted("proxy", "proxy-in-front") ?? checkArrivals(installation),
  ]);
}

function checkCron({ ledger: { cron }, platform }: Installation): Check {
  if (cron.lastAt === null)
    return unseen("cron", "The cron has not run yet. A new one can take 15 minutes to start.");
  const minutes = Math.round((platform.now() - cron.lastAt) / MINUTE);
  return ok("cron", `The cron ran ${count(minutes, "minute")} ago.`);
}

async function checkFeeds(installation: Installation, { catalogue }: CompiledPolicy): Promise<Check> {
  const feeds = await currentFeedStatuses(installation, catalogue);
  const fresh = feeds.filter(({ fresh }) => fresh).length;
  const lists = count(feeds.length, "address list");
  if (fresh === feeds.length) return ok("feeds", `All ${lists} are fresh.`);
  return unseen("feeds", `${fresh} of ${lists} have been fetched. The cron's first hour fetches them all.`);
}

async function checkDns({ platform }: Installation): Promise<Check> {
  const [first, second] = await failingResolvers(platform.fetch);
  if (!first) return ok("dns", "Both resolvers answer.");
  if (!second) return ok("dns", `One resolver answers, which is enough. ${first} does not.`);
  return failed(
    "dns",
    `Neither ${first} nor ${second} answers, so a crawler that is in no address list gets 503. If this lasts, switch to monitor mode.`,
  );
}

async function checkPublished(installation: Installation): Promise<Check> {
  const { ledger, platform } = installation;
  const { revision, policy } = currentPolicy(installation);
  const text = await within(5 * SECOND, () => ledger.kv.get(POLICY_KEY)).catch(() => undefined);
  if (text === undefined) return unseen("published", "KV could not be read. Try again shortly.");
  const found = readablePublished(text);
  if (found?.revision === revision && isSame(found.policy, policy))
    return ok("published", `Revision ${revision} is saved and published.`);
  if (platform.now() - ledger.history.lastSavedAt() < SPREADS_IN_MS)
    return unseen("published", `Revision ${revision} has only just been saved.`);
  return failed(
    "published",
    `KV does not have revision ${revision}. The next cron run publishes it again. If this lasts, check the Worker's KV binding.`,
  );
}

function checkArrivals({ ledger, platform }: Installation): Check {
  const { directAt, forwardedHosts } = ledger.facts.arrivals;
  if (forwardedHosts.length > 0)
    return unseen(
      "proxy",
      `Lately, crawlers' addresses reach ${series(forwardedHosts)} only in a forwarded header, and get 503. That is a new proxy in front, or impostors. Look at Activity.`,
    );
  return platform.now() - directAt < 7 * DAY
    ? ok("proxy", "Real crawlers have come from their own addresses this week.")
    : unseen("proxy", "No real crawler has come this week, so a proxy in front would not show.");
}
