import { describe, expect, test } from "vitest";
import { readPolicyBytes } from "../../../src/core/policy/input/policy-text.ts";
import { validatePolicy } from "../../../src/core/policy/input/validate.ts";
import { bytesOf } from "../../support/policy.ts";

const withRule = (rule) => validatePolicy({ version: 1, rules: [{ directives: ["noindex"], ...rule }] });

describe("what people type is normalised", () => {
  test.each([
    ["directives", " NoIndex ", ["noindex"]],
    ["directives", "noindex, nofollow,", ["noindex", "nofollow"]],
    ["directives", ["noindex, follow", "NOINDEX"], ["noindex"]],
    [
      "directives",
      ["Max-Snippet: 050", "max-image-preview : Large"],
      ["max-snippet:50", "max-image-preview:large"],
    ],
    [
      "directives",
      "unavailable_after: Wed, 30 Jun 2027 15:00:00 PST, nofollow",
      ["unavailable_after:2027-06-30T23:00:00Z", "nofollow"],
    ],
    [
      "directives",
      "unavailable_after: Friday, 25-Jun-27 15:00:00 GMT",
      ["unavailable_after:2027-06-25T15:00:00Z"],
    ],
    ["directives", "unavailable_after: 2027-06-30", ["unavailable_after:2027-06-30"]],
    ["crawlers", "Applebot, SEO", ["applebot", "seo"]],
    ["types", ["PDF", "image/*", " Text/CSV"], ["pdf", "image", "text/csv"]],
    ["path", " /annual reports/café ", "/annual%20reports/caf%C3%A9"],
    ["path", "/cafe\u0301", ["/cafe%CC%81", "/caf%C3%A9"]],
    ["path", "/50% off.pdf", "/50%25%20off.pdf"],
    ["path", ["reports/", "*.pdf$", "/a,b", "thanks.html"], ["/reports/", "/*.pdf$", "/a,b", "/thanks.html"]],
    ["host", " https://Staging.Example.com/ ", "staging.example.com"],
    ["host", "*.bücher.example.", "*.xn--bcher-kva.example"],
    ["header", { " X-Paywall ": 1 }, { "X-Paywall": "1" }],
    ["aiTraining", "False", false],
    ["note", " two\r\nlines ", "two lines"],
  ])("%s: %j", (key, typed, normal) => {
    const { policy, issues } = withRule({ [key]: typed });
    expect(issues).toBeUndefined();
    expect(policy.rules[0][key]).toEqual(normal);
    expect(validatePolicy(policy).policy).toEqual(policy);
  });

  test("the rest of a policy", () => {
    const typed = {
      $schema: "x",
      version: "1",
      mode: "Monitor",
      trustedIps: [" 203.0.113.9 ", "2001:DB8::1/32"],
      customCrawlers: [{ token: " PartnerBot ", dnsDomains: "*.Partner.example" }],
      rules: [{ crawlers: ["partnerbot"], access: "Block" }],
    };
    expect(validatePolicy(typed).policy).toEqual({
      version: 1,
      mode: "monitor",
      trustedIps: ["203.0.113.9/32", "2001:db8::/32"],
      customCrawlers: [{ token: "PartnerBot", purpose: "search", dnsDomains: ["partner.example"] }],
      rules: [{ crawlers: ["partnerbot"], access: "block" }],
    });
  });
});

describe("a bad field is named, with what is wrong", () => {
  test.each([
    [{ directives: ["noindx"] }, "directives[0]", "is not a directive", "noindex"],
    [{ directives: ["max_snippet: 5"] }, "directives[0]", "is not a directive", "max-snippet"],
    [{ directives: ["index"] }, "directives[0]", "do anyway", "all"],
    [{ directives: ["googlebot: noindex"] }, "directives[0]", "names a crawler"],
    [{ directives: ["max-snippet: many"] }, "directives[0]", "a whole number"],
    [{ directives: ["unavailable_after: 01/02/2027"] }, "directives[0]", "a date such as"],
    [{ directives: ["unavailable_after: 2027-02-30"] }, "directives[0]", "a date such as"],
    [{ directives: ["unavailable_after: 2027-02-03T10:00"] }, "directives[0]", "with its zone"],
    [{ directives: [] }, "directives", "empty"],
    [{ crawlers: ["applebot", "google-bot"] }, "crawlers[1]", "is not a known crawler", "googlebot"],
    [{ crawlers: [] }, "crawlers", "empty"],
    [{ types: ["pdfs"] }, "types[0]", "is not a kind of file", "pdf"],
    [{ types: ["jpg"] }, "types[0]", "is an extension", ".jpg"],
    [{ path: "https://example.com/a/" }, "path", "starts with a host name", "/a/"],
    [{ path: "www.example.com/private" }, "path", "starts with a host name", "/private"],
    [{ path: "/a/, /b/" }, "path", "several paths"],
    [{ path: "Disallow: /private/" }, "path", "more than a path", "/private/"],
    [{ path: "/blog/(.*)" }, "path", "regular expression", "/blog/"],
    [{ path: ".*\\.pdf$" }, "path", "regular expression", "/*.pdf$"],
    [{ path: "^/(draft|tmp)/" }, "path", "Write /draft/ and /tmp/ instead"],
    [{ path: "^/(?!public)" }, "path", "cannot express"],
    [{ directives: ["no index"] }, "directives[0]", "is not a directive", "noindex"],
    ...["nome", "noodp", "dofollow", "snippet", "indexed"].map((typed) => [
      { directives: [typed] },
      "directives[0]",
      "is not a directive. Use one of",
    ]),
    [{ rateLimit: {}, crawlers: "gptbot" }, "rateLimit.perMinute", 'The key "perMinute" is required'],
    [{ path: ".pdf" }, "path", "must start with", "/*.pdf"],
    [{ path: ["/a", "/b#c"] }, "path[1]", "never reaches a server"],
    [{ path: 7 }, "path", "must be text"],
    [{ host: "example.com:8080" }, "host", "no port", "example.com"],
    [{ paths: "/a" }, "paths", "is not a known key", "path"],
    [{ access: "deny" }, "access", "Use one of: allow, disallow, block"],
    [{ access: "block" }, "crawlers", "has to name the crawlers"],
    [{ paywalled: true, crawlers: ["applebot"] }, "crawlers", "the same for every crawler"],
    [{ aiTraining: false, types: ["pdf"] }, "types", "robots.txt sees only the URL"],
    [{ aiTraining: "no" }, "aiTraining", "true or false"],
  ])("%j", (rule, path, message, suggestion) => {
    expect(withRule(rule).issues).toEqual([
      {
        path: `rules[0].${path}`,
        message: expect.stringContaining(message),
        ...(suggestion && { suggestion }),
      },
    ]);
  });

  test.each([
    [[], "", "must be an object"],
    [{}, "version", 'The key "version" is required'],
    [{ version: 1, customCrawlers: [{}] }, "customCrawlers[0].token", 'The key "token" is required'],
    [
      { version: 1, customCrawlers: [{ token: "Googlebot News" }] },
      "customCrawlers[0].token",
      "read as Googlebot",
    ],
    [
      Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`key${n}`, 1])),
      "",
      "The limit is 200 entries",
    ],
    [{ version: 2 }, "version", "the number 1"],
    [{ version: 1, rules: [{ path: "/a" }] }, "rules[0]", "sets nothing"],
    [{ version: 1, trustedIps: ["1.2.3"] }, "trustedIps[0]", "is not an IP address"],
    [
      { version: 1, feedUrls: { applebot: "http://mirror.example/" } },
      "feedUrls.applebot",
      "not an https URL",
    ],
    [
      { version: 1, feedUrls: { aplebot: "https://mirror.example/" } },
      "feedUrls.aplebot",
      'Did you mean "applebot"',
    ],
    [{ version: 1, customCrawlers: [{ token: "Safari" }] }, "customCrawlers[0].token", "people's browsers"],
    [
      { version: 1, customCrawlers: [{ token: "Bot1" }, { token: "bot1" }] },
      "customCrawlers[1].token",
      "has this name",
    ],
    [
      { version: 1, customCrawlers: [{ token: "Bot1", dnsDomains: ["com"] }] },
      "customCrawlers[0].dnsDomains[0]",
      "not a domain",
    ],
  ])("%j", (policy, path, message) => {
    expect(validatePolicy(policy).issues).toMatchObject([
      { path, message: expect.stringContaining(message) },
    ]);
  });

  test("all of them at once", () => {
    const { issues } = validatePolicy({
      version: 1,
      mod: 1,
      rulez: 2,
      rules: [{ directives: "noindx" }, { types: "x", access: "no" }],
    });
    expect(issues.map(({ path }) => path).sort()).toEqual([
      "mod",
      "rules[0].directives[0]",
      "rules[1].access",
      "rules[1].types[0]",
      "rulez",
    ]);
  });

  test("the first 100 of very many, each with its suggestion", () => {
    const rules = Array(20).fill({ access: "block", crawlers: Array(200).fill("googlbot") });
    const { issues } = validatePolicy({ version: 1, rules });
    expect(issues.map(({ suggestion }) => suggestion)).toEqual(Array(100).fill("googlebot"));
  });

  test.each(["\n", "\r", "\r\n", "\0", "\u2028"])("nothing can add a header or a line with %j", (end) => {
    const evil = `${end}Set-Cookie: a`;
    const rules = [
      { path: `/a${evil}` },
      { host: `a${evil}` },
      { directives: [`noindex${evil}`] },
      { directives: [`max-snippet:1${evil}`] },
      { directives: [`unavailable_after:2027-01-01${evil}`] },
      { header: { a: `b${evil}` } },
      { header: { [`a${evil}`]: "b" } },
    ];
    for (const rule of rules) expect(withRule(rule).policy).toBeUndefined();
    expect(validatePolicy({ version: 1, customCrawlers: [{ token: `Bot${evil}` }] }).policy).toBeUndefined();
  });
});

describe("limits", () => {
  const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
  const rule = (path) => ({ path, access: "disallow" });
  test.each([
    ["rules", 2000, (count) => ({ rules: many(count, () => rule("/")) }), "2,001 rules"],
    [
      "patterns",
      10_000,
      (count) => ({ rules: [rule("/"), rule(many(count - 1, (n) => `/${n}`))] }),
      "10,001 path patterns",
    ],
    [
      "custom crawlers",
      200,
      (count) => ({ customCrawlers: many(count, (n) => ({ token: `Bot${n}` })) }),
      "201 custom crawlers",
    ],
    [
      "a pattern's length",
      2000,
      (count) => ({ rules: [rule("/".repeat(count))] }),
      "limit of 2,000 characters",
    ],
    ["addresses", 5000, (count) => ({ trustedIps: many(count, () => "192.0.2.1") }), "limit is 5,000"],
    ["a list", 200, (count) => ({ rules: [{ directives: many(count, () => "noindex") }] }), "limit is 200"],
    ["a note", 500, (count) => ({ rules: [{ ...rule("/"), note: "a".repeat(count) }] }), "limit of 500"],
    ["bytes", 1050, (count) => ({ rules: many(count, () => rule("/".repeat(966))) }), "1 MB"],
  ])("on %s: %i pass, and one more does not", (_, limit, make, message) => {
    expect(validatePolicy({ version: 1, ...make(limit) }).issues).toBeUndefined();
    expect(validatePolicy({ version: 1, ...make(limit + 1) }).issues).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });
});

describe("a policy file", () => {
  test("saved on Windows reads like any other", () => {
    expect(readPolicyBytes(bytesOf('\uFEFF{\r\n"version": 1\r\n}\r\n')).policy).toEqual({ version: 1 });
  });

  test.each([
    ['{\n"version": 1\n// why\n}', 3, "no comments"],
    ['{\n"version": 1,\n"rules": [\n{"access": "allow"},\n]}', 4, "trailing comma"],
    ['{\n"version": 1,\n}', 2, "trailing comma"],
    ["{\n\u201cversion\u201d: 1}", 2, "straight double quotation marks"],
    ['{"version": 1,\n"rules": [],\n"rules": []}', 3, "given twice"],
    ['{"version": 1\n"rules": []}', 2, "comma expected"],
    ['{"version": 1,\n"rules": [', 2, "at the end"],
    ["", 1, "empty"],
    ["```json\n{}\n```", 1, "Markdown fence"],
    ["[".repeat(100_000), 1, "nested"],
    [Uint8Array.from([255, 254, 123, 0]), 1, "UTF-16"],
    [Uint8Array.from([123, 10, 34, 0xe9, 34]), 2, "Save the file as UTF-8"],
    [
      '{"version": 1, "rules": [\n{"access": "allow"},\n{"directives":\n["noindx"]}]}',
      4,
      "is not a directive",
    ],
  ])("with slip %# gets its line and its cause", (text, line, message) => {
    expect(readPolicyBytes(bytesOf(text)).issues).toMatchObject([
      { line, message: expect.stringContaining(message) },
    ]);
  });
});

test.each([
  ["example.com/blog", 'put "example.com" in Host and "/blog" in Sections', undefined],
  ["https://*.example.com:8443/blog/", 'put "*.example.com" in Host and "/blog/" in Sections', undefined],
  ["example.com/*", "Did you mean", "example.com"],
])("the whole host is suggested for %j only if it names no path", (host, words, suggestion) => {
  const [issue] = withRule({ host }).issues;
  expect([issue.message, issue.suggestion]).toEqual([expect.stringContaining(words), suggestion]);
});
