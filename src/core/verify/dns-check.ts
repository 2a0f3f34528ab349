import { type Address, formatAddress, parseAddress, reverseName } from "../address.ts";
import { messageOf } from "../platform.ts";
import { abortingAfter, SECOND } from "../time.ts";
import { clip } from "../words.ts";

export type RecordType = "A" | "AAAA" | "PTR";

/** Resolves to a name's records: none, when DNS says that there are none. Rejects when DNS does not say. */
export type Resolver = (name: string, type: RecordType, signal: AbortSignal) => Promise<readonly string[]>;

export type DnsCheck =
  | { readonly result: "yes"; readonly name: string }
  | { readonly result: "no"; readonly names: readonly RejectedName[] }
  | { readonly result: "failed"; readonly error: string };

export type RejectedName = Readonly<{
  name: string;
  /** Where the name leads instead. Absent when it lies outside the crawler's domains, and so was not asked. */
  resolvesTo?: readonly string[];
}>;

export const DNS_TIME_LIMIT_MS = 2 * SECOND;
/** An impostor writes its own PTR records, and must not spend the request's 50 subrequests with them. */
const MAX_NAMES = 8;
const MAX_NAME_LENGTH = 253;

/** Forward-confirmed reverse DNS: some PTR name fits one of `hosts` and resolves back to the address. */
export async function checkDns(
  address: Address,
  hosts: readonly string[],
  resolve: Resolver,
): Promise<DnsCheck> {
  try {
    return await abortingAfter(DNS_TIME_LIMIT_MS, (signal) => confirm(address, hosts, resolve, signal));
  } catch (error) {
    return { result: "failed", error: clip(messageOf(error), 100) };
  }
}

async function confirm(
  address: Address,
  hosts: readonly string[],
  resolve: Resolver,
  signal: AbortSignal,
): Promise<DnsCheck> {
  const names = await resolve(reverseName(address), "PTR", signal);
  const candidates = names.filter((name) => hosts.some((host) => fits(name, host))).slice(0, MAX_NAMES);
  if (candidates.length === 0) {
    return { result: "no", names: names.slice(0, 3).map((name) => ({ name: clip(name, MAX_NAME_LENGTH) })) };
  }
  const wanted = formatAddress(address);
  const rejected: RejectedName[] = [];
  let failure: unknown;
  for (const name of candidates) {
    try {
      const records = await resolve(name, address.length === 1 ? "A" : "AAAA", signal);
      const resolvesTo = records.map(canonical);
      if (resolvesTo.includes(wanted)) return { result: "yes", name };
      rejected.push({ name, resolvesTo: resolvesTo.slice(0, 3) });
    } catch (error) {
      failure = error; // A later name may still confirm, but none can now prove a "no".
    }
  }
  if (failure) throw failure;
  return { result: "no", names: rejected };
}

function canonical(record: string): string {
  const address = parseAddress(record);
  if (!address) throw new Error("the resolver's reply was unreadable");
  return formatAddress(address);
}

function fits(name: string, host: string): boolean {
  const [start = "", end] = host.split("*");
  if (end === undefined) return name === host;
  if (name.length > MAX_NAME_LENGTH || !name.startsWith(start) || !name.endsWith(end)) return false;
  return (start ? /^[\w-]+$/ : /^[\w-]+(?:\.[\w-]+)*$/).test(name.slice(start.length, -end.length));
}
