import { describe, expect, test } from "vitest";
import { dashboardOf } from "../support/forms.ts";
import { freshGate, PERSON, REAL_APPLEBOT, REAL_GOOGLEBOT, sharedGate } from "../support/gate.ts";
import { sharedApp } from "../support/hono-app.ts";
import { inspectPage } from "../support/inspect.ts";

const GPTBOT = { ua: "GPTBot/1.4", ip: "192.0.2.17" };
const BY_HEADER = { crawlers: ["ai-training"], header: { "x-paywall": "1" }, access: "block" };
const BY_TYPE = { crawlers: ["ai-training"], types: ["pdf"], access: "block" };
const CONDITIONS = [
  [{ "if-none-match": '"1"' }, 304],
  [{ "if-modified-since": "Fri, 01 Jan 2027 00:00:00 GMT" }, 304],
  [{ range: "bytes=0-3" }, 206],
  [{ "if-match": '"2"' }, 412],
];
const asked = [];

/** Only its whole answers have the type and the header. */
function site({ url, method, headers }, response) {
  asked.push(`${method} ${url}`);
  if (url === "/robots.txt") return response.end("User-agent: *\nDisallow: /drafts/\n");
  const [, status] = CONDITIONS.find(([condition]) => headers[Object.keys(condition)[0]]) ?? [];
  if (status) return response.writeHead(status, { etag: '"1"' }).end(status === 206 ? "The " : undefined);
  response.writeHead(url.includes("broken") ? 503 : 200, {
    "content-type": url.includes("download") ? "application/pdf" : "text/html",
    "cache-control": "public, max-age=600",
    "set-cookie": "session=1",
    etag: '"1"',
    ...(url.includes("paid") && { "x-paywall": "1" }),
  });
  response.end("The full text");
}

const gate = await sharedGate({ site });
const statusOf = async (path, options) => (await gate.send(path, { ...GPTBOT, ...options })).status;

describe("a block by header or type", () => {
  test("answers a 403 that has nothing of the site's answer, and leaves robots.txt alone", async () => {
    await gate.save([BY_HEADER, BY_TYPE, { directives: ["nosnippet"] }]);
    for (const path of ["/paid", "/download"]) {
      const { status, headers, text } = await gate.send(path, GPTBOT);
      expect([status, text]).toEqual([403, "Forbidden. This site's policy does not admit GPTBot here.\n"]);
      expect(headers["cache-control"]).toBe("no-store");
      expect(["set-cookie", "etag", "x-paywall", "x-robots-tag"].filter((name) => headers[name])).toEqual([]);
      expect(await statusOf(path, { method: "HEAD" })).toBe(403);
      for (const other of [PERSON, REAL_GOOGLEBOT]) expect(await statusOf(path, other)).toBe(200);
    }
    expect((await gate.send("/free", GPTBOT)).text).toBe("The full text");
    expect((await gate.send("/robots.txt", GPTBOT)).text).toBe("User-agent: *\nDisallow: /drafts/\n");
  });

  test.for(CONDITIONS)("%j gets its %i only where the whole may be had", async ([headers, status]) => {
    const own = await freshGate({ site });
    await own.save([BY_HEADER, BY_TYPE]);
    const paths = ["/paid", "/download", "/free", "/broken"];
    const answers = await Promise.all(paths.map((path) => own.send(path, { ...GPTBOT, headers })));
    expect(answers.map((each) => each.status)).toEqual([403, 403, status, 503]);
  });

  test("a write is sent once, and its answer is withheld", async () => {
    await gate.save([BY_HEADER]);
    expect(await statusOf("/paid/form", { method: "POST", body: "a=1" })).toBe(403);
    expect(asked.filter((line) => line.endsWith("/paid/form"))).toEqual(["POST /paid/form"]);
  });

  test("an error page is not refused for its type", async () => {
    await gate.save([{ ...BY_TYPE, types: ["html"] }]);
    expect([await statusOf("/free"), await statusOf("/broken")]).toEqual([403, 503]);
  });

  test("an exception lifts it by path or crawler, and so does a trusted address", async () => {
    await gate.save([BY_HEADER, { path: "/paid/sample", crawlers: ["ai-training"], access: "allow" }]);
    expect([await statusOf("/paid/sample"), await statusOf("/paid/other")]).toEqual([200, 403]);
    await gate.save([BY_HEADER, { crawlers: ["gptbot"], access: "allow" }]);
    expect([await statusOf("/paid"), await statusOf("/paid", { ua: "Bytespider" })]).toEqual([200, 403]);
    await gate.save({ rules: [BY_HEADER], trustedIps: [GPTBOT.ip] });
    expect(await statusOf("/paid")).toBe(200);
    expect((await gate.put({ version: 1, rules: [{ ...BY_HEADER, access: "allow" }] })).status).toBe(422);
  });

  test.for([
    ["enforce", [403, 403], { refused: 2, wouldRefuse: 0 }, "block"],
    ["monitor", [200, 304], { refused: 0, wouldRefuse: 2 }, "pass"],
  ])("in %s mode each request is counted once", async ([mode, statuses, counts, action]) => {
    const own = await freshGate({ site });
    await own.save({ mode, rules: [BY_HEADER] });
    const whole = await own.send("/paid", GPTBOT);
    const conditional = await own.send("/paid", { ...GPTBOT, headers: { "if-none-match": '"1"' } });
    await own.send("/free", GPTBOT);
    expect([whole.status, conditional.status]).toEqual(statuses);
    expect((await own.api("/traffic")).json.crawlers).toMatchObject([{ verified: 3, ...counts }]);
    expect((await own.api("/activity")).json.activity).toMatchObject([
      { count: 2, action, enforcedAction: "block", path: "/paid", reason: "Rule 1 blocks GPTBot." },
    ]);
  });

  test("nothing that sees only the URL takes it for a refusal", async () => {
    await gate.save([{ ...BY_HEADER, crawlers: ["gptbot", "applebot"] }]);
    const { json } = await gate.api(`/verify?${new URLSearchParams({ ...GPTBOT, url: "/paid" })}`);
    expect([json.action, json.evidence.at(-1).result]).toEqual(["pass", "unknown"]);
    expect((await gate.api("/lint")).json.findings).toEqual([]);
    expect((await dashboardOf(gate)("/crawlers/gptbot")).text).not.toContain("blocks GPTBot.");
  });

  test("the inspector goes by the page's own answer", async () => {
    const own = await freshGate();
    const paid = await inspectPage(own, { rules: [BY_HEADER], headers: { "x-paywall": "1" } });
    const free = await inspectPage(own, { rules: [BY_HEADER] });
    expect(paid.row("gptbot").crawl.cause.text).toBe("Rule 1 refuses it with a 403.");
    expect([free.denied("gptbot"), paid.denied("googlebot")]).toEqual([[], []]);
  });

  test("a preview counts only the known URLs that it would refuse", async () => {
    const own = await freshGate({ site });
    for (const path of ["/download", "/free"]) await own.send(path, REAL_GOOGLEBOT);
    const form = await dashboardOf(own)("/rules/new");
    const { text } = await form.press("Preview", { access: "block", types: "pdf", crawlers: "gptbot" });
    expect(text).toContain("1 PDF is refused to GPTBot.1 of the 2 known URLs changes");
    expect(text).toContain("robots.txt does not change.");
  });
});

describe("the rule form", () => {
  const open = dashboardOf(gate);

  test("the members' preset refuses AI crawlers and assistants, and no search engine or podcast app", async () => {
    await gate.save([]);
    const form = await open("/rules/new?preset=members");
    const { text } = await form.press("Preview", { path: "/members/" });
    expect(text).toContain("are refused to GPTBot, OAI-SearchBot and");
    expect(text).not.toContain("Apple Podcasts can no");
    await form.press("Save rule", { path: "/members/" });
    const claims = [GPTBOT, { ua: "Manus-User/1.0" }, REAL_GOOGLEBOT, REAL_APPLEBOT, { ua: "iTMS" }];
    const statuses = await Promise.all(claims.map((claim) => statusOf("/members/a", claim)));
    expect(statuses).toEqual([403, 403, 200, 200, 200]);
    expect((await gate.api("/lint")).json.findings).toEqual([]);
  });

  test("the preset adds only the rules that the policy lacks", async () => {
    await gate.save([{ path: "/members/", paywalled: true }]);
    for (const _ of [1, 2]) {
      await (await open("/rules/new?preset=members")).press("Save rule", { path: "/members/" });
      const { rules } = (await gate.api("/policy")).json;
      expect(rules.map(({ access }) => access)).toEqual([undefined, "block", "allow"]);
    }
  });

  test("the preset does not let in a crawler that the owner has blocked", async () => {
    await gate.save([{ crawlers: ["user-fetch"], access: "block" }]);
    await (await open("/rules/new?preset=members")).press("Save rule", { header: "X-Paywall: 1" });
    expect((await gate.api("/policy")).json.rules).toHaveLength(3);
    expect(await statusOf("/free", { ua: "iTMS" })).toBe(403);
  });

  test("keeping out of AI answers says who can still read, until they are refused too", async () => {
    await gate.save([]);
    const form = await open("/rules/new");
    const { text } = await form.press("Preview", { aiAnswers: "false" });
    expect(text).toContain("does not stop assistants such as ChatGPT-User, Perplexity-User and Claude-User");
    expect(text).toContain("Search Console has a control of its own");
    const refusing = await form.press("Preview", { aiAnswers: "false", refuse: "user-fetch" });
    expect(refusing.text).toContain("The checks find nothing new.");
  });
});

const app = await sharedApp(`
import { Hono } from "hono";
import { crawlgate } from "./dist/index.js";

const app = new Hono();
app.use(crawlgate({ policy: { version: 1, rules: [${JSON.stringify(BY_HEADER)}] } }));
app.get("/:name", (c) => {
  if (c.req.header("if-none-match")) return c.body(null, 304);
  c.header("set-cookie", "session=1");
  if (c.req.param("name") === "paid") c.header("x-paywall", "1");
  return c.html("The full text");
});
export default app;
`);

test("the middleware refuses on the app's whole answer, and keeps none of its headers", async () => {
  for (const options of [{}, { method: "HEAD" }, { headers: { "if-none-match": '"1"' } }]) {
    const { status, headers } = await app.send("/paid", { ...GPTBOT, ...options });
    expect([status, headers["cache-control"], headers["set-cookie"]]).toEqual([403, "no-store", undefined]);
  }
  expect((await app.send("/free", GPTBOT)).text).toBe("The full text");
});
