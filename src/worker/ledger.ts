import type { DurableObject } from "cloudflare:workers";
import type { Hono } from "hono";
import type { Admin, Installation } from "../admin/admin.ts";
import { announce } from "../admin/alerts/webhook.ts";
import type { Deployment } from "../admin/deployment.ts";
import { goesByHostsSeen } from "../admin/deployment.ts";
import { runUpkeep } from "../admin/upkeep.ts";
import type { AdminEnv } from "../api/context.ts";
import { FeedStore } from "../feeds/store.ts";
import { locationOf } from "../gate/location.ts";
import { createVerifier, type Verifier } from "../gate/verifier.ts";
import { Intake } from "../ledger/intake.ts";
import type { Session } from "../ledger/sessions.ts";
import type { FactStore } from "../ledger/site-facts.ts";
import { type KeyValueStore, messageOf, nativePlatform as platform } from "../platform/platform.ts";
import type { Published } from "../policy/storage/published.ts";
import { type PublishedRevision, publishedTextOf } from "../policy/storage/published.ts";
import type { Batch, BatchReply } from "../traffic/batch.ts";
import { LedgerOfFirstRelease } from "./first-release.ts";
import { createLedgerApp } from "./ledger-app.ts";
import type { FetchSite } from "./rpc.ts";
import { upstreamThrough } from "./rpc.ts";

/** What a call changed that the calling isolate holds a copy of. */
export interface News {
  readonly saved?: PublishedRevision;
  readonly hasNewFeeds: boolean;
}

/** Built on first use, so that an isolate which only serves the site never pays for it. */
let app: Hono<AdminEnv> | undefined;

/**
 * The one writer of the policy and the feeds, the keeper of history and traffic, and where the admin API, the
 * dashboard and the cron's work run. There is one instance.
 */
export class Ledger extends LedgerOfFirstRelease {
  readonly #intake: Intake;
  readonly #feeds: FeedStore;
  readonly #verifier: Verifier;

  constructor(state: DurableObjectState, env: { KV: KeyValueStore }) {
    super(state, env);
    this.#intake = new Intake(this.stores, platform);
    this.#feeds = new FeedStore(this.stores.feedRecord, platform);
    this.#verifier = createVerifier(this.#feeds, platform);
  }

  /** Answers a request to the admin API or the dashboard, whose credential the Worker has checked. */
  async serve(
    request: Request,
    { caller, deployment }: Pick<Admin, "caller" | "deployment">,
    fetchSite: FetchSite,
  ): Promise<{ response: Response; news: News }> {
    // Where KV cannot be read, pages are still shown. A save asks again, and is refused.
    await this.stores.publisher.adoptIfNew().catch(() => {});
    const { host } = locationOf(request.url);
    if (goesByHostsSeen(deployment) && host !== deployment.adminHost)
      await this.#learn((facts) => facts.noteHost(host));
    const news = this.#watch();
    const admin: Admin = {
      ...this.#installation(deployment),
      caller,
      openedAt: new URL(request.url).origin,
      upstream: upstreamThrough(fetchSite),
      verifier: this.#verifier,
    };
    app ??= createLedgerApp();
    const response = await app.fetch(request, admin);
    const changed = news();
    if (changed.saved) this.ctx.waitUntil(announce(admin));
    return { response, news: changed };
  }

  /** A failure of the work is returned, so that a rejection always means that the ledger itself failed. */
  async runCron(scheduledTime: number, deployment: Deployment): Promise<{ errors: string[]; news: News }> {
    const news = this.#watch();
    return { errors: await runUpkeep(this.#installation(deployment), scheduledTime), news: news() };
  }

  /** For an isolate that cannot read KV. */
  async latest(): Promise<Published> {
    this.stores.usage.add("ledgerRequests");
    return this.stores.publisher.latest;
  }

  async count(batch: Batch, notesHosts = false): Promise<BatchReply> {
    this.stores.usage.add("ledgerRequests");
    const learning = this.#learn((facts) => {
      for (const [host] of notesHosts ? batch.tally.hosts : []) facts.noteHost(host);
      for (const [host, arrivals] of batch.arrivals ?? []) facts.noteArrivals(host, arrivals);
    });
    const reply = this.#intake.take(batch);
    await learning;
    return reply;
  }

  /** Gives nothing if the session has been signed out. */
  async formTokenOf(session: Session): Promise<string | undefined> {
    this.stores.usage.add("ledgerRequests");
    return this.stores.sessions.formTokenOf(session);
  }

  async endSession(session: Session): Promise<void> {
    this.stores.usage.add("ledgerRequests");
    this.stores.sessions.end(session);
  }

  override alarm(): Promise<void> {
    return this.stores.publisher.attempt();
  }

  /** A failure here must not fail the call. The cron publishes whatever KV lacks. */
  #learn(work: (facts: FactStore) => void): Promise<void> {
    return this.stores.publisher.learning(work).catch((error: unknown) => {
      platform.log("ledger-failed", { error: messageOf(error) });
    });
  }

  /** Begins a call of the cron or an owner. */
  #installation(deployment: Deployment): Installation {
    this.stores.usage.add("ledgerRequests");
    return { platform, ledger: this.stores, feeds: this.#feeds, deployment, tasks: this.ctx };
  }

  /** Gives a function that says what has changed since this call. */
  #watch(): () => News {
    const { history, feedRecord, publisher } = this.stores;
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

/** The ledger as its callers see it. */
export type LedgerStub = Omit<Ledger, keyof DurableObject>;
