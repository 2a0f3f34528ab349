import { type Address, compareAddresses } from "./address.ts";
import { contains, type Prefix, parsePrefix } from "./prefix.ts";

interface Entry extends Prefix {
  readonly text: string;
}

/**
 * CIDR blocks, searched in logarithmic time.
 *
 * @example
 * new PrefixSet(["17.0.0.0/8"]).find(address); // "17.0.0.0/8" or undefined
 */
export class PrefixSet {
  readonly #ipv4: readonly Entry[];
  readonly #ipv6: readonly Entry[];

  /** Text that is no prefix is left out. */
  constructor(prefixes: readonly string[]) {
    const ipv4: Entry[] = [];
    const ipv6: Entry[] = [];
    for (const text of prefixes) {
      const prefix = parsePrefix(text);
      if (prefix)
        (prefix.first.length === 1 ? ipv4 : ipv6).push({ first: prefix.first, bits: prefix.bits, text });
    }
    this.#ipv4 = outermost(ipv4);
    this.#ipv6 = outermost(ipv6);
  }

  /** The widest prefix that holds the address, as it was written. */
  find(address: Address): string | undefined {
    const entries = address.length === 1 ? this.#ipv4 : this.#ipv6;
    let candidate: Entry | undefined;
    for (let low = 0, high = entries.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const entry = entries[middle] as Entry;
      if (compareAddresses(entry.first, address) > 0) {
        high = middle;
      } else {
        candidate = entry;
        low = middle + 1;
      }
    }
    return candidate && contains(candidate, address) ? candidate.text : undefined;
  }
}

/** Blocks nest or are apart. Without the nested ones, only the last to start before an address can hold it. */
function outermost(entries: Entry[]): Entry[] {
  const kept: Entry[] = [];
  for (const entry of entries.sort((a, b) => compareAddresses(a.first, b.first) || a.bits - b.bits)) {
    const last = kept.at(-1);
    if (!last || !contains(last, entry.first)) kept.push(entry);
  }
  return kept;
}
