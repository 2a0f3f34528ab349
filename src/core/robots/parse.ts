import { remember } from "../collections.ts";
import { compilePattern, type Pattern, ROBOTS_LIMIT } from "./pattern.ts";

/** Google cuts a line here. */
const MAX_LINE_LENGTH = 16_663;

/** A line's number, from 1, and where it lies in the file, in bytes. */
export type Place = Readonly<{
  line: number;
  start: number;
  end: number;
}>;

export interface Agent extends Place {
  /** The product token in lower case, or `*`. */
  readonly token: string;
  readonly name: string;
  /** A blank line or another field parts it from its group's previous agent, as if it began a new group. */
  readonly followsBreak: boolean;
  /** What a strict parser would not read: the key, as in `User Agent:`, or the value, as in `Googlebot/2.1`. */
  readonly malformed: "key" | "value" | undefined;
}

export interface RobotsRule extends Place {
  readonly isAllow: boolean;
  readonly pattern: Pattern;
}

/** A line of a group that is neither agent nor rule, such as `Crawl-delay`. */
export interface Extra extends Place {
  /** In lower case. */
  readonly key: string;
  readonly value: string;
  readonly text: string;
}

export interface Group {
  readonly agents: Agent[];
  readonly rules: RobotsRule[];
  /** The same rules by kind. A large file has thousands of `Disallow` lines, which most work can pass over. */
  readonly allows: RobotsRule[];
  readonly disallows: RobotsRule[];
  readonly extras: Extra[];
  /** It has had an `Allow` or `Disallow` line, if only an empty one. Until then, more agents join it. */
  isClosed: boolean;
}

export type RobotsFile = Readonly<{
  groups: readonly Group[];
  groupsByToken: ReadonlyMap<string, readonly Group[]>;
  /** It has a robots.txt line, or nothing but comments. An HTML page or UTF-16 text has neither. */
  isRobotsTxt: boolean;
  /** Where its first line starts, after any byte order mark. */
  start: number;
}>;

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

// Spaces are spelled out, since `\s` would also take byte A0, which ends many a UTF-8 character.
const SPACE = String.raw`[ \t\v\f]*`;
const KEY = String.raw`(?:[^:#\r\n]*[^:#\r\n \t\v\f])?`;
const VALUE = String.raw`(?:[^#\r\n]*[^#\r\n \t\v\f])?`;
/** Key, colon, value and line break. Every part may be empty, so it always matches at the first try. */
const LINE = new RegExp(String.raw`${SPACE}(${KEY})${SPACE}(:?)${SPACE}(${VALUE})[^\r\n]*(\r\n?|\n|$)`, "y");
/** Google forgives a missing colon between exactly two words. */
const TWO_WORDS = /^([^ \t]+)[ \t]+([^ \t]+)$/;

/** Parses a robots.txt in one pass, as RFC 9309 says and as leniently as Google does. */
export function parseRobots(bytes: Uint8Array, limit = ROBOTS_LIMIT): RobotsFile {
  const text = bytewise.decode(bytes.subarray(0, limit));
  const groups: Group[] = [];
  let group: Group | undefined;
  let [hasKnownLine, hasOtherText, followsBreak] = [false, false, false];

  const firstStart = BOM.exec(text)?.[0].length ?? 0;
  LINE.lastIndex = firstStart;
  for (let line = 1, start = firstStart; start < text.length; line++, start = LINE.lastIndex) {
    // Indexed, not destructured: a cold isolate runs this unoptimised, for thousands of lines.
    const parts = LINE.exec(text) as RegExpExecArray;
    const end = LINE.lastIndex - (parts[4] as string).length;
    let key = parts[1] as string;
    let value = parts[3] as string;
    if (!parts[2]) {
      if (!key) {
        followsBreak ||= !parts[0].includes("#");
        continue;
      }
      [, key = "", value = ""] = TWO_WORDS.exec(key) ?? [];
    }
    if (end - start > MAX_LINE_LENGTH)
      value = value.slice(0, Math.max(0, MAX_LINE_LENGTH - parts[0].indexOf(value)));

    const field = key === "Disallow" ? "disallow" : fieldOf(key);
    if (field === "other") hasOtherText = true;
    else hasKnownLine = true;
    if (field === "agent") {
      if (!group || group.isClosed) {
        group = { agents: [], rules: [], allows: [], disallows: [], extras: [], isClosed: false };
        groups.push(group);
      }
      const isKeyStandard = parts[2] !== "" && key.toLowerCase() === "user-agent";
      followsBreak &&= group.agents.length > 0;
      for (const name of namesIn(value)) {
        const malformed = isKeyStandard ? (name === value ? undefined : "value") : "key";
        // To Google, `*` with anything but a space after it names nobody.
        const token = /^\*[^ \t\v\f]/.test(value) ? "" : name.toLowerCase();
        group.agents.push({ token, name, followsBreak, malformed, line, start, end });
        followsBreak = false;
      }
    } else if (group && (field === "disallow" || field === "allow")) {
      group.isClosed = true;
      const pattern = compilePattern(toAscii(value));
      if (value) addRule(group, { isAllow: field === "allow", pattern, line, start, end });
    } else if (group && field === "other" && /^[\w-]+$/.test(key)) {
      value = toAscii(value);
      group.extras.push({ key: key.toLowerCase(), value, text: `${key}: ${value}`, line, start, end });
    }
    followsBreak = field !== "agent";
  }
  return {
    groups,
    groupsByToken: byToken(groups),
    isRobotsTxt: hasKnownLine || !hasOtherText,
    start: firstStart,
  };
}

function addRule(group: Group, rule: RobotsRule): void {
  group.rules.push(rule);
  (rule.isAllow ? group.allows : group.disallows).push(rule);
}

/** The product token, as Google cuts it out. A name with dots or spaces, such as `Kangaroo Bot`, also counts whole. */
function namesIn(value: string): string[] {
  const token = /^(?:\*|[\w-]*)/.exec(value)?.[0] ?? "";
  return /^[\w-]+[. ][\w. -]+$/.test(value) ? [token, value] : [token];
}

/** The agents that a group names only on a malformed line. */
export function malformedAgentsOf({ agents }: Group): Agent[] {
  const malformed = agents.filter((agent) => agent.malformed);
  if (malformed.length === 0) return malformed;
  const wellFormed = new Set(agents.filter((agent) => !agent.malformed).map(({ token }) => token));
  return malformed.filter(({ token }) => !wellFormed.has(token));
}

function byToken(groups: readonly Group[]): Map<string, Group[]> {
  const groupsByToken = new Map<string, Group[]>();
  for (const group of groups) {
    for (const { token } of group.agents) {
      const own = token ? remember(groupsByToken, token, () => []) : [];
      if (own.at(-1) !== group) own.push(group);
    }
  }
  return groupsByToken;
}

function fieldOf(key: string): Field {
  return FIELDS.find(([spelling]) => spelling.test(key))?.[1] ?? "other";
}

function toAscii(value: string): string {
  if (!NOT_ASCII.test(value)) return value;
  const escapeByte = (character: string): string =>
    `%${CHARACTER_OF_BYTE.indexOf(character).toString(16).toUpperCase()}`;
  return value.replace(new RegExp(NOT_ASCII, "g"), escapeByte);
}
