import { type KeyValueStore, messageOf, type Platform } from "../../core/platform.ts";
import { footprintOf } from "../../core/policy/footprint.ts";
import { validatePolicy } from "../../core/policy/input/validate.ts";
import { MINUTE, SECOND, within } from "../../core/time.ts";
import type { Published } from "../../gate/policy-store.ts";
import { POLICY_KEY, publish, publishedTextOf, readablePublished } from "../../gate/policy-store.ts";
import type { Alarm } from "./alarm.ts";
import type { History } from "./history.ts";
import type { FactStore } from "./site-facts.ts";
import type { Sql } from "./storage.ts";
import { StoredValue } from "./storage.ts";

/** How far KV has got. */
export type Publication = Readonly<{
  revision: number;
  triedAt: number;
  failures: number;
  error?: string;
}>;

/** KV takes one write a second to a key. */
export const KV_WRITE_SPACING_MS = 1.1 * SECOND;
const MAX_PAUSE_MS = 5 * MINUTE;
const KV_TIME_LIMIT_MS = 5 * SECOND;

/** A value that the ledger holds, and of which isolates read a copy in KV. */
export interface KeptInKv {
  readonly key: string;
  /** What KV should hold, given what it does. A newer value that is found there is taken over. */
  reconcile(found: string | null): string | null;
  republish(text: string): Promise<void>;
}

/** Publishes a value again if KV has refused, lost or damaged it. */
export async function repair(kv: KeyValueStore, kept: KeptInKv): Promise<void> {
  const found = await within(KV_TIME_LIMIT_MS, () => kv.get(kept.key));
  const wanted = kept.reconcile(found);
  if (wanted !== null && wanted !== found) await kept.republish(wanted);
}

/**
 * Copies the newest revision to KV, until that works. Every write happens in the object's alarm, so an older revision cannot overtake a newer one.
 */
export class Publisher implements KeptInKv {
  readonly key = POLICY_KEY;
  readonly #alarm: Alarm;
  readonly #history: History;
  readonly #facts: FactStore;
  readonly #kv: KeyValueStore;
  readonly #platform: Platform;
  readonly #state: StoredValue<Publication>;

  constructor(
    sql: Sql,
    alarm: Alarm,
    history: History,
    facts: FactStore,
    kv: KeyValueStore,
    platform: Platform,
  ) {
    this.#alarm = alarm;
    this.#history = history;
    this.#facts = facts;
    this.#kv = kv;
    this.#platform = platform;
    this.#state = new StoredValue(sql, "publication", { revision: 0, triedAt: 0, failures: 0 });
  }

  get state(): Publication {
    return this.#state.read();
  }

  /** What KV should hold. */
  get latest(): Published {
    return { ...this.#history.latest(), facts: this.#facts.current };
  }

  /** Runs work that may teach the ledger something, and publishes again if it did. */
  async learning(work: (facts: FactStore) => void): Promise<void> {
    const before = JSON.stringify(this.#facts.current);
    work(this.#facts);
    if (JSON.stringify(this.#facts.current) === before) return;
    // KV may hold an earlier installation's policy, which revision 0 must not replace.
    await this.adoptIfNew();
    await this.schedule();
  }

  schedule(pauseMs = KV_WRITE_SPACING_MS): Promise<void> {
    return this.#alarm.set("publish", Math.max(this.#platform.now(), this.state.triedAt + pauseMs));
  }

  async attempt(): Promise<void> {
    // A change that KV has been refusing reaches crawlers only now.
    if (this.state.failures > 0)
      this.#facts.noteSave(this.#history.compiled(this.state.revision).source, this.#history.latest().policy);
    const { latest } = this;
    try {
      await within(KV_TIME_LIMIT_MS, () => publish(this.#kv, latest));
      this.#state.write({ revision: latest.revision, triedAt: this.#platform.now(), failures: 0 });
      if (publishedTextOf(this.latest) !== publishedTextOf(latest)) await this.schedule();
    } catch (cause) {
      const { revision, failures } = this.state;
      const error = messageOf(cause);
      this.#platform.log("publish-failed", { revision: latest.revision, error });
      this.#state.write({ revision, triedAt: this.#platform.now(), failures: failures + 1, error });
      await this.schedule(Math.min(MAX_PAUSE_MS, KV_WRITE_SPACING_MS * 2 ** failures));
    }
  }

  reconcile(text: string | null): string | null {
    this.#adopt(text);
    // A policy from a release that kept no times has been served since some time before now.
    if (!this.#facts.current?.marksChangedAt) {
      const { marks } = footprintOf(this.#history.latest().policy);
      if (marks) this.#facts.noteTimes({ marksChangedAt: this.#platform.now() });
    }
    const { latest } = this;
    return latest.revision > 0 || latest.facts || text !== null ? publishedTextOf(latest) : null;
  }

  republish(): Promise<void> {
    return this.schedule();
  }

  /** A Worker that was deleted and deployed again has a new ledger, while its KV may still hold the policy. */
  async adoptIfNew(): Promise<void> {
    if (this.#history.latestNumber() === 0) await repair(this.#kv, this);
  }

  /** Isolates never go back to a lower revision, so history has to go on from the number that KV has. */
  #adopt(text: string | null): void {
    const found = readablePublished(text);
    if (!found || found.revision <= this.#history.latestNumber()) return;
    const isValid = validatePolicy(found.policy).policy !== undefined;
    const save = isValid
      ? { policy: found.policy, message: "Adopted from KV, which held a newer revision than this history." }
      : {
          policy: this.#history.latest().policy,
          message: "Published again, since KV held a policy that is not valid.",
        };
    this.#facts.noteTimes(found.facts ?? {});
    this.#facts.keyIndexNow(save.policy);
    const now = this.#platform.now();
    const number = found.revision + Number(!isValid);
    const { revision } = this.#history.append({ ...save, basedOn: "any", author: "crawlgate" }, now, number);
    if (isValid) this.#state.write({ revision, triedAt: now, failures: 0 });
  }
}
