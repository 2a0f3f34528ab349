import { gzipSync } from "node:zlib";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { addsKnownUrls } from "../../src/core/known-url.ts";
import { report } from "./figures.ts";
import { asOwner, startWorkerd } from "./workerd.ts";
import { policyOf, startWorld } from "./world.ts";

const CRAWLERS = [...BUILT_IN.crawlers.values()]
  .filter((crawler) => addsKnownUrls(crawler) && !crawler.robotsOnly)
  .map(({ id }) => id)
  .slice(0, 24);
const MARKS = ["noindex, nofollow", ...CRAWLERS.slice(0, 8).map((id) => `${id}: nosnippet`)].join("\n");

/** The Worker with a door that has one crawler fetch a thousand URLs of 490 characters. */
const FILLER = `import worker from "./worker.js";
export { Ledger } from "./worker.js";
export default { async fetch(request, env, context) {
  const { pathname, searchParams } = new URL(request.url);
  if (pathname !== "/fill") return worker.fetch(request, env, context);
  const [crawler, first, host] = [searchParams.get("crawler"), Number(searchParams.get("first")), "127.0.0.1"];
  const fetchOf = (_, index) => ({
    crawler, at: Date.now(), origin: "http://" + host, host, status: 200,
    target: ("/section-" + (index % 500) + "/" + (first + index) + "-").padEnd(490, "x"),
    answer: { mediaType: "application/pdf", marks: ${JSON.stringify(MARKS)} },
  });
  await env.LEDGER.getByName("ledger").count({
    tally: { crawlers: [], paths: [], hosts: [] }, activity: [], allowances: [], arrivals: [],
    fetches: Array.from({ length: 1000 }, fetchOf),
  });
  return new Response();
} };`;

/** The smallest heap in which the ledger does its largest work. V8 ends the process when it needs more. */
export async function benchMemory(worker) {
  for (const [name, work] of Object.entries({
    "2,000 rules, and 20,000 URLs of 490 characters that 24 crawlers have each fetched": fullList,
    "2,000 rules, and a sitemap of 50,000 Japanese URLs": largeSitemap,
  })) {
    let smallest = "over 128";
    for (const heapMb of [32, 48, 56, 64, 96, 128]) {
      const world = await startWorld(policyOf(2000));
      const server = await startWorkerd({ "filler.js": FILLER, ...worker }, world.address, { heapMb });
      const ask = async (path, init) => (await asOwner(server.ports[0], path, init)).text();
      const hasDied = await work(ask, server.ports[0], world.outside).then(
        () => false,
        (error) => error instanceof TypeError || Promise.reject(error),
      );
      await server.stop();
      world.outside.close();
      if (hasDied) continue;
      smallest = heapMb;
      break;
    }
    report(`the ledger's heap with ${name}`, `${smallest} MB`);
  }
}

async function fullList(ask, port) {
  await ask("/api/policy");
  for (const crawler of CRAWLERS) {
    for (let first = 0; first < 20_000; first += 1000)
      await fetch(`http://127.0.0.1:${port}/fill?crawler=${crawler}&first=${first}`);
    // Loads the list, as an owner's visit would.
    await ask("/api/progress");
  }
  const draft = {
    version: 1,
    rules: [...policyOf(1999).rules, { types: ["pdf"], directives: ["noarchive"] }],
  };
  await ask("/api/preview", { method: "POST", body: JSON.stringify(draft) });
  await ask("/api/policy", { method: "PUT", body: JSON.stringify(draft) });
  for (const path of ["/", "/rules", "/urls?filter=outdated"]) await ask(path);
  for (const path of ["/api/sitemaps", "/api/sitemaps/continue"]) await ask(path, { method: "POST" });
  const rows = (await ask("/api/urls.csv")).split("\r\n");
  if (rows.length !== 20_002 || rows[1].split(",").length < 3 * CRAWLERS.length)
    throw new Error(`The CSV has ${rows.length} rows`);
}

async function largeSitemap(ask, port, outside) {
  const entry = (_, n) => `<url><loc>http://127.0.0.1:${port}/${"日本語".repeat(70)}${n}</loc></url>`;
  const sitemap = gzipSync(`<urlset>${Array.from({ length: 50_000 }, entry).join("")}</urlset>`);
  outside.site = ({ url }, response) => response.end(url === "/sitemap.xml" ? sitemap : "");
  await ask("/api/sitemaps", { method: "POST" });
  const { listed } = JSON.parse(await ask("/api/sitemaps/continue", { method: "POST" }));
  if (listed !== 50_000) throw new Error(`${listed} URLs were listed`);
  await ask("/urls");
}
