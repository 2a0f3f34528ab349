import * as v from "valibot";
import { isObject } from "../../platform/is-object.ts";
import type { KeyValueStore } from "../../platform/platform.ts";
import type { ChangeTimes } from "../footprint.ts";
import { DEFAULT_POLICY, type Policy } from "../policy.ts";

export interface Revision {
  /** 0 until the first save. */
  readonly revision: number;
  readonly policy: Policy;
}

/** What the ledger has learnt, which it publishes beside the policy so that the gate needs no further read. */
export interface SiteFacts extends ChangeTimes {
  /** The site has a host besides its workers.dev address. */
  readonly hasOwnHost?: true;
  /** The hosts that real crawlers reach only through another proxy. */
  readonly proxiedHosts?: readonly string[];
}

export interface Published extends Revision {
  readonly facts?: SiteFacts;
}

/** A revision as the text that KV holds for it. */
export interface PublishedRevision {
  readonly revision: number;
  readonly text: string;
  readonly facts?: SiteFacts;
}

export const FIRST_REVISION: Revision = { revision: 0, policy: DEFAULT_POLICY };

const KEY = "crawlgate:policy";

// Only the envelope is checked. The policy inside was valid when it was saved, and stays readable for good.
const Stored = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    format: v.literal(1),
    revision: v.number(),
    policy: v.custom<Policy>((policy) => isObject(policy) && typeof policy.version === "number"),
    facts: v.optional(v.custom<SiteFacts>(isObject)),
  }),
);

/** The text of the copy that isolates read, which is `null` until the first save. */
export function readPublishedText(kv: KeyValueStore): Promise<string | null> {
  return kv.get(KEY);
}

/** Throws on rubbish, which must not be mistaken for the default policy. */
export function parsePublished(text: string | null): Published {
  const revision = readablePublished(text);
  if (!revision) throw new Error("the published policy is unreadable");
  return revision;
}

export function readablePublished(text: string | null): Published | undefined {
  if (text === null) return FIRST_REVISION;
  const stored = v.safeParse(Stored, text);
  return stored.success ? stored.output : undefined;
}

export function publishedTextOf({ revision, policy, facts }: Published): string {
  return JSON.stringify({ format: 1, revision, policy, facts });
}

export function publish(kv: KeyValueStore, revision: Published): Promise<void> {
  return kv.put(KEY, publishedTextOf(revision));
}
