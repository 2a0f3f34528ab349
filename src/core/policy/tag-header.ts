import { splitDirectives } from "./directives.ts";

/** One item of an `X-Robots-Tag`, which may or may not be a valid directive. */
export type TagItem = Readonly<{
  /** The crawler's name that the item starts with, as written. */
  name?: string;
  /** The crawler that it is for, in lower case. Absent when it is for all. */
  crawler?: string;
  /** Without the name. */
  text: string;
}>;

/**
 * Reads a value of `X-Robots-Tag`. Repeated lines arrive joined with commas, so a crawler's name holds until the next.
 * `isName` says whether what stands before a colon names a crawler.
 *
 * @example
 * readTagHeader("noindex, Applebot: nosnippet");
 * // [{ text: "noindex" }, { name: "Applebot", crawler: "applebot", text: "nosnippet" }]
 */
export function readTagHeader(value: string, isName = looksLikeName): TagItem[] {
  let crawler: string | undefined;
  return splitDirectives(value).map((item) => {
    const colon = item.indexOf(":");
    const name = colon > 0 && item.slice(0, colon).trim();
    if (!name || !isName(name)) return { crawler, text: item };
    crawler = name.toLowerCase();
    return { name, crawler, text: item.slice(colon + 1).trim() };
  });
}

/** `max-snipet: 50` is a directive with a slip in it, and names no crawler. */
function looksLikeName(word: string): boolean {
  return /^[\w-]+$/.test(word) && !/^(?:max[-_]|unavailable|ai-(?:training|grounding)$)/i.test(word);
}
