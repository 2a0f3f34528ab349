import { expect, test } from "vitest";
import { lintExceptions } from "../../../src/analysis/lint/exceptions.ts";
import { askRobots } from "../../../src/core/robots/match.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { checkMergeLaw } from "../../support/merge-law.ts";
import { bytesOf, compile, merge, textOf } from "../../support/policy.ts";
import { seeded } from "../../support/random.ts";

const SHARED = "__usage_ai-training";
const licensing = (...crawlers) => [{ aiTraining: false }, { crawlers, aiTraining: true }];

function ask(site, rules, id, target) {
  const policy = compile(rules);
  return askRobots(parseRobots(merge(site, policy).bytes), policy.catalogue.crawlers.get(id), target);
}

test.each([
  ["claudebot", "claudebot"],
  ["gptbot", "gptbot"],
  ["googlebot", "google-extended"],
])("a licence for %s gives %s a group with the lines that it followed", (named, id) => {
  for (const site of ["", "User-agent: *\nDisallow: /drafts/\nAllow: /drafts/open", "User-agent: *"]) {
    expect(ask(site, licensing(named), id, "/a")).toMatchObject({ group: id, isAllowed: true });
    checkMergeLaw(
      site,
      compile(licensing(named)),
      [id, SHARED, "ccbot", "other"],
      ["/a", "/drafts/a", "/drafts/open"],
    );
  }
  expect(ask("User-agent: *\nDisallow: /", licensing(named), id, "/a").isAllowed).toBe(false);
});

test.each([
  ["the shared opt-out is lifted too", licensing("claudebot", SHARED)],
  [
    "the shared opt-out is not closed",
    [{ crawlers: ["gptbot"], aiTraining: false }, licensing("claudebot")[1]],
  ],
  ["the licence lifts nothing", [{ crawlers: [SHARED], aiTraining: false }, licensing("claudebot")[1]]],
])("there is no such group if %s", (_, rules) =>
  expect(ask("", rules, "claudebot", "/").group).toBeUndefined(),
);

test.each([
  ["a licence", licensing("claudebot")],
  ["any other rule", [{ crawlers: ["claudebot"], path: "/z", access: "disallow" }]],
])("the group for %s never opens what the site's own shared opt-out closes", (_, rules) => {
  const { pick } = seeded(1);
  const line = () =>
    `${pick(["Allow", "Disallow"])}: ${pick(["", "/", "/a", "/a/b", "/*.pdf$", "/a/*c", "/b$"])}`;
  for (let round = 0; round < 200; round++) {
    const site = ["*", SHARED]
      .map((name) => `User-agent: ${name}\n${line()}\n${line()}\n${line()}`)
      .join("\n");
    const file = parseRobots(bytesOf(site));
    const policy = compile(rules);
    const { bytes, losses } = merge(site, policy);
    for (const target of ["/", "/a", "/a/b", "/a/b.pdf", "/a/bc", "/b", "/c.pdf"]) {
      const wasOpen = ["*", SHARED].every((id) => askRobots(file, { id }, target).isAllowed);
      const { isAllowed, group } = askRobots(parseRobots(bytes), { id: "claudebot" }, target);
      if (group !== "claudebot") continue;
      if (!wasOpen || losses.length === 0) expect(isAllowed, `${target} in ${site}`).toBe(wasOpen);
    }
  }
});

test("a licence's group gives way before a restriction does", () => {
  const site = `User-agent: *\n${Array.from({ length: 15_000 }, (_, n) => `Disallow: /old/${n}\n`).join("")}`;
  const merged = merge(
    site,
    compile([...licensing("claudebot"), { path: "/new", crawlers: ["gptbot"], access: "disallow" }]),
  );
  expect(merged.leftOut).toBe("extras");
  expect(textOf(merged.bytes)).toContain(SHARED);
});

test("lint names only the licences that no group can carry", () => {
  const policy = compile(licensing("claudebot", "gptbot", "googlebot", "bingbot"));
  expect([...lintExceptions(policy.rules[1], policy)].map(({ message }) => message)).toEqual([
    expect.stringContaining("allows bingbot to train, but Microsoft"),
  ]);
});

test("Seznam is told of AI answers by its own token, and stays in search", () => {
  for (const rule of [{ aiAnswers: false }, { aiAnswers: false, crawlers: ["seznambot"] }])
    expect(["seznam-extended", "seznambot"].map((id) => ask("", [rule], id, "/").isAllowed)).toEqual([
      false,
      true,
    ]);
});

test("Amazon and Yandex get no Crawl-delay", () => {
  const rule = { crawlers: ["amazonbot", "amzn-searchbot", "yandexbot"], rateLimit: { perMinute: 30 } };
  expect(textOf(merge("", compile([rule])).bytes)).toBe("");
});

test("a search crawler's new group takes nothing from the site's own shared opt-out", () => {
  const rules = [{ crawlers: ["bingbot"], path: "/z", access: "disallow" }];
  expect(ask(`User-agent: ${SHARED}\nDisallow: /`, rules, "bingbot", "/")).toMatchObject({
    group: "bingbot",
    isAllowed: true,
  });
});
