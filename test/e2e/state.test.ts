import { expect, test } from "vitest";
import { APPLEBOT, FAKE_APPLEBOT, freshGate, inParallel, PERSON, REAL_APPLEBOT } from "../support/gate.ts";

const PDF = "/reports/q3.pdf";
const tagging = (directive) => [{ types: ["pdf"], directives: [directive] }];
const record = (revision, directive) => [
  "crawlgate:policy",
  JSON.stringify({ format: 1, revision, policy: { version: 1, rules: tagging(directive) } }),
];

async function gateWithPolicy() {
  const gate = await freshGate();
  await gate.published(await gate.save(tagging("noindex")));
  return { gate, tags: async (client = REAL_APPLEBOT) => (await gate.send(PDF, client)).tags };
}

test("a warm request makes no KV, DNS, feed or ledger call", async () => {
  const { gate } = await gateWithPolicy();
  const clients = [PERSON, REAL_APPLEBOT, FAKE_APPLEBOT, { ua: APPLEBOT, ip: "17.58.101.179" }];
  for (const client of clients) await gate.send(PDF, client);
  // The counts of all these requests go to the ledger in one later batch, which is held back here.
  await gate.rig({ stopClock: true, cold: {}, reset: true });
  for (const client of clients) await gate.send(PDF, client);
  expect((await gate.rig()).calls).toEqual({ "kv.get": 2 });

  await gate.rig({ reset: true });
  gate.outside.hits.clear();
  await inParallel(200, 4, (n) => gate.send(PDF, clients[n % 4]));
  expect([(await gate.rig()).calls, [...gate.outside.hits]]).toEqual([{}, [["site.example", 150]]]);
});

test("a crowd on a cold isolate shares one read of each key, and all of it is tagged", async () => {
  const { gate, tags } = await gateWithPolicy();
  await gate.rig({ cold: {}, reset: true });
  await inParallel(30, 30, async () => expect(await tags()).toEqual(["noindex"]));
  expect([(await gate.rig()).calls["kv.get"], gate.outside.hits.get("applebot")]).toEqual([2, 1]);
});

test("an absent key means the default policy", async () => {
  const gate = await freshGate();
  expect([await gate.send(PDF, REAL_APPLEBOT), await gate.send(PDF, FAKE_APPLEBOT)]).toMatchObject([
    { status: 200, tags: [] },
    { status: 403 },
  ]);
});

test("another isolate's save arrives after a minute, and a lower revision or a lost key never does", async () => {
  const { gate, tags } = await gateWithPolicy();
  await gate.rig({ kvPut: record(5, "nofollow") });
  expect(await tags()).toEqual(["noindex"]);
  await gate.rig({ advance: 61_000 });
  await expect.poll(tags).toEqual(["nofollow"]);
  for (const kvPut of [record(4, "noarchive"), ["crawlgate:policy", null]]) {
    await gate.rig({ kvPut, advance: 180_000, reset: true });
    expect([await tags(), (await gate.rig()).calls["kv.get"]]).toEqual([["nofollow"], 1]);
  }
});

test("an isolate that has idled does not give a crawler its old policy", async () => {
  const { gate, tags } = await gateWithPolicy();
  await gate.rig({ kvPut: record(2, "nofollow"), advance: 3_600_000 });
  expect(await tags()).toEqual(["nofollow"]);
});

test.each(["fail", "hang", "rubbish"])(
  "when KV does %s, a cold isolate gets the ledger's copy, and a warm one keeps its own",
  async (fault) => {
    const { gate, tags } = await gateWithPolicy();
    await gate.rig({ faults: { "kv.get": fault }, cold: {} });
    await gate.hurry();
    expect(await tags()).toEqual(["noindex"]);
    await gate.rig({ faults: { "kv.get": fault, ledger: "fail" }, advance: 600_000 });
    expect([await tags(), await tags(PERSON)]).toEqual([["noindex"], ["noindex"]]);
  },
);

test("with no copy at all people pass, while crawlers, robots.txt and health get 503 until it is back", async () => {
  const { gate, tags } = await gateWithPolicy();
  await gate.rig({ faults: { "kv.get": "fail", ledger: "fail" }, cold: {} });
  const statuses = [
    await gate.send(PDF, PERSON),
    await gate.send("/", { ...PERSON, method: "POST" }),
    await gate.send(PDF, REAL_APPLEBOT),
    await gate.send("/robots.txt"),
    await gate.send("/_crawlgate/health"),
  ];
  expect(statuses.map(({ status }) => status)).toEqual([200, 200, 503, 503, 503]);
  await gate.rig({ faults: {}, advance: 6000 });
  expect(await tags()).toEqual(["noindex"]);
});

test("a save that KV refuses is live in its isolate, is alerted, and is published once KV is back", async () => {
  const gate = await freshGate();
  await gate.rig({ faults: { "kv.put": "fail" } });
  await gate.save(tagging("noindex"));
  expect((await gate.send(PDF)).tags).toEqual(["noindex"]);
  await expect
    .poll(async () => (await gate.api("/alerts")).json.alerts)
    .toMatchObject([{ code: "unpublished" }]);
  await gate.rig({ faults: {} });
  await gate.published(1);
  await expect.poll(async () => (await gate.api("/alerts")).json.alerts).toEqual([]);
});

test("the cron publishes again if KV trails the ledger", async () => {
  const { gate } = await gateWithPolicy();
  await gate.rig({ kvPut: record(0, "nofollow"), cron: true });
  await gate.published(1);
});

test("a cron run that cannot read KV writes nothing, and fails", async () => {
  const gate = await freshGate();
  await gate.cronHour();
  const { cronError, calls } = await gate.rig({
    faults: { "kv.get": "fail" },
    reset: true,
    advance: 86_400_000,
    cron: true,
  });
  expect([cronError, calls["kv.put"]]).toEqual(["kv.get is down", undefined]);
});

test("with the ledger down the site is served, and the API says why it cannot answer", async () => {
  const { gate, tags } = await gateWithPolicy();
  await gate.rig({ faults: { ledger: "fail" }, cold: {} });
  expect(await tags()).toEqual(["noindex"]);
  await gate.rig({ advance: 10_000 });
  await expect.poll(() => gate.events("traffic-lost").length).toBeGreaterThan(0);
  expect([
    (await gate.api("/policy")).status,
    (await gate.put({ version: 1 })).status,
    (await gate.api("/verify?ua=x")).status,
  ]).toEqual([503, 503, 200]);
});
