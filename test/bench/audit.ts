import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { ROOT } from "../../demo/local-worker.ts";
import { MAIN_CRAWLERS } from "../../src/analysis/main-crawlers.ts";
import { report } from "./figures.ts";

const REPORT_MEMORY =
  "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";
const PAGES_IN_A_SITEMAP = 10_000;
const CRAWLERS_A_PAGE = MAIN_CRAWLERS.length;
const ROW = /^(?:[ ,]+\{"url":")?http:/;

const SENTENCE = "The council’s report on the harbour was put off again, and nobody would say until when. ";
const ARTICLE = Array.from(
  { length: 100 },
  (_, n) => `<p class="text part-${n}">${SENTENCE.repeat(5)}<a href="/topics/${n}">More on this</a></p>`,
).join("\n");

/** About 50 KB. One in ten has a noindex, and one in ten names another page as its canonical. */
const pageOf = (path, n) => `<!doctype html><html><head><title>Article ${n}</title>
<meta name="description" content="What happened in article ${n}">
<meta name="robots" content="${n % 10 === 1 ? "noindex, " : ""}max-image-preview:large">
<link rel="canonical" href="${path}${n % 10 === 2 ? "/all" : ""}"><link rel="stylesheet" href="/site.css">
<script type="application/ld+json">{"@type":"NewsArticle","headline":"Article ${n}"}</script>
<script src="/site.js"></script></head><body>${ARTICLE}</body></html>`;

function serve({ url, headers }, response) {
  const origin = `http://${headers.host}`;
  const [, kind, n] = /^\/(\w+)\D*(\d*)/.exec(url) ?? [];
  const list = (root, tag, length, pathOf) =>
    `<${root}>${Array.from({ length }, (_, i) => `<${tag}><loc>${origin}${pathOf(i)}</loc></${tag}>`).join("")}</${root}>`;
  const article = (i) => `/articles/the-report-on-the-harbour-${n * PAGES_IN_A_SITEMAP + i}`;
  if (kind === "robots") response.end("User-agent: GPTBot\nDisallow: /\n");
  else if (kind === "index")
    response.end(list("sitemapindex", "sitemap", n / PAGES_IN_A_SITEMAP, (i) => `/sitemap-${i}.xml`));
  else if (kind === "sitemap") response.end(list("urlset", "url", PAGES_IN_A_SITEMAP, article));
  else if (kind === "articles") response.setHeader("content-type", "text/html").end(pageOf(url, n));
  else response.writeHead(404).end();
}

export async function benchAudit() {
  const server = createServer(serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  for (const [pages, format] of [
    [20_000, "csv"],
    [100_000, "csv"],
    [100_000, "json"],
  ]) {
    const sitemap = `http://127.0.0.1:${server.address().port}/index-${pages}.xml`;
    const command = [join(ROOT, "dist/cli.js"), "audit", sitemap, `--${format}`, "--limit", pages];
    const start = performance.now();
    const child = spawn(process.execPath, ["--import", REPORT_MEMORY, ...command]);
    const remarks = text(child.stderr);
    let rows = 0;
    for await (const line of createInterface({ input: child.stdout })) rows += Number(ROW.test(line));
    if (rows !== pages * (format === "csv" ? CRAWLERS_A_PAGE : 1))
      throw new Error(`There are ${rows} rows. ${await remarks}`);
    const megabytes = (await remarks).trim().split("\n").at(-1) / 1024;
    report(
      `audit of ${pages / 1000} thousand pages of 50 KB as ${format.toUpperCase()}`,
      `${((performance.now() - start) / 1000).toFixed(0)} s, ${megabytes.toFixed(0)} MB at most`,
    );
  }
  server.close();
}
