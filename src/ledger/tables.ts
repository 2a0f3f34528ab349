/** Format 1 of the ledger's storage. Later formats may add to these tables, and must keep reading them. */
export function createTables(sql: SqlStorage): void {
  sql.exec(`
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

    CREATE TABLE IF NOT EXISTS notes (
      name  TEXT PRIMARY KEY,
      value TEXT NOT NULL
    ) WITHOUT ROWID;

    INSERT OR IGNORE INTO notes VALUES ('format', '1');
  `);
}

/** One JSON value in the `notes` table. */
export class Note<T> {
  readonly #sql: SqlStorage;
  readonly #name: string;
  readonly #initial: T;

  constructor(sql: SqlStorage, name: string, initial: T) {
    this.#sql = sql;
    this.#name = name;
    this.#initial = initial;
  }

  read(): T {
    const [row] = this.#sql.exec<{ value: string }>("SELECT value FROM notes WHERE name = ?", this.#name);
    return row ? JSON.parse(row.value) : this.#initial;
  }

  write(value: T): void {
    this.#sql.exec("INSERT OR REPLACE INTO notes VALUES (?, ?)", this.#name, JSON.stringify(value));
  }
}
