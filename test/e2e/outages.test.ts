import { describe, expect, test } from "vitest";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import {
  APPLEBOT,
  answer,
  freshGate,
  GOOGLEBOT,
  hang,
  inParallel,
  PERSON,
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
  userAgentOf,
} from "../support/gate.ts";

const PDF = "/reports/q3.pdf";
const REAL_CRAWLERS = [
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
  { ua: APPLEBOT, ip: "17.58.101.179" },
  { ua: GOOGLEBOT, ip: "192.0.2.200" },
  { ua: "GPTBot/1.4", ip: "192.0.2.17" },
];
const HANDLERS = {
  fail: answer(500),
  hang,
  rubbish: answer(200, {}, '{"Status":0,"Answer":7,"prefixes":[{"ipv4Prefix":"0.0.0.0/0"}]}'),
};
const CRAWLER_REQUESTS = process.env.CRAWLGATE_FULL ? 60 : 10;
const RESOLVERS = ["cloudflare-dns.com", "dns.google"];
const FEEDS = [...BUILT_IN.feeds.keys()];
const FEEDS_IN_TURN = FEEDS.filter((_, index) => process.env.CRAWLGATE_FULL || index % 5 === 0);
const FEEDS_OF_REAL_CRAWLERS = ["applebot", "google-common", "gptbot"];

/** What is broken together: bindings by the rig's names, and hosts or feeds by the stand-in's. */
const OUTAGES = {
  KV: ["kv.get", "kv.put"],
  "the ledger": ["ledger"],
  "KV and the ledger": ["kv.get", "kv.put", "ledger"],
  ...Object.fromEntries([...RESOLVERS, ...FEEDS_OF_REAL_CRAWLERS].map((name) => [name, [name]])),
  "both resolvers": RESOLVERS,
  everything: ["kv.get", "kv.put", "ledger", ...RESOLVERS, ...FEEDS],
};

async function gateWithPolicy() {
  const gate = await freshGate();
  gate.outside.name("192.0.2.200", "crawl-192-0-2-200.googlebot.com");
  await gate.published(await gate.save([{ types: ["pdf"], directives: ["noindex"] }]));
  return gate;
}

/** Gives how many crawlers' requests were served. A cold isolate has shown that it has a policy once it tags a PDF. */
async function underLoad(gate, { isCold = false } = {}) {
  let served = 0;
  let hasPolicy = !isCold;
  await inParallel(2 * CRAWLER_REQUESTS, 20, async (n) => {
    const client = n % 2 ? PERSON : REAL_CRAWLERS[(n / 2) % REAL_CRAWLERS.length];
    const hadPolicy = hasPolicy;
    const { status, tags, headers } = await gate.send(PDF, client);
    hasPolicy ||= tags.length > 0;
    if (client === PERSON) {
      expect(status).toBe(200);
      if (hadPolicy || tags.length > 0) expect(tags).toEqual(["noindex"]);
      else expect(headers["cache-control"]).toBe("no-store");
    } else
      expect(
        [
          [200, ["noindex"]],
          [503, []],
        ],
        client.ip,
      ).toContainEqual([status, tags]);
    served += Number(client !== PERSON && status === 200);
  });
  return served;
}

describe.each(Object.keys(HANDLERS))(
  "no person fails, no real crawler gets 403 and no PDF goes untagged when these %s:",
  (fault) => {
    test.each(Object.keys(OUTAGES))("%s", async (outage) => {
      const gate = await gateWithPolicy();
      expect(await underLoad(gate)).toBe(CRAWLER_REQUESTS);
      const broken = OUTAGES[outage];
      for (const name of broken) gate.outside.overrides.set(name, HANDLERS[fault]);
      // Seven hours on, the warm isolate has to renew all that it holds.
      await gate.rig({
        faults: Object.fromEntries(broken.map((name) => [name, fault])),
        advance: 7 * 3_600_000,
      });
      if (fault === "hang") await gate.hurry(broken);
      // Only the Googlebot that no feed lists may have to come back, and only while DNS is down.
      expect(await underLoad(gate)).toBeGreaterThanOrEqual(0.8 * CRAWLER_REQUESTS);
      await gate.rig({ cold: {} });
      const hasPolicy = !(broken.includes("kv.get") && broken.includes("ledger"));
      expect((await underLoad(gate, { isCold: true })) > 0).toBe(hasPolicy);
      expect((await gate.send(PDF, PERSON)).tags).toEqual(hasPolicy ? ["noindex"] : []);
      expect(gate.events("fault")).toEqual([]);
    });
  },
);

test.each(Object.keys(HANDLERS))(
  "each feed in turn may %s, and its own crawler still gets its tagged PDF",
  async (fault) => {
    const gate = await gateWithPolicy();
    gate.outside.feeds.clear();
    await gate.cronHour();
    for (const id of FEEDS_IN_TURN) {
      const ua = userAgentOf(id);
      gate.outside.overrides.set(id, HANDLERS[fault]);
      expect((await gate.outwait(gate.api(`/feeds/${id}/refresh`, { method: "POST" }))).json.fresh).toBe(
        false,
      );
      for (const isolate of [{}, { cold: {} }]) {
        await gate.rig(isolate);
        expect(await gate.send(PDF, { ua, ip: "192.0.2.1" }), id).toMatchObject({
          status: 200,
          tags: ["noindex"],
        });
        // An address that the failed refresh might have brought is not called a fake.
        expect((await gate.send(PDF, { ua, ip: "192.0.2.99" })).status, id).not.toBe(403);
      }
      gate.outside.overrides.clear();
      await gate.api(`/feeds/${id}/refresh`, { method: "POST" });
    }
  },
);

test.each(Object.keys(HANDLERS))(
  "all feeds may %s at once while the cron runs under load, and each one's crawler still gets its tagged PDF",
  async (fault) => {
    const gate = await gateWithPolicy();
    gate.outside.feeds.clear();
    await gate.cronHour();
    const asked = new Set();
    for (const id of FEEDS)
      gate.outside.overrides.set(id, (request, response) => {
        asked.add(id);
        return HANDLERS[fault](request, response);
      });
    await gate.rig({ advance: 7 * 3_600_000 });
    for (let run = 0; run < 12; run++) {
      const cron = gate.rig({ advance: 300_000, cron: { scheduledTime: run * 300_000 } });
      const answers = await Promise.all(
        FEEDS.map((id) => gate.send(PDF, { ua: userAgentOf(id), ip: "192.0.2.1" })),
      );
      await gate.outwait(cron);
      expect(answers).toMatchObject(FEEDS.map(() => ({ status: 200, tags: ["noindex"] })));
    }
    expect([asked, gate.events("fault")]).toEqual([new Set(FEEDS), []]);
  },
);

test("a person does not wait for stores that hang, though a crawler that came first does", async () => {
  const gate = await gateWithPolicy();
  await gate.rig({ faults: { "kv.get": "hang", ledger: "hang" }, cold: {} });
  const answered = [];
  const requests = [REAL_APPLEBOT, PERSON].map(async (client) =>
    answered.push((await gate.send(PDF, client)).status),
  );
  await Promise.race(requests);
  await gate.hurry();
  await Promise.all(requests);
  expect(answered).toEqual([200, 503]);
});

describe("while a new isolate has no policy", () => {
  async function coldGate(faults) {
    const gate = await freshGate({
      site: answer(200, { "cache-control": "max-age=86400", "cdn-cache-control": "max-age=86400" }),
    });
    const customCrawlers = [{ token: "Harvester", purpose: "seo" }];
    const rules = [
      { path: PDF, directives: ["noindex"] },
      { crawlers: ["harvester"], access: "block" },
    ];
    await gate.published(await gate.save({ customCrawlers, rules }));
    await gate.rig({ faults, cold: {} });
    return gate;
  }

  test("a self-named bot and an own crawler wait for it", async () => {
    const gate = await coldGate({ "kv.get": "hang" });
    await gate.hurry();
    const answers = await Promise.all(["AcmeBot/1.0", "Harvester/2"].map((ua) => gate.send(PDF, { ua })));
    expect(answers).toMatchObject([{ status: 200, tags: ["noindex"] }, { status: 403 }]);
  });

  test("a podcast app does not", async () => {
    const gate = await coldGate({ "kv.get": "hang" });
    expect((await gate.send("/a.mp3", { ua: "Overcast/3.0" })).headers["cache-control"]).toBe("no-store");
  });

  test("a bot is sent away without it, and what anyone else gets is never stored", async () => {
    const gate = await coldGate({ "kv.get": "fail", ledger: "fail" });
    expect((await gate.send(PDF, { ua: "AcmeBot/1.0" })).status).toBe(503);
    for (const client of [PERSON, { ua: "curl/8.5.0" }, { ...PERSON, method: "POST" }]) {
      const { status, headers } = await gate.send(PDF, client);
      expect([status, headers["cache-control"], headers["cdn-cache-control"]]).toEqual([
        200,
        "no-store",
        undefined,
      ]);
    }
  });
});

test("fifty concurrent saves lose no revision, and KV ends on the newest though its writes fail for a while", async () => {
  const gate = await freshGate();
  await gate.rig({ faults: { "kv.put": "fail" } });
  const policyOf = (n) => ({ version: 1, rules: [{ path: `/${n}`, directives: ["noindex"] }] });
  const saveAll = (ifMatch) =>
    Promise.all(Array.from({ length: 50 }, (_, n) => gate.put(policyOf(n), ifMatch)));
  expect((await saveAll('"0"')).map(({ status }) => status).sort()).toEqual([200, ...Array(49).fill(412)]);

  const saves = await saveAll("*");
  for (const [n, { headers }] of saves.entries())
    expect((await gate.api(`/history/${JSON.parse(headers.etag)}`)).json.policy).toEqual(policyOf(n));
  await expect.poll(() => gate.events("publish-failed").length).toBeGreaterThan(1);
  await gate.rig({ faults: { kvRate: true } });
  await gate.published(51);
  await saveAll("*");
  await gate.published(101);
  const { value, calls } = await gate.rig({ kvGet: "crawlgate:policy" });
  expect([JSON.parse(value).policy, calls.tooSoon]).toEqual([(await gate.api("/policy")).json, undefined]);
});
