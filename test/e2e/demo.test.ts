import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate } from "../support/cli.ts";

test("the demo's own curl lines do what it says, and the example policy works end to end", async () => {
  const demo = spawn(process.execPath, ["demo/start.ts"], {
    cwd: ROOT,
    env: { ...process.env, PORT: "0", DEMO_STEP_HOURS: process.env.CRAWLGATE_FULL ? "1" : "4" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(async () => {
    demo.kill("SIGINT");
    await once(demo, "exit");
  });
  let printed = "";
  demo.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  await expect.poll(() => printed, { timeout: 90_000 }).toContain("Ctrl-C");

  const [real, fake, pdf, robots, signed, outdated, current] = printed
    .match(/curl .*/g)
    .map((line) => execFileSync("sh", ["-c", `${line} -s`]).toString());
  expect(real).toMatch(/^HTTP\/1.1 200/);
  expect(fake).toMatch(/^HTTP\/1.1 403/);
  expect(pdf).toMatch(/x-robots-tag: noindex\r\nx-robots-tag: applebot: nosnippet\r\n/i);
  expect(robots).toMatch(/Disallow: \/\*\?s=.*User-agent: Applebot-Extended/s);
  expect(robots).toContain("User-agent: GPTBot\nDisallow: /drafts/\n");

  expect(signed).toBe("verdict: verified\ncrawler: chatgpt-agent\n");

  expect(outdated).toMatch(/^HTTP\/1.1 200.*x-robots-tag: noindex.*%%EOF/is);
  expect(current).toMatch(/^HTTP\/1.1 304/);

  const origin = /http:\/\/[\d.:]+/.exec(printed)[0];
  const get = (path, headers) => fetch(origin + path, { headers });
  for (const path of ["/members/almanac", "/premium"])
    expect(await (await get(path)).text()).toContain('"isAccessibleForFree":false');
  expect((await get("/essays/tides")).headers.get("x-robots-tag")).toContain("applebot: nosnippet");
  expect((await get("/reports/public/annual.pdf")).headers.get("x-robots-tag")).not.toContain("noindex");
  const status = async (token, address) =>
    (await get("/", { "user-agent": `${token}/1`, "cf-connecting-ip": address })).status;
  expect([
    await status("AhrefsBot", "5.39.1.230"),
    await status("PartnerBot", "192.0.2.77"),
    await status("PartnerBot", "192.0.2.78"),
    await status("Googlebot", "203.0.113.9"),
  ]).toEqual([403, 200, 403, 200]);

  const token = /token is (\S+)/.exec(printed)[1];
  const checked = await crawlgate(ROOT, ["status", origin, "--token", token]);
  expect(checked.stdout.match(/^(?:ok|failed) +\S+/gm).map((line) => line.replace(/ +/, " "))).toEqual(
    ["page", "robots", "header-lines", "mode", "cron", "feeds", "dns", "published", "proxy"].map(
      (name) => `ok ${name}`,
    ),
  );

  const owner = { authorization: `Bearer ${token}` };
  const api = async (path) => (await get(`/_crawlgate/api${path}`, owner)).json();
  const { totals, unknown, series } = await api("/traffic?period=7d");
  const daysWithTraffic = series.filter(({ verified }) => verified > 0).length;
  expect(
    Math.min(totals.disallowed, totals.throttled, totals.statuses["5xx"], unknown.length),
  ).toBeGreaterThan(0);
  expect([daysWithTraffic, (await api("/alerts")).alerts]).toEqual([5, []]);
  for (const filter of ["pdf", "image", "out-of-search", "sitemap-conflict", "never-fetched", "outdated"])
    expect((await api(`/urls?filter=${filter}`)).matching, filter).toBeGreaterThan(0);
  expect(await (await get("/_crawlgate/urls", owner)).text()).toContain("its traffic is simulated");
  expect(await (await get("/.well-known/tdmrep.json")).json()).toContainEqual(
    expect.objectContaining({ "tdm-reservation": 1 }),
  );
  expect(Math.min(totals.verified, totals.unverified, totals.spoofed)).toBeGreaterThan(10);
});
