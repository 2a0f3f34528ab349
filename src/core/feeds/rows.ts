import { doubtAboutHeadings, doubtAboutLabels } from "./labels.ts";
import { type Listing, looksLikeAddress, mentionsAddress } from "./listing.ts";

/** Columns that give a range as two addresses. Read one by one, they would leave out all that lies between. */
const RANGE_COLUMN =
  /(?:^|[^a-z])(?:(?:net)?mask|(?:end|last|to)[ _-]?(?:ip|addr)|(?:ip|address|range)[ _-]?(?:end|to)\b)|\b(?:start|first|from)\W+(?:end|last|to)\b|prefix[ _-]?len/i;

/** Over a single address, only a column's name makes a list. `Access denied` and `Your IP is:` do not. */
const HEADER = /^(?!.*\b(?:your|denied|blocked)\b).*(?:\bips?\b|ipv[46]|ip_|addr|prefix|cidr|network|range)/i;

const EXAMPLE = "such as 192.0.2.0/24";
/** What follows an address in a mistyped prefix, or in a sentence about it. */
const NO_LABEL = /^(?:\/|(?:is|has|was)$)/;

/**
 * Reads plain text, CSV, a geofeed (RFC 8805) or the `route:` lines of whois. No address holds a comma or a
 * quotation mark, so cells are simply split at them. A string says why the text is no list.
 */
export function readRows(text: string): Listing | string {
  const rows = text
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^\s*(?:;|\/\/|%).*|#.*|^route6?:|^sep=.$/, "").trim())
    .filter((line) => /\w/.test(line))
    .map((line) => ({ line, addresses: line.split(/[,;|\t"]/).flatMap(addressesInCell) }));
  const lines = rows.map(({ line }) => line);
  const start = Math.max(0, lines.findIndex(mentionsAddress));
  if (rows.slice(0, start).some(({ line }) => RANGE_COLUMN.test(line)))
    return `gives each range as two addresses, where it needs a prefix ${EXAMPLE}`;
  // An error page may name an address too, but not on most of its lines. One line is allowed for a header.
  const withAddress = rows.filter(({ addresses }) => addresses.length > 0).length;
  const isOneMention = start > 0 && withAddress === 1 && !HEADER.test(rows[0]?.line ?? "");
  if (isOneMention || withAddress * 2 <= rows.length - Math.min(start, 1))
    return `is not JSON, or a list with an address or a prefix ${EXAMPLE} on each line`;
  const doubt = doubtAboutColumns(lines.slice(0, start), lines.slice(start));
  if (doubt) return doubt;
  const listed = rows.slice(start);
  const entries = listed.flatMap(({ line, addresses }) => (addresses.length ? addresses : [line]));
  return listed.every(({ addresses }) => mayBeEnds(addresses)) ? { entries, isPartial: true } : { entries };
}

/** Why the rows may not all be the crawler's. Of the lines above them, the last names the columns. */
function doubtAboutColumns(above: readonly string[], lines: readonly string[]): string | undefined {
  const names = cellsOf(above.at(-1) ?? "");
  const overAddresses = new Set<string>();
  const labels = lines.flatMap((line) =>
    cellsOf(line).flatMap((cell, column) => {
      const name = names[column] || String(column);
      const words = cell.split(/\s+/);
      const others = words.filter((word) => !looksLikeAddress(word));
      if (others.length < words.length && names[column]) overAddresses.add(name);
      return others.length ? [{ name, value: others.join(" ") }] : [];
    }),
  );
  const titles = above.slice(0, -1).map((value) => ({ name: "", value }));
  return doubtAboutHeadings([...overAddresses]) ?? doubtAboutLabels([...titles, ...labels]);
}

/** A line's cells, each in its own column even after `"Oslo, Norway"`. */
function cellsOf(line: string): string[] {
  const unquoted = line.replace(/"[^"]*"/g, (quoted) => quoted.replace(/[,;|\t"]/g, " "));
  return unquoted.split(/[,;|\t]/).map((cell) => cell.trim());
}

/** Two bare addresses of one family are as likely to be a range's first and last as two entries. */
function mayBeEnds([first, last, third]: readonly string[]): boolean {
  if (!first || !last || third) return false;
  return !`${first}${last}`.includes("/") && first.includes(":") === last.includes(":");
}

/** A cell holds addresses, or one and its label. Neither `192.0.2.1 - 192.0.2.9` nor a sentence does. */
function addressesInCell(cell: string): string[] {
  const words = cell.trim().split(/\s+/);
  const addresses = words.filter(looksLikeAddress);
  const hasLabel = addresses.length === 1 && addresses[0] === words[0] && !NO_LABEL.test(words[1] ?? "");
  return hasLabel || addresses.length === words.length ? addresses : [];
}
