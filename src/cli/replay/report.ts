import { formatAddress } from "../../core/address.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName, summarise } from "../../core/policy/describe.ts";
import { DAY } from "../../core/time.ts";
import { stepsOf } from "../../core/verify/explain.ts";
import { count, figure, quote, series } from "../../core/words.ts";
import { claimsIn } from "../../gate/counting/tally.ts";
import { Failure } from "../command.ts";
import { table } from "../terminal.ts";
import { formatRobotsReport, type RobotsReport } from "./disallowed.ts";
import type { LogReader, Sample } from "./reader.ts";
import type { CrawlerCounts, Impostor, ReplayTally } from "./tally.ts";

type PolicyReport = Readonly<{
  blocked: number;
  deferred: number;
  throttled: number;
  tagged: number;
  rules: readonly { rule: number; summary: string; blocked: number }[];
  marks: readonly { mark: string; responses: number }[];
}>;

type Report = Readonly<{
  lines: number;
  unreadable: number;
  /** Lines that are no request: headings, and the server's messages about itself. */
  skipped: number;
  /** `disallowed` is present with `--robots`. */
  crawlers: Readonly<Record<string, CrawlerCounts & { disallowed?: number }>>;
  impostors: readonly { address: string; crawler: string; requests: number; evidence: string[] }[];
  /** Present with `--policy`: what it would have done in enforce mode. */
  policy?: PolicyReport;
  /** Present with `--robots`. */
  robots?: RobotsReport;
  unreadableLines: readonly Sample[];
  warnings: readonly string[];
}>;

export function reportOf(
  reader: LogReader,
  tally: ReplayTally,
  policy: CompiledPolicy,
  feedWarnings: readonly string[],
): Report {
  const crawlers = [...tally.crawlers].sort(
    (a, b) => claimsIn(b[1]) - claimsIn(a[1]) || (a[0] < b[0] ? -1 : 1),
  );
  const robots = tally.disallowed?.report();
  const disallowedOf = (id: string): number | undefined =>
    robots && (robots.crawlers.find(({ crawler }) => crawler === id)?.disallowed ?? 0);
  return {
    lines: reader.lines,
    unreadable: reader.unusable.unreadable + reader.unusable["no-agent"],
    skipped: reader.unusable["not-a-request"],
    crawlers: Object.fromEntries(
      crawlers.map(([id, counts]) => [id, { ...counts, disallowed: disallowedOf(id) }]),
    ),
    impostors: tally.topImpostors(10).map(impostorReportOf),
    policy: tally.policy && {
      blocked: tally.actions.block,
      deferred: tally.actions.defer,
      throttled: tally.actions.throttle,
      tagged: tally.tagged,
      rules: policy.rules.flatMap(({ index, source }) => {
        const blocked = tally.blockedByRule.get(index);
        return blocked ? [{ rule: index, summary: summarise(source), blocked }] : [];
      }),
      marks: [...tally.marks]
        .map(([mark, responses]) => ({ mark, responses }))
        .sort((a, b) => b.responses - a.responses),
    },
    robots,
    unreadableLines: reader.samples,
    warnings: [
      ...feedWarnings.toSorted(),
      ...warningsOnClaims(tally, policy),
      ...(tally.disallowed?.warnings() ?? []),
      ...warningsOnFiles(reader),
    ],
  };
}

function impostorReportOf({ verdict, forwarding, requests }: Impostor): Report["impostors"][number] {
  const address = formatAddress(verdict.evidence.address ?? []);
  const evidence = stepsOf(verdict)
    .filter(({ check }) => check === "feed" || check === "dns")
    .map(({ detail }) => detail);
  if (forwarding) {
    const client = formatAddress(forwarding.client);
    evidence.push(`It says that it forwards for ${client}. If it is your own proxy, add --proxy ${address}.`);
  }
  return { address, crawler: verdict.crawler.id, requests, evidence };
}

export function formatReport(report: Report, { catalogue }: CompiledPolicy): string[] {
  const { lines, unreadable, skipped, crawlers, policy, robots } = report;
  const tokenOf = (id: string): string => catalogue.crawlers.get(id)?.token ?? id;
  const rows = Object.entries(crawlers).map(([id, { verified, spoofed, unverified, disallowed }]) => [
    tokenOf(id),
    ...[verified, spoofed, unverified, disallowed].filter((amount) => amount !== undefined).map(figure),
  ]);
  const sections = {
    "Top impostors": report.impostors.flatMap(({ address, crawler, requests, evidence }) => [
      `${address} as ${tokenOf(crawler)}, ${count(requests, "request")}`,
      ...evidence.map((detail) => `  ${detail}`),
    ]),
    "Fetches by real crawlers that robots.txt disallows": robots ? formatRobotsReport(robots, tokenOf) : [],
    "Of the crawlers' requests, the policy in enforce mode would have": policy
      ? formatPolicyReport(policy)
      : [],
    "First unreadable lines": report.unreadableLines.map(
      ({ file, line, text }) => `${file}:${line}: ${text}`,
    ),
    Warnings: report.warnings,
  };
  return [
    `${count(lines, "line")}, ${figure(unreadable)} unreadable${skipped ? `, ${figure(skipped)} skipped as not requests` : ""}.`,
    "",
    ...(rows.length
      ? table([["Claims to be", "Real", "Fake", "Undecided", ...(robots ? ["Disallowed"] : [])], ...rows])
      : ["No request claimed to be a known crawler."]),
    ...Object.entries(sections).flatMap(([title, body]) =>
      body.length ? ["", title, ...body.map((line) => `  ${line}`)] : [],
    ),
  ];
}

function formatPolicyReport({ blocked, deferred, throttled, tagged, rules, marks }: PolicyReport): string[] {
  return [
    `blocked ${figure(blocked)} (403) and deferred ${figure(deferred)} (503)`,
    ...rules.map(
      (each) =>
        `  ${figure(each.blocked)} by ${ruleName({ index: each.rule }).toLowerCase()}: ${each.summary}`,
    ),
    ...(throttled ? [`slowed ${figure(throttled)} (429)`] : []),
    `tagged ${figure(tagged)}`,
    ...marks.slice(0, 15).map(({ mark, responses }) => `  ${figure(responses)} with ${mark}`),
  ];
}

/** Several operators' lists change within this long, and Apple has replaced most of its own in one step. */
const OLD_AFTER_MS = 30 * DAY;
const LOG_THE_AGENT =
  "Have the server log the User-Agent header (Traefik and CloudFront drop it unless told to keep it), or say where it stands with --format.";

const claims = (amount: number): string => count(amount, "claim");

/** A report of no crawlers at all would be a wrong answer, not an empty one. */
export function refuseIfNothingRead(reader: LogReader, hasFormat: boolean): void {
  const { lines, unusable, files, samples } = reader;
  if (lines === 0 || unusable.internal > 0 || files.some(({ withUserAgent }) => withUserAgent > 0)) return;
  const names = series(files.map(({ file }) => file));
  if (files.some(({ requests }) => requests > 0))
    throw new Failure(
      `${names}: no request has a user agent, so crawlers cannot be told from people. ${LOG_THE_AGENT}`,
    );
  const [first] = samples;
  if (!first)
    throw new Failure(`${names}: no line is a request. Is this the error log, and not the access log?`);
  throw new Failure(
    `${first.file}:${first.line}: ${whyUnreadable(first.text, unusable["no-agent"] > 0, hasFormat)}`,
  );
}

function whyUnreadable(line: string, lacksAgent: boolean, hasFormat: boolean): string {
  if (lacksAgent)
    return 'this log format has no user agent, so crawlers cannot be told from people. Use the "combined" format, or add cs(User-Agent) in IIS or ClientRequestUserAgent in Logpush. If it is there under another name, use --format.';
  if (line.includes("\0"))
    return "this is not UTF-8 text. It may be UTF-16, or compressed with something other than gzip.";
  if (hasFormat) return `no line fits --format. The first is: ${line}`;
  if (/^\d{4}-\d\d-\d\d\s\d\d:\d\d:\d\d\s/.test(line))
    return `this looks like a W3C log, but no #Fields: line before it names these columns: ${line}`;
  if (/^(?:\[\s*(?:\{|$)|\{$)/.test(line))
    return "JSON is read with one request on each line. jq -c '.[]' writes an array so, and jq -c . indented objects.";
  return `no line is in a known format (see crawlgate replay --help). Describe yours with --format. The first is: ${line}`;
}

function* warningsOnFiles({ unusable, files }: LogReader): Generator<string> {
  if (unusable["no-agent"]) yield `${count(unusable["no-agent"], "unreadable line")} had no user agent.`;
  if (unusable.internal)
    yield `${claims(unusable.internal)} were a Worker's or Cloudflare's own fetches, and were left out.`;
  for (const { file, requests, withUserAgent, isTruncated } of files) {
    if (withUserAgent < requests / 2)
      yield `${file}: ${figure(requests - withUserAgent)} of ${count(requests, "request")} had no user agent, so crawlers may have been missed. ${LOG_THE_AGENT}`;
    if (isTruncated) yield `${file} ends in the middle of its gzip data, and was read as far as it goes.`;
  }
}

function* warningsOnClaims(tally: ReplayTally, policy: CompiledPolicy): Generator<string> {
  const { doubts, oldest, notAnAddress, possibleProxies } = tally;
  if (doubts.forwarded) {
    const senders = [...possibleProxies];
    const outcome = doubts.forged
      ? "were called fake, as --proxy does not name the sender"
      : "stayed unverified";
    yield `${claims(doubts.forwarded)} from ${series(senders)} had a forwarded address that may be the real crawler's, and ${outcome}. Anyone can send such an address. If the sender is your own proxy, add --proxy ${senders[0]}.`;
  }
  if (doubts.proxy)
    yield `${claims(doubts.proxy)} came from your proxy with no forwarded address, and so stayed unverified. Have the server log X-Forwarded-For.`;
  if (doubts.cloudflare)
    yield `${claims(doubts.cloudflare)} came from Cloudflare's addresses and not the client's, and so stayed unverified. Have the server log CF-Connecting-IP or X-Forwarded-For, and add --proxy cloudflare.`;
  if (doubts.missing) {
    const example = notAnAddress ? ` The first had ${quote(notAnAddress)} where one IP address belongs.` : "";
    yield `${claims(doubts.missing)} had no client address, and so stayed unverified.${example} If the log has forwarded addresses, name your proxy with --proxy.`;
  }
  if (doubts.private)
    yield `${claims(doubts.private)} came from private addresses. If those are your own proxy's, real crawlers look fake in this log: have it hold X-Forwarded-For, and add --proxy private.`;
  if (doubts.dnsFailed)
    yield `DNS did not answer for ${claims(doubts.dnsFailed)}. With --no-dns the feeds alone decide.`;
  const age = oldest === undefined ? 0 : Date.now() - oldest;
  if (age > OLD_AFTER_MS)
    yield `The log is old: it goes back ${count(Math.floor(age / DAY), "day")}. Operators change their addresses, so today's feeds may call a real crawler of that time fake.`;
  if (doubts.noTime && policy.hasRateLimits)
    yield `${claims(doubts.noTime)} had no time, so rate limits were left out for them.`;
  if (doubts.noHost && policy.rules.some(({ source }) => source.host))
    yield "The log does not name the host, so rules with a host were left out. Give it with --host.";
  if (policy.rules.some(({ source }) => source.header))
    yield "Rules that go by a response header were left out.";
}
