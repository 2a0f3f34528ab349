import { expect, test } from "vitest";
import { accessOnHost } from "../../../src/console/admin/served-robots.ts";
import { BUILT_IN, extendCatalogue } from "../../../src/core/crawlers/catalogue.ts";
import { checkMergeLaw } from "../../support/merge-law.ts";
import { compile, merge, textOf } from "../../support/policy.ts";

// A line written for one crawler is never read by another.

const own = (tokens, purpose = "seo") => ({ customCrawlers: tokens.map((token) => ({ token, purpose })) });
const block = (token) => ({ crawlers: [token.toLowerCase()], access: "block" });
const agentsIn = (policy) => textOf(merge("", policy).bytes).match(/(?<=^User-agent: ).*/gm) ?? [];

test.each([
  ["Googlebot2", ["Googlebot2"]],
  ["GPTBot4.1 beta", ["GPTBot4.1 beta"]],
  ["msnbot2", ["msnbot2"]],
  ["Yandex2", ["Yandex2"]],
  ["Acme2", ["Acme", "Acme2"]],
  ["acme.example", ["acme.example", "Acme"]],
  ["Acme Reader", ["Acme", "Acme Reader"]],
  ["MJ12bot", ["MJ"]],
])("%s gets no group among the own crawlers %j, and is still refused", (token, tokens) => {
  const policy = compile([block(token)], own(tokens));
  expect(agentsIn(policy)).toEqual([]);
  const crawler = policy.catalogue.crawlers.get(token.toLowerCase());
  expect(accessOnHost(policy, "", crawler)).toMatchObject({ access: "block", isDisallowed: false });
});

test.each([
  ["ai-training", [{ aiTraining: false }]],
  ["ai-search", [{ aiAnswers: false }]],
  ["seo", [{ crawlers: ["seo"], access: "disallow" }]],
  ["seo", [{ crawlers: ["seo"], rateLimit: { perMinute: 6 } }]],
  ["seo", [{ crawlers: ["seo"], aiTraining: false }]],
  ["seo", [{ access: "disallow" }, { crawlers: ["seo"], access: "allow" }]],
])("no setting gives it one: %s, %j", (purpose, rules) => {
  const policy = compile(rules, { ...own(["Googlebot2", "Acme2"], purpose), signals: ["content-signal"] });
  expect(agentsIn(policy)).toContain("Acme2");
  expect(agentsIn(policy)).not.toContain("Googlebot2");
  checkMergeLaw("", policy, ["googlebot", "googlebot2", "acme2"], ["/"]);
});

test("such a group in the site's own file gets the lines of the crawler that reads it", () => {
  const policy = compile([block("Googlebot2"), { path: "/b", access: "disallow" }], own(["Googlebot2"]));
  const served = textOf(merge("User-agent: Googlebot2\nDisallow: /a\n", policy).bytes);
  expect(served).toContain("User-agent: Googlebot2\nDisallow: /b\nDisallow: /a\n");
  expect(served).not.toMatch(/^Disallow: \/$/m);
});

test("no built-in name is read as another's, so each keeps its group", () => {
  const { crawlers } = extendCatalogue(own(["Acme"]).customCrawlers);
  expect([...crawlers.values()].filter(({ readAs }) => readAs)).toEqual([]);
  const cut = [...BUILT_IN.crawlers.values()]
    .map(({ token }) => token)
    .filter((token) => /[\d. ]/.test(token));
  expect(agentsIn(compile(cut.map(block), own(["Acme"])))).toEqual(expect.arrayContaining(cut));
});
