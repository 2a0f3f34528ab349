import type { Searchable } from "./substring-search.ts";

/** A robots.txt path pattern (RFC 9309, 2.2.3), cut at its wildcards. The parts are in canonical form. */
export type Pattern = Readonly<{
  /** As written, in ASCII. Its length is the pattern's rank: the longest match decides. */
  text: string;
  /** What precedes the first `*`. */
  head: string;
  /** What follows each `*`. */
  tails: readonly string[];
  /** It ends in `$`. */
  isAnchored: boolean;
}>;

/** Crawlers read this much of a robots.txt and no more. */
export const ROBOTS_LIMIT = 500 * 1024;

const NO_TAILS: readonly string[] = [];
/** For a character class: all that has one spelling in a URL, and no meaning in a pattern. */
const PLAIN_CHARACTERS = String.raw`\w!&'()+,./:;=?@[\]~-`;
const SPECIAL = new RegExp(`[^${PLAIN_CHARACTERS}]`);
const RESPELLED = /%[\da-f]{2}|[^\w!%&'()+,./:;=?@[\]~-]/giu;
/** RFC 3986's unreserved characters, and `'`, which URL parsers escape in a query but not in a path. */
const NEVER_ESCAPED = /[\w.~'-]/;

export function compilePattern(text: string): Pattern {
  if (!SPECIAL.test(text)) return { text, head: text, tails: NO_TAILS, isAnchored: false };
  const isAnchored = text.endsWith("$");
  const tails = (isAnchored ? text.slice(0, -1) : text).split("*").map(canonical);
  return { text, head: tails.shift() ?? "", tails, isAnchored };
}

/**
 * One spelling for a URL's path and query (RFC 9309, 2.2.2), so that `/%7Ea`, `/~a` and `/%7ea` are one URL.
 * A literal `*` or `$` comes out escaped, which is how a pattern has to name it.
 */
export function canonical(target: string): string {
  if (!SPECIAL.test(target)) return target;
  return target.replace(RESPELLED, (found) => {
    if (found === "*") return "%2A";
    if (found[0] !== "%") return encodeURIComponent(found.toWellFormed());
    const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
    return NEVER_ESCAPED.test(character) ? character : found.toUpperCase();
  });
}

/** The path and query of a URL, as patterns see them. */
export function targetOf(url: URL): string {
  return canonical(url.href.slice(url.href.indexOf("/", url.protocol.length + 2)).split("#", 1)[0] ?? "/");
}

/** A target that the pattern matches, to try other patterns on. */
export function exampleOf({ head, tails }: Pattern): string {
  return [head, ...tails].join("example");
}

/**
 * Whether a canonical target matches. Taking each part at its earliest place is never wrong,
 * so nothing is tried twice, however many wildcards someone writes.
 */
export function matches(
  { head, tails, isAnchored }: Pattern,
  target: string,
  searchable: Searchable = target,
): boolean {
  if (!target.startsWith(head)) return false;
  let at = head.length;
  if (tails.length === 0) return !isAnchored || at === target.length;
  for (let index = 0; index < tails.length; index++) {
    const tail = tails[index] as string;
    if (isAnchored && index === tails.length - 1)
      return target.length - tail.length >= at && target.endsWith(tail);
    at = searchable.indexOf(tail, at);
    if (at < 0) return false;
    at += tail.length;
  }
  return true;
}
