import { describe, expect, test } from "vitest";
import { downloadFeed, downloadKeys, parseFeed } from "../../../src/gate/feeds/download.ts";

const BOTH = ["192.0.2.0/24", "2001:db8::1/128"];
const json = JSON.stringify;
const GOOGLE_FORM = json({ prefixes: [{ ipv4Prefix: "192.0.2.0/24" }, { ipv6Prefix: "2001:db8::1" }] });

describe("the same list in each format", () => {
  test.each([
    ["lines", "192.0.2.0/24\n2001:db8::1\n"],
    ["lines from Notepad", "\uFEFF 192.0.2.0/24 \r\n\r\n2001:db8::1\u00a0\r\n"],
    ["lines that end in CR", "192.0.2.0/24\r2001:db8::1"],
    [
      "comments and remarks",
      "# 198.51.100.1 is retired\n; so is 198.51.100.2\n192.0.2.0/24 # Oslo\n2001:db8::1 probe 7",
    ],
    ["one line", "192.0.2.0/24, 2001:db8::1"],
    ["one line with spaces", "192.0.2.0/24 2001:db8::1"],
    [
      "a geofeed",
      "# Publication date: 2026-11-01\n192.0.2.0/24,US,US-CA,Menlo Park,\n2001:db8::1,SE,,Luleå,",
    ],
    [
      "CSV with a header",
      'Place,Address,Last seen\n"Oslo, Norway","192.0.2.0/24",12:30:00\nBergen,2001:db8::1,\n,,\n',
    ],
    ["CSV from Excel", "sep=;\r\nName;IPv4;IPv6\r\nA;192.0.2.0/24;2001:db8::1\r\n"],
    ["CSV under a title", "Our probes\nName,Address\na,192.0.2.0/24\nb,2001:db8::1"],
    ["cells with tabs", "a\t192.0.2.0/24\nb\t2001:db8::1"],
    ["whois routes", "route:   192.0.2.0/24\nroute6:  2001:db8::1"],
    ["a JSON array", json(["192.0.2.0/24", " 2001:db8::1"])],
    ["arrays by place", json({ version: "1.2.3.4", Oslo: ["192.0.2.0/24"], Bergen: ["2001:db8::1"] })],
    ["records by number", json({ 1: { ip: "192.0.2.0/24", ipv6: "" }, 5: { ip: "2001:db8::1" } })],
    ["records that mix fields and arrays", json({ a: { ip: "192.0.2.0/24", ipv6: ["2001:db8::1"] } })],
    ["one record", json({ 1: { ip: "192.0.2.0/24", ipv6: "2001:db8::1" } })],
    [
      "records in an array",
      json({ errors: [], ips: [{ ip_address: "192.0.2.0/24" }, { ip_address: "2001:db8::1" }] }),
    ],
    ["an array for each family", json({ status: "ok", result: { ipv4_cidrs: [BOTH[0]], ipv6: [BOTH[1]] } })],
    ["arrays by service", json({ hooks: { ips: [BOTH[0]] }, "Old Bridge": [BOTH[1]], retired: [] })],
    ["a list beside notes", json({ notes: "Retired ones are removed", client: "198.51.100.1", ips: BOTH })],
    ["records by name", json({ a: { ip: BOTH[0] }, b: { ip: BOTH[1] }, c: { ip: BOTH[1] } })],
    [
      "records that are all in use",
      json(BOTH.map((ip) => ({ ip, active: true, retired: null, state: "CA" }))),
    ],
    ["CSV that is all in use", `Place,IP,Status\n"Oslo, Norway",${BOTH[0]},active\nBergen,${BOTH[1]},Active`],
    [
      "Google's form with services",
      json({ prefixes: BOTH.map((ipv4Prefix) => ({ ipv4Prefix, scope: "eu" })) }),
    ],
    ["addresses as keys", json({ "192.0.2.0/24": "Oslo", "2001:db8::1": "Bergen" })],
    [
      "AWS's form",
      json({ prefixes: [{ ip_prefix: "192.0.2.0/24" }], ipv6_prefixes: [{ ipv6_prefix: "2001:db8::1" }] }),
    ],
    [
      "a page",
      `<!doctype html><script>a = ["198.51.100.1"]</script><code>{token}</code><pre><code class="c">${GOOGLE_FORM}</code></pre>`,
    ],
    ["both families in one entry", json({ prefixes: [{ ipv4Prefix: BOTH[0], ipv6Prefix: BOTH[1] }] })],
    ["a page with a block for each family", `<pre>["${BOTH[0]}"]</pre><pre>["${BOTH[1]}"]</pre>`],
    ["a page with entities", `<pre>\n${GOOGLE_FORM.replaceAll('"', "&quot;")}</pre>`],
  ])("%s", (_, text) => expect(parseFeed(text)).toEqual({ prefixes: BOTH, skipped: [] }));
});

test("entries are vetted alike in every format", () => {
  const entries = ["192.0.2.0/24", "0.0.0.0/0", "192.0.2.300", "198.51.100.*"];
  for (const text of [entries.join("\n"), json(entries), `<pre>${json(entries)}</pre>`]) {
    expect(parseFeed(text)).toEqual({
      prefixes: ["192.0.2.0/24"],
      skipped: ['"0.0.0.0/0" is too wide', '"192.0.2.300" is not a prefix', '"198.51.100.*" is not a prefix'],
    });
  }
});

test("a range written as two addresses is reported, and not read as its two ends", () => {
  expect(parseFeed("198.51.100.0 - 198.51.100.255\n192.0.2.1\n192.0.2.2").skipped).toEqual([
    '"198.51.100.0 - 198.51.100.255" is not a prefix',
  ]);
  for (const header of ["start_ip,end_ip", "From,To", "Network,Subnet mask"])
    expect(parseFeed(`${header}\n198.51.100.0,198.51.100.255`).error).toContain(
      "each range as two addresses",
    );
});

test.each([
  json([{ network: "192.0.2.0", prefix_length: 24 }]),
  '<pre>["192.0.2.1"]</pre><pre>[{"ip": "2001:db8::1", "active": false}]</pre>',
  json({ ips: ["192.0.2.1", "198.51.100.1-198.51.100.9"] }),
  json({ ips: ["192.0.2.1"], links: { next: "/ips?page=2" } }),
  "192.0.2.0,192.0.2.255\n198.51.100.0,198.51.100.255",
  "192.0.2.1\n192.0.2.2\n198.51.100.1 - 198.51.100.9",
])("a list that has more than is read can refuse nobody: %j", (text) =>
  expect(parseFeed(text).isPartial).toBe(true),
);

test("one address under a column's name, or on the last page, is a whole list", () => {
  for (const text of ["IP address\n192.0.2.1", json({ ips: ["192.0.2.1"], next: null, length: 1 })])
    expect(parseFeed(text)).toEqual({ prefixes: ["192.0.2.1/32"], skipped: [] });
});

test.each([
  "Access denied\n192.0.2.1",
  "Your IP address is:\n192.0.2.1",
  "Your address 192.0.2.1 is blocked.",
  "Access denied\nReference 18.4f\n192.0.2.1\nTry again later",
  "Access denied\n192.0.2.1 has sent too many requests",
  "<html><p>Your IP: <code>192.0.2.1</code></p></html>",
  json({ message: "Too many requests", ip: "192.0.2.1" }),
  json({ client: { ip: "192.0.2.1" } }),
  json({ message: "Forbidden", ip: "192.0.2.1", client: { ip: "192.0.2.1" } }),
  json({ error: "Forbidden", via: ["192.0.2.1", "192.0.2.2"] }),
  '["192.0.2.1", "192.0.2.2", "192.0',
  `<pre><code>${GOOGLE_FORM.slice(0, -9)}`,
  "",
])("an error page or a cut reply is no list, though it names an address: %j", (text) => {
  expect(parseFeed(text).error).toMatch(/^the reply /);
});

describe("a reply is refused, with the reason, where it is unclear which addresses are meant", () => {
  const [A, B] = ["192.0.2.1", "198.51.100.1"];
  test.each([
    [{ status: "blocked", client: A, edge: B }, '"status: blocked"'],
    [{ status: 403, via: [A, B] }, '"status: 403"'],
    [{ client: A, edge: B }, '"client" is a single field'],
    [{ request: { client: A, edge: B } }, '"client" is a single field'],
    [{ client: { ip: A }, edge: { ip: B } }, '"ip" is a single field'],
    [{ eu: [A], us: B }, '"us" is a single field'],
    [{ current: [A], retired: [B] }, 'under "retired"'],
    [{ ips: [A], until_2025: [B] }, 'under "until_2025"'],
    [{ data: { activeIPs: [A], gamle: [B] } }, 'under "gamle"'],
    [{ Oslo: [A], deprecated: { Bergen: [B] } }, 'under "deprecated"'],
    [{ blocklist: [A, B] }, 'under "blocklist"'],
    [{ [A]: true, [B]: false }, '"active: false"'],
    [{ [A]: { status: "gone" } }, '"status: gone"'],
    [[{ ip: A, status: "pending" }], '"status: pending"'],
    [[{ ip: A, active: false }], '"active: false"'],
    [[{ ip: A, retiredAt: "2025" }], '"retiredAt: 2025"'],
    [[{ ip: A, tags: ["deprecated"] }], '"tags: deprecated"'],
    [
      [
        { kind: "allow", ips: [A] },
        { kind: "challenge", ips: [B] },
      ],
      '"kind: challenge"',
    ],
    [[{ start: A, end: B }], 'a record has one in "start"'],
    [[{ ip: A, netmask: "255.255.255.0" }], 'a record has one in "ip"'],
    [{ prefixes: [{ ipv4Prefix: A }], retired: [{ ipv4Prefix: B }] }, 'under "retired"'],
    [{ prefixes: [{ ipv4Prefix: A }, { ipv4Prefix: B, action: "deny" }] }, '"action: deny"'],
    [{ prefixes: [{ ipv4Prefix: A, replaces: B }] }, 'a record has one in "ipv4Prefix"'],
  ])("%j", (document, reason) => {
    expect(parseFeed(json(document)).error).toContain(reason);
    expect(parseFeed(`<pre>${json(document)}</pre>`).error).toContain(reason);
  });

  test.each([
    [`deny,${A}\ndeny,${B}`, 'says "deny"'],
    [`allow,${A}\nchallenge,${B}`, 'says "challenge"'],
    [`Place,IP,Status\n"Oslo, Norway",${A},active\nBergen,${B},gone`, '"Status: gone"'],
    [`ip,enabled\n${A},1\n${B},0`, '"enabled: 0"'],
    [`ip,previous_ip\n${A},${B}`, 'under "previous_ip"'],
    [`Blocked addresses\n${A}\n${B}`, 'under "Blocked addresses"'],
    [`Retired probes\nName,IP\na,${A}\nb,${B}`, 'says "Retired probes"'],
    [`${A}\n${A}\nRetired:\n${B}`, 'says "Retired:"'],
    [`${A} Oslo\n${B} Bergen (retired)`, 'says "Bergen (retired)"'],
    [`${A}\n${A}\ndeny ${B};`, 'says "deny"'],
    [`allow ${A};\ndeny ${B};`, "or a list with an address"],
  ])("%j", (text, reason) => expect(parseFeed(text).error).toContain(reason));
});

test("deep nesting, too many entries and a partial reply are errors", async () => {
  expect(parseFeed("192.0.2.1\n".repeat(40_001)).error).toContain("over 40,000 entries");
  expect(parseFeed(`${"[".repeat(3000)}"192.0.2.1"${"]".repeat(3000)}`).error).toBeDefined();
  const partial = async () => new Response("192.0.2.1\n192.0.2.2", { status: 206 });
  expect((await downloadFeed("https://feed.example/", partial)).error).toContain("HTTP 206");
});

describe("SAIL", () => {
  const sail = (isExhaustive) => `
    [[prefix_sets]]
    name = "browsers"
    ipv4_prefixes = ["192.0.2.0/24"] # and not 203.0.113.1
    ipv6_prefixes = ["2001:db8::1"]
    [[prefix_sets]]
    name = "tools"
    ipv4_prefixes = ["198.51.100.0/24"]
    [[services]]
    name = "Some-Agent"
    exhaustive = ${isExhaustive}
    prefix_sets = ["browsers"]
    [[services]]
    name = "Some-Tool"
    prefix_sets = ["tools"]`;

  test("gives the addresses of the crawler's own service", () =>
    expect(parseFeed(sail(true), { token: "some-agent" })).toEqual({ prefixes: BOTH, skipped: [] }));
  test("is partial unless it says that it is exhaustive", () =>
    expect(parseFeed(sail(false), { token: "Some-Agent" }).isPartial).toBe(true));
  test("is an error when cut short", () =>
    expect(parseFeed(sail(true).slice(0, 150)).error).toContain("cut short"));
});

describe("a key directory", () => {
  // RFC 8037, appendix A.3.
  const KEY = { kty: "OKP", x: "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo", crv: "Ed25519" };
  const THUMBPRINT = "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k";
  const read = (body) => downloadKeys("https://bot.example/keys", async () => Response.json(body));

  test("keeps the public part of each key that can be used, and reports the others", async () => {
    const keys = [
      { ...KEY, d: "private", alg: "ed25519", kid: "a", nbf: 1e9, exp: 2e12 },
      { kty: "oct", k: "secret" },
      null,
    ];
    expect(await read({ keys })).toEqual({
      prefixes: [],
      keys: [{ jwk: KEY, thumbprint: THUMBPRINT, kid: "a", notBefore: 1e12, expiresAt: 2e12 }],
      skipped: [2, 3].map((n) => `key ${n} is not a well-formed Ed25519 or RSA key`),
    });
  });

  test("may be one bare key, or empty, and is read up to 32 keys", async () => {
    const bodies = [KEY, { keys: [] }, { keys: Array(500).fill(KEY) }];
    expect(await Promise.all(bodies.map(async (body) => (await read(body)).keys.length))).toEqual([1, 0, 32]);
    expect((await read({ moved: true })).error).toContain('has no "keys" list');
  });
});
