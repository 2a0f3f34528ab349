import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { inject, vi } from "vitest";
import { runWorker } from "../../demo/local-worker.ts";

/** Processes whose test has ended. Miniflare stops them when this process exits. */
const idle = [];

/**
 * A workerd process whose every fetch goes to `outside`. Starting one takes half a second, so a test that needs only
 * the rig and some variables gets a used one, with its KV, ledger, clock and isolate state wiped.
 */
export async function workerdFor(outside, { variables, ...custom }) {
  const address = await outside.listen();
  if (Object.keys(custom).length > 0 || variables.SEED_SQL) {
    const started = await start(address, variables, custom);
    return { ...started, release: () => started.miniflare.dispose() };
  }
  const used = idle.pop() ?? (await startReusable());
  await fetch(new URL("/__wipe", used.url), { method: "POST", body: JSON.stringify(variables) }).then(
    (response) => response.json(),
  );
  await vi.waitUntil(() => used.logs.includes("wiped"), { interval: 2, timeout: 30_000 });
  used.logs.length = 0;
  used.front.outside = outside;
  return { ...used, release: () => void idle.push(used) };
}

/** workerd's outbound address is fixed when it starts, so a server there hands each request to the current test's. */
async function startReusable() {
  const front = createServer({ maxHeaderSize: 128 * 1024, keepAliveTimeout: 0 }).unref();
  for (const event of ["request", "upgrade"])
    front.on(event, (...parts) => front.outside.server.emit(event, ...parts));
  await new Promise((resolve) => front.listen(0, "127.0.0.1", resolve));
  return { front, ...(await start(`127.0.0.1:${front.address().port}`, {}, {})) };
}

async function start(outside, variables, { modules, worker, others }) {
  const logs = [];
  const miniflare = await runWorker({
    modules: modules ?? {
      "rig.js": readFileSync(new URL("rig.js", import.meta.url), "utf8"),
      ...inject("worker"),
    },
    outside,
    // Miniflare's front door recompresses responses and makes up a client address. This socket does neither.
    worker: { bindings: variables, unsafeDirectSockets: [{ host: "127.0.0.1" }], ...worker },
    others,
    shared: {
      handleStructuredLogs: ({ message }) => void logs.push(message),
      unsafeTriggerHandlers: true,
      inspectorPort: 0,
    },
  });
  return { miniflare, logs, url: await miniflare.unsafeGetDirectURL() };
}
