import { figure, series } from "../../words.ts";
import { mediaTypeByName } from "../file-type.ts";
import { LIMITS } from "../policy.ts";
import { type Fault, fault, type Reading } from "./reading.ts";

const INVISIBLE = /[\p{Cc}\p{Zl}\p{Zp}\u200B\uFEFF]/u;
const QUOTED = /^["'“”‘’].*["'“”‘’]$/s;
const EXCEPTION = /^(?:allow|except|but|not)\b|^!/i;
export const IS_AN_EXCEPTION =
  "is an exception, but every path here gets the rule. Remove it, and give it a rule of its own";
const TOO_LONG = `is longer than the limit of ${figure(LIMITS.patternLength)} characters`;

/** Reads a path pattern as people type it. Whatever passes is safe to put in a robots.txt line. */
export function readPath(typed: string): Reading {
  return readEntry(typed, true);
}

/** Reads an exact page, in which `*` and `$` are plain characters. */
export function readUrl(typed: string): Reading {
  const reading = readEntry(typed, false);
  return typeof reading === "string" ? reading.replace(/^([^?]*)\?$/, "$1") : reading;
}

/**
 * The ways in which URLs spell a path, for `readPath` or `readUrl` to read one by one: accents may be composed or not,
 * and in a query a space may be a `+` and a lone `%` may be escaped.
 */
export function spellingsOf(typed: string): string[] {
  if (!/[^!-~]|%/.test(typed) || typeof readEntry(typed, false) !== "string") return [typed];
  const path = typed.trim().toWellFormed();
  const spellings = [path.replace(LONE_PERCENT, "%25"), path]
    .flatMap((each) => [each, each.replace(/\?.*/s, (query) => query.replaceAll(" ", "+"))])
    .flatMap((each) => [each, each.normalize()]);
  return [...new Set(spellings.map(encoded))];
}

/** One that starts no escape. Before a wildcard or the end, it may be the start of any. */
const LONE_PERCENT = /%(?![\da-f]{2}|[\da-f]?(?:\*|$))/gi;

/** As a browser asks for it. It sends a query's lone `%` as it is, and servers refuse one before the query. */
function encoded(path: string): string {
  return path
    .replace(/^[^?]*/, (beforeQuery) => beforeQuery.replace(LONE_PERCENT, "%25"))
    .replace(/[^!-~]+/g, encodeURIComponent)
    .replace(/^(?!\/)/, "/");
}

function readEntry(typed: string, isPattern: boolean): Reading {
  if (typed.trim().length > LIMITS.patternLength) return fault(typed.trim(), TOO_LONG);
  const path = typed.trim().toWellFormed().normalize();
  if (!path) return { message: 'A path cannot be empty. Use "/" for the whole site.' };
  if (INVISIBLE.test(path)) return fault(path, "holds a line break or another invisible character");
  if (path.includes("#"))
    return fault(
      path,
      'holds a "#", and what follows one never reaches a server. Write %23 for the character',
    );
  if (QUOTED.test(path)) return fault(path, "has quotation marks around it", path.slice(1, -1));
  const slip = slipIn(path, isPattern);
  if (slip) return slip;
  const stored = encoded(path);
  return stored.length <= LIMITS.patternLength ? stored : fault(path, TOO_LONG);
}

/** Text that would be a valid pattern, but is far more likely meant as something else and would never match. */
function slipIn(path: string, isPattern: boolean): Fault | undefined {
  const afterHost = /^(?:https?:\/\/[^/?]*\/?|[\w-]+(?:\.[\w-]+)+\/)(.*)/i.exec(path)?.[1];
  if (afterHost !== undefined)
    return fault(path, "starts with a host name, which belongs in the rule's host", `/${afterHost}`);
  const [first = "", second, ...rest] = path.split(/\s(?=\/(?! ))/);
  if (second && (first.startsWith("/") || rest.length > 0)) {
    return fault(path, "looks like several paths. List them one by one, or write the space as %20");
  }
  if (second && EXCEPTION.test(first)) return fault(path, IS_AN_EXCEPTION);
  if (second) return fault(path, "has more than a path in it", second);
  // `reports/` and `thanks.html` can only be paths, but `example.com` and `.pdf` may be something else.
  const isPath =
    /^(?:[/*]|[^./?\\]+(?:\/|$))/.test(path) ||
    (/^[\p{L}\p{N}_]/u.test(path) && mediaTypeByName(path.replace(/\$$/, "")) !== undefined);
  // Other text that looks like a regular expression is a valid pattern too, so it is left to lint.
  if (isPattern && (/^\^|\(\.[*+]\)/.test(path) || (!isPath && looksLikeRegex(path))))
    return regexFault(path);
  return isPath
    ? undefined
    : fault(path, 'must start with "/"', /^[.?]/.test(path) ? `/*${path}` : `/${path}`);
}

function regexFault(path: string): Fault {
  const patterns = patternsMeantBy(path);
  return patterns?.length === 1
    ? fault(path, "looks like a regular expression", patterns[0])
    : fault(path, `looks like a regular expression. ${adviceFor(patterns)}`);
}

/** What to write in place of a regular expression, in a sentence that lacks its full stop. */
export function adviceFor(patterns: readonly string[] | undefined): string {
  return patterns
    ? `Write ${series(patterns, 10)} instead`
    : "A path pattern has * for any text and $ for the end, and cannot express more";
}

const MAX_ALTERNATIVES = 50;
/** `(a|b)`, `{a,b}`, `[5-9]` and `[Pp]`. */
const CHOICE = /\((?:\?:)?([^()]*\|[^()]*)\)(?![?*+{])|\{([^{}]*,[^{}]*)\}|\[(\d-\d|\w{2})\](?![?*+{])/;
/** `{slug}`, `<slug>`, and `:slug` or `[slug]` as a whole segment. */
export const PLACEHOLDER = /\{[^{}]*\}|<[^<>]*>|(?<=\/)(?::[a-z_]\w*|\[[.a-z_]{3,}\](?=[/$]|$))/i;

/**
 * The patterns that were probably meant by a simple regular expression, a shell's glob, a router's path or a mix of those.
 *
 * @example
 * patternsMeantBy("/docs/*.(pdf|doc)"); // ["/docs/*.pdf", "/docs/*.doc"]
 */
export function patternsMeantBy(typed: string): string[] | undefined {
  const pending = [typed.replace(/\(\.[*+]\)|\.\+/g, ".*")];
  const whole: string[] = [];
  for (const text of pending) {
    if (pending.length > 4 * MAX_ALTERNATIVES) return undefined;
    const choice = CHOICE.exec(text);
    if (choice) pending.push(...alternativesIn(choice).map((each) => text.replace(choice[0], () => each)));
    else whole.push(text);
  }
  const patterns = whole.flatMap((text) => {
    // In `/docs/*.pdf|*.doc`, both are in the folder.
    const folder = /^\/[^*|]*\/(?=\*)/.exec(text)?.[0] ?? "";
    return text.split("|").flatMap((each) => asPatterns(each.startsWith("*") ? folder + each : each));
  });
  const isPlain = patterns.every((each) => !/[\\^()[\]{}]|\$./.test(each));
  return isPlain && patterns.length <= MAX_ALTERNATIVES ? [...new Set(patterns)] : undefined;
}

function alternativesIn([, piped, listed, set = ""]: RegExpExecArray): string[] {
  if (piped ?? listed) return piped?.split("|") ?? listed?.split(",") ?? [];
  return set[1] === "-" ? [..."0123456789".slice(Number(set[0]), Number(set[2]) + 1)] : [...set];
}

function asPatterns(regex: string): string[] {
  const text = regex
    .replace(new RegExp(PLACEHOLDER, "gi"), "*")
    .replace(/\\([./?-])|\.\*/g, (_, escaped?: string) => escaped ?? "*")
    .replace(/^\/?\^\/?/, "/")
    .replace(/^(?!\/)\*?/, "/*");
  const [, folder, end] = /^(.+)\/\?(\$?)$/.exec(text) ?? [];
  if (folder) return end ? [`${folder}$`, `${folder}/$`] : [folder];
  return [text.replace(/\*\$?$/, "")];
}

/** Each is common in a regular expression, and next to unknown in a URL. Brackets or a plus alone are no sign. */
const SIGNS = [
  /^\/?\^/, // ^/private
  /\\[./?dsw-]/, // \.pdf and \d
  /(?<![\w*%.])\.[*+](?!\*)/, // /private/.* but not /index.*, which is a fair pattern for any extension
  /\[(?:\^|(?:[01]-9|a-[fz]|A-[FZ])[^\][]{0,20}\])/, // [0-9] and [^/]
  /\[([a-z])\1\]\w/i, // [Pp]rivate
  /\][+*](?:\/|\$?$)|\]\{\d/, // [abc]+
  /\([^()|]{0,200}\|[^()]{0,2000}\)|\|\^?\//, // (draft|tmp) and /draft|/tmp
  /\(\?|\/\)\?|\/\?\$$/, // (?:…), (en/)? and an optional last slash
];

/** Whether a path was probably meant as a regular expression. As a pattern, it would match nothing that was meant. */
export function looksLikeRegex(path: string): boolean {
  return SIGNS.some((sign) => sign.test(path));
}
