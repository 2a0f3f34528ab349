import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import {
  answer,
  FAKE_APPLEBOT,
  freshGate,
  HOST,
  PERSON,
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
} from "../support/gate.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];
const SITE = `http://${HOST}`;
const GOOGLE_IMAGES = { ...REAL_GOOGLEBOT, ua: "Googlebot-Image/1.0" };
const BINGBOT = { ua: "bingbot/2.0", ip: "40.77.167.12" };
const GPTBOT = { ua: "GPTBot/1.4", ip: "192.0.2.17" };
const HIDE = { types: ["pdf"], directives: ["noindex"] };

const files = (request, response) =>
  answer(request.url.includes(".pdf") ? 200 : 404, { "content-type": "application/pdf" })(request, response);
const progressOf = async (gate) => (await gate.api("/progress")).json.rules;
const countsOf = ({ engines }) =>
  Object.values(engines).map(({ done, left, unseen }) => [done, left, unseen]);
const listOf = async (gate, query) =>
  (await gate.api(`/urls.txt?${query}`)).text.replaceAll(SITE, "").split("\n").filter(Boolean).sort();

async function fetchAll(gate, client, paths) {
  for (const path of paths) await gate.send(path, client);
  await gate.api("/policy");
}

/** The JSON that is posted to a host, which answers as `reply` says. */
function postsTo(gate, hosts, reply = () => answer(200)) {
  const posts = [];
  for (const host of hosts)
    gate.outside.overrides.set(host, async (request, response) => {
      posts.push({ to: host, ...(await json(request)) });
      reply(posts.length)(request, response);
    });
  return posts;
}

describe("progress", () => {
  test("is counted by engine, with its variants, and with the exact pages that nobody has fetched", async () => {
    const gate = await freshGate({ site: files });
    await fetchAll(gate, REAL_GOOGLEBOT, ["/a.pdf", "/b.pdf"]);
    for (const client of [REAL_APPLEBOT, GPTBOT]) await fetchAll(gate, client, ["/a.pdf"]);
    await gate.save([{ urls: ["/a.pdf", "/b.pdf", "/c.pdf"], directives: ["noindex"] }]);
    await fetchAll(gate, GOOGLE_IMAGES, ["/a.pdf"]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    const [rule] = await progressOf(gate);
    expect([rule.rule, rule.isFinished, countsOf(rule)]).toEqual([
      0,
      false,
      [
        [1, 1, 1],
        [1, 0, 2],
        [0, 0, 3],
      ],
    ]);
    expect(await listOf(gate, "engine=google&filter=outdated")).toEqual(["/b.pdf"]);
    expect(await listOf(gate, "engine=apple&filter=never-fetched")).toEqual(["/b.pdf", "/c.pdf"]);
    expect((await gate.api("/urls?engine=altavista")).status).toBe(400);
    expect((await gate.page("/")).text).toMatch(
      /Nothing needs your attention.*Google: 1 left.*Apple: done.*Traffic/s,
    );
  });

  test.each([401, 429, 503])("is not changed by a %i, also after a restart", async (status) => {
    const gate = await freshGate({ site: files });
    await fetchAll(gate, REAL_GOOGLEBOT, ["/a.pdf", "/b.pdf"]);
    await gate.save([HIDE]);
    await fetchAll(gate, GOOGLE_IMAGES, ["/a.pdf"]);
    gate.outside.site = answer(status);
    await fetchAll(gate, REAL_GOOGLEBOT, ["/a.pdf", "/b.pdf", "/c.pdf"]);
    await gate.countsSaved();
    await gate.rig({ restartLedger: true });
    expect(countsOf((await progressOf(gate))[0])[0]).toEqual([1, 1, 0]);
  });

  test("ends for a file that has been deleted", async () => {
    const gate = await freshGate({ site: files });
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    await gate.save([HIDE]);
    gate.outside.site = answer(410, { "content-type": "text/html" });
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    expect(await progressOf(gate)).toMatchObject([{ isFinished: true }]);
  });

  test("has a date once an engine has a pace", async () => {
    const gate = await freshGate({ site: files });
    const paths = Array.from({ length: 15 }, (_, n) => `/${n}.pdf`);
    await fetchAll(gate, REAL_APPLEBOT, paths);
    await gate.save([HIDE]);
    await gate.rig({ advance: 2 * DAY });
    await fetchAll(gate, REAL_APPLEBOT, paths.slice(0, 4));
    expect((await progressOf(gate))[0].engines.apple.finishesAt).toBeUndefined();
    await fetchAll(gate, REAL_APPLEBOT, paths.slice(0, 5));
    expect(((await progressOf(gate))[0].engines.apple.finishesAt - Date.now()) / DAY).toBeCloseTo(6, 1);
  });

  test("follows a rule and then its removal, and the webhook gets one post for each", async () => {
    const gate = await freshGate({ site: files, variables: { ALERT_WEBHOOK: "https://hooks.example/a" } });
    const posts = postsTo(gate, ["hooks.example"]);
    const finishedAfterCron = async () => {
      for (const _ of [1, 2]) await gate.rig({ advance: 5 * MINUTE, cron: true });
      return posts.filter(({ event }) => event === "rule-finished").map(({ text }) => text);
    };
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf", "/b.pdf"]);
    await gate.save([HIDE]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    expect(await finishedAfterCron()).toEqual([]);
    await fetchAll(gate, REAL_APPLEBOT, ["/b.pdf"]);
    await finishedAfterCron();
    await gate.save([{ ...HIDE, note: "Only the note changes" }]);
    expect(await finishedAfterCron()).toEqual([
      expect.stringMatching(/Rule 1 .* is finished: Apple has seen it on 2 URLs\.$/),
    ]);

    await gate.save([]);
    const [removal] = await progressOf(gate);
    expect([removal.removed, countsOf(removal)[1]]).toMatchObject([HIDE, [0, 2, 0]]);
    expect(await listOf(gate, `rule=${removal.rule}&engine=apple&filter=outdated`)).toEqual([
      "/a.pdf",
      "/b.pdf",
    ]);
    expect((await gate.page("/rules")).text).toMatch(/Also under way.*Apple: 2 left/s);
    expect(await finishedAfterCron()).toHaveLength(1);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf", "/b.pdf"]);
    expect((await finishedAfterCron()).slice(1)).toEqual([expect.stringContaining("The removal of a rule")]);
    expect(await progressOf(gate)).toEqual([]);
  });

  test("an edited rule's earlier self is followed only on the URLs that it lost", async () => {
    const gate = await freshGate({ site: files });
    await gate.save([{ ...HIDE, path: ["/a", "/b"] }]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf", "/b.pdf"]);
    await gate.save([{ ...HIDE, path: "/a" }]);
    expect((await progressOf(gate)).map((rule) => countsOf(rule)[1])).toEqual([
      [1, 0, 0],
      [0, 1, 0],
    ]);
  });

  test("counts a canonical as a mark, when it is added and when it is taken away", async () => {
    const gate = await freshGate({ site: files });
    const apple = async () =>
      (await progressOf(gate)).map((each) => [Boolean(each.removed), ...countsOf(each)[1]]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf", "/b.pdf"]);
    await gate.save({ canonicals: { "/a.pdf": "/a", "/b.pdf": "/b" } });
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    expect([await apple(), await listOf(gate, "rule=canonicals&filter=outdated")]).toEqual([
      [[false, 1, 1, 0]],
      ["/b.pdf"],
    ]);
    await gate.save({ canonicals: { "/b.pdf": "/b" } });
    expect(await apple()).toEqual([
      [false, 0, 1, 0],
      [true, 0, 1, 0],
    ]);
  });

  test("is not finished by forgetting a file that an engine last fetched months ago", async () => {
    const gate = await freshGate({ site: files });
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    await gate.save([HIDE]);
    await gate.rig({ advance: 200 * DAY });
    expect(countsOf((await progressOf(gate))[0])[1]).toEqual([0, 1, 0]);
  });

  test("of a rule that goes by a header waits for every URL that might have it", async () => {
    const gate = await freshGate({ site: answer(200, { "x-paid": "1" }) });
    await fetchAll(gate, REAL_APPLEBOT, ["/a", "/b"]);
    await gate.rig({ advance: MINUTE });
    await gate.save([{ header: { "x-paid": "1" }, directives: ["noindex"] }]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a"]);
    expect(await progressOf(gate)).toMatchObject([
      { isFinished: false, engines: { apple: { done: 1, undecided: 1 } } },
    ]);
    await fetchAll(gate, REAL_APPLEBOT, ["/b"]);
    expect(await progressOf(gate)).toMatchObject([{ isFinished: true }]);
  });

  test.each(["googlebot-image", "googlebot-news"])(
    "of a rule for %s waits for Google's next fetch",
    async (id) => {
      const gate = await freshGate({ site: files });
      await fetchAll(gate, REAL_GOOGLEBOT, ["/a.pdf"]);
      await gate.save([{ crawlers: [id], directives: ["noindex"] }]);
      expect(countsOf((await progressOf(gate))[0])[0]).toEqual([0, 1, 0]);
    },
  );

  test("of a removal outlasts a later rule that says nothing to the engines", async () => {
    const gate = await freshGate({ site: files });
    await gate.save([HIDE]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    await gate.save([{ aiTraining: false }]);
    expect((await gate.page("/")).text).toMatch(/No longer.*Apple: 1 left/s);
  });

  test("takes a bare 304 as proof of a fetch that was not recorded", async () => {
    const file = answer(200, { "content-type": "application/pdf", etag: '"1"' });
    const gate = await freshGate({
      site: (request, response) => (request.headers["if-none-match"] ? answer(304) : file)(request, response),
    });
    await fetchAll(gate, REAL_APPLEBOT, ["/dl"]);
    await gate.published(await gate.save([HIDE]));
    const { etag } = (await gate.send("/dl", REAL_APPLEBOT)).headers;
    await gate.rig({ cold: {} });
    const { status } = await gate.send("/dl", { ...REAL_APPLEBOT, headers: { "if-none-match": etag } });
    expect([status, countsOf((await progressOf(gate))[0])[1]]).toEqual([304, [1, 0, 0]]);
  });

  test("one fetch does not finish a list that the engines have not been seen to fetch", async () => {
    const gate = await freshGate({ site: files });
    await gate.save([{ urls: ["/a.pdf", "/b.pdf"], directives: ["noindex"] }]);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf"]);
    expect(await progressOf(gate)).toMatchObject([{ isFinished: false }]);
  });
});

describe("the sitemap of changed URLs", () => {
  const PATH = "/crawlgate-sitemap.xml";
  const entriesFor = async (gate, client) =>
    [
      ...(await gate.send(PATH, client)).text.matchAll(
        /<loc>http:..site.example(.*?)<.loc>(?:<lastmod>(.{10}))?/g,
      ),
    ].map(([, path, day]) => [path, day]);
  const dayIn = (days) => new Date(Date.now() + days * DAY).toISOString().slice(0, 10);

  test("is named in robots.txt, dates each URL by its own change, and shrinks", async () => {
    const gate = await freshGate({ site: files });
    await fetchAll(gate, REAL_GOOGLEBOT, ["/a.pdf?x=1&y=2", "/other.pdf"]);
    await gate.send("/a.pdf?z", { ...REAL_GOOGLEBOT, host: "second.example" });
    await gate.save([{ urls: ["/a.pdf"], directives: ["noindex"] }]);
    await gate.rig({ advance: 3 * DAY });
    await gate.save({
      recrawl: ["sitemap"],
      rules: [{ urls: ["/a.pdf", "/b.pdf"], directives: ["noindex"] }],
    });
    expect((await gate.send("/robots.txt")).text).toContain(`Sitemap: https://${HOST}${PATH}\n`);
    expect((await gate.send(PATH, REAL_GOOGLEBOT)).headers["cache-control"]).toBe("no-store");
    expect(await entriesFor(gate, REAL_GOOGLEBOT)).toEqual([
      ["/a.pdf?x=1&amp;y=2", dayIn(0)],
      ["/a.pdf", dayIn(0)],
      ["/b.pdf", dayIn(3)],
    ]);
    await fetchAll(gate, REAL_GOOGLEBOT, ["/a.pdf?x=1&y=2", "/a.pdf", "/b.pdf"]);
    expect(await entriesFor(gate, REAL_GOOGLEBOT)).toEqual([]);
    expect((await entriesFor(gate, BINGBOT)).map(([path]) => path)).toContain("/b.pdf");
  });

  test("is a 404 for all but the engines, without asking the ledger, and for everyone while it is off", async () => {
    const gate = await freshGate({ site: files });
    const rules = [{ urls: ["/a.pdf"], directives: ["noindex"] }];
    await gate.save(rules);
    expect((await gate.send(PATH, REAL_GOOGLEBOT)).status).toBe(404);
    await gate.save({ rules, recrawl: ["sitemap"], mode: "monitor", trustedIps: ["203.0.113.9"] });
    await gate.rig({ faults: { ledger: "fail" } });
    const others = [
      PERSON,
      FAKE_APPLEBOT,
      GPTBOT,
      { ...REAL_GOOGLEBOT, ip: "203.0.113.9" },
      { ...REAL_GOOGLEBOT, ua: "Google-InspectionTool/1.0" },
    ];
    const statuses = [];
    for (const client of [...others, REAL_GOOGLEBOT]) statuses.push((await gate.send(PATH, client)).status);
    expect(statuses).toEqual([404, 404, 404, 404, 404, 503]);
  });
});

describe("IndexNow", () => {
  const ENDPOINTS = ["api.indexnow.org", "www.bing.com", "yandex.com"];
  const cron = async (gate, runs = 1) => {
    for (let run = 0; run < runs; run++) await gate.rig({ advance: 5 * MINUTE, cron: true });
  };
  const save = async (gate, rules) => gate.published(await gate.save({ rules, recrawl: ["indexnow"] }));

  test("gets each changed URL once, by host, with a key that the host serves", async () => {
    const gate = await freshGate({ site: files });
    const posts = postsTo(gate, ENDPOINTS);
    await fetchAll(gate, REAL_APPLEBOT, ["/a.pdf", "/seen.pdf", "/untouched.pdf"]);
    await gate.send("/a.pdf", { ...REAL_APPLEBOT, host: "second.example" });
    const rule = { urls: ["/a.pdf", "/seen.pdf"], directives: ["noindex"] };
    await gate.published(await gate.save([rule]));
    await fetchAll(gate, BINGBOT, ["/seen.pdf"]);
    await cron(gate);
    expect(posts).toEqual([]);
    await save(gate, [rule]);
    await cron(gate, 2);
    await save(gate, [{ ...rule, urls: [...rule.urls, "/new.pdf"] }]);
    await cron(gate, 2);
    expect(posts.map(({ host, urlList }) => [host, urlList])).toEqual([
      [HOST, [`${SITE}/a.pdf`]],
      ["second.example", ["http://second.example/a.pdf"]],
      [HOST, [`${SITE}/new.pdf`]],
    ]);
    const [{ key }, { key: otherKey }] = posts;
    expect(key).toMatch(/^[\da-f]{32}$/);
    expect((await gate.api(`/inspect?url=${key}.txt`)).json.mediaType).toBe("text/plain");
    expect([(await gate.send(`/${key}.txt`)).text, (await gate.send(`/${otherKey}.txt`)).status]).toEqual([
      key,
      404,
    ]);
    expect((await gate.page("/rules")).text).toContain(`IndexNow has had 2 URLs of ${HOST}`);
  });

  test("does not get a URL that the site's own robots.txt disallows, and nor does the sitemap", async () => {
    const gate = await freshGate({ site: answer(200, {}, "User-agent: *\nDisallow: /private/") });
    const posts = postsTo(gate, ENDPOINTS);
    const rules = [{ urls: ["/a.pdf", "/private/a.pdf"], directives: ["noindex"] }];
    await gate.published(await gate.save({ rules, recrawl: ["indexnow", "sitemap"] }));
    await cron(gate);
    expect(posts.map(({ urlList }) => urlList)).toEqual([[`${SITE}/a.pdf`]]);
    expect((await gate.send("/crawlgate-sitemap.xml", BINGBOT)).text.match(/<loc>.*?</g)).toEqual([
      `<loc>${SITE}/a.pdf<`,
    ]);
  });

  test("tries another endpoint after a 429 or a 5xx, and the page shows the failure meanwhile", async () => {
    const gate = await freshGate({ site: files });
    const posts = postsTo(gate, ENDPOINTS, (number) => answer([429, 502][number - 1] ?? 202));
    await save(gate, [{ urls: ["/a.pdf"], directives: ["noindex"] }]);
    await cron(gate, 2);
    expect([posts.length, (await gate.page("/rules")).text]).toEqual([
      1,
      expect.stringContaining("api.indexnow.org answered 429"),
    ]);
    await cron(gate, 8);
    expect(posts.map(({ to }) => to)).toEqual(ENDPOINTS);
    expect((await gate.page("/rules")).text).not.toContain("has not taken");
  });

  test("stops at a refusal until the next save, and sends a long list in parts", async () => {
    const pages = Array.from({ length: 12_000 }, (_, n) => `${SITE}/${n}.pdf`);
    const site = (request, response) =>
      answer(request.url === "/sitemap.xml" ? 200 : 404, {}, pages.join("\n"))(request, response);
    const gate = await freshGate({ site });
    const posts = postsTo(gate, ENDPOINTS, (number) => answer(number === 1 ? 403 : 200));
    for (const path of ["/sitemaps", "/sitemaps/continue"]) await gate.api(path, { method: "POST" });
    await save(gate, [HIDE]);
    await cron(gate, 4);
    expect([posts.length, (await gate.page("/rules")).text]).toEqual([
      1,
      expect.stringContaining("could not read"),
    ]);
    expect((await gate.api("/alerts")).json.alerts).toMatchObject([{ code: "indexnow-refused" }]);
    await save(gate, [{ ...HIDE, note: "Again" }]);
    await cron(gate, 4);
    expect(posts.map(({ urlList }) => urlList.length)).toEqual([10_000, 10_000, 2000]);
    expect(new Set(posts.slice(1).flatMap(({ urlList }) => urlList)).size).toBe(12_000);
  });
});
