import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import {
  answer,
  FAKE_APPLEBOT,
  freshGate,
  HOST,
  PERSON,
  REAL_APPLEBOT,
  sharedGate,
  siteOf,
} from "../support/gate.ts";

const WORKERS_DEV = "gate.account.workers.dev";
const filesOf = (name) => ({
  "index.html": `<!doctype html><html><head><title>${name}</title></head><body></body></html>`,
  "report.pdf": "%PDF-1.7",
  "robots.txt": "User-agent: *\nDisallow: /hidden/\n",
  "sitemap.xml": `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://${HOST}/${name}.pdf</loc></url></urlset>`,
});

const directory = mkdtempSync(join(tmpdir(), "crawlgate-test-"));
afterAll(() => rmSync(directory, { recursive: true }));
for (const [name, text] of Object.entries(filesOf("assets"))) writeFileSync(join(directory, name), text);
const assets = {
  directory,
  binding: "ASSETS",
  run_worker_first: true,
  routerConfig: { has_user_worker: true },
};

const SITE_WORKER = `
const files = ${JSON.stringify(filesOf("service"))};
const types = { html: "text/html", pdf: "application/pdf", txt: "text/plain", xml: "application/xml" };
export default {
  async fetch(request) {
    const name = new URL(request.url).pathname.slice(1) || "index.html";
    if (name === "broken") throw new Error("the site's own");
    if (name === "echo") return Response.json({ url: request.url, headers: Object.fromEntries(request.headers), body: await request.text() });
    if (!files[name]) return new Response("Not found", { status: 404 });
    return new Response(files[name], { headers: { "content-type": types[name.split(".")[1]] } });
  },
};`;

const gates = {
  assets: await sharedGate({ worker: { assets } }),
  service: await sharedGate({
    worker: { assets, serviceBindings: { ORIGIN_SERVICE: "site" } },
    others: [
      {
        name: "site",
        modules: true,
        script: SITE_WORKER,
        assets: undefined,
        durableObjects: {},
        serviceBindings: {},
      },
    ],
  }),
};
const RULES = [
  { types: ["pdf"], directives: ["noindex"] },
  { path: "/hidden/", directives: ["noindex"] },
  { path: "/drafts/", access: "disallow" },
];
const codesIn = (items) => items.map(({ code }) => code);

describe.each(["assets", "service"])("with the site in a binding: %s", (name) => {
  const gate = gates[name];

  test.each([HOST, WORKERS_DEV])("on %s it is gated, marked, merged, inspected and linted", async (host) => {
    await gate.rig({ cold: { SITE: `http://${host}` } });
    await gate.save(RULES);
    const home = await gate.send("/", { ...PERSON, host });
    expect([home.text, home.tags]).toEqual([filesOf(name)["index.html"], []]);
    expect((await gate.send("/", { ...FAKE_APPLEBOT, host })).status).toBe(403);
    expect((await gate.send("/missing", { host })).status).toBe(404);
    for (const method of ["GET", "HEAD"])
      expect((await gate.send("/report.pdf", { ...REAL_APPLEBOT, host, method })).tags).toEqual(["noindex"]);
    expect((await gate.send("/robots.txt", { host })).text).toMatch(
      /Disallow: \/hidden\/.*Disallow: \/drafts\//s,
    );

    const { json } = await gate.api("/inspect?url=/report.pdf", { host });
    expect(json).toMatchObject({ url: `http://${host}/report.pdf`, status: 200 });
    expect(json.crawlers.find(({ id }) => id === "googlebot").index.may).toBe("no");
    expect(codesIn((await gate.api("/lint", { host })).json.findings)).toContain("noindex-hidden");
    expect(codesIn((await gate.api("/alerts", { host })).json.alerts)).not.toContain("no-origin");
    expect(gate.outside.hits.has(host)).toBe(false);
  });

  test("its sitemaps are read", async () => {
    await gate.rig({ cold: {} });
    await gate.api("/sitemaps", { method: "POST" });
    expect((await gate.api("/sitemaps/continue", { method: "POST" })).json.failures).toEqual([]);
    expect((await gate.api(`/urls?q=${name}`)).json.urls).toMatchObject([
      { url: `http://${HOST}/${name}.pdf`, inSitemap: true },
    ]);
  });

  test("a second copy on workers.dev is kept out of search, and alerted until SITE says which is the site", async () => {
    for (const host of [HOST, WORKERS_DEV]) await gate.send("/", { ...REAL_APPLEBOT, host });
    await gate.countsSaved();
    const alerts = async () => codesIn((await gate.api("/alerts")).json.alerts);
    const tags = async (host) => (await gate.send("/", { ...REAL_APPLEBOT, host })).tags;
    expect([await alerts(), await tags(WORKERS_DEV)]).toEqual([
      expect.arrayContaining(["workers-dev-copy"]),
      ["noindex"],
    ]);
    await gate.rig({ cold: { SITE: `http://${HOST}` } });
    expect([await tags(WORKERS_DEV), await tags(HOST)]).toEqual([["noindex"], []]);
    expect(await alerts()).not.toContain("workers-dev-copy");
    await gate.rig({ cold: { SITE: `${HOST}, ${WORKERS_DEV}` } });
    expect(await tags(WORKERS_DEV)).toEqual([]);
    await gate.rig({ cold: {} });
  });

  test("ORIGIN wins over it", async () => {
    gate.outside.overrides.set("origin.example", answer(200, {}, "the server"));
    await gate.rig({ cold: { ORIGIN: "origin.example" } });
    expect((await gate.send("/")).text).toBe("the server");
    await gate.rig({ cold: {} });
  });
});

test("static assets keep their redirects and their 304, which is marked too", async () => {
  const gate = gates.assets;
  await gate.save(RULES);
  expect(await gate.send("/index.html")).toMatchObject({ status: 307, headers: { location: "/" } });
  const headers = { "if-none-match": (await gate.send("/report.pdf")).headers.etag };
  expect(await gate.send("/report.pdf", { headers })).toMatchObject({ status: 304, tags: ["noindex"] });
});

test("another Worker gets the public URL, the body and the verdict, and its failure is a logged 502", async () => {
  const gate = gates.service;
  expect(
    (await gate.send("/echo?a=1", { ...REAL_APPLEBOT, method: "POST", body: "text" })).json,
  ).toMatchObject({
    url: `http://${HOST}/echo?a=1`,
    body: "text",
    headers: { "crawlgate-verdict": "verified", "cf-connecting-ip": REAL_APPLEBOT.ip },
  });
  expect((await gate.send("/broken")).status).toBe(502);
  await expect.poll(() => gate.events("origin-unreachable")).toMatchObject([{ error: "the site's own" }]);
});

test("workers.dev is the site until another host is known, and again when that has long been silent", async () => {
  const gate = await freshGate({ variables: { ORIGIN: "https://origin.example" } });
  const { etag } = (await gate.send("/", { ...REAL_APPLEBOT, host: WORKERS_DEV })).headers;
  const inNewIsolate = async () => {
    await gate.rig({ cold: {} });
    const { status, tags } = await gate.send("/", {
      ...REAL_APPLEBOT,
      host: WORKERS_DEV,
      headers: { "if-none-match": etag },
    });
    return [status, tags];
  };
  for (const host of [WORKERS_DEV, "localhost", "127.0.0.1"]) await gate.api("/policy", { host });
  await gate.rig({ cron: true });
  expect(await inNewIsolate()).toEqual([304, []]);
  await gate.send("/", REAL_APPLEBOT);
  await gate.api("/policy", { host: WORKERS_DEV });
  await expect.poll(inNewIsolate).toEqual([200, ["noindex"]]);
  await gate.rig({ advance: 31 * 86_400_000, cron: true });
  await expect.poll(inNewIsolate).toEqual([304, []]);
});

describe("with the site on a server", async () => {
  const gate = await sharedGate();

  test("Cloudflare's own statuses for a server that is down are passed on and logged, and the site's are not logged", async () => {
    for (const status of [500, 503, 520, 522, 526, 530]) {
      gate.outside.site = answer(status);
      expect((await gate.send("/")).status).toBe(status);
    }
    await expect
      .poll(() => gate.events("origin-unreachable").map(({ status }) => status))
      .toEqual([520, 522, 526, 530]);
  });

  test.each([
    [{ ORIGIN: "203.0.113.5" }, ["ORIGIN is an IP address"]],
    [{ ORIGIN: "http://[2001:db8::1]:8080/" }, ["ORIGIN is an IP address"]],
    [{ ORIGIN: "http://127.0.0.1:3000" }, []],
    [{ ORIGIN: "1.2.3.example" }, []],
    [{ ASSETS: "./public" }, ["ASSETS is ignored"]],
    [{ ORIGIN_SECRET: "“quoted”" }, ["ORIGIN_SECRET is ignored"]],
  ])("%j raises %j", async (variables, messages) => {
    gate.outside.site = answer(404);
    await gate.rig({ cold: variables });
    const { alerts } = (await gate.api("/alerts")).json;
    expect(alerts.filter(({ code }) => code === "configuration").map(({ message }) => message)).toEqual(
      messages.map((text) => expect.stringContaining(text)),
    );
  });

  test("from workers.dev, the inspector and lint get the site's own answer through its Route", async () => {
    const server = siteOf({
      "/robots.txt": answer(200, { "content-type": "text/plain" }, "User-agent: *\nDisallow: /hidden/\n"),
      "/report.pdf": answer(
        200,
        { "content-type": "application/pdf", "cdn-cache-control": "max-age=60" },
        "%PDF",
      ),
    });
    let routed = 0;
    // The Route: a fetch from another zone enters the Worker, and only the Worker's own goes on to the server.
    gate.outside.site = (request, response) => {
      if (request.headers["x-routed"]) return server(request, response);
      routed++;
      const headers = { ...request.headers, "x-routed": "1" };
      httpRequest(gate.url, { path: request.url, headers }, (answered) =>
        answered.pipe(response.writeHead(answered.statusCode, answered.rawHeaders)),
      ).end();
    };
    await gate.rig({ cold: { SITE: `http://${HOST}` } });
    await gate.save(RULES);

    const tryDraft = async (path, rules) =>
      (
        await gate.api(path, {
          host: WORKERS_DEV,
          method: "POST",
          body: JSON.stringify({ version: 1, rules }),
        })
      ).json;
    const { crawlers } = await tryDraft("/inspect?url=/report.pdf", []);
    expect(crawlers.find(({ id }) => id === "googlebot").index.may).toBe("yes");
    const noindexFor = async (path) =>
      codesIn((await tryDraft("/lint", [{ path, directives: "noindex" }])).findings);
    expect(await noindexFor("/hidden/")).toContain("noindex-hidden");
    expect(await noindexFor("/drafts/")).not.toContain("noindex-hidden");
    expect(routed).toBeGreaterThan(3);

    const unmarked = (client) =>
      gate.send("/report.pdf", {
        ...client,
        ua: `${client.ua} crawlgate-unmarked`,
        headers: { "x-routed": "1" },
      });
    const { tags, headers } = await unmarked(PERSON);
    expect([tags, headers["cache-control"], headers["cdn-cache-control"]]).toEqual([
      [],
      "no-store",
      undefined,
    ]);
    expect((await unmarked(REAL_APPLEBOT)).tags).toEqual(["noindex"]);
    expect((await unmarked(FAKE_APPLEBOT)).status).toBe(403);
  });
});
