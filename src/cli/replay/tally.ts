import { formatAddress } from "../../core/address.ts";
import { increase, remember } from "../../core/collections.ts";
import { type Action, evaluate } from "../../core/engine.ts";
import { Limiter } from "../../core/limiter.ts";
import { hostNameIn, type Location, locationOf, pathOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { mediaTypeByName, type ResponseHead } from "../../core/policy/file-type.ts";
import { MINUTE } from "../../core/time.ts";
import type { Verdict } from "../../core/verify/verdict.ts";
import type { DisallowedFetches } from "./disallowed.ts";
import type { LoggedRequest } from "./formats/fields.ts";
import type { LoggedVerdict } from "./verdicts.ts";

export type CrawlerCounts = Record<Verdict["kind"], number>;

/** With the verdict on its first request. */
export type Impostor = LoggedVerdict & { requests: number };

/** What the report has to warn of. `forged` is a `forwarded` claim that was called fake. */
type Doubt = NonNullable<LoggedVerdict["doubt"]> | "forged" | "dnsFailed" | "noHost" | "noTime";

/** When this many impostors are known, the quieter half are forgotten. */
const MAX_IMPOSTORS = 20_000;
const MAX_POSSIBLE_PROXIES = 1000;

const noClaims = (): CrawlerCounts => ({ verified: 0, spoofed: 0, unverified: 0 });

/** What the claims of a log add up to. Its size does not depend on the log's. */
export class ReplayTally {
  readonly crawlers = new Map<string, CrawlerCounts>();
  /** What enforce mode would have done. */
  readonly actions: Record<Action, number> = { pass: 0, block: 0, defer: 0, throttle: 0 };
  tagged = 0;
  /** Requests by the index of the rule that would have blocked them. */
  readonly blockedByRule = new Map<number, number>();
  /** Responses by each mark that they would have had. */
  readonly marks = new Map<string, number>();
  readonly doubts: Partial<Record<Doubt, number>> = {};
  /** Senders that `--proxy` does not name, and that forwarded what may be a real crawler's address. */
  readonly possibleProxies = new Set<string>();
  readonly disallowed: DisallowedFetches | undefined;
  oldest: number | undefined;
  /** What the first claim with no usable address had in its place. */
  notAnAddress: string | undefined;
  #impostors = new Map<string, Impostor>();
  /** Absent without `--policy`. */
  readonly policy: CompiledPolicy | undefined;
  readonly #defaultHost: string;
  #now = 0;
  #limiter = new Limiter(() => this.#now);

  constructor(policy: CompiledPolicy | undefined, defaultHost: string, disallowed?: DisallowedFetches) {
    this.disallowed = disallowed;
    this.policy = policy;
    this.#defaultHost = defaultHost;
  }

  add(logged: LoggedVerdict, entry: LoggedRequest): void {
    const { verdict } = logged;
    remember(this.crawlers, verdict.crawler.id, noClaims)[verdict.kind]++;
    this.#addDoubts(logged, entry);
    if (verdict.kind === "spoofed") this.#addImpostor(logged);
    if (!this.policy && !this.disallowed) return;

    const location = this.#locationOf(entry);
    if (!location.host) this.#doubt("noHost");
    if (verdict.kind === "verified") {
      const hasPath = entry.target !== undefined && location.target.startsWith("/");
      this.disallowed?.add(verdict.crawler, hasPath ? location : undefined, entry.time);
    }
    if (!this.policy) return;

    const outcome = evaluate(this.policy, location);
    const limiter = this.#limiterAt(entry.time);
    if (!limiter) this.#doubt("noTime");
    const response = responseOf(entry, location);
    const { enforcedAction, rule } = outcome.decideOn(response, outcome.decide(verdict, limiter));
    if (rule && enforcedAction === "block") increase(this.blockedByRule, rule.index);
    this.actions[enforcedAction]++;
    if (enforcedAction !== "pass") return;

    const { lines, paywallRule: paywall } = outcome.marksOn(response);
    if (lines.length || paywall) this.tagged++;
    for (const { text } of lines) increase(this.marks, `X-Robots-Tag: ${text}`);
    if (paywall) increase(this.marks, "paywalled");
  }

  /** A possible proxy is left out, since the fake claims that it forwards are not its own. */
  topImpostors(most: number): Impostor[] {
    const mayBeProxy = ({ verdict }: Impostor): boolean =>
      !this.doubts.forged && this.possibleProxies.has(formatAddress(verdict.evidence.address ?? []));
    const accused = [...this.#impostors.values()].filter((impostor) => !mayBeProxy(impostor));
    return accused.sort((a, b) => b.requests - a.requests).slice(0, most);
  }

  #doubt(doubt: Doubt): void {
    this.doubts[doubt] = (this.doubts[doubt] ?? 0) + 1;
  }

  #addDoubts({ verdict, doubt, forwarding }: LoggedVerdict, { address, time }: LoggedRequest): void {
    if (doubt) this.#doubt(doubt);
    if (doubt === "missing") this.notAnAddress ??= address?.split(" ", 1)[0];
    if (doubt === "forwarded" && forwarding) {
      if (verdict.kind === "spoofed") this.#doubt("forged");
      if (this.possibleProxies.size < MAX_POSSIBLE_PROXIES)
        this.possibleProxies.add(formatAddress(forwarding.sender));
    }
    if (verdict.evidence.dns?.result === "failed") this.#doubt("dnsFailed");
    if (time !== undefined && time < (this.oldest ?? Number.POSITIVE_INFINITY)) this.oldest = time;
  }

  #addImpostor(logged: LoggedVerdict): void {
    if (this.#impostors.size >= MAX_IMPOSTORS) {
      const busiestFirst = [...this.#impostors].sort(([, a], [, b]) => b.requests - a.requests);
      this.#impostors = new Map(busiestFirst.slice(0, MAX_IMPOSTORS / 2));
    }
    const { crawler, evidence } = logged.verdict;
    const key = `${crawler.id} ${evidence.address?.join()}`;
    remember(this.#impostors, key, () => ({ ...logged, requests: 0 })).requests++;
  }

  /** Counts rate limits by the times in a log, as one isolate that saw every request would. */
  #limiterAt(time: number | undefined): Limiter | undefined {
    if (time === undefined) return undefined;
    // Lines are a few seconds out of order as a rule. A longer step back is the start of an older file.
    if (time < this.#now - MINUTE) this.#limiter = new Limiter(() => this.#now);
    this.#now = time;
    return this.#limiter;
  }

  #locationOf({ host = this.#defaultHost, target = "/" }: LoggedRequest): Location {
    // A request line may hold a whole URL, as one meant for a proxy does.
    if (!target.startsWith("/") && URL.canParse(target) && /^http/i.test(target))
      return locationOf(new URL(target).href);
    // The logged host may be missing or junk, so the path is read under one that is neither.
    const path = target.startsWith("/") ? locationOf(`https://log.invalid${target}`).target : target;
    return { host: hostNameIn(host), target: path };
  }
}

/** A log with no content type leaves only the URL. An error, or a URL with no telling extension, is a page. */
function responseOf({ status = 200, contentType }: LoggedRequest, location: Location): ResponseHead {
  const type = contentType ?? (status < 400 ? mediaTypeByName(pathOf(location)) : undefined) ?? "text/html";
  return { status, headers: { get: (name) => (name === "content-type" ? type : null) } };
}
