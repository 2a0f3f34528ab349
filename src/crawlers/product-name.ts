/** How far to look on either side of a name. Bounded, so that reading a whole user agent stays linear. */
const CONTEXT = 24;
/** "like Googlebot" and its kin describe the client and do not name it. */
const COMPARISON = /\b(?:like|with|following|as|not)\s+$/i;
const AFTER_SEPARATOR = /(?:^|[\s(;,)'"[])$/;
const STARTS_AN_ITEM = /(?:^|[(;,'"[])\s*$/;
/** The end, punctuation, a version, the address of a page about the client, or a browser's user agent. */
const ENDS_AN_ITEM = /^(?:\s*$|\s*[;),'"(\]]|\s+v?\d|\s+(?:- )?\+?(?:https?:|www\.|Mozilla\/))/;
/** `Name (+https://…)` is the custom by which crawlers say where to read about them. */
const CONTACT = /^ \(?\+https?:/;
/** Not the `+` of `(+https://…)`, nor one that ends an app's name, as in `RTL+` and `Message+/2.4`. */
const PLUS_FOR_SPACE = /(?<!\(|\+(?=\+http))\+(?=[^/])/g;
const PLUS_BEFORE_COMMENT = /\+(?=\()/g;

/**
 * Puts back the spaces that IIS logs and old crawlers write as `+`. Where a user agent has real spaces, a `+` is
 * more likely part of a URL or of a mail address.
 *
 * @example
 * withSpaces("Baiduspider+(+http://www.baidu.com/)"); // "Baiduspider (+http://www.baidu.com/)"
 */
export function withSpaces(userAgent: string): string {
  return userAgent.replace(userAgent.includes(" ") ? PLUS_BEFORE_COMMENT : PLUS_FOR_SPACE, " ");
}

/**
 * Whether the text from `start` to `end` is the name of the client, and not part of a URL or of a remark.
 * With `needsVersion`, only `Name/1.0` counts.
 */
export function isProductName(userAgent: string, start: number, end: number, needsVersion = false): boolean {
  const before = userAgent.slice(Math.max(0, start - CONTEXT), start);
  const after = userAgent.slice(end, end + CONTEXT);
  if (!AFTER_SEPARATOR.test(before) || COMPARISON.test(before)) return false;
  if (after.startsWith("/")) return true;
  if (needsVersion) return false;
  const isAddedToBrowser = after === "" && userAgent.startsWith("Mozilla/");
  if (isAddedToBrowser || after.startsWith(";") || CONTACT.test(after)) return true;
  return STARTS_AN_ITEM.test(before) && ENDS_AN_ITEM.test(after);
}
