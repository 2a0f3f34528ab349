import type { Caller } from "../admin/admin.ts";
import { Problem } from "../admin/problem.ts";
import { messageOf } from "../platform/platform.ts";
import { SECOND, within } from "../platform/time.ts";
import type { LedgerStub, News } from "./ledger.ts";
import { fetchSiteFor, withoutSignal } from "./rpc.ts";
import type { Services } from "./services.ts";

/** Long enough for the ledger to wait on a slow site, as the inspector does. */
const TIME_LIMIT_MS = 30 * SECOND;

/** Has the ledger answer an admin request. It has 30 seconds of CPU for that, where the Worker has 10 ms. */
export async function handOver(request: Request, caller: Caller, services: Services): Promise<Response> {
  const { counter, deployment } = services;
  const { response, news } = await askLedger(services, async (ledger) => {
    await counter.flush();
    return ledger.serve(withoutSignal(request), { caller, deployment }, fetchSiteFor(request, services));
  });
  takeNews(news, services);
  return new Response(response.body, response);
}

export async function askLedger<T>(
  { ledger, log }: Pick<Services, "ledger" | "log">,
  ask: (ledger: LedgerStub) => Promise<T>,
): Promise<T> {
  try {
    return await within(TIME_LIMIT_MS, () => ask(ledger()));
  } catch (error) {
    log("ledger-failed", { error: messageOf(error) });
    throw new Problem(
      "unavailable",
      "The ledger is not answering. The site is still served under the last policy. Try again shortly.",
    );
  }
}

/** Makes what the ledger has just changed live in this isolate at once. Others get it from KV. */
export function takeNews({ saved, hasNewFeeds }: News, { policies, feeds }: Services): void {
  if (saved) policies.adopt(saved);
  if (hasNewFeeds) feeds.expire();
}
