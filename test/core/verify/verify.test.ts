import { describe, expect, test } from "vitest";
import { parseAddress } from "../../../src/core/address.ts";
import { BUILT_IN } from "../../../src/core/crawlers/catalogue.ts";
import { afterDownload } from "../../../src/core/feeds/copy.ts";
import { checkDns } from "../../../src/core/verify/dns-check.ts";
import { stepsOf } from "../../../src/core/verify/explain.ts";
import { verify } from "../../../src/core/verify/verify.ts";
import { DnsCache } from "../../../src/gate/dns.ts";
import { testPlatform } from "../../support/platform.ts";

const ADDRESS = "198.51.100.7";

/** `names` maps each PTR name of the address to what that name resolves to. `inFeed` is a feed that lists the address. */
function judge(token, { names = {}, inFeed, address = ADDRESS } = {}) {
  const resolve = async (name, type) => {
    if (names[name] instanceof Error) throw names[name];
    return type === "PTR" ? Object.keys(names) : names[name];
  };
  return verify(BUILT_IN.readClaim(`${token}/1.0`), parseAddress(address), {
    feed: async (id) =>
      afterDownload(
        undefined,
        "url",
        { prefixes: [id === inFeed ? address : "192.0.2.0/24"], skipped: [] },
        1,
      ),
    dns: (client, hosts) => checkDns(client, hosts, resolve),
    now: () => 1,
  });
}

const outcome = async (...args) => {
  const { kind, action } = await judge(...args);
  return `${kind} ${action}`;
};

describe("real crawlers that fail a naive check", () => {
  test("any of several PTR names may be the one", async () => {
    const names = {
      "other.example": [ADDRESS],
      "old.search.msn.com": new Error("SERVFAIL"),
      "msnbot-1.search.msn.com": ["192.0.2.1", ADDRESS],
    };
    expect(await outcome("bingbot", { names })).toBe("verified pass");
  });
  test("a feed hit is enough without a PTR name", async () =>
    expect(await outcome("bingbot", { inFeed: "bingbot" })).toBe("verified pass"));
  test("Mediapartners may come from Googlebot's addresses", async () =>
    expect(await outcome("Mediapartners-Google", { inFeed: "google-common" })).toBe("verified pass"));
  test("APIs-Google may come from the feed that it was once filed under", async () =>
    expect(await outcome("APIs-Google", { inFeed: "google-special" })).toBe("verified pass"));
  test("IPv6 addresses are compared as numbers", async () => {
    expect(
      await outcome("Googlebot", {
        address: "2001:db8::1b",
        names: { "crawl.googlebot.com": ["2001:0db8:0:0:0:0:0:001b"] },
      }),
    ).toBe("verified pass");
  });
  test("a Baidu name with no forward record is unverified, and passes", async () => {
    expect(await outcome("Baiduspider", { names: { "baiduspider-1.crawl.baidu.com": [] } })).toBe(
      "unverified pass",
    );
  });
  test("Anthropic's tool calls come from a block outside its feed", async () =>
    expect(await outcome("Claude-User", { address: "160.79.104.9" })).toBe("unverified pass"));
  test("a forward look-up that fails is no proof", async () => {
    expect(await outcome("Googlebot", { names: { "crawl.googlebot.com": new Error("SERVFAIL") } })).toBe(
      "unverified defer",
    );
  });
});

describe("impostors that pass a naive check", () => {
  test.each([
    ["Googlebot", "crawl-198-51-100-7.googlebot.com", []],
    ["Googlebot", "crawl-66-249-66-66.googlebot.com", ["66.249.66.66"]],
    ["Googlebot", "7.100.51.198.bc.googleusercontent.com", [ADDRESS]],
    ["Googlebot", "app.gae.googleusercontent.com", [ADDRESS]],
    ["Googlebot", "google-proxy-198-51-100-7.google.com", [ADDRESS]],
    ["Googlebot", "crawl.notgooglebot.com", [ADDRESS]],
    ["Googlebot", "crawl.googlebot.com.evil.example", [ADDRESS]],
    ["AdsBot-Google", "rate-limited-proxy-1.sites.google.com", [ADDRESS]],
    ["AdsBot-Google", "google-proxy-1.google.com", [ADDRESS]],
    ["Applebot", "www.apple.com", [ADDRESS]],
    ["Baiduspider", "baiduspider-1.crawl.baidu.com", ["192.0.2.1"]],
    ["ClaudeBot", "7.100.51.198.bc.googleusercontent.com", [ADDRESS]],
  ])("%s named %s, which resolves to %j, is blocked", async (token, name, addresses) => {
    expect(await outcome(token, { names: { [name]: addresses } })).toBe("spoofed block");
  });

  test.each(["google-customer-fetchers", "google-fetchers", "google-agents", "google-special"])(
    "the %s feed never proves Googlebot",
    async (inFeed) => {
      expect(await outcome("Googlebot", { inFeed })).toBe("spoofed block");
    },
  );

  test.each(["Applebot-Extended", "Google-Extended"])("%s is never sent by its operator", async (token) =>
    expect(await outcome(token)).toBe("spoofed block"),
  );

  test("the evidence says why a name under googlebot.com proved nothing", async () => {
    const verdict = await judge("Googlebot", {
      names: { "crawl-66-249-66-66.googlebot.com": ["66.249.66.66"] },
    });
    expect(stepsOf(verdict)[2].detail).toContain(
      "calls itself crawl-66-249-66-66.googlebot.com, but that name resolves to 66.249.66.66 instead",
    );
  });

  test("a hundred PTR names cost a bounded number of look-ups", async () => {
    let asked = 0;
    await checkDns([1], ["*.googlebot.com"], async (_, type) => {
      asked++;
      return type === "PTR" ? Array.from({ length: 100 }, (_, n) => `c${n}.googlebot.com`) : [];
    });
    expect(asked).toBe(9);
  });
});

describe("the memory of DNS", () => {
  const HOSTS = ["*.applebot.apple.com"];

  test("a flood neither pushes out a real crawler's answer nor stays in memory", async () => {
    const host = testPlatform();
    const asked = [];
    const cache = new DnsCache(async (name, type) => {
      asked.push(name);
      if (type === "A") return ["17.0.0.1"];
      return name.endsWith(".17.in-addr.arpa") ? ["a.applebot.apple.com"] : [];
    }, host.now);
    await cache.check(parseAddress("17.0.0.1"), HOSTS, true, host);
    for (let word = 1; word <= 5000; word++) await cache.check([word], HOSTS, false, host);
    asked.length = 0;
    expect((await cache.check(parseAddress("17.0.0.1"), HOSTS, true, host)).result).toBe("yes");
    await cache.check([5000], HOSTS, false, host);
    await cache.check([1], HOSTS, false, host);
    expect(asked).toEqual(["1.0.0.0.in-addr.arpa"]);
  });

  test("look-ups in flight are shared and bounded, with room kept for an operator's own addresses", async () => {
    const host = testPlatform();
    const { promise, resolve } = Promise.withResolvers();
    let asked = 0;
    const cache = new DnsCache(() => {
      asked++;
      return promise;
    }, host.now);
    const checks = Array.from({ length: 500 }, (_, n) =>
      cache.check([(n >> 1) * 2 ** 16], HOSTS, false, host),
    );
    const own = cache.check(parseAddress("17.0.0.1"), HOSTS, true, host);
    resolve([]);
    expect((await Promise.all(checks)).filter(({ result }) => result === "no")).toHaveLength(128);
    expect([(await own).result, asked]).toEqual(["no", 65]);
  });

  test.each([
    ["an IPv6 /64", (n) => `2001:db8::${n}`, 16],
    ["an IPv6 /48", (n) => `2001:db8:0:${n}::1`, 16],
    ["an IPv6 /32", (n) => `2001:db8:${n}::1`, 32],
    ["an IPv4 /24", (n) => `198.51.100.${n}`, 16],
    ["an IPv4 /16", (n) => `198.51.${n}.1`, 32],
  ])("a flood from %s with silent DNS takes only its share of the look-ups", async (_, addressOf, share) => {
    const platform = testPlatform();
    const silence = Promise.withResolvers();
    let waiting = 0;
    const cache = new DnsCache(async (name, type) => {
      if (type === "A") return ["5.255.253.1"];
      if (name.endsWith(".5.in-addr.arpa")) return ["a.spider.yandex.com"];
      waiting++;
      return silence.promise;
    }, platform.now);
    const flood = Array.from({ length: 200 }, (_, n) =>
      cache.check(parseAddress(addressOf(n)), HOSTS, false, platform),
    );
    const real = await cache.check(parseAddress("5.255.253.1"), ["*.yandex.com"], false, platform);
    silence.resolve([]);
    await Promise.all(flood);
    expect([real.result, waiting]).toEqual(["yes", share]);
  });
});

test.each([
  ["Amazonbot", "a.crawl.amazonbot.amazon"],
  ["AmazonAdBot", "crawler-1.amazonadbot.com"],
])("a name can prove %s, and its lack proves nothing", async (token, name) => {
  expect(await outcome(token, { names: { [name]: [ADDRESS] } })).toBe("verified pass");
  for (const names of [
    {},
    { "other.example": [ADDRESS] },
    { [name]: ["192.0.2.1"] },
    { [name]: new Error("SERVFAIL") },
  ])
    expect(await outcome(token, { names })).toBe("unverified pass");
});
