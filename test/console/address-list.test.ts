import { expect, test } from "vitest";
import { addressesIn } from "../../src/console/dashboard/editing/settings-values.ts";
import { validatePolicy } from "../../src/core/policy/input/validate.ts";

const read = (text) => validatePolicy({ version: 1, trustedIps: addressesIn(text) });

test.each([
  "192.0.2.1\n10.0.0.0/8",
  "\uFEFF192.0.2.1,\r\n\r\n,,\r\n10.0.0.0 / 8,\r\n",
  "192.0.2.1, 10.0.0.0/8",
  "# Ours\n192.0.2.1 # the office, not 192.0.2.9\n// VPN\n10.0.0.0/8 ; ticket 12",
  'Name,IP address,Added\n"Office, 2nd floor",192.0.2.1,01/02/2026\nVPN,"10.0.0.0/8",3.2.2026',
  "ip_range\tOwner\n192.0.2.1\tOffice\n10.0.0.0/8\tVPN",
  "Network;Mask\n192.0.2.1;255.255.255.255\n10.0.0.0;255.0.0.0",
  "Address,Bits\n192.0.2.1,32\n10.0.0.0,8",
  "- 192.0.2.1 - the office\n• 10.0.0.0/8 (VPN)",
  "allow 192.0.2.1;\nallow 10.0.0.0/8;",
  "Require ip 192.0.2.1 10.0.0.0/255.0.0.0",
  "-A INPUT -s 192.0.2.1/32 -p tcp --dport 443 -j ACCEPT\nufw allow from 10.0.0.0/8",
  '[\n  "192.0.2.1",\n  "10.0.0.0/8"\n]',
])("%j is the same list", (text) => {
  expect(read(text).policy?.trustedIps).toEqual(["192.0.2.1/32", "10.0.0.0/8"]);
});

test("IPv6 is read beside a label and a comment", () => {
  expect(addressesIn("IPv6\nOffice: 2001:db8::/32 // ours\n[::1]")).toEqual(["2001:db8::/32", "::1"]);
});

test.each([
  ["192.0.2.1 - 192.0.2.9", "192.0.2.1 - 192.0.2.9"],
  ["192.0.2.1 - 9", "192.0.2.1 - 9"],
  ["192.0.2.1-192.0.2.9", "192.0.2.1-192.0.2.9"],
  ["Start IP,End IP\n192.0.2.1,192.0.2.9", "Start IP End IP"],
  ["10.0.0.0 0.0.0.255", "10.0.0.0 0.0.0.255"],
  ["deny 192.0.2.1;", "deny 192.0.2.1"],
  ["ip.example.com\n192.0.2.1", "ip.example.com"],
  ["192.0.2.1\n192.0.2", "192.0.2"],
  ["192.0.2.1, 192.0.2", "192.0.2"],
  ["192.0.2.300 # office", "192.0.2.300"],
])("%j is in doubt, and is refused with its line", (text, quoted) => {
  expect(read(text).issues?.[0].message).toContain(quoted);
});

test.each([
  ["192.168.1.*", "192.168.1.0/24"],
  ["10.1.x.x", "10.1.0.0/16"],
  ["10.0.0.1 - 10.0.0.9", "10.0.0.1/32, 10.0.0.2/31, 10.0.0.4/30, 10.0.0.8/31"],
  ["10.0.0.0–255", "10.0.0.0/24"],
  ["0.0.0.0 to 255.255.255.255", "0.0.0.0/0"],
  ["2001:db8::-2001:db8::ff", "2001:db8::/120"],
  ["10.0.0.9 - 10.0.0.1", undefined],
  ["10.*.0.1", undefined],
])("%j is refused, and its equivalent is %s", (text, suggestion) => {
  expect(read(text).issues.map((issue) => issue.suggestion)).toEqual([suggestion]);
});
