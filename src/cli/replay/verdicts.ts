import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Address } from "../../core/address.ts";
import { BoundedMap, remember } from "../../core/collections.ts";
import type { Claim } from "../../core/crawlers/claim.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { afterDownload, type Download, type FeedCopy } from "../../core/feeds/copy.ts";
import { nativePlatform } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import type { PrefixSet } from "../../core/prefix.ts";
import { checkDns, type Resolver } from "../../core/verify/dns-check.ts";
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
  readonly #slots = new BoundedMap<string | number, Slot>(50_000);
  readonly #crawlerNumbers = new Map<Crawler, number>();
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
    const key = this.#slotKey(claim, client);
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

  /** Made of numbers, since text cut from a line would keep the whole line in memory. One number is quickest to find. */
  #slotKey({ crawler, isShared }: Claim, { address = [], untrusted }: Client): string | number {
    const claim =
      remember(this.#crawlerNumbers, crawler, () => this.#crawlerNumbers.size) * 2 + Number(isShared);
    const isLoneIpv4 = address.length === 1 && untrusted.length === 0;
    return isLoneIpv4 ? claim * 2 ** 32 + (address[0] ?? 0) : `${claim} ${address} ${untrusted.join(" ")}`;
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

/**
 * The evidence for a replay. Each feed is loaded when a claim first needs it, from `{feed}.json` in `feedFolder` if
 * there is one. `warnings` names those that failed.
 */
export function createEvidenceSources(
  policy: CompiledPolicy,
  feedFolder: string | undefined,
  useDns: boolean,
): EvidenceSources & Readonly<{ warnings: string[] }> {
  const warnings: string[] = [];
  const startedAt = nativePlatform.now();
  const feeds = new Map<string, Promise<FeedCopy>>();
  const load = async (id: string): Promise<FeedCopy> => {
    const source = policy.catalogue.feeds.get(id);
    const url = source?.url ?? "";
    const download =
      feedFolder === undefined
        ? await downloadFeed(url, nativePlatform.fetch, source)
        : await readFeedFile(join(feedFolder, `${id}.json`), source?.token);
    if ("error" in download)
      warnings.push(`The ${id} feed is missing, so it cannot prove a fake: ${download.error}.`);
    return afterDownload(undefined, url, download, startedAt);
  };
  // One address may claim several crawlers, and is still looked up once.
  const answers = new BoundedMap<string, Promise<readonly string[]>>(200_000);
  const ask = createResolver(nativePlatform.fetch);
  const resolve: Resolver = (name, type, signal) =>
    remember(answers, `${type} ${name}`, () => ask(name, type, signal));
  return {
    feed: (id) => remember(feeds, id, () => load(id)),
    dns: useDns ? (address, hosts) => checkDns(address, hosts, resolve) : undefined,
    trustedIps: policy.source.trustedIps,
    now: () => startedAt,
    warnings,
  };
}

function readFeedFile(file: string, token: string | undefined): Promise<Download> {
  return readFile(file).then(
    (bytes) => parseFeed(new TextDecoder().decode(bytes), { token }),
    (error: unknown) => ({ error: fileFailure(file, error).message }),
  );
}
