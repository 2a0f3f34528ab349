import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { answer, freshGate, HOST, inParallel, PERSON, REAL_GOOGLEBOT, siteOf } from "../support/gate.ts";

const [MINUTE, HOUR] = [60_000, 3_600_000];
const HTML = { "content-type": "text/html" };
const NOINDEX = "<head><meta name='robots' content='noindex, nofollow' /></head>";
const alertsOf = async (gate) => (await gate.api("/alerts")).json.alerts;
const codesOf = async (gate) => (await alertsOf(gate)).map(({ code }) => code);

async function withWebhook(site, reply = answer(204)) {
  const gate = await freshGate({ site, variables: { ALERT_WEBHOOK: "https://hooks.example/a" } });
  const posts = [];
  gate.outside.overrides.set("hooks.example", async (request, response) => {
    posts.push(await json(request));
    reply(request, response);
  });
  return { gate, posts, events: () => posts.map(({ event, code }) => [event, code].join(" ").trim()) };
}

describe("a site that keeps itself out of search", () => {
  test.each([
    ["a meta tag", { "/": answer(200, HTML, NOINDEX) }, /Google, Apple and Bing.*meta/],
    [
      "a compressed page",
      { "/": answer(200, { ...HTML, "content-encoding": "gzip" }, gzipSync(NOINDEX)) },
      /meta/,
    ],
    [
      "a header for one engine",
      { "/": answer(200, { "x-robots-tag": "googlebot: none" }) },
      /out of Google\. .*X-Robots-Tag/,
    ],
    [
      "the page that / redirects to",
      { "/": answer(302, { location: "/en/" }), "/en/": answer(200, HTML, NOINDEX) },
      /meta/,
    ],
    [
      "robots.txt",
      { "/robots.txt": answer(200, {}, "User-agent: *\nDisallow: /") },
      /"Disallow: \/" at line 2/,
    ],
  ])(
    "by %s raises an alert from passing traffic, which clears when it is mended",
    async (_, pages, cause) => {
      const { gate, posts, events } = await withWebhook(siteOf(pages));
      const visit = async () => {
        for (const path of ["/robots.txt", "/", "/en/"]) await gate.send(path, REAL_GOOGLEBOT);
        await gate.countsSaved();
        await gate.rig({ advance: 5 * MINUTE, cron: true });
      };
      await visit();
      expect(posts).toMatchObject([{ code: "site-says-noindex", content: expect.stringMatching(cause) }]);
      expect(posts[0].content).toContain(HOST);
      gate.outside.site = answer(200, HTML, "<p>Welcome");
      await visit();
      expect(events()).toEqual(["alert-opened site-says-noindex", "alert-cleared site-says-noindex"]);
    },
  );

  test("is not blamed for the policy's own noindex, nor where the policy agrees, nor on a person's visit", async () => {
    const gate = await freshGate({ site: answer(200, HTML, "<p>Welcome") });
    await gate.save([
      { urls: ["/"], directives: ["noindex"] },
      { host: "staging.site.example", directives: ["noindex"] },
    ]);
    await gate.send("/", REAL_GOOGLEBOT);
    gate.outside.site = answer(200, HTML, NOINDEX);
    await gate.send("/", { ...REAL_GOOGLEBOT, host: "staging.site.example" });
    await gate.send("/", { ...PERSON, host: "other.example" });
    await gate.countsSaved();
    expect(await codesOf(gate)).not.toContain("site-says-noindex");
  });

  test("can be said to be meant until it has been open again, and a visit to the dashboard sees it mended", async () => {
    const gate = await freshGate();
    const visit = async (body) => {
      gate.outside.site = siteOf({ "/": answer(200, HTML, body) });
      await gate.rig({ advance: 5 * MINUTE, cron: true });
      await gate.send("/", REAL_GOOGLEBOT);
      await gate.countsSaved();
      return codesOf(gate);
    };
    expect(await visit(NOINDEX)).toEqual(["site-says-noindex"]);
    await gate.page("/alerts/meant", { host: HOST });
    expect([await visit(NOINDEX), await visit("Open"), await visit(NOINDEX)]).toEqual([
      [],
      [],
      ["site-says-noindex"],
    ]);
    gate.outside.site = siteOf({ "/": answer(200, HTML, "Open") });
    expect(await codesOf(gate)).toEqual([]);
  });

  test("is judged by what search engines get, and not by what a claim gets", async () => {
    const closed = answer(200, {}, "User-agent: *\nDisallow: /");
    const { gate, events } = await withWebhook((request, response) =>
      (/Bytespider/.test(request.headers["user-agent"]) ? answer(403) : closed)(request, response),
    );
    for (const client of [REAL_GOOGLEBOT, { ...PERSON, ua: "Bytespider" }]) {
      await gate.send("/robots.txt", client);
      await gate.countsSaved();
      await gate.rig({ cron: true });
    }
    expect(events()).toEqual(["alert-opened site-says-noindex"]);
  });

  test("is seen in a 304's header, and ends when the home page moves to another host", async () => {
    const { gate, events } = await withWebhook();
    for (const site of [
      answer(304, { "x-robots-tag": "noindex" }),
      answer(301, { location: "https://www.site.example/" }),
    ]) {
      gate.outside.site = siteOf({ "/": site });
      await gate.send("/", REAL_GOOGLEBOT);
      await gate.rig({ advance: 5 * MINUTE, cron: true });
    }
    expect(events()).toEqual(["alert-opened site-says-noindex", "alert-cleared site-says-noindex"]);
  });

  test("does not make the crawler wait for a home page that never ends", async () => {
    const gate = await freshGate({ site: (_, response) => response.writeHead(200, HTML).write(NOINDEX) });
    const request = gate.begin("/", REAL_GOOGLEBOT).end();
    const first = await new Promise((resolve) =>
      request.on("response", (response) => response.once("data", resolve)),
    );
    request.on("error", () => {}).destroy();
    expect(String(first)).toBe(NOINDEX);
  });

  test("has the changes of its own robots.txt shown, without the policy's lines", async () => {
    const gate = await freshGate();
    for (const [index, path] of ["/old/", "/old/ # today", "/new/"].entries()) {
      gate.outside.site = answer(200, {}, `User-agent: *\nDisallow: ${path}\n`);
      await gate.save([{ path: `/policy-${index}`, access: "disallow" }]);
      await gate.send("/robots.txt", REAL_GOOGLEBOT);
    }
    const [, changes] = (await gate.page("/inspect/robots")).text.split("What changed in your own file");
    expect(
      [...changes.matchAll(/class="(added|removed)">.*?<code>(.*?)</g)].map(([, ...line]) => line),
    ).toEqual([
      ["removed", "Disallow: /old/"],
      ["added", "Disallow: /new/"],
    ]);
  });

  test("is fetched once for Inspect's page of it", async () => {
    let fetches = 0;
    const gate = await freshGate({
      site: (...both) => answer(200, {}, `User-agent: *\nDisallow: /${++fetches}/\n`)(...both),
    });
    expect((await gate.page("/inspect/robots")).text).toContain("Disallow: /1/");
    expect(fetches).toBe(1);
  });
});

test("without a cron, the ledger does its work and says so, until the cron is back", async () => {
  const { gate, events } = await withWebhook();
  const lastCronAt = async () => (await gate.send("/_crawlgate/health")).json.lastCronAt;
  expect(await lastCronAt()).toBeNull();
  await gate.rig({ advance: 29 * MINUTE });
  expect([await codesOf(gate), (await gate.rig({ kvGet: "crawlgate:feeds" })).value]).toEqual([[], null]);
  await gate.rig({ advance: 2 * MINUTE });
  await gate.api("/policy");
  await expect.poll(events).toEqual(["alert-opened cron-missing"]);
  expect((await gate.rig({ kvGet: "crawlgate:feeds" })).value).toContain("applebot");
  expect(await lastCronAt()).toBeNull();
  await gate.rig({ cron: true });
  expect([events().at(-1), await lastCronAt()]).toEqual(["alert-cleared cron-missing", expect.any(Number)]);
});

test("people's requests count toward the quota, as a total that causes no call of its own", async () => {
  const gate = await freshGate();
  const usage = { day: Math.floor(Date.now() / (24 * HOUR)), workerRequests: 79_950 };
  await gate.rig({ sql: `INSERT INTO notes VALUES ('usage', '${JSON.stringify(usage)}')`, reset: true });
  await inParallel(50, 4, () => gate.send("/", PERSON));
  expect((await gate.rig({ advance: MINUTE })).calls.ledger).toBeUndefined();
  await gate.send("/", REAL_GOOGLEBOT);
  expect(await alertsOf(gate)).toMatchObject([
    { code: "quota-near", message: expect.stringContaining("80,002 Worker requests") },
  ]);
});

test("each feed's failure and recovery is posted, and so is a key directory that keeps failing", async () => {
  const { gate, posts } = await withWebhook();
  const told = () =>
    posts
      .splice(0)
      .map(({ event, content }) => `${event} ${/for (\S+)\.|keys-\S+/.exec(content).findLast(Boolean)}`);
  for (const id of ["applebot", "keys-chatgpt.com"]) gate.outside.overrides.set(id, answer(500));
  await gate.cronHour();
  expect(posts[0].content).toContain("There is no list");
  expect(told()).toEqual(["alert-opened applebot"]);
  gate.outside.overrides.set("bingbot", answer(500));
  for (const _ of [1, 2]) await gate.cronHour();
  expect(told().sort()).toEqual(["alert-opened bingbot", "alert-opened keys-chatgpt.com"]);
  gate.outside.overrides.delete("bingbot");
  await gate.cronHour();
  expect(told()).toEqual(["alert-cleared bingbot"]);
});

describe("the webhook", () => {
  test.each([
    [6000, 1],
    [25_000, 2],
  ])("that always answers after %i ms gets a post %i times", async (ms, times) => {
    const { gate, events } = await withWebhook(undefined, async (request, response) => {
      await gate.rig({ advance: ms });
      setTimeout(() => answer(204)(request, response), 100);
    });
    await gate.save([]);
    // Moving the clock while the first try is under way would make it time out.
    const outbox = async () =>
      (await gate.rig({ sql: "SELECT value FROM notes WHERE name = 'outbox'" })).rows[0]?.value;
    await expect.poll(outbox).toMatch(/"waiting":\[\]|"error":/);
    for (const _ of [1, 2, 3]) await gate.rig({ advance: 5 * MINUTE, cron: true });
    expect(events()).toEqual(Array(times).fill("policy-saved"));
  });

  test("that hangs once gets the same post with the next cron run", async () => {
    const { gate, posts } = await withWebhook(undefined, (...both) =>
      posts.length === 1 ? gate.rig({ advance: 25_000 }) : answer(204)(...both),
    );
    await gate.save([]);
    await expect.poll(() => codesOf(gate)).toEqual(["webhook-failing"]);
    await gate.rig({ restartLedger: true });
    for (const _ of [1, 2]) await gate.rig({ advance: 5 * MINUTE, cron: true });
    expect([posts, await codesOf(gate)]).toEqual([[posts[0], posts[0]], []]);
  });

  test("is no longer called failing after a test, and a reload sends no second test", async () => {
    let status = 500;
    const { gate, posts } = await withWebhook(undefined, (...both) => answer(status)(...both));
    await gate.save([]);
    await expect.poll(() => codesOf(gate)).toEqual(["webhook-failing"]);
    await gate.rig({ advance: 25 * HOUR, cron: true });
    status = 204;
    posts.length = 0;
    const { location } = (await gate.page("/alerts/test", {})).headers;
    const { text } = await gate.page(location.replace("/_crawlgate", ""));
    expect([
      text.includes("took the test"),
      /Still to be delivered|last post/.test(text),
      posts.length,
    ]).toEqual([true, false, 1]);
  });
});

test("monitor mode counts and lists the requests that a rate limit would have slowed", async () => {
  const gate = await freshGate();
  await gate.save({ mode: "monitor", rules: [{ crawlers: ["googlebot"], rateLimit: { perMinute: 1 } }] });
  for (const _ of [1, 2, 3]) await gate.send("/a", REAL_GOOGLEBOT);
  expect((await gate.api("/traffic")).json.totals.wouldRefuse).toBe(2);
  expect((await gate.api("/activity?action=would-refuse")).json.activity).toMatchObject([{ count: 2 }]);
});

test("a crawler is not accused by a line that it could not be served", async () => {
  const gate = await freshGate({ site: siteOf({ "/robots.txt": answer(503) }) });
  const disallowedAfter = async (hours, paths) => {
    await gate.rig({ advance: hours * HOUR, cron: true });
    for (const path of paths) await gate.send(path, REAL_GOOGLEBOT);
    return (await gate.api("/traffic?period=7d")).json.totals.disallowed;
  };
  await gate.published(await gate.save([{ path: "/closed", access: "disallow" }]));
  expect(await disallowedAfter(25, ["/robots.txt", "/closed"])).toBe(0);
  gate.outside.site = siteOf({});
  expect(await disallowedAfter(1, ["/robots.txt", "/closed"])).toBe(1);
});

test("the checks from inside are unknown until they can be seen, and fail when they should", async () => {
  const gate = await freshGate();
  const results = async () =>
    Object.fromEntries((await gate.api("/status")).json.checks.map(({ name, result }) => [name, result]));
  const allOk = { mode: "ok", cron: "ok", feeds: "ok", dns: "ok", published: "ok", proxy: "ok" };
  expect(await results()).toEqual({ ...allOk, cron: "unknown", feeds: "unknown", proxy: "unknown" });
  expect((await gate.page("/")).text).toContain("The cron has not run yet");
  await gate.published(await gate.save([]));
  await gate.cronHour();
  await gate.send("/", REAL_GOOGLEBOT);
  expect(await results()).toEqual(allOk);
  for (const host of ["cloudflare-dns.com", "dns.google"]) gate.outside.overrides.set(host, answer(500));
  await gate.rig({ kvPut: ["crawlgate:policy", "rubbish"], advance: 10 * MINUTE });
  const forwarded = { ...REAL_GOOGLEBOT, ip: PERSON.ip, headers: { "x-forwarded-for": REAL_GOOGLEBOT.ip } };
  await inParallel(10, 2, () => gate.send("/", forwarded));
  expect(await results()).toEqual({ ...allOk, dns: "failed", published: "failed", proxy: "unknown" });
});

test("a person's app that shares a crawler's name leaves no path or address, even when a rule refuses it", async () => {
  const gate = await freshGate();
  await gate.save([{ crawlers: ["yandexmarket"], access: "block" }]);
  expect(
    (await gate.send("/secret", { ...PERSON, ua: "YandexMarket/1.0 CFNetwork/1494 Darwin/23" })).status,
  ).toBe(403);
  const { text } = await gate.api("/activity");
  expect([text.includes("yandexmarket"), /secret|192\.0\.2\.99/.test(text + gate.logs)]).toEqual([
    true,
    false,
  ]);
});
