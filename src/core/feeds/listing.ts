import { parse } from "smol-toml";
import * as v from "valibot";
import { readJson } from "./json.ts";
import { readRows } from "./rows.ts";

/** What a feed's text lists, before any entry has been vetted. */
export type Listing = Readonly<{
  entries: readonly string[];
  /** As the operator wrote it. It says nothing about freshness: lists change without it, and it without them. */
  creationTime?: string;
  /** Its crawler may use other addresses too: the list says so, or has more than could be read. */
  isPartial?: true;
}>;

/** Whether text is meant as an address or a prefix. One with a slip in it counts, so that it is reported. */
export function looksLikeAddress(text: string): boolean {
  return text.length < 64 && /^(?:\d+(?:\.[\d*]+){3}|(?=.*::|(?:.*?:){7})[\da-f:.]+)(?:\/\S*)?$/i.test(text);
}

/** Whether text is a range from one address to another, such as `192.0.2.1-192.0.2.9` or `192.0.2.1-9`. */
export function looksLikeRange(text: string): boolean {
  return looksLikeAddress(/^([\da-f:.]{2,45})\s*[-–]\s*[\da-f:.]+$/i.exec(text)?.[1] ?? "");
}

export function mentionsAddress(text: string): boolean {
  return /\d\.\d+\.\d|::|(?::\w+){7}/.test(text);
}

/**
 * Reads a list in whichever format its text shows, since servers label lists with any media type.
 * A string says what the text is instead, and continues "the reply …".
 */
export function readListing(text: string, token?: string): Listing | string {
  const start = text.trimStart();
  if (!start) return "is empty";
  if (start.startsWith("<")) return readPage(text);
  try {
    if (text.includes("[[prefix_sets]]")) return readSail(text, token);
    if (/^(?:[[{]|null\b)/.test(start)) return readJson(JSON.parse(start));
  } catch {
    return "is not JSON or TOML that can be read. It has a slip such as a stray comma, or was cut short";
  }
  return readRows(text);
}

/** Amazon publishes its JSON inside a page. A page may have a block for each address family. */
function readPage(html: string): Listing | string {
  const blocks = [...html.matchAll(/<(?:code|pre)\b[^<>]*>\s*([[{][^<]*)</gi)]
    .map(([, block = ""]) => block.replace(/&(?:quot|#34|#x22);/gi, '"'))
    .filter(mentionsAddress)
    .map((block) => readListing(block));
  const listings = blocks.filter((listing) => typeof listing !== "string");
  if (listings.length === 0)
    return blocks[0] ?? "is not JSON, but a page with no address list in a code block";
  const entries = listings.flatMap((listing) => listing.entries);
  return Object.assign({}, ...listings, { entries }, listings.length < blocks.length && { isPartial: true });
}

const texts = v.optional(v.array(v.string()), []);
const Sail = v.object({
  prefix_sets: v.array(v.object({ name: v.string(), ipv4_prefixes: texts, ipv6_prefixes: texts })),
  services: v.array(v.object({ name: v.string(), exhaustive: v.optional(v.boolean()), prefix_sets: texts })),
});

/**
 * Reads the TOML of `/.well-known/sail`, in which each of an operator's services names its sets of prefixes.
 * If one service has the crawler's name, the others' addresses are left out.
 */
function readSail(text: string, token = ""): Listing {
  const { prefix_sets: sets, services } = v.parse(Sail, parse(text));
  const named = services.filter(({ name }) => name.toLowerCase() === token.toLowerCase());
  const wanted = named.length ? named : services;
  const setNames = new Set(wanted.flatMap(({ prefix_sets }) => prefix_sets));
  const found = sets.filter(({ name }) => setNames.has(name));
  const entries = found.flatMap((set) => [...set.ipv4_prefixes, ...set.ipv6_prefixes]);
  const isWhole = found.length === setNames.size && wanted.every(({ exhaustive }) => exhaustive);
  return isWhole ? { entries } : { entries, isPartial: true };
}
