import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Miniflare, V4SharedOptions } from "miniflare";
import { siteWithArchive } from "./archive.ts";
import { bundleWorker, runWorker } from "./local-worker.ts";
import { Outside } from "./outside.ts";
import { Signer } from "./signer.ts";
import { simulatePastDays } from "./simulation.ts";
import { setTheScene } from "./traffic.ts";

export const TOKEN = "demo-token-for-this-machine-only";

export interface Demo {
  readonly worker: Miniflare;
  readonly outside: Outside;
  /** Signs as ChatGPT's agent, with a key that the stand-in for its directory lists. */
  readonly chatgpt: Signer;
}

/** The real Worker in front of a sample site, with days of simulated traffic behind it. `site` is its public origin. */
export async function startDemo(shared: V4SharedOptions, site?: string): Promise<Demo> {
  const outside = new Outside(siteWithArchive);
  setTheScene(outside);
  const chatgpt = new Signer("https://chatgpt.com");
  outside.keys.set("keys-chatgpt.com", [chatgpt.jwk]);
  outside.overrides.set("hooks.example", (request, response) =>
    request.resume().on("end", () => response.end()),
  );
  const worker = await runWorker({
    modules: {
      "simulated-worker.js": await readFile(join(import.meta.dirname, "simulated-worker.js"), "utf8"),
      ...(await bundleWorker()),
    },
    outside: await outside.listen(),
    worker: {
      bindings: {
        ADMIN_TOKEN: TOKEN,
        ORIGIN: "https://origin.example",
        ALERT_WEBHOOK: "https://hooks.example/demo",
        SITE: site ?? "",
      },
    },
    shared: { unsafeTriggerHandlers: true, ...shared },
  });
  const origin = site ?? (await worker.ready).origin;
  await simulatePastDays(async (path, init) => {
    const response = await worker.dispatchFetch(origin + path, {
      ...init,
      cf: { asn: 64_496, asOrganization: "Example Hosting" },
    });
    await response.arrayBuffer();
    return response.status;
  }, TOKEN);
  return { worker, outside, chatgpt };
}
