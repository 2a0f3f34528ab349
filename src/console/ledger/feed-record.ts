import { parseFeedRecord } from "../../core/feeds/record.ts";
import type { KeyValueStore, Platform } from "../../core/platform.ts";
import { messageOf } from "../../core/platform.ts";
import { MINUTE, sleep } from "../../core/time.ts";
import { KV_WRITE_SPACING_MS } from "./publisher.ts";
import type { Sql } from "./stored-value.ts";
import { StoredValue } from "./stored-value.ts";

interface Written {
  readonly key: string;
  readonly text: string;
  readonly at: number;
  readonly isInKv: boolean;
}

const KV_SETTLES_MS = 2 * MINUTE;
/** A row of SQLite holds 2 MB. Only very large feeds of an owner's own make the record longer than this. */
const LONGEST_KEPT = 1_500_000;

/**
 * KV as the ledger's feed refresh sees it. KV may answer a read with the value before the last write, and may refuse
 * a write, so the last record is kept here too. No refresh then builds on an old record or is lost.
 */
export class FeedRecordStore implements KeyValueStore {
  readonly #kv: KeyValueStore;
  readonly #platform: Platform;
  readonly #last: StoredValue<Written | null>;
  /** How many records this object has written to KV. An isolate that sees it rise reads the feeds again. */
  writes = 0;

  constructor(sql: Sql, kv: KeyValueStore, platform: Platform) {
    this.#kv = kv;
    this.#platform = platform;
    this.#last = new StoredValue(sql, "feeds", null);
  }

  async get(key: string): Promise<string | null> {
    const text = await this.#kv.get(key);
    const last = this.#last.read();
    if (!last || last.text === text) return text;
    const isOvertaken = parseFeedRecord(text).writtenAt >= parseFeedRecord(last.text).writtenAt;
    // Once KV has had time to settle, it is believed: a record that it has lost must be written again.
    const isSettled = last.isInKv && this.#platform.now() - last.at > KV_SETTLES_MS;
    return isOvertaken || isSettled ? text : last.text;
  }

  async put(key: string, text: string): Promise<void> {
    const isSoon = this.#platform.now() - (this.#last.read()?.at ?? 0) < KV_WRITE_SPACING_MS;
    const keep = (isInKv: boolean): void => {
      try {
        this.#last.write(text.length > LONGEST_KEPT ? null : { key, text, at: this.#platform.now(), isInKv });
      } catch (error) {
        // Past the day's quota of rows, the feeds must still reach KV.
        this.#platform.log("ledger-failed", { error: messageOf(error) });
      }
    };
    keep(false);
    await this.#kv.put(key, text).catch(async (error: unknown) => {
      if (!isSoon) throw error;
      await sleep(KV_WRITE_SPACING_MS);
      await this.#kv.put(key, text);
    });
    if (this.#last.read()?.text === text) keep(true);
    this.writes++;
  }

  /** Writes the last record again if KV refused it. */
  async repair(): Promise<void> {
    const last = this.#last.read();
    if (last && !last.isInKv && (await this.get(last.key)) === last.text) await this.put(last.key, last.text);
  }
}
