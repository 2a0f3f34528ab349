import { describe, expect, test } from "vitest";
import { BUILT_IN } from "../../../src/core/crawlers/catalogue.ts";
import { askRobots } from "../../../src/core/robots/match.ts";
import { covers, intersects, lengthen, overlap } from "../../../src/core/robots/overlap.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { canonical, compilePattern, matches, ROBOTS_LIMIT } from "../../../src/core/robots/pattern.ts";
import { PatternIndex } from "../../../src/core/robots/pattern-index.ts";
import { bytesOf } from "../../support/policy.ts";
import { seeded } from "../../support/random.ts";

const ask = (file, id, path) =>
  askRobots(parseRobots(bytesOf(file)), BUILT_IN.crawlers.get(id) ?? { id }, canonical(path));
const allows = (...args) => ask(...args).isAllowed;

describe("RFC 9309", () => {
  test("2.2.1: groups of one token are combined, in any case, and replace *", () => {
    const file =
      "User-agent: *\nDisallow: /a\nUser-agent: BOT\nDisallow: /b\nUser-agent: bot/2.0\nDisallow: /c";
    expect(["/a", "/b", "/c"].map((path) => allows(file, "bot", path))).toEqual([true, false, false]);
  });
  test("2.2.2: the longest match decides, Allow wins a tie, and the answer names its line and group", () => {
    const file = "User-agent: *\n\nDisallow: /a\nAllow: /a/b # fine\nDisallow: /a/b";
    expect(ask(file, "bot", "/a/b/c")).toMatchObject({ isAllowed: true, group: "*", rule: { line: 4 } });
    expect(ask(file, "bot", "/a/c")).toMatchObject({ isAllowed: false, rule: { line: 3 } });
  });
  test.each([
    ["/caf\u00e9", "/caf%c3%a9", true],
    ["/%7Euser", "/~user", true],
    ["/reports/", "/%72eports/x", true],
    ["/a/b", "/a%2Fb", false],
    ["/a%2Ab", "/a*b", true],
    ["/a%2Ab", "/axb", false],
    ["/a$b", "/a$b", true],
    ["/*?q='", "/x?q=%27", true],
    ["/*.pdf$", "/a.pdf?x", false],
    ["/a*a$", "/a", false],
    ["/A", "/a", false],
  ])("2.2.2 and 2.2.3: %s against %s is %s", (pattern, path, isMatch) => {
    expect(allows(`User-agent: *\nDisallow: ${pattern}`, "bot", path)).toBe(!isMatch);
  });
  test("2.2.4: other lines do not end a group's list of agents", () => {
    expect(
      allows("User-agent: a\nCrawl-delay: 1\nSitemap: /s\n\nUser-agent: b\nDisallow: /", "a", "/x"),
    ).toBe(false);
  });
  test("2.5: what lies past 500 KiB does not count", () => {
    const file = `User-agent: *\nDisallow: /a\n${"#".repeat(ROBOTS_LIMIT)}\nDisallow: /b`;
    expect([allows(file, "bot", "/a"), allows(file, "bot", "/b")]).toEqual([false, true]);
  });
});

describe("files as they are saved", () => {
  test.each(["\n", "\r", "\r\n"])("with a byte order mark and lines that end in %j", (end) => {
    expect(ask(`\uFEFFUser-agent: *${end}${end}Disallow: /a${end}`, "bot", "/a").rule.line).toBe(3);
  });
  test("with bytes that are not UTF-8, and UTF-8 that ends in byte A0", () => {
    const file = Uint8Array.from([
      ...bytesOf("User-agent: *\nDisallow: /caf"),
      0xe9,
      0x80,
      ...bytesOf("\nDisallow: /\u00e0"),
    ]);
    expect(["/caf%E9%80", "/%C3%A0", "/%C3%A1"].map((path) => allows(file, "bot", path))).toEqual([
      false,
      false,
      true,
    ]);
  });
  test("with a no-break space after *, which then names nobody, as for Google", () => {
    expect(
      allows(Uint8Array.from([...bytesOf("User-agent: *"), 0xa0, ...bytesOf("\nDisallow: /")]), "bot", "/"),
    ).toBe(true);
  });
  test("with a name that has a space or a dot, which counts whole and as its first word", () => {
    const file = "User-agent: Acme Bot\nDisallow: /a\nUser-agent: acme.ai\nDisallow: /b";
    const closedTo = (id) =>
      ["/a", "/b"].filter(
        (path) => !askRobots(parseRobots(bytesOf(file)), { id, token: id }, path).isAllowed,
      );
    expect(["acme bot", "acme.ai", "acme"].map(closedTo)).toEqual([["/a"], ["/b"], ["/a", "/b"]]);
  });
  test("with the slips that Google accepts", () =>
    expect(allows("useragent bot\ndissallow : /a", "bot", "/a")).toBe(false));
});

describe("patterns", () => {
  const random = seeded(3);
  const pattern = () =>
    compilePattern(`/${random.text(["a", "b", "/", "*"], 5)}${random.chance(0.3) ? "$" : ""}`);
  const targets = ["/"];
  for (const target of targets)
    if (target.length < 7) targets.push(...["a", "b", "/"].map((letter) => target + letter));
  const matched = (...patterns) =>
    targets.filter((target) => patterns.some((each) => matches(each, target))).join();

  test("match as the equivalent regular expression does", () => {
    for (const each of Array.from({ length: 300 }, pattern)) {
      const expression = new RegExp(`^${each.text.replaceAll("*", ".*")}`);
      expect(matched(each), each.text).toBe(targets.filter((target) => expression.test(target)).join());
    }
  });

  test("an overlap matches exactly what both do, and lengthening changes nothing", () => {
    for (let round = 0; round < 600; round++) {
      const [a, b] = [pattern(), pattern()];
      const both = targets.filter((target) => matches(a, target) && matches(b, target)).join();
      expect(matched(...overlap(a, b)), `${a.text} ${b.text}`).toBe(both);
      expect(intersects(a, b), `${a.text} ${b.text}`).toBe(overlap(a, b).length > 0);
      if (covers(a, b)) expect(both).toBe(matched(b));
      expect(matched(lengthen(a, 12) ?? a)).toBe(matched(a));
    }
  });

  test("the index finds what a scan finds", () => {
    const items = Array.from({ length: 200 }, (_, id) => ({ id, pattern: pattern() }));
    const index = new PatternIndex(items);
    const ids = (found) =>
      found
        .map(({ id }) => id)
        .sort()
        .join();
    for (const target of targets)
      expect(ids(index.matching(target))).toBe(ids(items.filter((item) => matches(item.pattern, target))));
    for (const { pattern: wanted } of items) {
      const related = ({ pattern: { head } }) => head.startsWith(wanted.head) || wanted.head.startsWith(head);
      expect(ids(index.near(wanted))).toBe(ids(items.filter(related)));
    }
  });

  test("on a long target, which is searched once for all patterns, it still finds what a scan finds", () => {
    const word = () => random.text(["a", "b", "ab", "c"], 7);
    const items = Array.from({ length: 400 }, () => ({
      pattern: compilePattern(
        `/${[0, 1, 2].map(() => (random.chance(0.7) ? `*${word()}` : "")).join("")}${random.chance(0.2) ? "$" : ""}`,
      ),
    }));
    const index = new PatternIndex(items);
    for (let round = 0; round < 40; round++) {
      const target = `/${word()}${"x".repeat(600)}${random.text(["a", "b", "c", "x"], 80)}`;
      expect(new Set(index.matching(target))).toEqual(
        new Set(items.filter((item) => matches(item.pattern, target))),
      );
    }
  });

  test("100 wildcards against 16 KB finish, where backtracking never would", () => {
    expect(matches(compilePattern(`/${"*a".repeat(100)}*b`), `/${"a".repeat(16_000)}`)).toBe(false);
  });
});
