import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { parseAddress } from "../../../src/core/address.ts";
import { BUILT_IN, extendCatalogue } from "../../../src/core/crawlers/catalogue.ts";
import { afterDownload } from "../../../src/core/feeds/copy.ts";
import { DAY, HOUR, MINUTE } from "../../../src/core/time.ts";
import { checkFeeds } from "../../../src/core/verify/verify.ts";
import { downloadFeed, parseFeed } from "../../../src/gate/feeds/download.ts";
import { FeedStore } from "../../../src/gate/feeds/store.ts";
import { testPlatform } from "../../support/platform.ts";

const feed = (...prefixes) => JSON.stringify({ prefixes: prefixes.map((ipv4Prefix) => ({ ipv4Prefix })) });

describe("reading a feed", () => {
  test("an entry that is malformed or too wide is skipped and reported, and the rest is kept", () => {
    const prefixes = [
      { ipv4Prefix: "20.15.133.160/191" },
      { ipv4Prefix: "17.0.0.0/11" },
      { ipv6Prefix: "2001:db8::/31" },
      null,
      { ipv4Prefix: "17.16.0.0/12" },
      { ipv6Prefix: "2001:db8::/32" },
      { ipv4Prefix: " 192.0.2.1 " },
    ];
    expect(parseFeed(JSON.stringify({ prefixes }))).toEqual({
      prefixes: ["17.16.0.0/12", "2001:db8::/32", "192.0.2.1/32"],
      skipped: [
        '"20.15.133.160/191" is not a prefix',
        '"17.0.0.0/11" is too wide',
        '"2001:db8::/31" is too wide',
        '"null" is not a prefix',
      ],
    });
  });

  test.each([
    ["<html>", 200, "is not JSON"],
    [feed("192.0.2.0/24").slice(0, -3), 200, "is not JSON"],
    ['{"Notice": "this has moved"}', 200, 'has no "prefixes" list: "{\\"Notice'],
    ["null", 200, 'has no "prefixes" list'],
    [feed(), 200, "no usable prefix"],
    [feed("0.0.0.0/0"), 200, "no usable prefix"],
    [feed("192.0.2.0/24"), 500, "HTTP 500"],
    [feed("192.0.2.0/24").padEnd(1024 * 1024 + 1), 200, "over 1 MB"],
  ])("reply %# is an error", async (body, status, error) => {
    expect(
      (await downloadFeed("https://feed.example/", async () => new Response(body, { status }))).error,
    ).toContain(error);
  });

  test("a byte order mark and CRLF change nothing", async () => {
    const body = `\uFEFF${feed("192.0.2.0/24").replace("[", "[\r\n")}`;
    expect((await downloadFeed("https://feed.example/", async () => new Response(body))).prefixes).toEqual([
      "192.0.2.0/24",
    ]);
  });
});

describe("what a feed can tell", () => {
  const listed = (last, now, ...prefixes) => afterDownload(last, "url", parseFeed(feed(...prefixes)), now);
  const check = (copy, address, now) =>
    checkFeeds(parseAddress(address), undefined, [{ id: "feed", copy }], now).result;
  const first = listed(undefined, DAY, "192.0.2.0/25", "192.0.2.128/25");

  test("it says no for 24 hours, and yes for good", () => {
    expect([
      check(first, "198.51.100.1", 2 * DAY - 1),
      check(first, "198.51.100.1", 2 * DAY),
      check(first, "192.0.2.1", 99 * DAY),
    ]).toEqual(["no", "unknown", "yes"]);
  });

  test("after a failed refresh it still says yes, and no longer says no", () => {
    const failed = afterDownload(first, "url", { error: "down" }, DAY + 1);
    expect([check(failed, "192.0.2.1", DAY + 2), check(failed, "198.51.100.1", DAY + 2)]).toEqual([
      "yes",
      "unknown",
    ]);
  });

  test("a prefix that leaves verifies for 48 hours, however often the feed is refreshed", () => {
    const shrunk = listed(first, 2 * DAY, "192.0.2.0/25");
    const later = listed(shrunk, 4 * DAY - HOUR, "192.0.2.0/25");
    expect(later.lastChange).toEqual({ at: 2 * DAY, added: 0, removed: 1 });
    expect([check(later, "192.0.2.200", 4 * DAY - 1), check(later, "192.0.2.200", 4 * DAY)]).toEqual([
      "yes",
      "no",
    ]);
  });
});

describe("a day of cron runs", () => {
  beforeEach(() => env.KV.delete("crawlgate:feeds"));

  async function runDay(catalogue, reply) {
    const lastFetched = new Map();
    const day = { writes: 0, longestGap: 0, mostInARun: 0 };
    const platform = testPlatform((url) => {
      day.longestGap = Math.max(day.longestGap, platform.time - (lastFetched.get(url) ?? platform.time));
      lastFetched.set(url, platform.time);
      return new Response(reply());
    });
    const kv = {
      get: (key) => env.KV.get(key),
      put: (key, value) => {
        day.writes++;
        return env.KV.put(key, value);
      },
    };
    for (let run = 0; run < 288; run++, platform.time += 5 * MINUTE) {
      platform.fetched = [];
      await new FeedStore(kv, platform).refreshDue([...catalogue.feeds.values()], platform.time);
      day.mostInARun = Math.max(day.mostInARun, platform.fetched.length);
    }
    const record = await env.KV.get("crawlgate:feeds", "json");
    return { ...day, record, feeds: lastFetched.size, now: platform.time };
  }

  test("refreshes every feed each hour, a few at a time, and writes only heartbeats while nothing changes", async () => {
    const day = await runDay(BUILT_IN, () => feed("192.0.2.0/24"));
    expect(day).toMatchObject({ feeds: BUILT_IN.feeds.size, longestGap: HOUR });
    expect(day.mostInARun).toBeLessThanOrEqual(4);
    expect(day.writes).toBeLessThanOrEqual(60);
    for (const copy of Object.values(day.record.feeds))
      expect(day.now - copy.refreshedAt).toBeLessThanOrEqual(7 * HOUR);
  });

  test("a feed whose run always dies does not keep the others from being refreshed", async () => {
    const sources = [...BUILT_IN.feeds.values()];
    const platform = testPlatform(() => new Response(feed("192.0.2.0/24")));
    const isFatal = () => platform.fetched.includes(sources[4].url);
    const kv = {
      get: (key) => env.KV.get(key),
      put: async (key, value) => isFatal() || env.KV.put(key, value),
    };
    for (let run = 0; run < 288; run++, platform.time += 5 * MINUTE) {
      platform.fetched = [];
      await new FeedStore(kv, platform).refreshDue(sources, platform.time);
    }
    const { feeds } = await env.KV.get("crawlgate:feeds", "json");
    const stale = sources.filter(({ id }) => !(platform.time - feeds[id]?.refreshedAt <= 7 * HOUR));
    // The others share its turn.
    expect(stale).toEqual(sources.filter((_, index) => index % 12 === 4));
  });

  test("stays under 300 writes when 20 more feeds are added and every one changes each time", async () => {
    const custom = Array.from({ length: 20 }, (_, n) => ({
      token: `Bot${n}`,
      purpose: "search",
      feedUrl: `https://feed.example/${n}`,
    }));
    let n = 0;
    const day = await runDay(extendCatalogue(custom), () => feed(`10.0.${++n >> 8}.${n & 255}/32`));
    expect(day).toMatchObject({ feeds: BUILT_IN.feeds.size + 20, writes: 288 });
  });
});
