import { expect, test } from "vitest";
import example from "../../../demo/policy.json";
import { consequencesOf } from "../../../src/analysis/changes/consequences.ts";
import { differenceOf, summariseChanges } from "../../../src/analysis/changes/difference.ts";
import { SEVERITIES } from "../../../src/analysis/lint/finding.ts";
import { lint, newFindings } from "../../../src/analysis/lint/lint.ts";
import { bytesOf, compile } from "../../support/policy.ts";

const NOW = Date.parse("2027-01-10T12:00:00Z");
const findings = (rules, robots = "", more = {}) =>
  lint(compile(rules, more), [{ host: "site.example", bytes: bytesOf(robots) }], NOW);
const noindex = (path, more) => ({ path, directives: ["noindex"], ...more });
const slow = (crawlers, until) => ({ crawlers, rateLimit: { perMinute: 5, until } });
const own = (token, more) => ({ customCrawlers: [{ token, ...more }] });
const MANY_LINES = `User-agent: *\n${Array.from({ length: 14_000 }, (_, n) => `Disallow: /page-${n}\n`).join("")}`;

const pages = (length) => Array.from({ length }, (_, n) => `/p/${n}.pdf`);
const hide = (urls) => ({ urls, directives: ["noindex"] });
const closing = (paths) => `User-agent: *\n${paths.map((path) => `Disallow: ${path}\n`).join("")}`;

test.each([
  ["noindex-hidden", [hide(pages(300))], closing(["/"]), "299 more paths."],
  ["noindex-hidden", [hide(pages(300))], closing(pages(300)), "299 more paths."],
  ["noindex-hidden", [hide(pages(300)), { path: "/p/", access: "disallow" }], "", "299 more paths."],
  [
    "noindex-hidden",
    pages(30).map((url) => hide([url])),
    closing(["/"]),
    "29 more paths, involving 29 more rules.",
  ],
  ["anchor-misses-query", [], closing(pages(30).map((path) => `${path}$`)), "29 more lines."],
])("one cause is one finding: %s, case %#", (code, rules, robots, rest) => {
  expect(findings(rules, robots).filter((each) => each.code === code)).toMatchObject([
    { message: expect.stringContaining(`The same goes for ${rest}`) },
  ]);
});

test("a cause that is known already is new for the pages that are added, and for no others", () => {
  const sites = [{ host: "site.example", bytes: bytesOf(closing(["/p/"])) }];
  const added = (urls) => newFindings(compile([hide(pages(300))]), compile([hide(urls)]), sites, NOW);
  expect(added(pages(300).slice(1))).toEqual([]);
  expect(added(pages(302))).toMatchObject([{ message: expect.stringMatching(/300\.pdf.* 1 more path\.$/) }]);
});

test("a new rule with a finding for each of 10,000 pages fits in memory", () => {
  const sites = [{ host: "site.example", bytes: bytesOf(closing(["/p/"])) }];
  expect(newFindings(compile([]), compile([hide(pages(10_000))]), sites, NOW)).toMatchObject([
    { code: "noindex-hidden", message: expect.stringContaining("9,999 more paths.") },
  ]);
});

test("each line of robots.txt that hides a path of a rule is reported", () => {
  const found = findings([noindex(["/a/", "/b/", "/c/"])], "User-agent: *\nDisallow: /a/\nDisallow: /c/");
  expect(found.filter(({ code }) => code === "noindex-hidden").map(({ line }) => line)).toEqual([2, 3]);
});

test.each([
  [[{ crawlers: ["googlebot2"], access: "disallow" }], 1],
  [[{ crawlers: ["ai-training"], access: "disallow", aiTraining: false }], 1],
  [[{ aiTraining: false }], 1],
  [
    [
      { path: "/a", access: "disallow" },
      { path: "/a", crawlers: ["googlebot2"], access: "allow" },
    ],
    1,
  ],
  [[{ crawlers: ["googlebot2"], access: "block" }], 0],
  [[{ path: "/a", access: "disallow" }], 0],
  [[{ aiAnswers: false }], 0],
])("a rule that needs a group for a name that is read as another's is reported: %j", (rules, times) => {
  const found = findings(rules, "", own("Googlebot2", { purpose: "ai-training" }));
  expect(found.filter(({ code }) => code === "name-read-as-another")).toHaveLength(times);
});

const CASES = [
  [
    "name-read-as-another",
    [{ crawlers: ["googlebot2"], access: "disallow" }],
    "",
    "cannot reach Googlebot2 in robots.txt, where that name is read as Googlebot.",
    own("Googlebot2"),
  ],
  [
    "crawlers-not-told",
    [{ types: ["image"], crawlers: ["applebot", "oai-searchbot"], aiAnswers: false }],
    "",
    "tells Applebot about AI answers by a header. OAI-SearchBot can be told only in robots.txt",
  ],
  [
    "rule-never-applies",
    [{ types: ["image"], crawlers: ["oai-searchbot"], aiAnswers: false }],
    "",
    "tells nobody",
  ],
  ["looks-like-regex", [noindex("/private/.*")], "", "/private/.*, which looks like a regular expression"],
  ["looks-like-regex", [noindex(["/docs/.*\\.pdf$", "/blog/[0-9]+", "/(draft|tmp)/"])], "", "2 more paths"],
  ["path-misses-url", [noindex("/*?q=red%20shoes")], "", "+ for a space"],
  ["date-in-past", [{ path: "/a", directives: ["unavailable_after:2026-06-30"] }], "", "which has passed"],
  ["date-in-past", [slow(["gptbot"], "2027-01-10")], "", "slows nobody"],
  ["rate-limit-never-ends", [slow(["bingbot", "gptbot"])], "", "slows bingbot with no end"],
  ["rate-limit-never-ends", [slow(["search"])], "", "with no end"],
  ["rate-limit-too-long", [slow(["bingbot"], "2027-01-13")], "", "until 2027-01-13"],
  [
    "replaces-built-in",
    [],
    "",
    "The real Googlebot is refused",
    own("googlebot", { ranges: "192.0.2.0/24" }),
  ],
  [
    "replaces-built-in",
    [],
    "",
    "The real Googlebot is refused",
    own("Googlebot-Mobile", { ranges: "192.0.2.1" }),
  ],
  ["replaces-built-in", [], "", "anyone can pass for GPTBot", own("GPTBot")],
  ["own-range-too-wide", [], "", "0.0.0.0/0", own("PartnerBot", { ranges: "0.0.0.0/0" })],
  ["own-range-too-wide", [], "", "2000::/8", own("PartnerBot", { ranges: "2000::/8" })],
  ["own-name-in-browsers", [], "", "Instagram", own("Instagram", { ranges: "192.0.2.0/24" })],
  ["trusts-many", [], "", "16,777,216", { trustedIps: ["198.51.100.7/8"] }],
  ["noindex-hidden", [noindex("/a/")], "User-agent: *\nDisallow: /a", "line 2 of robots.txt"],
  ["noindex-hidden", [noindex("/a/")], "User-agent: *\nDisallow: /a/old/", "/a/old/"],
  ["noindex-hidden", [noindex("/", { types: ["pdf"] })], "User-agent: *\nDisallow: /*.pdf", "/example.pdf"],
  ["noindex-hidden", [noindex("/a/"), { path: "/a", access: "disallow" }], "", "but rule 2 keeps"],
  [
    "group-drops-wildcard-rules",
    [],
    "User-agent: *\nDisallow: /a\nUser-agent: Googlebot\nDisallow: /b",
    "may crawl /a",
  ],
  [
    "open-group",
    [],
    "User-agent: Slow\nCrawl-delay: 9\n\nUser-agent: Bad\nDisallow: /",
    "runs on into that of Bad at line 4",
  ],
  ["open-group", [], "User-agent: *\nSitemap: /s\nUser-agent: GPTBot\nDisallow: /a", "group of * has no"],
  [
    "open-group",
    [],
    "User-agent: A\n# note\nUser-agent: B\n\nUser-agent: C\nDisallow: /a",
    "group of B has no",
  ],
  [
    "noindex-hidden",
    [noindex("/a", { host: "staging.example", access: "disallow" })],
    "",
    "but rule 1 keeps",
  ],
  [
    "exception-never-applies",
    [noindex("/", { types: ["pdf"] }), { path: "/a", types: ["image"], directives: ["all"] }],
    "",
    "lifts nothing",
  ],
  [
    "exception-never-applies",
    [
      { crawlers: ["gptbot", "oai-searchbot"], aiAnswers: false },
      { crawlers: ["gptbot"], aiAnswers: true },
    ],
    "",
    "no such opt-out",
  ],
  [
    "assistants-still-read",
    [
      { aiAnswers: false },
      { crawlers: ["claude-user"], access: "block" },
      { crawlers: ["chatgpt-user"], types: ["pdf"], access: "block" },
    ],
    "",
    "such as ChatGPT-User and Perplexity-User,",
  ],
  [
    "rule-never-applies",
    [{ crawlers: ["google-extended"], types: ["pdf"], access: "block" }],
    "",
    "fetches nothing",
  ],
  ["itms-blocked", [{ crawlers: ["user-fetch"], types: ["audio"], access: "block" }], "", "Apple Podcasts"],
  ["anchor-misses-query", [{ path: "/*.pdf$", aiTraining: false }], "", "/*.pdf?v=2"],
  ["site-out-of-search", [noindex("/", { types: ["text/html"] })], "", "the whole site"],
  ["site-out-of-search", [{ directives: ["unavailable_after:2020-01-01"] }], "", "the whole site"],
  ["crawl-delay-ignored", [], "User-agent: *\nCrawl-delay: 9", "Applebot and Googlebot"],
  ["applebot-disallowed", [], "User-agent: Applebot\nDisallow: /", "Line 2"],
  [
    "applebot-disallowed",
    [{ crawlers: ["applebot", "gptbot"], path: "/a", access: "disallow" }],
    "",
    "Rule 1 shuts out Applebot",
  ],
  [
    "directive-ignored",
    [{ crawlers: ["applebot"], directives: ["max-snippet:5"] }],
    "",
    "max-snippet:5 to Applebot",
  ],
  [
    "directive-ignored",
    [{ crawlers: ["googlebot"], directives: ["noarchive"] }],
    "",
    "noarchive to Googlebot",
  ],
  ["rule-never-applies", [{ crawlers: ["ahrefsbot"], aiTraining: false }], "", "no such opt-out"],
  ["rule-never-applies", [{ crawlers: ["chatgpt-user"], access: "disallow" }], "", "may not heed robots.txt"],
  ["rule-never-applies", [noindex("/a", { crawlers: ["google-extended"] })], "", "reads no header"],
  [
    "rule-never-applies",
    [noindex("/a"), { path: "/a", directives: ["all"] }],
    "",
    "rule 2 lifts it everywhere",
  ],
  ["rule-never-applies", [{ aiTraining: false }, { aiTraining: true }], "", "rule 2 lifts it everywhere"],
  ["rule-never-applies", [noindex("/_crawlgate/x")], "", "crawlgate's own"],
  ["exception-never-applies", [noindex("/a/b"), { path: "/a", directives: ["all"] }], "", "lifts nothing"],
  ["exception-never-applies", [{ path: "/a", access: "allow" }], "", "lifts nothing"],
  [
    "exception-never-applies",
    [noindex("/a"), { path: "/a/b", crawlers: ["applebot"], directives: ["all"] }],
    "",
    "no header can take back",
  ],
  [
    "exception-never-applies",
    [
      noindex("/a", { crawlers: ["googlebot"] }),
      { path: "/a", crawlers: ["googlebot-image"], directives: ["all"] },
    ],
    "",
    "no header can take back",
  ],
  [
    "exception-never-applies",
    [{ aiTraining: false }, { crawlers: ["bingbot"], aiTraining: true }],
    "",
    "will honour __usage_ai-training",
  ],
  ["anchor-misses-query", [noindex("/*.pdf$")], "", "/*.pdf?v=2"],
  ["anchor-misses-query", [], "User-agent: *\nDisallow: /*.pdf$", "Line 2"],
  ["itms-blocked", [{ crawlers: ["user-fetch"], access: "block" }], "", "Apple Podcasts"],
  ["site-out-of-search", [noindex("/")], "", "the whole site out of search"],
  ["site-out-of-search", [{ crawlers: ["googlebot"], access: "block" }], "", "for Googlebot."],
  ["site-out-of-search", [], "User-agent: *\nDisallow: /", "Line 2"],
  ["robots-unreadable", [], Uint8Array.from([255, 254, 85, 0, 115, 0]), "UTF-16"],
  ["robots-unreadable", [], "<html></html>", "HTML"],
  ["robots-too-large", [], MANY_LINES.repeat(2), "ignore the rest"],
  [
    "robots-merge-too-large",
    [{ path: "/x", crawlers: ["gptbot"], access: "disallow" }],
    MANY_LINES,
    "served unchanged",
  ],
  [
    "robots-overlap",
    [{ path: "/ab$", access: "disallow" }],
    "User-agent: *\nAllow: /*a*b",
    "Allow: /*a*b and Disallow: /ab$",
  ],
  ["agent-line-malformed", [], "User Agent: *\nDisallow: /a", "Line 1"],
  [
    "cloudflare-managed-robots",
    [],
    "# BEGIN Cloudflare Managed content\nUser-agent: *\nAllow: /\n# END Cloudflare Managed Content\nUser-agent: *\nDisallow: /",
    "cancels the site's Disallow: / at line 6",
  ],
  ["signal-contradicted", [{ aiTraining: false }], "User-agent: *\nContent-Signal: ai-train=yes", "line 2"],
  ["signal-cannot-say", [{ aiTraining: false, crawlers: ["gptbot"] }], "", "TDMRep", { signals: ["tdmrep"] }],
  ["signal-unused", [], "", "no rule refuses", { signals: ["noai"] }],
];

test.each(CASES)("%s is the one finding of case %#", (code, rules, robots, words, more) => {
  expect(findings(rules, robots, more)).toEqual([
    expect.objectContaining({
      code,
      message: expect.stringContaining(words),
      fix: expect.stringMatching(/\.$/),
    }),
  ]);
});

test("the codes without a case above are those that need more than rules and a file", () => {
  const canonicals = { "/a": "/b", "/b": "/a", "/c": "/d", "/d": "/no/page", "/no/file": "/e" };
  const rules = [{ path: "/no/", directives: ["noindex"] }];
  const found = lint(compile(rules, { trustedIps: ["0.0.0.0/0"], canonicals }), [
    { host: "site.example", error: "the site answered 500" },
  ]);
  const rest = Object.keys(SEVERITIES).filter((code) => !CASES.some(([covered]) => covered === code));
  expect(found.map(({ code }) => code).sort()).toEqual(rest.sort());
});

test.each([
  ["PDFs out of search", [noindex("/", { types: ["pdf"] })], "User-agent: *\nDisallow: /admin/"],
  ["a limit on a search engine for two days", [slow(["googlebot"], "2027-01-12T12:00:00Z")], ""],
  ["images out of Apple's AI answers", [{ types: ["image"], crawlers: ["applebot"], aiAnswers: false }], ""],
  ["a limit on an AI crawler with no end", [slow(["gptbot"])], ""],
  ["a query with both spellings of a space", [noindex(["/*?q=red shoes", "/*?q=red+shoes"])], ""],
  [
    "real paths with brackets, a plus or a dot before a wildcard",
    [
      noindex([
        "/a[1].pdf",
        "/c++/",
        "/Mercury_(planet)",
        "/*?ids[]=",
        "/[2019-2020]/",
        "/*?f=a|b",
        "/index.*",
      ]),
    ],
    "",
  ],
  [
    "patterns as the importer writes them",
    [noindex(["/*.pdf?***", "/*?*.pdf$", "/*/.pdf?", "/*?$", "/*%"])],
    "",
  ],
  ["a file with and without a query", [noindex(["/*.pdf$", "/*.pdf?"])], ""],
  [
    "a block with a door for iTMS",
    [
      { crawlers: ["user-fetch"], access: "block" },
      { crawlers: ["itms"], access: "allow" },
    ],
    "",
  ],
  [
    "a closed site with a door for search engines",
    [{ access: "disallow" }, { crawlers: ["search"], access: "allow" }],
    "",
  ],
  ["a closed file with a door for a folder", [], "User-agent: *\nDisallow: /\nAllow: /en/"],
  [
    "a Disallow where an exception has lifted the noindex",
    [noindex("/r/"), { path: "/r/pub/", directives: ["all"] }],
    "User-agent: *\nDisallow: /r/pub/",
  ],
  [
    "named groups that repeat *",
    [],
    "User-agent: *\nDisallow: /a\nUser-agent: Googlebot\nDisallow: /a\nUser-agent: GPTBot\nDisallow: /",
  ],
])("%s is clean", (_, rules, robots) => expect(findings(rules, robots)).toEqual([]));

test("a signal in robots.txt tells a crawler that has no opt-out of its own", () => {
  expect(
    findings([{ crawlers: ["ahrefsbot"], aiTraining: false }], "", { signals: ["content-signal"] }),
  ).toEqual([]);
});

test("the example policy has only a note, about its staging host", () => {
  expect(findings(example.rules)).toMatchObject([{ code: "site-out-of-search", severity: "note", rule: 3 }]);
});

test("a change is summed up, and says what it costs", () => {
  const [before, after] = [
    compile([noindex("/a")]).source,
    compile([{ crawlers: ["googlebot"], access: "block" }, noindex("/a")], { mode: "monitor" }).source,
  ];
  const changes = differenceOf(before, after);
  expect(summariseChanges(changes)).toBe("Switched to monitor mode, added 1 rule (block on / for googlebot)");
  expect(Array.from(consequencesOf(changes, after), ({ text }) => text)).toEqual([
    expect.stringContaining("Discover, News and Images"),
    expect.stringContaining("monitor mode"),
  ]);
});
