import { sourcesOf } from "../core/crawlers/catalogue.ts";
import { locationOf } from "../core/location.ts";
import { messageOf, type Tasks } from "../core/platform.ts";
import { SECOND, within } from "../core/time.ts";
import { policyFrom } from "../gate/policy-store.ts";
import { badGateway } from "../gate/refusal.ts";
import type { Services } from "../gate/services.ts";
import { type Upstream, WANTS_NO_MARKS } from "../gate/upstream.ts";
import { type Caller, Problem } from "./admin/admin.ts";
import type { LedgerCalls, Updates } from "./ledger/ledger.ts";

/** Long enough for the ledger to wait on a slow site, as the inspector does. */
const TIME_LIMIT_MS = 30 * SECOND;

/** Has the ledger answer an admin request. It has 30 seconds of CPU for that, where the Worker has 10 ms. */
export async function handOver(request: Request, caller: Caller, services: Services): Promise<Response> {
  const { counter, deployment } = services;
  const fetchSite = fetchSiteFor(services, locationOf(request.url).host);
  const { response, updates } = await askLedger(services, async (ledger) => {
    await counter.flush();
    return ledger.serve(withoutSignal(request), { caller, deployment }, fetchSite);
  });
  takeUpdates(updates, services);
  return new Response(response.body, response);
}

function ledgerOf(services: Services): LedgerCalls {
  return services.ledger() as LedgerCalls;
}

/** Throws a `Problem` if the ledger does not answer. */
export async function askLedger<T>(services: Services, ask: (ledger: LedgerCalls) => Promise<T>): Promise<T> {
  try {
    return await within(TIME_LIMIT_MS, () => ask(ledgerOf(services)));
  } catch (error) {
    services.log("ledger-failed", { error: messageOf(error) });
    throw new Problem(
      "unavailable",
      "The ledger is not answering. The site is still served under the last policy. Try again shortly.",
    );
  }
}

/** Makes what the ledger has just changed live in this isolate at once. Others get it from KV. */
function takeUpdates({ saved, hasNewFeeds }: Updates, { policies, feeds }: Services): void {
  if (saved) policies.adopt(saved);
  if (hasNewFeeds) feeds.expire();
}

/**
 * How the ledger fetches the site. RPC calls it back in the Worker's own request, since only that one reaches a
 * Route's origin and the bindings. With `redirectedFrom`, it follows a redirect, which may lead anywhere.
 */
export type FetchSite = (request: Request, redirectedFrom?: string) => Promise<Response>;

/** The Worker's end. `host` is the one that the Worker was asked for, which the cron lacks. */
export function fetchSiteFor(
  { upstream, deployment }: Pick<Services, "upstream" | "deployment">,
  host?: string,
): FetchSite {
  return async (request, from) => {
    const mayPassThroughGate = !deployment.hasOwnOrigin && locationOf(request.url).host !== host;
    const outgoing = new Request(request);
    if (mayPassThroughGate && (!host || deployment.sites.includes(new URL(request.url).origin)))
      outgoing.headers.set(
        "user-agent",
        `${request.headers.get("user-agent") ?? "crawlgate"}${WANTS_NO_MARKS}`,
      );
    if (from === undefined) return upstream.next(outgoing);
    return upstream.follow(outgoing, new URL(from)) ?? badGateway();
  };
}

/**
 * The ledger's end. On a Route, a sitemap may be on another server than `routedOrigin`, such as the `www.` one. Treating
 * each fetch as a redirect from there keeps the secret from it.
 */
export function upstreamThrough(fetchSite: FetchSite, routedOrigin: string | undefined): Upstream {
  const send: FetchSite = (request, from) =>
    fetchSite(withoutSignal(request), from).catch(() => badGateway());
  return {
    next: (request) => send(request, routedOrigin),
    follow: (request, from) => send(request, from.href),
  };
}

/** RPC cannot carry an `AbortSignal`. */
function withoutSignal(request: Request): Request {
  return new Request(request, { signal: null });
}

/** Longer than a run in which KV and every feed take their whole time limit. */
const CRON_TIME_LIMIT_MS = 90 * SECOND;

/** One cron run. The ledger does the work. If it cannot, the feeds are refreshed here, and the run still fails. */
export async function runCron(services: Services, scheduledTime: number, tasks: Tasks): Promise<void> {
  const errors: string[] = [];
  try {
    await services.counter.flush();
    const run = await within(CRON_TIME_LIMIT_MS, () =>
      ledgerOf(services).runCron(scheduledTime, services.deployment, fetchSiteFor(services)),
    );
    takeUpdates(run.updates, services);
    services.lastCron.askedAt = 0;
    errors.push(...run.errors);
  } catch (error) {
    errors.push(messageOf(error));
    await refreshFeedsHere(services, scheduledTime, tasks).catch((cause: unknown) =>
      errors.push(messageOf(cause)),
    );
  }
  if (errors.length === 0) return;
  services.log("cron-failed", { error: errors.join("; ") });
  throw new Error(errors.join("; "));
}

async function refreshFeedsHere(services: Services, scheduledTime: number, tasks: Tasks): Promise<void> {
  const policy = await policyFrom(services.policies, tasks);
  if (!policy) throw new Error("the policy cannot be read, so no feed was refreshed");
  await services.feeds.refreshDue(sourcesOf(policy.catalogue), scheduledTime);
}
