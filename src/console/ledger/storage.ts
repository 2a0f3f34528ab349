import type { KeyValueStore, Platform } from "../../core/platform.ts";
import { DAY } from "../../core/time.ts";

export type Sql = Pick<SqlStorage, "exec">;
export type Database = Sql & Pick<DurableObjectStorage, "transactionSync">;

/** One JSON value in the `notes` table. */
export class StoredValue<T> {
  readonly #sql: Sql;
  readonly #name: string;
  readonly #initial: T;

  constructor(sql: Sql, name: string, initial: T) {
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
  `
  -- Takes the place of url_snapshot, whose lines repeat every fetch's marks. UrlStore moves them here.
  CREATE TABLE url_rows (id INTEGER PRIMARY KEY, packed TEXT NOT NULL);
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

/** The free plan's daily quotas that the ledger can count. They start again at midnight UTC. */
export const FREE_QUOTAS = {
  workerRequests: 100_000,
  ledgerRequests: 100_000,
  rowsWritten: 100_000,
  kvWrites: 1000,
} as const;
export type Quota = keyof typeof FREE_QUOTAS;

type DaysUsage = { day: number } & Record<Quota, number>;

/** Counts the day's use of the quotas. What is counted between two saves is lost if the object sleeps. */
export class Usage {
  readonly #stored: StoredValue<DaysUsage | null>;
  readonly #platform: Platform;
  #today: DaysUsage | undefined;

  constructor(sql: Sql, platform: Platform) {
    this.#stored = new StoredValue(this.metered(sql), "usage", null);
    this.#platform = platform;
  }

  get today(): Readonly<Record<Quota, number>> {
    return this.#current();
  }

  add(quota: Quota, amount = 1): void {
    this.#current()[quota] += amount;
  }

  save(): void {
    this.#stored.write(this.#current());
  }

  metered(sql: Sql): Sql {
    return {
      exec: <T extends Record<string, SqlStorageValue>>(query: string, ...values: unknown[]) => {
        const cursor = sql.exec<T>(query, ...values);
        if (cursor.rowsWritten > 0) this.add("rowsWritten", cursor.rowsWritten);
        return cursor;
      },
    };
  }

  meteredKv(kv: KeyValueStore): KeyValueStore {
    return {
      get: (key) => kv.get(key),
      put: async (key, value) => {
        await kv.put(key, value);
        this.add("kvWrites");
        try {
          this.save();
        } catch {
          // The write to KV worked, which is what the caller needs to know. The count stays in memory.
        }
      },
    };
  }

  #current(): DaysUsage {
    const day = Math.floor(this.#platform.now() / DAY);
    if (this.#today?.day === day) return this.#today;
    const stored = this.#stored.read();
    this.#today = {
      day,
      workerRequests: 0,
      ledgerRequests: 0,
      rowsWritten: 0,
      kvWrites: 0,
      ...(stored?.day === day && stored),
    };
    return this.#today;
  }
}
