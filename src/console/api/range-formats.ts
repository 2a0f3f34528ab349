import { collapse, formatPrefix, parsePrefix } from "../../core/prefix.ts";
import { type Caveats, caveatsIn, type Selection } from "./range-selection.ts";

export const FAMILIES = ["4", "6"] as const;
export type Family = (typeof FAMILIES)[number];

/** A selection with its addresses. */
export interface RangeList extends Selection, Caveats {
  /** Collapsed, and only those of `families`. */
  readonly prefixes: readonly string[];
  readonly families: readonly Family[];
  /** The nftables table of the `inet` family that gets the sets. A rule can use only its own table's sets. */
  readonly table: string;
}

export const DEFAULT_TABLE = "filter";
export const TABLE_NAME = /^[a-z]\w{0,63}$/i;
/** Cloudflare's lists have long refused a longer IPv6 prefix. */
const CLOUDFLARE_LONGEST_IPV6 = 64;

export const RANGE_FORMATS = {
  txt: { mediaType: "text/plain", write: ({ prefixes }) => linesOf(prefixes) },
  json: { mediaType: "application/json", write: json },
  nginx: { mediaType: "text/plain", write: nginxGeo },
  nft: { mediaType: "text/plain", write: nftables },
  csv: { mediaType: "text/csv", write: cloudflareList },
} as const satisfies Record<string, { mediaType: string; write: (list: RangeList) => string }>;

export type RangeFormat = keyof typeof RANGE_FORMATS;

export function isRangeFormat(text: string): text is RangeFormat {
  return Object.hasOwn(RANGE_FORMATS, text);
}

export function familyOf(prefix: string): Family {
  return prefix.includes(":") ? "6" : "4";
}

/** A prefix as the operators' own JSON has it. */
export function prefixEntry(prefix: string): object {
  return { [`ipv${familyOf(prefix)}Prefix`]: prefix };
}

/** What to call a list in a configuration, such as `crawlgate_ai_search_googlebot`. */
export function identifierOf(names: readonly string[]): string {
  return ["crawlgate", ...names].join("_").replace(/\W/g, "_").slice(0, 100);
}

function json(list: RangeList): string {
  const { names, crawlers, noList, leftOut, incomplete, steerable, missingFeeds } = list;
  const [feeds, prefixes] = [list.feeds.map(({ id }) => id), list.prefixes.map(prefixEntry)];
  return JSON.stringify({
    names,
    crawlers,
    feeds,
    noList,
    leftOut,
    incomplete,
    steerable,
    missingFeeds,
    prefixes,
  });
}

/** The inside of a `geo` block, so that the owner chooses the variable and the address that it goes by. */
function nginxGeo(list: RangeList): string {
  return linesOf([
    ...commentsOn(list),
    `# Use: geo $${identifierOf(list.names)} { default 0; include THIS_FILE; }`,
    ...list.prefixes.map((prefix) => `${prefix} 1;`),
  ]);
}

/** `nft -f` applies a file as one transaction, so the sets are never seen empty, and nothing else is touched. */
function nftables(list: RangeList): string {
  const table = `inet ${list.table}`;
  const sets = list.families.flatMap((family) => {
    const set = `${table} ${identifierOf(list.names)}_v${family}`;
    const elements = list.prefixes.filter((prefix) => familyOf(prefix) === family);
    return [
      `add set ${set} { type ipv${family}_addr; flags interval; }`,
      `flush set ${set}`,
      ...(elements.length ? [`add element ${set} {\n  ${elements.join(",\n  ")}\n}`] : []),
    ];
  });
  return linesOf([...commentsOn(list), `add table ${table}`, ...sets]);
}

/** Cloudflare's import takes an address and a description on each line, with no heading and no comments. */
function cloudflareList({ names, prefixes }: RangeList): string {
  const widened = prefixes.map((text) => {
    const [address, bits] = text.split("/");
    const wider =
      Number(bits) > CLOUDFLARE_LONGEST_IPV6 && parsePrefix(`${address}/${CLOUDFLARE_LONGEST_IPV6}`);
    return wider ? formatPrefix(wider) : text;
  });
  const description = `crawlgate ${names.join(" ")}`.slice(0, 100);
  const isChanged = widened.some((text, index) => text !== prefixes[index]);
  return linesOf((isChanged ? collapse(widened) : prefixes).map((prefix) => `${prefix},${description}`));
}

function commentsOn(list: RangeList): string[] {
  return [
    `# From crawlgate: the addresses of ${list.names.join(", ")}`,
    ...caveatsIn(list).map(({ words, ids }) => `# ${words}: ${ids.join(", ")}`),
  ];
}

function linesOf(lines: readonly string[]): string {
  return lines.length ? `${lines.join("\n")}\n` : "";
}
