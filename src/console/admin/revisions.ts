import { traceRule } from "../../analysis/changes/concurrent-edits.ts";
import { type Change, differenceOf, undoesAny } from "../../analysis/changes/difference.ts";
import { messageOf } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { FIRST_REVISION, type Revision } from "../../gate/policy-store.ts";
import type { RevisionSummary, Save } from "../ledger/history.ts";
import { type Admin, type Installation, Problem, requireRightToChange } from "./admin.ts";

export interface Current extends Revision {
  readonly compiled: CompiledPolicy;
}

/** The newest revision, which KV may trail. */
export function currentPolicy(installation: Installation): Current {
  return policyAt(installation, installation.ledger.history.latestNumber());
}

/** The policy that was current at a revision. For a number that History lacks, it is the default policy. */
export function policyAt({ ledger }: Installation, revision: number): Current {
  // What is compiled is remembered by its number, so a number that is still to come must not be asked for.
  const compiled = ledger.history.compiled(revision > ledger.history.latestNumber() ? 0 : revision);
  return { revision, policy: compiled.source, compiled };
}

/** Gives the new revision's number, or `undefined` if someone else has saved since `basedOn`. */
export async function savePolicy(admin: Admin, save: Omit<Save, "author">): Promise<number | undefined> {
  requireRightToChange(admin);
  const { ledger, caller, platform } = admin;
  await ledger.publisher.adoptIfNew().catch((error: unknown) => {
    throw new Problem(
      "unavailable",
      `Nothing was saved, since KV could not be asked whether it holds an earlier policy: ${messageOf(error)}. Try again shortly.`,
    );
  });
  const before = currentPolicy(admin).policy;
  const { isSaved, revision } = ledger.history.append({ ...save, author: caller.author }, platform.now());
  if (!isSaved) return undefined;
  ledger.facts.noteSave(before, save.policy);
  await ledger.publisher.schedule();
  return revision;
}

export const DEFAULT_SUMMARY: RevisionSummary = {
  revision: 0,
  savedAt: 0,
  author: "crawlgate",
  summary: "The default policy",
};

export function revisionNumbered(
  { ledger }: Installation,
  number: string | number | undefined,
): RevisionSummary & Revision {
  if (String(number) === "0") return { ...DEFAULT_SUMMARY, ...FIRST_REVISION };
  const found = /^\d{1,15}$/.test(String(number)) && ledger.history.get(Number(number));
  if (!found) throw new Problem("not-found", "There is no such revision.");
  return found;
}

/** What a revision changed from the one before it. Numbers skip where a revision was adopted from KV. */
export function changesIn(installation: Installation, { revision, policy }: Revision): Change[] {
  const [previous] = installation.ledger.history.list(1, revision);
  return differenceOf(revisionNumbered(installation, previous?.revision ?? 0).policy, policy);
}

/**
 * The revision that already saved this very draft of `seen`, unless a later one has taken some of it back.
 * A form that arrives twice, by a double click, a reload or Back, is one save.
 */
export function earlierSaveOf(installation: Installation, seen: Revision, draft: Policy): number | undefined {
  const [next] = installation.ledger.history.after(seen.revision, 1);
  if (!next) return undefined;
  const { policy } = revisionNumbered(installation, next.revision);
  if (differenceOf(policy, draft).length > 0) return undefined;
  const later = differenceOf(policy, currentPolicy(installation).policy);
  return undoesAny(later, differenceOf(seen.policy, draft)) ? undefined : next.revision;
}

/** A rule is followed through this many saves one by one. Any more are taken as a single step. */
const MAX_STEPS = 100;

/** The index that a rule of an earlier revision has now, changed or not, or `undefined` if it has been deleted. */
export function currentIndexOf(
  installation: Installation,
  seen: Revision,
  index: number,
): number | undefined {
  const { history } = installation.ledger;
  const steps = history.after(seen.revision, MAX_STEPS);
  if (steps.length === MAX_STEPS) steps.push({ revision: history.latestNumber(), deletedRule: null });
  let before = seen.policy.rules ?? [];
  let place: number | undefined = index;
  for (const { revision, deletedRule } of steps) {
    if (place === undefined || place === deletedRule) return undefined;
    const after = revisionNumbered(installation, revision).policy.rules ?? [];
    place = deletedRule === null ? traceRule(before, after, place) : place - Number(deletedRule < place);
    before = after;
  }
  return place;
}

export const HISTORY_PAGE = 50;

export function historyPage({ ledger }: Installation, before: string | undefined): RevisionSummary[] {
  return ledger.history.list(HISTORY_PAGE, Number(before) || undefined);
}
