import { withPluses } from "../../../analysis/lint/rules.ts";
import { withoutWww } from "../../../core/location.ts";
import { hostCovers } from "../../../core/policy/compile.ts";
import { mediaTypeByName } from "../../../core/policy/file-type.ts";
import { IS_AN_EXCEPTION } from "../../../core/policy/input/path.ts";
import type { Fault } from "../../../core/policy/input/reading.ts";
import { fault } from "../../../core/policy/input/reading.ts";
import { readHost } from "../../../core/policy/input/values.ts";
import { LIMITS } from "../../../core/policy/policy.ts";
import { isRooted } from "./pasted-list.ts";

// One entry of the field Paths, from what was typed to the patterns that match what was meant.

export type TypedPath = Readonly<{
  path: string;
  /** A whole URL, or a link to an anchor, names one page and not all that starts with it. */
  isOnePage: boolean;
}>;

const WHOLE_URL = /^(?:(?:https?:)?\/\/)?([^\s/?#:*\\.]+\.[^\s/?#:]+|localhost)(?::\d+)?([/?#].*)?$/is;
const ROBOTS_LINE = /^(allow|disallow|noindex|user-agent|sitemap|crawl-delay)\s*:\s*(.*)/is;
const COMMENT = /\s#(?:\s.*)?$/s;
/**
 * A script's route, as in `/#/pricing`, is no anchor, and nor is the number in `/Invoice #12`.
 * They stay and are refused later, since what comes before them is another page.
 */
const ANCHOR = /(?<!\s)#(?![/!]).*/s;
/** `{pdf,doc}`, `{slug}`, `<slug>`, and `:slug` or `[slug]` as a whole segment. */
const PLACEHOLDER = /\{[^{}]*\}|<[^<>]*>|(?<=\/)(?::[a-z_]\w*|\[[.a-z_]+\](?=[/$]|$))/i;
/** A space straight after a folder, a wildcard or a file's name, as in `/reports/ (old)`. */
const AFTER_PATH_END = /(?<=^\/|\S\/|[*$]|\.(?:[a-z]{3}|html|[a-z]{3}x))[,;:]?\s/;
/** A dash, a bracket or an arrow between spaces, or the cells of a row such as `/a,Title` or `/a,x,5`. */
const BEFORE_REMARK = /\s(?:[-–—|→]|[-=]>)\s|\s[([]|[,;](?=\s|\p{Lu}|[^,;]*[,;])/u;

/** The path that each entry names. A whole URL has to be on the host in the field Host, or else on one of the `sites`. */
export function pathsIn(
  entries: readonly string[],
  sites: readonly string[],
  typedHost: string,
): (TypedPath | Fault)[] {
  const own = new Set(sites.map((origin) => withoutWww(new URL(origin).hostname)));
  const ruleHost = readHost(typedHost);
  const isOwn = (host: string): boolean => own.has(withoutWww(host));
  const hasRooted = entries.some(isRooted);

  return entries.map((entry) => {
    if (entry.length > 2 * LIMITS.patternLength) return fault(entry, "is too long for a path");
    if (ROBOTS_LINE.test(entry)) return robotsLineFault(entry);
    const [, hostPart = "", rest = ""] = WHOLE_URL.exec(entry) ?? [];
    const host = readHost(hostPart);
    if (typeof host === "string") {
      const path = rest.replace(COMMENT, "").replace(ANCHOR, "").replace(/^\/?/, "/");
      if (typeof ruleHost === "string" ? hostCovers(ruleHost, host) : isOwn(host))
        return { path, isOnePage: true };
      if (isOwn(host))
        return fault(
          entry,
          `is on ${host}, but the rule is only for ${ruleHost}. Change or empty Host`,
          path,
        );
      if (/^https?:/i.test(entry))
        return fault(entry, `is on another site. If ${host} is yours too, put that in Host`, path);
    }
    // In `/docs/C#.pdf` the sign may be part of the name. A bare word among paths is a title or a total.
    if (mediaTypeByName(entry) !== undefined) return { path: entry, isOnePage: false };
    if (hasRooted && !/[/*?\\]/.test(entry))
      return fault(entry, 'is not a path or a URL. Remove it, or start it with "/"');
    const link = entry.replace(COMMENT, "");
    const path = link.replace(ANCHOR, "") || link;
    return { path, isOnePage: path !== link };
  });
}

function robotsLineFault(line: string): Fault {
  const [, field = "", value = ""] = ROBOTS_LINE.exec(line) ?? [];
  if (/^allow$/i.test(field)) return fault(line, IS_AN_EXCEPTION);
  return /^(?:disallow|noindex)$/i.test(field) && value
    ? fault(line, "has more than a path in it", value)
    : fault(line, "is a line of robots.txt that names no path for a rule. Remove it");
}

/** The part of a path that a router or a shell would fill in, and that a pattern takes literally. */
export function placeholderIn(path: string): string | undefined {
  return PLACEHOLDER.exec(path)?.[0];
}

/**
 * A path without the words that seem to follow it. Spaces are usual in the name of a file or a folder, and in a query.
 *
 * @example
 * withoutRemark("/essays/tides - old essay"); // "/essays/tides"
 * withoutRemark("/docs/Annual Report.pdf"); // "/docs/Annual Report.pdf"
 */
export function withoutRemark(path: string): string {
  const end = path.search(AFTER_PATH_END);
  if (end >= 0) return path.slice(0, end);
  const [beforeQuery = ""] = withEnd(path, false).split("?", 1);
  if (beforeQuery.endsWith("*") || (!path.includes("?") && mediaTypeByName(beforeQuery))) return path;
  const start = beforeQuery.lastIndexOf("/") + 1;
  const found = [path.slice(start).search(BEFORE_REMARK), beforeQuery.slice(start).search(/\s/)];
  const offset = found.find((index) => index > 0);
  return offset === undefined || /\?\S*$/.test(path) ? path : path.slice(0, start + offset);
}

/** The path as one exact page, or as a prefix. One with a wildcard says for itself where it ends. */
export function withEnd(path: string, isExact: boolean): string {
  return path.includes("*") ? path : path.replace(/\$?$/, isExact ? "$$" : "");
}

/** How URLs spell a path: `%` is escaped, accents may be composed or not, and a query's space may be a `+`. */
export function spellingsOf(typed: string): string[] {
  const isFileName = /^[\p{L}\p{N}][^/:]*$/u.test(typed) && mediaTypeByName(withEnd(typed, false));
  const path = (isFileName ? `/${typed}` : typed).toWellFormed();
  // Validation explains `Old page: /a` and `.pdf` better while they are as typed.
  if (!isRooted(path) && /^[^/]*\s\/|^[.?]/.test(path)) return [path];
  const escaped = path.replace(/%(?![\da-f]{2}|[\da-f]?(?:\*|$))/gi, "%25");
  // Browsers send a query's lone `%` as it is, and servers refuse one before the query.
  const [before, after] = [path, escaped].map((each) => each.split("?", 1)[0]);
  return (before === after ? [escaped, path] : [escaped])
    .flatMap((each) => [each, withPluses(each)])
    .flatMap((each) => [each, each.normalize()])
    .map((each) => each.replace(/[^!-~\p{Cc}]+/gu, encodeURIComponent));
}
