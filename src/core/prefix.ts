import { type Address, compareAddresses, formatAddress, isMapped, parseLiteral } from "./address.ts";

/** A CIDR block. `first` has no bits set past the prefix. */
export type Prefix = Readonly<{
  first: Address;
  bits: number;
}>;

const LENGTH = /^(?:0|[1-9]\d{0,2})$/;

/** Reads `192.0.2.0/24`, or a bare address as a block of one. */
export function parsePrefix(text: string): Prefix | undefined {
  const slash = text.indexOf("/");
  const address = parseLiteral(slash < 0 ? text : text.slice(0, slash));
  if (!address) return undefined;
  const width = address.length * 32;
  const length = slash < 0 ? String(width) : text.slice(slash + 1);
  const bits = Number(length);
  if (!LENGTH.test(length) || bits > width) return undefined;
  const first = address.map((word, index) => (word & maskOf(bits, index)) >>> 0);
  // Clients' mapped addresses are read as IPv4, so a block of them has to be as well.
  return isMapped(first) ? { first: first.slice(3), bits: bits - 96 } : { first, bits };
}

export function formatPrefix({ first, bits }: Prefix): string {
  return `${formatAddress(first)}/${bits}`;
}

export function contains({ first, bits }: Prefix, address: Address): boolean {
  if (first.length !== address.length) return false;
  for (let index = 0; index < first.length; index++) {
    if (((first[index] ?? 0) ^ (address[index] ?? 0)) & maskOf(bits, index)) return false;
  }
  return true;
}

/** The part of a prefix's mask that falls on one 32-bit word. */
function maskOf(bits: number, word: number): number {
  const kept = bits - word * 32;
  if (kept <= 0) return 0;
  return kept >= 32 ? -1 : -1 << (32 - kept);
}

export type Family = "ipv4" | "ipv6";

/**
 * CIDR blocks, searched in logarithmic time.
 *
 * @example
 * new PrefixSet(["17.0.0.0/8"]).find(address); // "17.0.0.0/8" or undefined
 */
export class PrefixSet {
  readonly #texts: readonly string[];
  // Each family is sorted when it is first asked for, and each prefix parsed when it is first compared.
  readonly #orders: Partial<Record<Family, readonly number[]>> = {};
  readonly #parsed: (Prefix | undefined)[];
  readonly #sort: (family: Family) => readonly number[];

  /**
   * Text that is no prefix is left out. IPv4 blocks must be written as IPv4, as `formatPrefix` does.
   * `storedOrder` gives back what `orderOf` said of the same list, so that a search parses only a few prefixes.
   */
  constructor(prefixes: readonly string[], storedOrder?: (family: Family) => readonly number[]) {
    this.#texts = prefixes;
    this.#parsed = new Array(prefixes.length);
    this.#sort = storedOrder ?? ((family) => this.#outermost(family));
  }

  /** The widest prefix that holds the address, as it was written. */
  find(address: Address): string | undefined {
    const order = this.orderOf(address.length === 1 ? "ipv4" : "ipv6");
    let candidate = -1;
    for (let low = 0, high = order.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const position = order[middle] as number;
      const prefix = this.#prefixAt(position);
      if (!prefix || compareAddresses(prefix.first, address) > 0) {
        high = middle;
      } else {
        candidate = position;
        low = middle + 1;
      }
    }
    const prefix = candidate < 0 ? undefined : this.#prefixAt(candidate);
    return prefix && contains(prefix, address) ? this.#texts[candidate] : undefined;
  }

  /** The positions in the list of one family's prefixes, in the order in which they are searched. */
  orderOf(family: Family): readonly number[] {
    this.#orders[family] ??= this.#sort(family);
    return this.#orders[family];
  }

  #prefixAt(position: number): Prefix | undefined {
    this.#parsed[position] ??= parsePrefix(this.#texts[position] ?? "");
    return this.#parsed[position];
  }

  /** Blocks nest or are apart. Without the nested ones, only the last to start before an address can hold it. */
  #outermost(family: Family): number[] {
    const entries: (Prefix & { position: number })[] = [];
    this.#texts.forEach((text, position) => {
      const prefix = text.includes(":") === (family === "ipv6") && this.#prefixAt(position);
      if (prefix) entries.push({ first: prefix.first, bits: prefix.bits, position });
    });
    const kept: typeof entries = [];
    for (const entry of entries.sort((a, b) => compareAddresses(a.first, b.first) || a.bits - b.bits)) {
      const last = kept.at(-1);
      if (!last || !contains(last, entry.first)) kept.push(entry);
    }
    return kept.map(({ position }) => position);
  }
}

/** `text` is kept for a block that is unchanged, since formatting an address costs more than the rest. */
type Block = Prefix & { readonly text?: string };

/**
 * The fewest blocks that hold exactly the same addresses, in order, with IPv4 first.
 *
 * @example
 * collapse(["192.0.2.128/25", "192.0.2.0/25", "192.0.2.7/32"]); // ["192.0.2.0/24"]
 */
export function collapse(prefixes: readonly string[]): string[] {
  const blocks: Block[] = [];
  for (const text of prefixes) {
    const prefix = parsePrefix(text);
    if (prefix) blocks.push({ first: prefix.first, bits: prefix.bits, text });
  }
  blocks.sort(
    (a, b) => a.first.length - b.first.length || compareAddresses(a.first, b.first) || a.bits - b.bits,
  );

  const kept: Block[] = [];
  for (let block of blocks) {
    let last = kept.at(-1);
    if (last && contains(last, block.first)) continue;
    // Two halves make a whole, which may in turn be the second half of a larger block.
    while (last?.bits === block.bits && contains({ first: last.first, bits: last.bits - 1 }, block.first)) {
      block = { first: last.first, bits: last.bits - 1 };
      kept.pop();
      last = kept.at(-1);
    }
    kept.push(block);
  }
  return kept.map((block) => block.text ?? formatPrefix(block));
}
