import { expect, test } from "vitest";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { parseFeed } from "../../src/gate/feeds/download.ts";
import { dataFile, dataLines, hasData } from "../support/shared-data.ts";

const FEED_IDS = {
  "amazonbot.excerpt.html": "amazonbot",
  "amzn-searchbot.excerpt.html": "amzn-searchbot",
  "claude-agent.toml": "claude-agent",
  "meta-whois.excerpt.txt": "meta",
};
const read = (name) =>
  parseFeed(dataFile(`feeds/other/${name}`).toString(), BUILT_IN.feeds.get(FEED_IDS[name]));

test.skipIf(!hasData).each([
  ["amazonbot.excerpt.html", 5, "3.81.245.78/32"],
  ["amzn-searchbot.excerpt.html", 5, "3.82.67.224/32"],
  ["checkly.excerpt.json", 5, "3.6.20.243/32"],
  ["claude-agent.toml", 10, "153.61.208.16/32"],
  ["meta-whois.excerpt.txt", 9, "2a03:2880::/32"],
  ["newrelic.excerpt.json", 4, "64.251.199.0/24"],
  ["statuscake.excerpt.json", 3, "2a03:b0c0:2:d0::12d1:1/128"],
  ["telegram.txt", 14, "2a0a:f280::/32"],
  ["uptimerobot.txt", undefined, "3.12.251.153/32"],
])("%s is read whole", (name, length, prefix) => {
  const { prefixes, skipped, isPartial } = read(name);
  expect([prefixes.length, skipped, isPartial]).toEqual([
    length ?? dataLines(`feeds/other/${name}`).length,
    [],
    undefined,
  ]);
  expect(prefixes).toContain(prefix);
});
