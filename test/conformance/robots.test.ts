import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import example from "../../demo/policy.json" with { type: "json" };
import { lint } from "../../src/analysis/lint/lint.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { askRobots } from "../../src/core/robots/match.ts";
import { parseRobots } from "../../src/core/robots/parse.ts";
import { canonical, exampleOf } from "../../src/core/robots/pattern.ts";
import { checkMergeLaw } from "../support/merge-law.ts";
import { compile, merge } from "../support/policy.ts";
import { COMMON_RULES } from "../support/robots-files.ts";
import { DATA, dataFile, dataRecords, hasData } from "../support/shared-data.ts";

const targetIn = (url) => canonical(`/${url.replace(/^\w+:\/\/[^/?]*\/?/, "").split("#")[0]}`);

/** Where crawlgate departs from Google's parser, how many cases that is, and why. */
const DEPARTURES = {
  "http://foo.bar/foo/bar/ツ": [
    4,
    "Google leaves encoding the URL to its caller, and RFC 9309 2.2.2 has it encoded",
  ],
  "http://foo.bar/foo/bar/baz": [2, "RFC 9309 2.2.2 has %62%61%7A match baz"],
  "http://foo.com/allowed-slash/": [2, "Google alone lets Allow: /dir/index.html open /dir/"],
};

describe.skipIf(!hasData)("against Google's parser", () => {
  test("the matching cases agree, down to the deciding line, but for the listed departures", () => {
    const departures = {};
    for (const each of dataRecords("robots/cases.jsonl")) {
      const file = parseRobots(
        each.robotstxt_base64 ? Buffer.from(each.robotstxt_base64, "base64") : Buffer.from(each.robotstxt),
      );
      const { isAllowed, rule } = askRobots(file, { id: each.useragent.toLowerCase() }, targetIn(each.url));
      if (isAllowed !== each.allowed) departures[each.url] = (departures[each.url] ?? 0) + 1;
      // Google names an empty line too, which decides nothing.
      else if (rule) expect(rule.line, each.source).toBe(each.ref_line);
    }
    expect(departures).toEqual(
      Object.fromEntries(Object.entries(DEPARTURES).map(([url, [count]]) => [url, count])),
    );
  });

  test("the answers on real files agree, with Applebot falling back to Googlebot", () => {
    const rows = dataRecords("robots/real-expected.jsonl");
    // The reference applies no size limit.
    const files = new Map(
      [...new Set(rows.map(({ file }) => file))].map((name) => [
        name,
        parseRobots(dataFile(`robots/${name}`), Number.POSITIVE_INFINITY),
      ]),
    );
    for (const row of rows) {
      const id = row.useragent.toLowerCase();
      const fallsBack = id === "applebot" && !row.ref_has_group;
      const expected = fallsBack
        ? rows.find(
            ({ file, url, useragent }) => file === row.file && url === row.url && useragent === "Googlebot",
          )
        : row;
      const { isAllowed, rule } = askRobots(
        files.get(row.file),
        BUILT_IN.crawlers.get(id) ?? { id },
        targetIn(row.url),
      );
      expect([isAllowed, rule?.line ?? expected.ref_line], JSON.stringify(row)).toEqual([
        expected.allowed,
        expected.ref_line,
      ]);
    }
    expect(rows).toHaveLength(1024);
  });

  test("every real file under 250 KB carries a common policy, within 6 times its size and 10 KB", () => {
    const files = readdirSync(join(DATA, "robots/real"))
      .filter((name) => name.endsWith(".txt"))
      .map((name) => [name, dataFile(`robots/real/${name}`)])
      .filter(([, bytes]) => bytes.length < 250_000);
    for (const [name, site] of files) {
      const { isTooLarge, bytes } = merge(site, compile(COMMON_RULES));
      expect([isTooLarge, bytes.length <= 6 * site.length + 10_000], name).toEqual([false, true]);
    }
    expect(files).toHaveLength(33);
  });

  test("the merge keeps its law on every real file, and lint reads them all", () => {
    const policies = [
      compile(COMMON_RULES),
      compile(example.rules),
      compile([
        { path: ["/*.pdf$", "/w"], access: "disallow" },
        { path: "/wiki/", access: "allow" },
        { path: "/a", crawlers: ["googlebot"], access: "disallow" },
        { aiAnswers: false },
      ]),
    ];
    const outcomes = { tooLarge: new Set(), lossy: new Set(), utf16: new Set() };
    for (const name of readdirSync(join(DATA, "robots/real")).filter((file) => file.endsWith(".txt"))) {
      const bytes = dataFile(`robots/real/${name}`);
      const file = parseRobots(bytes);
      const examples = [
        ...new Set(file.groups.flatMap(({ rules }) => rules.map(({ pattern }) => exampleOf(pattern)))),
      ].filter((target) => target.startsWith("/"));
      const step = Math.ceil(examples.length / (process.env.CRAWLGATE_FULL ? 150 : 15));
      const targets = [
        "/",
        "/search",
        "/search/about",
        "/wiki/a",
        ...examples.filter((_, index) => index % step === 0),
      ].flatMap((target) => [target, `${target}x.pdf`, `${target}?s=1`]);
      const ids = [
        ...new Set([
          "other",
          "googlebot",
          "applebot",
          "googlebot-image",
          "adsbot-google",
          "bingbot",
          "gptbot",
          "claudebot",
          "oai-searchbot",
          ...[...file.groupsByToken.keys()].slice(0, 25),
        ]),
      ];
      for (const policy of policies) {
        const { isTooLarge, losses } = checkMergeLaw(bytes, policy, ids, targets);
        if (isTooLarge) outcomes.tooLarge.add(name);
        if (losses.length) outcomes.lossy.add(name);
        if (lint(policy, [{ host: "site.example", bytes }]).some(({ message }) => message.includes("UTF-16")))
          outcomes.utf16.add(name);
      }
    }
    expect(outcomes).toEqual({
      tooLarge: new Set(["docs.oracle.com.txt"]),
      lossy: new Set(),
      utf16: new Set(["store.usps.com.txt", "www.myvue.com.txt"]),
    });
  });
});
