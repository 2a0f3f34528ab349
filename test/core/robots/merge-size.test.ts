import { expect, test } from "vitest";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { exampleOf } from "../../../src/core/robots/pattern.ts";
import { checkMergeLaw } from "../../support/merge-law.ts";
import { bytesOf, compile, textOf } from "../../support/policy.ts";
import { BAD_BOTS, COMMON_RULES, repeated, SHOP, wildcardFile } from "../../support/robots-files.ts";

const common = compile(COMMON_RULES);
const paths = (count, name = "new") => Array.from({ length: count }, (_, n) => `/${name}-${n}/`);

/** Checks the law at URLs that the file's first lines match, inside and outside the policy's paths. */
function checked(site, policy = common) {
  const { groups, groupsByToken } = parseRobots(bytesOf(site));
  const examples = groups
    .flatMap(({ rules }) => rules)
    .slice(0, 14)
    .map(({ pattern }) => exampleOf(pattern));
  const ends = examples.flatMap((example, n) => [example, example + examples.at(n - 5), `${example}?s=`]);
  const targets = ["", "/search", "/search/about", "/new-1/"].flatMap((start) =>
    ["/", ...ends].map((end) => start + end),
  );
  const ids = ["other", "gptbot", "applebot", "bingbot", ...[...groupsByToken.keys()].slice(-2)];
  return checkMergeLaw(site, policy, ids, targets);
}

function expectWithinBound(site) {
  const merged = checked(site);
  expect(merged.isTooLarge).toBe(false);
  expect(merged.bytes.length).toBeLessThanOrEqual(6 * site.length + 10_000);
  return merged;
}

test("a shop's twelve wildcards are merged exactly, in a few dozen lines", () => {
  const { bytes, losses } = expectWithinBound(SHOP);
  expect(losses).toEqual([]);
  expect(textOf(bytes).match(/^(?:Dis)?allow/gim).length).toBeLessThan(60);
});

test("files full of wildcards carry the policy, within 6 times their size and 10 KB", () => {
  for (let seed = 1; seed <= 24; seed++) expectWithinBound(wildcardFile(seed, [300, 1500, 8000][seed % 3]));
  for (const seed of [1, 2, 3]) expectWithinBound(wildcardFile(seed, 240_000));
});

test("250 KB of small groups share one further group, where lines in each would not fit", () => {
  expect(expectWithinBound(repeated(7300, (n) => `User-agent: b${n}\nDisallow: /${n}\n`)).losses).toEqual([]);
});

test("a group that is closed already gets nothing", () => {
  const { bytes, added, isTooLarge } = checked(BAD_BOTS, compile([{ path: paths(200), access: "disallow" }]));
  expect([isTooLarge, added[0][0]]).toEqual([false, BAD_BOTS.length]);
  expect(textOf(bytes.subarray(BAD_BOTS.length))).not.toContain("BadBot");
});

test("a crawler that is let into one folder gets only the site's lines for that folder", () => {
  const site = `User-agent: *\nDisallow: /open/drafts\n${repeated(14_000, (n) => `Disallow: /page-${n}\n`)}`;
  const { bytes, isTooLarge } = checked(
    site,
    compile([{ aiTraining: false }, { path: "/open/", aiTraining: true }]),
  );
  expect(isTooLarge).toBe(false);
  expect(textOf(bytes)).toContain("\nAllow: /open/\nDisallow: /open/drafts\nDisallow: /\n");
});

test("a rule for each of 200 crawlers fits beside a large file if they say the same, and else leaves the opt-out", () => {
  const site = `User-agent: *\n${repeated(7000, (n) => `Disallow: /page-${n}\n`)}`;
  const customCrawlers = Array.from({ length: 200 }, (_, n) => ({ token: `Own${n}`, purpose: "seo" }));
  const leftOutWith = (pathOf) => {
    const rules = customCrawlers.map(({ token }, n) => ({
      path: pathOf(n),
      crawlers: [token],
      access: "disallow",
    }));
    const policy = compile([{ aiTraining: false }, ...rules], { customCrawlers });
    return checkMergeLaw(site, policy, ["gptbot", "own7", "other"], ["/", "/7", "/page-1"]).leftOut;
  };
  expect([() => "/", () => "/7", (n) => `/${n}`].map(leftOutWith)).toEqual([undefined, undefined, "paths"]);
});

test("of a policy that cannot fit, the rules for the whole site go in, with their exceptions", () => {
  const long = paths(450, "x".repeat(1900));
  const rules = [
    { aiTraining: false },
    { path: "/open/", aiTraining: true },
    { path: long, access: "disallow" },
  ];
  const { bytes, isTooLarge, losses } = checked(SHOP, compile(rules));
  expect([isTooLarge, losses]).toEqual([true, []]);
  expect(textOf(bytes)).toMatch(/User-agent: GPTBot\n(User-agent: .*\n)*Allow: \/open\/\n/);
});

test("where a thousand wildcards each lift a thousand others, the restrictions go in and the exceptions are named", () => {
  const wildcards = (letter) => Array.from({ length: 1000 }, (_, n) => `/*${letter}${1000 + n}=`);
  const policy = compile([
    { path: wildcards("p"), access: "disallow" },
    { path: wildcards("q"), access: "allow" },
  ]);
  const { isTooLarge, losses } = checkMergeLaw(
    SHOP,
    policy,
    ["other"],
    ["/", "/a.css?p1500=", "/?p1500=&q1500="],
  );
  expect([isTooLarge, losses.length]).toEqual([false, 1000]);
});

test("where only the signals cannot fit, every Disallow still goes in", () => {
  const rules = [
    { path: paths(130, "x".repeat(1900)), aiTraining: false },
    { path: "/search", access: "disallow" },
  ];
  expect(checked("", compile(rules, { signals: ["content-signal", "content-usage"] })).leftOut).toBe(
    "extras",
  );
});

test("where even the exceptions cannot fit, the opt-out goes in without them, and they are named", () => {
  const long = paths(450, "x".repeat(1900));
  const { isTooLarge, losses } = checked(
    "",
    compile([{ aiTraining: false }, { path: long, aiTraining: true }]),
  );
  expect([isTooLarge, losses.map(({ allow }) => allow).sort()]).toEqual([true, long.sort()]);
});
