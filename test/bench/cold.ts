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

/** The median CPU time, in ms, of the first request that an isolate ever gets. */
async function firstRequest(modules, world, request, measured = MEASURED) {
  const server = await startWorkerd(modules, world.address, DISCARDED + measured);
  await sleep(300);
  const times = [];
  for (const port of server.ports) {
    const before = server.cpu();
    await send(port, request);
    await sleep(30);
    times.push((server.cpu() - before) / 1000);
  }
  await server.stop();
  return median(times.slice(DISCARDED));
}

export async function benchCold(worker) {
  const measure = async (work, script, rules, request, robots) => {
    const world = await startWorld(policyOf(rules), robots);
    report(work, `${(await firstRequest({ "worker.js": script }, world, request)).toFixed(1)} ms`);
    world.outside.close();
  };
  await measure("cold: the floor's first request", FLOOR, 0, CRAWLER);
  for (const rules of [20, 200, 1000, 2000])
    await measure(`cold: a first crawler request at ${rules} rules`, worker, rules, {
      ...CRAWLER,
      check: isTagged,
    });
  const robots = { ...CRAWLER, path: "/robots.txt", check: ({ headers }) => headers.etag === undefined };
  for (const [rules, kilobytes] of [
    [20, 5],
    [20, 50],
    [200, 50],
    [20, 150],
  ]) {
    await measure(
      `cold: merging a ${kilobytes} KB robots.txt at ${rules} rules`,
      worker,
      rules,
      robots,
      robotsOf(kilobytes * 1000),
    );
  }

  const world = await startWorld(policyOf(200));
  for (const id of BUILT_IN.feeds.keys())
    world.outside.feeds.set(id, [...prefixesOf(id).slice(5), "192.0.2.0/28"]);
  const runs = [];
  for (let turn = 0; turn < 12; turn++)
    runs.push(
      await firstRequest(
        { "cron.js": CRON, "worker.js": worker },
        world,
        { ...CRAWLER, path: `/?${turn}` },
        5,
      ),
    );
  report(
    "cold: the heaviest cron run, with its feeds changed, at 200 rules",
    `${Math.max(...runs).toFixed(1)} ms`,
  );
  world.outside.close();
}
