import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Engine } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import { messageOf, nativePlatform as platform, type Tasks } from "../../core/platform.ts";
import { MAX_TEXT_BYTES } from "../../core/policy/input/policy-text.ts";
import { TOO_LARGE } from "../../core/policy/input/validate.ts";
import { BASE, type Deployment, type Env, goesByHostsSeen, readConfig } from "../../gate/config.ts";
import type { Batch, BatchReply } from "../../gate/counting/counter.ts";
import { FeedStore } from "../../gate/feeds/store.ts";
import { createOrigin } from "../../gate/origin.ts";
import { type Published, type PublishedRevision, publishedTextOf } from "../../gate/policy-store.ts";
import { createVerifier, type Verifier } from "../../gate/verifier.ts";
import { type Admin, type Installation, Problem } from "../admin/admin.ts";
import { recrawlSitemap } from "../admin/recrawl.ts";
import { judgeHomePage } from "../admin/site-watch.ts";
import { NO_SITE, sitesOf } from "../admin/typed-url.ts";
import { runUpkeep } from "../admin/upkeep.ts";
import { announce } from "../admin/webhook.ts";
import { adminRoutes } from "../api/admin-routes.ts";
import { type AdminEnv, answerProblems } from "../api/answers.ts";
import { requireFormToken } from "../api/site-scripts.ts";
import { pages } from "../dashboard/dashboard.tsx";
import { showProblem } from "../dashboard/pages/problem.tsx";
import { type FetchSite, fetchSiteFor, upstreamThrough } from "../hand-over.ts";
import { Intake } from "./intake.ts";
import type { Session } from "./sessions.ts";
import type { FactStore } from "./site-facts.ts";
import { LedgerStores } from "./stores.ts";

/** What a call changed that the calling isolate holds a copy of. */
export type Updates = Readonly<{ saved?: PublishedRevision; hasNewFeeds: boolean }>;

/** Built on first use, since most calls only bring counts. */
let app: Hono<AdminEnv> | undefined;

/**
 * The one writer of the policy and the feeds, the keeper of history and traffic, and where the admin API, the
 * dashboard and the cron's work run. There is one instance.
 */
export class LedgerCalls {
  readonly #env: Env;
  readonly #tasks: Tasks;
  readonly #ledger: LedgerStores;
  readonly #intake: Intake;
  readonly #feeds: FeedStore;
  readonly #verifier: Verifier;

  constructor(state: DurableObjectState, env: Env) {
    this.#env = env;
    this.#tasks = state;
    this.#ledger = new LedgerStores(state.storage, env.KV, platform);
    this.#intake = new Intake(this.#ledger);
    this.#feeds = new FeedStore(this.#ledger.feedRecord, platform);
    this.#verifier = createVerifier(this.#feeds, platform);
  }

  /** Answers a request to the admin API or the dashboard, whose credential the Worker has checked. */
  async serve(
    request: Request,
    { caller, deployment }: Pick<Admin, "caller" | "deployment">,
    fetchSite: FetchSite,
  ): Promise<{ response: Response; updates: Updates }> {
    // Where KV cannot be read, pages are still shown. A save asks again, and is refused.
    await this.#ledger.publisher.adoptIfNew().catch(() => {});
    await orLog(this.#ledger.cron.noteCall());
    const { host } = locationOf(request.url);
    if (goesByHostsSeen(deployment) && host !== deployment.adminHost)
      await this.#learn((facts) => facts.noteHost(host));
    const updates = this.#watch();
    const openedAt = new URL(request.url).origin;
    const installation = this.#installation(deployment, fetchSite, openedAt);
    const admin: Admin = { ...installation, caller, verifier: this.#verifier };
    app ??= createLedgerApp();
    const response = await app.fetch(request, admin);
    const changed = updates();
    const isNewOrigin = sitesOf(admin).includes(openedAt) && this.#ledger.openedAt.read() !== openedAt;
    if (isNewOrigin && request.method !== "GET" && response.status < 400)
      this.#ledger.openedAt.write(openedAt);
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
    await orLog(this.#ledger.cron.noteRun());
    const errors = await runUpkeep(this.#installation(deployment, fetchSite), scheduledTime);
    return { errors, updates: updates() };
  }

  /** Only for a search engine that the Worker has verified. */
  async recrawlSitemap(engine: Engine, origin: string): Promise<string> {
    this.#ledger.usage.ledgerRequests++;
    return recrawlSitemap({ ledger: this.#ledger, platform }, engine, origin);
  }

  /** For an isolate that cannot read KV. */
  async latest(): Promise<Published> {
    this.#ledger.usage.ledgerRequests++;
    return this.#ledger.publisher.latest;
  }

  async lastCronAt(): Promise<number | null> {
    this.#ledger.usage.ledgerRequests++;
    await orLog(this.#ledger.cron.noteCall());
    return this.#ledger.cron.lastAt;
  }

  async count(batch: Batch, notesHosts: boolean): Promise<BatchReply> {
    this.#ledger.usage.ledgerRequests++;
    const learning = this.#learn((facts) => {
      for (const [host] of notesHosts ? batch.tally.hosts : []) facts.noteHost(host);
      for (const [host, arrivals] of batch.arrivals) facts.noteArrivals(host, arrivals);
    });
    const reply = this.#intake.take(batch);
    const judging = (batch.homePages ?? []).map((page) => judgeHomePage(this.#ledger, page));
    await Promise.all([learning, ...judging.map(orLog), orLog(this.#ledger.cron.noteCall())]);
    return reply;
  }

  /** Gives nothing if the session has been signed out. */
  async formTokenOf(session: Session): Promise<string | undefined> {
    this.#ledger.usage.ledgerRequests++;
    return this.#ledger.sessions.formTokenOf(session);
  }

  async endSession(session: Session): Promise<void> {
    this.#ledger.usage.ledgerRequests++;
    this.#ledger.sessions.end(session);
  }

  alarm(): Promise<void> {
    const { alarm, publisher, cron } = this.#ledger;
    return alarm.ring({
      publish: () => publisher.attempt(),
      upkeep: () => cron.standIn(() => this.#doCronsWork()),
    });
  }

  /** No Worker has called, so the variables are this object's own copy. */
  async #doCronsWork(): Promise<void> {
    const { site, deployment } = readConfig(this.#env);
    const upstream = createOrigin(site, platform.log, () => this.#ledger.facts.current ?? {});
    const installation = this.#installation(deployment, fetchSiteFor({ upstream, deployment }));
    const errors = await runUpkeep(installation, platform.now());
    if (errors.length > 0) platform.log("cron-failed", { error: errors.join("; ") });
  }

  /** The cron publishes whatever KV lacks. */
  #learn(work: (facts: FactStore) => void): Promise<void> {
    return orLog(this.#ledger.publisher.learning(work));
  }

  /** Begins a call of the cron or an owner. */
  #installation(
    deployment: Deployment,
    fetchSite: FetchSite,
    openedAt = this.#ledger.openedAt.read() ?? deployment.sites[0] ?? NO_SITE,
  ): Installation {
    this.#ledger.usage.ledgerRequests++;
    const upstream = upstreamThrough(fetchSite, deployment.hasOwnOrigin ? undefined : openedAt);
    return {
      platform,
      ledger: this.#ledger,
      feeds: this.#feeds,
      deployment,
      tasks: this.#tasks,
      openedAt,
      upstream,
    };
  }

  /** Gives a function that says what has changed since this call. */
  #watch(): () => Updates {
    const { history, feedRecord, publisher } = this.#ledger;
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

/** For work beside a call, whose failure must not fail that call. */
function orLog(work: Promise<void>): Promise<void> {
  return work.catch((error: unknown) => platform.log("ledger-failed", { error: messageOf(error) }));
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
