import { expect, test } from "vitest";
import { askRobots } from "../../../src/core/robots/match.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { compile, merge } from "../../support/policy.ts";

test.each([
  [[{ aiAnswers: false }], false],
  [[{ aiAnswers: false, crawlers: ["googlebot"] }], false],
  [[{ aiAnswers: false, crawlers: ["search"] }], false],
  [[{ aiAnswers: false }, { aiTraining: true, crawlers: ["googlebot"] }], false],
  [[{ aiAnswers: false, crawlers: ["applebot"] }], true],
  [[{ aiAnswers: false }, { aiAnswers: true, crawlers: ["googlebot"] }], true],
])("under %j, Gemini's grounding is allowed: %s, and Googlebot still crawls", (rules, isAllowed) => {
  const policy = compile(rules);
  const served = parseRobots(merge("", policy).bytes);
  const mayFetch = (id) => askRobots(served, policy.catalogue.crawlers.get(id), "/page").isAllowed;
  expect(["google-extended", "googlebot", "applebot-extended"].map(mayFetch)).toEqual([
    isAllowed,
    true,
    true,
  ]);
});
