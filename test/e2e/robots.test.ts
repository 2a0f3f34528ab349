import { deflateSync, gzipSync } from "node:zlib";
import { beforeEach, expect, test } from "vitest";
import { answer, sharedGate, siteOf } from "../support/gate.ts";

const gate = await sharedGate({ variables: { ORIGIN: "https://origin.example" } });
const FILE = "User-agent: *\nDisallow: /a\n";
const ADDED = "# Added by crawlgate\nUser-agent: GPTBot\nDisallow: /\n";
const TEXT = { "content-type": "text/plain", etag: '"1"', "last-modified": "Wed, 30 Jun 2021 00:00:00 GMT" };

beforeEach(() =>
  gate.save([
    { host: "site.example", crawlers: ["gptbot"], access: "disallow" },
    { directives: ["nofollow"], path: "/x" },
  ]),
);

function robots(handler, options) {
  gate.outside.site = handler;
  return gate.send("/robots.txt", options);
}

test("with no rule that touches it, the site's answer passes byte for byte", async () => {
  const bytes = Buffer.from("\xef\xbb\xbfnot \xff robots\r", "latin1");
  expect(await robots(answer(200, TEXT, bytes), { host: "other.example" })).toMatchObject({
    bytes,
    headers: { etag: '"1"' },
  });
  expect((await robots(answer(404), { host: "other.example" })).status).toBe(404);
});

test("the file is fetched whole, and served without the origin's validators", async () => {
  let asked = { headers: { range: "never asked" } };
  const site = (request, response) => {
    asked = request;
    response.writeHead(200, { ...TEXT, "content-encoding": "gzip" }).end(gzipSync(FILE));
  };
  const { status, text, headers } = await robots(site, {
    headers: { "if-none-match": '"1"', "if-modified-since": TEXT["last-modified"], range: "bytes=0-3" },
  });
  expect([status, text, headers.etag, headers["last-modified"]]).toEqual([
    200,
    `${FILE}\n${ADDED}`,
    undefined,
    undefined,
  ]);
  expect(Object.keys(asked.headers).filter((name) => /^if-|range/.test(name))).toEqual([]);
  expect(await robots(site, { method: "HEAD" })).toMatchObject({
    status: 200,
    text: "",
    headers: { "content-length": String(text.length) },
  });
});

test("a change to the site's file or to the policy shows at once", async () => {
  await robots(answer(200, TEXT, FILE));
  expect((await robots(answer(200, TEXT, FILE.replace("/a", "/b")))).text).toContain("Disallow: /b");
  await gate.save([{ crawlers: ["ccbot"], access: "disallow" }]);
  expect((await gate.send("/robots.txt")).text).toContain("CCBot");
});

test.each([
  [404, "Not found"],
  [403, FILE],
  [200, "<!doctype html><title>App</title>"],
  [204, ""],
])("%i with %j counts as no file", async (status, body) => {
  expect(await robots(answer(status, { "content-type": "text/html" }, body))).toMatchObject({
    status: 200,
    text: ADDED,
    headers: { "content-type": "text/plain; charset=utf-8" },
  });
});

test.each([429, 500, 503])("%i is passed on, since a permissive file would open the site", async (status) => {
  expect(await robots(answer(status, { "retry-after": "9" }, "busy"))).toMatchObject({
    status,
    text: "busy",
    headers: { "retry-after": "9" },
  });
});

test("a file in an encoding that cannot be read is passed on, and not taken for no file", async () => {
  const bytes = deflateSync(FILE);
  expect(
    await robots(answer(200, { ...TEXT, "content-encoding": "deflate" }, bytes), {
      headers: { "accept-encoding": "deflate" },
    }),
  ).toMatchObject({ bytes });
});

test("a connection that drops, before or during the file, is a 502", async () => {
  expect((await robots((request) => request.destroy())).status).toBe(502);
  const halfway = (request, response) =>
    response.writeHead(200, { "content-length": 999 }).write("User-agent: *\n", () => request.destroy());
  expect((await robots(halfway)).status).toBe(502);
});

test("redirects are followed, to other hosts too, without credentials", async () => {
  const seen = [];
  const handlers = {
    "/robots.txt": answer(301, { location: "/b" }),
    "/b": answer(302, { location: "https://cdn.example/c" }),
    "/c": answer(200, TEXT, FILE),
  };
  const site = (request, response) => {
    seen.push([request.headers.host, request.headers.cookie, request.headers.authorization]);
    siteOf(handlers)(request, response);
  };
  expect((await robots(site, { headers: { cookie: "a=1", authorization: "Basic x" } })).text).toBe(
    `${FILE}\n${ADDED}`,
  );
  expect(seen).toEqual([
    ["origin.example", "a=1", "Basic x"],
    ["origin.example", undefined, undefined],
    ["cdn.example", undefined, undefined],
  ]);
});

test("after five redirects there is no file", async () => {
  gate.outside.hits.clear();
  expect((await robots(answer(302, { location: "/robots.txt" }))).text).toBe(ADDED);
  expect(gate.outside.hits.get("origin.example")).toBe(6);
});

test("past 500 KiB the site's file is served whole and unchanged, and the owner is alerted", async () => {
  const large = `User-agent: *\n${"Disallow: /some/long/path\n".repeat(60_000)}`;
  expect((await robots(answer(200, TEXT, large))).text === large).toBe(true);
  expect((await gate.api("/alerts")).json.alerts).toMatchObject([{ code: "robots-too-large" }]);
});
