import { setTimeout as sleep } from "node:timers/promises";
import { median, report } from "./figures.ts";
import { asOwner, startWorkerd } from "./workerd.ts";
import { policyOf, robotsOf, startWorld } from "./world.ts";

/** The Worker with doors to the recrawl sitemap and the cron, and one by which batches reach the ledger as fast as it takes them. */
const FILLER = `import worker from "./worker.js";
export { Ledger } from "./worker.js";
export default { async fetch(request, env, context) {
  const { pathname, searchParams } = new URL(request.url);
  if (pathname === "/recrawl")
    return new Response(await env.LEDGER.getByName("ledger").recrawlSitemap("google", "http://127.0.0.1"));
  if (pathname === "/cron") {
    // IndexNow hears of a save only once that is served everywhere.
    const now = Date.now;
    Date.now = () => now() + 600_000;
    await worker.scheduled({ scheduledTime: 0 }, env, context).finally(() => (Date.now = now));
    return new Response();
  }
  if (pathname !== "/batches") return worker.fetch(request, env, context);
  const [batches, size] = ["batches", "size"].map((name) => Number(searchParams.get(name)));
  const host = "127.0.0.1";
  for (let batch = 0; batch < batches; batch++) {
    const fetchOf = (_, index) => {
      const n = batch * size + index;
      const answer = { mediaType: n % 2 ? "application/pdf" : "text/html", marks: n % 3 ? "" : "noindex" };
      return { crawler: n % 4 ? "googlebot" : "applebot", at: Date.now(), origin: "http://" + host, host, target: "/section-" + (n % 500) + "/file-" + n, status: 200, answer };
    };
    await env.LEDGER.getByName("ledger").count({
      tally: { crawlers: [["googlebot", { verified: size }]], paths: [], hosts: [[host, Date.now()]] },
      activity: [], allowances: [], arrivals: [],
      fetches: Array.from({ length: size }, fetchOf),
    });
  }
  return new Response();
} };`;

/** The ledger leaves 1.1 seconds between two writes to KV. */
const PUBLISHED_IN_MS = 2500;

/** The CPU time of admin requests and batches, nearly all of which is the ledger's. */
export async function benchDashboard(worker) {
  for (const [rules, urls] of [
    [200, 2000],
    [200, 20_000],
    [2000, 20_000],
  ]) {
    const world = await startWorld(policyOf(rules), robotsOf(2000));
    const server = await startWorkerd({ "filler.js": FILLER, ...worker }, world.address);
    const [port] = server.ports;
    const time = async (send) => {
      const before = server.requestCpu();
      await (await send()).arrayBuffer();
      return (server.requestCpu() - before) / 1000;
    };
    const door = (path) => () => fetch(`http://127.0.0.1:${port}${path}`);
    const batches = (count, size) => door(`/batches?batches=${count}&size=${size}`);
    const reportRounds = async (name, send, prepare) => {
      const times = [];
      for (let round = 0; round < 6; round++) {
        await prepare?.(round);
        times.push(await time(send));
      }
      report(
        `ledger at ${rules} rules and ${urls} URLs: ${name}`,
        `${times[0].toFixed(0)} ms at first, then ${median(times.slice(1)).toFixed(0)} ms`,
      );
    };
    await asOwner(port, "/api/policy");
    await batches(urls / 1000, 1000)();

    const draft = policyOf(rules);
    draft.rules.splice(
      -2,
      2,
      { types: ["pdf"], directives: ["nosnippet"] },
      { path: "/section-1", access: "disallow" },
    );
    const requests = {
      URLs: ["/urls"],
      "a preview": ["/api/preview", { method: "POST", body: JSON.stringify(draft) }],
      Rules: ["/rules"],
      Overview: ["/"],
      "an engine's list": ["/urls?rule=0&engine=google&filter=outdated"],
      Crawlers: ["/crawlers"],
      "the CSV": ["/api/urls.csv"],
      "a save": ["/api/policy", { method: "PUT", body: JSON.stringify(policyOf(rules)) }],
    };
    for (const [name, request] of Object.entries(requests))
      await reportRounds(name, () => asOwner(port, ...request));

    const changeEveryUrl = async (round) => {
      const policy = { ...policyOf(rules - 1), recrawl: ["sitemap", "indexnow"] };
      policy.rules.push({ directives: [`max-snippet:${round + 1}`] });
      await asOwner(port, "/api/policy", { method: "PUT", body: JSON.stringify(policy) });
      await sleep(PUBLISHED_IN_MS);
    };
    await reportRounds("a cron run that posts to IndexNow", door("/cron"), changeEveryUrl);
    const posts = world.outside.hits.get("api.indexnow.org");
    if (posts !== 6) throw new Error(`IndexNow got ${posts} posts, not 6`);
    await reportRounds("the recrawl sitemap", door("/recrawl"));
    const listed = (await (await door("/recrawl")()).text()).split("<lastmod>").length - 1;
    if (listed < urls / 2) throw new Error(`The recrawl sitemap has only ${listed} dated URLs`);

    const { known } = await (await asOwner(port, "/api/urls")).json();
    if (known !== urls) throw new Error(`${known} URLs are known, not ${urls}`);
    report(
      "  batches of 20 fetches that it takes in a second of CPU",
      ((1000 * 500) / (await time(batches(500, 20)))).toFixed(0),
    );

    if (urls === 2000) {
      const signIn = (length) => () =>
        fetch(`http://127.0.0.1:${port}/_crawlgate/sign-in`, {
          method: "POST",
          headers: { origin: `http://127.0.0.1:${port}` },
          body: new URLSearchParams({ token: "x".repeat(length) }),
        });
      for (const length of [40, 5000, 32_000]) {
        const times = [];
        for (let round = 0; round < 9; round++) times.push(await time(signIn(length)));
        report(`a sign-in with a wrong token of ${length} characters`, `${median(times).toFixed(1)} ms`);
      }
    }
    await server.stop();
    world.outside.close();
  }
}
