import { goesByHostsSeen } from "../admin/deployment.ts";
import type { WorkerBindings } from "../api/context.ts";
import { FeedStore } from "../feeds/store.ts";
import type { GateParts } from "../gate/gate.ts";
import { createOrigin } from "../gate/origin.ts";
import { Reporter } from "../gate/report.ts";
import type { Upstream } from "../gate/upstream.ts";
import { createVerifier } from "../gate/verifier.ts";
import { nativePlatform, type Platform } from "../platform/platform.ts";
import { remember } from "../platform/remember.ts";
import { PolicyStore } from "../policy/storage/store.ts";
import { Counter } from "../traffic/counter.ts";
import { Limiter } from "../traffic/limiter.ts";
import { type Env, readConfig } from "./config.ts";
import { askLedger } from "./hand-over.ts";
import type { LedgerStub } from "./ledger.ts";

/** All that one isolate holds. */
export interface Services extends GateParts, WorkerBindings {
  readonly upstream: Upstream;
  readonly policies: PolicyStore;
  readonly counter: Counter;
  readonly ledger: () => LedgerStub;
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
    askLedger: (ask) => askLedger({ ledger, log: platform.log }, ask),
    feeds,
    counter,
    log: platform.log,
    upstream: createOrigin(site, platform.log, () => policies.facts),
    policies,
    limiter,
    verifier: createVerifier(feeds, platform),
    reporter: new Reporter(platform, { counter, revision: () => policies.revision }),
  };
}
