/** An IP address as unsigned 32-bit words, most significant first: one for IPv4, four for IPv6. */
export type Address = readonly number[];

const DOT = 46;
const COLON = 58;
const ZERO = 48;
const MAX_LENGTH = "ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255".length;

/**
 * Reads an address strictly: no zone, no brackets, no octal.
 * An IPv4-mapped address (`::ffff:1.2.3.4`) is the IPv4 address that it stands for.
 */
export function parseAddress(text: string): Address | undefined {
  const address = parseLiteral(text);
  return address && isMapped(address) ? address.slice(3) : address;
}

/** Like `parseAddress`, but an IPv4-mapped address stays IPv6. */
export function parseLiteral(text: string): Address | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const word = parseIpv4(text, 0);
  return word === undefined ? parseIpv6(text) : [word];
}

export function isMapped(address: Address): boolean {
  return address.length === 4 && address[0] === 0 && address[1] === 0 && address[2] === 0xffff;
}

function parseIpv4(text: string, start: number): number | undefined {
  let word = 0;
  let octet = -1;
  let dots = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) {
      if (octet === 0) return undefined; // A leading zero means octal to some programs and not to others.
      octet = Math.max(octet, 0) * 10 + code - ZERO;
      if (octet > 255) return undefined;
    } else if (code === DOT && octet >= 0) {
      word = (word << 8) | octet;
      octet = -1;
      dots++;
    } else {
      return undefined;
    }
  }
  return dots === 3 && octet >= 0 ? ((word << 8) | octet) >>> 0 : undefined;
}

/** Reused between calls: allocating it would be most of the cost of a look-up. */
const groups = new Uint16Array(8);

function parseIpv6(text: string): Address | undefined {
  let count = 0;
  let gap = text.startsWith("::") ? 0 : -1;
  let at = gap === 0 ? 2 : 0;
  while (at < text.length) {
    const start = at;
    let group = 0;
    for (; at < text.length; at++) {
      const digit = hexDigit(text.charCodeAt(at));
      if (digit < 0) break;
      group = (group << 4) | digit;
    }
    if (at < text.length && text.charCodeAt(at) === DOT) {
      const word = parseIpv4(text, start);
      if (word === undefined) return undefined;
      groups[count++] = word >>> 16;
      groups[count++] = word;
      break;
    }
    if (at === start || at - start > 4) return undefined;
    groups[count++] = group;
    if (at === text.length) break;
    if (text.charCodeAt(at++) !== COLON || at === text.length) return undefined;
    if (text.charCodeAt(at) === COLON) {
      if (gap >= 0) return undefined;
      gap = count;
      at++;
    }
  }
  if (gap < 0 ? count !== 8 : count > 7) return undefined;
  for (let from = count - 1; gap >= 0 && from >= gap; from--) groups[from + 8 - count] = groups[from] ?? 0;
  for (let to = gap; gap >= 0 && to < gap + 8 - count; to++) groups[to] = 0;
  return [wordAt(0), wordAt(2), wordAt(4), wordAt(6)];
}

function wordAt(group: number): number {
  return (groups[group] ?? 0) * 0x10000 + (groups[group + 1] ?? 0);
}

function hexDigit(code: number): number {
  if (code >= ZERO && code <= ZERO + 9) return code - ZERO;
  const letter = (code | 32) - 97;
  return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

/** Orders two addresses of the same family. */
export function compareAddresses(a: Address, b: Address): number {
  for (let word = 0; word < a.length; word++) {
    if (a[word] !== b[word]) return (a[word] ?? 0) < (b[word] ?? 0) ? -1 : 1;
  }
  return 0;
}

/** The canonical text of RFC 5952. */
export function formatAddress(address: Address): string {
  if (address.length === 1) return octetsOf(address).join(".");
  const full = address.flatMap((word) => [word >>> 16, word & 0xffff].map((n) => n.toString(16))).join(":");
  const runs: string[] = full.match(/\b0(?::0)+\b/g) ?? [];
  const longest = runs.reduce((best, run) => (run.length > best.length ? run : best), "");
  return longest ? full.replace(new RegExp(`(?:^|:)${longest}(?::|$)`), "::") : full;
}

/** The name under which DNS keeps an address's PTR records. */
export function reverseName(address: Address): string {
  if (address.length === 1) return `${octetsOf(address).reverse().join(".")}.in-addr.arpa`;
  const nibbles = address.flatMap((word) => [...word.toString(16).padStart(8, "0")]);
  return `${nibbles.reverse().join(".")}.ip6.arpa`;
}

function octetsOf([word = 0]: Address): number[] {
  return [word >>> 24, (word >>> 16) & 255, (word >>> 8) & 255, word & 255];
}

/**
 * The address that connected to Cloudflare. With Pseudo IPv4 on, an IPv6 client shows as a stand-in from
 * 240.0.0.0/4. Only then is `CF-Connecting-IPv6` read, since otherwise the client may have sent it.
 */
export function clientAddress(headers: Headers): Address | undefined {
  const address = parseAddress(headers.get("cf-connecting-ip") ?? "");
  const isStandIn = address?.length === 1 && (address[0] ?? 0) >>> 28 === 15;
  return isStandIn ? parseAddress(headers.get("cf-connecting-ipv6") ?? "") : address;
}
