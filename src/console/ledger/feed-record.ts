import { FEEDS_KEY, parseFeedRecord } from "../../core/feeds/record.ts";
import type { KeyValueStore, Platform } from "../../core/platform.ts";
import { messageOf } from "../../core/platform.ts";
import { sleep } from "../../core/time.ts";
import type { KeptInKv } from "./publisher.ts";
import { KV_WRITE_SPACING_MS } from "./publisher.ts";
import type { Sql } from "./storage.ts";
import { StoredValue } from "./storage.ts";

type Written = Readonly<{ key: string; text: string; at: number }>;

/** A row of SQLite holds 2 MB. Only very large feeds of an owner's own make the record longer than this. */
const MAX_KEPT_LENGTH = 1_500_000;

/**
 * KV as the ledger's feed refresh sees it. KV may answer a read with the value before the last write, and may refuse
 * a write, so the last record is kept here too. No refresh then builds on an old record or is lost.
 */
export class FeedRecordStore implements KeyValueStore, KeptInKv {
  readonly key = FEEDS_KEY;
  readonly #kv: KeyValueStore;
  readonly #platform: Platform;
  readonly #last: StoredValue<Written | null>;
  /** How many records this object has written to KV. An isolate that sees it rise reads the feeds again. */
  writes = 0;
  #writtenAt = 0;

  constructor(sql: Sql, kv: KeyValueStore, platform: Platform) {
    this.#kv = kv;
    this.#platform = platform;
    this.#last = new StoredValue(sql, "feeds", null);
  }

  async get(key: string): Promise<string | null> {
    return this.reconcile(await this.#kv.get(key));
  }

  /** KV's record is the newer if the Worker wrote it while the ledger was down. */
  reconcile(found: string | null): string | null {
    const last = this.#last.read();
    if (!last || last.text === found) return found;
    return parseFeedRecord(found).writtenAt >= parseFeedRecord(last.text).writtenAt ? found : last.text;
  }

  async put(key: string, text: string): Promise<void> {
    const at = this.#platform.now();
    const isSoon = at - Math.max(this.#writtenAt, this.#last.read()?.at ?? 0) < KV_WRITE_SPACING_MS;
    try {
      this.#last.write(text.length > MAX_KEPT_LENGTH ? null : { key, text, at });
    } catch (error) {
      // Past the day's quota of rows, the feeds must still reach KV.
      this.#platform.log("ledger-failed", { error: messageOf(error) });
    }
    await this.#kv.put(key, text).catch(async (error: unknown) => {
      if (!isSoon) throw error;
      await sleep(KV_WRITE_SPACING_MS);
      await this.#kv.put(key, text);
    });
    this.#writtenAt = this.#platform.now();
    this.writes++;
  }

  republish(text: string): Promise<void> {
    return this.put(this.key, text);
  }
}
