import type { KeyValueStore, Platform } from "../../core/platform.ts";
import { DAY } from "../../core/time.ts";
import type { LedgerStores } from "./stores.ts";

/** One JSON value in the `notes` table. */
export type StoredValue<T> = Readonly<{ read(): T; write(value: T): void }>;

function storedValue<T>(sql: Pick<SqlStorage, "exec">, name: string, initial: T): StoredValue<T> {
  return {
    read() {
      const [row] = sql.exec<{ value: string }>("SELECT value FROM notes WHERE name = ?", name);
      return row ? JSON.parse(row.value) : initial;
    },
    write: (value) => sql.exec("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, JSON.stringify(value)),
  };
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
function migrate(storage: DurableObjectStorage): void {
  const { sql } = storage;
  sql.exec(`
    CREATE TABLE IF NOT EXISTS notes (
      name  TEXT PRIMARY KEY,
      value TEXT NOT NULL
    ) WITHOUT ROWID
  `);
  const format = storedValue(sql, "format", 0);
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

/** The object's SQLite and KV, with the day's use of the quotas. What is counted between two saves is lost if the object sleeps. */
export class Database {
  readonly storage: DurableObjectStorage;
  readonly platform: Platform;
  readonly kv: KeyValueStore;
  readonly #storedUsage = this.value<DaysUsage | null>("usage", null);
  #usage: DaysUsage | undefined;

  constructor(storage: DurableObjectStorage, kv: KeyValueStore, platform: Platform) {
    migrate(storage);
    this.storage = storage;
    this.platform = platform;
    this.kv = {
      get: (key) => kv.get(key),
      put: async (key, value) => {
        await kv.put(key, value);
        this.usage.kvWrites++;
        try {
          this.saveUsage();
        } catch {
          // The write to KV worked, which is what the caller needs to know. The count stays in memory.
        }
      },
    };
  }

  exec<T extends Record<string, SqlStorageValue>>(query: string, ...values: unknown[]): SqlStorageCursor<T> {
    const cursor = this.storage.sql.exec<T>(query, ...values);
    if (cursor.rowsWritten > 0) this.usage.rowsWritten += cursor.rowsWritten;
    return cursor;
  }

  value<T>(name: string, initial: T): StoredValue<T> {
    return storedValue(this, name, initial);
  }

  /** Today's counts, for a caller to read or add to. */
  get usage(): DaysUsage {
    const day = Math.floor(this.platform.now() / DAY);
    if (this.#usage?.day === day) return this.#usage;
    const stored = this.#storedUsage.read();
    const unused = { day, workerRequests: 0, ledgerRequests: 0, rowsWritten: 0, kvWrites: 0 };
    this.#usage = stored?.day === day ? { ...unused, ...stored } : unused;
    return this.#usage;
  }

  saveUsage(): void {
    this.#storedUsage.write(this.usage);
  }
}

/** One part of what the ledger keeps, with the database and the other parts at hand. */
export abstract class Store {
  protected readonly ledger: LedgerStores;
  protected readonly now: () => number;

  constructor(ledger: LedgerStores) {
    this.ledger = ledger;
    this.now = ledger.platform.now;
  }
}
