import type { Revision } from "../gate/policy-store.ts";
import type { GateClient, HistoryEntry } from "./gate-client.ts";
import { type Commit, checkedOutCommit, hasChangedSince, hasUncommittedEdits, isBehind } from "./git.ts";
import { digestOf, readLock } from "./lock-file.ts";

/** How a policy file stands to a gate's newest revision. */
export interface Standing {
  readonly commit?: Commit;
  /** Why replacing the revision would lose something. */
  readonly objection?: string;
  /**
   * Even a file that says the same has to be saved as a revision, since a later push from another clone would
   * otherwise not know that this one came before it.
   */
  readonly needsRecord: boolean;
  /** The file has pulled an edit that no commit holds yet, so the next push from a clone must not replace this one. */
  readonly holdsUncommittedEdit?: boolean;
}

/**
 * A push may replace what an earlier commit pushed, and what the lock file shows that the file was pulled from.
 * Anything else was saved in the dashboard or by another program, and exists nowhere but in the gate.
 */
export async function standingOf(file: string, gate: GateClient, remote: Revision): Promise<Standing> {
  const history = (await gate.history()).filter(({ revision }) => revision <= remote.revision);
  const lastPush = history.find(({ via }) => via === "push");
  const pushed = commitOf(lastPush);
  const commit = await checkedOutCommit(file);
  if (commit && pushed && (await isBehind(file, commit, pushed))) {
    const objection = `The gate's revision ${lastPush?.revision} was pushed from commit ${pushed.hash.slice(0, 12)}, which is newer than this one, ${commit.hash.slice(0, 12)}. Nothing was pushed. Update this clone, or go back to its policy with "push --force".`;
    return { commit, objection, needsRecord: false };
  }

  const [latest] = history;
  const lock = (await readLock(file))[gate.origin];
  // Where git cannot say that this file comes after the last push, the lock file may show that it never saw it.
  const isUnseen = !(commit && pushed) && lock !== undefined && lock.digest !== digestOf(remote.policy);
  // A gate that nobody has saved to yet has nothing to lose.
  if (remote.revision === 0 || (latest?.via === "push" && !isUnseen))
    return { commit, needsRecord: pushed !== undefined && (await hasChangedSince(file, pushed)) };

  // A lock from before the last push is out of date: a revision that matches it again is someone's restore.
  const isLockNewer =
    !lastPush || latest === lastPush || (lock !== undefined && lock.revision > lastPush.revision);
  const known = isLockNewer ? lock?.digest : digestOf(await gate.policyAt(lastPush.revision));
  const edit = latest ? ` It is by ${latest.author}: ${latest.summary}.` : "";
  const objection = `The gate is at revision ${remote.revision}, which ${file} was not pulled from.${edit} Nothing was pushed. Take that revision with "pull --force", redo your edit and commit ${file}.lock with it, or overwrite it with "push --force".`;
  const isKnown = known === digestOf(remote.policy);
  const holdsUncommittedEdit = isKnown && (await hasUncommittedEdits(file));
  const needsRecord = !holdsUncommittedEdit && (lastPush !== undefined || !isKnown);
  return { commit, objection: isKnown ? undefined : objection, needsRecord, holdsUncommittedEdit };
}

function commitOf(entry: HistoryEntry | undefined): Commit | undefined {
  const { commit, committedAt } = entry ?? {};
  return commit && committedAt ? { hash: commit, committedAt } : undefined;
}
