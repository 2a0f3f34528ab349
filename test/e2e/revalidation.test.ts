import { describe, expect, test } from "vitest";
import { DAY, HOUR } from "../../src/core/time.ts";
import { freshGate, PERSON, REAL_APPLEBOT, sharedGate } from "../support/gate.ts";
import { sharedApp } from "../support/hono-app.ts";

const MODIFIED = "Wed, 30 Jun 2021 00:00:00 GMT";

/** A site in which nothing ever changes. It runs in Node for the Worker, and in workerd behind the middleware. */
function answerOfSite(path, header) {
  const page = ["text/html", "<!doctype html><html><head></head><body>text"];
  const files = {
    "/robots.txt": ["text/plain", "User-agent: *\nDisallow: /a\n"],
    "/.well-known/tdmrep.json": ["application/json", "[]"],
  };
  const [type, body] =
    files[path] ?? (/^\/(?:reports|download)/.test(path) ? ["application/pdf", "%PDF"] : page);
  const modified = "Wed, 30 Jun 2021 00:00:00 GMT";
  const validators = { "last-modified": modified, ...(!header("x-no-etag") && { etag: '"1, a"' }) };
  const isCurrent = header("if-none-match")
    ? header("if-none-match") === validators.etag
    : Date.parse(header("if-modified-since")) >= Date.parse(modified);
  if (isCurrent) return [304, validators, null];
  return [
    200,
    { ...validators, "content-type": type, ...(path === "/premium" && { "x-paywall": "1" }) },
    body,
  ];
}

function site({ url, headers }, response) {
  const [status, sent, body] = answerOfSite(url.split("?")[0], (name) => headers[name]);
  response.writeHead(status, sent).end(body);
}

/** Each deploy is a new app on the same KV, with a clock that the test moves. */
const APP = `
import { Hono } from "hono";
import { crawlgate, refreshFeeds } from "./dist/index.js";
const answerOfSite = ${answerOfSite};
const realNow = Date.now;
let [skew, policy, app] = [0];
Date.now = () => realNow() + skew;
export default { async fetch(request, env, context) {
  if (!request.url.endsWith("/__deploy")) return app.fetch(request, env, context);
  const command = await request.json();
  skew += command.advance ?? 0;
  if (command.policy) {
    policy = command.policy;
    app = new Hono().use(crawlgate({ policy })).get("*", (c) => {
      const [status, headers, body] = answerOfSite(c.req.path, (name) => c.req.header(name));
      return new Response(body, { status, headers });
    });
    await refreshFeeds({ scheduledTime: Date.now() }, env, { policy });
  }
  return new Response();
} };`;

const worker = await sharedGate({ site });
const app = await sharedApp(APP);
const deploy = (command) => app.send("/__deploy", { method: "POST", body: JSON.stringify(command) });
const HOSTS = {
  "the Worker": { send: worker.send, set: worker.save, move: (advance) => worker.rig({ advance }), skew: 0 },
  "the middleware": {
    send: app.send,
    set: (policy) => deploy({ policy: { version: 1, ...policy } }),
    move: (advance) => deploy({ advance }),
    skew: 0,
  },
};

const KINDS = {
  "an ETag": {
    conditions: ({ etag, "last-modified": date }) => ({ "if-none-match": etag, "if-modified-since": date }),
  },
  "only Last-Modified": {
    conditions: ({ etag, "last-modified": date }) => ({ "if-none-match": etag, "if-modified-since": date }),
    asks: { "x-no-etag": "1" },
  },
  "its own fetch time": { conditions: (_, at) => ({ "if-modified-since": new Date(at).toUTCString() }) },
};

const noindex = { directives: ["noindex"] };
const CHANGES = [
  ["a section", "/reports/a.pdf", { rules: [{ path: "/reports/", ...noindex }] }, /^noindex/],
  ["a type", "/download?id=3", { rules: [{ types: ["pdf"], ...noindex }] }, /^noindex/],
  ["a header", "/premium", { rules: [{ header: { "X-Paywall": "1" }, ...noindex }] }, /^noindex/],
  [
    "a paywall",
    "/topics/node.js",
    { rules: [{ path: "/topics/", paywalled: true }] },
    /^ .*isAccessibleForFree/,
  ],
  [
    "a canonical",
    "/reports/a.pdf?v=2",
    { canonicals: { "/reports/a.pdf": "/a" } },
    /example\/a>; rel="canonical"/,
  ],
  ["robots.txt", "/robots.txt", { rules: [{ path: "/b", access: "disallow" }] }, /Disallow: \/b/],
  [
    "tdmrep.json",
    "/.well-known/tdmrep.json",
    { signals: ["tdmrep"], rules: [{ path: "/b", aiTraining: false }] },
    /tdm-reservation/,
  ],
];

describe.each(Object.entries(HOSTS))("%s", (_, host) => {
  const wait = (ms) => {
    host.skew += ms;
    return host.move(ms);
  };

  /** A crawler with a cache. A 304 tells it only that its copy stands. */
  function crawler(path, { conditions, asks }) {
    let copy = null;
    return async () => {
      await wait(HOUR);
      const sent = Object.entries(copy ? conditions(copy.headers, copy.at) : {}).filter(([, value]) => value);
      const at = Date.now() + host.skew;
      const { status, headers, tags, text } = await host.send(path, {
        ...REAL_APPLEBOT,
        headers: { ...asks, ...Object.fromEntries(sent) },
      });
      if (status === 200) copy = { at, headers, seen: `${tags} ${text}${headers.link ?? ""}` };
      await wait(HOUR);
      return { status, seen: copy.seen, tags };
    };
  }

  describe.each(Object.entries(KINDS))("with %s", (_, kind) => {
    test.each(CHANGES)(
      "a crawler sees %s added and removed, and has a 304 in between",
      async (name, path, policy, mark) => {
        await host.set({ rules: [] });
        const visit = crawler(path, kind);
        const { seen: unmarked } = await visit();
        expect(unmarked).not.toMatch(mark);
        await host.set(policy);
        expect((await visit()).seen).toMatch(mark);
        // A merged file is always sent whole.
        expect((await visit()).status).toBe(name.includes(".") ? 200 : 304);
        await host.set({ rules: [] });
        expect((await visit()).seen).toBe(unmarked);
        await visit();
        expect((await visit()).status).toBe(304);
      },
    );

    test("a crawler sees a rule changed, and lifted by an exception", async () => {
      const visit = crawler("/reports/a.pdf", kind);
      const rule = { path: "/reports/", directives: ["nofollow"] };
      for (const [rules, seen] of [
        [[{ ...rule, ...noindex }], "noindex %PDF"],
        [[rule], "nofollow %PDF"],
        [[rule, { path: "/reports/a", directives: ["all"] }], " %PDF"],
      ]) {
        await host.set({ rules });
        expect((await visit()).seen).toBe(seen);
      }
    });
  });

  test("a note, another path and another rule cost no 304", async () => {
    const visit = crawler("/reports/a.pdf", KINDS["an ETag"]);
    await host.set({ rules: [{ path: "/reports/", ...noindex }] });
    await visit();
    await host.set({
      rules: [
        { path: "/x", paywalled: true },
        { path: ["/y", "/reports/"], ...noindex, note: "Why" },
      ],
    });
    expect(await visit()).toMatchObject({ status: 304, tags: ["noindex"] });
  });

  test.each([
    ["/wiki/File:a.pdf", { types: ["pdf"], ...noindex }],
    ["/members/a", { paywalled: true }],
  ])("a 304 for the page %s has no mark that the page lacks", async (path, rule) => {
    await host.set({ rules: [rule] });
    const visit = crawler(path, KINDS["an ETag"]);
    expect([(await visit()).tags, await visit()]).toMatchObject([[], { status: 304, tags: [] }]);
  });

  test("people, podcast apps and URLs that no rule touches keep the origin's validators", async () => {
    await host.set({
      rules: [
        { path: "/reports/", ...noindex },
        { path: "/members/", paywalled: true },
        { path: "/a", access: "disallow" },
      ],
    });
    await wait(91 * DAY);
    await host.set({
      rules: [
        { path: ["/reports/", "/new"], ...noindex },
        { path: "/members/", paywalled: true },
      ],
    });
    for (const [path, client] of [
      ["/reports/a.pdf", PERSON],
      ["/members/a", PERSON],
      ["/reports/a.pdf", { ...REAL_APPLEBOT, ua: "iTMS" }],
      ["/about", REAL_APPLEBOT],
    ]) {
      expect((await host.send(path, client)).headers).toMatchObject({
        etag: '"1, a"',
        "last-modified": MODIFIED,
      });
      for (const headers of [{ "if-none-match": '"1, a"' }, { "if-modified-since": MODIFIED }])
        expect((await host.send(path, { ...client, headers })).status, `${path} ${client.ua}`).toBe(304);
    }
  });
});

test("the time of a removal is published, so a new isolate knows it", async () => {
  const gate = await freshGate({ site });
  await gate.save([{ path: "/reports/", ...noindex }]);
  const headers = { "if-modified-since": new Date().toUTCString() };
  await gate.published(await gate.save([]));
  await gate.rig({ cold: {} });
  expect((await gate.send("/reports/a.pdf", { ...REAL_APPLEBOT, headers })).status).toBe(200);
});

test("a crawler's 304 leaves a page's markup counted as seen", async () => {
  const gate = await freshGate({ site });
  await gate.save([{ path: "/members/", paywalled: true }]);
  const { etag } = (await gate.send("/members/a", REAL_APPLEBOT)).headers;
  await gate.send("/members/a", { ...REAL_APPLEBOT, headers: { "if-none-match": etag } });
  expect((await gate.api("/urls")).json.urls[0].fetches.applebot).toMatchObject({
    status: 304,
    isCurrent: true,
  });
});

test("a policy that was stored with no times lets a later fetch time have a 304", async () => {
  const gate = await freshGate({ site });
  const stored = {
    format: 1,
    revision: 1,
    policy: { version: 1, rules: [{ path: "/reports/", ...noindex }] },
  };
  await gate.rig({ kvPut: ["crawlgate:policy", JSON.stringify(stored)], cron: true });
  await expect.poll(async () => (await gate.rig({ kvGet: "crawlgate:policy" })).value).toContain("facts");
  await gate.rig({ advance: DAY, cold: {} });
  const headers = { "if-modified-since": new Date(Date.now() + HOUR).toUTCString() };
  expect((await gate.send("/reports/a.pdf", { ...REAL_APPLEBOT, headers })).status).toBe(304);
});

test("a page that gains a rule's header under the same ETag is sent whole, and once", async () => {
  const gate = await freshGate({ site });
  await gate.save([{ header: { "X-Paywall": "1" }, paywalled: true }]);
  const askWith = ({ headers: { etag } }) =>
    gate.send("/a", { ...REAL_APPLEBOT, headers: { "if-none-match": etag } });
  const before = await gate.send("/a", REAL_APPLEBOT);
  gate.outside.site = (request, response) => site(request, response.setHeader("x-paywall", "1"));
  const after = await askWith(before);
  expect([after.text, (await askWith(after)).status]).toEqual([
    expect.stringContaining("isAccessibleForFree"),
    304,
  ]);
});
