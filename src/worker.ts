// The Worker's entry. An isolate that serves the site loads only core/ and gate/: the console is behind `import()`.

import { DurableObject } from "cloudflare:workers";
import type { LedgerCalls } from "./console/ledger/ledger.ts";
import type { Tasks } from "./core/platform.ts";
import { type Env, isCrawlgates } from "./gate/config.ts";
import { passThroughGate } from "./gate/gate.ts";
import { rehearse } from "./gate/rehearsal.ts";
import type { Services } from "./gate/services.ts";
import { servicesFor } from "./gate/services.ts";

rehearse().catch(() => {});

export default {
  /** The site's requests do not go through Hono, which would turn HEAD into GET and a fault into a 500. */
  fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    const services = servicesFor(env);
    services.counter.requests++;
    return isCrawlgates(request.url, services.deployment)
      ? serveConsole(request, services, context)
      : passThroughGate(request, services.upstream, services, context);
  },

  async scheduled(
    { scheduledTime }: { readonly scheduledTime: number },
    env: Env,
    context: Tasks,
  ): Promise<void> {
    const { runCron } = await import("./console/hand-over.ts");
    await runCron(servicesFor(env), scheduledTime, context);
  },
};

async function serveConsole(
  request: Request,
  services: Services,
  context: ExecutionContext,
): Promise<Response> {
  const answer =
    /\/_crawlgate\/(?:ranges|health)/.test(request.url) &&
    (await (await import("./console/api/public-routes.ts")).servePublic(request, services, context));
  return answer || (await import("./console/worker-app.ts")).app.fetch(request, services, context);
}

type Arguments<Name extends keyof LedgerCalls> = Parameters<LedgerCalls[Name]>;
type Result<Name extends keyof LedgerCalls> = Promise<Awaited<ReturnType<LedgerCalls[Name]>>>;

/** The Durable Object. The runtime needs its class at start-up, so this only loads the real ledger and passes each call on. */
export class Ledger extends DurableObject<Env> {
  readonly #ledger = import("./console/ledger/ledger.ts").then(
    ({ LedgerCalls }) => new LedgerCalls(this.ctx, this.env),
  );

  async serve(...args: Arguments<"serve">): Result<"serve"> {
    return (await this.#ledger).serve(...args);
  }

  async runCron(...args: Arguments<"runCron">): Result<"runCron"> {
    return (await this.#ledger).runCron(...args);
  }

  async recrawlSitemap(...args: Arguments<"recrawlSitemap">): Result<"recrawlSitemap"> {
    return (await this.#ledger).recrawlSitemap(...args);
  }

  async lastCronAt(): Result<"lastCronAt"> {
    return (await this.#ledger).lastCronAt();
  }

  async latest(): Result<"latest"> {
    return (await this.#ledger).latest();
  }

  async count(...args: Arguments<"count">): Result<"count"> {
    return (await this.#ledger).count(...args);
  }

  async formTokenOf(...args: Arguments<"formTokenOf">): Result<"formTokenOf"> {
    return (await this.#ledger).formTokenOf(...args);
  }

  async endSession(...args: Arguments<"endSession">): Result<"endSession"> {
    return (await this.#ledger).endSession(...args);
  }

  override async alarm(): Result<"alarm"> {
    return (await this.#ledger).alarm();
  }
}
