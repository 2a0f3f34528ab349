import { stat } from "node:fs/promises";
import { nativePlatform } from "../../core/platform.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { type Command, EXIT, Failure, fileFailure, hostFlag, textFlag } from "../command.ts";
import { invalid, readPolicyFile } from "../policy-file.ts";
import { DisallowedFetches } from "./disallowed.ts";
import { createEvidenceSources } from "./evidence.ts";
import { formatFlag, proxyFlag, robotsFlag } from "./flags.ts";
import { startProgress } from "./progress.ts";
import { LogReader } from "./reader.ts";
import { formatReport, reportOf } from "./report.ts";
import { ReplayTally } from "./tally.ts";
import { VerdictQueue } from "./verdicts.ts";
import { refuseIfNothingRead, warningsOnClaims, warningsOnFiles, warningsOnRobots } from "./warnings.ts";

export const replay: Command = {
  usage:
    "LOG... [--policy FILE] [--robots FILE] [--proxy CIDR]... [--format TEXT] [--feeds DIR] [--no-dns] [--host NAME]",
  summary: "Run access logs through the gate, and report real and fake crawlers.",
  help: `It reads nginx and Apache combined and vhost_combined; JSON from nginx, Caddy, Traefik and
Cloudflare Logpush; W3C fields (IIS, CloudFront); and AWS load balancers' logs. They may be gzipped,
or wrapped by Docker, Kubernetes or syslog. LOG may be - for standard input.

  --policy FILE   also report what this policy would have blocked and tagged
  --robots FILE   count real crawlers' fetches that the site's robots.txt, with the policy, disallows
  --robots-since TIME
                  when that file last changed, such as 2026-03-31 or 2026-03-31T14:00Z
  --proxy CIDR    your own proxy, whose forwarded address is believed; also "cloudflare" or "private"
  --format TEXT   the log's nginx log_format string, in single quotes, if it is none of the above
  --feeds DIR     read {feed}.json files from here instead of fetching the feeds
  --no-dns        ask no DNS: the feed alone decides
  --host NAME     the site's host, for a log that does not name it, and the host of --robots`,
  options: {
    robots: { type: "string" },
    "robots-since": { type: "string" },
    proxy: { type: "string", multiple: true },
    format: { type: "string" },
    policy: { type: "string" },
    feeds: { type: "string" },
    "no-dns": { type: "boolean" },
    host: { type: "string" },
  },
  operands: { least: 0, most: Number.POSITIVE_INFINITY },

  async run(operands, flags) {
    if (operands.length === 0 && process.stdin.isTTY)
      throw new Failure("Name a log file, or pipe one in.", EXIT.usage);
    const files = operands.length ? operands : ["-"];
    const [format, proxies, robots] = [formatFlag(flags), proxyFlag(flags), await robotsFlag(flags)];
    const [policyFile, feedFolder] = [textFlag(flags, "policy"), textFlag(flags, "feeds")];
    const read = policyFile === undefined ? undefined : await readPolicyFile(policyFile);
    if (read?.issues) return invalid(policyFile ?? "", read.issues);
    // A slip in the last name should not wait for the first files to be read.
    for (const path of [
      ...files.filter((file) => file !== "-"),
      ...(feedFolder === undefined ? [] : [feedFolder]),
    ]) {
      await stat(path).catch((error: unknown) => {
        throw fileFailure(path, error);
      });
    }

    const policy = new CompiledPolicy(read?.policy ?? DEFAULT_POLICY);
    const warnings: string[] = [];
    const sources = createEvidenceSources(
      policy,
      { feedFolder, useDns: !flags["no-dns"] },
      nativePlatform,
      (text) => warnings.push(text),
    );
    const tally = new ReplayTally(policy, hostFlag(flags), robots && new DisallowedFetches(robots, policy));
    const verdicts = new VerdictQueue(sources, proxies, (verdict, request) => tally.add(verdict, request));
    const reader = new LogReader(format, policy.catalogue.readClaim, verdicts);
    const progress = await startProgress(files, () => reader.lines);
    try {
      for (const file of files) await reader.read(file, progress.advance);
    } finally {
      progress.finish();
    }

    refuseIfNothingRead(reader, format !== undefined);
    const report = reportOf(reader, tally, policy, read !== undefined, [
      ...warnings.sort(),
      ...warningsOnClaims(tally, policy, nativePlatform.now()),
      ...(tally.disallowed ? warningsOnRobots(tally.disallowed) : []),
      ...warningsOnFiles(reader),
    ]);
    return { json: report, lines: formatReport(report, policy) };
  },
};
