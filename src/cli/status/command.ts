import type { Check } from "../../analysis/check.ts";
import { failed, ok, unseen } from "../../analysis/check.ts";
import { isWorkersDev } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { MINUTE } from "../../core/time.ts";
import { type Command, type Flags, textFlag } from "../command.ts";
import { CONNECTION, CONNECTION_HELP, fieldsOf, GateClient, originOf } from "../gate-client.ts";
import { checkSite, checkWorkersDev, visit } from "./outside.ts";

export const status: Command = {
  usage: "URL [--token TOKEN] [--workers-dev URL]",
  summary: "Check a running installation, and say how to mend what fails.",
  help: `With no token, it makes the public checks only. READ_TOKEN is enough for the rest.

${CONNECTION_HELP}
  --workers-dev URL  the Worker's workers.dev address, to see that it is no second copy of the site`,
  options: { ...CONNECTION, "workers-dev": { type: "string" } },
  operands: { least: 0, most: 1 },

  async run([url], flags) {
    const checks = await checkInstallation({ ...flags, ...(url && { url }) });
    const hasFailed = checks.some(({ result }) => result === "failed");
    return { json: { checks }, lines: formatChecks(checks), hasFailed };
  },
};

const SEEN_FROM_INSIDE = ["mode", "cron", "feeds", "dns", "published", "proxy"];
const MAX_CRON_GAP_MS = 30 * MINUTE;

/** `knownSites` are checked if the API does not say which there are. */
export async function checkInstallation(flags: Flags, knownSites?: readonly string[]): Promise<Check[]> {
  const gate = new GateClient(flags, { mayBeAnonymous: true });
  const { origin } = gate;
  const typed = textFlag(flags, "workers-dev");
  const workersDev = typed ? originOf(typed) : isWorkersDev(origin) ? origin : undefined;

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
  const { lastCronAt } = await visit(`${origin}/_crawlgate/health`).then(fieldsOf, () => ({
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
