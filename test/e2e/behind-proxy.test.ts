import { expect, test } from "vitest";
import { DAY } from "../../src/core/time.ts";
import {
  echo,
  freshGate,
  GOOGLEBOT,
  HOST,
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
  STRANGER,
} from "../support/gate.ts";

const PROXY = "203.0.113.50";
const through = (headers) => ({ ua: GOOGLEBOT, ip: PROXY, headers });
const FORWARDED = through({ "x-forwarded-for": `${REAL_GOOGLEBOT.ip}, ${PROXY}` });

/** Sends forwarded requests, and waits until a new isolate would have what the ledger made of them. */
async function keepForwarding(gate, times = 10) {
  for (let sent = 0; sent < times; sent++) await gate.send("/", FORWARDED);
  await gate.countsSaved();
  await gate.rig({ cron: true });
}

async function proxiedHostsAre(gate, hosts) {
  const published = async () => JSON.parse((await gate.rig({ kvGet: "crawlgate:policy" })).value ?? "{}");
  await expect.poll(async () => (await published()).facts?.proxiedHosts).toEqual(hosts);
  await gate.rig({ cold: {} });
}

test.each([
  [{ "x-forwarded-for": "66.249.66.1" }, 503],
  [{ "x-forwarded-for": `66.249.66.1:4711, 10.0.0.1, ${PROXY}` }, 503],
  [{ forwarded: 'for="[2001:4860:4801:2::1b]:443";proto=https' }, 503],
  [{ "x-forwarded-for": "66.249.66.1, 10.0.0.1, 172.16.0.2, 192.168.0.3" }, 503],
  [
    { "cloudfront-viewer-address": "66.249.66.1:443", "x-forwarded-for": "192.0.2.1, 192.0.2.2, 192.0.2.3" },
    503,
  ],
  [{ "true-client-ip": "66.249.66.1" }, 503],
  [{ "x-forwarded-for": `${STRANGER}, ${PROXY}` }, 403],
  [{ "x-forwarded-for": REAL_APPLEBOT.ip }, 403],
  [{ "x-forwarded-for": "unknown" }, 403],
  [{}, 403],
])("Googlebot's name from a stranger with %j gets %i", async (headers, status) => {
  const gate = await freshGate();
  expect((await gate.send("/", through(headers))).status).toBe(status);
});

test("a forwarded address that only reverse DNS proves is deferred too", async () => {
  const gate = await freshGate();
  const client = { ...REAL_APPLEBOT, ip: PROXY, headers: { "x-forwarded-for": "17.58.101.179" } };
  expect((await gate.send("/", client)).status).toBe(503);
});

test("when it keeps happening they pass as unverified, until a crawler comes directly", async () => {
  const gate = await freshGate({ site: echo });
  await keepForwarding(gate);
  await proxiedHostsAre(gate, [HOST]);
  expect((await gate.send("/", FORWARDED)).json.headers["crawlgate-verdict"]).toBe("unverified");
  expect((await gate.send("/", { ...FORWARDED, host: "other.example" })).status).toBe(503);
  expect((await gate.send("/", through({ "x-forwarded-for": STRANGER }))).status).toBe(403);
  expect((await gate.api("/alerts")).json.alerts).toMatchObject([
    { code: "proxy-in-front", message: expect.stringMatching(/site\.example.*pass as unverified/) },
  ]);

  await gate.send("/", REAL_APPLEBOT);
  await gate.countsSaved();
  await proxiedHostsAre(gate, undefined);
  expect((await gate.send("/", FORWARDED)).status).toBe(503);
});

test("a forged header is no way in on a host where a crawler was verified in the last 30 days", async () => {
  const gate = await freshGate();
  const codes = async () => (await gate.api("/alerts")).json.alerts.map(({ code }) => code);
  await gate.send("/", REAL_GOOGLEBOT);
  await gate.countsSaved();
  await gate.rig({ advance: 29 * DAY });
  await keepForwarding(gate);
  expect(await codes()).not.toContain("proxy-in-front");
  await gate.rig({ advance: 2 * DAY, cron: true });
  await proxiedHostsAre(gate, [HOST]);
});

test("a few forged headers change nothing", async () => {
  const gate = await freshGate();
  await keepForwarding(gate, 9);
  expect((await gate.api("/alerts")).json.alerts).toEqual([]);
});
