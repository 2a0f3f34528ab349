import type { KeyValueStore, Tasks } from "../core/platform.ts";
import type { CompiledPolicy } from "../core/policy/compile.ts";
import type { ChangeTimes, Footprint } from "../core/policy/footprint.ts";
import { changeTimesBetween, footprintOf } from "../core/policy/footprint.ts";
import { DEFAULT_POLICY } from "../core/policy/policy.ts";
import { MINUTE, SECOND, within } from "../core/time.ts";
import type { PolicySource } from "./policy-store.ts";
import { Renewed } from "./renewed.ts";

const KEY = "crawlgate:footprint";
const KV_TIME_LIMIT_MS = 1.5 * SECOND;

/** The policy that the app's cron last ran under, and when each kind of change was first seen. */
type Noted = Readonly<{ format: 1; footprint: Footprint; times: ChangeTimes }>;

/** The middleware's policy, which is in the app's code. No save tells when it changes, so the cron notes that in KV. */
export class PolicyInCode implements PolicySource {
  readonly last: CompiledPolicy;
  readonly facts = {};
  readonly #kv: KeyValueStore;
  readonly #now: () => number;
  readonly #times: Renewed<ChangeTimes>;

  constructor(policy: CompiledPolicy, kv: KeyValueStore, now: () => number) {
    this.last = policy;
    this.#kv = kv;
    this.#now = now;
    this.#times = new Renewed({
      load: async () => this.#recordAfter(await this.#read()).times,
      version: () => 0,
      everyMs: 5 * MINUTE,
      retryMs: MINUTE,
      now,
    });
  }

  peek(): CompiledPolicy {
    return this.last;
  }

  async waitBriefly(): Promise<CompiledPolicy> {
    return this.last;
  }

  async waitInFull(): Promise<CompiledPolicy> {
    return this.last;
  }

  async changeTimes(tasks: Tasks): Promise<ChangeTimes> {
    return this.#times.peek(tasks) ?? (await this.#times.wait(KV_TIME_LIMIT_MS)) ?? {};
  }

  /** For the cron. It writes only after a change. */
  async noteChanges(): Promise<void> {
    const stored = await this.#read();
    const text = JSON.stringify(this.#recordAfter(stored));
    if (text !== stored) await this.#kv.put(KEY, text);
  }

  #read(): Promise<string | null> {
    return within(KV_TIME_LIMIT_MS, () => this.#kv.get(KEY));
  }

  #recordAfter(stored: string | null): Noted {
    const before: Noted | null = JSON.parse(stored ?? "null");
    const footprint = footprintOf(this.last.source);
    const changes = changeTimesBetween(
      before?.footprint ?? footprintOf(DEFAULT_POLICY),
      footprint,
      this.#now(),
    );
    return { format: 1, footprint, times: { ...before?.times, ...changes } };
  }
}
