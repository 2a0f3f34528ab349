import { type Address, parseAddress } from "../core/address.ts";
import { BoundedMap, remember } from "../core/collections.ts";
import type { Platform, Tasks } from "../core/platform.ts";
import type { CompiledPolicy } from "../core/policy/compile.ts";
import { MINUTE } from "../core/time.ts";
import type { Verdict } from "../core/verify/verdict.ts";
import { type RequestClaim, verify } from "../core/verify/verify.ts";
import { createResolver, DnsCache } from "./dns.ts";
import type { FeedStore } from "./feeds/store.ts";

export type Verifier = (
  claim: RequestClaim,
  address: Address | undefined,
  policy: CompiledPolicy,
  tasks: Tasks,
) => Promise<Verdict>;

/** Verifies claims from an isolate's feeds and keys, and its memory of DNS. */
export function createVerifier(feeds: FeedStore, platform: Platform): Verifier {
  const dns = new DnsCache(createResolver(platform.fetch), platform.now);
  return (claim, address, { catalogue, source }, tasks) =>
    verify(claim, address, {
      feed: (id) => {
        const feed = catalogue.feeds.get(id);
        return feed && feeds.get(feed, tasks);
      },
      recentFeed: async (id) => {
        const feed = catalogue.feeds.get(id);
        return feed && feeds.getRecent(feed, tasks);
      },
      keys: async (directory) => (await feeds.get(directory, tasks))?.keys,
      dns: (client, hosts, isOperators) => dns.check(client, hosts, isOperators, tasks),
      trustedIps: source.trustedIps,
      now: platform.now,
    });
}

type Proved = Readonly<{ verdict: Verdict; until: number }>;

const proved = new WeakMap<CompiledPolicy, BoundedMap<string, Proved>>();

/** A crawler comes again and again from one address. Not searching its feeds each time saves a twentieth of its request. */
export function recentProof(
  policy: CompiledPolicy,
  { crawler, signed }: RequestClaim,
  headers: Headers,
): Verdict | undefined {
  const known = signed
    ? undefined
    : proved.get(policy)?.get(`${crawler.id} ${headers.get("cf-connecting-ip")}`);
  return known && Date.now() < known.until ? known.verdict : undefined;
}

export function rememberProof(policy: CompiledPolicy, verdict: Verdict, headers: Headers): void {
  // With Pseudo IPv4, many IPv6 addresses share one value of the header that is the key.
  if (verdict.reason !== "feed" || verdict.evidence.signature || headers.has("cf-connecting-ipv6")) return;
  const key = `${verdict.crawler.id} ${headers.get("cf-connecting-ip")}`;
  remember(proved, policy, () => new BoundedMap(256)).set(key, { verdict, until: Date.now() + MINUTE });
}

// Behind another proxy or CDN, every crawler comes from that proxy's address and looks like an impostor.

/** Anyone can send these, so they never prove a claim. They only show that a 403 may be wrong. */
const FORWARDING_HEADERS = [
  "true-client-ip",
  "fastly-client-ip",
  "incap-client-ip",
  "x-sucuri-clientip",
  "cloudfront-viewer-address",
  "x-real-ip",
  "x-forwarded-for",
  "forwarded",
];
/** Each may cost DNS look-ups. A proxy adds to the end of a list, so the last ones count. */
const MAX_ADDRESSES = 3;
const MAX_HEADER_LENGTH = 300;
/** The hops inside a proxy's own network. */
const PRIVATE = /^(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|^f[cd][\da-f]{2}:/i;

/**
 * A second look at a claim that would be refused. If the address that its peer forwards would pass, it is deferred,
 * or on a host that is known to be behind a proxy it passes as unverified.
 */
export async function allowingForProxy(
  verdict: Verdict,
  headers: Headers,
  isProxied: boolean,
  verify: (address: Address) => Promise<Verdict>,
): Promise<Verdict> {
  const { crawler, evidence } = verdict;
  const others = await Promise.all(forwardedAddresses(headers, evidence.address).map(verify));
  const forwarded =
    others.find(({ kind }) => kind === "verified") ??
    others.find(({ kind, reason }) => kind !== "spoofed" && reason !== "trusted");
  if (!forwarded) return verdict;
  const rest = { kind: "unverified", crawler, evidence: { ...evidence, forwarded } } as const;
  return isProxied && forwarded.action === "pass"
    ? { ...rest, action: "pass", reason: "behind-proxy" }
    : { ...rest, action: "defer", reason: "forwarded" };
}

function forwardedAddresses(headers: Headers, peer: Address | undefined): Address[] {
  const byText = new Map<string, Address>();
  for (const name of FORWARDING_HEADERS) {
    const items = (headers.get(name) ?? "").slice(-MAX_HEADER_LENGTH).split(/[,;]/);
    for (const item of items.reverse()) {
      // As in `192.0.2.1:443` and `for="[2001:db8::1]:443"`.
      const text = item.replace(/^\s*for=|[\s"]/gi, "").replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, "$1$2");
      const address = PRIVATE.test(text) ? undefined : parseAddress(text);
      if (address && address.join() !== peer?.join()) byText.set(address.join(), address);
    }
  }
  return [...byText.values()].slice(0, MAX_ADDRESSES);
}
