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
  const slip = slipIn(path);
  if (slip) return slip;
  const encoded = (path.startsWith("/") ? path : `/${path}`).replace(/[^!-~]+/g, encodeURIComponent);
  return encoded.length <= LIMITS.patternLength ? encoded : fault(path, TOO_LONG);
}

/** Text that would be a valid pattern, but is far more likely meant as something else and would never match. */
function slipIn(path: string): Fault | undefined {
  const afterHost = /^(?:https?:\/\/[^/?]*\/?|[\w-]+(?:\.[\w-]+)+\/)(.*)/i.exec(path)?.[1];
  if (afterHost !== undefined)
    return fault(path, "starts with a host name, which belongs in the rule's host", `/${afterHost}`);
  const [first = "", second, ...rest] = path.split(/\s(?=\/)/);
  if (second && (first.startsWith("/") || rest.length > 0)) {
    return fault(path, "looks like several paths. List them one by one, or write the space as %20");
  }
  if (second && EXCEPTION.test(first)) return fault(path, IS_AN_EXCEPTION);
  if (second) return fault(path, "has more than a path in it", second);
  // `reports/` and `thanks.html` can only be paths, but `example.com` and `.pdf` may be something else.
  const isPath =
    /^(?:[/*]|[^./?\\]+(?:\/|$))/.test(path) || (/^\w/.test(path) && mediaTypeByName(path) !== undefined);
  // Other text that looks like a regular expression is a valid pattern too, so it is left to lint.
  if (/^\^|\(\.[*+]\)/.test(path) || (!isPath && looksLikeRegex(path))) return regexFault(path);
  return isPath
    ? undefined
    : fault(path, 'must start with "/"', /^[.?]/.test(path) ? `/*${path}` : `/${path}`);
}

function regexFault(path: string): Fault {
  const problem = "looks like a regular expression";
  const patterns = alternativesOf(path.replaceAll("(.*)", ".*"));
  if (!patterns.every((each) => PLAIN_REGEX.test(each)))
    return fault(
      path,
      `${problem}. A path pattern has * for any text and $ for the end, and cannot express more`,
    );
  const written = patterns.map(asPattern);
  return written.length === 1
    ? fault(path, problem, written[0])
    : fault(path, `${problem}. Write ${series(written, 10)} instead`);
}

/** Nothing but anchors, `.*`, escaped punctuation and text. */
const PLAIN_REGEX = /^\^?(?:\\[./?-]|\.\*|[^\\^$*+?()[\]{}|])+\$?$/;

/** Spells out one `(a|b)`, or else a bare `a|b`. */
function alternativesOf(regex: string): string[] {
  const [, before = "", choices = regex, after = ""] =
    /^([^(]*)\((?:\?:)?([^()]*)\)([^(]*)$/.exec(regex) ?? [];
  return choices.split("|").map((choice) => before + choice + after);
}

function asPattern(regex: string): string {
  const text = regex.replace(/\\(.)|\.\*/g, (_, escaped?: string) => escaped ?? "*");
  const rooted = text.replace(/^\^\/?|^\//, "/").replace(/^(?!\/)\*?/, "/*");
  return rooted.replace(/\*\$?$/, "");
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
