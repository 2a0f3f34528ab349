import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { parseAddress } from "../../../src/core/address.ts";
import { BUILT_IN, extendCatalogue, sourcesOf } from "../../../src/core/crawlers/catalogue.ts";
import { DAY, HOUR, MINUTE } from "../../../src/core/time.ts";
import { FeedStore } from "../../../src/gate/feeds/store.ts";
import { createVerifier } from "../../../src/gate/verifier.ts";
import { testPlatform } from "../../support/platform.ts";

const KEY = "crawlgate:feeds";
const feed = (...prefixes) => Response.json({ prefixes: prefixes.map((ipv4Prefix) => ({ ipv4Prefix })) });
const [applebot, gptbot, bingbot] = ["applebot", "gptbot", "bingbot"].map((id) => BUILT_IN.feeds.get(id));
const storedIds = async () => Object.keys((await env.KV.get(KEY, "json")).feeds).sort();

beforeEach(() => env.KV.delete(KEY));

describe("refreshes at the same time", () => {
  const platform = testPlatform(() => feed("192.0.2.0/24"));

  test.each([
    ["answers at once", (key) => env.KV.get(key)],
    ["still answers with its old value", async () => null],
  ])("all arrive when KV %s", async (_, get) => {
    const store = new FeedStore({ get, put: (key, value) => env.KV.put(key, value) }, platform);
    await Promise.all([
      store.refreshNow(gptbot),
      store.refreshNow(bingbot),
      store.refreshDue([applebot, gptbot, bingbot], 0),
    ]);
    expect(await storedIds()).toEqual(["applebot", "bingbot", "gptbot"]);
  });

  test("one whose write fails does not take the next one with it", async () => {
    const put = (key, value) =>
      value.includes("gptbot") ? Promise.reject(new Error("KV is down")) : env.KV.put(key, value);
    const store = new FeedStore({ get: (key) => env.KV.get(key), put }, platform);
    const results = await Promise.allSettled([store.refreshNow(gptbot), store.refreshNow(bingbot)]);
    expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
    expect(await storedIds()).toEqual(["bingbot"]);
  });
});

/** KV with GPTBot's feed in it, an operator whose reply a test can change, and an isolate that verifies. */
async function installation() {
  const operator = { reply: () => feed("192.0.2.0/24") };
  const platform = testPlatform(() => operator.reply());
  await new FeedStore(env.KV, platform).refreshNow(gptbot);
  platform.fetched = [];
  const store = new FeedStore(env.KV, platform);
  const verifier = createVerifier(store, platform);
  const verdictOn = async (address, token = "GPTBot") => {
    const policy = { catalogue: BUILT_IN, source: {} };
    return (await verifier(BUILT_IN.readClaim(`${token}/1`), parseAddress(address), policy, platform)).kind;
  };
  return { operator, platform, store, verdictOn };
}

describe("a crawler with only a feed", () => {
  test("is not refused at a new address that the stored copy lacks", async () => {
    const { operator, platform, verdictOn } = await installation();
    operator.reply = () => feed("192.0.2.0/24", "203.0.113.0/24");
    platform.time += HOUR;
    expect([await verdictOn("203.0.113.1"), await verdictOn("198.51.100.1")]).toEqual([
      "verified",
      "spoofed",
    ]);
    expect(platform.fetched).toEqual([gptbot.url]);
  });

  test("has its impostors refused while the cron is dead, and the feed still shows as stale", async () => {
    const { platform, store, verdictOn } = await installation();
    platform.time += 3 * DAY;
    expect(await verdictOn("198.51.100.1")).toBe("spoofed");
    const [copy] = await store.list([gptbot], platform);
    expect(platform.time - copy.refreshedAt).toBe(3 * DAY);
  });

  test("is not refused when the list cannot be had again", async () => {
    const { operator, platform, verdictOn } = await installation();
    operator.reply = () => new Response("", { status: 503 });
    platform.time += HOUR;
    expect([await verdictOn("198.51.100.1"), await verdictOn("192.0.2.1")]).toEqual([
      "unverified",
      "verified",
    ]);
  });

  test("costs no download from a listed address, or just after a refresh", async () => {
    const { platform, verdictOn } = await installation();
    await verdictOn("198.51.100.1");
    platform.time += 3 * DAY;
    await verdictOn("192.0.2.1");
    expect(platform.fetched).toEqual([]);
  });

  test.each([
    [200, 12],
    [503, 15],
  ])(
    "an hour's flood of impostors, while the operator answers %i, costs %i downloads",
    async (status, downloads) => {
      const { operator, platform, verdictOn } = await installation();
      if (status !== 200) operator.reply = () => new Response("", { status });
      platform.time += HOUR;
      for (let step = 0; step < 120; step++, platform.time += MINUTE / 2)
        await Promise.all([1, 2, 3].map((n) => verdictOn(`198.51.100.${n}`)));
      expect(platform.fetched).toHaveLength(downloads);
    },
  );
});

test.each([
  ["Amazonbot", "unverified"],
  ["meta-externalagent", "unverified"],
  ["Gemini-Deep-Research", "unverified"],
  ["Claude-Agent", "spoofed"],
])("%s is proved by its list, and outside it is %s", async (token, verdict) => {
  const { verdictOn } = await installation();
  expect([await verdictOn("192.0.2.1", token), await verdictOn("198.51.100.1", token)]).toEqual([
    "verified",
    verdict,
  ]);
});

test.each(["203.0.113.1\n203.0.113.2", '{"seen": ["203.0.113.1"]}'])(
  "%j replaces no list at its operator's URL, though it would at a mirror",
  async (body) => {
    const { operator, platform, store } = await installation();
    operator.reply = () => new Response(body);
    const mirror = extendCatalogue([], { gptbot: "https://mirror.example/" }).feeds.get("gptbot");
    await store.refreshNow(gptbot);
    expect(await store.get(gptbot, platform)).toMatchObject({
      list: "192.0.2.0/24",
      error: expect.any(String),
    });
    await store.refreshNow(mirror);
    expect((await store.get(mirror, platform)).list).toContain("203.0.113.1/32");
  },
);

test("a list in memory does not hide that a refresh failed", async () => {
  const { operator, platform, store } = await installation();
  await store.get(bingbot, platform);
  operator.reply = () => new Response("", { status: 503 });
  await store.refreshNow(bingbot);
  expect(await store.list([bingbot], platform)).toMatchObject([
    { list: "192.0.2.0/24", error: "the server answered HTTP 503" },
  ]);
});

test("an isolate that is told of a newer record reads it before it answers", async () => {
  const { operator, platform, store } = await installation();
  await store.get(gptbot, platform);
  operator.reply = () => feed("203.0.113.0/24");
  await new FeedStore(env.KV, platform).refreshNow(gptbot);
  store.expire();
  expect((await store.get(gptbot, platform)).list).toBe("203.0.113.0/24");
});

test("a list that is edited in KV is searched as it stands", async () => {
  const { verdictOn } = await installation();
  const record = await env.KV.get(KEY, "json");
  record.feeds.gptbot.list += " 10.0.0.0/24";
  await env.KV.put(KEY, JSON.stringify(record));
  expect(await verdictOn("10.0.0.1")).toBe("verified");
});

const FIELDS = [
  "list",
  "url",
  "triedAt",
  "refreshedAt",
  "departed",
  "skipped",
  "lastChange",
  "error",
  "creationTime",
  "order",
  "keys",
];

test.each(FIELDS)(
  "a copy whose %s is missing or malformed fails no run, refuses no crawler, and is mended",
  async (field) => {
    for (const value of [undefined, null, 7e20, [null], { at: "x" }]) {
      await env.KV.delete(KEY);
      const { platform, store, verdictOn } = await installation();
      await store.refreshNow(applebot);
      const record = await env.KV.get(KEY, "json");
      record.feeds.gptbot[field] = value;
      await env.KV.put(KEY, JSON.stringify(record));
      await store.reread();
      expect([await verdictOn("192.0.2.1"), await verdictOn("198.51.100.1")]).toEqual([
        "verified",
        "spoofed",
      ]);

      await new FeedStore(env.KV, platform).refreshDue([gptbot, applebot], 0);
      const { feeds } = await env.KV.get(KEY, "json");
      expect(feeds.applebot).toEqual(record.feeds.applebot);
      expect(feeds.gptbot).toMatchObject({
        list: "192.0.2.0/24",
        refreshedAt: platform.time,
        skipped: [],
        departed: {},
        order: { ipv4: "0" },
      });
    }
  },
);

test("with all the own feeds and signers allowed, an hour's runs fetch each source, and none more than 9", async () => {
  const own = Array.from({ length: 20 }, (_, n) => ({
    token: `Bot${n}`,
    purpose: "search",
    feedUrl: `https://feed.example/${n}`,
    signatureAgent: `https://bot${n}.example`,
  }));
  const sources = sourcesOf(extendCatalogue(own));
  const platform = testPlatform(() => Response.json({ keys: [], prefixes: ["192.0.2.1"] }));
  const store = new FeedStore(env.KV, platform);
  for (let run = 0; run < 12; run++, platform.time += 5 * MINUTE) {
    platform.fetched = [];
    await store.refreshDue(sources, platform.time);
    expect(platform.fetched.length).toBeLessThanOrEqual(9);
  }
  expect(await storedIds()).toEqual(sources.map(({ id }) => id).sort());
});
