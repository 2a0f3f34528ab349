import { type Address, formatAddress, parseAddress } from "../../core/address.ts";
import { PrefixSet } from "../../core/prefix.ts";
import type { LoggedRequest } from "./formats/fields.ts";

/** A server behind Cloudflare logs one of these, unless it is set up to restore the client's address. */
const CLOUDFLARE_PREFIXES = [
  "103.21.244.0/22",
  "103.22.200.0/22",
  "103.31.4.0/22",
  "104.16.0.0/13",
  "104.24.0.0/14",
  "108.162.192.0/18",
  "131.0.72.0/22",
  "141.101.64.0/18",
  "162.158.0.0/15",
  "172.64.0.0/13",
  "173.245.48.0/20",
  "188.114.96.0/20",
  "190.93.240.0/20",
  "197.234.240.0/22",
  "198.41.128.0/17",
  "2400:cb00::/32",
  "2405:8100::/32",
  "2405:b500::/32",
  "2606:4700::/32",
  "2803:f800::/32",
  "2a06:98c0::/29",
  "2c0f:f248::/32",
];

/** Addresses that are not on the internet, and so are often those of a site's own load balancer. */
const PRIVATE_PREFIXES = [
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "::1",
  "fc00::/7",
];

export const CLOUDFLARE = new PrefixSet(CLOUDFLARE_PREFIXES);
export const PRIVATE = new PrefixSet(PRIVATE_PREFIXES);

/** The words that `--proxy` takes in place of a range. */
export const NAMED_PROXIES = new Map([
  ["cloudflare", CLOUDFLARE_PREFIXES],
  ["private", PRIVATE_PREFIXES],
]);

/** A client can send a list of any length, but only its end was written by proxies. */
const MAX_HOPS = 8;

export type Client = Readonly<{
  address: Address | undefined;
  /** The address is the last that the line has, and is itself one of the site's proxies. */
  isProxy: boolean;
  /** Public addresses that the line says were forwarded, but not by one of the site's proxies. */
  untrusted: readonly Address[];
}>;

/**
 * Who made a request. Each proxy adds its own client to the end of the forwarded list, so the list is read backwards
 * for as long as `proxies` holds the sender. Anyone could have written what comes before that.
 */
export function clientOf({ address = "", forwarded = [] }: LoggedRequest, proxies?: PrefixSet): Client {
  const logged = addressesIn(address);
  const peer = logged.at(-1);
  // A list in place of the address, a Unix socket or a blank: the request came through a proxy that is not logged.
  const hasUnloggedProxy = logged.length > 1 || /^(?:unix:|-?)$/.test(address);
  if (hasUnloggedProxy ? !proxies : !peer) return { address: undefined, isProxy: false, untrusted: [] };

  const isNews = (hop: Address | undefined): hop is Address =>
    hop !== undefined && !PRIVATE.find(hop) && !(peer && formatAddress(hop) === formatAddress(peer));
  const passedOn = forwarded.map(addressesIn).find((list) => list.some(isNews)) ?? [];
  const hops = logged.length > 1 ? logged : [...passedOn, ...(peer ? [peer] : [])];
  const isProxy = (hop: Address | undefined): boolean => Boolean(hop && proxies?.find(hop));
  let client = hops.pop();
  while (isProxy(client) && hops.length > 0) client = hops.pop();
  return { address: client, isProxy: isProxy(client), untrusted: hops.filter(isNews) };
}

/** The addresses of `a, b:80` or of `for=a;proto=https, for="[b]"`, with `undefined` for an item that is none. */
export function addressesIn(list: string): (Address | undefined)[] {
  const single = parseAddress(list);
  if (single) return [single];
  return list
    .split(",")
    .slice(-MAX_HOPS)
    .map((item) => {
      const text = (/\bfor="?([^";]*)/i.exec(item)?.[1] ?? item).trim();
      return parseAddress(text) ?? parseAddress(text.replace(/^\[|\]?(?::\d+)?$/g, ""));
    });
}
