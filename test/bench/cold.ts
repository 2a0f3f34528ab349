import { setTimeout as sleep } from "node:timers/promises";
import { BUILT_IN } from "../../src/crawlers/catalogue.ts";
import { median, report } from "./figures.ts";
import { FLOOR } from "./requests.ts";
import { startWorkerd } from "./workerd.ts";
import { CRAWLER, isTagged, policyOf, prefixesOf, robotsOf, send, startWorld } from "./world.ts";

/** The first isolates only warm the process up, as other Workers do in production. */
const [DISCARDED, MEASURED] = [2, 9];

// The ledger's share of a run is a call with a CPU allowance of its own, and is left out.
const CRON = `import worker from "./worker.js";
const LEDGER = { getByName: () => ({ upkeep: async () => {} }) };
export default { async fetch(request, env, context) {
  await worker.scheduled({ scheduledTime: 300000 * request.url.split("?")[1] }, { ...env, LEDGER }, context);
  return new Response();
} };`;

/** The median CPU time of `request` in new isolates, as their first ever or right after `before`. */
async function inNewIsolates(modules, world, request, before) {
  const server = await startWorkerd(modules, world.address, DISCARDED + MEASURED);
  await sleep(300);
  const times = [];
  for (const port of server.ports) {
    if (before) await send(port, before).then(() => sleep(30));
    const start = [server.requestCpu(), server.cpu()];
    await send(port, request);
    await sleep(30);
    times.push([server.requestCpu() - start[0], server.cpu() - start[1]]);
  }
  await server.stop();
  return [0, 1].map((column) => median(times.slice(DISCARDED).map((each) => each[column])) / 1000);
}

const format = ([request, all]) => `${request.toFixed(1)} ms (${all.toFixed(1)} with background threads)`;

export async function benchCold(worker) {
  const measure = async (work, { script = worker, rules, request, before, robots }) => {
    const world = await startWorld(policyOf(rules), robots);
    report(work, format(await inNewIsolates({ "worker.js": script }, world, request, before)));
    world.outside.close();
  };
  await measure("cold: the floor's first request", { script: FLOOR, rules: 0, request: CRAWLER });
  for (const rules of [20, 200, 1000, 2000]) {
    await measure(`cold: a first crawler request at ${rules} rules`, {
      rules,
      request: { ...CRAWLER, check: isTagged },
    });
  }
  const request = { ...CRAWLER, path: "/robots.txt", check: ({ headers }) => headers.etag === undefined };
  for (const kilobytes of [5, 50, 150]) {
    const scene = { rules: 20, request, robots: robotsOf(kilobytes * 1000) };
    await measure(`cold: an isolate's first merge of a ${kilobytes} KB robots.txt`, {
      ...scene,
      before: CRAWLER,
    });
    await measure("  the same as the isolate's very first request", scene);
  }

  const world = await startWorld(policyOf(200));
  for (const id of BUILT_IN.feeds.keys())
    world.outside.feeds.set(id, [...prefixesOf(id).slice(5), "192.0.2.0/28"]);
  const runs = [];
  for (let turn = 0; turn < 12; turn++) {
    runs.push(
      await inNewIsolates({ "cron.js": CRON, "worker.js": worker }, world, { ...CRAWLER, path: `/?${turn}` }),
    );
  }
  report(
    "cold: the heaviest cron run, with its feeds changed, at 200 rules",
    format(runs.sort((a, b) => b[0] - a[0])[0]),
  );

  const startUp = async (isolates) => {
    const server = await startWorkerd({ "worker.js": worker }, world.address, isolates);
    await sleep(300);
    const time = server.requestCpu();
    await server.stop();
    return time / 1000;
  };
  report(
    "an isolate's start-up, before any request",
    `${(((await startUp(21)) - (await startUp(1))) / 20).toFixed(0)} ms`,
  );
  world.outside.close();
}
