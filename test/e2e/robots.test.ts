import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { beforeEach, describe, expect, test } from "vitest";
import { DAY } from "../../src/core/time.ts";
import { answer, REAL_GOOGLEBOT, sharedGate, siteOf } from "../support/gate.ts";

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

test("the site's other headers stay, line for line, and those that describe its own bytes go", async () => {
  const kept = {
    "strict-transport-security": "max-age=600",
    "access-control-allow-origin": "*",
    "cache-control": "max-age=60",
  };
  const sent = {
    ...TEXT,
    ...kept,
    "x-robots-tag": ["googlebot: nofollow", "noindex"],
    "content-digest": "sha-256=:x:",
  };
  const { text, headers, tags } = await robots(answer(200, sent, FILE));
  expect([text, tags, headers["content-digest"]]).toEqual([
    `${FILE}\n${ADDED}`,
    sent["x-robots-tag"],
    undefined,
  ]);
  expect(headers).toMatchObject(kept);

  const { headers: ofMissing } = await robots(answer(404, kept));
  expect([ofMissing["strict-transport-security"], ofMissing["cache-control"]]).toEqual([
    "max-age=600",
    undefined,
  ]);
});

test.each([
  [{ "content-length": "0" }, ""],
  [{ "content-length": "2" }, "{}"],
  [{ "transfer-encoding": "chunked" }, ""],
])("a GET with %j is merged", async (headers, body) => {
  expect((await robots(answer(200, TEXT, FILE), { headers, body })).text).toBe(`${FILE}\n${ADDED}`);
});

test.each([
  ["identity", FILE],
  ["none", FILE],
  ["UTF-8", FILE],
  ["gzip", gzipSync(FILE)],
  ["br", brotliCompressSync(FILE)],
])("Content-Encoding: %s keeps the site's lines", async (encoding, body) => {
  expect(await robots(answer(200, { ...TEXT, "content-encoding": encoding }, body))).toMatchObject({
    status: 200,
    text: `${FILE}\n${ADDED}`,
  });
});

test("it is asked for without compression", async () => {
  const site = (request, response) =>
    request.headers["accept-encoding"] === "identity"
      ? answer(200, TEXT, FILE)(request, response)
      : answer(200, { ...TEXT, "content-encoding": "deflate" }, deflateSync(FILE))(request, response);
  expect((await robots(site, { headers: { "accept-encoding": "deflate" } })).text).toBe(`${FILE}\n${ADDED}`);
});

test.each([
  [
    "is cut at a line's end",
    "gzip",
    gzipSync(`${FILE}Disallow: /b\n`, { level: 0 }).subarray(0, -21),
    502,
    "broke off",
  ],
  ["is compressed in another way", "deflate", deflateSync(FILE), 200, 'as "deflate"'],
])(
  "a file that %s is not merged, and an alert says why until that is mended",
  async (_, encoding, body, status, why) => {
    const alerts = async () =>
      (await gate.api("/alerts", { host: "admin.example" })).json.alerts.filter(
        ({ code }) => code === "robots-unmerged",
      );
    const response = await robots(
      answer(200, { ...TEXT, "content-encoding": encoding }, body),
      REAL_GOOGLEBOT,
    );
    expect([response.status, response.text.includes(ADDED)]).toEqual([status, false]);
    expect(await alerts()).toMatchObject([
      { subject: "site.example", message: expect.stringContaining(why) },
    ]);
    await robots(answer(200, TEXT, FILE), REAL_GOOGLEBOT);
    expect(await alerts()).toEqual([]);
  },
);

test("compressed data that is cut short or unreadable is never taken for the whole file, or for none", async () => {
  const cut = gzipSync(FILE, { level: 0 }).subarray(0, -12);
  expect((await robots(answer(200, { ...TEXT, "content-encoding": "gzip" }, cut))).status).toBe(502);
  const bytes = brotliCompressSync(FILE);
  expect(await robots(answer(200, { ...TEXT, "content-encoding": "BR" }, bytes))).toMatchObject({ bytes });
});

describe("a redirect to another host", () => {
  const redirect = answer(
    301,
    { location: "https://cdn.example/r", "strict-transport-security": "max-age=1" },
    "Moved",
  );
  const through = (other) => robots(siteOf({ "/robots.txt": redirect, "/r": other }), REAL_GOOGLEBOT);

  test("is followed under crawlgate's own name, and brings none of that host's headers", async () => {
    let userAgent = "";
    const { text, headers } = await through((request, response) => {
      userAgent = request.headers["user-agent"];
      answer(
        200,
        { ...TEXT, "set-cookie": "a=1", "strict-transport-security": "max-age=9" },
        FILE,
      )(request, response);
    });
    expect(userAgent).toMatch(/^crawlgate\/\d/);
    expect([text, headers["set-cookie"], headers.location, headers["strict-transport-security"]]).toEqual([
      `${FILE}\n${ADDED}`,
      undefined,
      undefined,
      "max-age=1",
    ]);
  });

  test("is passed on if the site's own www refuses", async () => {
    const toWww = answer(301, { location: "https://www.site.example/r" }, "Moved");
    const site = siteOf({ "/robots.txt": toWww, "/r": answer(403) });
    expect(await robots(site, REAL_GOOGLEBOT)).toMatchObject({ status: 301, text: "Moved" });
  });

  test.each([202, 401, 403, 429, 503])("is passed on if that host answers %i", async (status) => {
    expect(await through(answer(status))).toMatchObject({
      status: 301,
      text: "Moved",
      headers: { location: "https://cdn.example/r" },
    });
  });

  test("that ends in 404 is no file", async () => {
    expect(await through(answer(404))).toMatchObject({ status: 200, text: ADDED });
  });
});

test("a Crawl-delay goes when its rate limit ends, though neither the policy nor the site's file changes", async () => {
  const until = new Date(Date.now() + 2 * DAY).toISOString().replace(/\.\d+/, "");
  await gate.save([{ crawlers: ["bingbot"], rateLimit: { perMinute: 6, until } }]);
  expect((await robots(answer(200, TEXT, FILE))).text).toContain(
    "User-agent: bingbot\nDisallow: /a\nCrawl-delay: 10\n",
  );
  await gate.rig({ advance: 2 * DAY });
  expect((await gate.send("/robots.txt")).text).toBe(FILE);
});

test("where the whole policy does not fit, the AI opt-out is still served, and the owner is alerted", async () => {
  await gate.save([{ aiTraining: false }, { path: "/x", crawlers: ["bingbot"], access: "disallow" }]);
  const large = `User-agent: *\n${Array.from({ length: 14_000 }, (_, n) => `Disallow: /page-${n}\n`).join("")}`;
  const added = (await robots(answer(200, TEXT, large))).text.slice(large.length);
  expect(added).toMatch(/User-agent: GPTBot\n(User-agent: .*\n)*Disallow: \/\n$/);
  expect((await gate.api("/alerts")).json.alerts).toContainEqual(
    expect.objectContaining({ code: "robots-too-large" }),
  );
});

test("after five redirects there is no file", async () => {
  gate.outside.hits.clear();
  expect((await robots(answer(302, { location: "/robots.txt" }))).text).toBe(ADDED);
  expect(gate.outside.hits.get("origin.example")).toBe(6);
});

test("past 500 KiB the site's file is served whole and unchanged, and the owner is alerted", async () => {
  const large = `User-agent: *\n${"Disallow: /some/long/path\n".repeat(60_000)}`;
  expect((await robots(answer(200, TEXT, large))).text === large).toBe(true);
  expect((await gate.api("/alerts")).json.alerts[0].code).toBe("robots-too-large");
});
