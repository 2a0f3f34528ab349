import { describe, expect, test } from "vitest";
import example from "../../../demo/policy.json";
import { evaluate } from "../../../src/core/engine.ts";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";
import { blockingRule } from "../../../src/core/policy/precedence.ts";
import { compile } from "../../support/policy.ts";
import { seeded } from "../../support/random.ts";

function tags(rules, target = "/a/b", { host = "site.example", status = 200, ...headers } = {}) {
  const policy = Array.isArray(rules) ? compile(rules) : rules;
  return evaluate(policy, { host, target })
    .marksOn({ status, headers: new Headers(headers) }, true)
    .lines.map(({ text }) => text);
}

describe("restrictions add up, and an exception lifts only broader rules", () => {
  const noindex = (more) => ({ directives: ["noindex"], ...more });
  const all = (more) => ({ directives: ["all"], ...more });
  const snippet = (length, more) => ({ directives: [`max-snippet:${length}`], ...more });
  test.each([
    ["two rules add up", [noindex(), { path: "/a/", directives: ["nofollow"] }], ["noindex, nofollow"]],
    ["all lifts a shorter path", [noindex(), all({ path: "/a/" })], []],
    ["all lifts an equal path", [noindex({ path: "/a/" }), all({ path: "/a/" })], []],
    ["all does not lift a longer path", [noindex({ path: "/a/" }), all()], ["noindex"]],
    [
      "all does not lift a rule with a host",
      [noindex({ host: "site.example" }), all({ path: "/a/" })],
      ["noindex"],
    ],
    [
      "all with a host lifts a wildcard host",
      [noindex({ host: "*.example" }), all({ host: "site.example" })],
      [],
    ],
    [
      "all does not lift a rule for one crawler",
      [noindex({ crawlers: ["applebot"] }), all({ path: "/a/" })],
      ["applebot: noindex"],
    ],
    [
      "all for one crawler cannot lift a rule for all",
      [noindex(), all({ crawlers: ["applebot"] })],
      ["noindex"],
    ],
    [
      "all for one crawler lifts a rule for several",
      [noindex({ crawlers: ["applebot", "bingbot"] }), all({ crawlers: ["applebot"] })],
      ["bingbot: noindex"],
    ],
    [
      "all leaves its own rule's directives",
      [noindex(), { path: "/a/", directives: ["all", "nofollow"] }],
      ["nofollow"],
    ],
    [
      "all does not lift an AI opt-out",
      [{ aiAnswers: false, crawlers: ["applebot"] }, all({ path: "/a/", crawlers: ["applebot"] })],
      ["applebot: nosnippet"],
    ],
    [
      "each path of a list has its own breadth",
      [noindex({ path: ["/", "/a/b"] }), all({ path: "/a/" })],
      ["noindex"],
    ],
    ["a narrower value wins", [snippet(50), snippet(-1, { path: "/a/" })], ["max-snippet:-1"]],
    ["of equal breadth the stricter holds", [snippet(100), snippet(50)], ["max-snippet:50"]],
    [
      "of unrelated breadth the stricter holds",
      [snippet(50, { host: "site.example" }), snippet(100, { path: "/a/" })],
      ["max-snippet:50"],
    ],
    [
      "a crawler is not told twice",
      [noindex(), { crawlers: ["googlebot"], directives: ["noindex", "nofollow"] }],
      ["noindex", "googlebot: nofollow"],
    ],
    ["a variant can be told alone", [noindex({ crawlers: ["googlebot-news"] })], ["googlebot-news: noindex"]],
    [
      "the opposite boolean lifts an opt-out",
      [{ aiAnswers: false }, { crawlers: ["googlebot"], aiAnswers: true }],
      ["applebot: nosnippet", "bingbot: noarchive, ai-grounding:disallow"],
    ],
  ])("%s", (_, rules, lines) => expect(tags(rules)).toEqual(lines));

  test("the order of rules never matters", () => {
    const random = seeded(5);
    const said = (rules) => tags(rules).map((line) => line.split(/: |, /).sort().join());
    for (let round = 0; round < 300; round++) {
      const rules = random.times(6, () => ({
        path: random.pick(["/", "/a", "/a/", "/*b", "/a/b"]),
        directives: [random.pick(["all", "noindex", "nofollow", "max-snippet:5", "max-snippet:9"])],
        ...(random.chance(0.3) && { host: random.pick(["site.example", "*.example"]) }),
        ...(random.chance(0.3) && { crawlers: random.pick([["applebot"], ["applebot", "bingbot"]]) }),
      }));
      expect(said(rules.toReversed())).toEqual(said(rules));
    }
  });

  test("allow lifts a block of a whole purpose for one crawler, and a narrower disallow does not", () => {
    const policy = compile([
      { crawlers: ["seo"], access: "block" },
      { crawlers: ["ahrefsbot"], access: "allow" },
      { crawlers: ["dotbot"], access: "disallow" },
    ]);
    expect(
      ["ahrefsbot", "dotbot", "googlebot"].map((id) => blockingRule(policy.match("h", "/"), id)?.index),
    ).toEqual([undefined, 0, undefined]);
  });
});

test("in the example policy, /reports/public/ frees its PDFs but not the staging host", () => {
  const policy = new CompiledPolicy(example);
  const named = ["applebot: nosnippet", "bingbot: ai-training:disallow"];
  expect(tags(policy, "/reports/a.pdf")).toEqual(["noindex", ...named]);
  expect(tags(policy, "/reports/public/a.pdf")).toEqual(named);
  expect(tags(policy, "/reports/public/a.pdf", { host: "staging.example.com" })).toEqual([
    "noindex, nofollow",
    ...named,
  ]);
});

test.each([
  ["a.example.com", true],
  ["a.b.example.com", true],
  ["example.com", false],
  ["notexample.com", false],
])("*.example.com against %s is %s", (host, isMatch) => {
  expect(tags([{ host: "*.example.com", directives: ["noindex"] }], "/", { host })).toHaveLength(
    Number(isMatch),
  );
});

test.each([
  ["pdf", "/invoice.php?id=1", { "content-type": "Application/PDF; qs=1" }, true],
  ["pdf", "/REPORT.PDF?v=2", { "content-type": "application/octet-stream" }, true],
  [
    "pdf",
    "/get",
    {
      "content-type": "application/force-download",
      "content-disposition": 'attachment; filename="a; b.pdf"',
    },
    true,
  ],
  ["pdf", "/get", { "content-disposition": "attachment; filename*=UTF-8''caf%C3%A9.pdf" }, true],
  ["pdf", "/a.pdf", { "content-disposition": "attachment; filename=a.zip" }, false],
  ["pdf", "/a.pdf", { status: 304 }, true],
  ["pdf", "/a.pdf", { status: 302, "content-type": "text/html" }, true],
  ["pdf", "/missing.pdf", { status: 404, "content-type": "text/html" }, false],
  ["pdf", "/view?file=a.pdf", {}, false],
  ["image", "/logo", { "content-type": "image/svg+xml" }, true],
  ["document", "/a.docx", {}, true],
  ["document", "/a", { "content-type": "application/vnd.ms-excel" }, true],
  ["audio", "/a.mp3", {}, true],
  ["video", "/a.mov", {}, true],
  ["html", "/a", { status: 301, "content-type": "text/html" }, false],
  ["text/csv", "/a", { "content-type": "text/csv; charset=utf-8" }, true],
  ["application/octet-stream", "/a", { "content-type": "application/octet-stream" }, true],
])("the type %s against %s with %j is %s", (type, target, response, isMatch) => {
  expect(tags([{ types: [type], directives: ["noindex"] }], target, response)).toHaveLength(Number(isMatch));
});

test("a header selector needs every header that it names", () => {
  const rules = [{ header: { "X-A": "yes", "X-B": "2" }, directives: ["noindex"] }];
  expect(
    [{ "x-a": "Yes", "x-b": "2" }, { "x-a": "yes" }, { "x-a": "yes", "x-b": "22" }].map(
      (headers) => tags(rules, "/", headers).length,
    ),
  ).toEqual([1, 0, 0]);
});

test("a stored policy from another release still works, as far as this one understands it", () => {
  const rules = [
    { crawlers: ["futurebot"], directives: ["noindex"] },
    { directives: ["nofuture"], futureKey: 1 },
  ];
  expect(tags(new CompiledPolicy({ version: 1, futureKey: 1, rules }))).toEqual(["nofuture"]);
});
