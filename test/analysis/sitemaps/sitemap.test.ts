import { describe, expect, test } from "vitest";
import { readSitemap } from "../../../src/analysis/sitemaps/sitemap.ts";
import { sitemapsIn } from "../../../src/analysis/sitemaps/walk.ts";

const A = "https://example.com/a";
const B = "https://example.com/b?x=1&y=%C3%A9";
const B_XML = "https://example.com/b?x=1&amp;y=é";
const encode = (text) => new TextEncoder().encode(text);
async function read(body) {
  const [urls, images] = [new Set(), new Set()];
  const rest = await readSitemap(new Response(body), ({ href }, isImage) =>
    (isImage ? images : urls).add(href),
  );
  return { urls: [...urls], images: [...images], ...rest };
}
const urlset = (inside) =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n${inside}\n</urlset>`;
const entry = (url) => `<url><loc>${url}</loc></url>`;
const PLAIN = urlset(entry(A) + entry(B_XML));
const gzip = (body) => new Response(body).body.pipeThrough(new CompressionStream("gzip"));

/** A body that sends `opening` and then repeats `piece` for ever. */
function endless(opening, piece) {
  const bytes = encode(piece);
  return new ReadableStream({
    start: (controller) => controller.enqueue(encode(opening)),
    pull: (controller) => controller.enqueue(bytes.slice()),
  });
}

describe("a sitemap's formats", () => {
  test.each(
    Object.entries({
      urlset: PLAIN,
      "a byte order mark and blank lines first": `\uFEFF\r\n\r\n  ${PLAIN}`,
      "CDATA, spaces, fragments and repeats": urlset(
        entry(`\n  ${A}#top\n`) + entry(`<![CDATA[${B}]]>`) + entry(A),
      ),
      "a prefix": `<s:urlset xmlns:s="x"><s:url><s:loc>${A}</s:loc></s:url><s:url><s:loc>${B_XML}</s:loc></s:url></s:urlset>`,
      RSS: `<rss><channel><link>https://example.com/</link><item><link>${A}</link><atom:link href="x"/></item><item><link>${B_XML}</link></item></channel></rss>`,
      "RSS with a guid": `<rss><channel><item><guid>${A}</guid></item><item><guid>${A}?p=2</guid><link>${B_XML}</link></item></channel></rss>`,
      "RSS 1.0": `<rdf:RDF><item><link>${A}</link></item><item><link>${B_XML}</link></item></rdf:RDF>`,
      Atom: `<feed><link href="https://example.com/"/><entry><link href="${A}"/><link rel="edit" href="${A}/edit"/></entry><entry><link rel="alternate" href="${B_XML}"/></entry></feed>`,
      text: `${A}\r\n\r\n ${B}`,
      "a spreadsheet's cells": `"${A}"\t2026-01-01\r${B}\t\r`,
    }),
  )("%s", async (_, body) => {
    const expected = { urls: [A, B], images: [], sitemaps: [], skipped: 0 };
    const byteByByte = ReadableStream.from([...encode(body)].map((byte) => Uint8Array.of(byte)));
    for (const form of [body, gzip(body), byteByByte]) expect(await read(form)).toEqual(expected);
  });

  test("images and an index's sitemaps are kept apart from pages", async () => {
    const image = "<image:image><image:loc>https://cdn.example/i.png</image:loc></image:image>";
    expect(await read(urlset(`<url>${image}<loc>${A}</loc></url>`))).toMatchObject({
      urls: [A],
      images: ["https://cdn.example/i.png"],
    });
    expect(await read(`<sitemapindex><sitemap><loc>${A}</loc></sitemap></sitemapindex>`)).toMatchObject({
      urls: [],
      sitemaps: [A],
    });
  });

  test("entries that are not whole web URLs are listed as skipped", async () => {
    expect(await read(`URL\n/relative\nftp://example.com/f\n${A}`)).toMatchObject({
      urls: [A],
      skipped: 3,
      firstSkipped: '"URL"',
    });
  });

  test.each([
    `<sitemapindex><sitemap><lastmod>2026-01-01</lastmod></sitemap><sitemap><loc>${A}</loc></sitemap></sitemapindex>`,
    urlset(`<url><loc/></url>${entry(A)}`),
    `<rss><channel><item><guid isPermaLink="false">${B_XML}</guid></item><item><link>${A}</link></item></channel></rss>`,
  ])("an entry with no URL is counted: %s", async (body) =>
    expect(await read(body)).toMatchObject({ skipped: 1, firstSkipped: "an entry with no URL at all" }),
  );
});

describe("a file that cannot be used", () => {
  test.each([
    ["", /is empty/],
    ["<!doctype html><p>Not found", /HTML page/],
    ["<!-- cached --><html></html>", /HTML page/],
    ["<Error><Code>AccessDenied</Code></Error>", /first element is "error"/],
    [`\n\n${urlset(`<url><loc>${A}</url>`)}`, /not valid XML, at line 5: unexpected close tag/],
    [PLAIN.slice(0, -10), /not valid XML.*unclosed tag/],
    [urlset(entry(B)), /must be written &amp;/],
    [`<!DOCTYPE urlset [<!ENTITY a "aaaa">]><urlset>${entry("&a;")}</urlset>`, /undefined entity/],
    [`<urlset>${"<a>".repeat(200)}`, /nested more than 100 deep/],
    [`URL,Last crawled\n${A},2026-01-01`, /Keep only the column of URLs/],
    ['{"error":1}', /no whole URL/],
    [Uint8Array.of(...encode(A), 0xe9), /no whole URL.*UTF-8/],
    [Uint8Array.of(0x1f, 0x8b, 1, 2, 3, 4, 5, 6, 7, 8, 9), /gzip data is damaged/],
  ])("case %# is refused with its reason", (body, message) => expect(read(body)).rejects.toThrow(message));

  test("an error page is not read", () =>
    expect(readSitemap(new Response(PLAIN, { status: 404 }))).rejects.toThrow(/answered 404/));

  test("50,000 URLs are read, and an endless list is refused", async () => {
    const lines = Array.from({ length: 50_000 }, (_, index) => `${A}/${index}\n`).join("");
    expect((await read(lines)).urls).toHaveLength(50_000);
    await expect(read(endless(lines, `${A}\n`))).rejects.toThrow(/more than 50,000 URLs/);
  });

  test("a gzip bomb is refused at 50 MB", () =>
    expect(read(gzip(`<urlset>${" ".repeat(51 << 20)}`))).rejects.toThrow(/over 50 MB/));
});

test("robots.txt names its sitemaps anywhere, in any case", () => {
  const file = `\uFEFFSitemap: ${A} # main\r\nUser-agent: *\n# Sitemap: ${A}/old\n sitemap : ${B}\nSitemap: /c.xml\nSITEMAP:${A}\nSitemap: https://example.com/crawlgate-sitemap.xml`;
  expect(sitemapsIn(encode(file))).toEqual([A, B]);
});
