import { formatAddress } from "../../core/address.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName, summarise } from "../../core/policy/describe.ts";
import { stepsOf } from "../../core/verify/explain.ts";
import { count, figure } from "../../core/words.ts";
import { claimsIn } from "../../gate/counting/tally.ts";
import { table } from "../terminal.ts";
import type { LogReader, Sample } from "./reader.ts";
import { formatRobotsReport, type RobotsReport, robotsReportOf } from "./robots-report.ts";
import type { CrawlerCounts, Impostor, ReplayTally } from "./tally.ts";

interface CrawlerReport extends Pick<CrawlerCounts, "verified" | "spoofed" | "unverified"> {
  /** Present with `--robots`. */
  readonly disallowed?: number;
}

export interface Report {
  readonly lines: number;
  readonly unreadable: number;
  /** Lines that are no request: headings, and the server's messages about itself. */
  readonly skipped: number;
  readonly crawlers: Readonly<Record<string, CrawlerReport>>;
  readonly impostors: readonly { address: string; crawler: string; requests: number; evidence: string[] }[];
  /** Present with `--policy`: what it would have done in enforce mode. */
  readonly policy?: {
    readonly blocked: number;
    readonly deferred: number;
    readonly throttled: number;
    readonly tagged: number;
    readonly rules: readonly { rule: number; summary: string; blocked: number }[];
    readonly marks: readonly { mark: string; responses: number }[];
  };
  /** Present with `--robots`. */
  readonly robots?: RobotsReport;
  readonly unreadableLines: readonly Sample[];
  readonly warnings: readonly string[];
}

export function reportOf(
  reader: LogReader,
  tally: ReplayTally,
  policy: CompiledPolicy,
  hasPolicyFile: boolean,
  warnings: readonly string[],
): Report {
  const crawlers = [...tally.crawlers].sort(
    (a, b) => claimsIn(b[1]) - claimsIn(a[1]) || (a[0] < b[0] ? -1 : 1),
  );
  const total = (key: keyof CrawlerCounts): number =>
    crawlers.reduce((sum, [, counts]) => sum + counts[key], 0);
  const robots = tally.disallowed && robotsReportOf(tally.disallowed, policy.catalogue);
  const disallowedOf = (id: string): number | undefined =>
    robots && (robots.crawlers.find(({ crawler }) => crawler === id)?.disallowed ?? 0);
  return {
    lines: reader.lines,
    unreadable: reader.unusable.unreadable + reader.unusable["no-agent"],
    skipped: reader.unusable["not-a-request"],
    crawlers: Object.fromEntries(
      crawlers.map(([id, { verified, spoofed, unverified }]) => [
        id,
        { verified, spoofed, unverified, disallowed: disallowedOf(id) },
      ]),
    ),
    impostors: tally.topImpostors(10).map(impostorReportOf),
    policy: hasPolicyFile
      ? {
          blocked: total("blocked"),
          deferred: total("deferred"),
          throttled: total("throttled"),
          tagged: total("tagged"),
          rules: policy.rules.flatMap(({ index, source }) => {
            const blocked = tally.blockedByRule.get(index);
            return blocked ? [{ rule: index, summary: summarise(source), blocked }] : [];
          }),
          marks: [...tally.marks]
            .map(([mark, responses]) => ({ mark, responses }))
            .sort((a, b) => b.responses - a.responses),
        }
      : undefined,
    robots,
    unreadableLines: reader.samples,
    warnings,
  };
}

function impostorReportOf({
  first: { verdict, forwarding },
  requests,
}: Impostor): Report["impostors"][number] {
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

export function formatReport(
  { lines, unreadable, skipped, crawlers, impostors, policy, robots, unreadableLines, warnings }: Report,
  { catalogue }: CompiledPolicy,
): string[] {
  const tokenOf = (id: string): string => catalogue.crawlers.get(id)?.token ?? id;
  const rows = Object.entries(crawlers).map(([id, { verified, spoofed, unverified, disallowed }]) => [
    tokenOf(id),
    ...[verified, spoofed, unverified, disallowed].filter((amount) => amount !== undefined).map(figure),
  ]);
  const section = (title: string, body: readonly string[]): string[] =>
    body.length ? ["", title, ...body.map((line) => `  ${line}`)] : [];
  return [
    `${count(lines, "line")}, ${figure(unreadable)} unreadable${skipped ? `, ${figure(skipped)} skipped as not requests` : ""}.`,
    "",
    ...(rows.length
      ? table([["Claims to be", "Real", "Fake", "Undecided", ...(robots ? ["Disallowed"] : [])], ...rows])
      : ["No request claimed to be a known crawler."]),
    ...section(
      "Top impostors",
      impostors.flatMap(({ address, crawler, requests, evidence }) => [
        `${address} as ${tokenOf(crawler)}, ${count(requests, "request")}`,
        ...evidence.map((detail) => `  ${detail}`),
      ]),
    ),
    ...section(
      "Fetches by real crawlers that robots.txt disallows",
      robots ? formatRobotsReport(robots, catalogue) : [],
    ),
    ...section(
      "Of the crawlers' requests, the policy in enforce mode would have",
      policy
        ? [
            `blocked ${figure(policy.blocked)} (403) and deferred ${figure(policy.deferred)} (503)`,
            ...policy.rules.map(
              ({ rule, summary, blocked }) =>
                `  ${figure(blocked)} by ${ruleName({ index: rule }).toLowerCase()}: ${summary}`,
            ),
            ...(policy.throttled ? [`slowed ${figure(policy.throttled)} (429)`] : []),
            `tagged ${figure(policy.tagged)}`,
            ...policy.marks.slice(0, 15).map(({ mark, responses }) => `  ${figure(responses)} with ${mark}`),
          ]
        : [],
    ),
    ...section(
      "First unreadable lines",
      unreadableLines.map(({ file, line, text }) => `${file}:${line}: ${text}`),
    ),
    ...section("Warnings", warnings),
  ];
}
