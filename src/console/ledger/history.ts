import { differenceOf, summariseChanges } from "../../analysis/changes/difference.ts";
import { BoundedMap, remember } from "../../core/collections.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { clip } from "../../core/words.ts";
import { FIRST_REVISION, type Revision } from "../../gate/policy-store.ts";
import { Store } from "./storage.ts";

export type Save = Readonly<{
  policy: Policy;
  /** The revision that the author last saw, or `any` to overwrite. */
  basedOn: number | "any";
  author: string;
  /** How it was saved. `push` tells by this whether a revision holds an edit that is in no file. */
  via?: "dashboard" | "api" | "push";
  /** Why, in the author's words. */
  message?: string;
  /** The revision that this one brings back. */
  restored?: number;
  /** The git commit that `push` ran on, and its time in milliseconds. */
  commit?: string;
  committedAt?: number;
}>;

export type RevisionSummary = Omit<Save, "policy" | "basedOn"> &
  Readonly<{ revision: number; savedAt: number; summary: string }>;

type Row = Record<string, SqlStorageValue>;

const SUMMARY = `
  revision, saved_at AS savedAt, author, summary,
  via, message, restored, git_commit AS "commit", committed_at AS committedAt
`;
const REVISIONS = "revisions LEFT JOIN revision_details USING (revision)";
const MAX_TEXT_LENGTH = 300;

/** Every revision of the policy, none of them ever changed or removed. */
export class History extends Store {
  /** Few, since the largest policy takes several megabytes once it is compiled. */
  readonly #compiled = new BoundedMap<number, CompiledPolicy>(4);

  /** 0 until the first save. */
  latestNumber(): number {
    const [row] = this.ledger.exec<{ latest: number | null }>(
      "SELECT max(revision) AS latest FROM revisions",
    );
    return row?.latest ?? 0;
  }

  /** 0 until the first save. */
  lastSavedAt(): number {
    return this.list(1)[0]?.savedAt ?? 0;
  }

  latest(): Revision {
    return this.get(this.latestNumber()) ?? FIRST_REVISION;
  }

  policyAt(revision: number): Policy {
    return (this.get(revision) ?? FIRST_REVISION).policy;
  }

  compiled(revision = this.latestNumber()): CompiledPolicy {
    return remember(this.#compiled, revision, () => new CompiledPolicy(this.policyAt(revision)));
  }

  get(revision: number): (RevisionSummary & Revision) | undefined {
    const query = `SELECT ${SUMMARY}, policy FROM ${REVISIONS} WHERE revision = ?`;
    const [row] = this.ledger.exec<Row & { policy: string }>(query, revision);
    return row && { ...summaryIn(row), policy: JSON.parse(row.policy) };
  }

  /** Newest first. */
  list(most: number, before = Number.MAX_SAFE_INTEGER): RevisionSummary[] {
    const query = `SELECT ${SUMMARY} FROM ${REVISIONS} WHERE revision < ? ORDER BY revision DESC LIMIT ?`;
    return this.ledger.exec<Row>(query, before, most).toArray().map(summaryIn);
  }

  /** Gives the new revision's number: the next, or `atLeast` if that is higher. Or none, if `basedOn` is out of date. */
  append(save: Save, atLeast = 0): number | undefined {
    const { policy, basedOn, author, via, message, restored, commit, committedAt } = save;
    const latest = this.latest();
    if (basedOn !== "any" && basedOn !== latest.revision) return undefined;
    const revision = Math.max(latest.revision + 1, atLeast);
    const label = restored === undefined ? "" : `Restored revision ${restored}. `;
    const summary = clip(label + summariseChanges(differenceOf(latest.policy, policy)), MAX_TEXT_LENGTH);
    const why = clip(message?.replace(/[\s\p{Cc}]+/gu, " ").trim() ?? "", MAX_TEXT_LENGTH);
    const row = [revision, this.now(), author, summary, JSON.stringify(policy)];
    this.ledger.storage.transactionSync(() => {
      this.ledger.exec("INSERT INTO revisions VALUES (?, ?, ?, ?, ?)", ...row);
      this.ledger.exec(
        `INSERT INTO revision_details (revision, via, message, restored, git_commit, committed_at)
         VALUES (?, ?, ?, ?, ?, ?)`,
        ...[revision, via, why || undefined, restored, commit, committedAt].map((value) => value ?? null),
      );
    });
    return revision;
  }
}

/** A detail that a revision lacks is left out. */
function summaryIn(row: Row): RevisionSummary {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as RevisionSummary;
}
