import { buildSync } from "esbuild";
import { Hono } from "hono";
import { describe, expect, test, vi } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate } from "../../src/index.ts";
import { answer, HOST, REAL_APPLEBOT, sharedGate } from "../support/gate.ts";
import { replay } from "../support/logs.ts";

const PAGE = "<!doctype html><html><head><title>A</title></head><body></body></html>";
const rules = [
  { path: "/members/", paywalled: true },
  { path: "/private/", directives: ["noindex"] },
  { path: "/private/open/", directives: ["all"] },
  { path: "/files/", types: ["pdf"], directives: ["nofollow"] },
  { host: "host.example", directives: ["noarchive"] },
  { path: ["/closed/", "/robots"], crawlers: ["applebot"], access: "block" },
  { urls: ["/thanks"], directives: ["noindex"] },
];
const policy = { version: 1, rules };

const passes = (headers, hasMarkup = false) => ({ action: "pass", headers, hasMarkup });
const BLOCKED = { action: "block" };
const CASES = [
  ["/", passes([])],
  ["/members/a.pdf", passes(["applebot: nosnippet"])],
  ["/members/a", passes([], true)],
  ["/files/a.pdf", passes(["nofollow"])],
  ["/files/guide", passes([])],
  ["/robots.txt?x=1", passes([])],
  ["/closed/a", BLOCKED],
  ["/", passes(["noarchive"]), "host.example."],
  ["/", passes(["noarchive"]), "HOST.example:"],
  ["/private/open/a", passes([])],
  // Servers merge slashes and decode %2F, so these are all the same files as the ones above.
  ["//private/a.html", passes(["noindex"])],
  ["/private%2Fa.html", passes(["noindex"])],
  ["/public/..%2Fprivate/a.html", passes(["noindex"])],
  ["/public%2f%2e%2e%2f/private/a.html", passes(["noindex"])],
  ["/private/open/..%2Fa.html", passes(["noindex"])],
  ["/private//open/a", passes(["noindex"])],
  ["//members//a", passes([], true)],
  ["/x/..%2Fclosed/a", BLOCKED],
  ["/?next=//private/%2F", passes([])],
  // A Java server puts a session's id in the links that a crawler gets, and passes over it in a request.
  ["/thanks;jsessionid=A1.node0?from=mail", passes(["noindex"])],
  ["/private;JSESSIONID=A1/a.html", passes(["noindex"])],
  ["/;jsessionid=A1/private/a.html", passes(["noindex"])],
  ["/x;jsessionid=A1%2F..%2Fclosed/a", BLOCKED],
  ["/thanks;page=2", passes([])],
].map(([target, expected, host = HOST]) => ({ url: `http://${host}${target}`, host, target, expected }));

const typeOf = (url) =>
  url.endsWith(".pdf") ? "application/pdf" : url.includes("/robots.txt") ? "text/plain" : "text/html";
const site = (request, response) =>
  answer(
    200,
    { "content-type": typeOf(request.url) },
    typeOf(request.url) === "text/html" ? PAGE : "",
  )(request, response);
const gate = await sharedGate({
  site,
  variables: { SITE: `http://${HOST} http://host.example http://host.example.` },
});
await gate.save(rules);

const APP = `
import { Hono } from "hono";
import { crawlgate } from "./dist/index.js";
const typeOf = ${typeOf};
export default new Hono()
  .use(crawlgate({ policy: ${JSON.stringify(policy)} }))
  .get("*", (c) => c.body(typeOf(c.req.url) === "text/html" ? ${JSON.stringify(PAGE)} : "", 200, { "content-type": typeOf(c.req.url) }));`;
const script = buildSync({
  stdin: { contents: APP, resolveDir: ROOT },
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles[0].text;
const app = await sharedGate({ modules: { "app.js": script }, worker: { durableObjects: {} } });
const blank = await sharedGate({ site });

const served = ({ status, tags, text }) =>
  status === 403 ? BLOCKED : passes(tags, text.includes("isAccessibleForFree"));

const ASKERS = {
  gate: async ({ host, target }) => served(await gate.send(target, { ...REAL_APPLEBOT, host })),
  middleware: async ({ host, target }) => served(await app.send(target, { ...REAL_APPLEBOT, host })),
  async inspector({ url }) {
    const { headers, crawlers } = (await gate.api(`/inspect?${new URLSearchParams({ url })}`)).json;
    const { crawl, aiAnswers } = crawlers.find(({ id }) => id === "applebot");
    return crawl.cause.text.includes("403")
      ? BLOCKED
      : passes(headers, aiAnswers.cause.text.includes("JSON-LD"));
  },
  async preview({ url }) {
    const draft = { method: "POST", body: JSON.stringify(policy) };
    const { after } = (await blank.api(`/preview?${new URLSearchParams({ url })}`, draft)).json.sample;
    const { action } = (await gate.api(`/verify?${new URLSearchParams({ ...REAL_APPLEBOT, url })}`)).json;
    return action === "block" ? BLOCKED : passes(after.headers, after.hasPaywallMarkup);
  },
  async replay({ host, target }) {
    const line = {
      request: {
        client_ip: REAL_APPLEBOT.ip,
        host,
        uri: target,
        headers: { "User-Agent": [REAL_APPLEBOT.ua] },
      },
      status: 200,
    };
    const report = (
      await replay(`${JSON.stringify(line)}\n`, ["--policy", "policy.json"], { "policy.json": policy })
    ).json.policy;
    const marks = report.marks.map(({ mark }) => mark);
    const headers = marks.flatMap((mark) => mark.split("X-Robots-Tag: ").slice(1));
    return report.blocked ? BLOCKED : passes(headers, marks.includes("paywalled") && headers.length === 0);
  },
};

describe.each(Object.keys(ASKERS))("the %s", (asker) => {
  test.each(CASES)("$url", async (example) => expect(await ASKERS[asker](example)).toEqual(example.expected));
});

test("a cold isolate does not let a 304 hide a paywall rule from a crawler, and a person keeps the 304", async () => {
  const conditional = (request, response) =>
    (request.headers["if-none-match"] ? answer(304) : answer(200, { "content-type": "text/html" }, PAGE))(
      request,
      response,
    );
  await gate.published(1);
  gate.outside.site = conditional;
  const cold = async (path, client) => {
    await gate.rig({ cold: {} });
    return gate.send(path, { ...client, headers: { "if-none-match": '"1"' } });
  };
  expect(await cold("/members/a", { ua: "Applebot/0.1", ip: "17.166.20.7" })).toMatchObject({
    status: 200,
    text: expect.stringContaining("isAccessibleForFree"),
  });
  expect((await cold("/members/a")).status).toBe(304);
});

describe("the middleware under app.request() in Node", () => {
  const inNode = new Hono()
    .use(crawlgate({ policy }))
    .get("/robots.txt", (c) => c.text("User-agent: *\nDisallow: /a\n"))
    .get("/members/a", (c) => c.html(PAGE));

  test("merges robots.txt every time", async () => {
    for (let time = 0; time < 2; time++)
      expect(await (await inNode.request("/robots.txt")).text()).toContain("Disallow: /closed/");
  });

  test("logs a fault of the paywall code as its own, and serves the page with a header instead", async () => {
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    const getReader = vi.spyOn(ReadableStream.prototype, "getReader").mockImplementation(() => {
      throw new Error("a bug");
    });
    const response = await inNode.request("/members/a");
    getReader.mockRestore();
    expect([
      response.status,
      response.headers.get("x-robots-tag"),
      await response.text(),
      log.mock.calls,
    ]).toEqual([200, "applebot: nosnippet", PAGE, [['{"crawlgate":"fault","error":"a bug"}']]]);
    log.mockRestore();
  });
});
