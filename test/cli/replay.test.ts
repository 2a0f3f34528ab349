import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { Outside } from "../../demo/outside.ts";
import { crawlgate, folderWith } from "../support/cli.ts";
import { APPLEBOT, GOOGLEBOT, STRANGER } from "../support/gate.ts";
import { combined, EXPECTED, FORMATS, LOG, logpush, REQUESTS, replay, runReplay } from "../support/logs.ts";
import { DATA, hasData } from "../support/shared-data.ts";

describe("logs as people have them", () => {
  test.each(Object.keys(FORMATS))("%s", async (format) => {
    const { json } = await replay(REQUESTS.map(FORMATS[format]).join("\n"));
    expect(json).toMatchObject({ ...EXPECTED, warnings: [] });
  });

  test.each([
    ["a BOM, CRLF and blank lines", `\uFEFF${LOG.replaceAll("\n", "\r\n\r\n")}\r\n`],
    ["CR alone", `${LOG.replaceAll("\n", "\r")}\r`],
    ["gzip", gzipSync(LOG)],
    ["gzip files joined", Buffer.concat([gzipSync(LOG.slice(0, 300)), gzipSync(LOG.slice(300))])],
  ])("with %s, from a file or standard input", async (_, log) => {
    expect((await replay(log)).json).toMatchObject(EXPECTED);
    expect(await runReplay("", ["-", "--json"], { input: log })).toMatchObject({ code: 0, json: EXPECTED });
  });

  test.each(Object.keys(FORMATS).filter((format) => !/extra|LiteSpeed/.test(format)))(
    "a %s line cut at any point is unreadable, and the first few are shown",
    async (format) => {
      const whole = FORMATS[format](REQUESTS[0]);
      const cuts = Array.from({ length: whole.length - 1 }, (_, index) => whole.slice(0, index + 1));
      const { json } = await replay([whole, ...cuts].join("\n"));
      expect(json).toMatchObject({ lines: cuts.length + 1, unreadable: cuts.length });
      expect(json.unreadableLines.map(({ line }) => line)).toEqual([2, 3, 4, 5, 6]);
    },
  );

  test("a request field that is not three words, and a line with no end", async () => {
    const odd = ["", "-", "\\x16\\x03\\x01", "GET /a b c HTTP/1.1"].map((request) =>
      combined(REQUESTS[1]).replace(/"GET [^"]*"/, `"${request}"`),
    );
    expect((await replay([...odd, "x".repeat(3_000_000)].join("\n"))).json).toMatchObject({
      lines: 5,
      unreadable: 1,
      crawlers: { googlebot: { verified: 4 } },
    });
  });

  test("a log of many chunks is read whole, plain or gzipped", async () => {
    const log = `${LOG}\n`.repeat(8000);
    for (const bytes of [log, gzipSync(log, { level: 0 })])
      expect((await replay(bytes)).json).toMatchObject({
        lines: 48_000,
        unreadable: 0,
        crawlers: { googlebot: { verified: 16_000, spoofed: 8000 } },
      });
  });

  test("a gzip file cut short is read as far as it goes, with a warning", async () => {
    const { json } = await replay(gzipSync(`${LOG}\n`).subarray(0, -8));
    expect(json).toMatchObject({
      ...EXPECTED,
      warnings: [expect.stringContaining("middle of its gzip data")],
    });
  });

  test.each([
    [
      '192.0.2.9 - - [25/Dec/2026:17:00:46 +0000] "GET / HTTP/1.1" 200 2',
      "a.log:1: this log format has no user agent",
    ],
    ['"192.0.2.9 - - [25/Dec/2026:17:00:46 +0000] "GET / HTTP/2" 200 2"', "has no user agent"],
    ['{"ClientIP":"192.0.2.9"}', "has no user agent"],
    [Buffer.from(LOG, "utf16le"), "UTF-16"],
    ["hello", "no line is in a known format"],
  ])("log %# gets a message, not an empty report", async (log, message) =>
    expect(await runReplay(log, [])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(message),
    }),
  );

  test.skipIf(!hasData).each(["nginx.log", "caddy.jsonl"])("the real sample %s", async (name) => {
    const { json } = await crawlgate(DATA, [
      "replay",
      `logs/format-sample-${name}`,
      "--feeds",
      "feeds",
      "--no-dns",
      "--json",
    ]);
    expect(json).toMatchObject({ lines: 3, unreadable: 0, crawlers: { googlebot: { spoofed: 1 } } });
  });
});

test("Cloudflare's address is unverified and never fake, a Worker's own fetch is left out, and an old log is flagged", async () => {
  const lines = [
    logpush(["172.70.1.1", "/", GOOGLEBOT]),
    logpush(["2a06:98c0:3600::103", "/", GOOGLEBOT], { EdgeStartTimestamp: "2020-01-01T00:00:00Z" }),
    logpush(REQUESTS[3], { WorkerSubrequest: true }),
    logpush(REQUESTS[3], { ClientRequestSource: "edgeWorkerFetch" }),
  ];
  const { json } = await replay(lines.join("\n"));
  expect(json.crawlers).toEqual({ googlebot: { verified: 0, spoofed: 0, unverified: 2 } });
  expect(json.warnings).toEqual(
    ["Cloudflare's addresses", "The log is old", "own fetches"].map((words) =>
      expect.stringContaining(words),
    ),
  );
});

test("a line that starts with something other than one address is unverified, and the report shows what", async () => {
  const { json } = await replay(combined(["66.249.66.1, 162.158.1.1", "/", GOOGLEBOT]));
  expect(json).toMatchObject({
    crawlers: { googlebot: { unverified: 1 } },
    warnings: [expect.stringContaining('"66.249.66.1,"')],
  });
});

test("a missing feed cannot prove a fake", async () => {
  const { json } = await replay(combined([STRANGER, "/", "PerplexityBot/1.0"]));
  expect(json).toMatchObject({
    crawlers: { perplexitybot: { unverified: 1 } },
    warnings: [expect.stringContaining("perplexitybot.json")],
  });
});

test("--policy reports what would have been blocked and tagged, in monitor mode too", async () => {
  const policy = {
    version: 1,
    mode: "monitor",
    rules: [
      { types: ["pdf"], directives: ["noindex"] },
      { host: "site.example", crawlers: ["applebot"], access: "block" },
    ],
  };
  const { json } = await replay(LOG, ["--policy", "p.json", "--host", "https://Site.example/"], {
    "p.json": policy,
  });
  expect(json.policy).toMatchObject({
    blocked: 3,
    tagged: 1,
    rules: [{ rule: 1, blocked: 2 }],
    marks: [{ mark: "X-Robots-Tag: noindex", responses: 1 }],
  });
  expect((await replay(LOG, ["--policy", "p.json"], { "p.json": '{"version":1,}' })).text).toContain(
    "p.json:1: error: JSON allows no trailing comma",
  );
});

test("a block by type counts where the log shows that type, and one by header nowhere", async () => {
  const block = { crawlers: ["googlebot"], access: "block" };
  const policy = {
    version: 1,
    rules: [
      { ...block, header: { "x-paywall": "1" } },
      { ...block, types: ["pdf"] },
    ],
  };
  const log = ["/a.pdf", "/page"].map((path) => combined(["66.249.66.1", path, GOOGLEBOT])).join("\n");
  const { json } = await replay(log, ["--policy", "p.json"], { "p.json": policy });
  expect(json.policy).toMatchObject({ blocked: 1, rules: [{ rule: 1, blocked: 1 }] });
});

test("--policy counts rate limits by the log's times, with the newer file first too", async () => {
  const policy = { version: 1, rules: [{ crawlers: ["googlebot"], rateLimit: { perMinute: 2 } }] };
  const at = (time, ip = "66.249.66.1") =>
    logpush([ip, "/", GOOGLEBOT], { EdgeStartTimestamp: `2026-03-${time}Z` });
  const newer = [at("11T10:00:00"), at("11T10:00:01", "66.249.66.2"), at("11T10:00:59"), at("11T10:01:00")];
  const older = [at("10T10:00:00", STRANGER), at("10T10:00:01"), at("10T10:00:02"), at("10T10:05:00")];
  const { json, text } = await replay([...newer, ...older].join("\n"), ["--policy", "p.json"], {
    "p.json": policy,
  });
  expect(json.policy).toMatchObject({ throttled: 1, blocked: 1, rules: [] });
  expect(text).toContain("slowed 1 (429)");
});

test("a logged path meets the rules as the gate would have it, however it is spelled", async () => {
  const policy = { version: 1, rules: [{ path: "/admin", crawlers: ["googlebot"], access: "block" }] };
  const log = ["/%61dmin", "/x/../admin", "/x/%2e%2E/admin", "/admin/../open"].map((path) =>
    combined(["66.249.66.1", path, GOOGLEBOT]),
  );
  const blocked = async (lines) =>
    (await replay(lines.join("\n"), ["--policy", "p.json"], { "p.json": policy })).json.policy.blocked;
  expect([await blocked(log.slice(0, 3)), await blocked(log.slice(3))]).toEqual([3, 0]);
});

test("it fetches the feeds, and asks DNS once for each address, a few at a time", async () => {
  const outside = new Outside(() => {});
  onTestFinished(() => outside.close());
  outside.name(STRANGER, "crawl-66-249-66-1.googlebot.com", ["66.249.66.1"]);
  const dns = { asked: [], now: 0, most: 0 };
  outside.overrides.set("cloudflare-dns.com", (request, response) => {
    dns.asked.push(request.url);
    dns.most = Math.max(dns.most, ++dns.now);
    setTimeout(() => outside.resolve(request, response, dns.now--), 5);
  });
  const strangers = Array.from({ length: 300 }, (_, n) =>
    combined([`192.0.2.${100 + (n % 50)}`, "/", n % 4 ? GOOGLEBOT : APPLEBOT]),
  );
  const log = [...Array(9).fill(LOG), ...strangers].join("\n");
  const { json } = await crawlgate(folderWith({ log }), ["replay", "log", "--json"], {
    outside: await outside.listen(),
  });

  expect(json.crawlers).toEqual({
    googlebot: { verified: 18, spoofed: 234, unverified: 0 },
    applebot: { verified: 18, spoofed: 75, unverified: 0 },
  });
  expect(json.impostors[0]).toMatchObject({
    address: STRANGER,
    requests: 9,
    evidence: [expect.any(String), expect.stringContaining("resolves to 66.249.66.1 instead")],
  });
  expect([dns.asked.length, new Set(dns.asked).size, outside.hits.get("applebot")]).toEqual([54, 54, 1]);
  expect(dns.most).toBeLessThanOrEqual(8);
});

test("control characters in a log never reach the terminal", async () => {
  for (const flags of [[], ["--json"]]) {
    const { stdout } = await runReplay(`${LOG}\nbad \u001B[2J \u009B \u007F \u202E\rline`, flags);
    expect(stdout).toContain("bad \\u001b[2J \\u009b \\u007f \\u202e");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
});

describe.runIf(process.env.CRAWLGATE_FULL)("memory stays flat", () => {
  const spoofedIn = async (pieces, heapMegabytes) => {
    const env = { NODE_OPTIONS: `--max-old-space-size=${heapMegabytes}` };
    return (await runReplay(Buffer.concat(pieces), ["--json"], { env })).json.crawlers.googlebot.spoofed;
  };
  const gzipped = (lines) => gzipSync(`${lines.join("\n")}\n`, { level: 1 });
  const times = (length, make) => Array.from({ length }, (_, n) => make(n));

  test("with more distinct impostors than it remembers", async () => {
    const [blocks, heap] = [10, 96];
    const block = (start) =>
      times(50_000, (n) => combined([`2001:db8:${start}::${n.toString(16)}`, `/${n}`, GOOGLEBOT]));
    expect(
      await spoofedIn(
        times(blocks, (start) => gzipped(block(start))),
        heap,
      ),
    ).toBe(blocks * 50_000);
  });

  test("with impostors scattered through more of people's lines than fit the heap", async () => {
    const [impostors, heap] = [3000, 96];
    const people = gzipped(times(100, () => combined(["192.0.2.1", `/${"a".repeat(1000)}`, "Firefox/140"])));
    const impostor = (n) => combined([`2001:db8:${n}::1234`, `/articles/number-${n}`, `${GOOGLEBOT} (${n})`]);
    const log = times(impostors, (n) => [people, gzipped([`host-${n}.example:443 ${impostor(n)}`])]).flat();
    expect(await spoofedIn(log, heap)).toBe(impostors);
  });

  test("with impostors whose 8 KB URLs do not fit the heap, and whose addresses are 15 characters long", async () => {
    const [blocks, heap] = [500, 96];
    const address = (block, n) => `198.${100 + Math.floor(block / 100)}.${100 + (block % 100)}.${100 + n}`;
    const block = (start) =>
      times(100, (n) => combined([address(start, n), `/${"a".repeat(8000)}`, GOOGLEBOT]));
    expect(
      await spoofedIn(
        times(blocks, (start) => gzipped(block(start))),
        heap,
      ),
    ).toBe(blocks * 100);
  });
});
