import { BlockList, isIP } from "node:net";
import { expect, test } from "vitest";
import { formatAddress, parseAddress } from "../../src/core/address.ts";
import { PrefixSet } from "../../src/core/prefix.ts";
import { seeded } from "../support/random.ts";

test.each([
  ["ipv4", 1],
  ["ipv6", 4],
])("a set of %s prefixes agrees with node:net's BlockList", (family, words) => {
  const outcomes = { true: 0, false: 0 };
  for (let seed = 1; seed <= 200; seed++) {
    const random = seeded(seed);
    const bases = Array.from({ length: 3 }, () => Array.from({ length: words }, random.word));
    // Addresses a few bits from a base make prefixes nest, touch and narrowly miss.
    const near = () => {
      const address = [...random.pick(bases)];
      for (const bit of random.times(2, () => random.below(32 * words)))
        address[bit >> 5] = (address[bit >> 5] ^ (1 << (bit & 31))) >>> 0;
      return formatAddress(address);
    };
    const prefixes = random.times(12, () => [
      near(),
      32 * words - random.below(random.pick([4, 16 * words, 32 * words + 1])),
    ]);
    const reference = new BlockList();
    for (const [first, bits] of prefixes) reference.addSubnet(first, bits, family);
    const set = new PrefixSet(prefixes.map((prefix) => prefix.join("/")));
    for (const address of Array.from({ length: 100 }, near)) {
      const isInside = set.find(parseAddress(address)) !== undefined;
      expect(isInside, `${address} with seed ${seed}`).toBe(reference.check(address, family));
      outcomes[isInside]++;
    }
  }
  expect(Math.min(outcomes.true, outcomes.false)).toBeGreaterThan(3000);
});

test("random text is an address exactly when node:net says so, and survives a round trip", () => {
  const random = seeded(1);
  const parts = [
    ":",
    ":",
    "::",
    ".",
    "0",
    "1",
    "a:",
    "F",
    "ffff:",
    "255",
    "256",
    "1.2.3.4",
    "1:2:3:",
    "g",
    " ",
  ];
  let valid = 0;
  for (let round = 0; round < 200_000; round++) {
    const text = random.text(parts, 8);
    const address = parseAddress(text);
    if (Boolean(address) !== isIP(text) > 0) expect.fail(text);
    if (!address) continue;
    valid++;
    expect(parseAddress(formatAddress(address))).toEqual(address);
  }
  expect(valid).toBeGreaterThan(2000);
});
