import { describe, expect, test } from "vitest";
import { feedText } from "../../demo/outside.ts";
import { freshGate, REAL_APPLEBOT, REAL_GOOGLEBOT, sendTo } from "../support/gate.ts";

const PDF = "/reports/q3.pdf";
const tagging = (directive) => ({ version: 1, rules: [{ types: ["pdf"], directives: [directive] }] });
const record = (revision, policy) => ["crawlgate:policy", JSON.stringify({ format: 1, revision, policy })];
const storedFeeds = async (gate) => JSON.parse((await gate.rig({ kvGet: "crawlgate:feeds" })).value).feeds;

test("of two isolates with one KV and one ledger, a save in one reaches the other, and both isolates' counts arrive", async () => {
  const gate = await freshGate({ hasSecondIsolate: true });
  const other = await sendTo(gate, "second");
  const advance = (ms) =>
    Promise.all([gate.rig({ advance: ms }), other("/__rig", { method: "POST", body: `{"advance":${ms}}` })]);
  expect((await other(PDF, REAL_GOOGLEBOT)).tags).toEqual([]);

  await gate.published(await gate.save(tagging("noindex")));
  expect([(await gate.send(PDF, REAL_APPLEBOT)).tags, (await other(PDF)).tags]).toEqual([["noindex"], []]);
  await advance(61_000);
  await expect.poll(async () => (await other(PDF)).tags).toEqual(["noindex"]);
  await expect
    .poll(async () =>
      Object.fromEntries(
        (await gate.api("/traffic")).json.crawlers.map(({ id, verified }) => [id, verified]),
      ),
    )
    .toEqual({ applebot: 1, googlebot: 1 });
});

test("the public routes and the sign-in page call the ledger only for health, and once a minute", async () => {
  const gate = await freshGate();
  for (const path of ["/ranges", "/ranges/applebot.txt", "/assets/styles.css", "/", "/api/policy"])
    expect((await gate.send(`/_crawlgate${path}`)).status, path).toBeLessThan(500);
  expect((await gate.rig()).calls.ledger).toBeUndefined();
  for (const _ of [1, 2, 3]) await gate.send("/_crawlgate/health");
  expect((await gate.rig()).calls.ledger).toBe(1);
});

describe("feeds", () => {
  test("are still refreshed by the cron while the ledger is down, and the run says that it failed", async () => {
    const gate = await freshGate();
    await gate.rig({ faults: { ledger: "fail" } });
    await gate.cronHour();
    expect([(await storedFeeds(gate)).applebot.list, (await gate.rig({ cron: true })).cronError]).toEqual([
      "17.166.20.0/24 17.241.208.160/27",
      "ledger is down",
    ]);
  });

  test("that are refreshed at once are all stored, though KV takes one write a second", async () => {
    const gate = await freshGate();
    await gate.rig({ faults: { kvRate: true } });
    const ids = ["applebot", "gptbot", "bingbot"];
    const answers = await Promise.all(ids.map((id) => gate.api(`/feeds/${id}/refresh`, { method: "POST" })));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
    expect(Object.keys(await storedFeeds(gate)).sort()).toEqual(ids.toSorted());
  });

  test("still reach KV when the ledger can write no row", async () => {
    const gate = await freshGate();
    await gate.rig({
      sql: "CREATE TRIGGER full BEFORE INSERT ON notes BEGIN SELECT RAISE(ABORT, 'full'); END",
    });
    await gate.cronHour();
    expect((await storedFeeds(gate)).applebot.list).toBe("17.166.20.0/24 17.241.208.160/27");
  });

  test("are not built on a record that KV gives out of date", async () => {
    const gate = await freshGate();
    await gate.api("/feeds/applebot/refresh", { method: "POST" });
    const { value: earlier } = await gate.rig({ kvGet: "crawlgate:feeds", advance: 2000 });
    await gate.api("/feeds/gptbot/refresh", { method: "POST" });
    await gate.rig({ kvPut: ["crawlgate:feeds", earlier], advance: 2000, restartLedger: true });
    await gate.api("/feeds/bingbot/refresh", { method: "POST" });
    expect(Object.keys(await storedFeeds(gate)).sort()).toEqual(["applebot", "bingbot", "gptbot"]);
  });

  test("that were downloaded while KV refused writes reach it with the first run after that", async () => {
    const gate = await freshGate();
    await gate.cronHour();
    gate.outside.overrides.set("gptbot", (_, response) => response.end(feedText(["203.0.113.0/28"])));
    await gate.rig({ faults: { "kv.put": "fail" } });
    await gate.cronHour();
    await gate.rig({ faults: {}, advance: 300_000, cron: true });
    expect((await storedFeeds(gate)).gptbot.list).toBe("203.0.113.0/28");
  });
});

describe("a new ledger beside an old KV", () => {
  test("adopts the policy, and the next save takes effect", async () => {
    const gate = await freshGate();
    await gate.rig({ kvPut: record(7, tagging("noindex")) });
    expect((await gate.send(PDF, REAL_APPLEBOT)).tags).toEqual(["noindex"]);
    expect(await gate.api("/policy")).toMatchObject({ json: tagging("noindex"), headers: { etag: '"7"' } });
    expect((await gate.api("/history/7")).json).toMatchObject({
      author: "crawlgate",
      changes: [{ kind: "added" }],
    });
    expect((await gate.put(tagging("nofollow"), '"7"')).headers.etag).toBe('"8"');
    await gate.published(8);
    expect([(await gate.send(PDF)).tags, (await gate.api("/alerts")).json.alerts]).toEqual([
      ["nofollow"],
      [],
    ]);
  });

  test("refuses a first save while it cannot see what that would replace", async () => {
    const gate = await freshGate();
    await gate.rig({ kvPut: record(7, tagging("noindex")), faults: { "kv.get": "fail" } });
    expect((await gate.put({ version: 1 })).status).toBe(503);
    await gate.rig({ faults: {} });
    expect((await gate.api("/policy")).json).toEqual(tagging("noindex"));
  });

  test("does not adopt a policy that is not valid, and publishes past its number", async () => {
    const gate = await freshGate();
    await gate.published(await gate.save(tagging("noindex")));
    await gate.rig({ kvPut: record(7, { version: 1, rules: [{ directives: ["nonsense"] }] }), cron: true });
    await gate.published(8);
    expect((await gate.api("/policy")).json).toEqual(tagging("noindex"));
  });
});

test.each([[{ version: 1 }], [{ version: 1, rules: [{ directives: 7 }] }], [{ version: 1, rules: [null] }]])(
  "a damaged policy under the current revision's number leaves the isolate once KV has healed: %j",
  async (damaged) => {
    const gate = await freshGate();
    await gate.published(await gate.save(tagging("noindex")));
    await gate.rig({ kvPut: record(1, damaged), cold: {} });
    expect((await gate.send(PDF, REAL_APPLEBOT)).status).toBe(200);
    await gate.rig({ kvPut: record(1, tagging("noindex")), advance: 180_000 });
    expect((await gate.send(PDF, REAL_APPLEBOT)).tags).toEqual(["noindex"]);
  },
);
