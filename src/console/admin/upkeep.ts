import { sourcesOf } from "../../core/crawlers/catalogue.ts";
import { messageOf } from "../../core/platform.ts";
import { repair } from "../ledger/publisher.ts";
import type { Installation } from "./admin.ts";
import { submitToIndexNow } from "./index-now.ts";
import { newlyFinished } from "./progress.ts";
import { rereadSitemaps } from "./sitemaps.ts";
import { announce } from "./webhook.ts";

/** The work of one cron run. A job that fails does not stop the others, and the failures are returned. */
export async function runUpkeep(installation: Installation, scheduledTime: number): Promise<string[]> {
  const { ledger, feeds } = installation;
  const jobs = [
    // First, since the policy that this may adopt says where feeds have moved to, and which are the owner's own.
    () => repair(ledger.kv, ledger.publisher),
    async () => {
      await feeds.refreshDue(sourcesOf(ledger.history.compiled().catalogue), scheduledTime);
      await repair(ledger.kv, ledger.feedRecord);
    },
    () => {
      for (const store of [ledger.traffic, ledger.activity, ledger.robots]) store.expire();
    },
    () => announce(installation, newlyFinished(installation)),
    () => submitToIndexNow(installation),
    () => rereadSitemaps(installation),
  ];
  const errors = new Set<string>();
  for (const job of jobs) {
    try {
      await job();
    } catch (error) {
      errors.add(messageOf(error));
    }
  }
  return [...errors];
}
