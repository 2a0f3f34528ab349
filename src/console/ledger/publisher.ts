import { FEEDS_KEY, parseFeedRecord } from "../../core/feeds/record.ts";
import { type KeyValueStore, messageOf } from "../../core/platform.ts";
import { footprintOf } from "../../core/policy/footprint.ts";
import { validatePolicy } from "../../core/policy/input/validate.ts";
import { MINUTE, SECOND, sleep, within } from "../../core/time.ts";
import {
  POLICY_KEY,
  type Published,
  publish,
  publishedTextOf,
  readablePublished,
} from "../../gate/policy-store.ts";
import type { FactStore } from "./site-facts.ts";
import { Store } from "./storage.ts";

// Keeps KV's copies of the policy and the feeds in step with the ledger.

/** How far KV has got. */
type Publication = Readonly<{ revision: number; triedAt: number; failures: number; error?: string }>;

/** KV takes one write a second to a key. */
const KV_WRITE_SPACING_MS = 1.1 * SECOND;
const MAX_PAUSE_MS = 5 * MINUTE;
const KV_TIME_LIMIT_MS = 5 * SECOND;

/** A value that the ledger holds, and of which isolates read a copy in KV. */
interface KeptInKv {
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
export class Publisher extends Store implements KeptInKv {
  readonly key = POLICY_KEY;
  readonly #state = this.ledger.value<Publication>("publication", { revision: 0, triedAt: 0, failures: 0 });

  get state(): Publication {
    return this.#state.read();
  }

  /** What KV should hold. */
  get latest(): Published {
    return { ...this.ledger.history.latest(), facts: this.ledger.facts.current };
  }

  /** Runs work that may teach the ledger something, and publishes again if it did. */
  async learning(work: (facts: FactStore) => void): Promise<void> {
    const before = JSON.stringify(this.ledger.facts.current);
    work(this.ledger.facts);
    if (JSON.stringify(this.ledger.facts.current) === before) return;
    // KV may hold an earlier installation's policy, which revision 0 must not replace.
    await this.adoptIfNew();
    await this.schedule();
  }

  schedule(pauseMs = KV_WRITE_SPACING_MS): Promise<void> {
    return this.ledger.alarm.set("publish", Math.max(this.now(), this.state.triedAt + pauseMs));
  }

  async attempt(): Promise<void> {
    const { facts, history } = this.ledger;
    // A change that KV has been refusing reaches crawlers only now.
    if (this.state.failures > 0)
      facts.noteSave(history.policyAt(this.state.revision), history.latest().policy);
    const { latest } = this;
    try {
      await within(KV_TIME_LIMIT_MS, () => publish(this.ledger.kv, latest));
      this.#state.write({ revision: latest.revision, triedAt: this.now(), failures: 0 });
      if (publishedTextOf(this.latest) !== publishedTextOf(latest)) await this.schedule();
    } catch (cause) {
      const { revision, failures } = this.state;
      const error = messageOf(cause);
      this.ledger.platform.log("publish-failed", { revision: latest.revision, error });
      this.#state.write({ revision, triedAt: this.now(), failures: failures + 1, error });
      await this.schedule(Math.min(MAX_PAUSE_MS, KV_WRITE_SPACING_MS * 2 ** failures));
    }
  }

  reconcile(text: string | null): string | null {
    this.#adopt(text);
    const { facts, history } = this.ledger;
    // A policy from a release that kept no times has been served since some time before now.
    if (!facts.current?.marksChangedAt && footprintOf(history.latest().policy).marks)
      facts.noteTimes({ marksChangedAt: this.now() });
    const { latest } = this;
    return latest.revision > 0 || latest.facts || text !== null ? publishedTextOf(latest) : null;
  }

  republish(): Promise<void> {
    return this.schedule();
  }

  /** A Worker that was deleted and deployed again has a new ledger, while its KV may still hold the policy. */
  async adoptIfNew(): Promise<void> {
    if (this.ledger.history.latestNumber() === 0) await repair(this.ledger.kv, this);
  }

  /** Isolates never go back to a lower revision, so history has to go on from the number that KV has. */
  #adopt(text: string | null): void {
    const { facts, history } = this.ledger;
    const found = readablePublished(text);
    if (!found || found.revision <= history.latestNumber()) return;
    const isValid = validatePolicy(found.policy).policy !== undefined;
    const { policy } = isValid ? found : history.latest();
    const message = isValid
      ? "Adopted from KV, which held a newer revision than this history."
      : "Published again, since KV held a policy that is not valid.";
    facts.noteTimes(found.facts ?? {});
    facts.keyIndexNow(policy);
    const revision = found.revision + Number(!isValid);
    history.append({ policy, message, basedOn: "any", author: "crawlgate" }, revision);
    if (isValid) this.#state.write({ revision, triedAt: this.now(), failures: 0 });
  }
}

type Written = Readonly<{ key: string; text: string; at: number }>;

/** A row of SQLite holds 2 MB. Only very large feeds of an owner's own make the record longer than this. */
const MAX_KEPT_LENGTH = 1_500_000;

/**
 * KV as the ledger's feed refresh sees it. KV may answer a read with the value before the last write, and may refuse
 * a write, so the last record is kept here too. No refresh then builds on an old record or is lost.
 */
export class FeedRecordStore extends Store implements KeyValueStore, KeptInKv {
  readonly key = FEEDS_KEY;
  readonly #last = this.ledger.value<Written | null>("feeds", null);
  /** How many records this object has written to KV. An isolate that sees it rise reads the feeds again. */
  writes = 0;
  #writtenAt = 0;

  async get(key: string): Promise<string | null> {
    return this.reconcile(await this.ledger.kv.get(key));
  }

  /** KV's record is the newer if the Worker wrote it while the ledger was down. */
  reconcile(found: string | null): string | null {
    const last = this.#last.read();
    if (!last || last.text === found) return found;
    return parseFeedRecord(found).writtenAt >= parseFeedRecord(last.text).writtenAt ? found : last.text;
  }

  async put(key: string, text: string): Promise<void> {
    const at = this.now();
    const isSoon = at - Math.max(this.#writtenAt, this.#last.read()?.at ?? 0) < KV_WRITE_SPACING_MS;
    try {
      this.#last.write(text.length > MAX_KEPT_LENGTH ? null : { key, text, at });
    } catch (error) {
      // Past the day's quota of rows, the feeds must still reach KV.
      this.ledger.platform.log("ledger-failed", { error: messageOf(error) });
    }
    await this.ledger.kv.put(key, text).catch(async (error: unknown) => {
      if (!isSoon) throw error;
      await sleep(KV_WRITE_SPACING_MS);
      await this.ledger.kv.put(key, text);
    });
    this.#writtenAt = this.now();
    this.writes++;
  }

  republish(text: string): Promise<void> {
    return this.put(this.key, text);
  }
}
