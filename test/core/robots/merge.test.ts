import { describe, expect, test } from "vitest";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";
import { additionsFor } from "../../../src/core/policy/robots-rules.ts";
import { layOut } from "../../../src/core/robots/merge/layout.ts";
import { Budget, linesOf } from "../../../src/core/robots/merge/merge.ts";
import { planMerge } from "../../../src/core/robots/merge/plan.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { checkMergeLaw } from "../../support/merge-law.ts";
import { bytesOf, compile, merge, textOf } from "../../support/policy.ts";
import { seeded } from "../../support/random.ts";

const merged = (site, ...rules) => textOf(merge(site, compile(rules)).bytes);
const disallow = (path, ...crawlers) => ({ path, access: "disallow", ...(crawlers.length && { crawlers }) });

test("disallowing Googlebot does not shut out Applebot, which would follow its group", () => {
  const text = merged("", disallow("/", "googlebot"));
  expect(text).toContain("User-agent: Googlebot\nDisallow: /\n");
  expect(text).toMatch(/User-agent: Applebot\n(User-agent: .*\n)*Disallow:\n/);
});

test("a new * rule also goes into the named groups, and to AdsBot, which ignores *", () => {
  expect(merged("User-agent: *\nDisallow: /a\n\nUser-agent: Other\nDisallow: /b\n", disallow("/new"))).toBe(
    `User-agent: *\nDisallow: /new\nDisallow: /a\n\nUser-agent: Other\nDisallow: /new\nDisallow: /b\n\n# Added by crawlgate\n${["AdsBot-Google", "AdsBot-Google-Mobile", "Mediapartners-Google", "__usage_ai-training"].map((name) => `User-agent: ${name}\n`).join("")}Disallow: /new\n`,
  );
});

test("the site's Allow: / does not cancel a new Disallow: /", () => {
  expect(merged("User-agent: GPTBot\nAllow: /\n", disallow("/", "gptbot"))).toBe(
    "User-agent: GPTBot\nDisallow: /\nAllow: # withdrawn by crawlgate: Allow: /\n",
  );
});

test("a last group that was left open does not swallow the new one", () => {
  expect(merged("User-agent: Slow\nCrawl-delay: 9", disallow("/", "gptbot"))).toBe(
    "User-agent: Slow\nCrawl-delay: 9\nDisallow:\n# Added by crawlgate\nUser-agent: GPTBot\nDisallow: /\n",
  );
});

test("a crawler that leaves the * group takes its rules and its Crawl-delay along", () => {
  expect(
    merged("User-agent: *\nCrawl-delay: 5\nDisallow: /a\nSitemap: /s.xml\n", disallow("/b", "bingbot")),
  ).toMatch(/User-agent: bingbot\nDisallow: \/a\nDisallow: \/b\nCrawl-delay: 5\n$/);
});

test("an overlap of wildcards is written as a longer line", () => {
  expect(merged("User-agent: GPTBot\nAllow: /documents/\n", disallow("/*.pdf$", "gptbot"))).toContain(
    "Disallow: /documents/*.pdf$",
  );
});

test("an overlap that would take many lines is one line, padded until it outranks the Allow", () => {
  expect(
    merged("User-agent: GPTBot\nDisallow: /\nAllow: /*a*b*c*d*e\n", disallow("/*1*2*3*4", "gptbot")),
  ).toBe("User-agent: GPTBot\nDisallow: /*1*2*3*4***\nDisallow: /\nAllow: /*a*b*c*d*e\n");
});

test("where an overlap cannot be written, more is closed and the two lines are named", () => {
  const policy = compile([disallow("/ab$", "gptbot")]);
  const { losses, bytes } = merge("User-agent: GPTBot\nDisallow: /\nAllow: /*a*b\n", policy);
  expect(losses).toEqual([{ allow: "/*a*b", disallow: "/ab$", tokens: ["gptbot"] }]);
  expect(textOf(bytes)).toContain("withdrawn by crawlgate: Allow: /*a*b");
});

test("thousands of simple overlaps are all written out, and close none of the site's sections", () => {
  const site = `User-agent: *\nDisallow: /\n${Array.from({ length: 250 }, (_, n) => `Allow: /section-number-${n}/\n`).join("")}`;
  const policy = compile([disallow(Array.from({ length: 20 }, (_, n) => `/*?p${n}=`))]);
  expect(
    checkMergeLaw(site, policy, ["googlebot"], ["/section-number-249/", "/section-number-249/?p19="]),
  ).toMatchObject({ losses: [], isTooLarge: false });
});

test("no exception opens what the site's own file closes", () => {
  const text = merged("User-agent: GPTBot\nDisallow: /a/\n", disallow("/", "gptbot"), {
    path: "/a/open",
    crawlers: ["gptbot"],
    access: "allow",
  });
  expect(text).not.toContain("Allow");
});

test.each([
  ["an HTML page", "<html>\n#id { color: red }\n</html>"],
  ["UTF-16", Uint8Array.from([255, 254, 85, 0, 115, 0])],
])("%s counts as no file", (_, site) => {
  expect(merged(site, disallow("/", "gptbot"))).toBe(
    "# Added by crawlgate\nUser-agent: GPTBot\nDisallow: /\n",
  );
});

test("a result past 500 KiB leaves the site's file unchanged", () => {
  const site = `User-agent: *\n${Array.from({ length: 14_000 }, (_, n) => `Disallow: /page-${n}\n`).join("")}`;
  expect(merge(site, compile([disallow("/x", "gptbot")]))).toMatchObject({
    isTooLarge: true,
    bytes: bytesOf(site),
  });
});

test("inside an exception, the site's wildcards are repeated", () => {
  const exception = { path: "/shop/help", crawlers: ["gptbot"], access: "allow" };
  expect(merged("User-agent: GPTBot\nDisallow: /*cart\n", disallow("/shop", "gptbot"), exception)).toBe(
    "User-agent: GPTBot\nAllow: /shop/help\nDisallow: /shop\nDisallow: /shop/help*cart\nDisallow: /*cart\n",
  );
});

test("a rule that goes by the response neither adds a line nor lifts one", () => {
  const rules = [
    { path: "/a", aiAnswers: false },
    { path: "/a/b", types: ["pdf"], aiAnswers: true },
    { path: "/c", header: { "X-A": "1" }, aiAnswers: false },
  ];
  expect(textOf(merge("", new CompiledPolicy({ version: 1, rules })).bytes)).toBe(merged("", rules[0]));
});

describe("a User-agent line that only a lenient parser reads", () => {
  /** The rules that a parser with no tolerance finds for a name. */
  function strictRules(text, name) {
    const groups = text.split(/^(?=User-agent: )(?<!^User-agent: .*\n)/m);
    return groups
      .filter((group) => group.split("\n").includes(`User-agent: ${name}`))
      .join("")
      .match(/^(?:Dis)?allow: .+/gim);
  }

  test.each([
    "User Agent: *",
    "useragent: *",
    "User-agent *",
    "User-agent: * Disallow: /",
    "User-agent: *\xA0",
    "User-agent: *\xC2\xA0",
  ])("%j gets nothing, and the policy gets a group that every parser reads", (line) => {
    const site = Uint8Array.from(`${line}\nDisallow: /a\n`, (character) => character.charCodeAt(0));
    const { bytes, added } = checkMergeLaw(
      site,
      compile([disallow("/new")]),
      ["googlebot", "other"],
      ["/", "/a", "/new"],
    );
    expect(added[0][0]).toBe(site.length);
    expect(strictRules(textOf(bytes), "*")).toContain("Disallow: /new");
  });

  test("does not stand in for an opt-out, though it closes the site already", () => {
    expect(
      strictRules(merged("User-agent: GPTBot/1.0\nDisallow: /\n", disallow("/", "gptbot")), "GPTBot"),
    ).toEqual(["Disallow: /"]);
  });

  test("leaves a crawler the site's rules in its new group", () => {
    expect(strictRules(merged("User Agent: bingbot\nDisallow: /a\n", disallow("/new")), "bingbot")).toEqual([
      "Disallow: /a",
      "Disallow: /new",
    ]);
  });
});

test("crawlgate's lines are told from the site's", () => {
  const lines = linesOf(
    merge("# café\r\nUser-agent: GPTBot\r\nDisallow: /a\r\n", compile([disallow("/b", "gptbot")])),
  );
  expect(lines.map(({ text, isAdded }) => (isAdded ? `+${text}` : text))).toEqual([
    "# café",
    "User-agent: GPTBot",
    "+Disallow: /b",
    "Disallow: /a",
  ]);
});

describe("the check of the law", () => {
  const site = "User-agent: GPTBot\nUser-agent: CCBot\nDisallow: /z\n";
  const check = (added, more) => () =>
    checkMergeLaw(site, compile([disallow("/", "bingbot")]), ["gptbot", "bingbot"], ["/a", "/z"], {
      bytes: bytesOf(added),
      losses: [],
      ...more,
    });
  const closed = `${site}Disallow: /a\nUser-agent: bingbot\nDisallow: /`;

  test("lets a loss excuse only its own reader and its own Allow", () => {
    expect(check(closed, { losses: [{ allow: "/a", tokens: ["gptbot"] }] })).not.toThrow();
    expect(check(closed, { losses: [{ allow: "/b", tokens: ["gptbot"] }] })).toThrow(
      "gptbot at /a should be open",
    );
    expect(check(closed, { losses: [{ allow: "/a", tokens: ["ccbot"] }] })).toThrow(
      "gptbot at /a should be open",
    );
  });

  test("holds a result that is too large to the site's rules and to those for the whole site", () => {
    expect(check(site, { isTooLarge: true })).toThrow("bingbot at /a should be closed");
    expect(check("User-agent: bingbot\nDisallow: /", { isTooLarge: true })).toThrow(
      "gptbot at /z should be closed",
    );
  });
});

describe("the law, on random files and policies", () => {
  const IDS = [
    "googlebot",
    "googlebot-image",
    "applebot",
    "applebot-extended",
    "adsbot-google",
    "gptbot",
    "oai-searchbot",
    "yandexbot",
    "named",
    "unnamed",
  ];
  const AGENTS = [
    "*",
    "*",
    "Googlebot",
    "Googlebot-Image",
    "Applebot",
    "GPTBot",
    "AdsBot-Google",
    "Yandex",
    "Named",
  ];
  const targets = ["/"];
  for (const target of targets)
    if (target.length < 5) targets.push(...["a", "b", "c"].map((letter) => target + letter));

  function scenario(seed, letters) {
    const random = seeded(seed);
    const pattern = () =>
      `/${random.text(letters, 3)}${letters.includes("*") && random.chance(0.25) ? "$" : ""}`;
    const line = () =>
      random.pick([
        `Allow: ${pattern()}`,
        `Allow: ${pattern()}`,
        `Disallow: ${pattern()}`,
        `Disallow: ${pattern()}`,
        "Disallow:",
        "Crawl-delay: 1",
        "# note",
        "",
        "Sitemap: /s",
      ]);
    const group = () => [
      `User-agent: ${random.pick(AGENTS)}`,
      ...random.times(1, () => `User-agent: ${random.pick(AGENTS)}`),
      ...random.times(4, line),
    ];
    const rule = () => ({
      path: [pattern(), ...random.times(1, pattern)],
      ...random.pick([
        { access: "disallow" },
        { access: "disallow" },
        { access: "allow" },
        { access: "allow" },
        { aiTraining: false },
        { aiTraining: true },
        { aiAnswers: false },
      ]),
      ...(random.chance(0.4) && {
        crawlers: [random.pick(["googlebot", "applebot", "gptbot", "search", "googlebot-image"])],
      }),
      ...(random.chance(0.15) && { host: random.pick(["site.example", "other.example"]) }),
    });
    return [
      random
        .times(4, group)
        .flat()
        .join(random.pick(["\n", "\r\n", "\r"])),
      compile([rule(), ...random.times(5, rule)]),
    ];
  }

  test("holds exactly for prefixes, and every byte of the site's file stays", () => {
    for (let seed = 1; seed <= (process.env.CRAWLGATE_FULL ? 600 : 100); seed++) {
      const [site, policy] = scenario(seed, ["a", "b"]);
      const { losses, bytes, added } = checkMergeLaw(site, policy, IDS, targets);
      expect(losses).toEqual([]);
      expect(textOf(bytes.filter((_, at) => !added.some(([start, end]) => at >= start && at < end)))).toBe(
        site,
      );
    }
  });

  test("holds with wildcards, which seldom cost a reported loss", () => {
    const seeds = Array.from({ length: process.env.CRAWLGATE_FULL ? 1200 : 200 }, (_, index) => index + 1);
    const lossy = seeds.filter(
      (seed) => checkMergeLaw(...scenario(seed, ["a", "b", "*"]), IDS, targets).losses.length > 0,
    );
    expect(lossy.length / seeds.length).toBeLessThan(0.03);
  });

  test.each([
    { outranksBy: "padding", exceptions: "all" },
    { outranksBy: "padding", exceptions: "simple" },
    { outranksBy: "padding", exceptions: "to-whole-site" },
    { outranksBy: "padding", exceptions: "none" },
  ])("holds in the shorter style %j, with the lines at the end", (style) => {
    for (let seed = 1; seed <= (process.env.CRAWLGATE_FULL ? 100 : 25); seed++) {
      const [site, policy] = scenario(seed, ["a", "b", "*"]);
      const additions = additionsFor(policy, "site.example", 0);
      if (!additions) continue;
      const file = parseRobots(bytesOf(site));
      const plan = planMerge(file, additions, style, new Budget());
      let text = site;
      for (const { at, text: added } of layOut(plan, [], "at-end", file, site.length).reverse())
        text = text.slice(0, at) + added + text.slice(at);
      checkMergeLaw(site, policy, IDS, targets, { bytes: bytesOf(text), losses: plan.losses });
    }
  });
});
