import { fingerprint } from "../../core/collections.ts";
import { mayMark } from "../../core/policy/footprint.ts";
import type { Policy, Rule } from "../../core/policy/policy.ts";
import { LIMITS, withoutNote } from "../../core/policy/policy.ts";
import { DAY } from "../../core/time.ts";
import type { Revision } from "../../gate/policy-store.ts";
import { Store } from "./storage.ts";

/** A rule that was lately added or removed, and whose way to the search engines is followed. */
export type FollowedRule = Readonly<{
  /** As `idOfRule` gives it. */
  id: string;
  savedAt: number;
  /** For a rule that has been removed: a revision that has it. */
  removedFrom?: number;
  /** The webhook has been told. */
  isFinished?: true;
}>;

const FOLLOWED_MS = 730 * DAY;
const FINISHED_KEPT_MS = 90 * DAY;
/** Each is read whenever progress is counted. */
const MAX_EARLIER_REVISIONS = 10;

/** It stays the same when the rule moves, or when only its note changes. */
export function idOfRule(rule: Rule): string {
  return `r${fingerprint(withoutNote(rule)).toString(36)}`;
}

/** A policy's canonicals are followed as one rule for their files. The fingerprint makes any change of them another rule. */
type CanonicalsRule = Rule & Readonly<{ canonicals: number }>;

export function canonicalsAsRule({ canonicals = {} }: Policy): CanonicalsRule[] {
  const urls = Object.keys(canonicals);
  return urls.length > 0 ? [{ urls, canonicals: fingerprint(JSON.stringify(canonicals)) }] : [];
}

/** By id. */
export function followableIn(policy: Policy): Map<string, Rule> {
  const rules = [...(policy.rules ?? []).filter(mayMark), ...canonicalsAsRule(policy)];
  return new Map(rules.map((rule) => [idOfRule(rule), rule]));
}

export class FollowedRules extends Store {
  readonly #stored = this.ledger.value<readonly FollowedRule[]>("followed-rules", []);

  /** The newest first. */
  all(): FollowedRule[] {
    const isFollowed = ({ savedAt, isFinished }: FollowedRule): boolean =>
      this.now() - savedAt < (isFinished ? FINISHED_KEPT_MS : FOLLOWED_MS);
    return this.#stored.read().filter(isFollowed);
  }

  noteSave(before: Revision, after: Policy): void {
    const [old, current, savedAt] = [followableIn(before.policy), followableIn(after), this.now()];
    const added = [...current.keys()].filter((id) => !old.has(id));
    const removed = [...old.keys()].filter((id) => !current.has(id));
    if (added.length + removed.length === 0) return;
    const all: FollowedRule[] = [
      ...added.map((id) => ({ id, savedAt })),
      ...removed.map((id) => ({ id, savedAt, removedFrom: before.revision })),
      ...this.all().filter(({ id }) => old.has(id) === current.has(id)),
    ];
    const revisions = [...new Set(all.flatMap(({ removedFrom }) => removedFrom ?? []))];
    const tooOld = new Set(revisions.slice(MAX_EARLIER_REVISIONS));
    this.#stored.write(
      all.filter(({ removedFrom = -1 }) => !tooOld.has(removedFrom)).slice(0, 2 * LIMITS.rules),
    );
  }

  /** A removed rule that is finished is forgotten. */
  finish(ids: ReadonlySet<string>): void {
    if (ids.size === 0) return;
    const kept = this.all().filter(({ id, removedFrom }) => !ids.has(id) || removedFrom === undefined);
    this.#stored.write(kept.map((rule) => (ids.has(rule.id) ? { ...rule, isFinished: true } : rule)));
  }
}
