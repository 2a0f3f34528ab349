import { expect, test } from "vitest";
import { clientAddress, formatAddress, parseAddress, reverseName } from "../../src/core/address.ts";
import { formatPrefix, parsePrefix } from "../../src/core/prefix.ts";

test.each([
  ["17.58.101.179", "17.58.101.179"],
  ["255.255.255.255", "255.255.255.255"],
  ["2001:0DB8:0:0:0:0:0:1", "2001:db8::1"],
  ["1:0:0:2:0:0:0:3", "1:0:0:2::3"],
  ["1:0:0:2:3:0:0:4", "1::2:3:0:0:4"],
  ["10:0:0:1:100:0:1:1", "10::1:100:0:1:1"],
  ["1:2:3:4:5:6:7::", "1:2:3:4:5:6:7:0"],
  ["::", "::"],
  ["::ffff:66.249.66.1", "66.249.66.1"],
])("%s is written %s (RFC 5952)", (text, canonical) => {
  expect(formatAddress(parseAddress(text))).toBe(canonical);
});

test.each([
  "",
  "1.2.3",
  "1.2.3.4.5",
  "01.2.3.4",
  "1.2.3.256",
  " 1.2.3.4",
  "1.2.3.4:80",
  "1::2::3",
  ":1::",
  "1::2:",
  "12345::",
  "fe80::1%eth0",
  "[::1]",
  "1:2:3:4:5:6:7:8:9",
  "1:2:3:4::5:6:7:8",
])("%j is no address", (text) => expect(parseAddress(text)).toBeUndefined());

test.each([
  ["192.0.2.77/24", "192.0.2.0/24"],
  ["192.0.2.77", "192.0.2.77/32"],
  ["2001:db8::1/33", "2001:db8::/33"],
  ["::ffff:192.0.2.0/120", "192.0.2.0/24"],
  ["192.0.2.0/33", undefined],
  ["192.0.2.0/", undefined],
  ["192.0.2.0/024", undefined],
])("the prefix %s is %s", (text, canonical) => {
  const prefix = parsePrefix(text);
  expect(prefix && formatPrefix(prefix)).toBe(canonical);
});

test("reverse names run backwards, by octet or by nibble", () => {
  expect(reverseName(parseAddress("17.58.101.179"))).toBe("179.101.58.17.in-addr.arpa");
  expect(reverseName(parseAddress("2001:db8::1b"))).toBe(`b.1.${"0.".repeat(22)}8.b.d.0.1.0.0.2.ip6.arpa`);
});

test("CF-Connecting-IPv6 counts only beside a Pseudo IPv4 stand-in", () => {
  const read = (headers) => {
    const address = clientAddress(new Headers(headers));
    return address && formatAddress(address);
  };
  expect(read({ "cf-connecting-ip": "241.1.2.3", "cf-connecting-ipv6": "2001:db8::1" })).toBe("2001:db8::1");
  expect(read({ "cf-connecting-ip": "198.51.100.7", "cf-connecting-ipv6": "2001:db8::1" })).toBe(
    "198.51.100.7",
  );
  expect(read({ "cf-connecting-ip": "241.1.2.3" })).toBeUndefined();
  expect(read({ "x-forwarded-for": "66.249.66.1", "true-client-ip": "66.249.66.1" })).toBeUndefined();
});
