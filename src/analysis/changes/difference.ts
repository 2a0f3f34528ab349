import { summarise } from "../../core/policy/describe.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import { count } from "../../core/words.ts";

/** One entry of a policy that came or went. An edit is a removal and an addition. */
export interface Change {
  readonly kind: "added" | "removed";
  readonly field: Exclude<keyof Policy, "version">;
  readonly value: unknown;
}

/** What differs between two policies. The order of rules means nothing, so moving one is no change. */
export function differenceOf(before: Policy, after: Policy): Change[] {
  const [old, current] = [entriesOf(before), entriesOf(after)];
  return (Object.keys(old) as Change["field"][]).flatMap((field) => [
    ...without(old[field], current[field]).map((value): Change => ({ kind: "removed", field, value })),
    ...without(current[field], old[field]).map((value): Change => ({ kind: "added", field, value })),
  ]);
}

/** Whether two rules or settings, in their normal form, are the same. */
export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Whether any of the `later` changes takes back one of `changes`. */
export function undoesAny(later: readonly Change[], changes: readonly Change[]): boolean {
  const signOf = ({ field, value }: Change, isAdded: boolean): string =>
    JSON.stringify([field, value, isAdded]);
  const made = new Set(changes.map((change) => signOf(change, change.kind === "added")));
  return later.some((change) => made.has(signOf(change, change.kind === "removed")));
}

export function entriesOf(policy: Policy): Record<Change["field"], readonly unknown[]> {
  return {
    mode: [policy.mode ?? "enforce"],
    trustedIps: policy.trustedIps ?? [],
    rules: policy.rules ?? [],
    customCrawlers: policy.customCrawlers ?? [],
    feedUrls: Object.entries(policy.feedUrls ?? {}).map(([id, url]) => ({ [id]: url })),
    signals: policy.signals ?? [],
    licenseUrl: policy.licenseUrl ? [policy.licenseUrl] : [],
    tdmPolicyUrl: policy.tdmPolicyUrl ? [policy.tdmPolicyUrl] : [],
  };
}

function without(values: readonly unknown[], others: readonly unknown[]): unknown[] {
  const left = new Map<string, number>();
  for (const text of others.map((other) => JSON.stringify(other))) left.set(text, (left.get(text) ?? 0) + 1);
  return values.filter((value) => {
    const text = JSON.stringify(value);
    const copies = left.get(text) ?? 0;
    left.set(text, copies - 1);
    return copies <= 0;
  });
}

export function formatChange({ kind, field, value }: Change): string {
  return `${kind === "added" ? "+" : "-"} ${field}: ${JSON.stringify(value)}`;
}

const NOUNS = {
  trustedIps: ["trusted address", "trusted addresses"],
  rules: ["rule", "rules"],
  customCrawlers: ["own crawler", "own crawlers"],
  feedUrls: ["feed URL", "feed URLs"],
  signals: ["AI signal", "AI signals"],
  licenseUrl: ["licence URL", "licence URLs"],
  tdmPolicyUrl: ["TDM policy URL", "TDM policy URLs"],
} as const;

/** The changes in a few words, for a list of revisions. */
export function summariseChanges(changes: readonly Change[]): string {
  const of = (field: Change["field"], kind: Change["kind"]): Change[] =>
    changes.filter((change) => change.field === field && change.kind === kind);
  const parts = of("mode", "added").map(({ value }) => `switched to ${value} mode`);
  for (const field of Object.keys(NOUNS) as (keyof typeof NOUNS)[]) {
    const [added, removed] = [of(field, "added"), of(field, "removed")];
    const [one, many] = NOUNS[field];
    const phrase = (verb: string, [first, ...rest]: Change[]): string[] => {
      if (!first) return [];
      const detail = field === "rules" && rest.length === 0 ? ` (${summarise(first.value as Rule)})` : "";
      return [`${verb} ${count(rest.length + 1, one, many)}${detail}`];
    };
    const isEdit = added.length === removed.length;
    parts.push(
      ...(isEdit ? phrase("changed", added) : [...phrase("added", added), ...phrase("removed", removed)]),
    );
  }
  return parts.join(", ").replace(/^./, (letter) => letter.toUpperCase()) || "No change";
}
