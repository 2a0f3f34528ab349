import { expect, test } from "vitest";
import { BoundedMap } from "../../src/core/collections.ts";

test.each([null, false, 0, ""])("%j is a value, and replaces an older one", (value) => {
  const map = new BoundedMap(4);
  for (const key of ["a", "b", "c"]) map.set(key, "old");
  map.set("a", value);
  expect(map.get("a")).toBe(value);
});

test("a bounded map keeps the newest entries and no more than its limit", () => {
  const map = new BoundedMap(100);
  const keys = Array.from({ length: 1000 }, (_, key) => map.set(key, key));
  expect(keys.filter((key) => map.get(key) !== undefined)).toEqual(keys.slice(900));
});
