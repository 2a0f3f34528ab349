import { remember } from "../core/collections.ts";
import { Limiter } from "../core/limiter.ts";
import { nativePlatform, type Platform } from "../core/platform.ts";
import type { Credentials, Deployment } from "./config.ts";
import { type Env, goesByHostsSeen, readConfig } from "./config.ts";
import type { Batch, BatchReply } from "./counting/counter.ts";
import { Counter } from "./counting/counter.ts";
import { HomePages } from "./counting/home-pages.ts";
import { Reporter } from "./counting/report.ts";
import { FeedStore } from "./feeds/store.ts";
import type { GateParts } from "./gate.ts";
import { createOrigin } from "./origin.ts";
import type { Published } from "./policy-store.ts";
import { PolicyStore } from "./policy-store.ts";
import type { RecrawlSitemap } from "./recrawl-files.ts";
import type { Upstream } from "./upstream.ts";
import { createVerifier } from "./verifier.ts";

/** What the gate asks of the ledger. */
interface LedgerStub {
  latest(): Promise<Published>;
  count(batch: Batch, notesHosts: boolean): Promise<BatchReply>;
  recrawlSitemap: RecrawlSitemap;
  lastCronAt(): Promise<number | null>;
}

/** All that one isolate holds. */
export interface Services extends GateParts {
  readonly platform: Platform;
  readonly deployment: Deployment;
  readonly credentials: Credentials;
  readonly feeds: FeedStore;
  readonly upstream: Upstream;
  readonly policies: PolicyStore;
  readonly counter: Counter;
  readonly ledger: () => LedgerStub;
  /** What the ledger last said of the cron, so that strangers who ask cannot spend its quota. */
  readonly lastCron: { askedAt: number; at?: number | null };
}

const byEnv = new WeakMap<Env, Services>();

/** The runtime hands an isolate the same `env` with every request, and a new one when a binding changes. */
export function servicesFor(env: Env): Services {
  return remember(byEnv, env, () => createServices(env, nativePlatform));
}

export function createServices(env: Env, platform: Platform): Services {
  const { site, deployment, credentials } = readConfig(env);
  // A stub belongs to the request that made it, so each call makes its own.
  const ledger = (): LedgerStub => env.LEDGER.getByName("ledger") as LedgerStub;
  const feeds = new FeedStore(env.KV, platform);
  const policies = new PolicyStore(env.KV, () => ledger().latest(), platform);
  const limiter = new Limiter(platform.now);
  const counter = new Counter(
    (batch) => ledger().count(batch, goesByHostsSeen(deployment)),
    limiter,
    platform,
  );
  return {
    deployment,
    credentials,
    platform,
    ledger,
    lastCron: { askedAt: 0 },
    feeds,
    counter,
    log: platform.log,
    upstream: createOrigin(site, platform.log, () => policies.facts),
    recrawlSitemap: (engine, origin) => ledger().recrawlSitemap(engine, origin),
    homePages: new HomePages(counter, platform.now),
    policies,
    limiter,
    verifier: createVerifier(feeds, platform),
    reporter: new Reporter(platform, { counter, revision: () => policies.revision }),
  };
}
