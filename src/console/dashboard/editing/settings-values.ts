import type { CustomCrawler } from "../../../core/crawlers/catalogue.ts";
import type { PolicyIssue } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { addressesIn, uncommentedLines } from "./address-list.ts";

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
export interface CrawlerRow {
  readonly row: number;
  /** Its name when the form was opened. One that is being added has none. */
  readonly was?: string;
  /** Its fields as typed. One that is ticked for removal, or emptied, has none. */
  readonly typed?: Readonly<Record<string, unknown>>;
}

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
      dnsDomains: uncommentedLines(text("dnsDomains")).flatMap((line) =>
        line.split(/[\s,;]+/).filter(Boolean),
      ),
      signatureAgent: text("signatureAgent"),
    });
    const isFilled = Object.keys(given).length > 0;
    const typed = { token: "", purpose: text("purpose") || undefined, ...given };
    if (!isFilled && !text("was")) return [];
    return [
      {
        row: Number(row),
        was: text("was") || undefined,
        typed: isFilled && !text("remove") ? typed : undefined,
      },
    ];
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
