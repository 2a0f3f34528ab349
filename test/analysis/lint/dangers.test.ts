import { describe, expect, test } from "vitest";
import { lint, newDangers } from "../../../src/analysis/lint/lint.ts";
import { wholeSiteLosses } from "../../../src/analysis/lint/out-of-search.ts";
import { compile } from "../../support/policy.ts";

const NOW = Date.parse("2027-01-10T12:00:00Z");
const HOSTS = ["www.example.com", "staging.example.com", "example.org"];
const noindex = (more) => ({ directives: ["noindex"], ...more });
const dangers = (before, after, more) =>
  newDangers(compile(before), compile(after, more), HOSTS, NOW).map(({ code }) => code);

describe("a rule is judged by what it does to the site's hosts", () => {
  test.each([
    [[noindex()], "error"],
    [[noindex({ host: "www.example.com" })], "error"],
    [[noindex({ host: "example.org", path: "/*" })], "error"],
    [[{ host: "*.example.com", access: "disallow" }], "error"],
    [[noindex(), { crawlers: ["search"], directives: ["all"] }], "error"],
    [[noindex({ host: "staging.example.com" })], "warning"],
    [[noindex({ host: "*.example.com" }), { host: "www.example.com", directives: ["all"] }], "warning"],
    [[noindex({ host: "old.example.com" })], "note"],
    [[noindex({ host: "www.example.com", path: "/private/" })], undefined],
    [[noindex({ host: "www.example.com", types: ["pdf"] })], undefined],
    [[noindex({ crawlers: ["gptbot"] })], undefined],
  ])("%j: %s", (rules, severity) => {
    const sites = HOSTS.map((host) => ({ host, bytes: new Uint8Array() }));
    const found = lint(compile(rules), sites, NOW).filter(({ code }) => code === "site-out-of-search");
    expect({
      lint: found.map((each) => each.severity),
      alerts: wholeSiteLosses(compile(rules), HOSTS).length,
      confirmations: dangers([], rules).length,
    }).toEqual({
      lint: severity ? [severity] : [],
      alerts: Number(severity === "error"),
      confirmations: Number(severity === "error" || severity === "warning"),
    });
  });

  test("where the hosts are not known, any host has to be confirmed", () => {
    const draft = compile([noindex({ host: "old.example.com" })]);
    expect(newDangers(compile([]), draft, [], NOW)).toMatchObject([{ code: "site-out-of-search" }]);
  });
});

test("losing one more search engine or host has to be confirmed, and what was lost already does not", () => {
  const [forApple, onOneHost] = [noindex({ crawlers: ["applebot"] }), noindex({ host: "example.org" })];
  expect(dangers([forApple], [noindex()])).toEqual(["site-out-of-search"]);
  expect(dangers([onOneHost], [noindex()])).toEqual(["site-out-of-search"]);
  expect(dangers([noindex()], [forApple])).toEqual([]);
  expect(dangers([noindex()], [noindex({ path: "/a" }), noindex({ note: "Why" })])).toEqual([]);
});

test("removing the exception that kept the site in search has to be confirmed", () => {
  const closed = { access: "disallow" };
  expect(dangers([closed, { crawlers: ["search"], access: "allow" }], [closed])).toEqual([
    "site-out-of-search",
  ]);
});

test.each([
  ["replaces-built-in", [], { customCrawlers: [{ token: "Googlebot", ranges: ["192.0.2.0/24"] }] }],
  ["own-range-too-wide", [], { customCrawlers: [{ token: "PartnerBot", ranges: ["::/0"] }] }],
  ["trusts-everyone", [], { trustedIps: ["0.0.0.0/0"] }],
  ["date-in-past", [{ path: "/a", directives: ["unavailable_after:2027-01-09"] }], {}],
  ["rate-limit-never-ends", [{ crawlers: ["googlebot"], rateLimit: { perMinute: 5 } }], {}],
])("%s has to be confirmed once", (code, rules, more) => {
  expect(dangers([], rules, more)).toEqual([code]);
  const later = compile([noindex({ path: "/b" }), ...rules], more);
  expect(newDangers(compile(rules, more), later, HOSTS, NOW)).toEqual([]);
});
