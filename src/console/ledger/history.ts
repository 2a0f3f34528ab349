import { differenceOf, summariseChanges } from "../../analysis/changes/difference.ts";
import { BoundedMap, remember } from "../../core/collections.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { clip } from "../../core/words.ts";
import { FIRST_REVISION, type Revision } from "../../gate/policy-store.ts";

export type RevisionSummary = {
  readonly revision: number;
  readonly savedAt: number;
  readonly author: string;
  readonly summary: string;
} & Pick<Save, "via" | "message" | "restored" | "commit" | "committedAt">;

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

/** Either way, `revision` is now the newest. */
export type Saved = Readonly<{
  isSaved: boolean;
  revision: number;
}>;

type Row = Record<string, SqlStorageValue>;

const SUMMARY = `
  revision, saved_at AS savedAt, author, summary,
  via, message, restored, git_commit AS "commit", committed_at AS committedAt
`;
const REVISIONS = "revisions LEFT JOIN revision_details USING (revision)";
const MAX_TEXT_LENGTH = 300;

/** Every revision of the policy, none of them ever changed or removed. */
export class History {
  readonly #storage: DurableObjectStorage;
  /** Few, since the largest policy takes several megabytes once it is compiled. */
  readonly #compiled = new BoundedMap<number, CompiledPolicy>(4);

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  /** 0 until the first save. */
  latestNumber(): number {
    return this.list(1)[0]?.revision ?? 0;
  }

  latest(): Revision {
    return this.get(this.latestNumber()) ?? FIRST_REVISION;
  }

  compiled(revision: number): CompiledPolicy {
    return remember(
      this.#compiled,
      revision,
      () => new CompiledPolicy((this.get(revision) ?? FIRST_REVISION).policy),
    );
  }

  get(revision: number): (RevisionSummary & Revision) | undefined {
    const query = `SELECT ${SUMMARY}, policy FROM ${REVISIONS} WHERE revision = ?`;
    const [row] = this.#storage.sql.exec<Row & { policy: string }>(query, revision);
    return row && { ...summaryIn(row), policy: JSON.parse(row.policy) };
  }

  /** Newest first. */
  list(most: number, before = Number.MAX_SAFE_INTEGER): RevisionSummary[] {
    const query = `SELECT ${SUMMARY} FROM ${REVISIONS} WHERE revision < ? ORDER BY revision DESC LIMIT ?`;
    return this.#storage.sql.exec<Row>(query, before, most).toArray().map(summaryIn);
  }

  /** The new revision gets the next number, or `atLeast` if that is higher. */
  append(save: Save, now: number, atLeast = 0): Saved {
    const { policy, basedOn, author, via, message, restored, commit, committedAt } = save;
    return this.#storage.transactionSync(() => {
      const latest = this.latest();
      if (basedOn !== "any" && basedOn !== latest.revision)
        return { isSaved: false, revision: latest.revision };
      const revision = Math.max(latest.revision + 1, atLeast);
      const changes = summariseChanges(differenceOf(latest.policy, policy));
      const label = restored === undefined ? "" : `Restored revision ${restored}. `;
      const summary = clip(label + changes, MAX_TEXT_LENGTH);
      const why = clip(message?.replace(/[\s\p{Cc}]+/gu, " ").trim() ?? "", MAX_TEXT_LENGTH);
      const { sql } = this.#storage;
      sql.exec(
        "INSERT INTO revisions VALUES (?, ?, ?, ?, ?)",
        revision,
        now,
        author,
        summary,
        JSON.stringify(policy),
      );
      sql.exec(
        `INSERT INTO revision_details (revision, via, message, restored, git_commit, committed_at)
         VALUES (?, ?, ?, ?, ?, ?)`,
        revision,
        via ?? null,
        why || null,
        restored ?? null,
        commit ?? null,
        committedAt ?? null,
      );
      return { isSaved: true, revision };
    });
  }
}

/** A detail that a revision lacks is left out. */
function summaryIn(row: Row): RevisionSummary {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as RevisionSummary;
}
