import { join } from "node:path";
import { buildSync } from "esbuild";
import { interleaved, median, ratio, report } from "./figures.ts";
import { asOwner, modulesOf, startWorkerd } from "./workerd.ts";
import { CRAWLER, IMPOSTOR, isTagged, PERSON, policyOf, send, startWorld } from "./world.ts";

export const FLOOR = "export default { fetch: (request) => fetch(request) };";
const HEADERS_ONLY = `export default { async fetch(request) {
  const outgoing = new Request(request);
  outgoing.headers.set("crawlgate-verdict", "verified");
  outgoing.headers.set("crawlgate-crawler", "googlebot");
  const origin = await fetch(outgoing);
  const response = new Response(origin.body, origin);
  response.headers.append("x-robots-tag", "noindex");
  return response;
} };`;
const ORIGIN = `const body = "x".repeat(2048);
export default { fetch: (request, env) => request.url.includes("//site.example/")
  ? new Response(body, { headers: { "content-type": request.url.endsWith(".pdf") ? "application/pdf" : "text/html", "cache-control": "max-age=600", etag: '"1"' } })
  : env.OUTSIDE.fetch(request) };`;
const [ROUNDS, REQUESTS, CONNECTIONS, WARM_UP] = [Number(process.env.ROUNDS ?? 301), 240, 8, 60];

/** workerd's CPU time for a warm request. The ledger runs in the same process, so its work on the batches counts too. */
export async function benchRequests(worker) {
  console.log("With the origin on a loopback socket:");
  await compare(worker, {});
  console.log("With the origin as a Worker in the same process:");
  await compare(worker, { origin: ORIGIN });
}

/** One rule that lists so many files, the crawler's among them. */
function listingOf(count) {
  const others = Array.from({ length: count - 1 }, (_, n) => `/section-${n % 50}/report-${n}.pdf`);
  return { version: 1, rules: [{ urls: [...others, CRAWLER.path], directives: ["noindex"] }] };
}

function honoApp(setUp) {
  const contents = `import { Hono } from "hono"; import { crawlgate } from "../../src/index.ts";
    const app = new Hono(); ${setUp} app.all("*", (c) => fetch(c.req.raw)); export default app;`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  return buildSync({ stdin, bundle: true, format: "esm", write: false }).outputFiles[0].text;
}

async function compare(worker, options) {
  const [small, large] = [await startWorld(policyOf(20)), await startWorld(policyOf(2000))];
  const [fewUrls, manyUrls] = [await startWorld(listingOf(10)), await startWorld(listingOf(10_000))];
  const textbook = buildSync({
    entryPoints: [join(import.meta.dirname, "textbook.js")],
    bundle: true,
    format: "esm",
    write: false,
  }).outputFiles[0].text;
  const start = (script, world = small) => startWorkerd(modulesOf(script), world.address, options);
  const servers = {
    floor: await start(FLOOR),
    headers: await start(HEADERS_ONLY),
    textbook: await start(textbook),
    gate: await start(worker),
    large: await start(worker, large),
    app: await start(honoApp("")),
    middleware: await start(honoApp(`app.use(crawlgate({ policy: ${JSON.stringify(policyOf(20))} }));`)),
    fewUrls: await start(worker, fewUrls),
    manyUrls: await start(worker, manyUrls),
  };

  const measure =
    (server, request, count = REQUESTS) =>
    async () => {
      const before = server.cpu();
      let left = count;
      await Promise.all(
        Array.from({ length: CONNECTIONS }, async () => {
          while (left-- > 0) await send(server.ports[0], request);
        }),
      );
      return (server.cpu() - before) / count;
    };
  const tagged = { ...CRAWLER, check: isTagged };
  const measures = {
    floor: measure(servers.floor, PERSON),
    person: measure(servers.gate, PERSON),
    crawler: measure(servers.gate, tagged),
    impostor: measure(servers.gate, IMPOSTOR),
    largePerson: measure(servers.large, PERSON),
    largeCrawler: measure(servers.large, tagged),
    fewUrls: measure(servers.fewUrls, tagged),
    manyUrls: measure(servers.manyUrls, tagged),
    app: measure(servers.app, PERSON),
    middlewarePerson: measure(servers.middleware, PERSON),
    middlewareCrawler: measure(servers.middleware, tagged),
    headers: measure(servers.headers, tagged),
    textbookPerson: measure(servers.textbook, PERSON, REQUESTS / 4),
    textbookCrawler: measure(servers.textbook, tagged, REQUESTS / 4),
  };
  await interleaved(WARM_UP, measures);
  const cpu = await interleaved(ROUNDS, measures);
  const { urls } = await (await asOwner(servers.gate.ports[0], "/api/urls")).json();
  if (!urls[0]?.fetches.googlebot) throw new Error("the crawler's PDF was not recorded as a known URL");

  report("the floor, a Worker that only forwards", `${median(cpu.floor).toFixed(0)} µs`);
  report("a person's request, no rule matching", ratio(cpu.person, cpu.floor));
  report("a verified crawler fetching a tagged PDF, recorded as a known URL", ratio(cpu.crawler, cpu.floor));
  report("a known impostor, refused", ratio(cpu.impostor, cpu.floor));
  report("2,000 rules against 20, a person", ratio(cpu.largePerson, cpu.person));
  report("2,000 rules against 20, a crawler", ratio(cpu.largeCrawler, cpu.crawler));
  report("10,000 exact pages against 10, a crawler", ratio(cpu.manyUrls, cpu.fewUrls));
  report(
    "the middleware against a Hono app that only forwards, a person",
    ratio(cpu.middlewarePerson, cpu.app),
  );
  report(
    "the middleware against a Hono app that only forwards, a crawler",
    ratio(cpu.middlewareCrawler, cpu.app),
  );
  report("for comparison: only setting a crawler's headers", ratio(cpu.headers, cpu.floor));
  report("for comparison: the textbook build, a person", ratio(cpu.textbookPerson, cpu.floor));
  report("for comparison: the textbook build, a crawler", ratio(cpu.textbookCrawler, cpu.floor));
  for (const server of Object.values(servers)) await server.stop();
  for (const { outside } of [small, large, fewUrls, manyUrls]) outside.close();
}
