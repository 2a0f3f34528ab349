import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Engine } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import type { Tasks } from "../../core/platform.ts";
import { messageOf, nativePlatform as platform } from "../../core/platform.ts";
import { MAX_TEXT_BYTES } from "../../core/policy/input/policy-text.ts";
import { TOO_LARGE } from "../../core/policy/input/validate.ts";
import type { Env } from "../../gate/config.ts";
import { BASE, type Deployment, goesByHostsSeen, readConfig } from "../../gate/config.ts";
import type { Batch, BatchReply } from "../../gate/counting/counter.ts";
import { FeedStore } from "../../gate/feeds/store.ts";
import { createOrigin } from "../../gate/origin.ts";
import { type Published, type PublishedRevision, publishedTextOf } from "../../gate/policy-store.ts";
import { createVerifier, type Verifier } from "../../gate/verifier.ts";
import type { Admin, Installation } from "../admin/admin.ts";
import { Problem } from "../admin/admin.ts";
import { recrawlSitemap } from "../admin/recrawl.ts";
import { judgeHomePage } from "../admin/site-watch.ts";
import { NO_SITE, sitesOf } from "../admin/typed-url.ts";
import { runUpkeep } from "../admin/upkeep.ts";
import { announce } from "../admin/webhook.ts";
import { adminRoutes } from "../api/admin-routes.ts";
import type { AdminEnv } from "../api/answers.ts";
import { answerProblems } from "../api/answers.ts";
import { requireFormToken } from "../api/site-scripts.ts";
import { pages } from "../dashboard/dashboard.tsx";
import { showProblem } from "../dashboard/pages/problem.tsx";
import { type FetchSite, fetchSiteFor, upstreamThrough } from "../hand-over.ts";
import { Intake } from "./intake.ts";
import type { Session } from "./sessions.ts";
import type { FactStore } from "./site-facts.ts";
import type { LedgerStores } from "./stores.ts";
import { openLedger } from "./stores.ts";

/** What a call changed that the calling isolate holds a copy of. */
export type Updates = Readonly<{
  saved?: PublishedRevision;
  hasNewFeeds: boolean;
}>;

/** Built on first use, since most calls only bring counts. */
let app: Hono<AdminEnv> | undefined;

/**
 * The one writer of the policy and the feeds, the keeper of history and traffic, and where the admin API, the
 * dashboard and the cron's work run. There is one instance.
 */
export class LedgerCalls {
  readonly #env: Env;
  readonly #tasks: Tasks;
  readonly #stores: LedgerStores;
  readonly #intake: Intake;
  readonly #feeds: FeedStore;
  readonly #verifier: Verifier;

  constructor(state: DurableObjectState, env: Env) {
    this.#env = env;
    this.#tasks = state;
    this.#stores = openLedger(state.storage, env.KV, platform);
    this.#intake = new Intake(this.#stores, platform);
    this.#feeds = new FeedStore(this.#stores.feedRecord, platform);
    this.#verifier = createVerifier(this.#feeds, platform);
  }

  /** Answers a request to the admin API or the dashboard, whose credential the Worker has checked. */
  async serve(
    request: Request,
    { caller, deployment }: Pick<Admin, "caller" | "deployment">,
    fetchSite: FetchSite,
  ): Promise<{ response: Response; updates: Updates }> {
    // Where KV cannot be read, pages are still shown. A save asks again, and is refused.
    await this.#stores.publisher.adoptIfNew().catch(() => {});
    await this.#orLog(this.#stores.cron.noteCall());
    const { host } = locationOf(request.url);
    if (goesByHostsSeen(deployment) && host !== deployment.adminHost)
      await this.#learn((facts) => facts.noteHost(host));
    const updates = this.#watch();
    const openedAt = new URL(request.url).origin;
    const admin: Admin = {
      ...this.#installation(deployment, fetchSite, openedAt),
      caller,
      verifier: this.#verifier,
    };
    app ??= createLedgerApp();
    const response = await app.fetch(request, admin);
    const changed = updates();
    const isNewOrigin = sitesOf(admin).includes(openedAt) && this.#stores.openedAt.read() !== openedAt;
    if (isNewOrigin && request.method !== "GET" && response.status < 400)
      this.#stores.openedAt.write(openedAt);
    if (changed.saved) this.#tasks.waitUntil(announce(admin));
    return { response, updates: changed };
  }

  /** A failure of the work is returned, so that a rejection always means that the ledger itself failed. */
  async runCron(
    scheduledTime: number,
    deployment: Deployment,
    fetchSite: FetchSite,
  ): Promise<{ errors: string[]; updates: Updates }> {
    const updates = this.#watch();
    await this.#orLog(this.#stores.cron.noteRun());
    return {
      errors: await runUpkeep(this.#installation(deployment, fetchSite), scheduledTime),
      updates: updates(),
    };
  }

  /** Only for a search engine that the Worker has verified. */
  async recrawlSitemap(engine: Engine, origin: string): Promise<string> {
    this.#stores.usage.add("ledgerRequests");
    return recrawlSitemap({ ledger: this.#stores, platform }, engine, new URL(origin));
  }

  /** For an isolate that cannot read KV. */
  async latest(): Promise<Published> {
    this.#stores.usage.add("ledgerRequests");
    return this.#stores.publisher.latest;
  }

  async lastCronAt(): Promise<number | null> {
    this.#stores.usage.add("ledgerRequests");
    await this.#orLog(this.#stores.cron.noteCall());
    return this.#stores.cron.lastAt;
  }

  async count(batch: Batch, notesHosts: boolean): Promise<BatchReply> {
    this.#stores.usage.add("ledgerRequests");
    const learning = this.#learn((facts) => {
      for (const [host] of notesHosts ? batch.tally.hosts : []) facts.noteHost(host);
      for (const [host, arrivals] of batch.arrivals) facts.noteArrivals(host, arrivals);
    });
    const reply = this.#intake.take(batch);
    const judging = (batch.homePages ?? []).map((page) => judgeHomePage(this.#stores, page));
    await Promise.all([
      learning,
      ...[...judging, this.#stores.cron.noteCall()].map((work) => this.#orLog(work)),
    ]);
    return reply;
  }

  /** Gives nothing if the session has been signed out. */
  async formTokenOf(session: Session): Promise<string | undefined> {
    this.#stores.usage.add("ledgerRequests");
    return this.#stores.sessions.formTokenOf(session);
  }

  async endSession(session: Session): Promise<void> {
    this.#stores.usage.add("ledgerRequests");
    this.#stores.sessions.end(session);
  }

  alarm(): Promise<void> {
    const { alarm, publisher, cron } = this.#stores;
    return alarm.ring({
      publish: () => publisher.attempt(),
      upkeep: () => cron.standIn(() => this.#doCronsWork()),
    });
  }

  /** No Worker has called, so the variables are this object's own copy. */
  async #doCronsWork(): Promise<void> {
    const { site, deployment } = readConfig(this.#env);
    const upstream = createOrigin(site, platform.log, () => this.#stores.facts.current ?? {});
    const errors = await runUpkeep(
      this.#installation(deployment, fetchSiteFor({ upstream, deployment })),
      platform.now(),
    );
    if (errors.length > 0) platform.log("cron-failed", { error: errors.join("; ") });
  }

  /** The cron publishes whatever KV lacks. */
  #learn(work: (facts: FactStore) => void): Promise<void> {
    return this.#orLog(this.#stores.publisher.learning(work));
  }

  /** For work beside a call, whose failure must not fail that call. */
  #orLog(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => platform.log("ledger-failed", { error: messageOf(error) }));
  }

  /** Begins a call of the cron or an owner. */
  #installation(
    deployment: Deployment,
    fetchSite: FetchSite,
    openedAt = this.#stores.openedAt.read() ?? deployment.sites[0] ?? NO_SITE,
  ): Installation {
    this.#stores.usage.add("ledgerRequests");
    const upstream = upstreamThrough(fetchSite, deployment.hasOwnOrigin ? undefined : openedAt);
    return {
      platform,
      ledger: this.#stores,
      feeds: this.#feeds,
      deployment,
      tasks: this.#tasks,
      openedAt,
      upstream,
    };
  }

  /** Gives a function that says what has changed since this call. */
  #watch(): () => Updates {
    const { history, feedRecord, publisher } = this.#stores;
    const [revision, writes] = [history.latestNumber(), feedRecord.writes];
    return () => {
      const latest = history.latestNumber() > revision ? publisher.latest : undefined;
      return {
        saved: latest && { revision: latest.revision, text: publishedTextOf(latest), facts: latest.facts },
        hasNewFeeds: feedRecord.writes > writes,
      };
    };
  }
}

/** A form may carry a whole policy, with each byte escaped as three. */
const MAX_BODY_BYTES = 3 * MAX_TEXT_BYTES;

/** The ledger's part of /_crawlgate: the admin API and the dashboard. */
export function createLedgerApp(): Hono<AdminEnv> {
  const tooLarge = (): never => {
    throw new Problem("too-large", TOO_LARGE);
  };
  const app = new Hono<AdminEnv>({ strict: false });
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: tooLarge }), requireFormToken);
  app.route(`${BASE}/api`, adminRoutes);
  app.route(BASE, pages);
  answerProblems(app, showProblem);
  return app;
}
