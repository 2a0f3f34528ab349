import { describe, expect, test } from "vitest";
import { answer, BROWSER, GOOGLEBOT, STRANGER, sharedGate } from "../support/gate.ts";
import { inspectPage } from "../support/inspect.ts";

// One test for each thing that Apple or Google tells site owners, and that crawlgate acts on.

const gate = await sharedGate();
const inspect = (scene) => inspectPage(gate, scene);
const verdict = async (ua, ip) => (await gate.api(`/verify?${new URLSearchParams({ ua, ip })}`)).json.verdict;
const lintCodes = async (scene) => {
  await inspect(scene);
  return (await gate.api("/lint")).json.findings.map(({ code }) => code);
};
const jsonLd = (value) => `<script type="application/ld+json">${JSON.stringify(value)}</script>`;

describe("Applebot", () => {
  test("search is controlled by robots.txt for Applebot, and by noindex", async () => {
    expect((await inspect({ robots: "User-agent: Applebot\nDisallow: /" })).denied("applebot")).toContain(
      "crawl",
    );
    expect((await inspect({ head: '<meta name="robots" content="noindex">' })).denied("applebot")).toContain(
      "index",
    );
  });

  test("training is controlled by Applebot-Extended, and refusing it leaves a page in search", async () => {
    expect(
      (await inspect({ rules: [{ crawlers: ["applebot"], aiTraining: false }] })).denied("applebot"),
    ).toEqual(["train"]);
    expect((await gate.send("/robots.txt")).text).toBe(
      "# Added by crawlgate\nUser-agent: Applebot-Extended\nDisallow: /\n",
    );
  });

  test("Applebot-Extended never crawls", async () =>
    expect(await verdict("Applebot-Extended/1.0", STRANGER)).toBe("spoofed"));

  test("nosnippet keeps a page out of AI answers, and leaves it in search", async () => {
    const { denied, headers } = await inspect({ rules: [{ crawlers: ["applebot"], aiAnswers: false }] });
    expect([headers, denied("applebot"), denied("googlebot")]).toEqual([
      ["applebot: nosnippet"],
      ["snippet", "aiAnswers"],
      [],
    ]);
  });

  test("page-level isAccessibleForFree: false keeps a page out of AI answers, and leaves it in search", async () => {
    expect(
      (await inspect({ head: jsonLd({ isAccessibleForFree: false }) })).row("applebot").aiAnswers,
    ).toMatchObject({ may: "no", cause: { source: "json-ld" } });
    expect((await inspect({ rules: [{ paywalled: true }] })).denied("applebot")).toEqual(["aiAnswers"]);
  });

  test("hasPart is not read", async () => {
    const { denied, codes } = await inspect({ head: jsonLd({ hasPart: [{ isAccessibleForFree: false }] }) });
    expect([denied("applebot"), codes]).toEqual([[], ["paywall-part-only"]]);
  });

  test("it is recognised by a name under applebot.apple.com that resolves back, or by its feed", async () => {
    expect([
      await verdict("Applebot/0.1", "17.58.101.179"),
      await verdict("Applebot/0.1", "17.166.20.1"),
    ]).toEqual(["verified", "verified"]);
  });

  test("it comes from 17.0.0.0/8, so no address there is called a fake", async () =>
    expect(await verdict("Applebot/0.1", "17.255.255.255")).toBe("unverified"));

  test.each([
    " (Applebot/0.1; +http://www.apple.com/go/applebot)",
    " (Applebot/0.1)",
    "(Applebot/0.1;+http://www.apple.com/go/applebot)",
  ])("its user agent is Safari's, ending in %j", async (end) =>
    expect(await verdict(BROWSER + end, STRANGER)).toBe("spoofed"),
  );

  test("iTMS ignores robots.txt, and may come from Applebot's hosts or not", async () => {
    expect((await inspect({ robots: "User-agent: *\nDisallow: /" })).row("itms").crawl.may).toBe("yes");
    expect([await verdict("iTMS", "17.58.101.179"), await verdict("iTMS", STRANGER)]).toEqual([
      "verified",
      "unverified",
    ]);
  });

  test("with no group of its own it follows Googlebot's", async () => {
    expect(
      (await inspect({ robots: "User-agent: Googlebot\nDisallow: /page" })).row("applebot").crawl,
    ).toMatchObject({ may: "no", cause: { text: expect.stringContaining("the googlebot group") } });
    expect(
      (await inspect({ rules: [{ crawlers: ["googlebot"], access: "disallow" }] })).denied("applebot"),
    ).toEqual([]);
  });

  test("it ignores Crawl-delay", async () =>
    expect(await lintCodes({ robots: "User-agent: Applebot\nCrawl-delay: 5\nDisallow: /a" })).toEqual([
      "crawl-delay-ignored",
    ]));

  test("Apple's example reads * on top of its own group, and the RFC does not", async () => {
    const robots = "User-agent: Applebot\nDisallow: /private/\n\nUser-agent: *\nDisallow: /not-allowed/";
    const { row, codes } = await inspect({ robots, path: "/not-allowed/a" });
    expect([row("applebot").crawl.may, codes]).toEqual(["yes", ["wildcard-group-reading"]]);
    expect((await inspect({ robots, path: "/private/a" })).codes).toEqual([]);
  });

  test("it renders pages, so their CSS, scripts and XHR must stay open", async () => {
    const head =
      '<link rel="stylesheet" href="/static/a.css"><script src="static/b.js"></script><script src="//cdn.example/static/c.js"></script>';
    expect(
      (await inspect({ head, robots: "User-agent: *\nDisallow: /static/\nDisallow: /wp-admin/" })).codes,
    ).toEqual(["resource-disallowed", "resource-disallowed", "xhr-disallowed"]);
  });

  test.each([
    ['<meta name="robots" content="nosnippet, nofollow">', ["snippet", "follow", "aiAnswers"]],
    [
      '<meta name="applebot" content="nosnippet"><meta name="applebot" content="nofollow">',
      ["snippet", "follow", "aiAnswers"],
    ],
    ['<meta name="robots" content="none">', ["index", "snippet", "follow", "aiAnswers"]],
    ['<meta name="robots" content="all"><meta name="googlebot" content="noindex">', []],
  ])("its directives come as a list or repeated: %s", async (head, uses) =>
    expect((await inspect({ head })).denied("applebot")).toEqual(uses),
  );

  test("X-Robots-Tag: applebot: nosnippet is the only way for PDFs and images", async () => {
    await gate.save([{ paywalled: true }]);
    for (const type of ["application/pdf", "image/png"]) {
      gate.outside.site = answer(200, { "content-type": type });
      expect((await gate.send("/file")).tags).toEqual(["applebot: nosnippet"]);
    }
  });

  test("Apple's samples hold curly quotes, which people paste", async () => {
    const { denied, codes } = await inspect({ head: "<meta name=“robots” content=“noindex”>" });
    expect([denied("applebot"), codes]).toEqual([[], ["curly-quotes"]]);
  });
});

describe("Googlebot", () => {
  test("Smartphone and Desktop share one token", async () => {
    await gate.save([{ crawlers: ["googlebot"], access: "block" }]);
    const phone =
      "Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) Chrome/140.0.0.0 Mobile Safari/537.36 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
    for (const ua of [phone, GOOGLEBOT])
      expect(await gate.send("/", { ua, ip: "66.249.66.1" })).toMatchObject({
        status: 403,
        text: expect.stringContaining("does not admit Googlebot"),
      });
  });

  test("its user agent is often forged, and is verified by reverse DNS or the ranges before blocking", async () => {
    gate.outside.name("192.0.2.200", "crawl-192-0-2-200.googlebot.com");
    expect(
      await Promise.all(["66.249.66.1", "192.0.2.200", STRANGER].map((ip) => verdict(GOOGLEBOT, ip))),
    ).toEqual(["verified", "verified", "spoofed"]);
  });

  test("a disallowed URL can still be listed, and its noindex is never seen", async () => {
    const scene = {
      rules: [{ path: "/page", directives: ["noindex"] }],
      robots: "User-agent: *\nDisallow: /page",
    };
    expect((await inspect(scene)).row("googlebot").index).toMatchObject({ may: "maybe", cause: { line: 2 } });
    expect(await lintCodes(scene)).toEqual(["noindex-hidden"]);
  });

  test("only a password keeps a page from everyone", async () => {
    const body = JSON.stringify({
      version: 1,
      rules: [{ host: "staging.example", directives: ["noindex"] }],
    });
    expect((await gate.api("/preview", { method: "POST", body })).json.consequences).toEqual([
      expect.stringContaining("only a password"),
    ]);
  });

  test("it reads 2 MB of a file, and 64 MB of a PDF", async () => {
    const MB = 1024 * 1024;
    const codes = async (type, size) =>
      (
        await inspect({
          headers: { "content-type": type, "content-length": size },
          body: Buffer.alloc(size, " "),
        })
      ).codes;
    expect([await codes("text/html", 2 * MB), await codes("text/html", 2 * MB + 1)]).toEqual([
      [],
      ["too-large"],
    ]);
    expect([await codes("application/pdf", 3 * MB), await codes("application/pdf", 64 * MB + 1)]).toEqual([
      [],
      ["too-large"],
    ]);
  });
});
