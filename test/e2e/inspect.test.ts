import { expect, test } from "vitest";
import { answer, hang, REAL_APPLEBOT, STRANGER, sharedGate, TOKEN } from "../support/gate.ts";
import { inspectPage, viewOf } from "../support/inspect.ts";

const gate = await sharedGate({
  variables: { SITE: "http://site.example, http://www.site.example", ORIGIN: "https://origin.example" },
});
const headers = { authorization: `Bearer ${TOKEN}` };
const inspect = (scene) => inspectPage(gate, scene);

test("each answer names its cause", async () => {
  const { row } = await inspect({
    rules: [{ path: "/other", access: "disallow" }, { aiTraining: false }],
    robots: "# ours\nUser-agent: DuckDuckBot\nDisallow: /pa",
    headers: { "x-robots-tag": "googlebot: nofollow" },
    head: '<META NAME="Applebot" content="NoSnippet">',
  });
  expect(row("duckduckbot").crawl).toMatchObject({ may: "no", cause: { source: "robots.txt", line: 3 } });
  expect(row("googlebot").follow).toMatchObject({ may: "no", cause: { source: "header" } });
  expect(row("applebot").snippet).toMatchObject({ may: "no", cause: { source: "meta" } });
  for (const id of ["applebot", "googlebot", "bingbot", "gptbot"])
    expect(row(id).train).toMatchObject({ may: "no", cause: { source: "rule", rule: 1 } });
  expect(row("bingbot").follow).toMatchObject({ may: "yes", cause: { source: "default" } });
  expect(row("gptbot").index).toBeNull();
});

test("a blocked crawler that obeys robots.txt never meets its 403, so the URL may stay listed", async () => {
  const { row } = await inspect({ rules: [{ crawlers: ["bingbot"], access: "block" }] });
  expect(row("bingbot")).toMatchObject({
    crawl: { may: "no", cause: { text: "Rule 1 refuses it with a 403." } },
    index: { may: "maybe" },
  });
  expect(
    (await gate.api("/inspect?url=/robots.txt")).json.crawlers.filter(({ crawl }) => crawl.may !== "yes"),
  ).toEqual([]);
});

test("a directive that cannot be read is flagged, and a base element moves the page's resources", async () => {
  expect(
    (
      await inspect({
        head: '<meta name="robots" content="index, follow, noindex nofollow"><meta name="description" content="a b">',
      })
    ).codes,
  ).toEqual(["directive-unreadable"]);
  expect(
    (
      await inspect({
        head: '<base href="/secret/"><script src="a.js"></script>',
        robots: "User-agent: *\nDisallow: /secret/",
      })
    ).codes,
  ).toEqual(["resource-disallowed"]);
});

test("an error and a past date each end indexing", async () => {
  expect(
    (await inspect({ headers: { "x-robots-tag": "unavailable_after: 2020-09-21T12:00:00" } })).denied(
      "googlebot",
    ),
  ).toContain("index");
  expect((await inspect({ status: 404 })).row("bingbot").index).toMatchObject({
    may: "no",
    cause: { source: "status" },
  });
  const { denied } = await inspect({
    headers: { "x-robots-tag": "unavailable_after: Wed, 30 Jun 2021 00:00:00 GMT" },
  });
  expect([denied("googlebot"), denied("applebot")]).toEqual([["index", "snippet", "aiAnswers"], []]);
});

test("the page is fetched unmarked, through the gate's forwarding, as a phone would, and a draft applies unsaved", async () => {
  await gate.save([]);
  const seen = [];
  gate.outside.site = (request, response) =>
    answer(200, { "content-type": "application/pdf" })(request, response, seen.push(request.headers));
  const body = JSON.stringify({ version: 1, rules: [{ types: ["pdf"], directives: ["noindex"] }] });
  expect((await gate.api("/inspect?url=www.site.example/a", { method: "POST", body })).json.headers).toEqual([
    "noindex",
  ]);
  expect(seen).toMatchObject(
    Array(3).fill({
      host: "origin.example",
      "x-forwarded-host": "www.site.example",
      "user-agent": expect.stringContaining("iPhone"),
    }),
  );
  expect(seen[0].authorization).toBeUndefined();
  expect((await gate.api("/inspect?url=/a")).json.headers).toEqual([]);
});

test.each([
  "http://other.example/",
  "http://site.example.other.example/",
  "http://site.example@other.example/",
  "http://site.example:8080/",
  "http://origin.example/",
  "ftp://site.example/",
  "other.example",
  "other.example/own.pdf",
  "/_crawlgate/api/policy",
  "",
])("%j is not the site's, and is not fetched", async (url) => {
  gate.outside.hits.clear();
  expect((await gate.api(`/inspect?url=${encodeURIComponent(url)}`)).status).toBe(400);
  expect(gate.outside.hits.size).toBe(0);
});

test("a redirect is reported and not followed", async () => {
  gate.outside.hits.clear();
  expect(await inspect({ status: 302, headers: { location: "http://other.example/" } })).toMatchObject({
    status: 302,
    location: "http://other.example/",
  });
  expect([...gate.outside.hits.keys()]).toEqual(["origin.example"]);
});

test("several directives after a crawler's name are flagged, since joined lines look the same", async () => {
  expect((await inspect({ headers: { "x-robots-tag": ["googlebot: nofollow", "noindex"] } })).codes).toEqual([
    "header-ambiguous",
  ]);
  const { codes, denied } = await inspect({
    headers: { "x-robots-tag": ["max-snippet: 0", "bingbot: noindex"] },
  });
  expect([codes, denied("googlebot")]).toEqual([[], ["snippet", "aiAnswers"]]);
});

test("a site that never answers is an error, not a wait without end", async () => {
  gate.outside.site = hang;
  expect((await gate.outwait(gate.api("/inspect?url=/"))).status).toBe(424);
});

test("the dashboard's table is short, starts with the crawlers seen, and finds the rest by a plain form", async () => {
  await inspect({ head: '<meta name="yandex" content="noindex">' });
  await gate.send("/page", { ua: "bingbot/2.0", ip: STRANGER });
  await gate.send("/page", { ua: "Bytespider", ip: STRANGER });
  await gate.countsSaved();
  const tokens = async (query) => {
    const { text } = await gate.send(`/_crawlgate/inspect?url=/page${query}`, { headers });
    return [...text.matchAll(/<th scope="row">([\w-]+)/g)].map(([, token]) => token);
  };
  const shown = await tokens("");
  expect([shown.slice(0, 2), shown.at(-1), shown.length]).toEqual([
    ["Bytespider", "Googlebot"],
    "YandexBot",
    12,
  ]);
  expect(await tokens("&q=apple+search")).toEqual(["Applebot"]);
});

test("a crawler's last fetch of the URL is shown, with the marks that it got before a change", async () => {
  const lastFetch = async () => {
    const { text } = await gate.send("/_crawlgate/inspect?url=/fetched", { headers });
    return /<th scope="row">Applebot .*?data-label="Last fetch">(.*?)<\/td>/s.exec(text)?.[1];
  };
  await inspect({ rules: [{ directives: ["nofollow"] }] });
  expect(await lastFetch()).toBeUndefined();
  await gate.send("/fetched", REAL_APPLEBOT);
  await gate.countsSaved();
  expect(await lastFetch()).toMatch(/200.*Up to date/);
  await gate.save([{ directives: ["noindex"] }]);
  expect(await lastFetch()).toContain("Saw earlier rules</summary>nofollow<");
});

test.each(["own.pdf", "Own.PDF?v=1.2", "index.php?p=1", "about", ".well-known/a", "docs/own.pdf"])(
  "%j is a path, and not a host",
  async (path) => expect((await inspect({ path })).url).toBe(`http://site.example/${path}`),
);

test("a file that only crawlgate serves is inspected as it is served", async () => {
  gate.outside.site = answer(404, { "content-type": "text/html" }, "Not here");
  const at = async (path) => viewOf((await gate.api(`/inspect?url=${path}`)).json);
  const files = ["/robots.txt", "/.well-known/tdmrep.json", "/crawlgate-sitemap.xml"];
  await gate.save([]);
  for (const path of files) expect((await at(path)).status).toBe(404);

  await gate.save({
    signals: ["tdmrep"],
    recrawl: ["sitemap", "indexnow"],
    rules: [{ aiTraining: false, directives: ["nofollow"] }],
  });
  expect(await Promise.all(files.map(at))).toMatchObject(
    ["text/plain", "application/json", "application/xml"].map((mediaType) => ({ status: 200, mediaType })),
  );
  const { row, headers } = await at(files[2]);
  expect([row("googlebot").follow.may, headers]).toEqual(["yes", []]);
  expect(row("gptbot").crawl).toMatchObject({ may: "no", cause: { text: expect.stringContaining("404") } });
});

test("a page that says it is free is flagged under a paywall rule, and only there", async () => {
  const head = '<script type="application/ld+json">{"@graph":[{"isAccessibleForFree":"True"}]}</script>';
  expect((await inspect({ head, rules: [{ paywalled: true }] })).codes).toEqual(["paywall-contradicted"]);
  expect((await inspect({ head })).codes).toEqual([]);
  expect((await inspect({ rules: [{ paywalled: true }] })).codes).toEqual([]);
});

test("a licensed crawler's own group wins over the shared opt-out", async () => {
  const rules = [{ aiTraining: false }, { crawlers: ["claudebot"], aiTraining: true }];
  expect((await inspectPage(gate, { rules })).denied("claudebot")).toEqual([]);
  const robots = "User-agent: __usage_ai-training\nDisallow: /page";
  expect((await inspectPage(gate, { rules, robots })).denied("claudebot")).toContain("train");
});
