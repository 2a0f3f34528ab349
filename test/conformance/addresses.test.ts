import { expect, test } from "vitest";
import { parseAddress, parseLiteral, reverseName } from "../../src/core/address.ts";
import { PrefixSet, parsePrefix } from "../../src/core/prefix.ts";
import { dataRecords, hasData } from "../support/shared-data.ts";

const hex = (address) => address?.map((word) => word.toString(16).padStart(8, "0")).join("");

test.skipIf(!hasData)("Go's and CPython's address vectors", () => {
  const vectors = dataRecords("ip/vectors.jsonl");
  for (const vector of vectors) {
    const { type, input, policy } = vector;
    // Where the two differ or it is a matter of taste: a bare address is a prefix, and the other forms are refused.
    const isValid = policy ? policy === "bare-address" : vector.valid;
    if (type === "addr") expect(hex(parseLiteral(input)), input).toBe(isValid ? vector.hex : undefined);
    if (type === "cidr") {
      const prefix = parsePrefix(input);
      expect(prefix !== undefined, input).toBe(isValid);
      if (prefix && vector.valid)
        expect([hex(prefix.first), prefix.bits], input).toEqual([vector.hex, vector.bits]);
    }
    if (type === "contains")
      expect(new PrefixSet([vector.cidr]).find(parseAddress(input)) !== undefined, input).toBe(
        vector.expected,
      );
    if (type === "ptr")
      expect(parseAddress(input) ? `${reverseName(parseAddress(input))}.` : null, input).toBe(
        vector.expected,
      );
  }
  expect(vectors).toHaveLength(358);
});
