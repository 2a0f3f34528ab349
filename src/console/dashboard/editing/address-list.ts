import { looksLikeAddress } from "../../../core/feeds/listing.ts";
import { linesIn } from "../parts/fields.tsx";

const COMMENT = /^;.*|(?:#|(?<!:)\/\/).*/;
const SEPARATORS = /[\s,;|"'“”()[\]{}=]+/;
const MAX_HEADING_LENGTH = 500;
const HEADING =
  /^[^.]*\b(?:ips?|ipv[46]|address(?:es)?|cidrs?|ranges?|prefix(?:es)?|networks?|subnets?)\b[^.]*$/i;
/** Columns that give a range by its two ends. Read as two addresses, they would leave out all between them. */
const RANGE_HEADING = /\b(?:start|first|from)\b.*\b(?:end|last|to)\b/i;
/** A column after the address that holds its prefix length, as in `10.0.0.0,8`. */
const LENGTH_HEADING = /[,;\t]\W*(?:bits|(?:net)?mask|prefix|length|cidr)\b/i;
const LENGTH_CELL = /(?<=\.\d{1,3}|::)"?[,;\t] ?"?\/?(\d{1,3})(?![\d./:-])/;
/** A range written as `192.0.2.1 - 9`, or with a wildcard mask as `10.0.0.0 0.0.0.255`. */
const OTHER_RANGE = /\.\d{1,3}(?:\s?[-–]\s?\d{1,3}$|\s0\.\d)/;
/** A firewall's line that shuts an address out, which is the opposite of what these lists are for. */
const SHUTS_OUT =
  /^(?:ufw\s+)?(?:deny|drop|reject|require\s+not)\b|-j\s+(?:drop|reject)\b|\s(?:drop|reject)$/i;
const NETMASK = /(?<=\d)(?:\/|[\s,;]{1,9}(?:(?:net)?mask\s)?)(255(?:\.\d{1,3}){3})\b/gi;

/** The lines of a list, without their comments. */
export function uncommentedLines(text: string | null): string[] {
  return linesIn(text)
    .map((line) => line.replace(COMMENT, "").trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
}

/**
 * The addresses and ranges in a list as people paste it: with comments, a heading, other columns, or a firewall's
 * words around them. A line that is in any doubt is given whole, so that validation refuses it and quotes it.
 *
 * @example
 * addressesIn("IP,Owner\n192.0.2.1,Office\nallow 10.0.0.0/8; # VPN"); // ["192.0.2.1", "10.0.0.0/8"]
 */
export function addressesIn(text: string | null): string[] {
  const lines = uncommentedLines(text);
  const heading = lines[0]?.slice(0, MAX_HEADING_LENGTH).replaceAll("_", " ") ?? "";
  const hasHeading = HEADING.test(heading) && !RANGE_HEADING.test(heading) && !addressesOnLine(heading);
  const hasLengthColumn = hasHeading && LENGTH_HEADING.test(heading);
  return lines.slice(Number(hasHeading)).flatMap((line) => {
    const addresses = addressesOnLine(hasLengthColumn ? line.replace(LENGTH_CELL, "/$1") : line);
    // Validation would split the line at its commas.
    return addresses ?? line.replaceAll(",", " ");
  });
}

function addressesOnLine(line: string): string[] | undefined {
  if (SHUTS_OUT.test(line) || OTHER_RANGE.test(line)) return undefined;
  const words = line
    .replace(/\s?\/\s?(?=\d)/g, "/")
    .replace(NETMASK, (_, mask: string) => `/${prefixLengthOf(mask)}`)
    .split(SEPARATORS);
  const run = words.slice(words.findIndex(isMeantAsAddress), words.findLastIndex(isMeantAsAddress) + 1);
  // With words between two addresses, as in "a to b" or "a replaces b", the line is not a list of them.
  return run.length > 0 && run.every(isMeantAsAddress) ? run : undefined;
}

/** One that is cut short or has something stuck to it counts, so that it is reported. A date does not. */
function isMeantAsAddress(word: string): boolean {
  return looksLikeAddress(word) || /^(?:\d{3}(?:\.\d{1,3}){2}\b|\d{1,3}(?:\.\d{1,3}){3})/.test(word);
}

/** `255.255.255.0` is 24. A mask with gaps in it has no length, and is given back. */
function prefixLengthOf(mask: string): number | string {
  const bits = mask
    .split(".")
    .map((octet) => Number(octet).toString(2).padStart(8, "0"))
    .join("");
  return /^1+0*$/.test(bits) && bits.length === 32 ? bits.lastIndexOf("1") + 1 : mask;
}
