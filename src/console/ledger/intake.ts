import type { Crawler } from "../../core/crawlers/crawler.ts";
import { addsKnownUrls, fetchesForAPerson } from "../../core/known-url.ts";
import type { AllowanceUse } from "../../core/limiter.ts";
import { pathOf } from "../../core/location.ts";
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

/** `against` is the line of robots.txt that the fetch went against, if any. */
type Judged = Readonly<{ fetch: CrawlerFetch; by: Crawler; against: string | undefined }>;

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
      urls.add(judged.filter(makesUrlKnown).map(({ fetch }) => fetch));
      if (urls.needsSaving) this.#trySaving(() => urls.save());
      if (judged.length < fetches.length) this.#withdrawExcused();
      const since = this.now() - MINUTE;
      this.#accused = [...this.#accused, ...judged]
        .filter(({ against, fetch }) => against && fetch.at > since)
        .slice(-MAX_ACCUSED);
    }
    return { exhausted: this.#exhaustedAfter(allowances), pauseMs: this.#pauseMs() };
  }

  /** In order, since what a crawler may fetch depends on the robots.txt that it had read by then. */
  #judge(fetches: Batch["fetches"]): Judged[] {
    const { history, robots } = this.ledger;
    const { crawlers } = history.compiled().catalogue;
    const disallowingLine = createDisallowedCheck(this.ledger);
    const judged: Judged[] = [];
    for (const fetch of fetches) {
      const by = crawlers.get(fetch.crawler);
      if (!("target" in fetch)) robots.add({ ...fetch, crawler: recordNameOf(fetch) });
      else if (by) judged.push({ fetch, by, against: disallowingLine(by, fetch) });
    }
    return judged;
  }

  /** A crawler may read in one isolate that a line has gone, and fetch in another whose batch arrives first. */
  #withdrawExcused(): void {
    const disallowingLine = createDisallowedCheck(this.ledger);
    const excused = new Set(
      this.#accused.filter(({ fetch, by }) => {
        const newestVersion = this.ledger.robots.of(fetch.host).versions.at(-1) ?? 0;
        const hadJustChanged = newestVersion <= fetch.at && fetch.at - newestVersion < MINUTE;
        return hadJustChanged && !disallowingLine(by, fetch);
      }),
    );
    this.ledger.traffic.add({ ...NO_TALLY, ...disallowedIn([...excused], -1) });
    this.#accused = this.#accused.filter((each) => !excused.has(each));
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

function makesUrlKnown({ by, fetch: { answer, status, isOnlyClaimed } }: Judged): boolean {
  return addsKnownUrls(by) && !isOnlyClaimed && (answer !== undefined || [304, 403, 429].includes(status));
}

function tallyOf(judged: readonly Judged[]): Tally {
  const served = judged
    .filter(({ by, fetch }) => fetch.answer && !fetch.isOnlyClaimed && !fetchesForAPerson(by))
    .map(({ fetch }) => [fetch.crawler, clip(fetch.host + pathOf(fetch), MAX_PATH_LENGTH)] as const);
  const paths = served.map(([, path]) => path);
  return {
    ...disallowedIn(judged, 1),
    hosts: [],
    paths: rankingOf(paths, MAX_LISTED.paths),
    pathsByCrawler: sumByName(served, (own) => rankingOf(own, MAX_LISTED.pathsOfCrawler)),
  };
}

/** With `requests` of -1, it takes back what the same fetches added. */
function disallowedIn(
  judged: readonly Judged[],
  requests: 1 | -1,
): Pick<Tally, "crawlers" | "disallowedByCrawler"> {
  const accused = judged.filter(({ against }) => against);
  const lineOf = ({ fetch: { host, target }, by, against = "" }: Judged): DisallowedLine => {
    const samples = fetchesForAPerson(by) ? [] : [clip(target, MAX_PATH_LENGTH)];
    return { host, line: clip(against, MAX_PATH_LENGTH), requests, samples };
  };
  return {
    crawlers: accused.map(({ fetch: { crawler, isOnlyClaimed } }) => [
      crawler,
      { [isOnlyClaimed ? "disallowedClaims" : "disallowed"]: requests },
    ]),
    disallowedByCrawler: accused.map((each) => [recordNameOf(each.fetch), [lineOf(each)]]),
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
