import { lint } from "../../src/analysis/lint/lint.ts";
import { LineReader } from "../../src/cli/replay/formats/line-reader.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { locationOf } from "../../src/core/location.ts";
import { mediaTypeOf } from "../../src/core/policy/file-type.ts";
import { readPolicyText } from "../../src/core/policy/input/policy-text.ts";
import { validatePolicy } from "../../src/core/policy/input/validate.ts";
import { parsePrefix } from "../../src/core/prefix.ts";
import { askRobots } from "../../src/core/robots/match.ts";
import { parseRobots } from "../../src/core/robots/parse.ts";
import { canonical, compilePattern, matches } from "../../src/core/robots/pattern.ts";
import { bytesOf, compile, merge } from "./policy.ts";
import { seeded } from "./random.ts";

const POLICY = compile([
  { path: ["/a*b", "/b"], access: "disallow" },
  { path: "/b/*a", access: "allow" },
  { aiTraining: false },
  { path: "/a", directives: ["noindex"] },
]);
const ODD = [" ", "\t", "\0", "é", "\uD800", "%", "\\", '"'];

/** Each parser written here: the pieces that its input is made of, the most that it is given, and a run of it. */
export const PARSERS = {
  addresses: {
    parts: [":", "::", ".", "/", "0", "1", "ffff", "255", "1.2.3.4"],
    size: 16_000,
    run: (text) => parsePrefix(text) !== undefined,
  },
  claims: {
    parts: ["Googlebot", "Googlebot/", "like ", "(", ";", "bot", "-", "a", "Yeti", "Claude-User;"],
    size: 128_000,
    run: (text) => BUILT_IN.readClaim(text) !== undefined,
  },
  patterns: {
    parts: ["*", "*a", "a", "b", "$", "/", "%2A", "%e"],
    size: 16_000,
    run: (text) => matches(compilePattern(`/${text.slice(0, 2000)}`), canonical(`/${text}`)),
  },
  URLs: {
    parts: ["/", ".", "..", "%2e", "?", "#", ".pdf", "filename=", ";"],
    size: 16_000,
    run: (text) =>
      mediaTypeOf(
        { status: 200, headers: { get: (name) => (name === "content-disposition" ? text : null) } },
        locationOf(`https://a.example/${text}`).target,
      ) !== "",
  },
  "robots.txt": {
    parts: [
      "\n",
      "\r",
      "#",
      ":",
      "*",
      "$",
      "a",
      "b",
      "/",
      "\nUser-agent: *",
      "\nUser-agent: a",
      "\nUser-agent: Googlebot",
      "\nAllow: /",
      "\nDisallow: /",
      "\nCrawl-delay: 1",
    ],
    size: 500_000,
    run: (text) => {
      const bytes = bytesOf(`User-agent: *\nDisallow: /${text}`);
      merge(bytes, POLICY);
      lint(POLICY, [{ host: "site.example", bytes }]);
      return askRobots(parseRobots(bytes), { id: "a" }, "/ab").isAllowed;
    },
  },
  logs: {
    parts: [
      '] "',
      '" "',
      '" 200 2 "',
      "[",
      "\\x22",
      "{",
      "}",
      '{"request":',
      '"ClientRequestUserAgent":"',
      "null",
      "1.2.3.4 ",
      ", ",
      "web-1 | ",
      "2026-12-25T17:00:46Z ",
      '{"log":"',
      '1 [] "GET / x" 200 2 "-" "a"',
    ],
    size: 256_000,
    run: (text) => {
      const line = new LineReader().read(text);
      return typeof line !== "string" && typeof line.entry() !== "string";
    },
  },
  "policy text": {
    parts: ["{", "}", "[", "]", ",", ":", "//", '"rules"', "1", '{"version":1}'],
    size: 1_000_000,
    run: (text) => readPolicyText(text).policy !== undefined,
  },
  "policy values": {
    parts: ["noindex", ",", ":", "/", "a", "max-snippet:", "unavailable_after:", "Wed", "*.", "1"],
    size: 100_000,
    run: (text) =>
      ["path", "host", "directives", "crawlers", "types", "note"].filter(
        (key) => validatePolicy({ version: 1, rules: [{ directives: "noindex", [key]: text }] }).policy,
      ).length > 1,
  },
};

export function* shortInputs({ parts }, count) {
  const random = seeded(parts.length);
  for (let n = 0; n < count; n++)
    yield random.text(random.chance(0.5) ? parts : [...parts, ...ODD], random.pick([3, 10, 40]));
}

/** A short piece repeated up to the limit is what makes a parser that is not linear crawl. Only a full run goes that far. */
export function* longInputs({ parts, size: limit }) {
  const size = process.env.CRAWLGATE_FULL ? limit : Math.min(limit, 32_000);
  const random = seeded(size);
  const units = [
    ...parts,
    ...ODD,
    ...Array.from(
      { length: process.env.CRAWLGATE_FULL ? 25 : 5 },
      () => random.pick(parts) + random.text([...parts, " "], 4),
    ),
  ];
  for (const unit of units) yield unit.repeat(size / unit.length);
  yield Array.from({ length: size / 8 }, () => random.pick(parts))
    .join("")
    .slice(0, size);
}
