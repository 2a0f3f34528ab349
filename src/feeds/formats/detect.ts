import { readJson } from "./json.ts";
import { type Listing, mentionsAddress } from "./listing.ts";
import { readRows } from "./rows.ts";
import { readSail } from "./sail.ts";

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
