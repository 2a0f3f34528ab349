import { describe, expect, test } from "vitest";
import { lintSignals } from "../../../src/analysis/lint/signals.ts";
import { lintSite } from "../../../src/analysis/lint/site.ts";
import { bytesOf, compile } from "../../support/policy.ts";
import { repeated } from "../../support/robots-files.ts";

function messages(code, rules, robots = "", more = {}) {
  const policy = compile(rules, more);
  return [...lintSignals(policy), ...lintSite(policy, { host: "site.example", bytes: bytesOf(robots) })]
    .filter((each) => each.code === code)
    .map(({ message }) => message);
}
const saying = (...words) => words.map((each) => expect.stringContaining(each));
const NO_TRAINING = { aiTraining: false };
const LICENSED = { crawlers: ["gptbot"], aiTraining: true };

describe("Cloudflare's managed block", () => {
  const BLOCK =
    "# BEGIN Cloudflare Managed content\r\n\r\nUser-Agent: *\r\nContent-signal: search=yes,ai-train=no\r\nAllow: /\r\n\r\nUser-agent: GPTBot\r\nDisallow: /\r\n\r\n# END Cloudflare Managed Content\r\n";
  test.each([
    [
      "cancels the site's Disallow: /",
      [],
      `${BLOCK}User-agent: *\nDisallow: /`,
      saying("Disallow: / at line 12"),
    ],
    ["cancels the policy's", [{ access: "disallow" }], BLOCK, saying("Disallow: / of rule 1")],
    [
      "of Bot Preference Sync overrides exceptions",
      [],
      "# Notice\n# BEGIN Cloudflare Bot Preference Sync\nUser-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nAllow: /open/",
      saying("Line 2 begins the block of Cloudflare's Bot Preference Sync"),
    ],
    ["leaves a longer Disallow alone", [], `${BLOCK}User-agent: *\nDisallow: /a\nDisallow: /*`, []],
    ["leaves a named group alone", [], `${BLOCK}User-agent: Googlebot\nDisallow: /`, []],
    [
      "is not blamed for the site's own Allow",
      [],
      `${BLOCK.replace("Allow: /", "")}User-agent: *\nAllow: /\nDisallow: /`,
      [],
    ],
  ])("%s", (_, rules, robots, expected) =>
    expect(messages("cloudflare-managed-robots", rules, robots)).toEqual(expected),
  );
});

test.each([
  ["User-agent: * Disallow: /", saying("some crawlers")],
  ["User-agent: *\u00A0", saying("Google")],
  ["User-agent: Googlebot/2.1", saying("Line 1")],
  ["User-agent: Googlebot\nUser-agent: Googlebot/2.1", []],
  ["User-agent: Mozilla/4.0 (BullsEye)", []],
  ["user-agent : * # everyone", []],
])("the line %j", (line, expected) => {
  expect(messages("agent-line-malformed", [], `${line}\nDisallow: /a`)).toEqual(expected);
});

describe("a site's own signal", () => {
  const yes = "User-agent: *\nContent-Signal: search=yes, ai-train=yes\n";
  const on = { signals: ["content-signal"] };
  test.each([
    ["contradicts a rule", [NO_TRAINING], yes, {}, saying("are told yes")],
    [
      "contradicts a rule for one crawler and one path",
      [{ path: "/a", crawlers: ["gptbot"], ...NO_TRAINING }],
      yes,
      {},
      saying("line 2"),
    ],
    ["is replaced when that signal is on", [NO_TRAINING], yes, on, saying("The served file says no")],
    [
      "may be about answers",
      [{ aiAnswers: false }],
      "User-agent: *\nContent-Usage: ai-use=y",
      {},
      saying("aiAnswers"),
    ],
    [
      "outlasts an exception",
      [NO_TRAINING, LICENSED],
      "User-agent: *\nContent-Signal: ai-train=no",
      on,
      saying("Rule 2 sets aiTraining to true"),
    ],
    ["agrees with a licence", [NO_TRAINING, LICENSED], yes.replace("*", "GPTBot"), {}, []],
    [
      "agrees with an exception",
      [NO_TRAINING, { path: "/a/", aiTraining: true }],
      "User-agent: *\nContent-Signal: /a/ ai-train=yes",
      {},
      [],
    ],
    [
      "gives way to a longer line",
      [{ path: "/a/", ...NO_TRAINING }],
      `${yes}Content-Signal: /a/ ai-train=no`,
      {},
      [],
    ],
  ])("%s", (_, rules, robots, more, expected) =>
    expect(messages("signal-contradicted", rules, robots, more)).toEqual(expected),
  );
});

test.each([
  [
    "a licence, by the headers",
    [NO_TRAINING, LICENSED],
    ["content-signal", "tdmrep", "noai"],
    saying("TDMRep and noai"),
  ],
  ["a licence, by a line in each group", [NO_TRAINING, LICENSED], ["content-signal", "content-usage"], []],
  ["an exception for a path", [NO_TRAINING, { path: "/a/", aiTraining: true }], ["tdmrep", "noai"], []],
  ["AI answers, by TDMRep", [NO_TRAINING, { aiAnswers: false }], ["tdmrep"], saying("use in AI answers")],
  [
    "an intricate overlap",
    [
      { path: "/*a*b*c*d", ...NO_TRAINING },
      { path: "/*1*2*3*4", aiAnswers: false },
    ],
    ["content-usage"],
    saying("/*a*b*c*d and /*1*2*3*4"),
  ],
])("what a signal cannot say of %s", (_, rules, signals, expected) => {
  expect([...new Set(messages("signal-cannot-say", rules, "", { signals }))]).toEqual(expected);
});

test("terms for mining need TDMRep", () => {
  expect(messages("signal-unused", [NO_TRAINING], "", { tdmPolicyUrl: "https://a.example/t" })).toEqual(
    saying("sent nowhere"),
  );
});

test("a merge that is too large says what is still served", () => {
  const rules = [NO_TRAINING, { path: "/x", crawlers: ["bingbot"], access: "disallow" }];
  const robots = `User-agent: *\n${repeated(14_000, (n) => `Disallow: /page-${n}\n`)}`;
  expect(messages("robots-merge-too-large", rules, robots)).toEqual(
    saying("Only its rules for the whole site"),
  );
});

test("a loss names the crawlers that bear it", () => {
  const rules = [{ path: "/ab$", crawlers: ["gptbot"], access: "disallow" }];
  expect(messages("robots-overlap", rules, "User-agent: *\nAllow: /*a*b")).toEqual(
    saying("closed to GPTBot."),
  );
});
