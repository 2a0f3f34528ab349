import * as v from "valibot";
import { isObject } from "../../collections.ts";
import { clip, figure } from "../../words.ts";
import { LIMITS, type Policy } from "../policy.ts";
import type { Fault } from "./reading.ts";
import { policySchema } from "./schema.ts";
import { faultOf } from "./schema-parts.ts";

export interface PolicyIssue extends Fault {
  /** Where the fault lies, as in `rules[2].directives[0]`. It is empty for the document as a whole. */
  readonly path: string;
  /** The line of the policy's text, when it came as text. */
  readonly line?: number;
}

export type Validated =
  | { readonly policy: Policy; readonly issues?: undefined; readonly isTooLarge?: undefined }
  | { readonly policy?: undefined; readonly issues: readonly PolicyIssue[]; readonly isTooLarge?: true };

const MAX_ISSUES = 100;
const LIMITS_IN_ALL = [
  ["path", "path patterns", LIMITS.patterns],
  ["urls", "exact pages", LIMITS.urls],
] as const;

/**
 * Checks a policy, and puts what people type in its normal form.
 *
 * @example
 * validatePolicy({ version: 1, rules: [{ directives: "NoIndex, nofollow" }] }).policy;
 * // { version: 1, rules: [{ directives: ["noindex", "nofollow"] }] }
 */
export function validatePolicy(input: unknown): Validated {
  const document = v.parse(Outline, input);
  for (const [key, noun, limit] of LIMITS_IN_ALL) {
    const total = document.rules.flatMap((rule) => (isObject(rule) && rule[key]) || []).length;
    if (total > limit && document.rules.length <= LIMITS.rules)
      return refused("rules", `There are ${figure(total)} ${noun}, and the limit is ${figure(limit)}.`);
  }
  const customIds = document.customCrawlers.slice(0, LIMITS.customCrawlers).map((crawler) =>
    String(isObject(crawler) && crawler.token)
      .trim()
      .toLowerCase(),
  );
  const result = v.safeParse(policySchema(customIds), input);
  if (!result.success) return { issues: result.issues.slice(0, MAX_ISSUES).map(toIssue) };

  const repeated = customIds.findIndex((id, index) => customIds.indexOf(id) < index);
  if (repeated >= 0)
    return refused(`customCrawlers[${repeated}].token`, "Another custom crawler has this name.");
  const { $schema: _, ...policy } = result.output;
  for (const key of ["feedUrl", "signatureAgent"] as const) {
    const rows = (policy.customCrawlers ?? []).flatMap((crawler, row) => (crawler[key] ? [row] : []));
    const firstTooMany = rows[LIMITS.customFeeds];
    if (firstTooMany === undefined) continue;
    const what = key === "feedUrl" ? "an address list" : "a key directory";
    return refused(
      `customCrawlers[${firstTooMany}].${key}`,
      `${rows.length} of your crawlers have ${what} to fetch, and the limit is ${LIMITS.customFeeds}.`,
    );
  }
  if (new TextEncoder().encode(JSON.stringify(policy)).length > LIMITS.bytes) return REFUSED_AS_TOO_LARGE;
  return { policy };
}

export const TOO_LARGE = "The policy is larger than the limit of 1 MB.";
export const REFUSED_AS_TOO_LARGE: Validated = {
  issues: [{ path: "", message: TOO_LARGE }],
  isTooLarge: true,
};

/** What has to be known of a document before its schema can be made, read without judging it. */
const anyList = v.fallback(v.custom<unknown[]>(Array.isArray), []);
const Outline = v.fallback(v.object({ rules: anyList, customCrawlers: anyList }), {
  rules: [],
  customCrawlers: [],
});

export function refused(path: string, message: string, line?: number): Validated {
  return { issues: [{ path, message, line }] };
}

export function formatPath(keys: readonly unknown[]): string {
  const step = (key: unknown): string => (typeof key === "number" ? `[${key}]` : `.${clip(String(key), 80)}`);
  return keys.map(step).join("").replace(/^\./, "");
}

function toIssue(issue: v.BaseIssue<unknown>): PolicyIssue {
  return { path: formatPath(issue.path?.map(({ key }) => key) ?? []), ...faultOf(issue) };
}
