import { MINUTE } from "./time.ts";

/** So many requests a minute, for one rule and one crawler. */
export type Allowance = Readonly<{
  key: string;
  perMinute: number;
}>;

/** How much of a rate limit's allowance one isolate has given out since its last batch. */
export type AllowanceUse = Readonly<{
  key: string;
  perMinute: number;
  used: number;
  /** When that isolate's minute ends. */
  endsAt: number;
}>;

// N isolates let through N times the limit at worst, and close to it for a steady crawler, since the ledger answers each
// batch with the total. The middleware has no ledger, so there each isolate has the whole allowance.

/** A minute starts with the first request after the last one has ended. */
interface Minute {
  readonly perMinute: number;
  readonly endsAt: number;
  used: number;
  /** How much of `used` the ledger has been told of. */
  reported: number;
}

/** Counts rate limits in the isolate's memory, with no I/O. The policy bounds the number of keys. */
export class Limiter {
  readonly now: () => number;
  readonly #minutes = new Map<string, Minute>();
  #exhausted = new Map<string, number>();

  constructor(now: () => number) {
    this.now = now;
  }

  /** Takes one request out of every allowance. If one has none left, it takes nothing and says which, and until when. */
  take<T extends Allowance>(allowances: readonly T[]): { allowance: T; waitMs: number } | undefined {
    const now = this.now();
    const waits = allowances.map((allowance) => ({ allowance, waitMs: this.#freeAt(allowance) - now }));
    const [longest] = waits.sort((a, b) => b.waitMs - a.waitMs);
    if (longest && longest.waitMs > 0) return longest;
    for (const { key, perMinute } of allowances) {
      const minute = this.#minutes.get(key);
      if (minute && now < minute.endsAt) minute.used++;
      else this.#minutes.set(key, { perMinute, endsAt: now + MINUTE, used: 1, reported: 0 });
    }
    return undefined;
  }

  /** What has been given out since the last call, for the ledger to add up. */
  report(): AllowanceUse[] {
    const uses: AllowanceUse[] = [];
    for (const [key, minute] of this.#minutes) {
      const { perMinute, endsAt, used, reported } = minute;
      if (endsAt <= this.now()) this.#minutes.delete(key);
      else if (used > reported) uses.push({ key, perMinute, endsAt, used: used - reported });
      minute.reported = used;
    }
    return uses;
  }

  learn(exhausted: readonly (readonly [key: string, until: number])[]): void {
    this.#exhausted = new Map(exhausted);
  }

  #freeAt({ key, perMinute }: Allowance): number {
    const minute = this.#minutes.get(key);
    return Math.max(minute && minute.used >= perMinute ? minute.endsAt : 0, this.#exhausted.get(key) ?? 0);
  }
}
