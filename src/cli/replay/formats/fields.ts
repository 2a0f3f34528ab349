import { unescape as percentDecoded } from "node:querystring";

/** One request of an access log. A log may lack any of it. */
export type LoggedRequest = Readonly<{
  /** Whoever connected to the server, as the log has it: perhaps with a port, or not an address at all. */
  address?: string;
  /** The fields that may hold the addresses which a proxy passed on, the likeliest first. */
  forwarded?: readonly string[];
  host?: string;
  /** Path and query. */
  target?: string;
  status?: number;
  contentType?: string;
  /** Milliseconds since the epoch. */
  time?: number;
}>;

/** A line, read as far as its user agent. Most lines are people's, and the rest of those is never looked at. */
export type Line = Readonly<{ userAgent: string; entry: () => LoggedRequest | Unusable }> | Unusable;

/**
 * - `no-agent`: a well-formed line of a format that has no user agent.
 * - `internal`: a request that Cloudflare or a Worker made, and no visitor.
 * - `not-a-request`: a heading, or one of the server's messages about itself.
 */
export type Unusable = "unreadable" | "no-agent" | "internal" | "not-a-request";

/** Text to keep for longer than its line. V8 keeps all of a string alive for as long as any piece cut from it. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

/** A longer line is cut here, so that a file with no line breaks cannot fill memory. */
export const MAX_LINE_LENGTH = 256 * 1024;

export type Field = "userAgent" | "query" | "date" | keyof LoggedRequest;

/** What a format calls each field. Where a line has several of the names, the first that has a value is used. */
export type FieldNames = Readonly<Partial<Record<Field, readonly string[]>>>;

/** Where a line keeps each field: the number of a column, or the keys that lead to a JSON value. */
export type Layout<Place> = Readonly<Partial<Record<Field, readonly Place[]>>>;

/** Finds the fields among the names that a log uses, ignoring case and punctuation. */
export function layoutOf<Place>(
  fields: FieldNames,
  places: readonly (readonly [place: Place, name: string])[],
): Layout<Place> {
  const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  const byName = new Map(places.toReversed().map(([place, name]) => [plain(name), place]));
  return Object.fromEntries(
    Object.entries(fields).map(([field, names]) => [
      field,
      names.map((name) => byName.get(plain(name))).filter((place) => place !== undefined),
    ]),
  );
}

/** The request on a line, given how to get the text at each place of it. */
export function requestAt<Place>(layout: Layout<Place>, textAt: (place: Place) => string): LoggedRequest {
  const first = (places: readonly Place[] = []): string | undefined => {
    for (const place of places) {
      const text = textAt(place);
      if (hasValue(text)) return text;
    }
    return undefined;
  };
  const [date, time, contentType] = [first(layout.date), first(layout.time), first(layout.contentType)];
  const [target, query] = [targetIn(first(layout.target) ?? ""), first(layout.query)];
  return {
    address: first(layout.address),
    forwarded: layout.forwarded?.map(textAt).filter(hasValue),
    host: first(layout.host),
    target: target && query && !target.includes("?") ? `${target}?${query}` : target,
    status: Number(first(layout.status)) || undefined,
    contentType: contentType?.includes("/") ? contentType : undefined,
    time: time === undefined ? undefined : timeOf(date ? `${date}T${time}Z` : time),
  };
}

export function hasValue(text: string): boolean {
  return text !== "" && text !== "-";
}

/** `/a?b` from `GET /a?b HTTP/1.1`, or from itself. */
export function targetIn(request: string): string | undefined {
  if (request.startsWith("/") || /^https?:/.test(request)) return request;
  const start = request.indexOf(" ") + 1;
  const protocol = request.lastIndexOf(" HTTP/");
  return start ? request.slice(start, protocol > start ? protocol : undefined) : undefined;
}

let lastTime: { text: string; time: number | undefined } = { text: "", time: undefined };

/** Parsing a date is slow, and a busy log holds the same one for many lines in a row. */
export function timeOf(text: string): number | undefined {
  if (text !== lastTime.text) lastTime = { text, time: parseTime(text) };
  return lastTime.time;
}

/** `25/Dec/2026:17:00:46 +0000`, RFC 3339, or seconds, milliseconds or nanoseconds, told apart by their size. */
function parseTime(text: string): number | undefined {
  const number = Number(text);
  if (!number) return Date.parse(text.replace(/^(\d+\/\w+\/\d+):/, "$1 ")) || undefined;
  if (number > 1e17) return number / 1e6;
  return number > 1e11 ? number : number * 1000;
}

const NOT_A_USER_AGENT = /^(?:-?$|https?:\/\/|[\d.]{7,15}(?:,|$)|[\da-f]{4}:|REDACTED$|Amazon CloudFront$)/;

/** Whether a field is a client's own user agent, and not a blank, a referrer, an address or a proxy's stand-in. */
export function isUserAgent(text: string): boolean {
  // Nearly all start with "Mozilla", and nothing that stands in for one starts with that letter.
  return text[0] === "M" || !NOT_A_USER_AGENT.test(text);
}

const BACKSLASH = 92;
const CONTROLS: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v" };

/** Like `indexOf`, but it passes over text that a backslash escapes, such as Apache's `\"`. */
export function indexOfUnescaped(line: string, text: string, from: number): number {
  for (let at = line.indexOf(text, from); at >= 0; at = line.indexOf(text, at + 1)) {
    let backslashes = 0;
    while (line.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return -1;
}

/** Undoes nginx's `\x22`, Apache's `\"` and JSON's `\u0022`. */
export function unescaped(field: string): string {
  if (!field.includes("\\")) return field;
  return field.replace(
    /(?:\\x[\da-f]{2})+|\\u([\da-f]{4})|\\(.)/gi,
    (bytes, code?: string, character?: string) => {
      if (code) return String.fromCharCode(Number.parseInt(code, 16));
      if (character) return CONTROLS[character] ?? character;
      return Buffer.from(bytes.replaceAll(/\\x/gi, ""), "hex").toString();
    },
  );
}

export function isUrlAt<Place>({ target = [], query = [] }: Layout<Place>, place: Place): boolean {
  return target.includes(place) || query.includes(place);
}

/** CloudFront logs the URL `/a%20b` as `/a%2520b`, and a space in a header as `%20` or `%2520`. */
export function cloudFrontText(field: string, isUrl: boolean): string {
  const encodedOnce = (isUrl ? field : unescaped(field)).replace(/%25(?=[\da-f]{2})/gi, "%");
  return isUrl ? encodedOnce : percentDecoded(encodedOnce);
}
