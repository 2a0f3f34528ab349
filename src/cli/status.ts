import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { PHONE } from "../analysis/inspect/site.ts";
import { CLOUDFLARE_BLOCK } from "../analysis/lint/robots-file.ts";
import { isWorkersDev } from "../core/location.ts";
import { messageOf } from "../core/platform.ts";
import type { Check } from "../core/probe.ts";
import { failed, MAX_CRON_GAP_MS, ok, PROBE_TAGS, PROXIED, unseen, WANTS_PROOF } from "../core/probe.ts";
import { SECOND } from "../core/time.ts";
import { quote } from "../core/words.ts";
import { defineCommand, type Flags, valued, whyFetchFailed } from "./command.ts";
import { CONNECTION, challengeAt, fieldsIn, GateClient, originOf } from "./gate-client.ts";

const OPTIONS = {
  ...CONNECTION,
  "workers-dev": valued("URL", "the Worker's workers.dev address, to see that it is no copy of the site"),
};

export const status = defineCommand({
  usage: "URL [--token TOKEN] [--workers-dev URL]",
  summary: "Check a running installation, and say how to mend what fails.",
  help: "With no token, it makes the public checks only. READ_TOKEN is enough for the rest.",
  options: OPTIONS,
  operands: { least: 0, most: 1 },

  async run([url], flags) {
    const checks = await checkInstallation({ ...flags, ...(url && { url }) });
    const hasFailed = checks.some(({ result }) => result === "failed");
    return { json: { checks }, lines: formatChecks(checks), hasFailed };
  },
});

const SEEN_FROM_INSIDE = ["mode", "cron", "feeds", "dns", "published", "proxy"];

/** `knownSites` are checked if the API does not say which there are. */
export async function checkInstallation(
  flags: Flags<typeof OPTIONS>,
  knownSites?: readonly string[],
): Promise<Check[]> {
  const gate = new GateClient(flags, { mayBeAnonymous: true });
  const { origin } = gate;
  const own = isWorkersDev(origin) ? origin : undefined;
  const workersDev = flags["workers-dev"] ? originOf(flags["workers-dev"]) : own;

  const answer = gate.isAnonymous ? undefined : await gate.status().catch(messageOf);
  const inside = typeof answer === "object" ? answer : undefined;
  const sites = inside?.sites.length ? inside.sites : (knownSites ?? [origin]);
  const outside = (await Promise.all(sites.map((site) => checkSite(site, inside && gate)))).flat();
  const seen = [...outside, ...(inside?.checks ?? (await checkPublicHealth(origin)))];
  const why = gate.isAnonymous ? "This needs a token: give --token." : "This needs the API.";
  return [
    ...(typeof answer === "string" ? [failed("api", answer)] : []),
    ...outside.filter(({ name }) => name !== "proxy"),
    // A proxy that was seen from outside is the last word on that.
    ...SEEN_FROM_INSIDE.map((name) => seen.find((check) => check.name === name) ?? unseen(name, why)),
    await checkWorkersDev(workersDev, sites),
    unseen("fail-open", "Only Cloudflare's dashboard shows it. See that each Route is set to fail open."),
  ];
}

async function checkPublicHealth(origin: string): Promise<Check[]> {
  const { lastCronAt } = await visit(`${origin}/_crawlgate/health`).then(fieldsIn, () => ({
    lastCronAt: null,
  }));
  if (typeof lastCronAt !== "number") return [];
  const ran = `The cron last ran at ${new Date(lastCronAt).toISOString()}.`;
  return Date.now() - lastCronAt < MAX_CRON_GAP_MS
    ? [ok("cron", ran)]
    : [failed("cron", `${ran} Deploy again, and see that the Worker has its cron trigger.`)];
}

export function formatChecks(checks: readonly Check[]): string[] {
  const count = (result: Check["result"]): string =>
    `${checks.filter((check) => check.result === result).length} ${result}`;
  return [
    ...checks.map(({ name, result, detail }) => `${result.padEnd(9)}${name.padEnd(14)}${detail}`),
    "",
    `${count("ok")}, ${count("failed")}, ${count("unknown")}.`,
  ];
}

/** The checks from outside ask the site as a visitor would. None of their requests carries a token. */
const HEADERS = { "user-agent": `${PHONE}${WANTS_PROOF}`, accept: "text/html,*/*" };
const TIME_LIMIT_MS = 15 * SECOND;
const MAX_REDIRECTS = 3;

function visit(url: string): Promise<Response> {
  return fetch(url, { headers: HEADERS, signal: AbortSignal.timeout(TIME_LIMIT_MS) });
}

type Probe = Readonly<{
  status: number;
  headers: IncomingMessage["headers"];
  tags: readonly string[];
  isThroughGate: boolean;
}>;

/** A page's headers, or why none came. It does without `fetch`, which joins header lines. */
async function probe(url: URL, redirects = 0): Promise<Probe | string> {
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = { headers: HEADERS, signal: AbortSignal.timeout(TIME_LIMIT_MS) };
    (url.protocol === "https:" ? https : http).get(url, options, resolve).on("error", reject);
  }).catch(whyFetchFailed);
  if (typeof answer === "string")
    return `${url.origin} could not be reached: ${answer}. Check the address and its DNS record.`;
  const { statusCode: status = 0, headers, headersDistinct } = answer.destroy();
  if (headers["cf-mitigated"] === "challenge") return challengeAt(url.origin);
  const isThroughGate = headers["crawlgate-verdict"] !== undefined;
  // Cloudflare's redirect rules answer ahead of any Worker.
  const next = headers.location && URL.canParse(headers.location, url.href) && new URL(headers.location, url);
  if (!isThroughGate && next && next.origin === url.origin && redirects < MAX_REDIRECTS)
    return probe(next, redirects + 1);
  return { status, headers, tags: headersDistinct["x-robots-tag"] ?? [], isThroughGate };
}

async function checkSite(site: string, gate: GateClient | undefined): Promise<Check[]> {
  const url = new URL(site);
  const page = await probe(url);
  const robots = await checkRobots(site, gate);
  const noLines = unseen("header-lines", `No answer of crawlgate's came from ${site}.`);
  if (typeof page === "string") return [failed("page", page), robots, noLines];
  const proxy = `Another proxy stands in front of Cloudflare at ${site}, so no crawler can be verified. Point the host's DNS straight at Cloudflare.`;
  return [
    checkPage(url, page),
    robots,
    page.isThroughGate ? checkLines(site, page) : noLines,
    ...(page.headers[PROXIED] ? [failed("proxy", proxy)] : []),
  ];
}

function checkPage({ href, host }: URL, { status, headers, isThroughGate }: Probe): Check {
  if (isThroughGate && status < 500) return ok("page", `${href} answers ${status} through crawlgate.`);
  if (isThroughGate)
    return failed("page", `${href} answers ${status} through crawlgate. Check your server, and ORIGIN.`);
  if (headers.location)
    return unseen("page", `${href} redirects to ${headers.location} without passing through crawlgate.`);
  return failed(
    "page",
    `${href} answers ${status} without passing through crawlgate. Give the Worker the Route ${host}/* and the host a proxied DNS record. If it has both, see whether today's requests are used up.`,
  );
}

function checkLines(site: string, { tags }: Probe): Check {
  if (PROBE_TAGS.every((line) => tags.includes(line)))
    return ok("header-lines", `Two X-Robots-Tag lines arrive from ${site} as two.`);
  return failed(
    "header-lines",
    tags.some((line) => PROBE_TAGS.every((tag) => line.includes(tag)))
      ? `X-Robots-Tag lines arrive from ${site} joined into one, so a crawler may take another's line for its own. Remove the Transform Rule or proxy that joins them, or keep rules for single crawlers out of the policy.`
      : `crawlgate's X-Robots-Tag lines do not arrive from ${site}. Remove the Transform Rule or proxy that replaces them.`,
  );
}

async function checkRobots(site: string, gate: GateClient | undefined): Promise<Check> {
  const url = `${site}/robots.txt`;
  try {
    const response = await visit(url);
    const { status, headers } = response;
    const body = await response.text();
    if (headers.has("cf-mitigated")) return unseen("robots", `Cloudflare challenged the request for ${url}.`);
    if (status >= 500 || status === 429)
      return failed("robots", `${url} answers ${status}, which stops crawlers. Mend it on your server.`);
    const live = response.ok ? body : "";
    if (CLOUDFLARE_BLOCK.test(live))
      return failed(
        "robots",
        `Cloudflare puts a block of its own ahead of ${url}, which overrides your lines. Turn off Bot Preference Sync and the managed robots.txt in Cloudflare's dashboard.`,
      );
    if (!gate) return unseen("robots", `${url} has no block of Cloudflare's. Comparing it needs the API.`);
    const [got, meant] = [directivesIn(live.split(/\r\n?|\n/)), directivesIn(await gate.robots(site))];
    const at = [...meant, undefined].findIndex((line, index) => line !== got[index]);
    if (at < 0) return ok("robots", `${url} is the merged file.`);
    const shown = (line: string | undefined): string => (line ? quote(line) : "nothing more");
    return failed(
      "robots",
      `${url} has ${shown(got[at])} where the merged file has ${shown(meant[at])}. A save takes two minutes. After that, see that the Route covers /robots.txt and that nothing in front caches it.`,
    );
  } catch (error) {
    return unseen("robots", `${url} could not be compared: ${whyFetchFailed(error)}`);
  }
}

/** Comments are left out, since some sites put the time in one. */
function directivesIn(lines: readonly string[]): string[] {
  return lines.map((line) => line.replace(/#.*/, "").trim()).filter(Boolean);
}

async function checkWorkersDev(address: string | undefined, sites: readonly string[]): Promise<Check> {
  const name = "workers-dev";
  if (!address) return unseen(name, "The Worker's workers.dev address is not known. Give --workers-dev.");
  if (sites.join() === address)
    return unseen(name, `${address} is the only address of the site that is known.`);
  const page = await probe(new URL(address));
  if (typeof page === "string") return unseen(name, page);
  if (page.status >= 500) return unseen(name, `${address} answers ${page.status}.`);
  if (!page.isThroughGate) return ok(name, `${address} does not serve the site.`);
  if (page.tags.some((line) => /^(?:[^:]*,\s*)?noindex\b/.test(line)))
    return ok(name, `What ${address} serves is marked noindex.`);
  return failed(
    name,
    `${address} serves a second copy of the site, which can be indexed. Set SITE to the site's own addresses, or put workers_dev = false in wrangler.toml and deploy.`,
  );
}
