import type { Address } from "../net/address.ts";
import { parseAddress } from "../net/address.ts";
import type { Verdict } from "../verify/verdict.ts";

// Behind another proxy or CDN, every crawler comes from that proxy's address and looks like an impostor.

/** Anyone can send these, so they never prove a claim. They only show that a 403 may be wrong. */
const FORWARDING_HEADERS = [
  "x-forwarded-for",
  "forwarded",
  "true-client-ip",
  "fastly-client-ip",
  "incap-client-ip",
  "x-sucuri-clientip",
];
/** Each may cost DNS look-ups. A proxy adds to the end of a list, so the last ones count. */
const MAX_ADDRESSES = 3;
const MAX_HEADER_LENGTH = 300;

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
      const address = parseAddress(text);
      if (address && address.join() !== peer?.join()) byText.set(address.join(), address);
    }
  }
  return [...byText.values()].slice(0, MAX_ADDRESSES);
}
