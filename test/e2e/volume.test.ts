import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { expect, test } from "vitest";
import { APPLEBOT, freshGate, GOOGLEBOT, inParallel, REAL_APPLEBOT, responseTo } from "../support/gate.ts";
import { liveHeap, residentMemory } from "../support/memory.ts";
import { seeded } from "../support/random.ts";

const MB = 1024 * 1024;
const APPLEBOT_BY_DNS = { ua: APPLEBOT, ip: "17.58.101.179" };

async function gateWithFeeds() {
  const gate = await freshGate();
  await gate.cronHour();
  await gate.rig({ reset: true, cold: {} });
  return gate;
}

const IS_FULL = Boolean(process.env.CRAWLGATE_FULL);
// Only a full run measures the heap, once the first part of its flood has filled every cache.
const [FILLING, FLOOD] = IS_FULL ? [10_000, 100_000] : [400, 800];

test("a flood of impostors at distinct addresses leaves memory, KV and the ledger bounded", {
  timeout: 900_000,
}, async () => {
  const gate = await gateWithFeeds();
  const random = seeded(1);
  const startedAt = Date.now();
  const flood = (from, count) =>
    inParallel(count, 24, async (offset) => {
      const n = from + offset;
      const ip =
        n % 2
          ? `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`
          : `2001:db8::${(n >> 16).toString(16)}:${(n & 0xffff).toString(16)}`;
      const { status } = await gate.send(`/${random.word()}/${"x".repeat(random.below(400))}`, {
        ua: n % 3 ? APPLEBOT : GOOGLEBOT,
        ip,
        host: `h${n % 500}.example`,
      });
      if (status !== 403 && status !== 503) expect.fail(`${ip} got ${status}`);
    });
  await flood(0, FILLING);
  const heap = IS_FULL && (await liveHeap(gate));
  await flood(FILLING, FLOOD - FILLING);
  if (IS_FULL) expect((await liveHeap(gate)) - heap).toBeLessThan(5);

  // The counts follow the clock and not the requests, so they are held against how long the flood lasted.
  const { calls, rowsWritten } = await gate.rig();
  const tenSeconds = Math.ceil((Date.now() - startedAt) / 10_000);
  expect(calls["kv.put"]).toBeUndefined();
  expect(calls["kv.get"]).toBeLessThanOrEqual(tenSeconds / 6 + 3);
  expect(calls.ledger ?? 0).toBeLessThanOrEqual(tenSeconds);
  expect(rowsWritten).toBeLessThanOrEqual(4 * tenSeconds);

  const { totals, hosts } = (await gate.api("/traffic?period=7d")).json;
  expect([totals.refused, hosts.length]).toEqual([FLOOD, 50]);
  expect((await gate.api("/activity")).json.activity.length).toBeLessThanOrEqual(300);
  for (const client of [REAL_APPLEBOT, APPLEBOT_BY_DNS])
    expect((await gate.api(`/verify?${new URLSearchParams(client)}`)).json.verdict).toBe("verified");
});

test("while impostors' look-ups hang, only so many are in flight, and a real Applebot is still verified", async () => {
  const gate = await gateWithFeeds();
  const { outside } = gate;
  const asked = new Set();
  const resolver = (request, response) =>
    request.url.includes(".10.in-addr")
      ? asked.add(request.url.split("?")[1])
      : outside.resolve(request, response);
  for (const host of ["cloudflare-dns.com", "dns.google"]) outside.overrides.set(host, resolver);

  let askedAtFirstAnswer = 0;
  const flood = Array.from({ length: 200 }, async (_, n) => {
    const { status } = await gate.send("/", { ua: APPLEBOT, ip: `10.0.0.${n}` });
    askedAtFirstAnswer ||= asked.size;
    return status;
  });
  await Promise.race(flood);
  for (const client of [REAL_APPLEBOT, APPLEBOT_BY_DNS])
    expect((await gate.api(`/verify?${new URLSearchParams(client)}`)).json.verdict).toBe("verified");
  expect(new Set(await Promise.all(flood))).toEqual(new Set([503]));
  expect(askedAtFirstAnswer).toBeLessThanOrEqual(64);
});

const LARGE = 1024;

function* megabytes(count, first = "") {
  const block = Buffer.alloc(MB, "x");
  yield Buffer.concat([Buffer.from(first), block]).subarray(0, MB);
  for (let n = 1; n < count; n++) yield block;
}

/** Reads a stream to its end, and gives its size and how far workerd's memory rose on the way, both in MB. */
async function drain(stream) {
  const before = residentMemory();
  let [size, peak, sampledAt] = [0, before, 0];
  for await (const chunk of stream) {
    size += chunk.length;
    if (size - sampledAt < 20 * MB) continue;
    sampledAt = size;
    peak = Math.max(peak, residentMemory());
  }
  return { size: size / MB, growth: peak - before };
}

test.runIf(IS_FULL).each([
  ["a tagged PDF", "application/pdf"],
  ["a paywalled page", "text/html"],
])("%s of hundreds of megabytes streams through with flat memory", async (_, type) => {
  const site = (_request, response) =>
    pipeline(
      Readable.from(megabytes(LARGE, "<html><head></head>")),
      response.writeHead(200, { "content-type": type }),
    ).catch(() => {});
  const gate = await freshGate({ site });
  await gate.save([{ directives: ["noindex"], paywalled: true }]);
  const response = await responseTo(gate.begin("/large", REAL_APPLEBOT).end());
  const { size, growth } = await drain(response);
  expect([response.headersDistinct["x-robots-tag"][0], Math.floor(size), size > LARGE]).toEqual([
    "noindex",
    LARGE,
    type === "text/html",
  ]);
  expect(growth).toBeLessThan(50);
});

test.runIf(IS_FULL)("an upload of 100 MB streams through with flat memory", async () => {
  const { promise: received, resolve } = Promise.withResolvers();
  const gate = await freshGate({
    variables: { ORIGIN: "https://origin.example" },
    site: (request, response) => resolve(drain(request).finally(() => response.end())),
  });
  const request = gate.begin("/upload", { method: "PUT" });
  const [response] = await Promise.all([
    responseTo(request),
    pipeline(Readable.from(megabytes(100)), request),
  ]);
  const { size, growth } = await received;
  expect([response.statusCode, size]).toEqual([200, 100]);
  expect(growth).toBeLessThan(50);
});
