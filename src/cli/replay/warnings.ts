import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { DAY } from "../../core/time.ts";
import { count, figure, quote, series } from "../../core/words.ts";
import { Failure } from "../command.ts";
import type { DisallowedFetches } from "./disallowed.ts";
import type { LogReader } from "./reader.ts";
import type { ReplayTally } from "./tally.ts";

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

export function* warningsOnFiles({ unusable, files }: LogReader): Generator<string> {
  if (unusable["no-agent"]) yield `${count(unusable["no-agent"], "unreadable line")} had no user agent.`;
  if (unusable.internal)
    yield `${claims(unusable.internal)} were a Worker's or Cloudflare's own fetches, and were left out.`;
  for (const { file, requests, withUserAgent, isTruncated } of files) {
    if (withUserAgent < requests / 2)
      yield `${file}: ${figure(requests - withUserAgent)} of ${count(requests, "request")} had no user agent, so crawlers may have been missed. ${LOG_THE_AGENT}`;
    if (isTruncated) yield `${file} ends in the middle of its gzip data, and was read as far as it goes.`;
  }
}

export function* warningsOnClaims(
  tally: ReplayTally,
  policy: CompiledPolicy,
  now: number,
): Generator<string> {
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
  if (oldest !== undefined && now - oldest > OLD_AFTER_MS)
    yield `The log is old: it goes back ${count(Math.floor((now - oldest) / DAY), "day")}. Operators change their addresses, so today's feeds may call a real crawler of that time fake.`;
  if (doubts.noTimeToLimit)
    yield `${claims(doubts.noTimeToLimit)} had no time, so rate limits were left out for them.`;
  if (doubts.noHost && policy.rules.some(({ source }) => source.host))
    yield "The log does not name the host, so rules with a host were left out. Give it with --host.";
  if (policy.rules.some(({ source }) => source.header))
    yield "Rules that go by a response header were left out.";
}

export function* warningsOnRobots({ site, hosts, leftOut }: DisallowedFetches): Generator<string> {
  const notChecked = (amount: number, reason: string): string =>
    `robots.txt was not applied to ${count(amount, "request")} of real crawlers ${reason}.`;
  if (hosts.size > 1)
    yield `The one robots.txt was applied to ${series([...hosts])}, though each host has its own. Choose one with --host.`;
  if (leftOut.otherHost) yield notChecked(leftOut.otherHost, `for hosts other than ${site.host}`);
  if (leftOut.noTime) yield notChecked(leftOut.noTime, "with no time to compare with --robots-since");
  if (leftOut.noPath) yield notChecked(leftOut.noPath, "with no path in the log");
}
