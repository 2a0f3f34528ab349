import type { Tasks } from "../core/platform.ts";
import { SECOND, within } from "../core/time.ts";

export type Renewal<T> = Readonly<{
  /** Fetches a newer value. It must give up by itself, and report its own failures. */
  load: (held: T | undefined) => Promise<T>;
  /** Orders values, so that a late or stale read never replaces a newer one. */
  version: (value: T) => number;
  /** Marks a value that is worth holding, yet records a failed attempt and so is retried early. */
  isFailure?: (value: T) => boolean;
  everyMs: number;
  /** The pause after a first failure. It doubles with each further one, up to `everyMs`. */
  retryMs: number;
  now: () => number;
}>;

/** A load dies with the request that began it, so after this long another request may begin one. */
const LEASE_MS = 30 * SECOND;

/** A value kept in the isolate's memory and renewed in the background. The last good one outlives failures. */
export class Renewed<T> {
  readonly #renewal: Renewal<T>;
  #value: T | undefined;
  #loading: Promise<void> | undefined;
  #dueAt = 0;
  #overdueAt = 0;
  #failures = 0;

  constructor(renewal: Renewal<T>) {
    this.#renewal = renewal;
  }

  /** The last good value, however old. */
  get held(): T | undefined {
    return this.#value;
  }

  get isFailing(): boolean {
    return this.#failures > 0;
  }

  /**
   * The value without waiting, starting a renewal if one is due. It is `undefined` when there is none,
   * or when the isolate has idled through a whole period: then the caller should `wait`.
   */
  peek(tasks: Tasks): T | undefined {
    const now = this.#renewal.now();
    if (now >= this.#dueAt) {
      this.#dueAt = now + LEASE_MS;
      this.#loading = this.#renew();
      tasks.waitUntil(this.#loading);
    }
    return now < this.#overdueAt ? this.#value : undefined;
  }

  /** The best value to be had within `ms`. Each waiter has its own timer, as the load may never settle. */
  async wait(ms: number): Promise<T | undefined> {
    const loading = this.#loading;
    if (loading) await within(ms, () => loading).catch(() => {});
    return this.#value;
  }

  /** Takes a value, loaded or come by another road, unless a newer one is held. */
  offer(value: T): void {
    const { version, isFailure } = this.#renewal;
    if (this.#value === undefined || version(value) >= version(this.#value)) this.#value = value;
    this.#schedule(isFailure?.(value) ?? false);
  }

  /** Says that the source has a newer value, so that the next caller waits for it. */
  expire(): void {
    this.#dueAt = 0;
    this.#overdueAt = 0;
    this.#failures = 0;
  }

  async #renew(): Promise<void> {
    try {
      this.offer(await this.#renewal.load(this.#value));
    } catch {
      this.#schedule(true);
    }
    this.#loading = undefined;
  }

  #schedule(hasFailed: boolean): void {
    const { now, everyMs, retryMs } = this.#renewal;
    this.#dueAt = now() + (hasFailed ? Math.min(everyMs, retryMs * 2 ** this.#failures) : everyMs);
    this.#overdueAt = this.#dueAt + everyMs;
    this.#failures = hasFailed ? this.#failures + 1 : 0;
  }
}
