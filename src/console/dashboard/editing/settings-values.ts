import type { CustomCrawler } from "../../../core/crawlers/catalogue.ts";
import { looksLikeAddress } from "../../../core/feeds/listing.ts";
import type { PolicyIssue } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { linesIn } from "../parts/fields.tsx";

// All of a policy but its rules as a form's fields, and back. Own crawler number 2 has the fields `token-2` and so on.

/** `removed` are own crawlers that the form is to show with "Remove" ticked. */
export function valuesFromSettings(policy: Policy, removed: readonly CustomCrawler[] = []): URLSearchParams {
  const values = new URLSearchParams({
    mode: policy.mode ?? "enforce",
    trustedIps: policy.trustedIps?.join("\n") ?? "",
    feedUrls: Object.entries(policy.feedUrls ?? {})
      .map(([id, url]) => `${id} ${url}`)
      .join("\n"),
    licenseUrl: policy.licenseUrl ?? "",
    tdmPolicyUrl: policy.tdmPolicyUrl ?? "",
  });
  if (policy.referrals) values.set("referrals", "true");
  for (const signal of policy.signals ?? []) values.append("signals", signal);
  [...(policy.customCrawlers ?? []), ...removed].forEach((crawler, row) => {
    values.append(`was-${row}`, crawler.token);
    if (removed.includes(crawler)) values.append(`remove-${row}`, "yes");
    for (const [key, value] of Object.entries(crawler))
      values.append(`${key}-${row}`, [value].flat().join("\n"));
  });
  return values;
}

/** An own crawler's place in the form. */
export type CrawlerRow = Readonly<{
  row: number;
  /** Its name when the form was opened. One that is being added has none. */
  was?: string;
  /** Its fields as typed. One that is ticked for removal, or emptied, has none. */
  typed?: Readonly<Record<string, unknown>>;
}>;

export function crawlerRows(values: URLSearchParams): CrawlerRow[] {
  const fields = new Map(values);
  return [...fields.keys()].flatMap((name) => {
    const row = /^token-(\d{1,4})$/.exec(name)?.[1];
    if (row === undefined) return [];
    const text = (key: string): string => fields.get(`${key}-${row}`)?.trim() ?? "";
    const given = withoutEmpty({
      token: text("token"),
      ranges: addressesIn(text("ranges")),
      feedUrl: text("feedUrl"),
      dnsDomains: uncommentedLines(text("dnsDomains")).flatMap((line) => line.match(/[^\s,;]+/g) ?? []),
      signatureAgent: text("signatureAgent"),
    });
    const was = text("was") || undefined;
    const isFilled = Object.keys(given).length > 0;
    if (!isFilled && !was) return [];
    const typed = { token: "", purpose: text("purpose") || undefined, ...given };
    return { row: Number(row), was, typed: isFilled && !text("remove") ? typed : undefined };
  });
}

/** The lines of "Feeds that have moved". What a line leaves out is empty. */
export function movedFeedsIn(values: URLSearchParams): [id: string, url: string][] {
  return uncommentedLines(values.get("feedUrls")).map((line) => {
    const [, id = "", url = line] = /^([^\s:=,;./]+)(?:$|(?!:\/\/)[\s:=,;]+(.*))/s.exec(line) ?? [];
    return [id, url === id ? "" : url];
  });
}

/** The settings as typed, as a policy with no rules. It is not validated here. */
export function settingsFromValues(values: URLSearchParams): object {
  return {
    version: 1,
    mode: values.get("mode") ?? "enforce",
    referrals: values.has("referrals") || undefined,
    ...withoutEmpty({
      trustedIps: addressesIn(values.get("trustedIps")),
      customCrawlers: crawlerRows(values).flatMap(({ typed }) => typed ?? []),
      feedUrls: Object.fromEntries(movedFeedsIn(values)),
      signals: values.getAll("signals"),
      licenseUrl: values.get("licenseUrl")?.trim() ?? "",
      tdmPolicyUrl: values.get("tdmPolicyUrl")?.trim() ?? "",
    }),
  };
}

function withoutEmpty(fields: Record<string, string | object>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => Object.keys(value).length > 0));
}

/** The row of the own crawler that an issue is about, and the key in it. */
export function crawlerAt(
  { path }: PolicyIssue,
  values: URLSearchParams,
): (CrawlerRow & { key: string }) | undefined {
  const [, position, key = "token"] = /^customCrawlers\[(\d+)\](?:\.(\w+))?/.exec(path) ?? [];
  const row = position && crawlerRows(values).filter(({ typed }) => typed)[Number(position)];
  return row ? { ...row, key } : undefined;
}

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
function uncommentedLines(text: string | null): string[] {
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
