import { describe, expect, test } from "vitest";
import example from "../../demo/policy.json";
import { PRESETS } from "../../src/console/dashboard/editing/presets.ts";
import {
  draftWithRule,
  fieldOfRuleIssue,
  valuesFromPreset,
  valuesFromRule,
} from "../../src/console/dashboard/editing/rule-form.ts";
import { PathsReading } from "../../src/console/dashboard/editing/rule-paths.ts";
import { evaluate } from "../../src/core/engine.ts";
import { locationOf } from "../../src/core/location.ts";
import { CompiledPolicy } from "../../src/core/policy/compile.ts";
import { readablePath } from "../../src/core/policy/describe.ts";
import { compile } from "../support/policy.ts";

const SITE = "https://www.example.com";
const KNOWN = ["/index.html", ...["-scaled", "", "-1024x683", "0"].map((size) => `/gala-1${size}.jpg`)];
const CONTEXT = {
  sites: [SITE],
  now: Date.parse("2027-01-10T12:34:56Z"),
  policy: { version: 1, rules: [{ path: "/downloads/*.pdf$", directives: ["noindex"] }] },
  knownUrls: () => KNOWN.map((path) => locationOf(SITE + path)),
};

function submit(fields, opened) {
  const values = opened ? valuesFromRule(opened) : new URLSearchParams();
  const typed = new URLSearchParams(fields);
  for (const name of typed.keys()) values.delete(name);
  for (const [name, value] of typed) values.append(name, value);
  const { policy, issues } = draftWithRule({ version: 1 }, 0, values, { ...CONTEXT, opened });
  const errors = issues?.map((issue) => [fieldOfRuleIssue(issue), issue.message]);
  return { policy, rule: policy?.rules[0], errors };
}

const paste = (path, more) => submit({ directives: "noindex", path, ...more });
const pastePages = (urls, more) => submit({ directives: "noindex", urls, ...more });
const urlsOf = ({ rule, errors }) => errors ?? rule.urls;
const pathsOf = ({ rule, errors }) => errors ?? [rule.path].flat();

function hides({ policy }, path) {
  const response = { status: 200, headers: new Headers() };
  return (
    evaluate(new CompiledPolicy(policy), locationOf(new URL(path, SITE).href)).marksOn(response).lines
      .length > 0
  );
}

describe("a pasted list", () => {
  test.each([
    "/a\n/b",
    "/a,\r\n/b,\r\n",
    "/a, /b",
    "/a,/b;",
    "/a /b",
    "/a\t/b",
    "\uFEFFURL\n/a\n\n/b\u00A0",
    "Top pages\n/a\n/b",
    "1. /a\n2. /b",
    "• /a\n- /b",
    '"/a",\n“/b”',
    "# Hidden in March\n/a\n/b # old",
    "/a\tAbout us\n/b\t/b",
    "Page\tViews\n/a\t5\n/a, /b",
    "```text\n/a\n/b\n```",
    "URL,Title\n/a,About\tus\n/b,Blog",
    'URL,Title\n/a,"About\n/b,Blog',
    "1\t/a\n2\t/b",
    "URL,Clicks\n/a,120\n/b,85\n,",
    "Export of 01/02/2027\n\nTitle;Page path\nAbout, us;/a\nBlog;/b",
    '"/a","About, us"\n"/b","Blog"',
    "URL\n/a\nURL\n/b\n/a",
    'URL\tTitle\n/a\t"Twelve inch\n/b\tSeven inch"',
    "URL\tViews\n/a\t5\nN/A\t0\n01/02/2026\t0\n/b\t7",
  ])("%j is /a and /b", (text) => {
    expect(pathsOf(paste(text))).toEqual(["/a", "/b"]);
    expect(urlsOf(pastePages(text))).toEqual(["/a", "/b"]);
  });

  test("the lines that are left out are kept for showing", () => {
    const values = new URLSearchParams({ urls: "# March\nURL\n/a\nN/A" });
    expect(new PathsReading(values, CONTEXT).dropped).toEqual(["# March", "URL", "N/A"]);
  });

  test.each([
    ["/a,b", ["/a,b"]],
    ["/docs/Smith, John.pdf", ["/docs/Smith,%20John.pdf"]],
    ["/docs/Terms / Conditions.pdf", ["/docs/Terms%20/%20Conditions.pdf"]],
    ["Pages, March\n/a,b\n/c", [["path", expect.stringContaining("is not a path")]]],
    ["/#pricing", [["path", expect.stringContaining("Put it under Exact pages")]]],
    ["/courses/C# basics", ["/courses/C%23%20basics"]],
    ["/index.*", ["/index.*"]],
    [
      "/Annual Reports/\n/Annual Reports/2026\n/v1.2 notes (old).pdf$",
      ["/Annual%20Reports/", "/Annual%20Reports/2026", "/v1.2%20notes%20(old).pdf$"],
    ],
    ["/wiki/File:A\n/list?ids=1,2,3", ["/wiki/File:A", "/list?ids=1,2,3"]],
    ["pages\nposts", ["/pages", "/posts"]],
    ["/a[1].pdf\n/c++/\n/Mercury_(planet)", ["/a[1].pdf", "/c++/", "/Mercury_(planet)"]],
    [`http://example.com/a/\nwww.example.com/b\n${SITE}/c/*`, ["/a/", "/b", "/c/*"]],
  ])("%j is %j", (text, paths) => expect(pathsOf(paste(text))).toEqual(paths));

  test.each([
    ["/search?q=red shoes", ["/search?q=red+shoes", "/search?q=red%20shoes"]],
    ["/*?q=red shoes", ["/a?q=red+shoes"]],
    ["50% off.pdf", ["/50%25%20off.pdf"]],
    [`${SITE}/sale?off=50%`, ["/sale?off=50%", "/sale?off=50%25"]],
    ["/cafe\u0301.pdf", ["/cafe\u0301.pdf", "/caf\u00E9.pdf"]],
    ["/статьи/", ["/статьи/1"]],
  ])("%j matches its URLs", (text, urls) => {
    expect(urls.filter((url) => !hides(paste(text), url))).toEqual([]);
  });

  test("exact pages lose their host and anchor, and need no $", () => {
    const list = `${SITE}/news?id=1\n/essays/#tides\n/#pricing\n/a#top # old\n/b.pdf$`;
    expect(urlsOf(pastePages(list))).toEqual(["/news?id=1", "/essays/", "/", "/a", "/b.pdf"]);
    expect(pastePages(list).rule.path).toBeUndefined();
  });

  test.each([
    ["https://staging.example.com/", "staging.example.com", "staging.example.com"],
    ["example.com", "example.com", undefined],
  ])("%s is asked about: the home page, or the whole host", (line, host, hostOfPage) => {
    for (const field of ["urls", "path"]) {
      const answered = (answer) =>
        submit({ directives: "noindex", [field]: line, [`host-${field}`]: answer });
      expect(answered("").errors).toEqual([[field, expect.stringContaining(`or all of ${host}`)]]);
      expect(answered("host").rule).toEqual({ host, path: "/", directives: ["noindex"] });
      expect(answered("page").rule).toEqual({ host: hostOfPage, urls: ["/"], directives: ["noindex"] });
    }
  });

  test("other sizes of a picture are offered", () => {
    expect(pastePages("/gala-1-scaled.jpg").errors).toEqual([
      ["urls", expect.stringContaining("other sizes")],
    ]);
    expect(urlsOf(pastePages("/gala-1-scaled.jpg", { "sizes-urls": "add" }))).toEqual(KNOWN.slice(1, 4));
    expect(urlsOf(pastePages("/gala-1-scaled.jpg", { "sizes-urls": "leave" }))).toEqual([KNOWN[1]]);
    expect(pastePages(KNOWN.slice(1, 4).join("\n")).errors).toBeUndefined();
  });

  test("an exception that is too short is offered the path that works", () => {
    const lift = (more) => paste("/downloads/free/", { directives: "all", ...more });
    expect(lift().errors).toEqual([["path", expect.stringContaining("cannot lift")]]);
    expect(pathsOf(lift({ "lift-path": "add" }))).toEqual(["/downloads/free/", "/downloads/free/*.pdf$"]);
  });

  test("a URL on another host needs that host in Host", () => {
    expect(paste("https://shop.example/a").errors).toEqual([
      ["path", expect.stringContaining("another site")],
    ]);
    expect(pathsOf(paste("https://shop.example/a", { host: "shop.example" }))).toEqual(["/a"]);
  });

  test.each([
    ["URL", "no path in this"],
    [",", "no path in this"],
    ["/a\n/b\nTotal", '"Total" is not a path'],
    [`${SITE}/#/pricing`, "never reaches a server"],
    ["/docs/C#.pdf", "Write %23"],
    ["/docs/Invoice #12.pdf", '"/docs/Invoice #12.pdf" holds a "#"'],
    [`${SITE}/docs/Invoice #12`, '"/docs/Invoice #12" holds a "#"'],
    ["N/A", "no path in this"],
    ["User-agent: *", "a line of robots.txt"],
    ["Disallow:/private/", 'Did you mean "/private/"'],
    ["Disallow: /private/", 'Did you mean "/private/"'],
    ["/a\n".repeat(20_001), "the limit is 10,000"],
  ])("in doubt %# is refused with its cause", (text, message) => {
    expect(paste(text).errors).toEqual([["path", expect.stringContaining(message)]]);
  });

  test.each(["Allow: /private/ok", "allow:/private/ok", "except /private/ok"])(
    "%j is not offered as a path",
    (line) => {
      expect(paste(line).errors).toEqual([["path", expect.stringMatching(/is an exception.*of its own\.$/)]]);
    },
  );

  test("a URL that the rule's Host would miss is refused", () => {
    expect(paste(`${SITE}/a`, { host: "example.com" }).errors).toEqual([
      ["path", expect.stringContaining("is on www.example.com, but the rule is only for example.com")],
    ]);
    expect(pathsOf(paste(`${SITE}/a`, { host: "*.example.com" }))).toEqual(["/a"]);
  });

  test.each(["/a\tAbout us\n/b\t/c", "/a\n/b\t/c", "URL,Views\n/a,5\n/b, /c"])(
    "the path in another column of %j is asked about",
    (list) => {
      expect(paste(list).errors).toEqual([["path", expect.stringContaining('has paths too: "/c"')]]);
      expect(pathsOf(paste(list, { "otherPaths-path": "drop" }))).toEqual(["/a", "/b"]);
      expect(pathsOf(paste(list, { "otherPaths-path": "keep" }))).toEqual(["/a", "/b", "/c"]);
    },
  );

  test.each([
    ["/reports/ and /essays/", ["/reports/", "/essays/"]],
    ["/reports/ (old stuff)", ["/reports/"]],
    ["/essays/tides - old essay", ["/essays/tides"]],
    ["/essays/tides old", ["/essays/tides"]],
    ["/essays/tides,Tides,Old essay", ["/essays/tides"]],
    ["/essays/tides;5;0", ["/essays/tides"]],
    ["/a.pdf replaced by b.pdf", ["/a.pdf"]],
    ["/Annual Report (old)", ["/Annual%20Report"]],
    [`${SITE}/news?id=1 - old`, ["/news?id=1"]],
  ])("the words after the path in %j are asked about", (text, paths) => {
    expect(paste(text).errors).toEqual([["path", expect.stringContaining("other words seem to follow")]]);
    expect(pathsOf(paste(text, { "remarks-path": "drop" }))).toEqual(paths);
    expect(pathsOf(paste(text, { "remarks-path": "keep" }))[0].length).toBeGreaterThan(paths[0].length);
  });

  test("commas that may be columns are asked about", () => {
    const list = "/a,120\n/b,85";
    expect(paste(list).errors).toEqual([["path", expect.stringContaining("Every line has a comma")]]);
    expect(pathsOf(paste(list, { "columns-path": "drop" }))).toEqual(["/a", "/b"]);
    expect(pathsOf(paste(list, { "columns-path": "keep" }))).toEqual(["/a,120", "/b,85"]);
  });

  test.each([
    ["/private/.*", ["/private/"]],
    ["/private.*", ["/private"]],
    ["/docs/.*\\.pdf$", ["/docs/*.pdf$"]],
    [".*\\.pdf$", ["/*.pdf$"]],
    ["/(draft|tmp)/", ["/draft/", "/tmp/"]],
    ["/blog/201[7-9]/", ["/blog/2017/", "/blog/2018/", "/blog/2019/"]],
    ["/docs/*.pdf|*.doc", ["/docs/*.pdf", "/docs/*.doc"]],
    ["/docs/*.(pdf|doc)", ["/docs/*.pdf", "/docs/*.doc"]],
    ["/docs/*.{pdf,doc}", ["/docs/*.pdf", "/docs/*.doc"]],
    ["/shop/?", ["/shop"]],
    ["/blog/:slug/edit", ["/blog/*/edit"]],
    ["/blog/[slug]", ["/blog/"]],
    [`${SITE}/private/.*`, ["/private/"]],
  ])("%s matches no known URL, so it is asked about and translated", (line, paths) => {
    expect(paste(line).errors).toEqual([["path", expect.stringContaining("no known URL has them")]]);
    expect(pathsOf(paste(line, { "signs-path": "translate" }))).toEqual(paths);
  });

  test("a wildcard among exact pages is offered as a section", () => {
    expect(pastePages("/a\n/docs/*.pdf", { "signs-urls": "translate" }).rule).toMatchObject({
      urls: ["/a"],
      path: "/docs/*.pdf",
    });
  });

  test("such a line can be kept as typed, and one with no translation is never dropped", () => {
    expect(pathsOf(paste("/.*", { "signs-path": "keep" }))).toEqual(["/.*"]);
    expect(paste("/a/.*\n/blog/[0-9]+", { "signs-path": "translate" }).errors).toEqual([
      ["path", expect.stringContaining("cannot express more")],
    ]);
  });
});

describe("an error is at its field, in the form's words", () => {
  test.each([
    [{ "max-snippet": "abc" }, "max-snippet", '"abc" is not a whole number, or -1 for no limit.'],
    [{ "max-snippet": "50, none" }, "max-snippet", "is not a whole number"],
    [{ "max-image-preview": "large, noindex" }, "max-image-preview", "is not none or standard or large"],
    [{ unavailable_after: "2026-06-30" }, "unavailable_after", "has passed"],
    [{ path: "/a" }, "directives", "Choose what crawlers should be told."],
    [{ access: "block" }, "crawlers", "has to name the crawlers"],
    [{ paywalled: "true", header: "X-Paywall" }, "header", "a name, a colon and a value"],
    [{ paywalled: "true", mediaTypes: "jpg" }, "mediaTypes", ".jpg"],
    ["directives=noindex&directives=all", "directives", "Choose one"],
    [{ access: "disallow", crawlerSearch: "goog" }, "crawlerSearch", "Tick one of those found"],
    [{ crawlers: "gptbot", perMinute: "0" }, "perMinute", "from 1 to 100,000"],
    [{ crawlers: "gptbot", until: "2027-02-01" }, "perMinute", "how many requests"],
    [{ crawlers: "gptbot", perMinute: "5", until: "tomorrow" }, "until", "is not a date"],
    [{ crawlers: "gptbot", perMinute: "5", until: "2027-01-10" }, "until", "has passed"],
    [{ perMinute: "5" }, "crawlers", "has to name the crawlers"],
  ])("%j", (fields, field, message) => {
    expect(submit(fields).errors).toEqual([[field, expect.stringContaining(message)]]);
  });

  test("a value may be typed with its directive's name, and a crawler by its whole name", () => {
    expect(submit({ "max-snippet": "max-snippet: 160", crawlerSearch: "GPTBot, bingbot" }).rule).toEqual({
      crawlers: ["gptbot", "bingbot"],
      directives: ["max-snippet:160"],
    });
  });
});

test.each([
  [{ crawlers: "googlebot" }, "2027-01-12T12:00:00Z"],
  [{ crawlers: "search" }, "2027-01-12T12:00:00Z"],
  [{ crawlers: "googlebot", until: "2027-01-11" }, "2027-01-11"],
  [{ crawlers: "googlebot", hasNoEnd: "true" }, undefined],
  [{ crawlers: "gptbot" }, undefined],
])("a rate limit with %j ends at %s", (fields, until) => {
  expect(submit({ perMinute: "1,000", ...fields }).rule.rateLimit).toEqual({ perMinute: 1000, until });
});

describe("a stored rule", () => {
  const oddPaths = [
    "/a,",
    "/.*",
    "/URL",
    "/50%25%20off",
    "/?q=a%20b",
    "/%d1%81",
    "/%D1%81",
    "/e%CC%81",
    "/%E9",
    "/x%20/y",
  ];
  const { rules } = compile([
    ...example.rules.filter(({ crawlers }) => !crawlers),
    { urls: ["/a*b", "/", "/a.jpg"], types: [".jpg"], directives: ["all", "noindex"] },
    { path: oddPaths, directives: ["nofollow", "noindex"] },
    { path: ["/*.pdf?***"], types: ["text/csv", "pdf"], directives: ["max-snippet:5", "max-snippet:50"] },
    { path: "/a", note: "", directives: ["unavailable_after:2020-01-01"], header: { A: "b: c" } },
    { crawlers: ["googlebot", "seo"], rateLimit: { perMinute: 5 } },
    { crawlers: ["googlebot"], rateLimit: { perMinute: 5, until: "2020-01-01" } },
  ]).source;

  test.each(rules)("%# is saved unchanged to the letter", (rule) => {
    expect(JSON.stringify(submit({}, rule).rule)).toBe(JSON.stringify(rule));
  });

  test("keeps its odd paths when one is added", () => {
    const opened = { path: oddPaths, directives: ["noindex"] };
    const path = `${valuesFromRule(opened).get("path")}\r\n/new`;
    expect(submit({ path }, opened).rule.path).toEqual([...oddPaths, "/new"]);
  });
});

describe("presets", () => {
  test("those with an example ask for the owner's own value", () => {
    const refused = Object.keys(PRESETS).flatMap((name) => submit(valuesFromPreset(name)).errors ?? []);
    expect(refused.map(([field]) => field)).toEqual(["path", "path", "host"]);
    expect(submit({ preset: "paywall", paywalled: "true", path: "/members/" }).errors).toBeUndefined();
  });
});

test.each([
  ["/%D1%81%D1%82/annual%20report%E2%80%94new.pdf", "/ст/annual report—new.pdf"],
  ["/a%2Fb%3F%E9%E2%80%AE%C2%A0%20", "/a%2Fb%3F%E9%E2%80%AE%C2%A0%20"],
])("%s reads as %s", (path, readable) => expect(readablePath(path)).toBe(readable));
