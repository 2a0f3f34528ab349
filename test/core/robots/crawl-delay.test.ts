import { expect, test } from "vitest";
import { servedRobots } from "../../../src/core/policy/robots-rules.ts";
import { groupsFor } from "../../../src/core/robots/match.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { checkMergeLaw } from "../../support/merge-law.ts";
import { bytesOf, compile, textOf } from "../../support/policy.ts";

const limit = (perMinute, more) => ({ crawlers: ["bingbot"], rateLimit: { perMinute }, ...more });

function delays(site, rules, ids = ["bingbot"]) {
  const policy = compile(rules);
  const file = parseRobots(checkMergeLaw(site, policy, ids, ["/", "/a", "/a/b"]).bytes);
  return ids.map((id) =>
    groupsFor(file, policy.catalogue.crawlers.get(id) ?? { id })
      .groups.flatMap(({ extras }) => extras.map(({ value }) => value))
      .join(),
  );
}

test.each([
  [1, "60"],
  [7, "9"],
  [60, "1"],
  [90, "0.7"],
  [6000, "0.1"],
])("%i a minute is a delay of %s seconds, rounded up", (perMinute, seconds) => {
  expect(delays("", [limit(perMinute)])).toEqual([seconds]);
});

test("the crawler's new group keeps the rules that it followed, and nobody else is slowed", () => {
  expect(delays("User-agent: *\nDisallow: /a\nAllow: /a/b\n", [limit(6)], ["bingbot", "other"])).toEqual([
    "10",
    "",
  ]);
});

test("a crawler that ignores Crawl-delay, or robots.txt, gets none", () => {
  const crawlers = ["googlebot", "applebot", "chatgpt-user", "claudebot"];
  expect(delays("", [limit(6, { crawlers })], crawlers)).toEqual(["", "", "", "10"]);
});

test("the slowest of several limits counts, and a limit on one path or another host does not", () => {
  const rules = [limit(30), limit(12), limit(1, { path: "/search" }), limit(2, { host: "other.example" })];
  expect(delays("", rules)).toEqual(["5"]);
});

test.each([
  ["User-agent: *\nCrawl-delay: 2\nDisallow: /a", ["10", "2"]],
  ["User-agent: *\nCrawl-delay: 20\nDisallow: /a", ["20", "20"]],
  ["User-agent: bingbot\nUser-agent: other\nCrawl-delay: 2\nDisallow: /a", ["10", "2"]],
  ["User-agent: bingbot\nCrawl-delay: soon", ["10", ""]],
])("beside the site's own in %j, the crawler finds one delay, the longer", (site, expected) => {
  expect(delays(site, [limit(6)], ["bingbot", "other"])).toEqual(expected);
});

test("it is gone once the limit has ended", () => {
  const policy = compile([limit(6, { rateLimit: { perMinute: 6, until: "2030-01-02" } })]);
  const at = (time) => textOf(servedRobots(policy, "site.example", bytesOf(""), Date.parse(time)).bytes);
  expect([at("2030-01-01T23:59:59Z"), at("2030-01-02T00:00:00Z")]).toEqual([
    "# Added by crawlgate\nUser-agent: bingbot\nDisallow:\nCrawl-delay: 10\n",
    "",
  ]);
});
