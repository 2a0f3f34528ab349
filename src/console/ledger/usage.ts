import type { KeyValueStore, Platform } from "../../core/platform.ts";
import { DAY } from "../../core/time.ts";
import { type Sql, StoredValue } from "./stored-value.ts";

/** The free plan's daily quotas that the ledger can count for itself. They start again at midnight UTC. */
export const FREE_QUOTAS = { ledgerRequests: 100_000, rowsWritten: 100_000, kvWrites: 1000 } as const;
export type Quota = keyof typeof FREE_QUOTAS;

type DaysUsage = { day: number } & Record<Quota, number>;

/** Counts the day's use of the quotas. What is counted between two saves is lost if the object sleeps. */
export class Usage {
  readonly #stored: StoredValue<DaysUsage | null>;
  readonly #platform: Platform;
  #today: DaysUsage | null | undefined;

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
    this.#today ??= this.#stored.read();
    if (this.#today?.day !== day) this.#today = { day, ledgerRequests: 0, rowsWritten: 0, kvWrites: 0 };
    return this.#today;
  }
}
