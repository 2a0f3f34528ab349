import { describe, expect, test } from "vitest";
import { differenceOf, formatChanges } from "../../src/analysis/changes/difference.ts";
import { lint } from "../../src/analysis/lint/lint.ts";
import { validatePolicy } from "../../src/core/policy/input/validate.ts";
import { dashboardOf } from "../support/forms.ts";
import { answer, PERSON, REAL_APPLEBOT, sharedGate } from "../support/gate.ts";
import { compile } from "../support/policy.ts";

/** It answers with the status and the `Link` that the request asks for, and its 304 is bare. */
function site({ headers }, response) {
  if (headers["if-none-match"] === '"1"') return response.writeHead(304).end();
  const link = headers["x-link"] && { link: headers["x-link"] };
  const sent = { "content-type": "application/pdf", etag: '"1"', ...link };
  response.writeHead(Number(headers["x-status"] ?? 200), sent).end("%PDF");
}

const gate = await sharedGate({ site });
const open = dashboardOf(gate);
const saved = async () => (await gate.api("/policy")).json.canonicals;
const linkAt = async (path, headers) => (await gate.send(path, { ...PERSON, headers })).headers.link;
const to = (path) => `<https://site.example${path}>; rel="canonical"`;
const many = (length) => Object.fromEntries(Array.from({ length }, (_, n) => [`/f/${n}.pdf`, `/p/${n}`]));

describe("the header", () => {
  test.each([
    ["/a.pdf", to("/a")],
    ["/a.pdf?utm=1&b=2", to("/a")],
    ["//%61.pdf", to("/a")],
    ["/a.pdfx", undefined],
    ["/get?id=3&x=1", '<https://other.example/3>; rel="canonical"'],
    ["/get?id=31", to("/downloads")],
    ["/find?f=a+b", to("/x%3E;%20rel=%22y%22")],
    ["/caf%c3%a9$.pdf", to("/caf%C3%A9")],
  ])("%s gets %s", async (path, link) => {
    const canonicals = {
      "/a.pdf": "/a",
      "/get": "/downloads",
      "/get?id=3": "https://other.example/3",
      "/find?f=a b": '/x>; rel="y"',
      "/café$.pdf": "/café",
    };
    await gate.save({ canonicals });
    expect(await linkAt(path)).toBe(link);
  });

  test("is on no error or redirect", async () => {
    await gate.save({ canonicals: { "/a.pdf": "/a" } });
    const links = ["206", "302", "404", "503"].map((status) => linkAt("/a.pdf", { "x-status": status }));
    expect(await Promise.all(links)).toEqual([to("/a"), undefined, undefined, undefined]);
  });

  test.each([
    ["</own>; rel=canonical", true],
    ['</s.css>; rel=preload, </own>;title="<a>, b";REL = "alternate Canonical"', true],
    ['</canonical>; title="; rel=canonical"; rel="next"', false],
    ['</x>; rel="https://rel.example/canonical"', false],
  ])("the origin's %s stays, and wins: %s", async (own, wins) => {
    await gate.save({ canonicals: { "/a.pdf": "/a" } });
    expect(await linkAt("/a.pdf", { "x-link": own })).toBe(wins ? own : `${own}, ${to("/a")}`);
  });

  test("a crawler's 304 never hides another canonical, and never displaces the origin's", async () => {
    const visit = (headers) => gate.send("/a.pdf", { ...REAL_APPLEBOT, headers });
    const again = async (copy) => {
      const { status, headers } = await visit({ "if-none-match": copy.headers.etag });
      return [status, headers.link];
    };
    await gate.save({ canonicals: { "/a.pdf": "/a" } });
    const copy = await visit();
    expect(await again(await visit({ "x-link": "</own>; rel=canonical" }))).toEqual([304, undefined]);
    await gate.save({ canonicals: { "/a.pdf": "/a", "/b.pdf": "/b" } });
    expect(await again(copy)).toEqual([304, to("/a")]);
    await gate.save({ canonicals: { "/a.pdf": "/b" } });
    expect(await again(copy)).toEqual([200, to("/b")]);
  });

  test("the inspector shows it, or says that the origin's wins", async () => {
    await gate.save({ canonicals: { "/a.pdf": "/a" } });
    const inspect = async () => (await gate.api("/inspect?url=/a.pdf")).json;
    expect((await inspect()).signalHeaders).toEqual([`Link: ${to("/a")}`]);
    gate.outside.site = answer(200, { link: "</own>; rel=canonical" });
    const { signalHeaders, warnings } = await inspect();
    gate.outside.site = site;
    expect(signalHeaders).toEqual([]);
    expect(warnings.map(({ code }) => code)).toEqual(["canonical-overridden", "canonical-elsewhere"]);
  });
});

test.each([
  [{ "/a": "/b\r\nSet-Cookie: a=1" }, "line break"],
  [{ "/a": "https://a.example/\nb" }, "not a whole URL"],
  [{ "/a": 'https://a"b.example/' }, /quotation mark|not a whole URL/],
  [{ "/a": "/b#c" }, "fragment"],
  [{ "/a": "https://me:pw@a.example/" }, "password"],
  [{ "/a": "//a.example/" }, "neither a path"],
  [{ "/a": "javascript:1" }, "neither a path"],
  [{ "https://a.example/a": "/b" }, "host name"],
  [{ "/~a": "/b", "/%7Ea": "/c" }, "listed twice"],
  [many(10_001), "10,000"],
])("bad canonicals are refused (%#)", (canonicals, words) => {
  expect(validatePolicy({ version: 1, canonicals }).issues[0].message).toMatch(words);
});

test.each([
  [{ "/a": "/a", "/b": "/a", "/c": "https://other.example/b" }, []],
  [{ "/x": "/a", "/a": "/b", "/b": "https://site.example/a?v=1" }, [["canonical-loop", "of /a and /b form"]]],
  [{ "/a": "/b", "/b": "/c", "/c": "/d" }, [["canonical-chain", "1 more file. Name /d directly"]]],
  [{ "/no/1.pdf": "/a", "/no/2.pdf": "/b" }, [["canonical-file-noindex", "/no/1.pdf"]]],
  [{ "/a.pdf": "/no/a", "/no/b.pdf": "/no/b" }, [["canonical-target-noindex", "1 more file"]]],
])("lint of %j", (canonicals, expected) => {
  const policy = compile([{ path: "/no/", directives: ["noindex"] }], { canonicals });
  const findings = lint(policy, [{ host: "site.example", bytes: new Uint8Array() }]);
  expect(findings.map(({ code, message, fix }) => [code, `${message} ${fix}`])).toEqual(
    expected.map(([code, words]) => [code, expect.stringContaining(words)]),
  );
});

test("a terminal is shown the start of a long difference", () => {
  const changes = differenceOf({ canonicals: { "/old.pdf": "/old" } }, { canonicals: many(3000) });
  const lines = formatChanges(changes);
  expect(lines.slice(0, 3)).toEqual(["~ canonicals", "  - /old.pdf → /old", "  + /f/0.pdf → /p/0"]);
  expect(lines.slice(7)).toEqual(["  + … and 2,995 more"]);
});

describe("the dashboard", () => {
  const paste = async (canonicals) => (await open("/canonicals")).press("Review changes", { canonicals });

  test.each([
    "File\tCanonical URL\r\n/a b.pdf\t/a\r\n\r\n/c.pdf\t/\r\n",
    '\uFEFF"pdf","page"\n"https://www.site.example/a b.pdf","/a"\n/c.pdf, /,\n,',
    "/a%20b.pdf;/a\nsite.example/c.pdf;/",
    "/a b.pdf   /a\n/c.pdf -> /",
  ])("reads %j", async (text) => {
    await gate.save([]);
    const review = await paste(text);
    expect(review.text).toContain("2 files get a canonical URL.");
    await review.press("Confirm and save");
    expect(await saved()).toEqual({ "/a%20b.pdf": "/a", "/c.pdf": "/" });
  });

  test("names each bad line and keeps the text", async () => {
    const text =
      "/a.pdf /a\n\n/b.pdf\n/a.pdf /b\nhttps://other.example/c.pdf /c\n/d.pdf,/d,120\n/e.pdf /e#top";
    const page = await paste(text);
    expect(page.status).toBe(422);
    expect(page.textAt("canonicals-error")).toMatch(
      /^Line 3: .*two columns.*Line 4: .*line 1 already.*Line 5: .*not on site.example.*Line 6: .*Line 7: .*fragment/,
    );
    expect(page.textAt("canonicals").trim()).toBe(text.replace(/\s+/g, " "));
  });

  test("notices swapped columns", async () => {
    expect((await paste("/a\t/a.pdf")).text).toContain("Are the columns swapped?");
    expect((await paste("/a\t/a.pdf\n/a\t/b.pdf")).text).toContain("Are the columns swapped?");
  });

  test("joins two people's edits, and names what both changed", async () => {
    await gate.save({ canonicals: { "/a.pdf": "/a", "/b.pdf": "/b" } });
    const form = await open("/canonicals");
    await gate.save({ canonicals: { "/a.pdf": "/theirs", "/b.pdf": "/b", "/c.pdf": "/c" } });
    const review = await form.press("Review changes", { canonicals: "/a.pdf /mine" });
    expect(review.status).toBe(409);
    expect(review.text).toContain("You both changed /a.pdf.");
    expect(review.text).toContain("1 file gets another canonical URL, and 1 file loses a canonical URL.");
    await review.press("Confirm and save");
    expect(await saved()).toEqual({ "/a.pdf": "/mine", "/c.pdf": "/c" });
  });

  test("keeps them through its own form, Settings, a new rule and an import", async () => {
    await gate.save({ canonicals: { "/é,1.pdf": "/é;2", "/d?f=a b&c=5%z": "https://site.example/a,b" } });
    const before = await saved();
    expect((await (await open("/canonicals")).press("Review changes")).text).toContain(
      "Nothing needed saving",
    );
    const settings = await (await open("/settings")).press("Review changes", { trustedIps: "192.0.2.1" });
    await settings.press("Confirm and save");
    await (await open("/rules/new?preset=pdfs")).press("Save rule");
    const json = "/x/*\n  X-Robots-Tag: nofollow";
    await (await (await open("/import")).press("Review changes", { json })).press("Confirm and save");
    const { canonicals, rules, trustedIps } = (await gate.api("/policy")).json;
    expect([canonicals, rules.length, trustedIps]).toEqual([before, 2, ["192.0.2.1/32"]]);
  });

  test("takes 10,000 lines", async () => {
    await gate.save([]);
    const review = await paste(Object.entries(many(10_000)).join("\n"));
    expect(review.text).toContain("10,000 files get a canonical URL.");
    expect(review.text).toContain("… and 9,995 more");
    await review.press("Confirm and save");
    expect((await open("/history")).text).toContain("Added 10,000 canonicals");
    expect(await linkAt("/f/9999.pdf")).toBe(to("/p/9999"));
  });
});
