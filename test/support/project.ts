import { join } from "node:path";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { bundleWorker } from "../../demo/local-worker.ts";
import { freshGate } from "./gate.ts";

/** The bindings and assets that wrangler finds in a project's wrangler.toml, as Miniflare takes them. */
export function bindingsOf(project, environment) {
  const { workerOptions } = unstable_getMiniflareWorkerOptions(join(project, "wrangler.toml"), environment);
  const { assets, serviceBindings, kvNamespaces, durableObjects } = workerOptions;
  return { assets, serviceBindings, kvNamespaces, durableObjects };
}

/** A gate that is built and bound as a deploy of the project would be. */
export async function gateFrom(project, options) {
  return freshGate({
    modules: await bundleWorker(project),
    worker: bindingsOf(project),
    ...options,
  });
}
