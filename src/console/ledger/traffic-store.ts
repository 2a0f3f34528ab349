import { DAY, HOUR, MINUTE } from "../../core/time.ts";
import { MAX_LISTED, NO_TALLY, sumTallies, type Tally } from "../../gate/counting/tally.ts";
import { Store } from "./storage.ts";

/** Enough is kept to set each period beside the one before it. */
export const SPANS = {
  hour: { length: HOUR, kept: 2 * DAY },
  day: { length: DAY, kept: 190 * DAY },
} as const;
export type Span = keyof typeof SPANS;

/** Spans start on the hour or at midnight, UTC. */
export type TimedTally = Readonly<{ startsAt: number; tally: Tally }>;

const HOSTS_KEPT_MS = 90 * DAY;
/** A host's last visit is shown to the minute at best, so it need not be written with every save. */
const HOSTS_WRITTEN_EVERY_MS = 5 * MINUTE;

/** A tally for each hour and each day. New counts gather in memory until `save`. */
export class TrafficStore extends Store {
  readonly #hosts = this.ledger.value<Tally["hosts"]>("hosts", []);
  /** By the start of the hour in which it arrived. */
  readonly #unsaved = new Map<number, Tally>();

  add(tally: Tally): void {
    const hour = startOf("hour", this.now());
    this.#unsaved.set(hour, sumTallies([this.#unsaved.get(hour) ?? NO_TALLY, tally]));
  }

  /** The last `count` spans, oldest first. The last of them is still running. */
  latest(span: Span, count: number): TimedTally[] {
    return this.from(span, startOf(span, this.now()) - (count - 1) * SPANS[span].length, count);
  }

  from(span: Span, first: number, count: number): TimedTally[] {
    return Array.from({ length: count }, (_, index) => {
      const startsAt = first + index * SPANS[span].length;
      return { startsAt, tally: this.#tallyOf(span, startsAt) };
    });
  }

  /** The start of the first span that has a tally. */
  earliest(span: Span): number {
    const query = "SELECT min(starts_at) AS at FROM traffic WHERE span = ?";
    const [row] = this.ledger.exec<{ at: number | null }>(query, span);
    return row?.at ?? startOf(span, Math.min(this.now(), ...this.#unsaved.keys()));
  }

  /** Every host that has seen a crawler lately, and when it last did. */
  hosts(): Tally["hosts"] {
    const since = this.now() - HOSTS_KEPT_MS;
    const all = [this.#hosts.read(), ...[...this.#unsaved.values()].map(({ hosts }) => hosts)].flat();
    return sumTallies([{ ...NO_TALLY, hosts: all.filter(([, at]) => at > since) }]).hosts;
  }

  save(): void {
    this.ledger.storage.transactionSync(() => {
      for (const span of ["hour", "day"] as const) {
        for (const start of new Set([...this.#unsaved.keys()].map((hour) => startOf(span, hour)))) {
          const tally = JSON.stringify({ ...this.#tallyOf(span, start), hosts: [] });
          this.ledger.exec("INSERT OR REPLACE INTO traffic VALUES (?, ?, ?)", span, start, tally);
        }
      }
      this.#saveHosts();
    });
    this.#unsaved.clear();
  }

  /** Deletes what is past its time. It writes nothing when nothing is. */
  expire(): void {
    for (const [span, { kept }] of Object.entries(SPANS))
      this.ledger.exec("DELETE FROM traffic WHERE span = ? AND starts_at <= ?", span, this.now() - kept);
  }

  #saveHosts(): void {
    const [stored, hosts] = [new Map(this.#hosts.read()), this.hosts()];
    // When the list is full, a new host waits its turn too, or a flood of made-up hosts would cost a row a save.
    const ifNew = stored.size < MAX_LISTED.hosts ? 0 : Math.max(...stored.values());
    if (hosts.some(([host, at]) => at - (stored.get(host) ?? ifNew) >= HOSTS_WRITTEN_EVERY_MS))
      this.#hosts.write(hosts);
  }

  #tallyOf(span: Span, startsAt: number): Tally {
    const query = "SELECT tally FROM traffic WHERE span = ? AND starts_at = ?";
    const [row] = this.ledger.exec<{ tally: string }>(query, span, startsAt);
    const stored: Tally = row ? JSON.parse(row.tally) : NO_TALLY;
    const unsaved = [...this.#unsaved].filter(([hour]) => startOf(span, hour) === startsAt);
    return unsaved.length ? sumTallies([stored, ...unsaved.map(([, tally]) => tally)]) : stored;
  }
}

export function startOf(span: Span, time: number): number {
  return time - (time % SPANS[span].length);
}
