import type { Address } from "../../core/address.ts";
import { BoundedMap } from "../../core/collections.ts";
import type { Claim } from "../../core/crawlers/claim.ts";
import type { PrefixSet } from "../../core/prefix.ts";
import type { Verdict } from "../../core/verify/verdict.ts";
import { type EvidenceSources, verify } from "../../core/verify/verify.ts";
import type { LoggedRequest } from "./logged-request.ts";
import { CLOUDFLARE, type Client, clientOf, PRIVATE } from "./proxies.ts";

export interface LoggedVerdict {
  readonly verdict: Verdict;
  /**
   * Why the logged address may not be the client's.
   * - `proxy`: it is one that `--proxy` names, and the line has no other.
   * - `forwarded`: the claim is fake from it, but not from an address that it says it forwarded.
   */
  readonly doubt?: "cloudflare" | "private" | "missing" | "proxy" | "forwarded";
  /** Present when a sender that `--proxy` does not name says that it forwarded the request. */
  readonly forwarding?: { readonly sender: Address; readonly client: Address };
}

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
  #unanswered: { readonly slot: Slot; readonly claim: Claim; readonly client: Client }[] = [];
  #waiting: { readonly slot: Slot; readonly request: LoggedRequest }[] = [];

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
