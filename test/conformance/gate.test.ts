import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { formatAddress } from "../../src/core/address.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { parsePrefix } from "../../src/core/prefix.ts";
import { answer, echo, freshGate, GOOGLEBOT, inParallel, STRANGER, userAgentOf } from "../support/gate.ts";
import { DATA, dataFile, dataLines, hasData } from "../support/shared-data.ts";

const sampleOf = (items) => items.filter((_, index) => process.env.CRAWLGATE_FULL || index % 10 === 0);

const feedIndex = () =>
  dataLines("feeds/index.tsv")
    .slice(1)
    .map((line) => line.split("\t"));

async function gateOnRealFeeds() {
  const gate = await freshGate({ site: echo });
  for (const [id] of feedIndex())
    gate.outside.overrides.set(id, answer(200, {}, dataFile(`feeds/${id}.json`)));
  await gate.cronHour();
  return gate;
}

function endsOf(text) {
  const { first, bits } = parsePrefix(text);
  const last = first.map((word, index) => word + 2 ** Math.min(32, Math.max(0, 32 * (index + 1) - bits)) - 1);
  return [first, last].map(formatAddress);
}

describe.skipIf(!hasData)("the Worker on the operators' real feeds", () => {
  test("the first and last address of every prefix verifies its crawler, with no DNS", async () => {
    const gate = await gateOnRealFeeds();
    for (const [id, url, count] of feedIndex()) {
      expect(BUILT_IN.feeds.get(id).url).toBe(url);
      const ua = userAgentOf(id);
      const prefixes = JSON.parse(dataFile(`feeds/${id}.json`)).prefixes.map(
        (entry) => entry.ipv4Prefix ?? entry.ipv6Prefix,
      );
      expect(prefixes).toHaveLength(Number(count));
      expect((await gate.send(`/_crawlgate/ranges/${id}.txt`)).text.trim().split("\n")).toEqual([
        ...new Set(prefixes),
      ]);
      const addresses = sampleOf(prefixes).flatMap(endsOf);
      await inParallel(addresses.length, 8, async (index) => {
        const { json } = await gate.send("/", { ua, ip: addresses[index] });
        expect(json.headers["crawlgate-verdict"], `${ua} ${addresses[index]}`).toBe("verified");
      });
    }
    expect(gate.outside.hits.get("cloudflare-dns.com")).toBeUndefined();
  });

  test("no address that Google's customers control verifies Googlebot", async () => {
    const gate = await gateOnRealFeeds();
    const addresses = sampleOf(JSON.parse(dataFile("feeds/google-customer-fetchers.json")).prefixes).map(
      (entry) => endsOf(entry.ipv4Prefix ?? entry.ipv6Prefix)[0],
    );
    await inParallel(addresses.length, 8, async (index) =>
      expect((await gate.send("/", { ua: GOOGLEBOT, ip: addresses[index] })).status).toBe(403),
    );
  });

  test("no browser and no honest look-alike is refused", async () => {
    const gate = await gateOnRealFeeds();
    const browsers = dataLines("user-agents/browsers.txt");
    expect(browsers.filter((userAgent) => BUILT_IN.readClaim(userAgent))).toEqual([]);
    const traps = dataLines("user-agents/traps.tsv").map((line) => line.split("\t")[2]);
    const userAgents = [...sampleOf(browsers), ...traps];
    await inParallel(userAgents.length, 8, async (index) => {
      const ua = Buffer.from(userAgents[index]).toString("latin1");
      expect((await gate.send("/", { ua, ip: STRANGER })).status, ua).toBe(200);
    });
    expect([browsers.length, traps.length]).toEqual([4227, 16]);
  });

  test("each real bad reply leaves the last good list in place, and is reported", async () => {
    const gate = await gateOnRealFeeds();
    const before = (await gate.send("/_crawlgate/ranges/google-common.txt")).text;
    for (const name of readdirSync(join(DATA, "feeds/broken"))) {
      gate.outside.overrides.set("google-common", answer(200, {}, dataFile(`feeds/broken/${name}`)));
      await gate.cronHour();
      expect((await gate.send("/_crawlgate/ranges/google-common.txt")).text).toBe(before);
      expect((await gate.send("/", { ua: GOOGLEBOT, ip: "66.249.66.1" })).status).toBe(200);
    }
    await expect.poll(() => gate.events("feed-failed").length).toBe(4);
  });

  test("every reported string of Googlebot, Applebot and bingbot is read as a claim", () => {
    const strings = dataLines("user-agents/crawlers.tsv")
      .map((line) => line.split("\t")[1])
      .filter((text) => /\b(?:Googlebot|Applebot|bingbot)\//.test(text));
    expect(strings.length).toBeGreaterThan(20);
    expect(strings.filter((text) => !BUILT_IN.readClaim(text))).toEqual([]);
  });
});
