import type { MiddlewareHandler } from "hono";
import { isObject, remember } from "./core/collections.ts";
import { sourcesOf } from "./core/crawlers/catalogue.ts";
import type { Purpose } from "./core/crawlers/crawler.ts";
import { Limiter } from "./core/limiter.ts";
import { isSameSite } from "./core/location.ts";
import { type KeyValueStore, nativePlatform, type Tasks } from "./core/platform.ts";
import { CompiledPolicy } from "./core/policy/compile.ts";
import { validatePolicy } from "./core/policy/input/validate.ts";
import { DEFAULT_POLICY, type Policy } from "./core/policy/policy.ts";
import type { Verdict } from "./core/verify/verdict.ts";
import { Reporter } from "./gate/counting/report.ts";
import { FeedStore } from "./gate/feeds/store.ts";
import { type GateParts, passThroughGate } from "./gate/gate.ts";
import { PolicyInCode } from "./gate/policy-in-code.ts";
import { badGateway } from "./gate/refusal.ts";
import type { Upstream } from "./gate/upstream.ts";
import { type AnyCrawlerId, recordVerdict } from "./gate/verified-crawler.ts";
import { createVerifier } from "./gate/verifier.ts";

export type CrawlgateOptions = Readonly<{
  /** A policy, such as an imported `policy.json`. It is checked once, and a bad one throws. */
  policy?: Policy | object;
  /** The name of the KV binding that holds the feeds. The default is `KV`. */
  kv?: string;
}>;

/** What handlers get from `c.get("crawlgate")`. It is for logs and analytics: to show a crawler more, ask `isVerifiedCrawler`. */
export type CrawlgateVerdict =
  | { readonly verdict: "visitor"; readonly crawler: null; readonly purpose: null }
  | {
      readonly verdict: "verified" | "unverified" | "spoofed";
      readonly crawler: AnyCrawlerId;
      readonly purpose: Purpose;
    };

declare module "hono" {
  interface ContextVariableMap {
    crawlgate: CrawlgateVerdict;
  }
}

const VISITOR: CrawlgateVerdict = { verdict: "visitor", crawler: null, purpose: null };

function summaryOf({ kind, crawler }: Verdict): CrawlgateVerdict {
  return { verdict: kind, crawler: crawler.id, purpose: crawler.purpose };
}

/**
 * Verifies crawlers, refuses impostors, marks responses and merges robots.txt for a Hono app on Workers.
 *
 * @example
 * app.use(crawlgate({ policy: { version: 1, rules: [{ types: ["pdf"], directives: ["noindex"] }] } }));
 * app.get("/", (c) => c.text(`Hello, ${c.get("crawlgate").crawler ?? "visitor"}`));
 */
export function crawlgate({ policy, kv = "KV" }: CrawlgateOptions = {}): MiddlewareHandler {
  const compiled = compile(policy);
  const reporter = new Reporter(nativePlatform);
  const limiter = new Limiter(nativePlatform.now);
  const partsByStore = new WeakMap<KeyValueStore, GateParts>();

  return async function crawlgate(c, next) {
    const store = bindingIn(c.env, kv);
    const parts = remember(partsByStore, store, () => ({
      policies: new PolicyInCode(compiled, store, nativePlatform.now),
      limiter,
      reporter,
      verifier: createVerifier(feedsIn(store), nativePlatform),
      log: nativePlatform.log,
    }));

    const upstream: Upstream = {
      isAskedOnce: true,
      next: async (request, verdict) => {
        c.set("crawlgate", verdict ? summaryOf(verdict) : VISITOR);
        if (verdict) recordVerdict(c, verdict, compiled.catalogue);
        c.req.raw = request;
        await next();
        return c.res;
      },
      // Hono runs the rest of the app once for a request, and a Worker cannot fetch from itself.
      follow: (request, from) =>
        isSameSite(new URL(request.url), from) ? undefined : fetch(request).catch(() => badGateway()),
    };
    // Outside a Worker, as in `app.request()`, there is no execution context and nothing to keep alive.
    const tasks: Tasks = {
      waitUntil: (work) => {
        try {
          c.executionCtx.waitUntil(work);
        } catch {}
      },
    };
    const response = await passThroughGate(c.req.raw, upstream, parts, tasks);
    if (!c.finalized) return response;
    if (response === c.res) return;
    // Assigning over a response would merge the two sets of headers, and lose lines of X-Robots-Tag.
    c.res = undefined;
    c.res = response;
  };
}

/**
 * Keeps the crawlers' address feeds current. Call it from a cron trigger that runs every five minutes.
 *
 * @example
 * export default { fetch: app.fetch, scheduled: (controller, env) => refreshFeeds(controller, env, { policy }) };
 */
export async function refreshFeeds(
  controller: { readonly scheduledTime: number },
  env: object,
  { policy, kv = "KV" }: CrawlgateOptions = {},
): Promise<void> {
  const [compiled, store] = [compile(policy), bindingIn(env, kv)];
  await feedsIn(store).refreshDue(sourcesOf(compiled.catalogue), controller.scheduledTime);
  await new PolicyInCode(compiled, store, nativePlatform.now).noteChanges();
}

const compiledPolicies = new WeakMap<object, CompiledPolicy>();

/** The cron is given the policy that start-up has already checked, and has no CPU to spare for doing so again. */
function compile(input: object = DEFAULT_POLICY): CompiledPolicy {
  const compiled = compiledPolicies.get(input) ?? new CompiledPolicy(validated(input));
  compiledPolicies.set(input, compiled);
  return compiled;
}

function validated(input: unknown): Policy {
  const { policy, issues } = validatePolicy(input);
  // Only the ledger knows which URLs have changed.
  if (policy) return { ...policy, recrawl: undefined };
  throw new Error(
    `crawlgate: the policy is not valid.\n${issues.map(({ path, message }) => `  ${path}: ${message}`).join("\n")}`,
  );
}

const stores = new WeakMap<KeyValueStore, FeedStore>();

/** Without its binding the site still runs, on feeds fetched into memory, and the logs say what is missing. */
const UNBOUND: KeyValueStore = { get: rejectUnbound, put: rejectUnbound };

async function rejectUnbound(): Promise<never> {
  throw new Error('there is no KV binding. Add one named KV, or give its name as the "kv" option');
}

function bindingIn(env: unknown, name: string): KeyValueStore {
  return ((isObject(env) && env[name]) || UNBOUND) as KeyValueStore;
}

function feedsIn(kv: KeyValueStore): FeedStore {
  return remember(stores, kv, () => new FeedStore(kv, nativePlatform));
}
