import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import {
  answer,
  FAKE_APPLEBOT,
  freshGate,
  HOST,
  PERSON,
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
  siteOf,
} from "../support/gate.ts";

const SITE = `http://${HOST}`;
const CHATGPT_USER = { ua: "ChatGPT-User/1.0", ip: "192.0.2.1" };
const anyFile = (request, response) =>
  answer(request.url.includes("robots.txt") ? 404 : 200, {
    "content-type": /\.pdf|download/.test(request.url) ? "application/pdf" : "text/html",
  })(request, response);
const urlsOf = async (gate, query = "") => (await gate.api(`/urls?${query}`)).json.urls;
const pathsOf = async (gate, query) =>
  (await urlsOf(gate, query)).map(({ url }) => url.replace(SITE, "")).sort();
const previewOf = async (gate, rules) =>
  (await gate.api("/preview", { method: "POST", body: JSON.stringify({ version: 1, rules }) })).json;
const urlset = (paths, more = "") =>
  `<urlset>${paths.map((path) => `<url><loc>${path.startsWith("/") ? SITE : ""}${path}</loc>${more}</url>`).join("")}</urlset>`;
const index = (paths) =>
  `<sitemapindex>${paths.map((path) => `<sitemap><loc>${path.startsWith("/") ? SITE : ""}${path}</loc></sitemap>`).join("")}</sitemapindex>`;

/** Reads the sitemaps, and gives the result with the most fetches that any one step made. */
async function readSitemaps(gate) {
  let [state, mostFetches] = [undefined, 0];
  for (let path = "/sitemaps"; !state || state.pending.length > 0; path = "/sitemaps/continue") {
    gate.outside.hits.clear();
    state = (await gate.api(path, { method: "POST" })).json;
    mostFetches = Math.max(mostFetches, gate.outside.hits.get(HOST) ?? 0);
  }
  return { ...state, mostFetches };
}

test("only what verified search and AI crawlers fetch is kept, with its query, and it outlives a restart", async () => {
  const gate = await freshGate({ site: anyFile });
  await gate.send("/download?id=7", REAL_APPLEBOT);
  await gate.send("/robots.txt", REAL_APPLEBOT);
  for (const client of [
    PERSON,
    CHATGPT_USER,
    FAKE_APPLEBOT,
    { ...REAL_GOOGLEBOT, ua: "Google-InspectionTool/1.0" },
  ])
    await gate.send("/secret-link", client);
  await gate.countsSaved();
  await gate.rig({ restartLedger: true });
  expect(await urlsOf(gate)).toMatchObject([
    {
      url: `${SITE}/download?id=7`,
      mediaType: "application/pdf",
      inSitemap: false,
      fetches: { applebot: { at: expect.any(Number), status: 200, isCurrent: true } },
    },
  ]);
  const { paths, crawlers } = (await gate.api("/traffic")).json;
  expect([paths, crawlers.find(({ id }) => id === "chatgpt-user").verified]).toEqual([
    [{ url: `${HOST}/download`, requests: 1 }],
    1,
  ]);
});

test("a fetch is current until the marks that its crawler reads change, and again once it has been back", async () => {
  const gate = await freshGate({ site: anyFile });
  const isCurrent = async () =>
    Object.values((await urlsOf(gate, "q=a.pdf"))[0].fetches).map((fetch) => fetch.isCurrent);
  for (const path of ["/a.pdf", "/b.pdf", "/page"])
    for (const client of [REAL_APPLEBOT, REAL_GOOGLEBOT]) await gate.send(path, client);
  await gate.save([{ types: ["pdf"], crawlers: ["applebot"], directives: ["noindex"] }]);
  expect([await isCurrent(), await pathsOf(gate, "filter=outdated")]).toEqual([
    [false, true],
    ["/a.pdf", "/b.pdf"],
  ]);
  await gate.send("/a.pdf", REAL_APPLEBOT);
  expect([await isCurrent(), await pathsOf(gate, "filter=outdated")]).toEqual([[true, true], ["/b.pdf"]]);
  expect((await gate.page("/rules")).text).toContain("Apple: 1 left");
  expect(await pathsOf(gate, "rule=0")).toEqual(["/a.pdf", "/b.pdf"]);
});

test("an error or a 304 does not change what a URL is known to be", async () => {
  const gate = await freshGate({ site: anyFile });
  await gate.send("/download", REAL_APPLEBOT);
  for (const status of [304, 500]) {
    gate.outside.site = answer(status, { "content-type": "text/html" });
    await gate.send("/download", REAL_APPLEBOT);
    expect(await urlsOf(gate)).toMatchObject([
      { mediaType: "application/pdf", fetches: { applebot: { status } } },
    ]);
  }
});

test("a crawler stays current through a 304, a 404 and an unrelated rule, and a refusal is its last fetch", async () => {
  const gate = await freshGate({ site: anyFile });
  const rules = [
    { types: ["pdf"], directives: ["noindex"] },
    { path: "/gone", paywalled: true },
  ];
  const last = async (q) => (await urlsOf(gate, `q=${q}`))[0].fetches.applebot;
  await gate.save(rules);
  for (const path of ["/download", "/gone"]) await gate.send(path, REAL_APPLEBOT);
  gate.outside.site = siteOf({ "/download": answer(304) });
  for (const path of ["/download", "/gone"]) await gate.send(path, REAL_APPLEBOT);
  expect([await last("download"), await last("gone")]).toMatchObject([
    { status: 304, marks: ["noindex"], isCurrent: true },
    { status: 404, isCurrent: true },
  ]);
  await gate.save([...rules, { directives: ["noarchive"] }, { crawlers: ["applebot"], access: "block" }]);
  for (const path of ["/download", "/never-served"]) await gate.send(path, REAL_APPLEBOT);
  expect([(await last("download")).status, await pathsOf(gate)]).toEqual([403, ["/download", "/gone"]]);
});

test("a write that fails halfway loses no known URL", async () => {
  const gate = await freshGate({ site: siteOf({ "/sitemap.xml": answer(200, {}, urlset(["/a", "/b"])) }) });
  await readSitemaps(gate);
  await gate.rig({
    sql: "CREATE TRIGGER full BEFORE INSERT ON url_rows BEGIN SELECT RAISE(ABORT, 'full'); END",
  });
  await gate.api("/sitemaps", { method: "POST" });
  expect((await gate.api("/sitemaps/continue", { method: "POST" })).status).toBe(500);
  await gate.rig({ restartLedger: true });
  expect(await pathsOf(gate)).toEqual(["/a", "/b"]);
});

describe("sitemaps", () => {
  test("are found from robots.txt and read through indexes, gzip, text and redirects, on the site's hosts only", async () => {
    const image = `<image:image><image:loc>${SITE}/photo</image:loc></image:image>`;
    const site = siteOf({
      "/robots.txt": answer(200, {}, `User-agent: *\nDisallow: /closed\nSitemap: ${SITE}/index.xml`),
      "/index.xml": answer(
        200,
        {},
        index(["/index.xml", "/a.xml.gz", "/moved", "/broken.xml", "http://other.example/s.xml"]),
      ),
      "/a.xml.gz": answer(200, {}, gzipSync(urlset(["/a.pdf", "/closed", "http://other.example/a"], image))),
      "/moved": answer(301, { location: "/b.txt" }),
      "/b.txt": answer(200, {}, `${SITE}/статья\r\n${SITE}/=cmd,x\r\n`),
      "/broken.xml": answer(200, {}, "<urlset><url>"),
    });
    const gate = await freshGate({ site });
    await gate.save([{ types: ["pdf"], directives: ["noindex"] }]);
    expect(await readSitemaps(gate)).toMatchObject({
      listed: 5,
      foreign: 1,
      failures: [
        { error: expect.stringContaining("not valid XML") },
        { error: expect.stringContaining("other.example") },
      ],
    });
    expect(gate.outside.hits.has("other.example")).toBe(false);
    const found = {
      "filter=pdf": ["/a.pdf"],
      "filter=image": ["/photo"],
      "filter=out-of-search": ["/a.pdf"],
      "filter=sitemap-conflict": ["/a.pdf", "/closed"],
      [`q=${encodeURIComponent(" Статья ")}`]: [encodeURI("/статья")],
      [`q=https://${HOST}/A.pdf`]: ["/a.pdf"],
    };
    for (const [query, paths] of Object.entries(found))
      expect(await pathsOf(gate, query), query).toEqual(paths);
    expect((await pathsOf(gate, "filter=never-fetched")).length).toBe(5);
    expect((await gate.api("/urls.csv?q=cmd")).text).toContain(
      `\r\n"${SITE}/=cmd,x",text/html,yes,,no,no,yes\r\n`,
    );
  });

  test("are read in steps that fit 50 subrequests, and a URL that leaves them is dropped", async () => {
    let names = Array.from({ length: 90 }, (_, n) => `/s${n}.xml`);
    const site = (request, response) =>
      answer(
        request.url === "/robots.txt" ? 404 : 200,
        {},
        request.url === "/sitemap.xml" ? index(names) : urlset([`${request.url}/page`]),
      )(request, response);
    const gate = await freshGate({ site });
    const { listed, mostFetches } = await readSitemaps(gate);
    expect([listed, mostFetches < 50]).toEqual([90, true]);
    names = ["/s1.xml"];
    await readSitemaps(gate);
    expect(await pathsOf(gate)).toEqual(["/s1.xml/page"]);
  });

  test.each([503, 403])("lose no URL while robots.txt answers %i, and the page says why", async (status) => {
    const files = {
      "/sitemap.xml": answer(200, {}, urlset(["/a"])),
      "/more.xml": answer(200, {}, urlset(["/b"])),
    };
    const gate = await freshGate({
      site: siteOf({
        ...files,
        "/robots.txt": answer(200, {}, `Sitemap: ${SITE}/sitemap.xml\nSitemap: ${SITE}/more.xml`),
      }),
    });
    await readSitemaps(gate);
    gate.outside.site = siteOf({ ...files, "/robots.txt": answer(status) });
    await readSitemaps(gate);
    expect((await readSitemaps(gate)).failures).toEqual([
      { url: `${SITE}/robots.txt`, error: expect.stringMatching(/503|refused/) },
    ]);
    expect(await pathsOf(gate)).toEqual(["/a", "/b"]);
    expect((await gate.page("/urls")).text).toContain("No URL is dropped");
  });

  test.each([
    [404, ["/a"]],
    [410, ["/a"]],
    [403, ["/a", "/b", "/left"]],
    [503, ["/a", "/b", "/left"]],
  ])("of which one answers %i keep %j", async (status, kept) => {
    const siteWith = (paths, other) =>
      siteOf({
        "/sitemap.xml": answer(200, {}, index(["/one.xml", "/other.xml"])),
        "/one.xml": answer(200, {}, urlset(paths)),
        "/other.xml": other,
      });
    const gate = await freshGate({ site: siteWith(["/a", "/left"], answer(200, {}, urlset(["/b"]))) });
    await readSitemaps(gate);
    gate.outside.site = siteWith(["/a"], answer(status));
    expect((await readSitemaps(gate)).failures).toMatchObject([{ url: `${SITE}/other.xml` }]);
    expect(await pathsOf(gate)).toEqual(kept);
  });

  test("lose no URL while the whole site answers 404", async () => {
    const gate = await freshGate({ site: siteOf({ "/sitemap.xml": answer(200, {}, urlset(["/a"])) }) });
    await readSitemaps(gate);
    gate.outside.site = answer(404);
    await readSitemaps(gate);
    expect(await pathsOf(gate)).toEqual(["/a"]);
  });

  test.each([{}, { ORIGIN: "https://origin.example" }])(
    "are read again by the cron once a day, with %j",
    async (variables) => {
      let paths = ["/old"];
      const gate = await freshGate({
        variables,
        site: siteOf({ "/sitemap.xml": (...both) => answer(200, {}, urlset(paths))(...both) }),
      });
      await readSitemaps(gate);
      paths = ["/new"];
      const afterHours = async (hours) => {
        for (const advance of [hours * 3_600_000, 300_000]) await gate.rig({ advance, cron: true });
        return pathsOf(gate);
      };
      expect([await afterHours(20), await afterHours(5)]).toEqual([["/old"], ["/new"]]);
    },
  );

  test("do not say what a URL is, until the owner has it checked", async () => {
    const sitemap = answer(200, {}, urlset(["/files/download?id=2", "/a.pdf", "/gone"]));
    const pdf = answer(200, { "content-type": "application/pdf" });
    const gate = await freshGate({ site: siteOf({ "/sitemap.xml": sitemap, "/files/download": pdf }) });
    const types = async () =>
      (await urlsOf(gate)).map(({ mediaType, isTypeGuessed }) => [mediaType, isTypeGuessed]);
    await readSitemaps(gate);
    expect(await types()).toEqual([
      ["", true],
      ["application/pdf", true],
      ["text/html", true],
    ]);
    expect((await gate.page("/urls")).text).toMatch(
      /Check 2 unknown types.*Type not known yet.*Probably application\/pdf/s,
    );
    expect((await gate.page("/urls/types", {})).headers.location).toBe("/_crawlgate/urls?unanswered=1");
    await gate.rig({ restartLedger: true });
    expect(await types()).toEqual([
      ["application/pdf", false],
      ["application/pdf", true],
      ["text/html", true],
    ]);
  });

  test("of long URLs fill the list by their size, and it says so", async () => {
    const paths = Array.from({ length: 7000 }, (_, n) => `/${"日本語".repeat(60)}${n}`);
    const gate = await freshGate({
      site: siteOf({ "/sitemap.xml": answer(200, {}, gzipSync(urlset(paths))) }),
    });
    expect((await readSitemaps(gate)).listed).toBe(7000);
    const { known, isFull } = (await gate.api("/urls")).json;
    expect([known, isFull]).toEqual([expect.toSatisfy((count) => count > 6000 && count < 6200), true]);
  });

  test("that overfill the list push out nothing that was fetched, and the page says so", async () => {
    const paths = Array.from({ length: 21_000 }, (_, n) => `/p${n}`);
    const gate = await freshGate({ site: siteOf({ "/sitemap.xml": answer(200, {}, urlset(paths)) }) });
    for (const path of ["/unlisted", "/p20999"]) await gate.send(path, REAL_APPLEBOT);
    await readSitemaps(gate);
    expect([...(await urlsOf(gate, "q=unlisted")), ...(await urlsOf(gate, "q=p20999"))]).toMatchObject([
      { inSitemap: false },
      { inSitemap: true },
    ]);
    await gate.send("/new", REAL_APPLEBOT);
    expect((await gate.api("/urls?page=200")).json).toMatchObject({
      known: 20_000,
      isFull: true,
      page: 200,
      pages: 200,
    });
    expect((await urlsOf(gate))[0].url).toBe(`${SITE}/new`);
    expect((await gate.page("/urls")).text).toContain("The list is full");
  });
});

describe("a preview", () => {
  test("counts the known URLs that gain and lose each mark, and names a rule that matches none", async () => {
    const gate = await freshGate({ site: anyFile });
    await gate.save([{ path: "/page", directives: ["nofollow"] }]);
    for (const path of ["/a.pdf", "/download", "/page", "/other"]) await gate.send(path, REAL_APPLEBOT);
    const { affected } = await previewOf(gate, [
      { types: ["pdf"], directives: ["noindex"] },
      { path: "/typo/", directives: ["noindex"] },
      { path: "/page", crawlers: ["gptbot"], access: "block" },
    ]);
    expect(affected).toEqual({
      known: 4,
      changed: 3,
      urls: ["/a.pdf", "/download", "/page"].map((path) => SITE + path),
      unmatchedRules: [1],
      unjudgedRules: [],
      marks: [
        { kind: "gained", mark: "noindex", count: 2, examples: [`${SITE}/a.pdf`, `${SITE}/download`] },
        ...[
          ["gained", "Disallow for GPTBot"],
          ["gained", "Refusal (403) for GPTBot"],
          ["lost", "nofollow"],
        ].map(([kind, mark]) => ({ kind, mark, count: 1, examples: [`${SITE}/page`] })),
      ],
    });
  });

  test("counts a changed rate limit, and says that it cannot judge a rule that goes by a header", async () => {
    const gate = await freshGate({ site: anyFile });
    const limit = (perMinute) => ({ crawlers: ["gptbot"], rateLimit: { perMinute } });
    await gate.save([limit(600)]);
    await gate.send("/a", REAL_APPLEBOT);
    const { affected } = await previewOf(gate, [limit(1), { header: { "X-Paid": "1" }, paywalled: true }]);
    expect(affected).toMatchObject({ changed: 1, unmatchedRules: [], unjudgedRules: [1] });
    expect(affected.marks[0].mark).toBe("Rate limit of 1 a minute for GPTBot");
  });

  test("samples each path and type that was added or removed while no URL is known", async () => {
    const gate = await freshGate({ site: anyFile });
    await gate.save([{ path: "/old/", types: ["video"], directives: ["nosnippet"] }]);
    const { affected } = await previewOf(gate, [
      { path: ["/a/", "/b/"], types: ["pdf", "image"], directives: ["noindex"] },
    ]);
    expect(affected).toMatchObject({
      known: 0,
      changed: 0,
      samples: {
        marks: [
          { kind: "gained", count: 4 },
          { kind: "lost", count: 1 },
        ],
      },
    });
  });

  test("does not compare with an empty robots.txt while the site's own fails", async () => {
    const gate = await freshGate({ site: answer(503) });
    expect((await previewOf(gate, [{ aiTraining: false }])).robots).toEqual([
      { host: HOST, lines: [], error: expect.stringContaining("503") },
    ]);
  });

  test("shows a new finding beside an old one with the same words, and past 25 of its kind", async () => {
    const gate = await freshGate({ site: anyFile });
    const idle = (n) => ({ path: `/${n}/`, directives: ["all"] });
    for (const saved of [1, 30].map((length) => Array.from({ length }, (_, n) => idle(n)))) {
      await gate.save(saved);
      expect((await previewOf(gate, [idle("new"), ...saved])).findings).toMatchObject([
        { code: "exception-never-applies", rule: 0 },
      ]);
      expect((await previewOf(gate, saved.slice(1))).findings).toEqual([]);
    }
  });
});

test("a day of 100,000 requests for different URLs uses under 60% of the free rows, written and read", async () => {
  // The worst day: a batch for every save, each with a refusal, a read of robots.txt and an unknown bot, and a
  // ledger that has forgotten everything in between. A shorter run is the same day cut short.
  const saves = process.env.CRAWLGATE_FULL ? 8640 : 60;
  const gate = await freshGate();
  await gate.save([{ path: "/closed/", access: "disallow" }]);
  await gate.cronHour();
  const { rowsWritten, rowsRead } = await gate.rig({ busyDay: { saves, fetchesPerSave: 12 } });
  const [written, read] = [rowsWritten, rowsRead].map((rows) => (rows * 8640) / saves);
  expect(written).toBeLessThan(60_000);
  expect(read).toBeLessThan(3_000_000);
  expect((await gate.api("/urls")).json.known).toBe(Math.min(20_000, 12 * saves));
}, 900_000);
