import { KIND_WORDS } from "../../core/policy/describe.ts";
import { KIND_NAMES, kindOf } from "../../core/policy/file-type.ts";
import { compilePattern, matches, type Pattern } from "../../core/robots/pattern.ts";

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
