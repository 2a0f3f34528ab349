import { once } from "node:events";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import {
  brotliCompressSync,
  brotliDecompressSync,
  constants,
  createBrotliCompress,
  createGzip,
  deflateSync,
  gunzipSync,
  gzipSync,
} from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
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
    ["a page with ambiguous markup before its body", "<html><select><xmp>a</xmp><body>text", {}],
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
    expect(response.tags).toEqual([]);
  });

  test.each([
    ["gzip", gzipSync, gunzipSync],
    ["br", brotliCompressSync, brotliDecompressSync],
  ])("goes into a %s page", async (encoding, compress, decompress) => {
    const page = PAGE.replace("text", "text ".repeat(100_000));
    const body = compress(page);
    const { bytes } = await through(
      answer(200, { ...HTML, "content-encoding": encoding, "content-length": body.length }, body),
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
      expect(await through(answer(200, HTML, PAGE), path, PERSON)).toMatchObject({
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
    expect([tags, headers.etag, headers["content-length"]]).toEqual([[], '"1"', undefined]);
  });

  test("a marked page has none of the origin's digests", async () => {
    const digests = {
      "content-digest": "sha-256=:a:",
      "repr-digest": "sha-256=:a:",
      digest: "a",
      "content-md5": "a",
    };
    const { headers } = await through(answer(200, { ...HTML, ...digests }, PAGE), "/members/a");
    expect(Object.keys(digests).filter((name) => name in headers)).toEqual([]);
  });

  test.each([
    ["/members/a", HTML, 200],
    ["/members/node.js", HTML, 200],
    ["/about", { ...HTML, "x-paywall": "1" }, 200],
    ["/about", HTML, 206],
    ["/members/film", { "content-type": "video/mp4" }, 206],
  ])("a Range of %s with %j is answered %i", async (path, headers, status) => {
    const site = (request, response) =>
      request.headers.range
        ? response.writeHead(206, { ...headers, "content-range": "bytes 40-79/80" }).end(PAGE.slice(40))
        : response.writeHead(200, headers).end(PAGE);
    for (const cold of [undefined, {}]) {
      await gate.published(1);
      await gate.rig({ cold });
      const response = await through(site, path, { ...PERSON, headers: { range: "bytes=40-" } });
      expect([response.status, MARKUP.test(response.text)]).toEqual([status, status === 200]);
    }
  });

  describe.each([
    ["a template of 2 MB", `<template>${"<p class=a>text</p>".repeat(110_000)}</template>`],
    [
      "forty large JSON-LD scripts",
      `<script type="application/ld+json">["${"a".repeat(50_000)}"]</script>`.repeat(40),
    ],
    ["one tag with endless attributes", `<meta ${"a=b ".repeat(100_000)}>`],
  ])("a head with %s", (_, head) => {
    const page = PAGE.replace("</head>", `${head}</head>`);

    test("gets the header in place of the markup, and passes whole", async () => {
      const response = await through(
        answer(200, { ...HTML, "content-length": page.length }, page),
        "/members/a",
      );
      expect([response.tags, response.text === page]).toEqual([FALLBACK, true]);
    });

    test("is followed by the markup if the response had already begun", async () => {
      const { promise: origin, resolve } = Promise.withResolvers();
      gate.outside.site = (_, response) =>
        response.writeHead(200, HTML).write(page.slice(0, 30), () => resolve(response));
      const client = await responseTo(gate.begin("/members/a").end());
      (await origin).end(page.slice(30));
      const text = String(await buffer(client));
      expect([text.startsWith(page), text.slice(page.length)]).toEqual([true, expect.stringMatching(MARKUP)]);
    });
  });

  test("a streamed fragment is not held back in wait for a head", async () => {
    gate.outside.site = (_, response) => response.writeHead(200, HTML).write("<li>first</li>");
    const response = await responseTo(gate.begin("/members/a").end());
    expect(String(await once(response, "data"))).toBe("<li>first</li>");
    response.destroy();
  });

  /** Each piece is sent only once the client has all that came before, so one byte held back stalls the test. */
  test.each([
    ["identity", () => new PassThrough()],
    ["gzip", () => createGzip({ flush: constants.Z_SYNC_FLUSH })],
    ["br", () => createBrotliCompress({ flush: constants.BROTLI_OPERATION_FLUSH })],
  ])("a page streamed as %s flows as the origin sends it", async (encoding, createEncoder) => {
    const pieces = ["<!doctype html>", "<html><head><title>A", "</title><script>a(", ")</script>\n"];
    const [endOfHead, ...body] = ["</head><body>", "<p>one", "<p>two"];
    const origin = createEncoder();
    gate.outside.site = (_, response) =>
      origin.pipe(response.writeHead(200, { ...HTML, "content-encoding": encoding }));
    const request = gate.begin("/members/a", { headers: { "accept-encoding": encoding } }).end();
    let [sent, received] = ["", ""];
    const ended = responseTo(request).then((response) =>
      once(
        response.on("data", (chunk) => {
          received += chunk;
        }),
        "end",
      ),
    );
    for (const piece of [...pieces, endOfHead, ...body]) {
      origin.write(piece);
      sent += piece;
      await expect.poll(() => received.replace(MARKUP, ""), { interval: 5 }).toBe(sent);
    }
    origin.end();
    await ended;
    expect(received.split(MARKUP)).toEqual([pieces.join(""), endOfHead + body.join("")]);
  });

  describe.each([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
  ])("%s that is cut short never passes for a whole page", (encoding, compress) => {
    const text = Array.from({ length: 20_000 }, (_, n) => n).join(" ");
    test.each([
      ["its head", PAGE.replace("A", text)],
      ["its body", PAGE.replace("text", text)],
      ["a fragment", `<li>${text}</li>`],
    ])("in %s", async (_, page) => {
      const body = compress(page).subarray(0, -2000);
      for (const length of [{}, { "content-length": body.length }]) {
        const outcome = await through(
          answer(200, { ...HTML, ...length, "content-encoding": encoding }, body),
          "/members/a",
          { headers: { "accept-encoding": encoding } },
        ).then(
          ({ status }) => status,
          () => "aborted",
        );
        expect([502, "aborted"]).toContain(outcome);
      }
    });
  });

  test("a body that is labelled gzip and is not gives 502, not an empty page", async () => {
    const site = answer(200, { ...HTML, "content-encoding": "gzip" }, PAGE);
    expect((await through(site, "/members/a", { headers: { "accept-encoding": "gzip" } })).status).toBe(502);
  });

  describe.each([
    ["head", "<html><head><title>A"],
    ["body", "<html><head></head><body>text"],
  ])("in the middle of the %s", (_, start) => {
    async function begun() {
      const { promise: origin, resolve } = Promise.withResolvers();
      gate.outside.site = (_, response) =>
        response.writeHead(200, HTML).write(start, () => resolve(response));
      return { client: await responseTo(gate.begin("/members/a").end()), origin: await origin };
    }

    test("an origin that breaks off does not pass for a whole page", async () => {
      const { client, origin } = await begun();
      origin.destroy();
      await expect(buffer(client)).rejects.toThrow("aborted");
    });

    test("a client that leaves frees the origin", async () => {
      const { client, origin } = await begun();
      client.destroy();
      const writing = setInterval(() => origin.write("more"), 5);
      onTestFinished(() => clearInterval(writing));
      await expect.poll(() => origin.closed).toBe(true);
    });
  });
});
