import { isSame } from "../../analysis/changes/difference.ts";
import { isOwnHost } from "../../core/location.ts";
import type { ChangeTimes } from "../../core/policy/footprint.ts";
import { changeTimesBetween, footprintOf } from "../../core/policy/footprint.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { DAY, HOUR } from "../../core/time.ts";
import type { Arrivals } from "../../gate/counting/counter.ts";
import { CLAIMED, MAX_LISTED } from "../../gate/counting/tally.ts";
import type { SiteFacts } from "../../gate/policy-store.ts";
import { Store } from "./storage.ts";

/** When real crawlers last reached a host, and how. */
type HostArrivals = Readonly<{
  directAt: number;
  forwardedAt: number;
  /** Forwarded requests since the last direct one. */
  forwarded: number;
}>;

type Learnt = Readonly<{
  times: ChangeTimes;
  /** When a crawler or the owner last came by a domain of the owner's. */
  ownHostAt: number;
  indexNowSecret?: string;
  hosts: readonly (readonly [host: string, HostArrivals])[];
}>;

/** Evidence counts for so long, so a fact that stops being true ends by itself. */
const REMEMBERED_MS = 30 * DAY;
/** Fewer forwarded requests than this are just impostors that forge a header. */
const MIN_FORWARDED = 10;
/** Times are kept to the hour, so that they cost few writes. */
const PRECISION_MS = HOUR;

/** Works out the facts that are published beside the policy, from saves and from how crawlers arrive. */
export class FactStore extends Store {
  readonly #stored = this.ledger.value<Learnt>("facts", { times: {}, ownHostAt: 0, hosts: [] });
  #learnt: Learnt | undefined;

  /** Absent while nothing has been learnt. */
  get current(): SiteFacts | undefined {
    const { times, ownHostAt, hosts, indexNowSecret } = this.#read();
    const isRecent = (at: number): boolean => this.now() - at < REMEMBERED_MS;
    const isProxied = ({ forwarded, forwardedAt, directAt }: HostArrivals): boolean =>
      forwarded >= MIN_FORWARDED && isRecent(forwardedAt) && !isRecent(directAt);
    const proxiedHosts = hosts.filter(([, arrivals]) => isProxied(arrivals)).map(([name]) => name);
    const facts = {
      ...times,
      ...(isRecent(ownHostAt) && { hasOwnHost: true as const }),
      ...(proxiedHosts.length > 0 && { proxiedHosts }),
      ...(indexNowSecret && { indexNowSecret }),
    };
    return Object.keys(facts).length > 0 ? facts : undefined;
  }

  /** When a real crawler last came directly, and the hosts on which only forwarded ones have come since. */
  get arrivals(): Readonly<{ directAt: number; forwardedHosts: readonly string[] }> {
    const { hosts } = this.#read();
    return {
      directAt: Math.max(0, ...hosts.map(([, { directAt }]) => directAt)),
      forwardedHosts: hosts.flatMap(([name, { forwarded }]) => (forwarded >= MIN_FORWARDED ? name : [])),
    };
  }

  noteSave(before: Policy, after: Policy): void {
    this.noteTimes(changeTimesBetween(footprintOf(before), footprintOf(after), this.now()));
    this.keyIndexNow(after);
  }

  keyIndexNow({ recrawl }: Policy): void {
    if (recrawl?.includes("indexnow"))
      this.#write({ indexNowSecret: this.#read().indexNowSecret ?? crypto.randomUUID() });
  }

  noteTimes({ marksChangedAt, marksRemovedAt, filesChangedAt }: ChangeTimes): void {
    const given = Object.entries({ marksChangedAt, marksRemovedAt, filesChangedAt }).filter(([, at]) => at);
    this.#write({ times: { ...this.#read().times, ...Object.fromEntries(given) } });
  }

  noteHost(host: string): void {
    if (isOwnHost(host)) this.#write({ ownHostAt: this.#thisHour() });
  }

  noteArrivals(name: string, { direct, forwarded }: Arrivals): void {
    const hosts = new Map(this.#read().hosts);
    const before = hosts.get(name) ?? { directAt: this.#lastRobotsRead(name), forwardedAt: 0, forwarded: 0 };
    const earlier = this.now() - before.forwardedAt < REMEMBERED_MS ? before.forwarded : 0;
    const after = direct
      ? { directAt: this.#thisHour(), forwardedAt: 0, forwarded: 0 }
      : { ...before, forwardedAt: this.#thisHour(), forwarded: Math.min(MIN_FORWARDED, earlier + forwarded) };
    const lastSeen = ({ directAt, forwardedAt }: HostArrivals): number => Math.max(directAt, forwardedAt);
    const latest = [...hosts.set(name, after)].sort(([, a], [, b]) => lastSeen(b) - lastSeen(a));
    this.#write({ hosts: latest.slice(0, MAX_LISTED.hosts) });
  }

  /** Stands in for the last direct request on a host that has no record here. */
  #lastRobotsRead(host: string): number {
    const reads = Object.entries(this.ledger.robots.of(host).reads);
    return Math.max(0, ...reads.map(([name, { at }]) => (name.startsWith(CLAIMED) ? 0 : at)));
  }

  #thisHour(): number {
    return this.now() - (this.now() % PRECISION_MS);
  }

  #read(): Learnt {
    this.#learnt ??= this.#stored.read();
    return this.#learnt;
  }

  #write(change: Partial<Learnt>): void {
    const learnt = { ...this.#read(), ...change };
    if (isSame(learnt, this.#read())) return;
    this.#stored.write(learnt);
    this.#learnt = learnt;
  }
}
