import { Readable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { remember } from "../../core/collections.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { count, figure } from "../../core/words.ts";
import { defineCommand, toggle, valued, WrongUsage } from "../command.ts";
import { CONNECTION, type Connection, GateClient } from "../gate-client.ts";
import { invalid, readPolicyFile } from "../policy-file.ts";
import { clearProgress, print, showProgress } from "../terminal.ts";
import { type AuditedDraft, type AuditedSite, type AuditedUrl, auditUrl, prepareSite } from "./audit.ts";
import { readExpectation } from "./expectation.ts";
import { listUrls } from "./listing.ts";
import { FORMATS, formatRemarks } from "./output.ts";
import { Tally } from "./report.ts";

const DEFAULT_CONCURRENCY = 4;
const MAX_CONCURRENCY = 16;
const MAX_LIMIT = 100_000;
/** How many pages may wait in memory behind a slow one, to be reported in the sitemap's order. */
const MAX_AHEAD = 64;

export const audit = defineCommand({
  usage: "SITEMAP [--policy FILE] [--expect PATTERN=DIRECTIVE]... [--csv] [--limit N]",
  summary: "Fetch a sitemap's URLs, and report what each main crawler may do with them.",
  help: `SITEMAP is a URL, a file, - for standard input, or a site's address, whose robots.txt names its sitemaps.
It fails when an expectation fails or matches no URL, and when no URL can be fetched.
With --expect, every URL that matches pattern P must give the main search crawlers directive D, as in
/archive/=noindex or '/*.pdf$=applebot:nosnippet'. D may also be index, follow, allow or disallow.
For a site that already has a gate, name it with --url, so that the draft replaces its policy.`,
  options: {
    policy: valued("FILE", "apply this draft to what the site sends"),
    expect: { ...valued("P=D", "what each URL that matches P must have"), multiple: true },
    csv: toggle("print a row for each URL and crawler"),
    limit: valued("N", "audit only the first N URLs"),
    concurrency: valued("N", `how many URLs to fetch at a time (default ${DEFAULT_CONCURRENCY})`),
    ...CONNECTION,
  },
  operands: { least: 1, most: 1 },

  async run([source = ""], flags) {
    const read = flags.policy === undefined ? undefined : await readPolicyFile(flags.policy);
    if (read?.issues) return invalid(flags.policy ?? "", read.issues);
    if (!read && flags.url !== undefined)
      throw new WrongUsage("--url names the gate for --policy. The site to audit comes from SITEMAP.");
    // Each page is garbage at once. Left to itself, V8 lets that pile up to ten times what is in use.
    setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30");
    const limit = numberFlag("limit", flags.limit, MAX_LIMIT);
    const concurrency = numberFlag("concurrency", flags.concurrency, MAX_CONCURRENCY) ?? DEFAULT_CONCURRENCY;
    const policy = read && new CompiledPolicy(read.policy);
    const { catalogue } = policy ?? new CompiledPolicy(DEFAULT_POLICY);
    const expectations = (flags.expect ?? []).map((text) => readExpectation(text, catalogue));
    const draft = policy && { policy, gate: await gateIn(flags) };

    const listing = await listUrls(source.trim(), limit);
    const sites = new Map<string, Promise<AuditedSite>>();
    const siteOf = (url: string): Promise<AuditedSite> => {
      const { origin } = new URL(url);
      return remember(sites, origin, () => prepareSite(origin, draft));
    };
    // A gate that fails ends the audit, which must not happen halfway through its output.
    if (draft?.gate) for (const url of listing.urls) await siteOf(url);
    const auditOne = async (url: string): Promise<AuditedUrl> => auditUrl(url, await siteOf(url));
    const pace = { concurrency, highWaterMark: MAX_AHEAD };
    const inOrder: AsyncIterable<AuditedUrl> = Readable.from(listing.urls).map(auditOne, pace);

    const format = FORMATS[(flags.json && "json") || (flags.csv && "csv") || "text"];
    const tally = new Tally(expectations, format !== FORMATS.csv);
    const total = listing.urls.length;
    let done = 0;
    await write(format.opening);
    for await (const audited of inOrder) {
      tally.add(audited);
      await write(format.rows(audited, tally.fetched));
      showProgress(`${figure(++done)} of ${count(total, "URL")}`, done / total);
    }
    clearProgress();

    const report = tally.report(listing, await Promise.all(sites.values()));
    if (flags.csv) print(process.stderr, formatRemarks(report));
    for (const line of format.closing(report)) await write([line]);
    const isUnmet = report.expectations.some(({ passed }) => !passed);
    const hasFailed = report.fetched === 0 || report.sitemapErrors.length > 0 || isUnmet;
    return { lines: [], hasFailed };
  },
});

/** Waits for whoever reads the output, so that it does not pile up in memory. */
async function write(lines: readonly string[]): Promise<void> {
  if (lines.length > 0) await new Promise((onWritten) => print(process.stdout, lines, onWritten));
}

/** The token goes only to a gate that the user named, never to a host that a sitemap names. */
async function gateIn(flags: Connection): Promise<AuditedDraft["gate"]> {
  if (flags.url === undefined && flags.token === undefined && !process.env.CRAWLGATE_URL) return undefined;
  const client = new GateClient(flags);
  return { client, policy: new CompiledPolicy((await client.get()).policy) };
}

function numberFlag(name: string, typed: string | undefined, most: number): number | undefined {
  if (typed === undefined) return undefined;
  if (/^[1-9]\d*$/.test(typed) && Number(typed) <= most) return Number(typed);
  throw new WrongUsage(`--${name} takes a whole number from 1 to ${most}.`);
}
