import { describe, expect, test } from "vitest";
import { lintSignals } from "../../../src/analysis/lint/signals.ts";
import { AI_SETTINGS, PREFERENCE_FIELDS, SIGNAL_NAMES } from "../../../src/core/crawlers/signals.ts";
import { evaluate } from "../../../src/core/engine.ts";
import { reaches, restrictionsInForce } from "../../../src/core/policy/precedence.ts";
import { servedTdmRep } from "../../../src/core/policy/robots-rules.ts";
import { groupsFor } from "../../../src/core/robots/match.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { readStatement, statementsAt, statementsIn } from "../../../src/core/robots/preferences.ts";
import { readTdmRep, tdmEntryAt, writeTdmRep } from "../../../src/core/robots/tdmrep.ts";
import { checkMergeLaw } from "../../support/merge-law.ts";
import { bytesOf, compile, merge, textOf } from "../../support/policy.ts";
import { seeded } from "../../support/random.ts";
import { BAD_BOTS } from "../../support/robots-files.ts";

const [SIGNAL, USAGE] = PREFERENCE_FIELDS;
const ALL = { signals: SIGNAL_NAMES };
const NO_TRAINING = { aiTraining: false };

const extrasFor = (file, policy, id) =>
  groupsFor(file, policy.catalogue.crawlers.get(id) ?? { id }).groups.flatMap(({ extras }) => extras);

function linesFor(id, rules, site = "", more = { signals: ["content-signal"] }) {
  const policy = compile(rules, more);
  return extrasFor(parseRobots(merge(site, policy).bytes), policy, id).map(({ text }) => text);
}

describe("reading a field", () => {
  const read = (field, text) => {
    const statement = readStatement(field, text);
    return statement && [statement.pattern.text, Object.fromEntries(statement.values)];
  };
  test.each([
    [SIGNAL, "Search=Yes,ai-train = no", ["/", { search: "yes", "ai-train": "no" }]],
    [SIGNAL, "/Docs/ ai-train=no", ["/Docs/", { "ai-train": "no" }]],
    [USAGE, "train-ai=y, train-ai=n;x=1", ["/", { "train-ai": "n" }]],
    [USAGE, "train-ai=n, Search=y", undefined],
    [USAGE, "/only-a-path", undefined],
  ])("%#", (field, text, expected) => expect(read(field, text)).toEqual(expected));
});

describe("in robots.txt", () => {
  test("every group gets each field, closed groups and crawlers that ignore * included", () => {
    const site = "User-agent: Named\nDisallow: /a\n\nUser-agent: Bad\nDisallow: /\n";
    for (const id of ["other", "named", "bad", "gptbot", "adsbot-google"])
      expect(linesFor(id, [NO_TRAINING], site, ALL), id).toEqual([
        "Content-Signal: ai-train=no",
        "Content-Usage: train-ai=n",
      ]);
  });

  test("a longer path restates every category, since it inherits none", () => {
    const rules = [
      NO_TRAINING,
      { path: "/essays/", aiAnswers: false },
      { path: "/essays/open/", aiTraining: true },
    ];
    expect(linesFor("other", rules, "", { signals: ["content-usage"] })).toEqual([
      "Content-Usage: train-ai=n",
      "Content-Usage: /essays/ train-ai=n, ai-use=n",
      "Content-Usage: /essays/open/ train-ai=y, ai-use=n",
    ]);
  });

  test("two paths that overlap get a line for the overlap", () => {
    expect(
      linesFor("other", [
        { path: "/*.pdf$", ...NO_TRAINING },
        { path: "/essays/", aiAnswers: false },
      ]),
    ).toEqual([
      "Content-Signal: /*.pdf$ ai-train=no",
      "Content-Signal: /essays/ ai-input=no",
      "Content-Signal: /essays/*.pdf$ ai-train=no, ai-input=no",
    ]);
  });

  test("a licensed crawler is told yes in a group of its own, with the rules that it followed", () => {
    const policy = compile([NO_TRAINING, { crawlers: ["gptbot"], aiTraining: true }], {
      signals: ["content-signal"],
    });
    expect(textOf(merge("User-agent: *\nDisallow: /a\n", policy).bytes)).toContain(
      "\nUser-agent: GPTBot\nDisallow: /a\nContent-Signal: ai-train=yes\n",
    );
  });

  test("the site's own lines keep their other keys, and lose only a yes that a rule refuses", () => {
    const site =
      "User-agent: *\nContent-signal: search=yes, ai-train=yes\nContent-Signal: /blog/ search=no\nDisallow:";
    expect(linesFor("other", [NO_TRAINING], site)).toEqual([
      "Content-Signal: search=yes, ai-train=no",
      "Content-Signal: /blog/ search=no, ai-train=no",
    ]);
  });

  test("a line of the site's that says it already is left alone, and no exception lifts it", () => {
    const site = "User-agent: *\nContent-signal: ai-train=no\nDisallow:";
    const lines = linesFor("other", [NO_TRAINING, { path: "/open/", aiTraining: true }], site);
    expect(lines).toContain("Content-signal: ai-train=no");
    expect(lines.join()).not.toContain("yes");
  });

  test("with no signals, a site's yes is not copied into the group that shuts a crawler out", () => {
    const site = "User-agent: *\nContent-Signal: ai-train=yes\nDisallow:";
    expect(["other", "gptbot"].map((id) => linesFor(id, [NO_TRAINING], site, {}))).toEqual([
      ["Content-Signal: ai-train=yes"],
      [],
    ]);
  });

  test("hundreds of groups share the lines where a copy in each would not fit", () => {
    const path = Array.from({ length: 100 }, (_, n) => `/section-${n}/`);
    expect(linesFor("badbot649", [{ path, ...NO_TRAINING }], BAD_BOTS, ALL)).toHaveLength(200);
  });

  test("the licence stands before the first group, and after a byte order mark", () => {
    const { bytes } = merge(
      "\uFEFFUser-agent: *\nDisallow:\n",
      compile([], { licenseUrl: "https://a.example/l.xml" }),
    );
    expect(bytes).toEqual(bytesOf("\uFEFFLicense: https://a.example/l.xml\nUser-agent: *\nDisallow:\n"));
  });

  test("signals with no rule about AI use add nothing", () => {
    expect(merge("User-agent: *\nDisallow: /a\n", compile([], ALL)).added).toEqual([]);
  });
});

describe("in headers", () => {
  function marks(rules, more, target = "/a") {
    const { lines, headers } = evaluate(compile(rules, more), { host: "site.example", target }).marksOn({
      status: 200,
      headers: new Headers(),
    });
    return [
      ...lines.filter(({ crawler }) => crawler !== "bingbot").map(({ text }) => text),
      ...headers.map((header) => header.join(": ")),
    ];
  }
  const terms = { ...ALL, tdmPolicyUrl: "https://a.example/tdm" };

  test("a reservation is said to all, with noai on a line that has no colon", () => {
    expect(marks([NO_TRAINING, { directives: ["max-snippet:0"] }], terms)).toEqual([
      "max-snippet:0",
      "noai, noimageai",
      "tdm-reservation: 1",
      "tdm-policy: https://a.example/tdm",
    ]);
  });

  test("noai as a directive gets such a line too, and is not said twice", () => {
    expect(marks([{ directives: ["noai", "max-snippet:0"] }], {})).toEqual(["max-snippet:0", "noai"]);
    expect(marks([NO_TRAINING, { directives: ["noai"] }], { signals: ["noai"] })).toEqual([
      "noai, noimageai",
    ]);
  });

  test("another spelling of the URL does not dodge them", () => {
    expect(marks([{ path: "/p/", ...NO_TRAINING }], { signals: ["tdmrep"] }, "//p/a")).toEqual([
      "tdm-reservation: 1",
    ]);
  });

  test.each([
    ["without signals", [NO_TRAINING], { tdmPolicyUrl: terms.tdmPolicyUrl, licenseUrl: terms.tdmPolicyUrl }],
    ["inside an exception", [NO_TRAINING, { path: "/a", aiTraining: true }], terms],
    ["for a rule that names its crawlers", [{ crawlers: ["gptbot"], ...NO_TRAINING }], terms],
  ])("there is none %s", (_, rules, more) => expect(marks(rules, more)).toEqual([]));
});

describe("in tdmrep.json", () => {
  const entry = (location, reservation, policy) => ({
    location,
    "tdm-reservation": reservation,
    "tdm-policy": policy,
  });
  const served = (rules, site, more) =>
    JSON.parse(
      writeTdmRep(
        servedTdmRep(compile(rules, { ...ALL, ...more }), "site.example", readTdmRep(bytesOf(site))),
      ),
    );
  const rules = [NO_TRAINING, { path: "/open/", aiTraining: true }];

  test.each(["", "<!doctype html>", "null", '[7, {"location": 1}]'])(
    "beside %j, the narrower path comes first",
    (site) => {
      expect(served(rules, site, { tdmPolicyUrl: "https://a.example/t" })).toEqual([
        entry("/open/", 0),
        entry("/", 1, "https://a.example/t"),
      ]);
    },
  );

  test("the site's entries stay, with their terms and unknown keys, and no exception waives one", () => {
    const own = { ...entry("/*.pdf$", 1, "https://a.example/own"), note: "kept" };
    expect(served(rules, `\uFEFF${JSON.stringify([own])}`)).toEqual([
      entry("/open/*.pdf$", 1, own["tdm-policy"]),
      entry("/open/", 0),
      entry("/*.pdf$", 1, own["tdm-policy"]),
      entry("/", 1),
      own,
    ]);
  });
});

describe("on random policies and files, a signal says no exactly where the policy or the site does", () => {
  const targets = ["/"];
  for (const target of targets) if (target.length < 5) targets.push(`${target}a`, `${target}b`);
  const IDS = ["other", "named", "gptbot", "googlebot", "applebot"];

  function scenario(seed, letters) {
    const random = seeded(seed);
    const path = () => `/${random.text(letters, 3)}`;
    const rule = () => ({
      path: path(),
      [random.pick(AI_SETTINGS)]: random.chance(0.4),
      ...(random.chance(0.25) && { crawlers: [random.pick(["gptbot", "googlebot"])] }),
      ...(random.chance(0.15) && { host: "site.example" }),
    });
    const statement = () =>
      `Content-Usage: /${random.text(["a", "b"], 2)} ${random.pick(["train-ai", "ai-use", "search"])}=${random.pick(["y", "n"])}\n`;
    const group = () =>
      `User-agent: ${random.pick(["*", "Named", "Googlebot", "Named\nUser-agent: GPTBot"])}\n${random.times(2, statement).join("")}Disallow: /bb\n`;
    return {
      policy: compile([rule(), ...random.times(5, rule)], ALL),
      site: random.times(3, group).join(""),
      entries: random.times(3, () => ({ location: path(), "tdm-reservation": random.below(2) })),
    };
  }
  const isRestricted = (policy, setting, id, target) =>
    restrictionsInForce(policy.match("site.example", target), setting, id).length > 0;

  test.each([["ab"], ["ab*"]])("Content-Usage, with paths made of %s", (letters) => {
    for (let seed = 1; seed <= (process.env.CRAWLGATE_FULL ? 120 : 30); seed++) {
      const { policy, site } = scenario(seed, [...letters]);
      expect([...lintSignals(policy)].filter(({ message }) => message.includes("overlap"))).toEqual([]);
      const files = [bytesOf(site), checkMergeLaw(site, policy, IDS, targets).bytes].map((bytes) =>
        parseRobots(bytes),
      );
      for (const id of IDS) {
        const [before, after] = files.map((file) => statementsIn(USAGE, extrasFor(file, policy, id)));
        const isShutOut = groupsFor(files[1], { id }).groups.some(({ rules }) =>
          rules.some(({ pattern }) => pattern.text === "/"),
        );
        for (const [target, setting] of targets.flatMap((each) => AI_SETTINGS.map((name) => [each, name]))) {
          const says = (statements, value) =>
            statementsAt(statements, target).some(({ values }) => values.get(USAGE.keys[setting]) === value);
          const isNo = says(before, "n") || isRestricted(policy, setting, id, target);
          const isGranted = policy
            .match("site.example", target)
            .some(({ rule }) => rule.source[setting] && reaches(rule, id, setting));
          const isRight =
            (says(after, "n") === isNo || (isShutOut && !isNo)) &&
            (!says(after, "y") || says(before, "y") || isGranted);
          if (!isRight)
            throw new Error(
              `Seed ${seed}: ${setting} for ${id} at ${target} should ${isNo ? "" : "not "}be refused`,
            );
        }
      }
    }
  });

  test("tdmrep.json", () => {
    for (let seed = 1; seed <= 500; seed++) {
      const { policy, entries } = scenario(seed, ["a", "b", "*"]);
      const site = readTdmRep(bytesOf(JSON.stringify(entries)));
      const served = readTdmRep(bytesOf(writeTdmRep(servedTdmRep(policy, "site.example", site))));
      expect(
        targets.filter((target) => tdmEntryAt(served, target)?.isReserved),
        `seed ${seed}`,
      ).toEqual(
        targets.filter(
          (target) => tdmEntryAt(site, target)?.isReserved || isRestricted(policy, "aiTraining", "*", target),
        ),
      );
    }
  });
});
