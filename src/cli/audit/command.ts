import { Readable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { remember } from "../../core/collections.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { count, figure } from "../../core/words.ts";
import { type Command, EXIT, Failure, type Flags, type Outcome, textFlag } from "../command.ts";
import { CONNECTION, CONNECTION_HELP, GateClient } from "../gate-client.ts";
import { invalid, readPolicyFile } from "../policy-file.ts";
import { type ProgressBar, print, progressBar } from "../terminal.ts";
import { type AuditedDraft, type AuditedSite, type AuditedUrl, auditUrl, prepareSite } from "./audit.ts";
import { readExpectation } from "./expectation.ts";
import { listUrls } from "./listing.ts";
import { CSV_HEADING, formatCsv, formatRemarks, formatReport } from "./output.ts";
import { Tally } from "./report.ts";

const DEFAULT_CONCURRENCY = 4;
const MAX_CONCURRENCY = 16;
const MAX_LIMIT = 100_000;
/** How many pages may wait in memory behind a slow one, to be reported in the sitemap's order. */
const MAX_AHEAD = 64;

export const audit: Command = {
  usage: "SITEMAP [--policy FILE] [--expect PATTERN=DIRECTIVE]... [--csv] [--limit N]",
  summary: "Fetch a sitemap's URLs, and report what each main crawler may do with them.",
  help: `SITEMAP is a URL, a file, - for standard input, or a site's address, whose robots.txt names its sitemaps.
It fails when an expectation fails or matches no URL, and when no URL can be fetched.

  --policy FILE   apply this draft to what the site sends
  --expect P=D    every URL that matches pattern P must give the main search crawlers directive D,
                  as in /archive/=noindex or '/*.pdf$=applebot:nosnippet'. D may also be
                  index, follow, allow or disallow
  --csv           print a row for each URL and crawler
  --limit N       audit only the first N URLs
  --concurrency N how many URLs to fetch at a time (default ${DEFAULT_CONCURRENCY})

For a site that already has a gate, name it, so that the draft replaces its policy:
${CONNECTION_HELP}`,
  options: {
    policy: { type: "string" },
    ...CONNECTION,
    expect: { type: "string", multiple: true },
    csv: { type: "boolean" },
    limit: { type: "string" },
    concurrency: { type: "string" },
  },
  operands: { least: 1, most: 1 },

  async run([source = ""], flags) {
    const file = textFlag(flags, "policy");
    const read = file === undefined ? undefined : await readPolicyFile(file);
    if (read?.issues) return invalid(file ?? "", read.issues);
    if (!read && flags.url !== undefined)
      throw new Failure(
        "--url names the gate for --policy. The site to audit comes from SITEMAP.",
        EXIT.usage,
      );
    const bar = progressBar();
    return runAudit(source.trim(), read && new CompiledPolicy(read.policy), flags, bar).finally(bar.finish);
  },
};

async function runAudit(
  source: string,
  policy: CompiledPolicy | undefined,
  flags: Flags,
  bar: ProgressBar,
): Promise<Outcome> {
  // Each page is garbage at once. Left to itself, V8 lets that pile up to ten times what is in use.
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30");
  const limit = numberFlag(flags, "limit", MAX_LIMIT);
  const concurrency = numberFlag(flags, "concurrency", MAX_CONCURRENCY) ?? DEFAULT_CONCURRENCY;
  const { catalogue } = policy ?? new CompiledPolicy(DEFAULT_POLICY);
  const expectations = [flags.expect ?? []].flat().map((text) => readExpectation(String(text), catalogue));
  const draft = policy && { policy, gate: await gateIn(flags) };

  const listing = await listUrls(source, limit, (number) =>
    bar.show(undefined, () => `Reading sitemap ${figure(number)}`),
  );
  const sites = new Map<string, Promise<AuditedSite>>();
  const auditOne = async (url: string): Promise<AuditedUrl> => {
    const { origin } = new URL(url);
    return auditUrl(url, await remember(sites, origin, () => prepareSite(origin, draft)));
  };
  const pace = { concurrency, highWaterMark: MAX_AHEAD };
  const inOrder: AsyncIterable<AuditedUrl> = Readable.from(listing.urls).map(auditOne, pace);
  const format = flags.json ? "json" : flags.csv ? "csv" : "text";
  const tally = new Tally(format, expectations);
  const total = listing.urls.length;
  let done = 0;
  for await (const audited of inOrder) {
    tally.add(audited);
    if (format === "csv") {
      if (process.stdout.isTTY) bar.finish();
      const rows = [...(done ? [] : [CSV_HEADING]), ...formatCsv(audited)];
      await new Promise((onWritten) => print(process.stdout, rows, onWritten));
    }
    bar.show(++done / total, () => `${figure(done)} of ${count(total, "URL")}`);
  }
  bar.finish();

  const report = tally.report(listing, await Promise.all(sites.values()));
  if (flags.csv) print(process.stderr, formatRemarks(report));
  return {
    json: report,
    lines: format === "text" ? formatReport(report) : [],
    hasFailed:
      report.urls.length === 0 ||
      report.sitemapErrors.length > 0 ||
      report.expectations.some(({ passed }) => !passed),
  };
}

/** The token goes only to a gate that the user named, never to a host that a sitemap names. */
async function gateIn(flags: Flags): Promise<AuditedDraft["gate"]> {
  if (flags.url === undefined && flags.token === undefined && !process.env.CRAWLGATE_URL) return undefined;
  const client = new GateClient(flags);
  return { client, policy: new CompiledPolicy((await client.get()).policy) };
}

function numberFlag(flags: Flags, name: string, most: number): number | undefined {
  const typed = textFlag(flags, name);
  if (typed === undefined) return undefined;
  if (/^[1-9]\d*$/.test(typed) && Number(typed) <= most) return Number(typed);
  throw new Failure(`--${name} takes a whole number from 1 to ${most}.`, EXIT.usage);
}
