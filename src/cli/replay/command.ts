import { stat } from "node:fs/promises";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { readPrefix } from "../../core/policy/input/values.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { PrefixSet } from "../../core/prefix.ts";
import { parseRobots } from "../../core/robots/parse.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { DAY } from "../../core/time.ts";
import { quote } from "../../core/words.ts";
import {
  defineCommand,
  Failure,
  type Flags,
  hostFlag,
  onFile,
  toggle,
  valued,
  WrongUsage,
} from "../command.ts";
import { invalid, readPolicyFile, readUpTo } from "../policy-file.ts";
import { DisallowedFetches, type GivenRobots } from "./disallowed.ts";
import { unescaped } from "./formats/fields.ts";
import { Template } from "./formats/template.ts";
import { NAMED_PROXIES } from "./proxies.ts";
import { LogReader } from "./reader.ts";
import { formatReport, refuseIfNothingRead, reportOf } from "./report.ts";
import { ReplayTally } from "./tally.ts";
import { createEvidenceSources, VerdictQueue } from "./verdicts.ts";

const OPTIONS = {
  policy: valued("FILE", "also report what this policy would have blocked and tagged"),
  robots: valued("FILE", "count real crawlers' fetches that this robots.txt, with the policy, disallows"),
  "robots-since": valued("TIME", "when that file last changed, such as 2026-03-31 or 2026-03-31T14:00Z"),
  proxy: {
    ...valued("CIDR", 'your own proxy, whose forwarded address is believed; also "cloudflare" or "private"'),
    multiple: true,
  },
  format: valued("TEXT", "the log's nginx log_format string, in single quotes, if it is none of the above"),
  feeds: valued("DIR", "read {feed}.json files from here instead of fetching the feeds"),
  "no-dns": toggle("ask no DNS: the feed alone decides"),
  host: valued("NAME", "the site's host, for a log that does not name it, and the host of --robots"),
} as const;

export const replay = defineCommand({
  usage:
    "LOG... [--policy FILE] [--robots FILE] [--proxy CIDR]... [--format TEXT] [--feeds DIR] [--no-dns] [--host NAME]",
  summary: "Run access logs through the gate, and report real and fake crawlers.",
  help: `It reads nginx and Apache combined and vhost_combined; OpenLiteSpeed; Nginx Proxy Manager; JSON from
nginx, Caddy, Traefik, Vercel and Cloudflare Logpush; W3C fields (IIS, CloudFront); and AWS load
balancers' logs. They may be gzipped, or wrapped by Docker, Kubernetes or syslog. LOG may be - for
standard input.`,
  options: OPTIONS,
  operands: { least: 0, most: Number.POSITIVE_INFINITY },

  async run(operands, flags) {
    if (operands.length === 0 && process.stdin.isTTY)
      throw new WrongUsage("Name a log file, or pipe one in.");
    const files = operands.length ? operands : ["-"];
    const format = flags.format === undefined ? undefined : readFormat(flags.format.trim());
    const proxies = flags.proxy && readProxies(flags.proxy);
    const robots = await robotsFlag(flags);
    const read = flags.policy === undefined ? undefined : await readPolicyFile(flags.policy);
    if (read?.issues) return invalid(flags.policy ?? "", read.issues);
    // A slip in the last name should not wait for the first files to be read.
    const sizes: number[] = [];
    for (const file of files) sizes.push(file === "-" ? 0 : (await onFile(file, stat(file))).size);
    if (flags.feeds !== undefined) await onFile(flags.feeds, stat(flags.feeds));

    const policy = new CompiledPolicy(read?.policy ?? DEFAULT_POLICY);
    const sources = createEvidenceSources(policy, flags.feeds, !flags["no-dns"]);
    const disallowed = robots && new DisallowedFetches(robots, policy);
    const tally = new ReplayTally(read && policy, hostFlag(flags.host), disallowed);
    const verdicts = new VerdictQueue(sources, proxies, (verdict, request) => tally.add(verdict, request));
    const reader = new LogReader(format, policy.catalogue.readClaim, verdicts);
    // Input of unknown size gets only the count of lines.
    const total = sizes.includes(0) ? 0 : sizes.reduce((sum, size) => sum + size, 0);
    for (const file of files) await reader.read(file, total);

    refuseIfNothingRead(reader, format !== undefined);
    const report = reportOf(reader, tally, policy, sources.warnings);
    return { json: report, lines: formatReport(report, policy) };
  },
});

const DIRECTIVE = /^log_format\s+\S+\s+(?:escape=\w+\s+)?/;
const STRING = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|#.*/g;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::[\d.]+)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** `--format`: an nginx format string, or the whole `log_format` directive as it is pasted from nginx.conf. */
function readFormat(typed: string): Template {
  const strings = DIRECTIVE.test(typed) || typed.startsWith("'") ? [...typed.matchAll(STRING)] : undefined;
  const text = strings?.map(([, single, double]) => single ?? double ?? "").join("") ?? typed;
  const template = new Template(unescaped(text));

  const { userAgent, address, forwarded } = template.layout;
  if (!text.includes("$")) {
    throw new WrongUsage(
      `--format takes an nginx log_format string, such as '$remote_addr "$request" "$http_user_agent"', and ${quote(typed)} has no $variable. Put it in single quotes, or the shell removes them. Known formats need no --format.`,
    );
  }
  if (!userAgent?.length)
    throw new WrongUsage("--format has no $http_user_agent, so crawlers cannot be told from people.");
  if (!address?.length && !forwarded?.length)
    throw new WrongUsage("--format has no $remote_addr, so no claim could be checked.");
  return template;
}

/** `--proxy`, which may be repeated or hold a list. */
function readProxies(lists: readonly string[]): PrefixSet {
  const items = lists.flatMap((list) => list.match(/[^\s,;]+/g) ?? [list]);
  return new PrefixSet(
    items.flatMap((item) => {
      const prefixes = NAMED_PROXIES.get(item.toLowerCase()) ?? readPrefix(item);
      if (typeof prefixes === "string" || Array.isArray(prefixes)) return prefixes;
      throw new WrongUsage(`--proxy: ${prefixes.message}`);
    }),
  );
}

/** `--robots`, with the flags that say where and since when the file holds. */
async function robotsFlag(flags: Flags<typeof OPTIONS>): Promise<GivenRobots | undefined> {
  const { robots: file, "robots-since": typedSince } = flags;
  const since = typedSince === undefined ? undefined : readSince(typedSince);
  if (file === undefined) {
    if (since !== undefined) throw new WrongUsage("--robots-since needs --robots FILE.");
    return undefined;
  }
  const bytes = await readUpTo(file, ROBOTS_LIMIT);
  if (!parseRobots(bytes).isRobotsTxt)
    throw new Failure(
      `${file}: crawlers would find no robots.txt line in this. It may be a web page, or UTF-16.`,
    );
  return { bytes, host: hostFlag(flags.host), since };
}

function readSince(typed: string): number {
  // A date alone stands for the end of that day, so that no fetch from before the change is counted.
  const [, date = "", time = "23:59:59", zone = "Z"] = ISO_TIME.exec(typed.trim()) ?? [];
  const since = Date.parse(`${date}T${time}${zone}`);
  if (since > Date.now() + DAY) throw new WrongUsage(`--robots-since: ${quote(typed)} is in the future.`);
  // `Date` takes 31 February for a day of March.
  if (date && new Date(date).toJSON()?.startsWith(date) && !Number.isNaN(since)) return since;
  throw new WrongUsage(
    `--robots-since: ${quote(typed)} is not a date or time such as 2026-03-31 or 2026-03-31T14:00Z.`,
  );
}
