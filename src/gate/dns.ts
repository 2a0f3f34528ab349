import type { Address } from "../core/address.ts";
import { readAtMost } from "../core/body.ts";
import { BoundedMap, fieldsOf, isObject } from "../core/collections.ts";
import type { Fetch, Tasks } from "../core/platform.ts";
import { contains } from "../core/prefix.ts";
import { abortingAfter, HOUR, MINUTE, SECOND, within } from "../core/time.ts";
import type { RecordType, Resolver } from "../core/verify/dns-check.ts";
import { checkDns, DNS_TIME_LIMIT_MS, type DnsCheck } from "../core/verify/dns-check.ts";

const RECORD_TYPES = { A: 1, PTR: 12, AAAA: 28 } as const;

const FIRST_RESOLVER = "https://cloudflare-dns.com/dns-query";
const SECOND_RESOLVER = "https://dns.google/resolve";
/** Short enough that two look-ups in a row fit the deadline of a check while the first resolver hangs. */
const HEAD_START_MS = 600;
const MAX_REPLY_BYTES = 64 * 1024;
const NOERROR = 0;
const NXDOMAIN = 3;

/** Asks each resolver by itself, and gives the host names of those that fail. Any name will do, even one that is unknown. */
export async function failingResolvers(fetch: Fetch): Promise<string[]> {
  const failures = [FIRST_RESOLVER, SECOND_RESOLVER].map((service) =>
    abortingAfter(DNS_TIME_LIMIT_MS, (signal) =>
      askResolver(fetch, service, "googlebot.com", "A", signal),
    ).then(
      () => [],
      () => [new URL(service).host],
    ),
  );
  return (await Promise.all(failures)).flat();
}

async function askResolver(
  fetch: Fetch,
  service: string,
  name: string,
  type: RecordType,
  signal: AbortSignal,
): Promise<string[]> {
  const init = { headers: { accept: "application/dns-json" }, signal };
  return readRecords(await fetch(`${service}?${new URLSearchParams({ name, type })}`, init), type);
}

/** DNS over HTTPS. The second resolver is asked when the first fails or is slow, and the first answer wins. */
export function createResolver(fetch: Fetch): Resolver {
  return async (name, type, signal) => {
    const settled = new AbortController();
    const either = AbortSignal.any([signal, settled.signal]);
    const ask = (service: string): Promise<string[]> => askResolver(fetch, service, name, type, either);

    const first = ask(FIRST_RESOLVER);
    const second = new Promise<void>((start) => {
      const timer = setTimeout(start, HEAD_START_MS);
      first.catch(() => start()).finally(() => clearTimeout(timer));
    }).then(() => ask(SECOND_RESOLVER));
    try {
      return await Promise.any([first, second]);
    } catch {
      return await first; // Both failed, and this throws the first one's reason.
    } finally {
      settled.abort();
    }
  };
}

async function readRecords(response: Response, type: RecordType): Promise<string[]> {
  const { bytes } = await readAtMost(response, MAX_REPLY_BYTES);
  if (!response.ok) throw new Error(`the resolver answered HTTP ${response.status}`);
  const { Status, TC, Answer = [] } = fieldsOf(new TextDecoder().decode(bytes));
  if (typeof Status !== "number" || TC || !Array.isArray(Answer) || !Answer.every(isRecord))
    throw new Error("the resolver's reply was unreadable");
  if (Status !== NOERROR && Status !== NXDOMAIN) {
    throw new Error(Status === 2 ? "SERVFAIL" : `DNS status ${Status}`);
  }
  // CNAME records share the array.
  return Answer.filter((record) => record.type === RECORD_TYPES[type]).map((record) =>
    record.data.toLowerCase().replace(/\.$/, ""),
  );
}

function isRecord(value: unknown): value is { type: number; data: string } {
  return isObject(value) && typeof value.type === "number" && typeof value.data === "string";
}

const KEPT_MS: Record<DnsCheck["result"], number> = { yes: 6 * HOUR, no: 10 * MINUTE, failed: 10 * SECOND };
const MAX_ANSWERS = 4096;
const MAX_IN_FLIGHT = 64;
/** Room that only an operator's own addresses may use, so that a flood of impostors cannot crowd them out. */
const RESERVED_IN_FLIGHT = 16;
/**
 * How many of those one network may have, by the length of its prefix. Whoever holds a network runs its reverse
 * DNS, and can leave every look-up for it unanswered.
 */
const SHARES = [
  { ipv4: 24, ipv6: 48, most: 16 },
  { ipv4: 16, ipv6: 32, most: 32 },
] as const;
const PATIENCE_MS = DNS_TIME_LIMIT_MS + 100;

const BUSY: DnsCheck = { result: "failed", error: "too many look-ups are under way" };
const LOST: DnsCheck = { result: "failed", error: "the look-up never finished" };

type Kept<T> = Readonly<{
  check: T;
  until: number;
}>;

/** Reverse DNS checks, remembered and shared, with bounds on both memory and look-ups in flight. */
export class DnsCache {
  readonly #resolve: Resolver;
  readonly #now: () => number;
  // Apart, so that impostors' answers never push out a real crawler's.
  readonly #confirmed = new BoundedMap<string, Kept<DnsCheck>>(MAX_ANSWERS);
  readonly #others = new BoundedMap<string, Kept<DnsCheck>>(MAX_ANSWERS);
  readonly #inFlight = new Map<string, Kept<Promise<DnsCheck>> & { address: Address }>();

  constructor(resolve: Resolver, now: () => number) {
    this.#resolve = resolve;
    this.#now = now;
  }

  async check(
    address: Address,
    hosts: readonly string[],
    isOperators: boolean,
    tasks: Tasks,
  ): Promise<DnsCheck> {
    const now = this.#now();
    const key = `${address.join()} ${hosts.join()}`;
    for (const kept of [this.#confirmed.get(key), this.#others.get(key)]) {
      if (kept && now < kept.until) return kept.check;
    }
    // A look-up dies with the request that began it, and then never gives up its place by itself.
    for (const [other, { until }] of this.#inFlight) if (now >= until) this.#inFlight.delete(other);
    const shared = this.#inFlight.get(key);
    if (shared) return within(PATIENCE_MS, () => shared.check).catch(() => LOST);
    if (!this.#hasRoomFor(address, isOperators)) return BUSY;

    const check = checkDns(address, hosts, this.#resolve).then((answer) => this.#keep(key, answer));
    this.#inFlight.set(key, { check, address, until: now + PATIENCE_MS });
    tasks.waitUntil(check);
    return check;
  }

  #hasRoomFor(address: Address, isOperators: boolean): boolean {
    if (isOperators) return this.#inFlight.size < MAX_IN_FLIGHT + RESERVED_IN_FLIGHT;
    if (this.#inFlight.size >= MAX_IN_FLIGHT) return false;
    const others = [...this.#inFlight.values()];
    return SHARES.every(({ ipv4, ipv6, most }) => {
      const network = { first: address, bits: address.length === 1 ? ipv4 : ipv6 };
      return others.filter((other) => contains(network, other.address)).length < most;
    });
  }

  #keep(key: string, check: DnsCheck): DnsCheck {
    this.#inFlight.delete(key);
    const answers = check.result === "yes" ? this.#confirmed : this.#others;
    answers.set(key, { check, until: this.#now() + KEPT_MS[check.result] });
    return check;
  }
}
