import { isObject } from "../collections.ts";
import { clip, quote } from "../words.ts";
import {
  doubtAboutHeadings,
  doubtAboutLabels,
  type Label,
  namesAddresses,
  namesStatus,
  unclear,
} from "./labels.ts";
import { type Listing, looksLikeAddress, looksLikeRange } from "./listing.ts";

const MAX_DEPTH = 8;
/** An error page may describe both ends of a connection, each in a record under its name. */
const MAX_RECORDS_IN_ERROR = 2;
const LENGTH_FIELD = /^(?:(?:prefix_?)?len(?:gth)?|prefix|cidr|bits|.*mask)$/i;
const NEXT_PAGE_FIELD = /^(?:next|has_?(?:more|next))/i;

/** What a value holds, at any depth. */
type Contents = Readonly<{
  entries: readonly string[];
  labels: readonly Label[];
  doubt?: string;
}>;

type Member = Contents & { readonly key: string; readonly isField: boolean };

/**
 * Reads Google's form, `{"prefixes": [{"ipv4Prefix": …}]}`, or other JSON whose addresses are in a list: an array, a
 * table of records, or an object's keys. A string says why the document is no list.
 */
export function readJson(document: unknown): Listing | string {
  const { prefixes, creationTime, error, errors } = isObject(document) ? document : {};
  const { entries, labels, doubt } = contentsOf(document, "", 0, false);
  if ([error ?? errors].flat().some(Boolean) || (entries.length === 0 && !Array.isArray(prefixes)))
    return 'lists no addresses, and has no "prefixes" list';
  // Of a range that is given as an address and a length, only the address is read.
  const isPartial =
    hasNextPage(document, 0) ||
    labels.some(({ name, value }) => LENGTH_FIELD.test(name) && /^\/?\d{1,3}$/.test(value));
  return (
    doubtAboutLabels(labels) ??
    doubt ?? {
      entries,
      ...(typeof creationTime === "string" && { creationTime: clip(creationTime, 40) }),
      ...(isPartial && { isPartial }),
    }
  );
}

function contentsOf(value: unknown, name: string, depth: number, isInList: boolean): Contents {
  if (depth > MAX_DEPTH) return joined([]);
  if (Array.isArray(value)) return contentsOfArray(value, name, depth);
  if (isObject(value)) return contentsOfObject(value, depth, isInList);
  const text = String(value ?? "").trim();
  // A version such as 1.2.3.4 only looks like an address.
  return (looksLikeAddress(text) || looksLikeRange(text)) && !/version$/i.test(name)
    ? { entries: [text], labels: [] }
    : { entries: [], labels: [{ name, value: text }] };
}

function contentsOfArray(items: readonly unknown[], name: string, depth: number): Contents {
  // The operators' lists have thousands of these, and a refresh has little CPU.
  const plain = items.map(plainPrefix);
  if (plain.every((prefix) => prefix !== undefined)) return { entries: plain, labels: [] };
  return joined(
    items.map((item, index) => {
      const contents = contentsOf(item, name, depth + 1, true);
      // In Google's form each item is meant as a prefix, so one that is not gets reported.
      const isSlip = name === "prefixes" && contents.entries.length === 0;
      return isSlip ? { ...contents, entries: [plain[index] ?? JSON.stringify(item)] } : contents;
    }),
  );
}

function plainPrefix(item: unknown): string | undefined {
  const prefix = isObject(item) && Object.keys(item).length === 1 && (item.ipv4Prefix ?? item.ipv6Prefix);
  return typeof prefix === "string" ? prefix.trim() : undefined;
}

function contentsOfObject(object: Record<string, unknown>, depth: number, isInList: boolean): Contents {
  const holdsRecords = isInList || isTable(object);
  const members = Object.entries(object).map(([key, value]): Member => {
    if (!looksLikeAddress(key))
      return { ...contentsOf(value, key, depth + 1, holdsRecords), key, isField: typeof value !== "object" };
    const { labels } = contentsOf(value, typeof value === "boolean" ? "active" : "", depth + 1, true);
    return { entries: [key], labels, key: "addresses", isField: false };
  });
  // What else a document says, such as its notes or who asked, is not about the addresses that it lists.
  const hasNamedList = members.some((each) => !each.isField && hasEntries(each) && namesAddresses(each.key));
  const isAside = ({ key, isField, entries }: Member): boolean =>
    entries.length === 0 ? !namesStatus(key) : isField && hasNamedList && !namesAddresses(key);
  const kept = depth === 0 ? members.filter((member) => !isAside(member)) : members;
  const holders = kept.filter(hasEntries);
  const isRecord = isInList || (depth > 0 && hasNamedList);
  const fields = holders.filter(({ isField }) => isField);
  return joined(
    kept,
    doubtAboutFields(fields, isRecord) ?? doubtAboutHeadings(holders.map(({ key }) => key)),
  );
}

/** Only a record of a list has addresses in its fields, and at most one of each family. */
function doubtAboutFields(fields: readonly Member[], isRecord: boolean): string | undefined {
  const [first] = fields;
  if (!first) return undefined;
  if (!isRecord) return unclear(`${quote(first.key)} is a single field and not a list`);
  const families = new Set(fields.map(({ entries }) => entries[0]?.includes(":")));
  if (families.size === fields.length) return undefined;
  return unclear(`a record has one in ${quote(first.key)} and more beside it, where it needs one prefix`);
}

/** Whether an object holds nothing but records of one kind, by number or by name. */
function isTable(object: Record<string, unknown>): boolean {
  const keys = Object.keys(object);
  const kinds = new Set(Object.values(object).map((value) => isObject(value) && Object.keys(value)[0]));
  if (kinds.size > 1 || kinds.has(false)) return false;
  return keys.length > MAX_RECORDS_IN_ERROR || keys.every((key) => /^\d+$/.test(key));
}

function hasNextPage(value: unknown, depth: number): boolean {
  if (!isObject(value) || depth > MAX_DEPTH) return false;
  return Object.entries(value).some(
    ([key, member]) => (NEXT_PAGE_FIELD.test(key) && Boolean(member)) || hasNextPage(member, depth + 1),
  );
}

function joined(parts: readonly Contents[], doubt?: string): Contents {
  return {
    entries: parts.flatMap(({ entries }) => entries),
    labels: parts.flatMap(({ labels }) => labels),
    doubt: doubt ?? parts.find((part) => part.doubt)?.doubt,
  };
}

function hasEntries({ entries }: Contents): boolean {
  return entries.length > 0;
}
