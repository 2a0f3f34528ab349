import { expect, test } from "vitest";
import { collapse } from "../../src/core/prefix.ts";
import { seeded } from "../support/random.ts";

test.each([
  ["10.0.1.0/24 10.0.0.128/25 10.0.0.0/25 10.0.0.7/32 10.0.1.0/24", "10.0.0.0/23"],
  // Neighbours, but not the halves of one block.
  ["10.0.1.0/24 10.0.2.0/24", "10.0.1.0/24 10.0.2.0/24"],
  ["2001:db8:0:1::/64 192.0.2.0/24 2001:db8::/64", "192.0.2.0/24 2001:db8::/63"],
  ["2001:db9::/32 2001:db8::/33 2001:db8:8000::/33", "2001:db8::/31"],
  ["0.0.0.0/1 128.0.0.0/1 ::/1", "0.0.0.0/0 ::/1"],
])("%s is %s", (given, expected) => expect(collapse(given.split(" ")).join(" ")).toBe(expected));

test("random blocks come out as the largest blocks that their addresses fill", () => {
  const random = seeded(1);
  for (let round = 0; round < 300; round++) {
    const isHeld = Array(256).fill(false);
    const given = Array.from({ length: random.below(60) }, () => {
      const size = 2 ** random.below(6);
      const first = random.below(256 / size) * size;
      isHeld.fill(true, first, first + size);
      return `192.0.2.${first}/${32 - Math.log2(size)}`;
    });
    const largest = (first, size) => {
      if (isHeld.slice(first, first + size).every(Boolean))
        return [`192.0.2.${first}/${32 - Math.log2(size)}`];
      return size === 1 ? [] : [...largest(first, size / 2), ...largest(first + size / 2, size / 2)];
    };
    expect(collapse(given)).toEqual(largest(0, 256));
  }
});
