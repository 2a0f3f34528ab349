import { expect, test } from "vitest";
import { consequencesOf } from "../../../src/analysis/changes/consequences.ts";
import { differenceOf } from "../../../src/analysis/changes/difference.ts";
import { compile } from "../../support/policy.ts";

const OLD_RULE = { path: "/old/", directives: ["noindex"] };

function adding(...rules) {
  const [before, after] = [compile([OLD_RULE]).source, compile([OLD_RULE, ...rules]).source];
  return Array.from(consequencesOf(differenceOf(before, after), after), ({ text }) => text);
}

test("a side effect names its rule and path, and a folder is not the site", () => {
  expect(adding({ path: "/private/", crawlers: ["googlebot"], access: "disallow" })).toEqual([
    "Rule 2 (/private/): Googlebot can no longer read these URLs for search. Other URLs are not affected.",
    expect.stringMatching(/^Rule 2 \(\/private\/\): A disallowed URL can still be listed/),
  ]);
});

test.each([undefined, "/*", ["/a", "/"]])("the path %j is the whole site", (path) => {
  expect(adding({ path, crawlers: ["googlebot"], access: "block" })).toEqual([
    expect.stringMatching(/^Rule 2 \(the whole site\): Googlebot: The site leaves Google Search/),
  ]);
});

test("a folder or a kind of file on a host is not the whole host", () => {
  const on = (more) => adding({ host: "a.example", directives: ["noindex"], ...more });
  expect([...on({}), ...on({ path: "/é/" }), ...on({ types: ["pdf"] })]).toEqual([
    expect.stringContaining("(all of a.example): This keeps a.example out of search"),
    expect.stringContaining("(a.example/é/): Anyone can still open these URLs"),
    expect.stringContaining("(PDFs in all of a.example): Anyone can still open these URLs"),
  ]);
});

test("shutting a crawler out of one host is not the site leaving search", () => {
  expect(adding({ host: "staging.example", crawlers: ["googlebot", "itms"], access: "block" })).toEqual([
    expect.stringContaining("(all of staging.example): Googlebot can no longer read these URLs"),
    expect.stringContaining("As far as these URLs go: Apple Podcasts"),
  ]);
});

test("keeping out of AI answers costs the snippet and Gemini's training", () => {
  expect(adding({ path: "/a", aiAnswers: false })).toEqual([
    expect.stringContaining("Apple and Google take this as nosnippet"),
    expect.stringMatching(/Google-Extended.* also opts out of its AI training/),
  ]);
  expect(adding({ crawlers: ["applebot"], aiAnswers: false })).toEqual([
    expect.stringContaining("Apple takes this as nosnippet"),
  ]);
});

test("refusing training also keeps pages out of Gemini's answers", () => {
  expect(adding({ aiTraining: false })).toEqual([
    expect.stringMatching(/Google-Extended.* answers\./),
    expect.stringMatching(/second job ends too\..* Bytespider: The site leaves Toutiao Search/),
  ]);
  expect(adding({ aiTraining: false, crawlers: ["gptbot"] })).toEqual([]);
});

test("rules with the same side effect share a sentence", () => {
  const rules = Array.from({ length: 30 }, (_, n) => ({ path: `/${n}/`, paywalled: true }));
  expect(adding(...rules)).toEqual([
    expect.stringMatching(/^Rules 2, 3, 4 and 27 more \(\/0\/, \/1\/, \/2\/ and 27 more\): This tells/),
  ]);
});

test("a copy of a rule is pointed out", () => {
  expect(adding(OLD_RULE)).toEqual(["Rule 2 (/old/): The policy already has the very same rule."]);
});

test("a rate limit that has ended has no side effect", () => {
  const until = (until) => adding({ crawlers: ["googlebot"], rateLimit: { perMinute: 5, until } });
  expect([until("2020-01-01"), until("2099-01-01")]).toEqual([[], [expect.stringContaining("gets 429")]]);
});
