import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { csvParse } from "d3-dsv";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate, folderWith } from "../support/cli.ts";
import { serve } from "../support/edge.ts";
import { answer, sharedGate, TOKEN } from "../support/gate.ts";

const html = (head = "", headers = {}) =>
  answer(200, { "content-type": "text/html", ...headers }, `<!doctype html><html><head>${head}</head><body>`);
const pdf = (headers = {}) => answer(200, { "content-type": "application/pdf", ...headers }, "%PDF");
const locs = (tag, origin, paths) =>
  paths.map((path) => `<${tag}><loc>${origin}${path}</loc></${tag}>`).join("");
const urlset = (origin, paths) => `<urlset>${locs("url", origin, paths)}</urlset>`;
const index = (origin, paths) => `<sitemapindex>${locs("sitemap", origin, paths)}</sitemapindex>`;
const audit = (args, files) =>
  crawlgate(folderWith(files), ["audit", ...args], { env: { CRAWLGATE_URL: "" } });
const expecting = (...expectations) => expectations.flatMap((text) => ["--expect", text]);

/** Serves `routes`, with a sitemap of `pages` at /sitemap.xml. A route is a handler, or the text of a file. */
function siteOf(origin, pages, routes = {}) {
  const all = { "/sitemap.xml": urlset(origin, Object.keys(pages)), ...pages, ...routes };
  return (request, response) => {
    const route = all[request.url] ?? answer(404, {});
    (typeof route === "function" ? route : answer(200, {}, route))(request, response);
  };
}

async function startSite(pages, routesAt = () => ({})) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const requests = [];
  server.on("request", ({ method, url }) => requests.push(`${method} ${url}`));
  server.on("request", siteOf(origin, pages, routesAt(origin)));
  return { origin, sitemap: `${origin}/sitemap.xml`, requests };
}

const PAGES = {
  "/": html(),
  "/archive/a": html('<meta name="robots" content="noindex">'),
  "/archive/b.pdf": pdf({ "x-robots-tag": "none" }),
  "/private/c": html('<meta name="robots" content="noindex">'),
  "/gone?a=1;b=2": answer(404, {}),
};
const ROBOTS = "User-agent: *\nDisallow: /private/\n";
const startSample = () => startSite(PAGES, () => ({ "/robots.txt": ROBOTS }));

describe("the report", () => {
  test("groups URLs by cause, from a site's address through its robots.txt, an index and gzip", async () => {
    const { origin, requests } = await startSite(PAGES, (origin) => ({
      "/robots.txt": `${ROBOTS}Sitemap: ${origin}/index.xml`,
      "/index.xml": index(origin, ["/sitemap.xml", "/again", "/sitemap.xml"]),
      "/again": gzipSync(`${origin}/\n${origin}/archive/a`),
    }));
    const { code, json } = await audit([origin, "--json"]);
    expect([code, json.sites, json.sitemaps.length]).toEqual([0, [{ origin, basis: "served" }], 3]);
    expect(json.crawlers[0]).toMatchObject({ id: "googlebot", may: { crawl: 4, index: 1, follow: 2 } });
    expect(json.causes.find(({ source }) => source === "robots.txt")).toMatchObject({
      line: 2,
      denies: { gptbot: ["crawl", "train"] },
      urls: [`${origin}/private/c`],
    });
    expect(json.urls.map(({ crawlers }) => crawlers.bingbot.index)).toEqual([
      "yes",
      "no",
      "no",
      "maybe",
      "no",
    ]);
    // Nothing is fetched twice, and a file's headers are enough.
    expect(new Set(requests).size).toBe(requests.length);
    expect(requests.filter((line) => line.includes(".pdf"))).toEqual(["HEAD /archive/b.pdf"]);
  });

  test("is whole JSON with every field, also where the first URL or all of them cannot be fetched", async () => {
    const { origin } = await startSite({ "/a": html(), "/cut": ({ socket }) => socket.destroy() });
    const jsonOf = async (...paths) =>
      (await audit(["urls.txt", "--json"], { "urls.txt": paths.map((path) => origin + path).join("\n") }))
        .json;
    const { urls, errors, ...rest } = await jsonOf("/cut", "/a");
    expect([urls, errors]).toMatchObject([
      [
        {
          url: `${origin}/a`,
          status: 200,
          mediaType: "text/html",
          headers: [],
          crawlers: { gptbot: { train: "yes" } },
        },
      ],
      [{ urls: [`${origin}/cut`] }],
    ]);
    expect(Object.keys(rest).join(" ")).toBe(
      "sitemaps sitemapErrors sites notes crawlers causes warnings expectations",
    );
    expect((await jsonOf("/cut")).urls).toEqual([]);
  });

  test("reads as text", async () => {
    const { origin, sitemap } = await startSample();
    const { stdout } = await audit([sitemap]);
    expect(stdout).toContain(
      `1 URL: The site sends X-Robots-Tag: none.
  Googlebot, Applebot and bingbot may not: list in search, show a snippet, follow links, use in AI answers`,
    );
    expect(stdout).toMatch(new RegExp(`1 URL with the warning noindex-unseen.*\n +${origin}/private/c`));
  });

  test("is CSV with a row for each URL and crawler, in which no cell is a formula", async () => {
    const { origin } = await startSite({ ...PAGES, "/odd": answer(200, { "content-type": "=1+1" }) });
    const list = `${origin}/gone?a=1;b=2\n${origin}/odd\n`;
    const { stdout } = await audit(["urls.txt", "--csv"], { "urls.txt": list });
    expect(stdout).toContain(`"${origin}/gone?a=1;b=2"`);
    expect(
      csvParse(stdout.replace(/^\uFEFF/, "")).filter(({ crawler }) => crawler === "GPTBot"),
    ).toMatchObject([
      { status: "404", crawl: "yes", index: "", train: "no", causes: "The site answers 404." },
      { url: `${origin}/odd`, mediaType: "'=1+1", train: "yes" },
    ]);
  });
});

describe("--expect", () => {
  test("takes a noindex on a header line of its own to be for all", async () => {
    const { sitemap } = await startSite({
      "/a": html("", { "x-robots-tag": ["bingbot: noarchive", "noindex"] }),
    });
    const { json } = await audit([sitemap, "--json", ...expecting("/a=googlebot:index", "/a=noindex")]);
    expect([json.expectations.map(({ passed }) => passed), json.warnings]).toEqual([[false, true], []]);
  });

  test("does not pass on a noindex that may be for all, where the lines cannot be told apart", async () => {
    const joined = { "content-type": "text/html", "x-robots-tag": "bingbot: noarchive, noindex" };
    const { sitemap } = await startSite({ "/a": (_, response) => response.writeHead(200, "", joined).end() });
    const { code, stdout } = await audit([sitemap, "--expect", "/a=googlebot:index"]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("noindex may be for all")]);
  });

  test("passes when every matching URL is as expected", async () => {
    const { sitemap } = await startSample();
    const flags = expecting(
      "/archive/=noindex",
      "/*.pdf$=Applebot: nofollow",
      "/$=index",
      "/private/=gptbot:disallow",
      "/gone?a=1=allow",
    );
    const { code, json } = await audit([sitemap, "--json", ...flags]);
    expect([code, json.expectations.map(({ matched }) => matched)]).toEqual([0, [2, 1, 1, 1, 1]]);
  });

  test("fails on a missing directive, on one that robots.txt hides, and on a pattern that matches nothing", async () => {
    const { origin, sitemap } = await startSample();
    const { code, stdout } = await audit([
      sitemap,
      ...expecting("/archive/=nofollow", "/private/=noindex", "/archve/=noindex"),
    ]);
    expect(code).toBe(1);
    expect(stdout).toContain(`on 1 of 2 URLs.\n    ${origin}/archive/a  Googlebot gets no nofollow`);
    expect(stdout).toContain("Googlebot may never see the noindex: robots.txt line 2");
    expect(stdout).toContain("FAILED: /archve/=noindex matches no URL.");
  });

  test.each([
    ["/archive/", "as in /archive/=noindex"],
    ["/a=noindx", 'Did you mean "noindex"'],
    ["/a=gogle:noindex", '"gogle" is not a known crawler'],
  ])("%s is refused before anything is read", async (text, message) =>
    expect(await audit(["absent.xml", "--expect", text])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    }),
  );
});

describe("fetching", () => {
  test("a few URLs go at a time, a refused HEAD is tried as GET, and a download is hung up on", async () => {
    let [open, most] = [0, 0];
    const slow = (request, response) => {
      most = Math.max(most, ++open);
      setTimeout(() => html()(request, response, open--), 50);
    };
    const { sitemap } = await startSite({
      "/a.pdf": (request, response) =>
        (request.method === "HEAD" ? answer(405, {}) : pdf())(request, response),
      "/endless": (_, response) => response.writeHead(200, { "content-type": "video/mp4" }).write("x"),
      ...Object.fromEntries(Array.from({ length: 12 }, (_, number) => [`/${number}`, slow])),
    });
    const { json } = await audit([sitemap, "--json"]);
    expect([json.urls.length, json.causes, json.warnings]).toEqual([14, [], []]);
    expect(most).toBeLessThanOrEqual(4);
  });

  test.each([
    ["--csv", (text) => csvParse(text.slice(1)).filter(({ crawler }) => crawler === "GPTBot")],
    ["--json", (text) => JSON.parse(text).urls],
  ])(
    "with %s, rows are printed in the sitemap's order, before the last page has come",
    async (flag, rowsIn) => {
      let sendLast = () => {};
      const firstRows = new Promise((resolve) => {
        sendLast = resolve;
      });
      const { origin, sitemap } = await startSite({
        "/a": html(),
        "/b": (request, response) => firstRows.then(() => html()(request, response)),
        "/c": html(),
      });
      const { stdout } = spawn(process.execPath, [join(ROOT, "dist/cli.js"), "audit", sitemap, flag]);
      let output = "";
      for await (const chunk of stdout) {
        output += chunk;
        if (output.includes(`${origin}/a`)) sendLast();
      }
      const rows = rowsIn(output);
      expect(rows.map(({ url }) => url.replace(origin, ""))).toEqual(["/a", "/b", "/c"]);
    },
  );

  test.each([
    ["User-agent: *\nCrawl-delay: 0.05", "every 0.05 s"],
    [
      "User-agent: *\nCrawl-delay: 9\nAllow: /\nUser-agent: crawlgate-audit\nCrawl-delay: 0.01",
      "every 0.01 s",
    ],
    ["User-agent: *\nCrawl-delay: 86400", "every 60 s"],
    ["User-agent: *\nCrawl-delay: soon\nAllow: /\nUser-agent: bingbot\nCrawl-delay: 9", undefined],
  ])("%j sets the pace: %s", async (robots, pace) => {
    const { sitemap } = await startSite({ "/a": html() }, () => ({ "/robots.txt": robots }));
    expect((await audit([sitemap])).stderr.match(/every \S+ s/)?.[0]).toBe(pace);
  });

  test("a Crawl-delay holds the next URL back, whatever the concurrency", async () => {
    const { sitemap, requests } = await startSite({ "/a": html(), "/b": html() }, () => ({
      "/robots.txt": "User-agent: *\nCrawl-delay: 60",
    }));
    const child = spawn(process.execPath, [join(ROOT, "dist/cli.js"), "audit", sitemap, "--csv"]);
    onTestFinished(() => child.kill());
    for await (const chunk of child.stdout) if (String(chunk).includes("/a,")) break;
    expect(requests.slice(-1)).toEqual(["GET /a"]);
  });

  test("a 429 is waited out, and one that lasts ends the fetching", async () => {
    let tries = 0;
    const { sitemap, requests } = await startSite({
      "/a": (request, response) =>
        (tries++ ? html() : answer(429, { "retry-after": "0" }))(request, response),
      "/b": answer(429, { "retry-after": "3600" }),
      "/c": html(),
    });
    const { code, json } = await audit([sitemap, "--json", "--concurrency", "1", "--expect", "/c=index"]);
    expect([code, json.urls.map(({ status }) => status)]).toEqual([1, [200]]);
    expect(json.errors).toMatchObject([{ error: expect.stringContaining("429"), urls: { length: 2 } }]);
    expect(requests).not.toContain("GET /c");
  });

  test.each([
    ["/loop.xml", /form a loop: \S+\/loop.xml names \S+\/back.xml names \S+\/loop.xml/],
    ["/parent.xml", /broken.xml: The sitemap is not valid XML, at line 2/],
    ["/bomb.xml", /bomb.xml: The sitemap is too large: over 50 MB/],
    ["/archive/a", /an HTML page, not a sitemap/],
    ["/absent.xml", /answered 404/],
  ])("%s gets a clear error", async (path, message) => {
    const { origin } = await startSite(PAGES, (origin) => ({
      "/loop.xml": index(origin, ["/back.xml"]),
      "/back.xml": index(origin, ["/loop.xml"]),
      "/parent.xml": index(origin, ["/broken.xml"]),
      "/broken.xml": "<urlset>\n<url></urlset>",
      "/bomb.xml": (_, response) => response.end(gzipSync(Buffer.alloc(60 << 20))),
    }));
    expect(await audit([origin + path])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});

describe("--policy", async () => {
  const gate = await sharedGate({ variables: { ORIGIN: "https://origin.example" } });
  const { origin } = gate.url;
  const files = { "draft.json": { version: 1, rules: [{ path: "/new", directives: ["noindex"] }] } };
  const draftOn = (sitemap, ...flags) =>
    audit([sitemap, "--policy", "draft.json", "--json", ...flags], files);

  async function behindGate() {
    const pages = {
      "/old": html(),
      "/own": html("", { "x-robots-tag": "noindex" }),
      "/new": html(),
      "/paid": html(),
    };
    gate.outside.site = siteOf(origin, pages, { "/robots.txt": ROBOTS });
    await gate.save({
      signals: ["content-signal", "tdmrep", "noai"],
      rules: [
        { path: "/o", directives: ["noindex"] },
        { path: "/paid", paywalled: true, aiTraining: false },
      ],
    });
    return `${origin}/sitemap.xml`;
  }

  test("applies a draft to a site with no gate", async () => {
    const { sitemap } = await startSite({ "/new": html() });
    const { code, json } = await draftOn(sitemap, "--expect", "/new=noindex");
    expect([code, json.sites[0].basis, json.urls[0].headers]).toEqual([0, "draft", ["noindex"]]);
  });

  test("replaces a live gate's policy: its marks go, and the site's own stay", async () => {
    const { json } = await draftOn(await behindGate(), "--url", origin, "--token", TOKEN);
    expect([json.sites[0].basis, json.notes]).toEqual(["draft-for-live", []]);
    expect(json.causes.map(({ source, urls }) => [source, urls])).toEqual([
      ["header", [`${origin}/own`]],
      ["rule", [`${origin}/new`]],
    ]);
  });

  test("a gate that fails for a later site gives an error, and not half a report", async () => {
    const [first, second] = [await startSite({ "/a": html() }), await startSite({ "/a": html() })];
    const failing = await serve(({ url }, response) =>
      url.includes("/policy")
        ? response.writeHead(200, { etag: '"1"' }).end('{"version":1}')
        : response.writeHead(url.endsWith(new URL(first.origin).port) ? 400 : 500).end(),
    );
    const { json } = await audit(
      ["urls.txt", "--policy", "draft.json", "--json", "--url", failing, "--token", TOKEN],
      {
        ...files,
        "urls.txt": `${first.origin}/a\n${second.origin}/a`,
      },
    );
    expect(json).toEqual({ error: expect.stringContaining("answered 500") });
  });

  test("does not warn of the gate's own line with two directives for one crawler", async () => {
    gate.outside.site = siteOf(origin, { "/a": html() });
    await gate.save({ rules: [{ path: "/a", crawlers: ["bingbot"], directives: ["noindex", "nofollow"] }] });
    const { code, json } = await audit([
      `${origin}/sitemap.xml`,
      "--json",
      "--expect",
      "/a=googlebot:follow",
    ]);
    expect([code, json.warnings, json.urls[0].crawlers.bingbot.follow]).toEqual([0, [], "no"]);
  });

  test("takes off the live gate's canonicals, and leaves the site's own", async () => {
    const pages = { "/old": html(), "/own": html("", { link: "</mine>; rel=canonical" }) };
    gate.outside.site = siteOf(origin, pages, { "/robots.txt": ROBOTS });
    await gate.save({ canonicals: { "/old": "/a", "/own": "/b" } });
    const { json } = await draftOn(`${origin}/sitemap.xml`, "--url", origin, "--token", TOKEN);
    expect(json.notes).toEqual([]);
    expect(json.warnings.map(({ code, urls }) => [code, urls])).toEqual([
      ["canonical-elsewhere", [`${origin}/own`]],
    ]);
  });

  test("without the gate's token, says so, and lets no live mark meet an expectation", async () => {
    const { code, json } = await draftOn(await behindGate(), ...expecting("/old=noindex", "/new=noindex"));
    expect([code, json.sites[0].basis]).toEqual([1, "draft-on-live"]);
    expect(json.expectations.map(({ passed }) => passed)).toEqual([false, true]);
  });
});
