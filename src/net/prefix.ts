import { type Address, formatAddress, isMapped, parseLiteral } from "./address.ts";

/** A CIDR block. `first` has no bits set past the prefix. */
export interface Prefix {
  readonly first: Address;
  readonly bits: number;
}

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
