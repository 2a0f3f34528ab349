import { describe, expect, test } from "vitest";
import { withPaywallMarkup } from "../../src/gate/paywall/markup.ts";
import { PAGES_WITH_END_OF_HEAD } from "../support/pages.ts";

const MARKUP =
  /<script type="application\/ld\+json">\{"@context[^<]*"isAccessibleForFree":false\}<\/script>/g;

/** What comes out for a body sent in these chunks, with `|` for the markup. */
async function marked(chunks, contentType = "text/html") {
  const body = ReadableStream.from(
    chunks.map((chunk) => Uint8Array.from(chunk, (byte) => byte.charCodeAt(0))),
  );
  const { response, hasMarkup } = await withPaywallMarkup(
    new Response(body, { headers: { "content-type": contentType } }),
  );
  const text = Array.from(await response.bytes(), (byte) => String.fromCharCode(byte)).join("");
  return { text: text.replace(MARKUP, "|"), hasMarkup };
}

/** Whole, a byte at a time, and in two at every place. */
const cuts = (text) => [
  [text],
  [...text],
  ...Array.from(text, (_, at) => [text.slice(0, at), text.slice(at)]),
];

describe("however the origin cuts a body into chunks", () => {
  test.each(PAGES_WITH_END_OF_HEAD)("the markup goes last in the head, with %s", async (_, text) => {
    for (const chunks of cuts(text.replace("|", "")))
      expect(await marked(chunks), chunks[0]).toEqual({ text, hasMarkup: true });
  });

  test.each([
    "",
    "text",
    "<",
    "<!-- a --><li>a</li>",
    "<title>A</title><div>a</div>",
    "<script>a()</script><p>a",
    "<header>a</header>",
    '{"html":"<html><head></head>"}',
  ])("%j is no page, and passes as it is", async (text) => {
    for (const chunks of cuts(text)) expect(await marked(chunks)).toEqual({ text, hasMarkup: false });
  });

  test.each([
    [
      "has the markup",
      `<script id=a TYPE='application/ld+json'>{"isAccessibleForFree":false}</script></head>`,
    ],
    ["ends inside a script", "<script>a("],
    ["ends inside a comment", "<!-- a"],
    ["ends inside a tag", '<meta name="a'],
  ])("nothing is added to a head that %s", async (_, head) => {
    const text = `<html><head>${head}`;
    for (const chunks of cuts(text)) expect((await marked(chunks)).text).toBe(text);
  });

  test.each([
    '<!-- <script type="application/ld+json">{"isAccessibleForFree":false}</script> -->',
    '<script type="application/json">{"isAccessibleForFree":false}</script>',
    '<script type="application/ld+json">{"isAccessibleForFree":false</script>',
  ])("%s does not count as markup", async (head) =>
    expect((await marked([`<html><head>${head}</head>`])).text).toBe(`<html><head>${head}|</head>`),
  );
});

test("only the head is read, so a page with its own markup in the body says the same twice", async () => {
  const body = '<body><script type="application/ld+json">{"isAccessibleForFree":false}</script>';
  expect((await marked([`<html><head></head>${body}`])).text).toBe(`<html><head>|</head>${body}`);
});

test("the end of a long head is found at any distance from the start of its chunk", async () => {
  for (let length = 16_340; length < 16_390; length++) {
    const head = `<html><head><style>${"a".repeat(length)}</style>`;
    expect((await marked([`${head}</head><body>text`])).text).toBe(`${head}|</head><body>text`);
  }
});

test("a head of endless elements is left as it is, for the header to speak for", async () => {
  const text = `<html><head>${"<link>".repeat(5000)}</head>`;
  expect(await marked([text])).toEqual({ text, hasMarkup: false });
});

test.each([
  ["windows-1251", true],
  ['"Shift_JIS"', true],
  ["gb2312", true],
  ["UTF-16BE", false],
  ["utf8mb4", false],
])("whether charset=%s takes the markup is %s", async (charset, hasMarkup) =>
  expect(await marked(["<html><body>"], `text/html; charset=${charset}`)).toEqual({
    text: hasMarkup ? "<html>|<body>" : "<html><body>",
    hasMarkup,
  }),
);
