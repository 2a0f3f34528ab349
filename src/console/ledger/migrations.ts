import { StoredValue } from "./stored-value.ts";

/**
 * The steps that bring the ledger's storage from one format to the next: the first makes format 1, and so on.
 * A released step is never edited. Each only adds, so that an earlier release can still be rolled back to.
 */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE IF NOT EXISTS revisions (
    revision INTEGER PRIMARY KEY,
    saved_at INTEGER NOT NULL,
    author   TEXT NOT NULL,
    summary  TEXT NOT NULL,
    policy   TEXT NOT NULL
  );

  -- One row for each hour and each day. Without a rowid, a write to it counts as one row and not two.
  CREATE TABLE IF NOT EXISTS traffic (
    span      TEXT NOT NULL,
    starts_at INTEGER NOT NULL,
    tally     TEXT NOT NULL,
    PRIMARY KEY (span, starts_at)
  ) WITHOUT ROWID;
  `,
  `
  -- The known URLs, as lines of JSON: all of them at some moment, and the fetches since.
  CREATE TABLE url_snapshot (id INTEGER PRIMARY KEY, lines TEXT NOT NULL);
  CREATE TABLE url_journal  (id INTEGER PRIMARY KEY, lines TEXT NOT NULL);

  CREATE TABLE robots_files (
    host  TEXT NOT NULL,
    since INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (host, since)
  ) WITHOUT ROWID;

  -- A table of its own, since format 1's code inserts into revisions by position.
  CREATE TABLE revision_details (
    revision     INTEGER PRIMARY KEY,
    via          TEXT,
    message      TEXT,
    restored     INTEGER,
    deleted_rule INTEGER,
    git_commit   TEXT,
    committed_at INTEGER
  );
  `,
];

/** Runs the steps that this storage has not had. Each is one transaction, so a failure leaves the format before it. */
export function migrate(storage: DurableObjectStorage): void {
  const { sql } = storage;
  sql.exec(`
    CREATE TABLE IF NOT EXISTS notes (
      name  TEXT PRIMARY KEY,
      value TEXT NOT NULL
    ) WITHOUT ROWID
  `);
  const format = new StoredValue(sql, "format", 0);
  for (const step of MIGRATIONS.slice(format.read())) {
    storage.transactionSync(() => {
      sql.exec(step);
      format.write(format.read() + 1);
    });
  }
}
