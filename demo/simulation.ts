import type { Policy } from "../src/core/policy/policy.ts";
import { BROKEN, DRAFTS, ESSAYS, IMAGES, REPORTS } from "./archive.ts";
import sample from "./policy.json" with { type: "json" };
import { type SampleRequest, sampleTraffic } from "./traffic.ts";

/** Sends a request to the Worker, and reads the answer to its end. */
export type Send = (
  path: string,
  init?: { method?: string; headers?: Record<string, string>; body?: string },
) => Promise<number>;

const HOUR = 3_600_000;
const HOURS = 4 * 24;
/** 2 or 4 leaves hours out, for a quicker start. */
const STEP_HOURS = Number(process.env.DEMO_STEP_HOURS ?? 1);
/** The owner keeps the reports out of search this long ago, so crawlers have seen that on only some of them. */
const REPORTS_HIDDEN_HOURS_AGO = 20;
/** Applebot has been back to each essay that it had since the owner kept them out of its answers. */
const ESSAYS_WITHHELD_HOURS_AGO = 48;

const FINAL: Policy = {
  ...(sample as Policy),
  rules: [...((sample as Policy).rules ?? []), { crawlers: ["oai-searchbot"], rateLimit: { perMinute: 3 } }],
  signals: ["tdmrep"],
  referrals: true,
  tdmPolicyUrl: "https://example.com/terms/mining",
  licenseUrl: "https://example.com/license.xml",
};
const SECOND = without("/reports/", FINAL);
const FIRST = without("/essays/", SECOND);

function without(section: string, policy: Policy): Policy {
  return { ...policy, rules: policy.rules?.filter(({ path }) => !String(path).startsWith(section)) };
}

const REFERERS = [
  ["https://www.google.com/", 1],
  ["https://www.bing.com/", 8],
  ["https://chatgpt.com/", 12],
  ["https://www.perplexity.ai/", 24],
] as const;

const ARCHIVE = [...REPORTS, ...ESSAYS, ...IMAGES, BROKEN];

/** Puts four days of made-up visits through the real Worker, an hour at a time, and ends at the present. */
export async function simulatePastDays(send: Send, token: string): Promise<void> {
  const admin = async (method: string, path: string, body?: Policy): Promise<void> => {
    const headers = { authorization: `Bearer ${token}`, "if-match": "*" };
    const status = await send(`/_crawlgate/api${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    if (status !== 200) throw new Error(`The demo's ${method} ${path} was answered ${status}.`);
  };
  for (let hoursAgo = HOURS; hoursAgo >= 0; hoursAgo -= STEP_HOURS) {
    await send(`/__demo/clock?behind=${hoursAgo * HOUR}&cronRuns=${hoursAgo % 16 === 0 ? 12 : 0}`);
    if (hoursAgo === HOURS) await admin("PUT", "/policy?message=The+first+rules", FIRST);
    if (hoursAgo === ESSAYS_WITHHELD_HOURS_AGO)
      await admin("PUT", "/policy?message=Essays+are+not+for+AI", SECOND);
    if (hoursAgo === REPORTS_HIDDEN_HOURS_AGO)
      await admin("PUT", "/policy?message=Old+reports+confuse+readers", FINAL);
    for (const { path, userAgent, address } of visitsIn(HOURS - hoursAgo))
      await send(path, { headers: { "user-agent": userAgent, "cf-connecting-ip": address } });
    for (const [referer, everyHours] of REFERERS)
      if (hoursAgo % everyHours === 0)
        await send("/essays/tides", { headers: { "user-agent": "Mozilla/5.0", referer } });
    // Any admin request has the Worker hand its counts to the ledger, which files them under this hour.
    await admin("GET", "/history");
  }
  await admin("POST", "/sitemaps");
  await admin("POST", "/sitemaps/continue");
}

function visitsIn(hour: number): SampleRequest[] {
  const from = (product: string, address: string, paths: readonly string[]): SampleRequest[] =>
    paths.map((path) => ({ path, address, userAgent: `Mozilla/5.0 (compatible; ${product})` }));
  /** The next few of a list, going round it hour by hour. */
  const next = (paths: readonly string[], count: number): string[] =>
    Array.from({ length: count }, (_, index) => paths[(7 * (hour * count + index)) % paths.length] ?? "/");
  const every = (hours: number, paths: readonly string[]): readonly string[] =>
    hour % hours === 0 ? paths : [];
  const oneIn = Math.round(22 + 9 * Math.sin(hour / 3.8));
  return [
    ...sampleTraffic()
      .filter((_, index) => (index + 5 * hour) % oneIn === 0)
      // Those that the sample policy shuts out do as they are told. Only the made-up PartnerBot does not.
      .map((visit) =>
        /ClaudeBot|AhrefsBot/.test(visit.userAgent) ? { ...visit, path: "/robots.txt" } : visit,
      ),
    ...from("Googlebot/2.1", "66.249.66.1", next(ARCHIVE.slice(3), 3)),
    ...from("Applebot/0.1", "17.166.20.7", next(REPORTS.slice(6, 46), 1)),
    ...from("Applebot/0.1", "17.166.20.7", every(24, ["/essays/tides", ...ESSAYS.slice(0, 7)])),
    ...from("PartnerBot/1.0", "192.0.2.77", every(6, ["/robots.txt", ...next(DRAFTS, 2), "/search?q=tides"])),
    ...from("OAI-SearchBot/1.4", "192.0.2.33", every(12, next(ESSAYS, 6))),
    ...from("ChatGPT-User/1.0", "192.0.2.1", every(4, next(ESSAYS, 1))),
    ...from("Bytespider", "198.51.100.60", every(8, next(ESSAYS, 2))),
    ...from("HarbourWatchBot/0.3", "198.51.100.40", every(3, ["/"])),
    ...from("tide-table-crawler/2", "198.51.100.41", every(10, ["/"])),
  ];
}
