import { expect, test } from "vitest";
import { traceRule } from "../../../src/analysis/changes/concurrent-edits.ts";
import { differenceOf, pairEdits } from "../../../src/analysis/changes/difference.ts";

/** A letter is a rule for that path, and its capital is that rule with another directive. */
const rulesOf = (letters) =>
  [...letters].map((letter) => ({
    path: `/${letter.toLowerCase()}`,
    directives: [letter === letter.toLowerCase() ? "noindex" : "nofollow"],
  }));

test.each([
  ["ab", "xab", [1, 2]],
  ["ab", "ba", [1, 0]],
  ["ab", "b", [undefined, 0]],
  ["ab", "xb", [0, 1]],
  ["ab", "xbA", [2, 1]],
  ["ab", "bx", [undefined, 0]],
  ["aa", "aA", [0, 1]],
  ["aa", "xaa", [1, 2]],
  ["aa", "a", [undefined, undefined]],
])("from %s to %s the rules go to %j", (before, after, places) => {
  expect(places.map((_, index) => traceRule(rulesOf(before), rulesOf(after), index))).toEqual(places);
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
