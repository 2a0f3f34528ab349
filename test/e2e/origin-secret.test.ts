import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { folderWith } from "../support/cli.ts";
import {
  answer,
  echo,
  FAKE_APPLEBOT,
  freshGate,
  HOST,
  PERSON,
  REAL_APPLEBOT,
  responseTo,
  sharedGate,
  siteOf,
} from "../support/gate.ts";
import { hasNginx, startNginx } from "../support/web-servers.ts";

const SECRET = "5f1c0a7be2d94c3388a6e0b1d47f92ac5f1c0a7be2d94c33";
const FORGED = {
  "crawlgate-secret": "guess",
  "crawlgate-verdict": "verified",
  "crawlgate-crawler": "googlebot",
};

describe.each([
  ["on a Route", {}, HOST],
  ["with ORIGIN", { ORIGIN: "https://origin.example" }, "origin.example"],
])("%s", async (_, placement, server) => {
  const variables = { ...placement, ORIGIN_SECRET: ` ${SECRET}\n`, ALERT_WEBHOOK: "https://hooks.example/1" };
  const gate = await sharedGate({ variables });

  test("the server gets the secret with every request, in place of a client's own", async () => {
    gate.outside.site = echo;
    for (const client of [PERSON, REAL_APPLEBOT, { ...PERSON, method: "POST", body: "text" }])
      for (const headers of [{}, FORGED])
        expect((await gate.send("/", { ...client, headers })).json.headers["crawlgate-secret"]).toBe(SECRET);
  });

  test("a visitor's own copy of a header does not get through under another spelling", async () => {
    gate.outside.site = echo;
    const spellings = [
      "Crawlgate_Verdict",
      "crawlgate.crawler",
      "CRAWLGATE_SECRET",
      ...(placement.ORIGIN ? ["X_Forwarded_For", "X-Real_IP"] : []),
    ];
    const headers = Object.fromEntries(spellings.map((name) => [name, "forged"]));
    for (const client of [PERSON, REAL_APPLEBOT])
      expect((await gate.send("/", { ...client, headers })).text).not.toContain("forged");
  });

  test("a server that repeats the request does not give the secret away", async () => {
    gate.outside.site = echo;
    const traced = await gate.send("/", { method: "TRACE" });
    expect([traced.json.method, traced.text.includes(SECRET)]).toEqual(["TRACE", false]);
    gate.outside.site = (request, response) => answer(200, request.headers)(request, response);
    const { headers } = await gate.send("/", PERSON);
    expect([headers["user-agent"], headers["crawlgate-secret"]]).toEqual([PERSON.ua, undefined]);
  });

  test("no feed, resolver, webhook, other host, answer or log has it", async () => {
    const [given, denied] = [new Set(), new Set()];
    gate.outside.server.on("request", ({ url, headers }) =>
      (JSON.stringify([url, headers]).includes(SECRET) ? given : denied).add(headers.host),
    );
    const posted = [];
    gate.outside.overrides.set("hooks.example", async (request, response) => {
      posted.push(await text(request));
      response.end();
    });
    gate.outside.overrides.set("cdn.example", answer(200, {}, `Sitemap: http://www.${HOST}/sitemap.xml\n`));
    const toCdn = answer(302, { location: "https://cdn.example/file" });
    gate.outside.site = siteOf({
      "/robots.txt": toCdn,
      "/moved": toCdn,
      "/down": (request) => request.destroy(),
      "/page": answer(200, { "content-type": "text/html", "crawlgate-secret": SECRET }, "<html>"),
    });

    await gate.save([{ path: "/drafts/", access: "disallow" }]);
    await gate.rig({ advance: 300_000, cron: true });
    const answers = [await gate.send("/", FAKE_APPLEBOT), await gate.page("/"), await gate.page("/settings")];
    for (const path of ["/robots.txt", "/moved", "/down", "/page"])
      answers.push(await gate.send(path, REAL_APPLEBOT), await gate.api(`/inspect?url=${path}`));
    for (const path of ["/sitemaps", "/sitemaps/continue"])
      answers.push(await gate.api(path, { method: "POST" }));
    await expect.poll(() => posted.length && gate.events("origin-unreachable").length).toBeGreaterThan(0);

    expect([...given]).toEqual([server]);
    expect([...denied]).toEqual(
      expect.arrayContaining([
        "cdn.example",
        "hooks.example",
        "cloudflare-dns.com",
        "search.developer.apple.com",
      ]),
    );
    const shown = [answers.map(({ headers, text }) => [headers, text]), posted, gate.logs];
    expect(JSON.stringify(shown)).not.toContain(SECRET);
  });

  test("with no secret set, a client's own is still removed", async () => {
    await gate.rig({ cold: { ORIGIN_SECRET: "" } });
    gate.outside.site = echo;
    const { headers } = (await gate.send("/", { ...PERSON, headers: FORGED })).json;
    expect(Object.keys(headers).filter((name) => name.startsWith("crawlgate"))).toEqual([]);
  });
});

test.each([
  [`http://${HOST}/plain`, undefined],
  [`https://${HOST}/plain`, SECRET],
])("a robots.txt redirect from https to %s is followed with the secret %s", async (location, secret) => {
  const gate = await freshGate({
    variables: { ORIGIN_SECRET: SECRET, SITE: `https://${HOST}, http://${HOST}` },
  });
  const sent = [];
  gate.outside.site = siteOf({
    "/robots.txt": answer(301, { location }),
    "/plain": ({ headers }, response) => response.end(void sent.push(headers["crawlgate-secret"])),
  });
  await gate.save([{ path: "/a", access: "disallow" }]);
  await (await gate.miniflare.dispatchFetch(`https://${HOST}/robots.txt`)).text();
  expect(sent).toEqual([secret]);
});

describe("with a path in ORIGIN", async () => {
  const gate = await sharedGate({ site: echo, variables: { ORIGIN: "https://origin.example/blog" } });

  test.each([
    "/..%2Finternal/a.txt",
    "/%2e%2E%2finternal/a.txt",
    "/a/..%2F..%2Finternal",
    "/a//..%2F..%2Finternal",
    "/a%5Cb/..%2F..%2Finternal",
    "/..%5Cinternal",
    "/..;/internal",
  ])("%s never reaches the server", async (path) => expect((await gate.send(path)).status).toBe(400));

  test.each(["/a/..%2Fb", "/a%2Fb", "/a..b/...", "/a?next=..%2F..%2F"])(
    "%s stays inside it, and passes",
    async (path) => expect((await gate.send(path)).json.url).toBe(`/blog${path}`),
  );
});

describe.skipIf(!hasNginx)("the nginx recipe", () => {
  const RECIPE = readFileSync(join(ROOT, "examples/nginx-origin.conf"), "utf8");
  const FILLED_IN = RECIPE.replace('# "~^PASTE_THE_SECRET_HERE', `"~^${SECRET}`);
  const VERIFIED = { "crawlgate-verdict": "verified", "crawlgate-crawler": "applebot" };

  /** nginx in front of an app that answers with the headers of ours that reached it. */
  async function serverWith(recipe) {
    const app = createServer(({ headers }, response) => {
      const ours = Object.entries(headers).filter(([name]) => name.startsWith("crawlgate"));
      response.end(JSON.stringify(Object.fromEntries(ours)));
    }).listen(0, "127.0.0.1");
    await once(app, "listening");
    onTestFinished(() => void app.close());
    const socketPath = join(folderWith(), "nginx.sock");
    await startNginx(
      recipe
        .replace("listen 80;", `listen PORT; listen unix:${socketPath};`)
        .replace(":3000", `:${app.address().port}`),
      {},
    );
    return async (headers) => {
      const response = await responseTo(get({ socketPath, headers, agent: false }));
      return response.statusCode === 200 ? JSON.parse(await text(response)) : response.resume().statusCode;
    };
  }

  test("trusts the Worker's verdict, and refuses what went round the Worker", async () => {
    const ask = await serverWith(FILLED_IN);
    const gate = await freshGate({
      variables: { ORIGIN_SECRET: SECRET },
      site: async ({ headers }, response) => response.end(JSON.stringify(await ask(headers))),
    });
    expect((await gate.send("/", REAL_APPLEBOT)).json).toEqual(VERIFIED);
    expect((await gate.send("/", { ...PERSON, headers: FORGED })).json).toEqual({});
    for (const guess of ["", "guess", `${SECRET}0`, SECRET.slice(1), SECRET.toUpperCase()])
      expect(await ask({ ...VERIFIED, "crawlgate-secret": guess }), guess).toBe(403);
    expect(await ask({})).toBe(403);
  });

  test("for a Route that fails open, serves what went round the Worker without a verdict", async () => {
    const ask = await serverWith(FILLED_IN.replace(/if \(.*?\}/s, ""));
    expect(await ask(FORGED)).toEqual({});
    expect(await ask({ ...VERIFIED, "crawlgate-secret": SECRET })).toEqual(VERIFIED);
  });

  test("does not take its own placeholder for the secret", async () => {
    expect(await (await serverWith(RECIPE))({ "crawlgate-secret": "PASTE_THE_SECRET_HERE" })).toBe(403);
  });
});
