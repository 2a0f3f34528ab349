import { type Change, differenceOf } from "../../analysis/changes/difference.ts";
import { messageOf } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { FIRST_REVISION, type Revision } from "../../gate/policy-store.ts";
import type { RevisionSummary, Save } from "../ledger/history.ts";
import type { SavedForm } from "../ledger/stores.ts";
import { type Admin, type Installation, Problem, requireRightToChange } from "./admin.ts";

export interface Current extends Revision {
  readonly compiled: CompiledPolicy;
}

/** The newest revision, which KV may trail. */
export function currentPolicy(installation: Pick<Installation, "ledger">): Current {
  return policyAt(installation, installation.ledger.history.latestNumber());
}

/** The policy that was current at a revision. For a number that History lacks, it is the default policy. */
export function policyAt({ ledger }: Pick<Installation, "ledger">, revision: number): Current {
  // What is compiled is remembered by its number, so a number that is still to come must not be asked for.
  const compiled = ledger.history.compiled(revision > ledger.history.latestNumber() ? 0 : revision);
  return { revision, policy: compiled.source, compiled };
}

export type SentForm = Omit<SavedForm, "revision">;

const MAX_SAVED_FORMS = 300;

/** Gives the new revision's number, or `undefined` if someone else has saved since `basedOn`. */
export async function savePolicy(
  admin: Admin,
  save: Omit<Save, "author">,
  form?: SentForm,
): Promise<number | undefined> {
  requireRightToChange(admin);
  const { ledger, caller } = admin;
  await ledger.publisher.adoptIfNew().catch((error: unknown) => {
    throw new Problem(
      "unavailable",
      `Nothing was saved, since KV could not be asked whether it holds an earlier policy: ${messageOf(error)}. Try again shortly.`,
    );
  });
  const before = currentPolicy(admin);
  const revision = ledger.history.append({ ...save, author: caller.author });
  if (revision === undefined) return undefined;
  // Nothing is awaited since the append, so the second request of a double click finds both or neither.
  if (form) {
    const others = ledger.savedForms.read().filter(({ id }) => id !== form.id);
    ledger.savedForms.write([...others, { ...form, revision }].slice(-MAX_SAVED_FORMS));
  }
  ledger.facts.noteSave(before.policy, save.policy);
  ledger.followedRules.noteSave(before, save.policy);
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
export function changesIn({ ledger }: Installation, { revision, policy }: Revision): Change[] {
  const [previous] = ledger.history.list(1, revision);
  return differenceOf(ledger.history.policyAt(previous?.revision ?? 0), policy);
}

export function lastSaveOf({ ledger }: Installation, formId: string | null): SavedForm | undefined {
  return ledger.savedForms.read().find(({ id }) => id === formId);
}

export const HISTORY_PAGE = 50;

export function historyPage({ ledger }: Installation, before: string | undefined): RevisionSummary[] {
  return ledger.history.list(HISTORY_PAGE, Number(before) || undefined);
}
