import { expect, test } from "vitest";
import { indexOfEqual, indexOfSimilar } from "../../../src/analysis/changes/concurrent-edits.ts";
import { differenceOf, formatChanges, pairEdits } from "../../../src/analysis/changes/difference.ts";

/** A letter is a rule for that path, and its capital is that rule with another directive. */
const rulesOf = (letters) =>
  [...letters].map((letter) => ({
    path: `/${letter.toLowerCase()}`,
    directives: [letter === letter.toLowerCase() ? "noindex" : "nofollow"],
  }));

test.each([
  ["ab", "xab", [1, 2]],
  ["ab", "ba", [1, 0]],
  ["ab", "Ab", [undefined, 1]],
  ["aa", "aa", [0, 1]],
  ["aa", "aA", [0, 0]],
  ["aa", "a", [0, 0]],
])("from %s to %s the equal rules are at %j", (before, after, places) => {
  const policy = { version: 1, rules: rulesOf(after) };
  expect(rulesOf(before).map((rule, index) => indexOfEqual(policy, rule, index))).toEqual(places);
});

test.each([
  ["ab", "bA", 1],
  ["ab", "b", undefined],
  ["ab", "bX", undefined],
])("from %s to %s the new rule that is most like the first is at %s", (before, after, place) => {
  const policyOf = (letters) => ({ version: 1, rules: rulesOf(letters) });
  expect(indexOfSimilar(policyOf(before), policyOf(after), rulesOf(before)[0])).toBe(place);
});

test("an edit is shown as the entries that differ, and what is unrelated as removed and added", () => {
  const ranges = Array.from({ length: 250 }, (_, n) => `192.0.2.${n}/32`);
  const policy = (rule, ranges) => ({ rules: [rule], customCrawlers: [{ token: "PartnerBot", ranges }] });
  const before = policy({ path: "/a", access: "disallow" }, ranges);
  const after = policy({ path: "/b", paywalled: true }, ranges.with(240, "10.0.0.0/8"));
  expect(pairEdits(differenceOf(before, after))).toMatchObject([
    { kind: "removed" },
    { kind: "added" },
    { kind: "changed", lost: [["ranges", "192.0.2.240/32"]], gained: [["ranges", "10.0.0.0/8"]] },
  ]);
});

test("a terminal is shown a few entries of each list, and a count", () => {
  const urls = Array.from({ length: 300 }, (_, n) => `/${n}`);
  const before = { rules: [{ urls: urls.slice(0, 200), directives: ["noindex"] }] };
  const after = { rules: [{ urls: urls.slice(1), directives: ["noindex", "nofollow"] }] };
  expect(formatChanges(differenceOf(before, after))).toEqual([
    "~ rules: noindex, nofollow on /1, /2, /3 and 296 more",
    "  - urls: /0",
    ...urls.slice(200, 205).map((url) => `  + urls: ${url}`),
    "  + urls: … and 95 more",
    "  + directives: nofollow",
  ]);
  expect(formatChanges(differenceOf(before, {}))).toEqual([
    '- rules: {"urls":["/0","/1","/2","/3","/4","… and 195 more"],"directives":["noindex"]}',
  ]);
});
