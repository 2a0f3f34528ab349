import { beforeEach, describe, expect, test } from "vitest";
import { feedText } from "../../demo/outside.ts";
import {
  APPLEBOT,
  answer,
  echo,
  FAKE_APPLEBOT,
  freshGate,
  GOOGLEBOT,
  hang,
  PERSON,
  REAL_APPLEBOT,
  STRANGER,
  sharedGate,
} from "../support/gate.ts";

const gate = await sharedGate({ site: echo });
const { outside } = gate;
const SERVFAIL = answer(200, {}, '{"Status":2}');
const breakDns = (handler) => {
  for (const resolver of ["cloudflare-dns.com", "dns.google"]) outside.overrides.set(resolver, handler);
};

beforeEach(async () => {
  outside.overrides.clear();
  await gate.rig({ cold: {} });
  await gate.save({ trustedIps: ["203.0.113.0/24"] });
  outside.hits.clear();
});

/** The status, and the verdict as the origin or the refused client is told it. */
async function outcome(client, path = "/") {
  const response = await gate.send(path, client);
  const { headers } = response.status === 200 ? response.json : response;
  return `${response.status} ${headers["crawlgate-verdict"] ?? "visitor"}`;
}

describe("the verdict table", () => {
  test("no claim: a visitor passes, with no look-up and without its own verdict headers", async () => {
    const { json } = await gate.send("/", {
      ...PERSON,
      headers: { "Crawlgate-Verdict": "verified", "Crawlgate-Crawler": "googlebot" },
    });
    expect(Object.keys(json.headers).filter((name) => name.startsWith("crawlgate"))).toEqual([]);
    expect([...outside.hits.keys()]).toEqual(["site.example"]);
  });

  test.each([
    [APPLEBOT, "17.166.20.7", "applebot"],
    [GOOGLEBOT, "2001:4860:4801:2::1b", "googlebot"],
    ["Googlebot-Image/1.0", "::ffff:66.249.66.1", "googlebot-image"],
    ["Mozilla/5.0 (compatible; Google-InspectionTool/1.0)", "66.249.66.31", "google-inspectiontool"],
    ["AdsBot-Google (+http://www.google.com/adsbot.html)", "66.249.90.1", "adsbot-google"],
    ["iTMS", "17.166.20.7", "itms"],
  ])("the feed says yes: %s from %s is verified, with no DNS", async (ua, ip, id) => {
    const { json } = await gate.send("/", { ua, ip, headers: { "crawlgate-crawler": "forged" } });
    expect(json.headers).toMatchObject({ "crawlgate-verdict": "verified", "crawlgate-crawler": id });
    expect(outside.hits.has("cloudflare-dns.com")).toBe(false);
  });

  test("DNS says yes: Apple's example 17.58.101.179, which no feed lists, is verified and then remembered", async () => {
    const client = { ua: APPLEBOT, ip: "17.58.101.179" };
    expect([await outcome(client), await outcome(client)]).toEqual(["200 verified", "200 verified"]);
    expect([outside.hits.get("cloudflare-dns.com"), outside.hits.get("dns.google")]).toEqual([2, undefined]);
  });

  test("DNS says yes over IPv6", async () => {
    outside.name("2001:db8::77", "Crawl-77.GoogleBot.com");
    expect(await outcome({ ua: GOOGLEBOT, ip: "2001:db8::77" })).toBe("200 verified");
  });

  test.each([
    ["no client address", { ua: APPLEBOT }],
    ["a trusted address", { ua: APPLEBOT, ip: "203.0.113.5" }],
    ["the operator's own address", { ua: APPLEBOT, ip: "17.1.2.3" }],
    ["a crawler with no check", { ua: "Bytespider/1", ip: STRANGER }],
    ["a crawler whose list may be incomplete", { ua: "Amazonbot/0.1", ip: STRANGER }],
    ["iTMS, which honest clients send", { ua: "iTMS", ip: STRANGER }],
    [
      "Claude Code",
      { ua: "Claude-User (claude-code/2.1.300; +https://support.anthropic.com/)", ip: STRANGER },
    ],
  ])("%s: unverified, and passes", async (_, client) => expect(await outcome(client)).toBe("200 unverified"));

  test("the only check is a feed that cannot tell: unverified, and passes", async () => {
    outside.overrides.set("gptbot", answer(500));
    expect(await outcome({ ua: "GPTBot/1.4", ip: STRANGER })).toBe("200 unverified");
  });

  test("each check says no: spoofed, with a plain 403 and one log line, and the origin is not asked", async () => {
    const { status, headers, text } = await gate.send("/private?secret=1", {
      ...FAKE_APPLEBOT,
      headers: { "x-forwarded-for": "192.0.2.200" },
    });
    expect([status, headers["crawlgate-verdict"], headers["cache-control"], headers["content-type"]]).toEqual(
      [403, "spoofed", "no-store", "text/plain; charset=utf-8"],
    );
    expect(text).toContain("The address is not one of Applebot's.");
    expect(outside.hits.has("site.example")).toBe(false);
    await expect
      .poll(() => gate.events("refused").filter(({ path }) => path === "/private"))
      .toMatchObject([{ crawler: "applebot", address: STRANGER, action: "block" }]);
    expect(await outcome({ ua: "GPTBot/1.4", ip: STRANGER })).toBe("403 spoofed");
    expect(await outcome({ ua: "YandexBot/3.0", ip: STRANGER })).toBe("403 spoofed");
  });

  test.each([
    ["SERVFAIL", SERVFAIL],
    ["an HTTP error", answer(500)],
    ["rubbish", answer(200, {}, "<html>")],
    ["a truncated answer", answer(200, {}, '{"Status":0,"TC":true}')],
    ["a dropped connection", (request) => request.destroy()],
    ["silence", hang],
  ])("DNS fails with %s: deferred, with Retry-After", async (_, handler) => {
    breakDns(handler);
    const { status, headers } = await gate.send("/", FAKE_APPLEBOT);
    expect([status, headers["crawlgate-verdict"], headers["retry-after"]]).toEqual([503, "unverified", "60"]);
  });

  test.each([
    ["fails", SERVFAIL],
    ["hangs", hang],
  ])("the second resolver decides when the first %s", async (_, handler) => {
    outside.overrides.set("cloudflare-dns.com", handler);
    expect([await outcome({ ua: APPLEBOT, ip: "17.58.101.179" }), await outcome(FAKE_APPLEBOT)]).toEqual([
      "200 verified",
      "403 spoofed",
    ]);
  });

  test("DNS says no while the feed cannot tell: deferred", async () => {
    outside.overrides.set("applebot", answer(200, {}, "{}"));
    expect(await outcome(FAKE_APPLEBOT)).toBe("503 unverified");
  });
});

describe("after the verdict", () => {
  test("a block refuses the real crawler too, but not a trusted address, a person, or robots.txt", async () => {
    await gate.save({ trustedIps: ["17.166.20.8"], rules: [{ crawlers: ["applebot"], access: "block" }] });
    expect(await outcome(REAL_APPLEBOT)).toBe("403 verified");
    expect(await outcome({ ua: APPLEBOT, ip: "17.166.20.8" })).toBe("200 verified");
    expect(await outcome(PERSON)).toBe("200 visitor");
    for (const client of [REAL_APPLEBOT, FAKE_APPLEBOT])
      expect((await gate.send("/robots.txt", client)).text).toContain("User-agent: Applebot\nDisallow: /\n");
  });

  test("a block cannot be dodged by spelling the path or the host another way", async () => {
    await gate.save([{ host: "site.example", path: "/admin", crawlers: ["applebot"], access: "block" }]);
    for (const path of ["/%61dmin", "/x/../admin", "/x/%2E./admin", "/./admin", "/x\\..\\admin"])
      expect(await outcome(REAL_APPLEBOT, path)).toBe("403 verified");
    for (const host of ["SITE.example:8443", "site.example."])
      expect(await outcome({ ...REAL_APPLEBOT, host }, "/admin")).toBe("403 verified");
  });

  test("monitor mode refuses nothing, still marks, and says what it would have done", async () => {
    await gate.save({ mode: "monitor", rules: [{ directives: ["noindex"] }] });
    const response = await gate.send("/", FAKE_APPLEBOT);
    expect([response.status, response.tags, response.json.headers["crawlgate-verdict"]]).toEqual([
      200,
      ["noindex"],
      "spoofed",
    ]);
    expect((await gate.api(`/verify?ip=${STRANGER}&ua=Applebot/0.1`)).json).toMatchObject({
      verdict: "spoofed",
      action: "pass",
      enforcedAction: "block",
    });
  });
});

test("an owner adds a crawler, and follows a feed that moved, with no deploy", async () => {
  outside.overrides.set("mirror.example", answer(200, {}, feedText(["192.0.2.64/28"])));
  outside.name("192.0.2.77", "a.crawl.partner.example");
  await gate.save({
    customCrawlers: [
      { token: "PartnerBot", ranges: ["192.0.2.128/28"], dnsDomains: ["crawl.partner.example"] },
      { token: "FeedBot", feedUrl: "https://mirror.example/feed" },
    ],
    feedUrls: { gptbot: "https://mirror.example/gptbot?key=secret" },
  });
  for (const [token, ip] of [
    ["PartnerBot", "192.0.2.77"],
    ["PartnerBot", "192.0.2.129"],
    ["FeedBot", "192.0.2.65"],
    ["GPTBot", "192.0.2.65"],
  ]) {
    expect([
      await outcome({ ua: `${token}/1`, ip }),
      await outcome({ ua: `${token}/1`, ip: STRANGER }),
    ]).toEqual(["200 verified", "403 spoofed"]);
  }
  expect((await gate.send("/_crawlgate/ranges")).text).not.toMatch(/feedbot|secret/);
  expect((await gate.send("/_crawlgate/ranges/custom-feedbot.json")).status).toBe(404);
});

test("an owner's crawler is checked in a cold isolate too, which does not know it until the policy arrives", async () => {
  const cold = await freshGate();
  await cold.published(
    await cold.save({ customCrawlers: [{ token: "PartnerBot", ranges: ["192.0.2.128/28"] }] }),
  );
  await cold.rig({ cold: {} });
  expect((await cold.send("/", { ua: "PartnerBot/1", ip: STRANGER })).status).toBe(403);
  // One that has idled still knows it, and so does not ask the origin ahead of the verdict.
  await cold.rig({ advance: 600_000 });
  const asked = [];
  cold.outside.site = (request, response) => echo(request, response, asked.push(request.url));
  expect((await cold.send("/idle", { ua: "PartnerBot/1", ip: STRANGER })).status).toBe(403);
  await cold.send("/later", PERSON);
  expect(asked.filter((url) => url !== "/")).toEqual(["/later"]);
});

test("while KV fails a real crawler's new address is verified, and with a dead cron impostors are still refused", async () => {
  const failing = await freshGate();
  const status = async (ip) => (await failing.send("/", { ua: "GPTBot/1.4", ip })).status;
  await failing.published(await failing.save([]));
  await failing.api("/feeds/gptbot/refresh", { method: "POST" });
  expect(await status("203.0.113.9")).toBe(403);

  failing.outside.feeds.set("gptbot", ["203.0.113.0/24"]);
  await failing.rig({ faults: { "kv.get": "fail", "kv.put": "fail" }, advance: 600_000 });
  expect([await status("203.0.113.9"), await status(STRANGER)]).toEqual([200, 403]);

  await failing.rig({ faults: {}, advance: 2 * 86_400_000, cold: {} });
  expect([await status("203.0.113.9"), await status(STRANGER)]).toEqual([200, 403]);
  const health = await failing.send("/_crawlgate/health");
  expect([health.status, health.json.staleFeeds]).toEqual([200, ["gptbot"]]);
});

test("an own crawler's list may be plain text, under a token with a space", async () => {
  outside.overrides.set("monitor.example", answer(200, {}, "192.0.2.64\r\n2001:db8::64\r\n"));
  await gate.save({
    customCrawlers: [{ token: "Site Monitor", feedUrl: "https://monitor.example/ips.txt" }],
  });
  const from = (ip) => outcome({ ua: "Site Monitor/2.0", ip });
  expect([await from("2001:db8::64"), await from(STRANGER)]).toEqual(["200 verified", "403 spoofed"]);
  expect((await gate.api("/feeds/custom-site%20monitor/refresh", { method: "POST" })).json.prefixCount).toBe(
    2,
  );
});
