import { type Address, parseAddress } from "./address.ts";

/**
 * The address that connected to Cloudflare. With Pseudo IPv4 on, an IPv6 client shows as a stand-in from
 * 240.0.0.0/4. Only then is `CF-Connecting-IPv6` read, since otherwise the client may have sent it.
 */
export function clientAddress(headers: Headers): Address | undefined {
  const address = parseAddress(headers.get("cf-connecting-ip") ?? "");
  const isStandIn = address?.length === 1 && (address[0] ?? 0) >>> 28 === 15;
  return isStandIn ? parseAddress(headers.get("cf-connecting-ipv6") ?? "") : address;
}
