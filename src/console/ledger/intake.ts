import type { Crawler } from "../../core/crawlers/crawler.ts";
import { addsKnownUrls, fetchesForAPerson } from "../../core/known-url.ts";
import type { AllowanceUse } from "../../core/limiter.ts";
import { messageOf } from "../../core/platform.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import type { Batch, BatchReply, CrawlerFetch } from "../../gate/counting/counter.ts";
import {
  type DisallowedLine,
  MAX_LISTED,
  NO_TALLY,
  rankingOf,
  recordNameOf,
  sumByName,
  type Tally,
} from "../../gate/counting/tally.ts";
import { createDisallowedCheck } from "./disallowed.ts";
import { FREE_QUOTAS, Store } from "./storage.ts";

/** Batches gather in memory and are saved this often, so the rows written in a day do not depend on the traffic. */
const SAVE_AFTER_MS = 10 * SECOND;
/** A fraction of what one object can take. Past it, isolates are asked to send less often. */
const BATCHES_PER_SAVE = 500;
const MAX_ACCUSED = 2000;
export const MAX_PATH_LENGTH = 200;

interface Judged extends CrawlerFetch {
  readonly by: Crawler;
  /** The line of robots.txt that it went against, if any. */
  readonly against: string | undefined;
}

/** Takes the isolates' batches, and hands each part to the store that keeps it. */
export class Intake extends Store {
  /** What all isolates have given out of each rate limit. It lives in memory, since a minute is all that counts. */
  #allowances: readonly AllowanceUse[] = [];
  /** The disallowed fetches of the last moments, which another isolate's batch may yet excuse. */
  #accused: Judged[] = [];
  #batchesUnsaved = 0;
  #batchesLastSaved = 0;

  take({ tally, activity: rows, fetches, allowances, requests = 0 }: Batch): BatchReply {
    const { traffic, activity, urls, usage } = this.ledger;
    usage.workerRequests += requests;
    // A pending timer also keeps the object from hibernating, which would lose what is unsaved.
    if (this.#batchesUnsaved++ === 0) setTimeout(() => this.#save(), SAVE_AFTER_MS);
    traffic.add(tally);
    activity.add(rows);
    if (fetches.length > 0) {
      const judged = this.#judge(fetches);
      traffic.add(tallyOf(judged));
      urls.add(judged.flatMap(asKnownUrl));
      if (urls.needsSaving) this.#trySaving(() => urls.save());
      if (judged.length < fetches.length) this.#withdrawExcused();
      const since = this.now() - MINUTE;
      this.#accused = [...this.#accused, ...judged]
        .filter(({ against, at }) => against && at > since)
        .slice(-MAX_ACCUSED);
    }
    return { exhausted: this.#exhaustedAfter(allowances), pauseMs: this.#pauseMs() };
  }

  /** In order, since what a crawler may fetch depends on the robots.txt that it had read by then. */
  #judge(fetches: Batch["fetches"]): Judged[] {
    const { history, robots } = this.ledger;
    const { crawlers } = history.compiled().catalogue;
    const disallowingLine = createDisallowedCheck(this.ledger);
    return fetches.flatMap((fetch): Judged[] => {
      const by = crawlers.get(fetch.crawler);
      if ("target" in fetch) return by ? [{ ...fetch, by, against: disallowingLine(by, fetch) }] : [];
      robots.add({ ...fetch, crawler: recordNameOf(fetch) });
      return [];
    });
  }

  /** A crawler may read in one isolate that a line has gone, and fetch in another whose batch arrives first. */
  #withdrawExcused(): void {
    const disallowingLine = createDisallowedCheck(this.ledger);
    const excused = new Set(
      this.#accused.filter((fetch) => {
        const newestVersion = this.ledger.robots.of(fetch.host).versions.at(-1) ?? 0;
        const hadJustChanged = newestVersion <= fetch.at && fetch.at - newestVersion < MINUTE;
        return hadJustChanged && !disallowingLine(fetch.by, fetch);
      }),
    );
    this.ledger.traffic.add({ ...NO_TALLY, ...disallowedIn([...excused], -1) });
    this.#accused = this.#accused.filter((fetch) => !excused.has(fetch));
  }

  /** Gives the allowances that are used up, each until enough of its isolates' minutes have ended. */
  #exhaustedAfter(uses: readonly AllowanceUse[]): BatchReply["exhausted"] {
    this.#allowances = [...this.#allowances, ...uses].filter(({ endsAt }) => endsAt > this.now());
    const byKey = this.#allowances.map((use) => [use.key, use] as const);
    return sumByName(byKey, exhaustedUntil).filter(([, until]) => until > 0);
  }

  #pauseMs(): number {
    const load = Math.max(this.#batchesUnsaved, this.#batchesLastSaved) / BATCHES_PER_SAVE;
    const isQuotaNear = this.ledger.usage.ledgerRequests > 0.9 * FREE_QUOTAS.ledgerRequests;
    return Math.max(load > 1 ? 2 * load * SAVE_AFTER_MS : 0, isQuotaNear ? MINUTE : 0);
  }

  /** About six rows. */
  #save(): void {
    [this.#batchesLastSaved, this.#batchesUnsaved] = [this.#batchesUnsaved, 0];
    const { traffic, activity, urls, robots } = this.ledger;
    for (const store of [traffic, activity, urls, robots]) this.#trySaving(() => store.save());
    this.#trySaving(() => this.ledger.saveUsage());
  }

  /** A store that fails keeps what it has for the next save. */
  #trySaving(save: () => void): void {
    try {
      save();
    } catch (error) {
      this.ledger.platform.log("traffic-lost", { error: messageOf(error) });
    }
  }
}

function asKnownUrl({ by, against: _, isOnlyClaimed, ...fetch }: Judged): CrawlerFetch[] {
  return addsKnownUrls(by) && !isOnlyClaimed && (fetch.answer || [304, 403, 429].includes(fetch.status))
    ? [fetch]
    : [];
}

function tallyOf(fetches: readonly Judged[]): Tally {
  const pathOf = ({ host, target }: Judged): string => clip(host + target.split("?", 1)[0], MAX_PATH_LENGTH);
  const served = fetches.filter(
    ({ answer, by, isOnlyClaimed }) => answer && !isOnlyClaimed && !fetchesForAPerson(by),
  );
  return {
    ...disallowedIn(fetches, 1),
    paths: rankingOf(served.map(pathOf), MAX_LISTED.paths),
    hosts: [],
    pathsByCrawler: sumByName(
      served.map((fetch) => [fetch.crawler, pathOf(fetch)]),
      (paths) => rankingOf(paths, MAX_LISTED.pathsOfCrawler),
    ),
  };
}

/** With `requests` of -1, it takes back what the same fetches added. */
function disallowedIn(
  fetches: readonly Judged[],
  requests: 1 | -1,
): Pick<Tally, "crawlers" | "disallowedByCrawler"> {
  const accused = fetches.filter(({ against }) => against);
  const lineOf = ({ host, target, by, against = "" }: Judged): DisallowedLine => {
    const samples = fetchesForAPerson(by) ? [] : [clip(target, MAX_PATH_LENGTH)];
    return { host, line: clip(against, MAX_PATH_LENGTH), requests, samples };
  };
  return {
    crawlers: accused.map(({ crawler, isOnlyClaimed }) => [
      crawler,
      { [isOnlyClaimed ? "disallowedClaims" : "disallowed"]: requests },
    ]),
    disallowedByCrawler: accused.map((fetch) => [recordNameOf(fetch), [lineOf(fetch)]]),
  };
}

function exhaustedUntil(uses: AllowanceUse[]): number {
  let used = 0;
  for (const use of uses.sort((a, b) => b.endsAt - a.endsAt)) {
    used += use.used;
    if (used >= use.perMinute) return use.endsAt;
  }
  return 0;
}
