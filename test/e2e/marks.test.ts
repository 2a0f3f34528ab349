import { once } from "node:events";
import { brotliCompressSync, brotliDecompressSync, deflateSync, gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { answer, PERSON, REAL_APPLEBOT, responseTo, sharedGate } from "../support/gate.ts";

const gate = await sharedGate();
await gate.save([
  { types: ["pdf"], directives: ["noindex"] },
  { path: "/café menu/", directives: ["nofollow"] },
  { path: "/members/", paywalled: true },
  { path: "/members/free", paywalled: false },
  { header: { "X-Paywall": "1" }, paywalled: true },
]);

function through(site, path, options = REAL_APPLEBOT) {
  gate.outside.site = site;
  return gate.send(path, options);
}

describe("X-Robots-Tag", () => {
  test.each([
    ["/invoice.php?id=1", 200, { "content-type": "application/pdf" }, ["noindex"]],
    ["/REPORT.PDF", 200, { "content-type": "application/octet-stream" }, ["noindex"]],
    ["/a.pdf", 206, { "content-type": "application/pdf" }, ["noindex"]],
    ["/a.pdf", 206, { "content-type": "multipart/byteranges; boundary=x" }, ["noindex"]],
    ["/a.pdf", 304, {}, ["noindex"]],
    ["/a.pdf", 304, { "content-type": "text/html" }, ["noindex"]],
    ["/a.pdf", 302, { "content-type": "text/html", location: "/b" }, ["noindex"]],
    ["/missing.pdf", 404, { "content-type": "text/html" }, []],
    ["/caf%c3%a9%20menu/a", 200, {}, ["nofollow"]],
  ])("%s with %i and %j gets %j, whoever asks and by GET or HEAD", async (path, status, headers, tags) => {
    for (const client of [PERSON, REAL_APPLEBOT, { method: "HEAD" }])
      expect(await through(answer(status, headers), path, client)).toMatchObject({ status, tags });
  });
});

describe("paywall markup", () => {
  const MARKUP = /<script type="application\/ld\+json">\{[^<]*"isAccessibleForFree":false\}<\/script>/;
  const PAGE = "<!doctype html><html><head><title>A</title></head><body><p>text</p></body></html>";
  const HTML = { "content-type": "text/html", etag: '"1"', "last-modified": "Wed, 30 Jun 2021 00:00:00 GMT" };
  const FALLBACK = ["applebot: nosnippet"];
  const latin1 = (text) => Buffer.from(text, "latin1");

  test.each([
    ["an ordinary page", PAGE, {}],
    ["a page with no head", "<!DOCTYPE html><title>A</title><p>text", {}],
    ["a page with no head and no doctype", "<HTML><BODY>text</BODY></HTML>", {}],
    ["a page with two heads", "<html><head></head><head></head><body><svg><head/></svg></body>", {}],
    [
      "a page in Latin-1",
      PAGE.replace("A<", "caf\xe9<"),
      { "content-type": "text/html; charset=iso-8859-1" },
    ],
    ["a page whose bytes are not its charset", PAGE.replace("A<", "\x93\xff<"), {}],
    [
      "a page with JSON-LD in an encoding that only its meta tag names",
      PAGE.replace("<title>", '<script type="application/ld+json">{"name":"Caf\xe9"}</script><title>'),
      {},
    ],
    ["a page with a byte order mark", `\xef\xbb\xbf${PAGE}`, {}],
    ["a page with ambiguous markup in its body", PAGE.replace("<p>", "<select><xmp>"), {}],
    [
      "a page with a head of 300 KB",
      PAGE.replace("<title>", `<style>${"a{}".repeat(100_000)}</style><title>`),
      {},
    ],
    [
      "a page that marks only a part",
      PAGE.replace(
        "<title>",
        '<script type="application/ld+json">{"hasPart": {"isAccessibleForFree": false} }</script><title>',
      ),
      {},
    ],
  ])("goes once into %s, and every other byte stays", async (_, page, headers) => {
    const response = await through(
      answer(200, { ...HTML, ...headers, "content-length": page.length }, latin1(page)),
      "/members/a",
    );
    const text = response.bytes.toString("latin1");
    expect(text).toMatch(MARKUP);
    expect(text.replace(MARKUP, "")).toBe(page);
    expect([response.tags, response.headers.etag, response.headers["last-modified"]]).toEqual([
      [],
      undefined,
      undefined,
    ]);
  });

  test.each([
    ["gzip", gzipSync, gunzipSync],
    ["br", brotliCompressSync, brotliDecompressSync],
  ])("goes into a %s page", async (encoding, compress, decompress) => {
    const page = PAGE.replace("text", "text ".repeat(100_000));
    const { bytes } = await through(
      answer(200, { ...HTML, "content-encoding": encoding }, compress(page)),
      "/members/a",
      { headers: { "accept-encoding": encoding } },
    );
    expect(decompress(bytes).toString()).toMatch(MARKUP);
    expect(decompress(bytes).toString().replace(MARKUP, "")).toBe(page);
  });

  test.each([
    ["an unknown charset", 200, { "content-type": "text/html; charset=utf8mb4" }, latin1(PAGE)],
    ["UTF-16", 200, { "content-type": "text/html; charset=utf-16" }, Buffer.from(PAGE, "utf16le")],
    ["UTF-16 with no label", 200, {}, Buffer.from(`\uFEFF${PAGE}`, "utf16le")],
    ["deflate", 200, { "content-encoding": "deflate" }, deflateSync(PAGE)],
    ["a 206", 206, { "content-range": "bytes 0-39/80" }, latin1(PAGE.slice(0, 40))],
    ["ambiguous markup before its body", 200, {}, latin1("<html><select><xmp>a</xmp><body>text")],
    ["a fragment", 200, {}, latin1("<tr><td>a</td></tr>")],
    ["an empty page", 200, {}, latin1("")],
    ["an image", 200, { "content-type": "image/png" }, latin1(PAGE)],
  ])("gives way to a header for %s, which passes whole", async (_, status, headers, body) => {
    const response = await through(answer(status, { ...HTML, ...headers }, body), "/members/a", {
      headers: { "accept-encoding": "deflate" },
    });
    expect([response.status, response.tags, response.headers.etag, response.bytes.equals(body)]).toEqual([
      status,
      FALLBACK,
      '"1"',
      true,
    ]);
  });

  test("is not added to a page that has it, one that is free, or one outside the rule", async () => {
    const own = PAGE.replace(
      "<title>",
      '<script type="application/ld+json">{"@graph":[{"isAccessibleForFree":"False"}]}</script><title>',
    );
    expect(await through(answer(200, HTML, own), "/members/a")).toMatchObject({ text: own, tags: [] });
    for (const path of ["/members/free", "/about"])
      expect(await through(answer(200, HTML, PAGE), path)).toMatchObject({
        text: PAGE,
        tags: [],
        headers: { etag: '"1"' },
      });
  });

  test("follows the origin's own header", async () =>
    expect((await through(answer(200, { ...HTML, "x-paywall": "1" }, PAGE), "/about")).text).toMatch(MARKUP));

  test("HEAD gets the headers that GET does", async () => {
    const { tags, headers } = await through(answer(200, { ...HTML, "content-length": 80 }), "/members/a", {
      method: "HEAD",
    });
    expect([tags, headers.etag, headers["content-length"]]).toEqual([[], undefined, undefined]);
  });

  test("a validator from before the rule does not hide it behind a 304, and other files keep their 304", async () => {
    const site = (request, response) =>
      answer(request.headers["if-none-match"] ? 304 : 200, HTML, PAGE)(request, response);
    const status = async (path, client) =>
      (await through(site, path, { ...client, headers: { "if-none-match": '"1"' } })).status;
    expect([await status("/members/a", PERSON), await status("/about", REAL_APPLEBOT)]).toEqual([200, 200]);
    expect([
      await status("/members/a.css", REAL_APPLEBOT),
      await status("/about", PERSON),
      await status("/members/free", PERSON),
    ]).toEqual([304, 304, 304]);
  });

  test("a streamed fragment is not held back in wait for a head", async () => {
    gate.outside.site = (_, response) => response.writeHead(200, HTML).write("<li>first</li>");
    const response = await responseTo(gate.begin("/members/a").end());
    expect(String(await once(response, "data"))).toBe("<li>first</li>");
    response.destroy();
  });

  test("the page streams on once its head is through, however the origin cuts it up", async () => {
    const { promise: mayFinish, resolve } = Promise.withResolvers();
    gate.outside.site = async (_, response) => {
      response.writeHead(200, HTML);
      for (const piece of ["<html><he", "ad></he", "ad>"])
        await new Promise((written) => response.write(piece, () => setTimeout(written, 10)));
      await mayFinish;
      response.end("<body>");
    };
    const response = await responseTo(gate.begin("/members/a").end());
    expect(String(await once(response, "data"))).toMatch(MARKUP);
    resolve();
    await once(response, "end");
  });
});
