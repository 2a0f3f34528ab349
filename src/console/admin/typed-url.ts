import { KIND_WORDS } from "../../core/policy/describe.ts";
import { KIND_NAMES, kindOf, mediaTypeByName } from "../../core/policy/file-type.ts";
import { compilePattern, matches, type Pattern } from "../../core/robots/pattern.ts";
import { quote } from "../../core/words.ts";
import { isCrawlgates, urlOf } from "../../gate/config.ts";
import { type Admin, Problem } from "./admin.ts";

/** Until an owner has changed something, the cron does not know where the site is. */
export const NO_SITE = "https://site.invalid";

/** The site's public origins: the only ones that may be fetched. */
export function sitesOf({ deployment, openedAt }: Pick<Admin, "deployment" | "openedAt">): readonly string[] {
  const isSitesOwn =
    openedAt !== NO_SITE && deployment.adminHost === undefined && !isCrawlgates(`${openedAt}/`, deployment);
  return deployment.sites.length === 0 && isSitesOwn ? [openedAt] : deployment.sites;
}

/** A URL as an owner types it: whole, without its scheme, or only the path. */
export function parseUrl(admin: Pick<Admin, "deployment" | "openedAt">, typed: string): URL {
  const text = unquoted(typed);
  if (!text) throw new Problem("bad-request", "Give a URL or a path as url.");
  const [first = admin.openedAt] = sitesOf(admin);
  const site = sitesOf(admin).find((origin) => `${text}/`.startsWith(`${new URL(origin).host}/`));
  const whole = isPath(text) ? `${first}/${text.replace(/^\//, "")}` : text;
  const url = urlOf(site ? `${new URL(site).protocol}//${text}` : whole);
  if (!url) throw new Problem("bad-request", `${quote(text)} is not a URL or a path.`);
  url.hash = "";
  return url;
}

/** `own.pdf` and `example.com` have one shape, so only the extension tells a file from a host. */
function isPath(text: string): boolean {
  const [start = ""] = text.split(/[?#]/, 1);
  if (/^(?:\/|\.?[^./:]+(?:\/|$))/.test(start)) return true;
  return (
    !/[/:]/.test(start) &&
    (mediaTypeByName(start) !== undefined || /\.(?:php|aspx?|jsp|cgi|rss|atom)$/i.test(start))
  );
}

/** Text without the spaces, quotation marks or angle brackets that came with it when it was copied. */
export function unquoted(typed: string): string {
  return typed
    .trim()
    .replace(/^["'`“„‘«<](.*)["'`”“’»>]$/s, "$1")
    .trim();
}

/**
 * A test of whether a URL, given without its scheme and port, is what someone searches for.
 * They may type a URL or part of one, a pattern with `*` and `$`, or a kind of file.
 *
 * @example
 * urlSearch("/reports/*.pdf")("example.com/reports/q3.pdf"); // true
 * urlSearch("PDFs")("example.com/download?id=7", "application/pdf"); // true
 */
export function urlSearch(typed: string): (url: string, mediaType?: string) => boolean {
  const text = unquoted(typed);
  const kind = KIND_NAMES.find((name) => [name, KIND_WORDS[name].toLowerCase()].includes(text.toLowerCase()));
  const patterns = spellingsOf(text).map(patternFoundAnywhere);
  return (url, mediaType = "") =>
    patterns.some((pattern) => matches(pattern, url.toLowerCase())) ||
    (kind !== undefined && kindOf(mediaType) === kind);
}

/** What someone typed or pasted, in each way that a stored URL may spell it. */
function spellingsOf(typed: string): string[] {
  const text = typed
    .replace(/^https?:\/\//i, "")
    .replace(/^(localhost|[\w-]+(?:\.[\w-]+)+):\d+/i, "$1")
    .replace(/#.*/, "");
  const cases = [text, text.toLowerCase(), text.replace(/^./u, (letter) => letter.toUpperCase())];
  const forms = cases.flatMap((each) => [
    each.normalize("NFC"),
    each.normalize("NFD"),
    each.replaceAll(" ", "+"),
  ]);
  return [...new Set(forms)];
}

function patternFoundAnywhere(text: string): Pattern {
  const pattern = compilePattern(`*${text}`);
  return { ...pattern, tails: pattern.tails.map((tail) => tail.toLowerCase()) };
}
