import { formatAddress } from "../../core/address.ts";
import { readAtMost } from "../../core/body.ts";
import { canBeDisproved, hasCheck } from "../../core/crawlers/crawler.ts";
import type { Decision, Outcome } from "../../core/engine.ts";
import { isMergedFile } from "../../core/engine.ts";
import type { SiteAnswer } from "../../core/known-url.ts";
import { fetchesForAPerson, MAX_KNOWN_TARGET_LENGTH, marksText } from "../../core/known-url.ts";
import { isRobotsTxt, type Location, pathOf, pathStartOf } from "../../core/location.ts";
import type { Platform, Tasks } from "../../core/platform.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { isRedirect, mediaTypeOf } from "../../core/policy/file-type.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { headersSent } from "../../core/policy/marks.ts";
import { exampleOf, matches, ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { reasonFor } from "../../core/verify/explain.ts";
import { clip } from "../../core/words.ts";
import type { MergedFile } from "../merged-files.ts";
import { isRead } from "../upstream.ts";
import type { Counter } from "./counter.ts";
import { referrerOf } from "./referrals.ts";
import { statusClassOf } from "./tally.ts";

/** A request that claimed a crawler, once it has been decided. People's requests never become one. */
export type Visit = Readonly<{
  request: Request;
  outcome: Outcome;
  decision: Decision;
  tasks: Tasks;
}>;

/** What a request was answered with. */
export type Answer = Readonly<{
  response: Response;
  /** Absent from crawlgate's own refusal, and from a 304 that would misstate them. */
  marks?: Marks;
  /** With a 304: the digest of the marks on the copy that the crawler keeps. */
  copyDigest?: string;
}>;

/** Where there is a ledger: the counter, and the policy's revision in this isolate. */
export type Counting = Readonly<{
  counter: Counter;
  revision: () => number;
}>;

const MAX_LENGTH = { path: 500, userAgent: 1000, network: 200 };

/** Logs each refusal, and counts for the ledger if there is one. The query stays out of logs and Activity. */
export class Reporter {
  readonly #platform: Platform;
  readonly #counting: Counting | undefined;

  constructor(platform: Platform, counting?: Counting) {
    this.#platform = platform;
    this.#counting = counting;
  }

  decided(visit: Visit): void {
    const { verdict, action, enforcedAction } = visit.decision;
    const { host } = visit.outcome.location;
    const counter = this.#counting?.counter;
    const counts = counter?.countsOf(verdict.crawler.id, host, visit.tasks);
    if (counts) {
      counts[verdict.kind]++;
      if (verdict.reason === "trusted") counts.trusted++;
      if (action === "throttle") counts.throttled++;
      else if (enforcedAction !== "pass") counts[action === "pass" ? "wouldRefuse" : "refused"]++;
    }
    const isDirect = verdict.reason === "feed" || verdict.reason === "dns";
    if (isDirect || verdict.evidence.forwarded?.kind === "verified")
      counter?.addArrival(host, isDirect ? "direct" : "forwarded");
    if (verdict.kind !== "verified" || enforcedAction !== "pass") this.#describe(visit);
  }

  answered(visit: Visit, { response, marks, copyDigest }: Answer, file?: MergedFile): void {
    const { request, outcome, decision, tasks } = visit;
    const { crawler, kind, reason } = decision.verdict;
    const counter = this.#counting?.counter;
    const mayBeItsOwn = reason !== "shared" && reason !== "trusted";
    const isOnlyClaimed = (kind === "unverified" && !canBeDisproved(crawler) && mayBeItsOwn) || undefined;
    const hasStatuses = kind === "verified" || !hasCheck(crawler);
    if (!counter || !(hasStatuses || isOnlyClaimed)) return;
    const { host, target } = outcome.location;
    const { status } = response;
    const statusClass = statusClassOf(status);
    if (statusClass && hasStatuses) counter.countsOf(crawler.id, host, tasks).statuses[statusClass]++;
    if ((kind !== "verified" && !isOnlyClaimed) || target.length > MAX_KNOWN_TARGET_LENGTH) return;
    if (isRobotsTxt(outcome.location)) tasks.waitUntil(this.#noteRobotsRead(visit, { ...file, response }));
    if (isMergedFile(outcome.policy, outcome.location)) return;
    const { url } = request;
    const answer = marks && isRead(request) ? answerOf(response, marks, outcome) : undefined;
    const origin = url.slice(0, pathStartOf(url));
    const at = this.#platform.now();
    const fetch = {
      crawler: crawler.id,
      at,
      origin,
      host,
      target,
      status,
      answer,
      copyDigest,
      isOnlyClaimed,
    };
    counter.addFetch(fetch, tasks);
  }

  /** Of a request that claims no crawler, only the company that sent it is counted. */
  visitor(request: Request, response: Response, { source }: CompiledPolicy, tasks: Tasks): void {
    // The request that follows a redirect has the same Referer.
    const company = source.referrals && !isRedirect(response.status) && referrerOf(request);
    if (company) this.#counting?.counter.addVisit(company, tasks);
  }

  unknownBot(token: string, tasks: Tasks): void {
    this.#counting?.counter.addUnknownBot(token, tasks);
  }

  #describe({ request, outcome: { location }, decision }: Visit): void {
    const { verdict, action, enforcedAction } = decision;
    const { address } = verdict.evidence;
    // What a person's agent asks for may be a secret link, and a name that honest clients share comes from their phones.
    const isFromAPerson = verdict.reason === "shared";
    const isForAPerson = isFromAPerson || (fetchesForAPerson(verdict.crawler) && verdict.kind !== "spoofed");
    const details = {
      crawler: verdict.crawler.id,
      verdict: verdict.kind,
      action,
      enforcedAction,
      host: location.host,
      path: isForAPerson ? "" : clip(pathOf(location), MAX_LENGTH.path),
      reason: reasonFor(decision),
      address: address && !isFromAPerson ? formatAddress(address) : undefined,
      userAgent: clipAround(request.headers.get("user-agent") ?? "", verdict.crawler.id),
    };
    if (enforcedAction !== "pass")
      this.#platform.log(action === "pass" ? "would-refuse" : "refused", details);
    this.#counting?.counter.addActivity({
      ...details,
      at: this.#platform.now(),
      network: isFromAPerson ? undefined : networkOf(request),
      similarTarget: similarTarget(decision, location, details.path),
    });
  }

  /** As crawlers read the answer (RFC 9309, 2.3.1): a 4xx is an empty file, and a 429 or a 5xx is no answer. */
  async #noteRobotsRead(
    { request, outcome, decision, tasks }: Visit,
    { response, bytes, own, unmerged }: MergedFile,
  ): Promise<void> {
    const { status } = response;
    const isEmpty = status >= 400 && status < 500 && status !== 429;
    if (!this.#counting || request.method !== "GET") return;
    const { counter, revision } = this.#counting;
    const read = {
      crawler: decision.verdict.crawler.id,
      isOnlyClaimed: decision.verdict.kind !== "verified",
      at: this.#platform.now(),
      host: outcome.location.host,
      revision: revision(),
    };
    if (unmerged) return counter.addFetch({ ...read, unmerged }, tasks);
    if (status >= 400 && !isEmpty) return counter.addFetch({ ...read, hasFailed: true }, tasks);
    if (status !== 200 && status !== 304 && !isEmpty) return;
    try {
      const body =
        status === 200 ? (bytes ?? (await readAtMost(response.clone(), ROBOTS_LIMIT)).bytes) : undefined;
      counter.addFetch({ ...read, file: isEmpty ? new Uint8Array() : body, own }, tasks);
    } catch {
      // The body broke off, so the crawler has not read the file either.
      counter.addFetch({ ...read, hasFailed: true }, tasks);
    }
  }
}

function answerOf(response: Response, marks: Marks, outcome: Outcome): SiteAnswer {
  const mediaType = mediaTypeOf(response, outcome.location.target);
  const sent = outcome.clauses.flatMap(({ rule }) =>
    rule.source.header ? headersSent(rule.source.header, response) : [],
  );
  const headers = sent.length
    ? Object.fromEntries(sent.map(([name, value]) => [name.toLowerCase(), value]))
    : undefined;
  const isUnfit =
    marks.paywallRule && !marks.hasMarkup && response.status === 200 && mediaType === "text/html";
  return { mediaType, marks: marksText(marks), headers, refusesMarkup: isUnfit ? true : undefined };
}

/** A very long user agent is cut in the middle, so that it still makes its claim. */
function clipAround(userAgent: string, token: string): string {
  if (userAgent.length <= MAX_LENGTH.userAgent) return userAgent;
  const half = MAX_LENGTH.userAgent / 2;
  const at = userAgent.toLowerCase().lastIndexOf(token);
  const from = Math.max(half, at - half / 2);
  return at < half
    ? clip(userAgent, MAX_LENGTH.userAgent)
    : `${userAgent.slice(0, half)} … ${userAgent.slice(from, from + half)}`;
}

function similarTarget({ rule }: Decision, { target }: Location, keptPath: string): string | undefined {
  if (!rule || rule.clauses.some(({ pattern }) => matches(pattern, keptPath))) return undefined;
  const clause = rule.clauses.find(({ pattern }) => matches(pattern, target));
  return clause && exampleOf(clause.pattern);
}

function networkOf({ cf }: Request): string | undefined {
  return cf?.asn ? clip(`AS${cf.asn} ${cf.asOrganization ?? ""}`.trim(), MAX_LENGTH.network) : undefined;
}
