import { describe, expect, test } from "vitest";
import {
  APPLEBOT,
  answer,
  FAKE_APPLEBOT,
  freshGate,
  GOOGLEBOT,
  HOST,
  inParallel,
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
  STRANGER,
  sendTo,
  siteOf,
  TOKEN,
} from "../support/gate.ts";

const GPTBOT = { ua: "GPTBot/1.4", ip: "192.0.2.17" };
const HOUR = 3_600_000;
const countsOf = async (gate, id) =>
  (await gate.api("/traffic?period=7d")).json.crawlers.find((crawler) => crawler.id === id);
const disallowed = async (gate, id = "gptbot") => (await countsOf(gate, id)).disallowed;
const withRobots = (text) => siteOf({ "/robots.txt": answer(200, {}, text) });

describe("a fetch counts as disallowed", () => {
  test("once the crawler has read the file, and never for robots.txt itself or for an impostor", async () => {
    const gate = await freshGate();
    await gate.save({ mode: "monitor", rules: [{ aiTraining: false }] });
    for (const path of ["/before", "/robots.txt", "/robots.txt", "/a?b=1", "/c"])
      await gate.send(path, GPTBOT);
    await gate.send("/fake", { ...GPTBOT, ip: STRANGER });
    expect((await gate.api("/traffic/gptbot")).json).toMatchObject({
      totals: { disallowed: 2, statuses: { "2xx": 2, "3xx": 0, "4xx": 3, "5xx": 0 } },
      disallowed: [{ host: HOST, line: "Disallow: /", requests: 2, samples: ["/a?b=1", "/c"] }],
      robotsReads: [{ host: HOST, isCurrent: true }],
    });
    expect((await gate.page("/")).text).toMatch(/Fetched what robots.txt disallows.*GPTBot<\/a>, 2 times/s);
    expect((await gate.page("/crawlers/gptbot")).text).toMatch(
      /Disallow: \/.*\/a\?b=1.*Block GPTBot.*After the last change/s,
    );
  });

  test("once the rule is a day old, whatever else was saved since, though nobody has read the file", async () => {
    const gate = await freshGate();
    const rule = { path: "/private/", access: "disallow" };
    await gate.published(await gate.save([rule]));
    await gate.rig({ advance: 23 * HOUR });
    await gate.send("/private/a", GPTBOT);
    expect(await disallowed(gate)).toBe(0);
    await gate.rig({ advance: 2 * HOUR });
    await gate.save([rule, { path: "/new/", access: "disallow" }]);
    for (const path of ["/private/a", "/new/a", "/open"]) await gate.send(path, GPTBOT);
    expect(await disallowed(gate)).toBe(1);
  });

  test("by the site's own line, which another crawler saw a day ago", async () => {
    const gate = await freshGate({ site: withRobots("User-agent: *\nDisallow: /own/\n") });
    await gate.send("/robots.txt", REAL_APPLEBOT);
    await gate.send("/own/a", GPTBOT);
    await gate.countsSaved();
    await gate.rig({ advance: 25 * HOUR, restartLedger: true });
    await gate.send("/own/a", GPTBOT);
    expect(await disallowed(gate)).toBe(1);
  });

  test("not by a line that came after the crawler's last read, nor by one that has since gone", async () => {
    const gate = await freshGate({ site: withRobots("User-agent: *\nDisallow: /old/\n") });
    await gate.save([{ path: "/lifted/", access: "disallow" }]);
    await gate.send("/robots.txt", GPTBOT);
    await gate.save([{ path: "/added/", access: "disallow" }]);
    for (const path of ["/lifted/a", "/added/a"]) await gate.send(path, GPTBOT);
    gate.outside.site = withRobots("User-agent: *\nDisallow: /new/\n");
    await gate.send("/robots.txt", REAL_APPLEBOT);
    for (const path of ["/old/a", "/new/a", "/added/a"]) await gate.send(path, GPTBOT);
    expect((await gate.api("/traffic/gptbot")).json).toMatchObject({
      totals: { disallowed: 0 },
      robotsReads: [{ isCurrent: false }],
    });
  });

  test("not by a rule that KV never took, nor by a file that nobody has seen for two days", async () => {
    const gate = await freshGate({ site: withRobots("User-agent: *\nDisallow: /own/\n") });
    await gate.rig({ faults: { "kv.put": "fail" } });
    await gate.save([{ path: "/private/", access: "disallow" }]);
    await expect.poll(() => gate.events("publish-failed").length).toBeGreaterThan(0);
    await gate.page("/");
    for (const path of ["/private/a", "/own/a"]) {
      await gate.rig({ advance: 25 * HOUR, cold: {} });
      await gate.send(path, GPTBOT);
    }
    expect(await disallowed(gate)).toBe(0);
  });

  test("not once another isolate reports that the crawler had just read a file without the line", async () => {
    const gate = await freshGate({
      hasSecondIsolate: true,
      site: withRobots("User-agent: *\nDisallow: /own/\n"),
    });
    const other = await sendTo(gate, "second");
    await gate.send("/robots.txt", GPTBOT);
    await gate.api("/policy");
    gate.outside.site = withRobots("User-agent: *\nDisallow:\n");
    await other("/robots.txt", GPTBOT);
    await gate.send("/own/a", GPTBOT);
    await gate.api("/policy");
    await other("/_crawlgate/api/policy", { headers: { authorization: `Bearer ${TOKEN}` } });
    expect((await gate.api("/traffic/gptbot")).json).toMatchObject({
      totals: { disallowed: 0 },
      disallowed: [],
    });
  });

  test("not after a robots.txt that failed", async () => {
    const gate = await freshGate({ site: answer(503) });
    await gate.save([{ aiTraining: false }]);
    for (const path of ["/robots.txt", "/a"]) await gate.send(path, GPTBOT);
    expect(await disallowed(gate)).toBe(0);
  });

  test("for a person's agent too, with its operator's statement and without its paths", async () => {
    const gate = await freshGate();
    await gate.save([{ access: "disallow" }]);
    for (const path of ["/robots.txt", "/secret-link"])
      await gate.send(path, { ua: "ChatGPT-User/1.0", ip: "192.0.2.1" });
    const { text } = await gate.page("/crawlers/chatgpt-user");
    expect([
      await disallowed(gate, "chatgpt-user"),
      text.includes("may not follow robots.txt"),
      text.includes("secret-link"),
    ]).toEqual([1, true, false]);
  });
});

describe("a rate limit", () => {
  const limit = (more) => ({ crawlers: ["applebot"], rateLimit: { perMinute: 3, ...more } });
  const statuses = async (send, count, client = REAL_APPLEBOT, path = "/") => {
    const all = [];
    while (all.length < count) all.push((await send(path, client)).status);
    return all;
  };

  test("two rules whose first path is the same have an allowance each", async () => {
    const gate = await freshGate();
    await gate.save(["/a", "/b"].map((path) => ({ ...limit(), path: ["/shared", path] })));
    for (const path of ["/a", "/b"])
      expect(await statuses(gate.send, 4, REAL_APPLEBOT, path)).toEqual([404, 404, 404, 429]);
  });

  test("answers 429 with Retry-After until its minute ends, and never for robots.txt or anyone else", async () => {
    const gate = await freshGate();
    await gate.save({ trustedIps: ["203.0.113.9"], rules: [limit()] });
    await gate.rig({ stopClock: true });
    expect(await statuses(gate.send, 4)).toEqual([200, 200, 200, 429]);
    await gate.rig({ advance: 20_000 });
    expect(await gate.send("/", REAL_APPLEBOT)).toMatchObject({
      status: 429,
      headers: { "retry-after": "40", "cache-control": "no-store" },
    });
    expect(await statuses(gate.send, 1, REAL_APPLEBOT, "/robots.txt")).toEqual([200]);
    for (const client of [REAL_GOOGLEBOT, { ua: APPLEBOT, ip: "203.0.113.9" }, {}])
      expect(await statuses(gate.send, 4, client)).toEqual([200, 200, 200, 200]);
    expect(await countsOf(gate, "applebot")).toMatchObject({
      throttled: 2,
      refused: 0,
      statuses: { "4xx": 2 },
    });
    expect(
      (await gate.api(`/verify?${new URLSearchParams(REAL_APPLEBOT)}`)).json.evidence.at(-1).detail,
    ).toContain("Rule 1 slows Applebot to 3 requests a minute");
    await gate.rig({ advance: 40_000 });
    expect(await statuses(gate.send, 4)).toEqual([200, 200, 200, 429]);
  });

  test("is not used up by impostors, or by claims that are only let through", async () => {
    const gate = await freshGate();
    await gate.save([limit()]);
    expect(await statuses(gate.send, 4, FAKE_APPLEBOT)).toEqual([403, 403, 403, 403]);
    expect(await statuses(gate.send, 4, { ua: APPLEBOT, ip: "17.1.1.1" })).toEqual([200, 200, 200, 429]);
    expect(await statuses(gate.send, 4)).toEqual([200, 200, 200, 429]);
  });

  test("does nothing in monitor mode, off its paths, or after its end", async () => {
    const gate = await freshGate();
    const until = new Date(Date.now() + HOUR).toISOString();
    for (const policy of [{ mode: "monitor", rules: [limit()] }, [{ ...limit(), path: "/search" }]]) {
      await gate.save(policy);
      expect(await statuses(gate.send, 5)).not.toContain(429);
    }
    await gate.save([limit({ perMinute: 1, until })]);
    expect(await statuses(gate.send, 2)).toEqual([200, 429]);
    await gate.rig({ advance: HOUR + 1000 });
    expect(await statuses(gate.send, 5)).not.toContain(429);
  });

  test("holds across isolates once their batches have reached the ledger", async () => {
    const gate = await freshGate({ hasSecondIsolate: true });
    const other = await sendTo(gate, "second");
    await gate.published(await gate.save([limit({ perMinute: 4 })]));
    expect([await statuses(other, 2), await statuses(gate.send, 2)]).toEqual([
      [200, 200],
      [200, 200],
    ]);
    await other("/_crawlgate/api/policy", { headers: { authorization: `Bearer ${TOKEN}` } });
    await gate.api("/policy");
    expect(await statuses(gate.send, 1)).toEqual([429]);
  });
});

describe("the counts", () => {
  test("admit a path that becomes the most fetched after hundreds of one-offs, one request a batch", async () => {
    const gate = await freshGate();
    await inParallel(300, 4, (n) => gate.send(`/once/${n}`, REAL_APPLEBOT));
    await gate.api("/policy");
    for (let time = 0; time < 5; time++)
      await gate.send("/popular", REAL_APPLEBOT).then(() => gate.api("/policy"));
    expect((await gate.api("/traffic")).json.paths[0]).toEqual({ url: `${HOST}/popular`, requests: 5 });
  });

  test("keep refused requests among hundreds of harmless ones, and a late tool among hundreds of impostors", async () => {
    const gate = await freshGate();
    const address = (n) => `10.0.${n >> 8}.${n & 255}`;
    await gate.send("/", FAKE_APPLEBOT);
    await inParallel(320, 8, (n) => gate.send("/", { ua: "Bytespider/1.0", ip: address(n) }));
    expect((await gate.api("/activity?action=block")).json.activity).toMatchObject([{ address: STRANGER }]);
    await inParallel(60, 8, (n) => gate.send("/", { ua: "GPTBot/1", ip: address(n) }));
    for (let time = 0; time < 3; time++)
      await gate.send("/", { ua: "GPTBot/1 (AuditTool)", ip: "203.0.113.5" });
    await inParallel(320, 8, (n) => gate.send("/", { ua: "GPTBot/1", ip: address(n + 60) }));
    expect((await gate.page("/activity?q=203.0.113.5")).text).toMatch(/3 times.*>GPTBot\/1 \(AuditTool\)</s);
  });

  test("of monitor mode agree with the list that they link to, deferrals included", async () => {
    const gate = await freshGate();
    await gate.send("/", FAKE_APPLEBOT);
    await gate.save({ mode: "monitor" });
    await gate.send("/", FAKE_APPLEBOT);
    await gate.countsSaved();
    await gate.rig({ advance: 30 * HOUR });
    await gate.cronHour();
    await gate.send("/", FAKE_APPLEBOT);
    for (const host of ["cloudflare-dns.com", "dns.google"]) gate.outside.overrides.set(host, answer(500));
    await gate.send("/", { ua: GOOGLEBOT, ip: "198.51.100.8" });
    const [, said, link] = /(\d+) requests would have been.*?href="\/_crawlgate(.*?)"/s.exec(
      (await gate.page("/")).text,
    );
    const { activity } = (await gate.api(link.replace("&amp;", "&"))).json;
    expect([said, activity.map(({ count, enforcedAction }) => [count, enforcedAction])]).toEqual([
      "2",
      [
        [1, "defer"],
        [1, "block"],
      ],
    ]);
  });

  test.each([
    ["/members/a", REAL_APPLEBOT.ua],
    ["/a?print=1&secret", REAL_APPLEBOT.ua],
    ["/members/a", `${"x ".repeat(2000)}${REAL_APPLEBOT.ua}`],
  ])("link to evidence that says what happened at %s", async (path, ua) => {
    const gate = await freshGate();
    await gate.save([{ path: ["/members/", "/*?print="], crawlers: ["applebot"], access: "block" }]);
    await gate.send(path, { ...REAL_APPLEBOT, ua });
    const [, link] = /href="\/_crawlgate(\/inspect\/visitor.*?)"/.exec((await gate.page("/activity")).text);
    expect(link).not.toContain("secret");
    expect((await gate.page(link.replaceAll("&amp;", "&"))).text).toContain(
      "The request is refused with a 403",
    );
  });

  test("never hold the address of a person's phone, or the link that a person's agent asked for", async () => {
    const gate = await freshGate();
    await gate.save([{ crawlers: ["chatgpt-user"], access: "block" }]);
    await gate.send("/secret-link", { ua: "facebookexternalhit/1.1 Facebot Twitterbot/1.0", ip: STRANGER });
    await gate.send("/secret-link", { ua: "ChatGPT-User/1.0", ip: "192.0.2.1" });
    const { activity } = (await gate.api("/activity")).json;
    expect(activity).toHaveLength(2);
    expect(JSON.stringify([activity, gate.logs])).not.toMatch(/secret-link|198\.51/);
  });

  test("have unknown bots by their name alone, until one becomes an own crawler", async () => {
    const gate = await freshGate();
    const phone =
      "Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36";
    for (const ua of ["AcmeBot/1.0 (+https://acme.example/bot)", "acmebot/2", phone])
      await gate.send("/secret-link", { ua, ip: STRANGER });
    await gate.countsSaved();
    expect((await gate.api("/traffic")).json).toMatchObject({
      unknown: [{ token: "AcmeBot", requests: 2 }],
      crawlers: [],
      hosts: [],
    });
    expect(
      JSON.stringify(
        (await gate.rig({ sql: "SELECT tally FROM traffic UNION SELECT value FROM notes" })).rows,
      ),
    ).not.toMatch(/secret|198\.51|acme\.example/);

    await gate.page("/crawlers/unknown", { token: "AcmeBot", purpose: "seo", revision: 0, intent: "quick" });
    await gate.save({
      ...(await gate.api("/policy")).json,
      rules: [{ crawlers: ["acmebot"], access: "block" }],
    });
    expect([
      (await gate.send("/", { ua: "AcmeBot/1.0" })).status,
      (await gate.api("/traffic")).json.unknown,
    ]).toEqual([403, []]);
  });
});
