import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Address } from "../../core/address.ts";
import { BoundedMap, remember } from "../../core/collections.ts";
import type { Claim } from "../../core/crawlers/claim.ts";
import type { Download } from "../../core/feeds/copy.ts";
import { afterDownload, type FeedCopy } from "../../core/feeds/copy.ts";
import type { Platform } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { PrefixSet } from "../../core/prefix.ts";
import type { Resolver } from "../../core/verify/dns-check.ts";
import { checkDns } from "../../core/verify/dns-check.ts";
import type { Verdict } from "../../core/verify/verdict.ts";
import { type EvidenceSources, verify } from "../../core/verify/verify.ts";
import { createResolver } from "../../gate/dns.ts";
import { downloadFeed, parseFeed } from "../../gate/feeds/download.ts";
import { fileFailure } from "../command.ts";
import type { LoggedRequest } from "./formats/fields.ts";
import { CLOUDFLARE, type Client, clientOf, PRIVATE } from "./proxies.ts";

export type LoggedVerdict = Readonly<{
  verdict: Verdict;
  /**
   * Why the logged address may not be the client's.
   * - `proxy`: it is one that `--proxy` names, and the line has no other.
   * - `forwarded`: the claim is fake from it, but not from an address that it says it forwarded.
   */
  doubt?: "cloudflare" | "private" | "missing" | "proxy" | "forwarded";
  /** Present when a sender that `--proxy` does not name says that it forwarded the request. */
  forwarding?: Readonly<{ sender: Address; client: Address }>;
}>;

type Listener = (verdict: LoggedVerdict, request: LoggedRequest) => void;

/** Where the verdict on one claim from one client is kept, once it is known. */
interface Slot {
  verdict?: LoggedVerdict;
}

const AT_A_TIME = 8;
const DNS_BATCH = 64;

/** Verifies each claim from each client once, a few at a time, and gives the verdicts in the order of the log. */
export class VerdictQueue {
  readonly #sources: EvidenceSources;
  readonly #proxies: PrefixSet | undefined;
  readonly #listener: Listener;
  readonly #slots = new BoundedMap<string, Slot>(50_000);
  #unanswered: Readonly<{ slot: Slot; claim: Claim; client: Client }>[] = [];
  #waiting: Readonly<{ slot: Slot; request: LoggedRequest }>[] = [];

  constructor(sources: EvidenceSources, proxies: PrefixSet | undefined, listener: Listener) {
    this.#sources = sources;
    this.#proxies = proxies;
    this.#listener = listener;
  }

  /** The listener hears of it at once if the verdict is known and none is awaited, and otherwise on `flush`. */
  add(claim: Claim, request: LoggedRequest): void {
    const client = clientOf(request, this.#proxies);
    // Made of numbers, since text cut from a line would keep the whole line in memory.
    const forwarded = client.untrusted.length > 0 ? client.untrusted.join(" ") : "";
    const key = `${claim.crawler.id} ${claim.isShared} ${client.address?.join()} ${forwarded}`;
    let slot = this.#slots.get(key);
    if (!slot) {
      slot = this.#slots.set(key, { verdict: undefined });
      this.#unanswered.push({ slot, claim, client });
    }
    if (slot.verdict && this.#waiting.length === 0) this.#listener(slot.verdict, request);
    else this.#waiting.push({ slot, request });
  }

  /** Whether to flush now. New addresses are gathered for DNS, so that there are enough to look up side by side. */
  get isDue(): boolean {
    return this.#unanswered.length >= (this.#sources.dns ? DNS_BATCH : 1);
  }

  async flush(): Promise<void> {
    const queue = this.#unanswered.values();
    const work = async (): Promise<void> => {
      for (const { slot, claim, client } of queue) slot.verdict = await this.#verify(claim, client);
    };
    await Promise.all(Array.from({ length: AT_A_TIME }, work));
    for (const { slot, request } of this.#waiting) if (slot.verdict) this.#listener(slot.verdict, request);
    [this.#unanswered, this.#waiting] = [[], []];
  }

  async #verify(claim: Claim, { address, isProxy, untrusted }: Client): Promise<LoggedVerdict> {
    const from = (client: Address | undefined): Promise<Verdict> => verify(claim, client, this.#sources);
    if (!address) return { verdict: await from(undefined), doubt: "missing" };
    if (isProxy) return { verdict: await from(undefined), doubt: "proxy" };
    if (CLOUDFLARE.find(address)) return { verdict: await from(undefined), doubt: "cloudflare" };

    const verdict = await from(address);
    const last = untrusted.at(-1);
    if (verdict.kind !== "spoofed" || !last)
      return { verdict, doubt: PRIVATE.find(address) ? "private" : undefined };
    for (const client of untrusted) {
      if ((await from(client)).kind === "spoofed") continue;
      // Once the owner has named the proxies, anyone else who sends a crawler's address has forged it.
      const decided = this.#proxies ? verdict : await from(undefined);
      return { verdict: decided, doubt: "forwarded", forwarding: { sender: address, client } };
    }
    return { verdict, forwarding: { sender: address, client: last } };
  }
}

export type Sources = Readonly<{
  /** A folder of `{feed}.json` files to read in place of the operators' own. */
  feedFolder: string | undefined;
  useDns: boolean;
}>;

/** The evidence for a replay. Each feed is loaded when a claim first needs it, and failures go to `warn`. */
export function createEvidenceSources(
  policy: CompiledPolicy,
  { feedFolder, useDns }: Sources,
  platform: Platform,
  warn: (text: string) => void,
): EvidenceSources {
  const startedAt = platform.now();
  const feeds = new Map<string, Promise<FeedCopy>>();
  const load = async (id: string): Promise<FeedCopy> => {
    const source = policy.catalogue.feeds.get(id);
    const url = source?.url ?? "";
    const download =
      feedFolder === undefined
        ? await downloadFeed(url, platform.fetch, source)
        : await readFeedFile(join(feedFolder, `${id}.json`), source?.token);
    if ("error" in download) warn(`The ${id} feed is missing, so it cannot prove a fake: ${download.error}.`);
    return afterDownload(undefined, url, download, startedAt);
  };
  const resolve = askingOnce(createResolver(platform.fetch));
  return {
    feed: (id) => remember(feeds, id, () => load(id)),
    dns: useDns ? (address, hosts) => checkDns(address, hosts, resolve) : undefined,
    trustedIps: policy.source.trustedIps,
    now: () => startedAt,
  };
}

function readFeedFile(file: string, token: string | undefined): Promise<Download> {
  return readFile(file).then(
    (bytes) => parseFeed(new TextDecoder().decode(bytes), { token }),
    (error: unknown) => ({ error: fileFailure(file, error).message }),
  );
}

/** One address may claim several crawlers, and is still looked up once. */
function askingOnce(resolve: Resolver): Resolver {
  const answers = new BoundedMap<string, Promise<readonly string[]>>(200_000);
  return (name, type, signal) => remember(answers, `${type} ${name}`, () => resolve(name, type, signal));
}
