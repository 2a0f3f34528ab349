import { describe, expect, inject, test } from "vitest";
import { feedText } from "../../demo/outside.ts";
import manifest from "../../package.json" with { type: "json" };
import {
  answer,
  FAKE_APPLEBOT,
  freshGate,
  GOOGLEBOT,
  inParallel,
  PERSON,
  REAL_APPLEBOT,
  STRANGER,
} from "../support/gate.ts";

const RULE = { path: "/a", directives: ["noindex"] };

describe("the policy", () => {
  test("starts as the default, and each save is a revision that can be read and restored", async () => {
    const gate = await freshGate();
    expect(await gate.api("/policy")).toMatchObject({
      json: { version: 1, mode: "enforce", rules: [] },
      headers: { etag: '"0"', "cache-control": "no-store" },
    });
    expect(
      await gate.put({ version: 1, rules: [{ path: "/a", directives: "NoIndex" }] }, '"0"'),
    ).toMatchObject({ status: 200, json: { rules: [RULE] }, headers: { etag: '"1"' } });
    expect((await gate.put({ version: 1, mode: "monitor" }, 'W/"1"')).headers.etag).toBe('"2"');

    expect((await gate.api("/history")).json.revisions).toMatchObject([
      { revision: 2, author: "API (admin token)" },
      { revision: 1, summary: "Added 1 rule (noindex on /a)" },
    ]);
    expect((await gate.api("/history/1")).json).toMatchObject({
      policy: { rules: [RULE] },
      changes: [{ kind: "added", field: "rules", value: RULE }],
    });
    expect((await gate.api("/history/9")).status).toBe(404);
    expect(
      (await gate.api("/history/1/restore", { method: "POST", headers: { "if-match": '"2"' } })).headers.etag,
    ).toBe('"3"');
    expect((await gate.send("/a")).tags).toEqual(["noindex"]);
  });

  test("stays as it is after a stale, blind, bad or oversized save", async () => {
    const gate = await freshGate();
    await gate.save([RULE]);
    expect((await gate.put({ version: 1 }, '"0"')).status).toBe(412);
    expect((await gate.put({ version: 1 }, '"nonsense"')).status).toBe(412);
    expect((await gate.api("/policy", { method: "PUT", body: '{"version":1}' })).status).toBe(428);
    expect(
      await gate.put({ version: 1, rules: [{ directives: ["noindx"], crawlers: ["google-bot"] }] }),
    ).toMatchObject({
      status: 422,
      json: {
        issues: [
          { path: "rules[0].crawlers[0]", suggestion: "googlebot" },
          { path: "rules[0].directives[0]", suggestion: "noindex" },
        ],
      },
    });
    expect(await gate.put("{oops")).toMatchObject({ status: 422, json: { issues: [{ line: 1 }] } });
    expect((await gate.put('{"version":1}'.padEnd(3 * 1024 * 1024))).status).toBe(413);
    expect(await gate.api("/policy")).toMatchObject({ json: { rules: [RULE] }, headers: { etag: '"1"' } });
  });

  test("a draft can be linted and previewed without being saved", async () => {
    const gate = await freshGate();
    const draft = {
      method: "POST",
      body: JSON.stringify({
        version: 1,
        rules: [
          { crawlers: ["gptbot"], access: "disallow" },
          { path: "/drafts/", types: ["pdf"], directives: ["noindex"] },
        ],
      }),
    };
    expect((await gate.api("/lint")).json.findings).toEqual([]);
    expect((await gate.api("/lint", draft)).json.findings).toMatchObject([
      { code: "noindex-hidden", rule: 1, line: 2, host: "site.example" },
    ]);
    expect((await gate.api("/preview", draft)).json).toMatchObject({
      sample: {
        url: "http://site.example/drafts/example.pdf",
        before: { headers: [] },
        after: { headers: ["noindex"] },
      },
      robots: [
        {
          host: "site.example",
          lines: expect.arrayContaining([{ kind: "added", text: "User-agent: GPTBot" }]),
        },
      ],
    });
    expect((await gate.api("/robots", draft)).json.lines).toContainEqual({
      text: "User-agent: GPTBot",
      isAdded: true,
    });
    expect((await gate.api("/policy")).headers.etag).toBe('"0"');
  });

  test("a preview picks a sample on which the change shows", async () => {
    const gate = await freshGate();
    const pdfs = { types: ["pdf"], directives: ["noindex"] };
    await gate.save([pdfs, { path: "/public/", directives: ["all"] }]);
    const { sample } = (
      await gate.api("/preview", { method: "POST", body: JSON.stringify({ version: 1, rules: [pdfs] }) })
    ).json;
    expect(sample).toMatchObject({
      url: "http://site.example/public/example.pdf",
      before: { headers: [] },
      after: { headers: ["noindex"] },
    });
  });
});

test("verify gives the verdict with its evidence", async () => {
  const gate = await freshGate();
  const verify = (ip, ua) => gate.api(`/verify?${new URLSearchParams({ ip, ua })}`);
  expect((await verify(" 17.166.20.7 ", REAL_APPLEBOT.ua)).json).toMatchObject({
    verdict: "verified",
    crawler: "applebot",
    action: "pass",
    evidence: [
      { check: "claim" },
      { check: "feed", result: "yes", detail: expect.stringContaining("17.166.20.0/24") },
      { check: "verdict" },
    ],
  });
  expect((await verify(STRANGER, GOOGLEBOT)).json).toMatchObject({ verdict: "spoofed", action: "block" });
  expect((await verify(STRANGER, PERSON.ua)).json).toMatchObject({
    verdict: "visitor",
    crawler: null,
    action: "pass",
  });
  expect([(await verify("1.2.3", GOOGLEBOT)).status, (await gate.api("/verify?ip=1.2.3.4")).status]).toEqual([
    400, 400,
  ]);
});

describe("the ranges", () => {
  test("are served to anyone, in both formats, with CORS and an ETag", async () => {
    const gate = await freshGate();
    const json = await gate.send("/_crawlgate/ranges/google-common.json");
    expect(json.json).toEqual({
      creationTime: "2026-09-15T10:00:00.000000",
      prefixes: [{ ipv4Prefix: "66.249.66.0/27" }, { ipv6Prefix: "2001:4860:4801:2::/64" }],
    });
    expect((await gate.send("/_crawlgate/ranges/google-common.txt")).text).toBe(
      "66.249.66.0/27\n2001:4860:4801:2::/64\n",
    );
    const again = await gate.send("/_crawlgate/ranges/google-common.json", {
      headers: { "if-none-match": json.headers.etag },
    });
    const list = await gate.send("/_crawlgate/ranges");
    expect(again.status).toBe(304);
    expect([json, again, list].map(({ headers }) => headers["access-control-allow-origin"])).toEqual([
      "*",
      "*",
      "*",
    ]);
    expect(list.json.feeds.slice(0, 2)).toMatchObject([
      { id: "applebot", prefixCount: 0, age: null },
      { id: "google-common", prefixCount: 2, age: expect.any(Number) },
    ]);
    for (const name of ["nope.json", "applebot", "applebot.xml", "constructor.json"])
      expect((await gate.send(`/_crawlgate/ranges/${name}`)).status).toBe(404);
  });

  test("are never an empty list, and a feed that fails is fetched again only after a pause", async () => {
    const gate = await freshGate();
    gate.outside.overrides.set("applebot", answer(200, {}, feedText([])));
    for (let n = 0; n < 5; n++) expect((await gate.send("/_crawlgate/ranges/applebot.txt")).status).toBe(503);
    expect(gate.outside.hits.get("applebot")).toBe(1);
    await expect
      .poll(() => gate.events("feed-failed"))
      .toMatchObject([{ feed: "applebot", error: "the reply has no usable prefix" }]);
    gate.outside.overrides.clear();
    await gate.rig({ advance: 31_000 });
    await expect.poll(async () => (await gate.send("/_crawlgate/ranges/applebot.txt")).status).toBe(200);
    expect((await gate.rig()).calls["kv.put"]).toBeUndefined();
  });

  test("are written to KV by the real cron trigger, in the Worker exactly as it is deployed", async () => {
    const gate = await freshGate({ modules: inject("worker") });
    expect((await gate.miniflare.dispatchFetch("http://localhost/cdn-cgi/local/scheduled")).status).toBe(200);
    const { feeds } = await (await gate.miniflare.getKVNamespace("KV")).get("crawlgate:feeds", "json");
    expect(feeds.applebot.list).toBe("17.166.20.0/24 17.241.208.160/27");
  });
});

test("health and the alerts follow Applebot's feed, and refresh now mends it", async () => {
  const gate = await freshGate();
  const health = () => gate.send("/_crawlgate/health");
  const alerts = async () => (await gate.api("/alerts")).json.alerts.map(({ code }) => code);
  await gate.cronHour();
  expect([await health(), await alerts()]).toMatchObject([
    { status: 200, json: { version: manifest.version } },
    [],
  ]);

  gate.outside.overrides.set("applebot", answer(500));
  await gate.cronHour();
  expect([await health(), await alerts()]).toMatchObject([{ status: 503 }, ["feed-failing"]]);
  gate.outside.overrides.set("applebot", answer(200, {}, feedText(["17.166.20.0/24", "17.0.0.0/8"])));
  expect((await gate.api("/feeds/applebot/refresh", { method: "POST" })).json).toMatchObject({
    fresh: true,
    prefixCount: 1,
    lastChange: { added: 0, removed: 1 },
  });
  expect([await health(), await alerts()]).toMatchObject([{ status: 200 }, ["feed-entries-skipped"]]);

  await gate.rig({ advance: 25 * 3_600_000 });
  expect([await health(), await alerts()]).toMatchObject([
    { status: 503 },
    ["cron-missing", "feed-stale", "feed-entries-skipped"],
  ]);
  expect((await gate.send("/", FAKE_APPLEBOT)).status).toBe(503);
});

describe("traffic", () => {
  test("counts crawlers and never people, keeps addresses for 7 days and counts for 190", async () => {
    const gate = await freshGate();
    for (const client of [REAL_APPLEBOT, REAL_APPLEBOT, FAKE_APPLEBOT, FAKE_APPLEBOT])
      await gate.send("/a?token=secret", client);
    await gate.send("/personal", { ...PERSON, host: "people.example" });
    const stored = async () =>
      JSON.stringify([
        (await gate.rig({ sql: "SELECT * FROM traffic" })).rows,
        (await gate.rig({ sql: "SELECT * FROM notes" })).rows,
      ]);
    await gate.countsSaved();
    await expect.poll(stored).toMatch(/spoofed\\":2.*count\\":2/);
    expect(await stored()).not.toMatch(/personal|people|secret|192\.0\.2\.99/);

    const traffic = (await gate.api("/traffic?period=7d")).json;
    expect(traffic).toMatchObject({
      crawlers: [{ id: "applebot", verified: 2, spoofed: 2, refused: 2 }],
      paths: [{ url: "site.example/a", requests: 2 }],
      hosts: [{ host: "site.example" }],
    });
    expect(traffic.series.map(({ verified }) => verified)).toEqual([0, 0, 0, 0, 0, 0, 2]);
    expect((await gate.api("/activity?q=198.51")).json.activity).toMatchObject([
      { address: STRANGER, count: 2, path: "/a", action: "block" },
    ]);
    expect((await gate.api("/activity?crawler=googlebot")).json.activity).toEqual([]);
    expect((await gate.api("/traffic?period=1y")).status).toBe(400);

    await gate.rig({ advance: 7 * 86_400_000 + 60_000, cron: true });
    expect(await stored()).not.toContain(STRANGER);
    expect((await gate.api("/traffic?period=30d")).json.totals.verified).toBe(2);
    await gate.rig({ advance: 184 * 86_400_000, cron: true });
    expect((await gate.rig({ sql: "SELECT * FROM traffic" })).rows).toEqual([]);
  });

  test("many Google claims with none verified raise the alert of a proxy in front", async () => {
    const gate = await freshGate();
    await inParallel(20, 4, () => gate.send("/", { ua: GOOGLEBOT, ip: STRANGER }));
    expect((await gate.api("/alerts")).json.alerts).toMatchObject([{ code: "proxy-in-front" }]);
    await gate.send("/", { ua: GOOGLEBOT, ip: "66.249.66.1" });
    expect((await gate.api("/alerts")).json.alerts).toEqual([]);
  });
});

test("verify goes by the URL's extension under a block by type or header, and names the rule that the site's answer decides", async () => {
  const own = await freshGate();
  const block = { crawlers: ["gptbot"], access: "block" };
  const rules = [
    { ...block, path: "/paid/", header: { "x-paywall": "1" } },
    { ...block, path: ["/files/", "/paid/"], types: ["pdf"] },
    { ...block, path: "/closed/" },
  ];
  const answerFor = async (url) => {
    const { json } = await own.api(
      `/verify?${new URLSearchParams({ ua: "GPTBot/1.4", ip: "192.0.2.17", url })}`,
    );
    return [json.action, json.enforcedAction, json.dependsOnRule];
  };
  await own.save(rules);
  for (const [url, expected] of Object.entries({
    "/files/a.pdf?v=2": ["block", "block", 1],
    "/files/download?id=2": ["pass", "pass", 1],
    "/paid/article": ["pass", "pass", 0],
    "/paid/a.pdf": ["block", "block", 1],
    "/closed/a.pdf": ["block", "block", undefined],
    "/a.pdf": ["pass", "pass", undefined],
  }))
    expect(await answerFor(url), url).toEqual(expected);
  await own.save({ mode: "monitor", rules });
  expect(await answerFor("/files/a.pdf")).toEqual(["pass", "block", 1]);
});
