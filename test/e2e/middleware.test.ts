import { expect, test } from "vitest";
import { crawlgate } from "../../src/index.ts";
import { FAKE_APPLEBOT, PERSON, REAL_APPLEBOT } from "../support/gate.ts";
import { sharedApp } from "../support/hono-app.ts";

const APP = `
import { Hono } from "hono";
import { crawlgate, refreshFeeds } from "./dist/index.js";

const policy = { version: 1, rules: [{ types: "PDF", directives: "noindex" }, { aiTraining: false, crawlers: "applebot" }, { path: "/members/", paywalled: true }] };
const app = new Hono();
app.use(async (c, next) => { c.header("x-early", "1"); await next(); c.header("x-late", "1"); });
app.use(crawlgate({ policy }));
app.all("/who", async (c) => c.json({ ...c.get("crawlgate"), header: c.req.header("crawlgate-verdict"), body: await c.req.text() }));
app.get("/a.pdf", () => new Response("%PDF", { headers: [["content-type", "application/pdf"], ["x-robots-tag", "googlebot: nofollow"], ["set-cookie", "a=1"], ["set-cookie", "b=2"]] }));
app.get("/members/:name", (c) => c.req.header("range") ? c.html("part", 206) : c.html("<!doctype html><html><head></head><body>" + c.req.param("name")));
app.get("/robots.txt", (c) => c.req.query("none") ? c.notFound() : c.text("User-agent: *\\nDisallow: /a\\n"));
app.get("/broken", () => { throw new Error("the app's own"); });
app.onError((error, c) => c.text(error.message, 500));
export default { fetch: app.fetch, scheduled: (controller, env) => refreshFeeds(controller, env, { policy }) };
`;
const gate = await sharedApp(APP);

test("handlers get the verdict, and impostors never reach them", async () => {
  expect((await gate.send("/who", { ...REAL_APPLEBOT, method: "POST", body: "text" })).json).toEqual({
    verdict: "verified",
    crawler: "applebot",
    purpose: "search",
    header: "verified",
    body: "text",
  });
  expect((await gate.send("/who", { ...PERSON, headers: { "crawlgate-verdict": "verified" } })).json).toEqual(
    { verdict: "visitor", crawler: null, purpose: null, body: "" },
  );
  expect((await gate.send("/who", FAKE_APPLEBOT)).status).toBe(403);
});

test("marks are added to the app's own header lines, by GET and HEAD", async () => {
  for (const method of ["GET", "HEAD"]) {
    const { tags, lines, headers } = await gate.send("/a.pdf", { method });
    expect([tags, lines("set-cookie"), headers["x-late"]]).toEqual([
      ["googlebot: nofollow", "noindex"],
      ["a=1", "b=2"],
      "1",
    ]);
  }
  expect(await gate.send("/members/ann")).toMatchObject({
    text: expect.stringMatching(/"isAccessibleForFree":false.*<body>ann$/),
    headers: { "x-early": "1" },
  });
});

test("a Range of a marked page gives the whole page, and a player keeps its ranges", async () => {
  const status = async (path, headers) =>
    (await gate.send(path, { headers: { range: "bytes=40-", ...headers } })).status;
  expect([
    await status("/members/ann"),
    await status("/members/a.mp4"),
    await status("/members/film", { "sec-fetch-dest": "video" }),
  ]).toEqual([200, 206, 206]);
});

test("robots.txt is merged, whether the app has one or not", async () => {
  const added = "# Added by crawlgate\nUser-agent: Applebot-Extended\nDisallow: /\n";
  expect((await gate.send("/robots.txt")).text).toBe(`User-agent: *\nDisallow: /a\n\n${added}`);
  expect(await gate.send("/robots.txt?none=1")).toMatchObject({ status: 200, text: added });
});

test("the app keeps its own errors, and /_crawlgate is the app's too", async () => {
  expect(await gate.send("/broken")).toMatchObject({ status: 500, text: "the app's own" });
  expect((await gate.send("/_crawlgate/health")).status).toBe(404);
});

test("the app's scheduled handler keeps the feeds in KV", async () => {
  await gate.miniflare.dispatchFetch("http://localhost/cdn-cgi/local/scheduled");
  expect(await (await gate.miniflare.getKVNamespace("KV")).get("crawlgate:feeds")).toContain(
    "17.166.20.0/24",
  );
});

test("a bad policy throws at start-up, naming the field", () => {
  expect(() => crawlgate({ policy: { version: 1, rules: [{ directives: "noindx" }] } })).toThrow(
    /rules\[0\].directives\[0\].*"noindex"/,
  );
});
