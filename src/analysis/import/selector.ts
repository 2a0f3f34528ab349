import { canonical } from "../../core/robots/pattern.ts";
import { quote } from "../../core/words.ts";
import type { Place } from "./server.ts";

/** What a `location`, a section or a path in `_headers` matches: decoded paths, without the query. */
export type Selector = Readonly<{
  /** The path patterns that an owner would write for it, or why there are none. */
  patterns: readonly string[] | string;
  /** Paths that it is likely to match. */
  examples: readonly string[];
  /** Absent if it matches nothing, or cannot be tried. */
  test?: (path: string) => boolean;
  /** At most how many steps `test` takes on a path of this length, if that is more than the length. */
  steps?: (length: number) => number;
  /** Where it stands, if it is an expression that JavaScript cannot run, or that might never finish. */
  untriedAt?: Place;
}>;

/** What stands for any text in an example. */
export const ANY_NAME = "example";

const MAX_REGEX_LENGTH = 1000;
const MAX_SPELLINGS = 500;
const MAX_PATTERNS = 200;
const MAX_EXAMPLES = 10;

export function prefixSelector(prefix: string): Selector {
  const example = prefix.replace(/\/?$/, "/") + ANY_NAME;
  return { patterns: [escaped(prefix)], examples: [example], test: (path) => path.startsWith(prefix) };
}

export function exactSelector(page: string): Selector {
  return { patterns: [`${escaped(page)}$`], examples: [page], test: (path) => path === page };
}

/** For an expression of the kind that nginx and Apache take. With `isForName`, it sees only the file's name. */
export function regexSelector(
  place: Place,
  written: string,
  { ignoresCase = false, isForName = false } = {},
): Selector {
  // JavaScript cannot switch case off for a part, and in a path that part is nearly always all that has letters.
  const source = written.replaceAll("(?i)", "").replaceAll("(?i:", "(?:").replaceAll("(?P<", "(?<");
  const spellings = source.length > MAX_REGEX_LENGTH ? undefined : spell(source.match(TOKEN) ?? []);
  const regex = spellings && compile(source, ignoresCase || written.includes("(?i") ? "i" : "");
  if (!spellings || !regex) {
    const patterns = `${quote(written)} is too intricate, or has syntax that crawlgate cannot read.`;
    return { patterns, examples: [], untriedAt: place };
  }
  const repeats = spellings.map((pieces) => pieces.filter(({ isRepeated }) => isRepeated).length);
  return {
    patterns: patternsFor(spellings, written, isForName),
    examples: [...new Set(spellings.slice(0, MAX_EXAMPLES).map(exampleFor))],
    test: (path) => regex.test(isForName ? path.slice(path.lastIndexOf("/") + 1) : path),
    steps: (length) => repeats.reduce((sum, count) => sum + length ** (count + 1), source.length),
  };
}

export function literalRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** The patterns for what all the selectors match, or why there are none. */
export function patternsOfAll(selectors: readonly Selector[]): readonly string[] | string {
  let common: readonly string[] = ["/"];
  for (const { patterns } of selectors) {
    if (typeof patterns === "string") return patterns;
    const parts = common.flatMap((outer) => patterns.map((inner) => overlap(outer, inner)));
    if (parts.includes(undefined) || parts.length > MAX_PATTERNS)
      return "It is inside two patterns, and no one path pattern says where both match.";
    common = [...new Set(parts.flatMap((part) => part ?? []))];
  }
  return common.length > 0 ? common : "It matches no path. The server does not look at the query here.";
}

/** The selector, with examples that are inside the ones around it. */
export function nested(around: readonly Selector[], selector: Selector): Selector {
  const patterns = patternsOfAll([...around, selector]);
  if (typeof patterns === "string" || patterns.join() === selector.patterns.toString()) return selector;
  const examples = patterns
    .slice(0, MAX_EXAMPLES)
    .map((pattern) => decodeURIComponent(pattern.replace(/\*|(?<=\/)$/g, ANY_NAME).replace(/\$$/, "")));
  return { ...selector, examples };
}

function overlap(a: string, b: string): string[] | undefined {
  const isSection = (pattern: string): boolean => !/[*$]/.test(pattern);
  if (a === b) return [a];
  if (!isSection(a)) return isSection(b) ? overlap(b, a) : undefined;
  if (b.startsWith(a)) return [b];
  // A wildcard for folders may also stand for none of them.
  if (b.startsWith("/*/") && a.endsWith("/")) return [a + b.slice(3), a + b.slice(1)];
  if (b.startsWith("/*")) return [a + b.slice(1)];
  if (isSection(b)) return a.startsWith(b) ? [a] : [];
  return b.includes("*") && a.startsWith(b.slice(0, b.indexOf("*"))) ? undefined : [];
}

/** A character, a set or an anchor, and how often it comes. */
type Piece = Readonly<{
  written: string;
  /** What a pattern may have in its place. Absent if a pattern cannot say it. */
  choices?: readonly string[];
  example: string;
  isRepeated?: boolean;
}>;

const TOKEN = /\\.|\[\^?(?:\\.|[^\]\\])+\]|\((?:\?(?:<?[=!]|:|<\w+>))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{\d)/;
/** Such as `\A`, `\h` and `[:alpha:]`, which JavaScript would take for plain letters. */
const PCRE_ONLY = /^\\(?![dDwWsSbB])[A-Za-z\d]|\[:/;
const SET_MEMBERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"];

/**
 * Multiplies an expression out, up to the end of its group: `docx?` becomes `doc` and `docx`. It uses up the tokens.
 * It gives up on a repeat of a choice or of a repeat, which is what makes an expression take exponential time.
 */
function spell(tokens: string[]): Piece[][] | undefined {
  const finished: Piece[][] = [];
  let heads: Piece[][] = [[]];
  for (let token = tokens.shift(); token !== undefined && token !== ")"; token = tokens.shift()) {
    if (token === "|") {
      finished.push(...heads);
      heads = [[]];
      continue;
    }
    if (PCRE_ONLY.test(token)) return undefined;
    let tails = token.startsWith("(") ? spell(tokens) : [[pieceOf(token)]];
    if (/^\(\?<?[=!]/.test(token)) {
      const written = `${token}…)`;
      tails = tails?.map((pieces) => [
        { written, example: "" },
        ...pieces.map((each) => ({ ...each, example: "" })),
      ]);
    }
    if (tails && QUANTIFIER.test(tokens[0] ?? "")) tails = repeated(tails, tokens.shift() ?? "");
    if (!tails || finished.length + heads.length * tails.length > MAX_SPELLINGS) return undefined;
    heads = heads.flatMap((head) => tails.map((tail) => [...head, ...tail]));
  }
  return [...finished, ...heads];
}

function pieceOf(written: string): Piece {
  if (written === "^" || written === "$") return { written, choices: [written], example: "" };
  if (!/^(?:\[.|\\[a-z])/i.test(written)) {
    // A lone `.` is nearly always a dot that was not escaped.
    const character = written.replace(/^\\/, "");
    return { written, choices: [escaped(character)], example: character };
  }
  const set = compile(`^${written}$`, "");
  const members = SET_MEMBERS.filter((member) => set?.test(member));
  const isShortList = members.length > 0 && members.length <= 10 && /^(?:\[[\w./-]+\]|\\d)$/.test(written);
  return { written, choices: isShortList ? members : undefined, example: members[0] ?? "" };
}

function repeated(spellings: Piece[][], quantifier: string): Piece[][] | undefined {
  if (quantifier.startsWith("?")) return [[], ...spellings];
  const [pieces = [], another] = spellings;
  if (another || pieces.some(({ isRepeated }) => isRepeated)) return undefined;
  // Repeating what takes up no text costs time that the length of a path does not bound.
  if (pieces.every(({ example }) => !example) || /\d{4}/.test(quantifier)) return undefined;
  const written = pieces.map((piece) => piece.written).join("") + quantifier;
  if (/^(?:\.|\[\^\\?\/\])[*+]/.test(written))
    return [[{ written, choices: ["*"], example: ANY_NAME, isRepeated: true }]];
  const times = Math.min(Number(/\d+/.exec(quantifier)?.[0] ?? 1), 50);
  const once = pieces.map((piece) => piece.example).join("");
  return [[{ written, example: once.repeat(times), isRepeated: true }]];
}

function patternsFor(spellings: readonly Piece[][], written: string, isForName: boolean): string[] | string {
  const texts: string[] = [];
  // The server takes the query off first, so a spelling with a `?` matches nothing.
  for (const pieces of spellings.filter((each) => each.every(({ example }) => example !== "?"))) {
    let heads = [""];
    for (const { choices, written: part } of pieces) {
      if (!choices) return `${quote(written)} has ${quote(part)}, which a path pattern cannot say.`;
      heads = heads.flatMap((head) => choices.map((choice) => head + choice));
      if (texts.length + heads.length > MAX_PATTERNS)
        return `${quote(written)} would take more than ${MAX_PATTERNS} path patterns.`;
    }
    texts.push(...heads);
  }
  const patterns = texts.flatMap((text) => rooted(text, isForName)).filter((each) => !/\^|\$./.test(each));
  return [...new Set(patterns.map((each) => each.replace(/\*+/g, "*").replace(/\*\$?$/, "")))];
}

/** A pattern starts at the root, where an expression starts anywhere unless it has `^`. */
function rooted(text: string, isForName: boolean): string[] {
  const body = text.replace(/^\^/, "");
  const isAnchored = body !== text && !body.startsWith("*");
  if (isAnchored && isForName) return [`/${body}`, `/*/${body}`];
  if (isAnchored) return body.startsWith("/") ? [body] : [];
  const rest = body.replace(/^\*+/, "");
  return rest.startsWith("/") ? [rest, `/*${rest}`] : [`/*${rest}`];
}

function exampleFor(pieces: readonly Piece[]): string {
  const text = pieces.map(({ example }) => example).join("");
  const end = text.endsWith("/") && pieces.at(-1)?.written !== "$" ? ANY_NAME : "";
  if (text.startsWith("/")) return text + end;
  const startsName = pieces[0]?.written === "^" || text.startsWith(ANY_NAME);
  return `/${startsName ? "" : ANY_NAME}${text}${end}`;
}

/** Text as a server sees it, with its escapes decoded, as a pattern has it. */
export function escaped(text: string): string {
  return canonical(text.replace(/[%$^?#]/g, encodeURIComponent));
}

function compile(source: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(source, flags);
  } catch {
    return undefined;
  }
}
