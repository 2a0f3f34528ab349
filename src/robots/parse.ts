import { compilePattern, type Pattern } from "./pattern.ts";

/** Crawlers read this much of a robots.txt and no more. */
export const ROBOTS_LIMIT = 500 * 1024;
/** Google cuts a line here. */
const LONGEST_LINE = 16_663;

/** A line's number, from 1, and where it lies in the file, in bytes. */
export interface Place {
  readonly line: number;
  readonly start: number;
  readonly end: number;
}

export interface Agent extends Place {
  /** The product token in lower case, or `*`. */
  readonly token: string;
  readonly name: string;
}

export interface RobotsRule extends Place {
  readonly isAllow: boolean;
  readonly pattern: Pattern;
}

/** A line of a group that is neither agent nor rule, such as `Crawl-delay`. */
export interface Extra extends Place {
  readonly key: string;
  readonly text: string;
}

export interface Group {
  readonly agents: Agent[];
  readonly rules: RobotsRule[];
  readonly extras: Extra[];
  /** It has had an `Allow` or `Disallow` line, if only an empty one. Until then, more agents join it. */
  isClosed: boolean;
}

export interface RobotsFile {
  readonly groups: readonly Group[];
  readonly groupsByToken: ReadonlyMap<string, readonly Group[]>;
  /** It has a robots.txt line, or nothing but comments. An HTML page or UTF-16 text has neither. */
  readonly isRobotsTxt: boolean;
}

// One character a byte, so that offsets are the file's own and no encoding is assumed.
const bytewise = new TextDecoder("latin1");
const CHARACTER_OF_BYTE = bytewise.decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
/** A UTF-8 byte order mark, whole or cut short. */
const BOM = /^\xEF(?:\xBB\xBF?)?/;
const NOT_ASCII = /[^\0-\x7F]/;

type Field = "agent" | "allow" | "disallow" | "site-wide" | "other";

/** The misspellings are those that Google accepts. */
const FIELDS: readonly (readonly [RegExp, Field])[] = [
  [/^(?:disallow|dissallow|dissalow|disalow|diasllow|disallaw)/i, "disallow"],
  [/^allow/i, "allow"],
  [/^user[- ]?agent/i, "agent"],
  [/^(?:site-?map|host$|clean-param)/i, "site-wide"],
];

/** Parses a robots.txt in one pass, as RFC 9309 says and as leniently as Google does. */
export function parseRobots(bytes: Uint8Array, limit = ROBOTS_LIMIT): RobotsFile {
  const text = bytewise.decode(bytes.subarray(0, limit));
  const groups: Group[] = [];
  const groupsByToken = new Map<string, Group[]>();
  let group: Group | undefined;
  let hasKnownLine = false;
  let hasOtherText = false;

  forEachLine(text, (content, line, start, end) => {
    const colon = separatorOf(content);
    const key = colon < 0 ? "" : trim(content.slice(0, colon));
    const field = fieldOf(key);
    const value = trim(content.slice(colon + 1));
    hasKnownLine ||= field !== "other";
    hasOtherText ||= field === "other";
    if (field === "agent") {
      if (!group || group.isClosed) {
        group = { agents: [], rules: [], extras: [], isClosed: false };
        groups.push(group);
      }
      const name = /^(?:\*(?=\s|$)|[\w-]*)/.exec(value)?.[0] ?? "";
      const token = name.toLowerCase();
      group.agents.push({ token, name, line, start, end });
      const own = groupsByToken.get(token) ?? [];
      if (token && own.at(-1) !== group) own.push(group);
      if (token) groupsByToken.set(token, own);
    } else if (group && (field === "allow" || field === "disallow")) {
      group.isClosed = true;
      if (!value) return;
      group.rules.push({
        isAllow: field === "allow",
        pattern: compilePattern(toAscii(value)),
        line,
        start,
        end,
      });
    } else if (group && field === "other" && /^[\w-]+$/.test(key)) {
      group.extras.push({ key: key.toLowerCase(), text: toAscii(content), line, start, end });
    }
  });
  return { groups, groupsByToken, isRobotsTxt: hasKnownLine || !hasOtherText };
}

/** Visits each line that has something before its comment. Lines end in LF, CR or CRLF. */
function forEachLine(
  text: string,
  visit: (content: string, line: number, start: number, end: number) => void,
): void {
  const next = (character: string, from: number): number => {
    const found = text.indexOf(character, from);
    return found < 0 ? text.length : found;
  };
  // Each mark is searched for again only once it is passed, which keeps the whole linear.
  let [lf, cr, hash] = [-1, -1, -1];
  for (let start = BOM.exec(text)?.[0].length ?? 0, line = 1; start < text.length; line++) {
    if (lf < start) lf = next("\n", start);
    if (cr < start) cr = next("\r", start);
    if (hash < start) hash = next("#", start);
    const end = Math.min(lf, cr);
    const content = trim(text.slice(start, Math.min(end, hash, start + LONGEST_LINE)));
    if (content) visit(content, line, start, end);
    start = end === cr && lf === cr + 1 ? end + 2 : end + 1;
  }
}

/** The colon, or where it was forgotten between exactly two words, the space. */
function separatorOf(content: string): number {
  const colon = content.indexOf(":");
  return colon >= 0 || !/^[^ \t]+[ \t]+[^ \t]+$/.test(content) ? colon : content.search(/[ \t]/);
}

function fieldOf(key: string): Field {
  if (key === "Disallow") return "disallow"; // Nine lines in ten.
  return FIELDS.find(([spelling]) => spelling.test(key))?.[1] ?? "other";
}

/** `String.trim` would also take byte A0, which ends many a UTF-8 character. */
function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

function isSpace(code: number): boolean {
  return code === 32 || (code >= 9 && code <= 12);
}

function toAscii(value: string): string {
  if (!NOT_ASCII.test(value)) return value;
  const escapeByte = (character: string): string =>
    `%${CHARACTER_OF_BYTE.indexOf(character).toString(16).toUpperCase()}`;
  return value.replace(new RegExp(NOT_ASCII, "g"), escapeByte);
}
