import { DAY } from "../../core/time.ts";
import { type ActivityRow, keptActivity, rowSince } from "../../gate/counting/activity.ts";
import { Store } from "./storage.ts";

/** The rows hold addresses, so they are not kept for long. */
const KEPT_MS = 7 * DAY;
/** A row of SQLite holds 2 MB, and strangers choose the user agents. */
const MAX_BYTES = 1_800_000;

/** The latest refused and unverified requests. New rows gather in memory until `save`. */
export class ActivityStore extends Store {
  readonly #stored = this.ledger.value<readonly ActivityRow[]>("sightings", []);
  #unsaved: readonly ActivityRow[] = [];

  add(rows: readonly ActivityRow[]): void {
    if (rows.length > 0) this.#unsaved = keptActivity([...rows, ...this.#unsaved]);
  }

  /** Newest first, with their counts from `since` on. */
  rows(since = 0): ActivityRow[] {
    const from = Math.max(since, this.now() - KEPT_MS);
    return keptActivity(
      [...this.#unsaved, ...this.#stored.read()].flatMap((row) => rowSince(row, from) ?? []),
    );
  }

  save(): void {
    if (this.#unsaved.length === 0) return;
    let bytes = 0;
    const rows = this.rows().filter((row) => {
      bytes += new TextEncoder().encode(JSON.stringify(row)).length;
      return bytes < MAX_BYTES;
    });
    this.#stored.write(rows);
    this.#unsaved = [];
  }

  /** Deletes what is past its time. It writes nothing when nothing is. */
  expire(): void {
    const stored = this.#stored.read();
    const recent = stored.filter(({ at }) => at > this.now() - KEPT_MS);
    if (recent.length < stored.length) this.#stored.write(recent);
  }
}
