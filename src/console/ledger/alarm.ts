import { MAX_CRON_GAP_MS } from "../../core/probe.ts";
import { MINUTE } from "../../core/time.ts";
import { RUN_MS } from "../../gate/feeds/refresh.ts";
import { Store } from "./storage.ts";

type Job = "publish" | "upkeep";

/** The object has one alarm, which two jobs share. It outlives a restart, and never runs twice at once. */
export class Alarm extends Store {
  readonly #times = this.ledger.value<Partial<Record<Job, number>>>("alarm", {});

  dueAt(job: Job): number | undefined {
    return this.#times.read()[job];
  }

  async set(job: Job, at: number | undefined): Promise<void> {
    const times = { ...this.#times.read(), [job]: at };
    this.#times.write(times);
    const next = Math.min(times.publish ?? Infinity, times.upkeep ?? Infinity);
    if (next < Infinity) await this.ledger.storage.setAlarm(Math.max(next, this.now()));
  }

  /** Runs the job that is due first. It stays due until it has ended, unless it has been set again by then. */
  async ring(jobs: Readonly<Record<Job, () => Promise<void>>>): Promise<void> {
    const times = this.#times.read();
    const job = (times.upkeep ?? Infinity) < (times.publish ?? Infinity) ? "upkeep" : "publish";
    await jobs[job]();
    const next = this.#times.read()[job];
    await this.set(job, next === times[job] ? undefined : next);
  }
}

type CronTimes = Readonly<{
  /** The last run of the Worker's cron. */
  lastAt: number | null;
  /** That, or before any, the first call that the ledger got. */
  expectedSince: number;
}>;

/** Notices that the Worker's cron does not run, and then has the alarm do its work. */
export class CronWatch extends Store {
  readonly #stored = this.ledger.value<CronTimes | null>("cron", null);
  /** Until then, the alarm is known to be set. */
  #setUntil = 0;

  get lastAt(): number | null {
    return this.#stored.read()?.lastAt ?? null;
  }

  get isMissing(): boolean {
    return this.now() >= this.#missingAt;
  }

  async noteRun(): Promise<void> {
    this.#stored.write({ lastAt: this.now(), expectedSince: this.now() });
    return this.#setAlarm(this.#missingAt);
  }

  /** For any other call. The first one starts the clock, and a later one makes up for an alarm that was lost. */
  async noteCall(): Promise<void> {
    if (this.now() < this.#setUntil) return;
    if (!this.#stored.read()) {
      this.#stored.write({ lastAt: null, expectedSince: this.now() });
      return this.#setAlarm(this.#missingAt);
    }
    const dueAt = this.ledger.alarm.dueAt("upkeep") ?? 0;
    if (dueAt > this.now()) this.#setUntil = dueAt;
    else await this.#setAlarm(this.now());
  }

  /** For the alarm. */
  async standIn(work: () => Promise<unknown>): Promise<void> {
    const startedAt = this.now();
    if (this.isMissing) await work();
    await this.#setAlarm(Math.max(this.#missingAt, startedAt + RUN_MS));
  }

  get #missingAt(): number {
    return (this.#stored.read()?.expectedSince ?? this.now()) + MAX_CRON_GAP_MS;
  }

  #setAlarm(at: number): Promise<void> {
    this.#setUntil = at + MINUTE;
    return this.ledger.alarm.set("upkeep", at);
  }
}
