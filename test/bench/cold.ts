import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bundleWorker, ROOT } from "../../demo/local-worker.ts";
import { interleaved, median, ratio, report } from "./figures.ts";
import { FLOOR } from "./requests.ts";
import { asOwner, modulesOf, startWorkerd, TOKEN } from "./workerd.ts";
import { CRAWLER, isTagged, PERSON, policyOf, robotsOf, send, startWorld } from "./world.ts";

/** The first isolates only warm the process up, as other Workers do in production. */
const [DISCARDED, MEASURED] = [3, Number(process.env.ISOLATES ?? 21)];

const READS_ONLY = `export default { async fetch(request, env) {
  await Promise.all([env.KV.get("crawlgate:policy"), env.KV.get("crawlgate:feeds")]);
  return fetch(request);
} };`;

const ONE_FILE =
  'name = "gate"\nmain = "src/worker.ts"\ncompatibility_date = "2026-12-01"\nminify = true\nkeep_names = true\n';

const CRON = `import worker from "./worker.js";
export default { async fetch(request, env, context) {
  await worker.scheduled({ scheduledTime: Date.now() }, env, context);
  return new Response();
} };`;

/** Answers as the real ledger did, without doing its work, which has a CPU allowance of its own. */
const ledgerAnswering = (page) => `import { DurableObject } from "cloudflare:workers";
const page = ${JSON.stringify(page)};
export class Ledger extends DurableObject {
  async runCron() { return { errors: [], updates: { hasNewFeeds: true } }; }
  async serve(request, _, fetchSite) {
    await (await fetchSite(new Request("http://site.example/robots.txt"))).arrayBuffer();
    return { response: new Response(page, { headers: { "content-type": "text/html" } }), updates: { hasNewFeeds: false } };
  }
}
export default { fetch: () => new Response() };`;

/** The CPU time of a request as an isolate's first, against the floor's first in an isolate just before it. */
async function inNewIsolates(modules, world, request, options) {
  const isolates = DISCARDED + MEASURED;
  const floor = await startWorkerd({ "worker.js": FLOOR }, world.address, { isolates });
  const server = await startWorkerd(modules, world.address, { isolates, ...options });
  await sleep(300);
  const time = async ({ ports, requestCpu }, isolate, sent) => {
    const start = requestCpu();
    await send(ports[isolate], sent);
    await sleep(30);
    return (requestCpu() - start) / 1000;
  };
  const [floors, times] = [[], []];
  for (let isolate = 0; isolate < isolates; isolate++) {
    floors.push(await time(floor, isolate, CRAWLER));
    times.push(await time(server, isolate, request));
  }
  await Promise.all([floor.stop(), server.stop()]);
  const [floorMs, ms] = [floors, times].map((all) => median(all.slice(DISCARDED)));
  return `${(ms / floorMs).toFixed(1)} × (${ms.toFixed(1)} ms, the floor ${floorMs.toFixed(1)} ms)`;
}

/** What an isolate costs from its start to the end of a person's first request: the difference between many and one. */
async function startUpAndFirstRequest(modules, world) {
  const cpuOf = async (isolates) => {
    const server = await startWorkerd(modules, world.address, { isolates });
    for (const port of server.ports) await send(port, PERSON);
    await sleep(30);
    const time = server.requestCpu();
    await server.stop();
    return time / 1000;
  };
  return ((await cpuOf(DISCARDED + MEASURED)) - (await cpuOf(DISCARDED))) / MEASURED;
}

/** The Worker as a project of `crawlgate init` deploys it, and as one does whose wrangler.toml bundles it into one file. */
async function projects() {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-bench-"));
  execFileSync(process.execPath, [join(ROOT, "dist/cli.js"), "init", folder]);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/crawlgate"));
  const fromInit = await bundleWorker(folder);
  writeFileSync(join(folder, "wrangler.toml"), ONE_FILE);
  const inOneFile = await bundleWorker(folder);
  rmSync(folder, { recursive: true });
  return { "from an init project": fromInit, "bundled into one file": inOneFile };
}

async function benchStartUp(worker) {
  const world = await startWorld(policyOf(200));
  const builds = { floor: modulesOf(FLOOR), "from a clone": worker, ...(await projects()) };
  const measures = Object.entries(builds).map(([name, modules]) => [
    name,
    () => startUpAndFirstRequest(modules, world),
  ]);
  const { floor, ...times } = await interleaved(5, Object.fromEntries(measures));
  for (const [name, each] of Object.entries(times))
    report(
      `cold: start-up and a person's request at 200 rules, ${name}`,
      `${ratio(each, floor)}, ${median(each).toFixed(1)} ms, the floor ${median(floor).toFixed(1)} ms`,
    );
  world.outside.close();
}

export async function benchCold(worker) {
  if (!process.env.ONLY || process.env.ONLY === "start-up") await benchStartUp(worker);
  const measure = async (work, { modules = worker, rules, request, robots, ledger }) => {
    if (process.env.ONLY && !new RegExp(process.env.ONLY).test(work)) return;
    const world = await startWorld(policyOf(rules), robots);
    report(`cold: ${work}`, await inNewIsolates(modules, world, request, { ledger }));
    world.outside.close();
  };
  await measure("a person's request at 20 rules", { rules: 20, request: PERSON });
  for (const rules of [20, 200, 2000])
    await measure(`a crawler's request at ${rules} rules`, {
      rules,
      request: { ...CRAWLER, check: isTagged },
    });
  await measure("for comparison, only reading both KV values and forwarding", {
    modules: { "worker.js": READS_ONLY },
    rules: 20,
    request: CRAWLER,
  });
  for (const [work, path, status] of [
    ["the sign-in page", "/_crawlgate/", 401],
    ["a public list", "/_crawlgate/ranges/crawlers/googlebot.nginx", 200],
  ])
    await measure(work, { rules: 200, request: { ...PERSON, path, status } });
  const request = { ...CRAWLER, path: "/robots.txt", check: ({ headers }) => headers.etag === undefined };
  for (const kilobytes of [5, 50, 150])
    await measure(`a ${kilobytes} KB robots.txt at 20 rules`, {
      rules: 20,
      request,
      robots: robotsOf(kilobytes * 1000),
    });

  const world = await startWorld(policyOf(2000), robotsOf(2000));
  const real = await startWorkerd(worker, world.address);
  const ledger = ledgerAnswering(await (await asOwner(real.ports[0], "/rules")).text());
  await real.stop();
  const scene = { rules: 2000, ledger, robots: robotsOf(2000) };
  await measure("the Worker's share of a cron run at 2,000 rules", {
    ...scene,
    modules: { "cron.js": CRON, ...worker },
    request: PERSON,
  });
  await measure("the Worker's share of the Rules page at 2,000 rules", {
    ...scene,
    request: { ...PERSON, path: "/_crawlgate/rules", headers: { authorization: `Bearer ${TOKEN}` } },
  });

  world.outside.close();
}
