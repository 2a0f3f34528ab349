import { generateKeyPairSync } from "node:crypto";
import { buildSync } from "esbuild";
import { sign } from "hono/jwt";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { referenceTo } from "../../src/console/dashboard/editing/rule-reference.ts";
import { answer, freshGate, HOST, sharedGate, TOKEN } from "../support/gate.ts";

const FORM = { "content-type": "application/x-www-form-urlencoded", origin: `http://${HOST}` };
const signIn = (gate, fields) =>
  gate.send("/_crawlgate/sign-in", {
    method: "POST",
    headers: FORM,
    body: String(new URLSearchParams(fields)),
  });
const cookieFrom = async (gate, fields) =>
  (await signIn(gate, { token: TOKEN, ...fields })).lines("set-cookie")[0].split(";")[0];

/** The app's own table of routes, so that a new one cannot be forgotten. */
async function routes() {
  const contents =
    'import { app } from "./src/console/worker-app.ts"; import { createLedgerApp } from "./src/console/ledger/ledger.ts"; export default [...app.routes, ...createLedgerApp().routes];';
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    format: "esm",
    write: false,
  });
  const source = outputFiles[0].text;
  const all = (await import(`data:text/javascript;base64,${Buffer.from(source).toString("base64")}`)).default;
  return [
    ...new Set(all.filter(({ path }) => !path.endsWith("*")).map(({ method, path }) => `${method} ${path}`)),
  ];
}

const PUBLIC = [
  "GET /",
  "GET /_crawlgate/sign-in",
  "GET /_crawlgate/service-worker.js",
  "GET /_crawlgate/sign-out",
  "POST /_crawlgate/sign-in",
  "POST /_crawlgate/sign-out",
  ...["styles.css", "script.js", "icon.svg"].map((name) => `GET /_crawlgate/assets/${name}`),
];

test("every route that is not listed as public refuses a missing, wrong or expired credential", async () => {
  const gate = await freshGate();
  const expired = await cookieFrom(gate);
  await gate.rig({ advance: 12 * 3_600_000 + 1000 });
  const cookie = await cookieFrom(gate);
  const credentials = [
    {},
    { authorization: "Bearer wrong" },
    { authorization: `Bearer ${TOKEN}x` },
    { authorization: `Basic ${TOKEN}` },
    { cookie: expired },
    { cookie: cookie.replace("=1", "=9") },
    { cookie, authorization: "Bearer wrong" },
    { "cf-access-jwt-assertion": "a.b.c" },
  ];

  const guarded = (await routes()).filter((route) => !PUBLIC.includes(route));
  expect(guarded.length).toBeGreaterThan(40);
  for (const route of guarded) {
    const [method, pattern] = route.split(" ");
    const send = (headers) =>
      gate.send(pattern.replace(/:[^/]+/g, "1"), { method, headers: { ...FORM, ...headers } });
    await gate.rig({ reset: true });
    for (const headers of credentials)
      expect((await send(headers)).status, `${route} ${JSON.stringify(headers)}`).toBe(401);
    expect((await gate.rig()).calls.ledger, route).toBeUndefined();
    // With no body or parameters most cannot succeed, but none is refused or at fault.
    expect([401, 403, 500], route).not.toContain((await send({ cookie })).status);
    if (method !== "GET")
      expect((await send({ cookie, origin: "https://evil.example" })).status, route).toBe(403);
  }
  for (const path of [
    "/_crawlgate/%61pi/policy",
    "/_crawlgate/api/policy/",
    "/_crawlgate//api/policy",
    "/_crawlgate/ranges/../api/policy",
  ])
    expect((await gate.send(path)).status, path).toBe(401);
});

test("the cookie is confined, and void once the token changes", async () => {
  const gate = await freshGate();
  const response = await signIn(gate, { token: ` ${TOKEN}\n`, next: "/_crawlgate/rules" });
  expect(response.headers.location).toBe("/_crawlgate/rules");
  expect(response.lines("set-cookie")[0].split("; ").slice(1).sort()).toEqual([
    "HttpOnly",
    "Max-Age=43200",
    "Path=/_crawlgate",
    "SameSite=Strict",
  ]);
  expect(response.lines("set-cookie")[0]).not.toContain(TOKEN);
  const headers = { cookie: await cookieFrom(gate) };
  expect((await gate.send("/_crawlgate/", { headers })).status).toBe(200);
  await gate.rig({ cold: { ADMIN_TOKEN: `${TOKEN}-new` } });
  expect((await gate.send("/_crawlgate/", { headers })).status).toBe(401);
});

test("a wrong token gets no cookie, and signing in never leads off the dashboard", async () => {
  const gate = await freshGate();
  expect(await signIn(gate, { token: "wrong" })).toMatchObject({
    status: 401,
    headers: expect.not.objectContaining({ "set-cookie": expect.anything() }),
  });
  for (const next of ["//evil.example/", "https://evil.example/_crawlgate/", "/_crawlgate/\r\nx: y"])
    expect((await signIn(gate, { token: TOKEN, next })).headers.location).toBe("/_crawlgate/");
});

test("pages have a strict CSP, are never cached or indexed, and send no HSTS", async () => {
  const gate = await freshGate();
  for (const headers of [{}, { cookie: await cookieFrom(gate) }]) {
    const page = await gate.send("/_crawlgate", { headers });
    expect(page.headers).toMatchObject({
      "cache-control": "no-store",
      "x-robots-tag": "noindex, nofollow",
      "content-security-policy": expect.stringMatching(/^default-src 'none'; (?!.*unsafe)/),
    });
    expect(page.headers["strict-transport-security"]).toBeUndefined();
  }
});

test.each(["", "short"])("with the token %j everything stays shut, and says why", async (ADMIN_TOKEN) => {
  const gate = await freshGate({ variables: { ADMIN_TOKEN } });
  expect(await gate.api("/policy", { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).toMatchObject({
    status: 401,
    text: expect.stringContaining("24 characters"),
  });
  expect((await signIn(gate, { token: ADMIN_TOKEN })).status).toBe(401);
  expect((await gate.send("/")).status).toBe(200);
});

test("the workers.dev address that a deploy prints leads to the dashboard, unless ORIGIN puts a site there", async () => {
  const gate = await freshGate();
  const host = "crawlgate.account.workers.dev";
  expect(await gate.send("/", { host })).toMatchObject({
    status: 302,
    headers: { location: "/_crawlgate/" },
  });
  expect((await gate.api("/alerts", { host })).json.alerts).toMatchObject([{ code: "no-origin" }]);
  expect((await gate.api("/lint", { host })).json.findings).toEqual([]);
  expect(gate.outside.hits.has(host)).toBe(false);
  await gate.rig({ cold: { ORIGIN: "https://origin.example" } });
  expect((await gate.send("/", { host })).status).toBe(200);
});

describe("ADMIN_HOST", () => {
  test("has the dashboard and none of the site, and the site's hosts keep only the public routes", async () => {
    const gate = await freshGate({ variables: { ADMIN_HOST: "Admin.example", SITE: `http://${HOST}` } });
    const status = async (path, host) =>
      (await gate.send(path, { host, headers: { authorization: `Bearer ${TOKEN}` } })).status;
    const paths = ["/", "/style.css", "/_crawlgate/", "/_crawlgate/api/policy", "/_crawlgate/health"];
    expect(await Promise.all(paths.map((path) => status(path, "admin.example")))).toEqual([
      302, 404, 200, 200, 200,
    ]);
    expect(await Promise.all(paths.map((path) => status(path, HOST)))).toEqual([200, 200, 404, 404, 200]);
    expect((await gate.api("/inspect?url=/", { host: "admin.example" })).json.url).toBe(`http://${HOST}/`);
  });

  test.each([HOST, ""])(
    "set to the site's own host by mistake, with SITE %j, does not take the site down",
    async (SITE) => {
      const gate = await freshGate({ variables: { ADMIN_HOST: HOST, SITE } });
      expect((await gate.send("/")).status).toBe(200);
      expect((await gate.api("/alerts")).json.alerts).toMatchObject([{ code: "configuration" }]);
    },
  );
});

const ACCESS = { ACCESS_TEAM_DOMAIN: "team.cloudflareaccess.com", ACCESS_AUD: "tag" };

/** Stands in for the team's keys, and gives a function that makes the header which Access adds. */
function accessFor(gate) {
  const ours = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const jwk = (key) => ({ ...key.export({ format: "jwk" }), kid: "1", alg: "RS256" });
  gate.outside.overrides.set(
    "team.cloudflareaccess.com",
    answer(200, {}, JSON.stringify({ keys: [jwk(ours.publicKey)] })),
  );
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    iss: "https://team.cloudflareaccess.com",
    aud: ["tag"],
    exp: now + 600,
    email: "owner@site.example",
  };
  return async (changes, key = ours.privateKey) => ({
    "cf-access-jwt-assertion": await sign({ ...claims, ...changes }, jwk(key)),
  });
}

test("an Access JWT is accepted only with the right signature, issuer, audience and expiry, and names the author", async () => {
  const gate = await freshGate({ variables: { ADMIN_TOKEN: "", ...ACCESS } });
  const withJwt = accessFor(gate);
  const theirs = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const now = Math.floor(Date.now() / 1000);

  for (const headers of [
    { iss: "https://other.cloudflareaccess.com" },
    { aud: ["other"] },
    { exp: now - 1 },
    { exp: undefined },
    { nbf: now + 600 },
  ]
    .map((changes) => withJwt(changes))
    .concat(withJwt({}, theirs.privateKey))) {
    expect((await gate.send("/_crawlgate/api/policy", { headers: await headers })).status).toBe(401);
  }
  const headers = { ...(await withJwt({})), "if-match": "*", "content-type": "application/json" };
  expect(
    (await gate.send("/_crawlgate/api/policy", { method: "PUT", headers, body: '{"version":1}' })).status,
  ).toBe(200);
  expect((await gate.send("/_crawlgate/api/history", { headers })).json.revisions[0].author).toBe(
    "owner@site.example",
  );
});

describe("with both tokens and Access", async () => {
  const READ_TOKEN = "a-read-token-of-sufficient-length";
  const gate = await sharedGate({
    variables: { READ_TOKEN, ALERT_WEBHOOK: "https://hooks.example/", ...ACCESS },
  });
  const withJwt = accessFor(gate);
  const bearer = { authorization: `Bearer ${READ_TOKEN}` };
  const DRAFT = JSON.stringify({ version: 1, mode: "monitor" });
  const latest = async () => (await gate.api("/history")).json.revisions[0];
  const api = (route, headers, body) => {
    const [method, path] = route.split(" ");
    return gate.send(`/_crawlgate/api${path}`, {
      method,
      body,
      headers: { "if-match": "*", "content-type": "application/json", origin: FORM.origin, ...headers },
    });
  };
  const authorOfSave = async (headers) => {
    await gate.save([]);
    expect((await api("PUT /policy", headers, DRAFT)).status).toBe(200);
    return (await latest()).author;
  };

  describe.each([
    ["as a Bearer token", async () => bearer],
    ["at sign-in", async () => ({ cookie: await cookieFrom(gate, { token: READ_TOKEN }) })],
    ["as a Bearer token beside an Access JWT", async () => ({ ...bearer, ...(await withJwt()) })],
    [
      "at sign-in beside an Access JWT",
      async () => ({ cookie: await cookieFrom(gate, { token: READ_TOKEN }), ...(await withJwt()) }),
    ],
  ])("READ_TOKEN %s", (_, credential) => {
    test("reads everything and tries drafts", async () => {
      const headers = await credential();
      const reads = (await routes()).filter((route) => route.startsWith("GET ") && !route.includes(":"));
      expect(reads.length).toBeGreaterThan(30);
      for (const path of reads.map((route) => route.slice(4))) {
        const { status } = await gate.send(path, { headers });
        expect(status, path).toBe(
          (await gate.send(path, { headers: { authorization: `Bearer ${TOKEN}` } })).status,
        );
      }
      for (const path of ["/inspect?url=/", "/lint", "/robots", "/preview"])
        expect((await api(`POST ${path}`, headers, DRAFT)).status, path).toBe(200);
    });

    test("gets 403 for every change, by API and dashboard", async () => {
      const headers = await credential();
      await gate.save([]);
      const revision = await gate.save([{ types: ["pdf"], directives: ["noindex"] }]);
      const writes = (await routes())
        .filter((route) => /^(?!GET).* \/_crawlgate\/api\/(?!inspect|lint|robots|preview)/.test(route))
        .map((route) => route.replace("/_crawlgate/api", "").replace(/:[^/]+/g, "1"));
      expect(writes.length).toBeGreaterThan(5);
      for (const route of writes) expect((await api(route, headers, DRAFT)).status, route).toBe(403);

      for (const [path, fields] of Object.entries({
        "/mode": { mode: "monitor" },
        "/import": { json: DRAFT },
        "/rules/delete": { rule: referenceTo({ revision }, 0) },
        [`/history/${revision - 1}/restore`]: {},
        "/crawlers/feeds/applebot/refresh": {},
        "/urls/sitemaps": {},
        "/alerts/test": {},
      })) {
        const { status } = await gate.send(`/_crawlgate${path}`, {
          method: "POST",
          headers: { ...FORM, ...headers },
          body: String(new URLSearchParams({ revision, intent: "confirm", ...fields })),
        });
        expect(status, path).toBe(403);
      }
      expect((await latest()).revision).toBe(revision);
    });
  });

  test.each([
    ["  Zoë \t O'Neil; 100% ", "Zoë O'Neil; 100% (admin token)"],
    ["", "Dashboard (admin token)"],
    ["<b>\u202e\r\nx", "<b> x (admin token)"],
  ])("the name %j at sign-in is %j in History", async (name, author) => {
    expect(await authorOfSave({ cookie: await cookieFrom(gate, { name }) })).toBe(author);
    expect((await gate.page("/history")).text).not.toContain("<b> x");
  });

  test("in a browser, Access counts only for a page that is opened, or beside the token of its forms", async () => {
    const as = async (destination, mode) => ({
      ...(await withJwt()),
      "sec-fetch-dest": destination,
      "sec-fetch-mode": mode,
    });
    const opened = await as("document", "navigate");
    for (const headers of [await as("empty", "cors"), await as("iframe", "navigate")])
      expect((await gate.send("/_crawlgate/api/policy", { headers })).status).toBe(401);
    const revision = await gate.save([]);
    const { text } = await gate.send("/_crawlgate/", { headers: opened });
    const [, token] = /name="form-token" value="(\w+)"/.exec(text);
    const status = async (headers, sent) => {
      const body = String(
        new URLSearchParams({ mode: "monitor", revision, intent: "confirm", "form-token": sent }),
      );
      return (await gate.send("/_crawlgate/mode", { method: "POST", headers: { ...FORM, ...headers }, body }))
        .status;
    };
    const colleague = { ...opened, ...(await withJwt({ email: "other@site.example" })) };
    expect([await status(opened, ""), await status(colleague, token), await status(opened, token)]).toEqual([
      403, 403, 303,
    ]);
  });

  test("a browser on plain http is sent to https, where its requests can be told apart", async () => {
    const { status, headers } = await gate.send("/_crawlgate/rules?q=a", {
      headers: { "upgrade-insecure-requests": "1" },
    });
    expect([status, headers.location]).toEqual([307, `https://${HOST}/_crawlgate/rules?q=a`]);
  });

  test("an Access service token may save, and History has its client id", async () => {
    const headers = await withJwt({ email: undefined, sub: "", common_name: "1a2b.access" });
    expect(await authorOfSave(headers)).toBe("1a2b.access");
  });

  test("signing out ends the session, and under Access leads to the end of Access's too", async () => {
    const signOut = (headers) =>
      gate.send("/_crawlgate/sign-out", { method: "POST", headers: { ...FORM, ...headers } });
    const ended = { "set-cookie": [expect.stringMatching(/^crawlgate_session=; Max-Age=0/)] };
    expect((await signOut()).headers).toMatchObject({ ...ended, location: "/_crawlgate/" });
    expect((await signOut(await withJwt())).headers).toMatchObject({
      ...ended,
      refresh: "0; url=/cdn-cgi/access/logout",
    });
  });

  test("a sign-in of 32 KB is refused unread, and a Bearer token of that size never reaches the ledger", async () => {
    await gate.rig({ reset: true });
    const body = String(new URLSearchParams({ token: TOKEN, name: "x".repeat(32 * 1024) }));
    for (const framing of [{}, { "transfer-encoding": "chunked" }]) {
      const refused = await gate.send("/_crawlgate/sign-in", {
        method: "POST",
        body,
        headers: { ...FORM, ...framing },
      });
      expect([refused.status, refused.lines("set-cookie")]).toEqual([401, []]);
      expect(refused.text).toContain("That is not the admin token");
    }
    expect((await api("GET /policy", { authorization: `Bearer ${"x".repeat(32 * 1024)}` })).status).toBe(401);
    expect((await gate.rig()).calls.ledger).toBeUndefined();
  });
});
