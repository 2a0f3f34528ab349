import { expect, test } from "vitest";
import { patternsForRegex } from "../../../src/analysis/import/regex-patterns.ts";

test.each([
  ["/private/.*", ["/private/"]],
  ["^/private/(.*)$", ["/private/"]],
  ["/docs/.*\\.pdf$", ["/docs/*.pdf$"]],
  [".*\\.pdf$", ["/*.pdf$"]],
  ["\\.(pdf|docx?)$", ["/*.pdf$", "/*.doc$", "/*.docx$"]],
  ["/(draft|tmp)/", ["/draft/", "/tmp/"]],
  ["/blog/[0-9]+", [..."0123456789"].map((digit) => `/blog/${digit}`)],
  ["^/about/?$", ["/about$", "/about/$"]],
  ["^/index.html$", ["/index.html$"]],
  ["/search\\?q=.*", ["/search?q="]],
  ["/café/a%20b/\\*.*", ["/caf%C3%A9/a%20b/%2A"]],
  ["(?i)\\.gz$", ["/*.gz$", "/*.gZ$", "/*.Gz$", "/*.GZ$"]],
])("%s is exactly %j", (typed, patterns) => {
  expect(patternsForRegex(typed)).toEqual({ patterns, isExact: true });
});

test.each([
  ["/users/[^/]+/edit$", ["/users/*/edit$"]],
  ["/files/.+\\.zip$", ["/files/*.zip$"]],
])("%s is widened to %j", (typed, patterns) => {
  expect(patternsForRegex(typed)).toEqual({ patterns, isExact: false });
});

test.each([
  ["/(?!public)", '"(?!public)"'],
  ["/(ab)+$", '"(ab)+"'],
  ["/(a", "unterminated group"],
  ["/[[:alpha:]]", "[:alpha:]"],
  ["/\\d{4}/", "more than 50"],
  ["^private", "matches no path"],
  [`/${"(a|b)".repeat(40)}`, "too many alternatives"],
  ["/(((a{20}){20}){20}){20}", "too many characters"],
])("%s has no translation", (typed, words) => {
  expect(patternsForRegex(typed)).toEqual({ reason: expect.stringContaining(words) });
});
