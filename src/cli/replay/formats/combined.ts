import { addressesIn } from "../proxies.ts";
import type { Line, LoggedRequest } from "./fields.ts";
import { hasValue, indexOfUnescaped, isUserAgent, targetIn, timeOf, unescaped } from "./fields.ts";

/** The status and size with which a line of the `common` format ends. */
const COMMON_ENDING = /^" \d{3} (?:\d+|-)(?: [^"]*|")?$/;
const PRODUCT = /^(?!HTTP\/)[\w -]{1,40}\/\d/;
const QUOTED_URL = /"https?:[^"]*"/g;
/** A word, or several with commas between them, as in `X-Forwarded-For`. */
const WORD_OR_LIST = /[^\s"'=()|;]+(?:(?<=,) [^\s"'=()|;]+)*/g;

/**
 * `ADDRESS - USER [TIME] "REQUEST" STATUS BYTES "REFERER" "AGENT"`. Owners add fields of their own anywhere in it, so
 * it is read by its brackets and quotation marks and not from a template.
 */
export function readCombined(line: string): Line {
  const timeEnd = line.indexOf("] ");
  let requestStart = timeEnd < 0 ? -1 : nextQuote(line, timeEnd);
  let requestEnd = closingQuote(line, requestStart);
  // The status follows the request, so a field that another quoted one follows is an added one.
  while (requestEnd >= 0 && line[requestEnd + 2] === '"') {
    requestStart = requestEnd + 2;
    requestEnd = closingQuote(line, requestStart);
  }
  if (requestEnd < 0) return "unreadable";

  const refererStart = nextQuote(line, requestEnd);
  const agentStart = nextQuote(line, closingQuote(line, refererStart));
  const agentEnd = closingQuote(line, agentStart);
  if (agentEnd < 0) return COMMON_ENDING.test(line.slice(requestEnd)) ? "no-agent" : "unreadable";

  const userAgent = unescaped(line.slice(agentStart + 1, agentEnd));
  // The client writes the referrer, so an address in that field is not one that a proxy passed on.
  const usual = { userAgent, entry: () => entryOf(line, requestStart, refererStart, agentEnd) };
  return isUserAgent(userAgent) ? usual : (withLaterAgent(line, requestStart, agentEnd) ?? usual);
}

function nextQuote(line: string, after: number): number {
  return after < 0 ? -1 : line.indexOf('"', after + 1);
}

function closingQuote(line: string, opening: number): number {
  return opening < 0 ? -1 : indexOfUnescaped(line, '"', opening + 1);
}

/** Looks for a user agent that added fields have pushed back. */
function withLaterAgent(line: string, requestStart: number, after: number): Line | undefined {
  for (let end = after; ; ) {
    const start = nextQuote(line, end);
    end = closingQuote(line, start);
    if (end < 0) return undefined;
    const userAgent = unescaped(line.slice(start + 1, end));
    if (PRODUCT.test(userAgent)) return { userAgent, entry: () => entryOf(line, requestStart, start, end) };
  }
}

/** The headers that the client wrote lie between `headersStart` and `headersEnd`. */
function entryOf(
  line: string,
  requestStart: number,
  headersStart: number,
  headersEnd: number,
): LoggedRequest {
  const requestEnd = closingQuote(line, requestStart);
  const timeEnd = line.lastIndexOf("]", requestStart);
  const timeStart = line.lastIndexOf("[", timeEnd);
  const afterRequest = line.slice(requestEnd + 1, headersStart);
  const added = `${line.slice(timeEnd + 1, requestStart)}${afterRequest} ${line.slice(headersEnd + 1)}`;
  const { host, address, forwarded = [] } = leadingFields(line.slice(0, timeStart));
  return {
    host,
    address,
    forwarded: forwarded.concat(addressFields(added)),
    target: targetIn(unescaped(line.slice(requestStart + 1, requestEnd))),
    status: Number(afterRequest.slice(1, 4)) || undefined,
    time: timeOf(line.slice(timeStart + 1, timeEnd)),
  };
}

/** Reads what comes before the time: `[HOST[:PORT] ]ADDRESS - USER`, and any other addresses among those. */
function leadingFields(head: string): Pick<LoggedRequest, "host" | "address" | "forwarded"> {
  const first = head.slice(0, head.indexOf(" "));
  if (head.length === first.length + " - - ".length) return { address: first };
  const second = head.split(" ", 2)[1];
  const fields = addressFields(head);
  // A server that was asked for by its address logs that as the host, with a port.
  if (fields[0] === first && fields[1] === second && /[\].]\d*:\d+$/.test(first)) fields.shift();
  const [address = first, ...forwarded] = fields;
  const hasHost = hasValue(first) && address.split(" ", 1)[0] === second;
  return { host: hasHost ? first : undefined, address, forwarded };
}

function addressFields(text: string): string[] {
  if (!/[.:]/.test(text)) return [];
  const words = text.replace(QUOTED_URL, " ").match(WORD_OR_LIST) ?? [];
  // `$upstream_addr` has a port, and a forwarded address seldom does.
  const hasPort = (word: string): number => Number(/(?:\.\d+|\]):\d+/.test(word));
  return words.filter((word) => addressesIn(word).some(Boolean)).sort((a, b) => hasPort(a) - hasPort(b));
}
