import { fieldsOf, isObject } from "../core/collections.ts";
import { type KeyValueStore, messageOf, type Platform, type Tasks } from "../core/platform.ts";
import { CompiledPolicy } from "../core/policy/compile.ts";
import type { ChangeTimes } from "../core/policy/footprint.ts";
import { DEFAULT_POLICY, type Policy } from "../core/policy/policy.ts";
import { MINUTE, SECOND, within } from "../core/time.ts";
import { Renewed } from "./renewed.ts";

export type Revision = Readonly<{
  /** 0 until the first save. */
  revision: number;
  policy: Policy;
}>;

/** What the ledger has learnt, which it publishes beside the policy so that the gate needs no further read. */
export interface SiteFacts extends ChangeTimes {
  /** The site has a host besides its workers.dev address. */
  readonly hasOwnHost?: true;
  /** The hosts that real crawlers reach only through another proxy. */
  readonly proxiedHosts?: readonly string[];
  /** What each host's IndexNow key is made from. */
  readonly indexNowSecret?: string;
}

export interface Published extends Revision {
  readonly facts?: SiteFacts;
}

/** A revision as the text that KV holds for it. */
export type PublishedRevision = Readonly<{
  revision: number;
  text: string;
  facts?: SiteFacts;
}>;

export const FIRST_REVISION: Revision = { revision: 0, policy: DEFAULT_POLICY };

/** The copy that isolates read. There is none until the first save. */
export const POLICY_KEY = "crawlgate:policy";

/** Throws on rubbish, which must not be mistaken for the default policy. */
export function parsePublished(text: string | null): Published {
  const revision = readablePublished(text);
  if (!revision) throw new Error("the published policy is unreadable");
  return revision;
}

export function readablePublished(text: string | null): Published | undefined {
  if (text === null) return FIRST_REVISION;
  // Only the envelope is checked. The policy inside was valid when it was saved, and stays readable for good.
  const { format, revision, policy, facts } = fieldsOf(text);
  const isPolicy = (value: unknown): value is Policy => isObject(value) && typeof value.version === "number";
  if (format !== 1 || typeof revision !== "number" || !isPolicy(policy)) return undefined;
  return { revision, policy, facts: isObject(facts) ? facts : undefined };
}

export function publishedTextOf({ revision, policy, facts }: Published): string {
  return JSON.stringify({ format: 1, revision, policy, facts });
}

export function publish(kv: KeyValueStore, revision: Published): Promise<void> {
  return kv.put(POLICY_KEY, publishedTextOf(revision));
}

/** Where the gate gets its policy. */
export interface PolicySource {
  /** The policy, if it can be had without waiting. */
  peek(tasks: Tasks): CompiledPolicy | undefined;
  /** The last copy, however old. */
  readonly last: CompiledPolicy | undefined;
  /** After a `peek` that gave nothing: the best copy to be had in the time that a person may be kept waiting. */
  waitBriefly(): Promise<CompiledPolicy | undefined>;
  /** The same, but it waits until KV and the ledger have each answered or run out of time. */
  waitInFull(): Promise<CompiledPolicy | undefined>;
  /** What came with the last copy. */
  readonly facts: SiteFacts;
  changeTimes(tasks: Tasks): Promise<ChangeTimes>;
}

type Held = Readonly<{
  revision: number;
  policy: CompiledPolicy;
  facts?: SiteFacts;
  /** KV's text, so that an unchanged policy is not parsed and compiled again every minute. */
  text: string | null;
}>;

const KV_TIME_LIMIT_MS = 1.5 * SECOND;
const LEDGER_TIME_LIMIT_MS = 2 * SECOND;
const MOMENT_MS = 500;

/** An isolate's policy: KV's copy, renewed every minute. When KV fails, the last copy serves, or the ledger's. */
export class PolicyStore implements PolicySource {
  readonly #held: Renewed<Held>;

  constructor(kv: KeyValueStore, askLedger: () => Promise<Published>, platform: Platform) {
    const fromKv = async (held: Held | undefined): Promise<Held> =>
      compiled(await within(KV_TIME_LIMIT_MS, () => kv.get(POLICY_KEY)), held);
    const fromLedger = async (held: Held | undefined): Promise<Held> =>
      compiled(publishedTextOf(await within(LEDGER_TIME_LIMIT_MS, askLedger)), held);
    const logging = (source: string) => (error: unknown) => {
      platform.log("policy-unreadable", { source, error: messageOf(error) });
      throw error;
    };
    this.#held = new Renewed({
      load: (held) =>
        fromKv(held)
          .catch(logging("kv"))
          .catch(() => fromLedger(held).catch(logging("ledger"))),
      version: ({ revision }) => revision,
      everyMs: MINUTE,
      retryMs: 5 * SECOND,
      now: platform.now,
    });
  }

  peek(tasks: Tasks): CompiledPolicy | undefined {
    return this.#held.peek(tasks)?.policy;
  }

  get last(): CompiledPolicy | undefined {
    return this.#held.held?.policy;
  }

  get facts(): SiteFacts {
    return this.#held.held?.facts ?? {};
  }

  async changeTimes(): Promise<ChangeTimes> {
    return this.facts;
  }

  /** The revision of the last copy. */
  get revision(): number {
    return this.#held.held?.revision ?? 0;
  }

  async waitBriefly(): Promise<CompiledPolicy | undefined> {
    // A person does not wait for a store that has just failed.
    return this.#held.isFailing ? this.last : (await this.#held.wait(MOMENT_MS))?.policy;
  }

  async waitInFull(): Promise<CompiledPolicy | undefined> {
    return (await this.#held.wait(KV_TIME_LIMIT_MS + LEDGER_TIME_LIMIT_MS))?.policy;
  }

  /** Takes a save straight from the ledger, so that it is live at once. The first request to need it compiles it. */
  adopt({ revision, text, facts }: PublishedRevision): void {
    let policy: CompiledPolicy | undefined;
    this.#held.offer({
      revision,
      text,
      facts,
      get policy() {
        policy ??= new CompiledPolicy(parsePublished(text).policy);
        return policy;
      },
    });
  }
}

/** The text says whether anything changed. The number cannot, since a damaged copy may carry the right one. */
function compiled(text: string | null, held: Held | undefined): Held {
  if (held?.text === text) return held;
  const { revision, policy, facts } = parsePublished(text);
  return { revision, text, facts, policy: new CompiledPolicy(policy) };
}

export async function policyFrom(source: PolicySource, tasks: Tasks): Promise<CompiledPolicy | undefined> {
  return source.peek(tasks) ?? source.waitInFull();
}
