import type { Address } from "../core/address.ts";
import { clientAddress } from "../core/address.ts";
import { discard } from "../core/body.ts";
import { BUILT_IN } from "../core/crawlers/catalogue.ts";
import { looksLikeAPerson } from "../core/crawlers/people.ts";
import { readUnknownBot } from "../core/crawlers/unknown-bot.ts";
import type { Outcome } from "../core/engine.ts";
import { evaluate, isMergedFile } from "../core/engine.ts";
import { engineOf } from "../core/known-url.ts";
import type { Limiter } from "../core/limiter.ts";
import { isRobotsTxt, type Location, locationOf, pathOf } from "../core/location.ts";
import { type Log, messageOf, type Tasks } from "../core/platform.ts";
import type { CompiledPolicy } from "../core/policy/compile.ts";
import { mediaTypeByName } from "../core/policy/file-type.ts";
import { addProof, isFromCommand, WANTS_PROOF } from "../core/probe.ts";
import type { Verdict } from "../core/verify/verdict.ts";
import type { RequestClaim } from "../core/verify/verify.ts";
import { claimOf } from "../core/verify/verify.ts";
import type { HomePages } from "./counting/home-pages.ts";
import type { Answer, Reporter, Visit } from "./counting/report.ts";
import { isPartOfMarkedPage, mark, wholeIfMarked } from "./mark.ts";
import type { PolicySource } from "./policy-store.ts";
import type { RecrawlSitemap } from "./recrawl-files.ts";
import { isRecrawlSitemap, mayBeKeyFile, serveKeyFile, serveSitemap } from "./recrawl-files.ts";
import { noPolicy, refusalFor } from "./refusal.ts";
import { keepsCopies, Revalidation } from "./revalidation.ts";
import {
  canBeCopied,
  overrideCaching,
  type Upstream,
  VALIDATORS,
  WANTS_NO_MARKS,
  withoutHeaders,
  withVerdict,
} from "./upstream.ts";
import type { Verifier } from "./verifier.ts";
import { allowingForProxy, recentProof, rememberProof } from "./verifier.ts";

export type GateParts = Readonly<{
  policies: PolicySource;
  verifier: Verifier;
  limiter: Limiter;
  reporter: Reporter;
  log: Log;
  recrawlSitemap?: RecrawlSitemap;
  homePages?: HomePages;
}>;

/** The headers that let the site answer with less than the whole response, and the statuses with which it does. */
const CONDITIONS = [...VALIDATORS, "if-match", "if-unmodified-since", "if-range", "range"];
const CONDITIONAL_STATUSES = [206, 304, 412, 416];

/** The request path: claim, verdict, action, origin, marks. A fault of its own lets the request through. */
export async function passThroughGate(
  request: Request,
  upstream: Upstream,
  parts: GateParts,
  tasks: Tasks,
): Promise<Response> {
  const gated = new GatedRequest(request, upstream, parts, tasks);
  try {
    return await gated.run();
  } catch (error) {
    parts.log("fault", { error: messageOf(error) });
    return neverStored(await (gated.sent ?? upstream.next(withVerdict(request, undefined))));
  }
}

/** One request on its way through. */
class GatedRequest {
  /** The site's answer, once it has been asked, so that a fault never has it asked twice. */
  sent: Promise<Response> | undefined;
  readonly #request: Request;
  readonly #upstream: Upstream;
  readonly #parts: GateParts;
  readonly #tasks: Tasks;

  constructor(request: Request, upstream: Upstream, parts: GateParts, tasks: Tasks) {
    this.#request = request;
    this.#upstream = upstream;
    this.#parts = parts;
    this.#tasks = tasks;
  }

  run(): Promise<Response> {
    const location = locationOf(this.#request.url);
    const userAgent = this.#request.headers.get("user-agent") ?? "";
    const policy = this.#parts.policies.peek(this.#tasks);
    return policy
      ? this.#underPolicy(policy, location, userAgent)
      : this.#whilePolicyLoads(location, userAgent);
  }

  #underPolicy(policy: CompiledPolicy, location: Location, userAgent: string): Promise<Response> {
    const outcome = evaluate(policy, location);
    const claim = claimOf(this.#request, policy.catalogue, userAgent);
    if (policy.source.recrawl && (mayBeKeyFile(policy, location) || isRecrawlSitemap(policy, location)))
      return this.#forRecrawlFile(outcome, claim, userAgent);
    return claim ? this.#forClaim(outcome, claim) : this.#forVisitor(outcome, userAgent);
  }

  async #forRecrawlFile(
    outcome: Outcome,
    claim: RequestClaim | undefined,
    userAgent: string,
  ): Promise<Response> {
    const { policies, verifier, recrawlSitemap } = this.#parts;
    const { policy, location } = outcome;
    if (isRecrawlSitemap(policy, location)) {
      const proof =
        claim && (await verifier(claim, clientAddress(this.#request.headers), policy, this.#tasks));
      return serveSitemap(this.#request, proof, recrawlSitemap);
    }
    const keyFile = await serveKeyFile(location, policies.facts);
    return keyFile ?? (claim ? this.#forClaim(outcome, claim) : this.#forVisitor(outcome, userAgent));
  }

  async #forClaim(outcome: Outcome, claim: RequestClaim): Promise<Response> {
    const { limiter, reporter } = this.#parts;
    const request = this.#request;
    const verdict =
      recentProof(outcome.policy, claim, request.headers) ?? (await this.#verify(outcome, claim));
    const visit = { request, outcome, decision: outcome.decide(verdict, limiter), tasks: this.#tasks };
    if (visit.decision.pendingRule) return this.#decideOnAnswer(visit);
    reporter.decided(visit);
    const refusal = refusalFor(visit.decision);
    const answer = refusal ? { response: refusal } : await this.#fromSite(outcome, verdict);
    this.sent = Promise.resolve(answer.response);
    reporter.answered(visit, answer);
    return answer.response;
  }

  async #verify({ policy, location }: Outcome, claim: RequestClaim): Promise<Verdict> {
    const { verifier, policies } = this.#parts;
    const { headers } = this.#request;
    const verify = (address: Address | undefined): Promise<Verdict> =>
      verifier(claim, address, policy, this.#tasks);
    const verdict = await verify(clientAddress(headers));
    rememberProof(policy, verdict, headers);
    if (verdict.action === "pass") return verdict;
    return allowingForProxy(
      verdict,
      headers,
      policies.facts.proxiedHosts?.includes(location.host) ?? false,
      verify,
    );
  }

  #forVisitor(outcome: Outcome, userAgent: string): Promise<Response> {
    const { policy } = outcome;
    if (isFromCommand(userAgent)) return this.#forCommand(outcome, userAgent);
    this.#countUnknownBot(policy, userAgent);
    return this.#fromSite(outcome).then(({ response }) => {
      this.#parts.reporter.visitor(this.#request, response, policy, this.#tasks);
      return response;
    });
  }

  async #forCommand(outcome: Outcome, userAgent: string): Promise<Response> {
    if (userAgent.endsWith(WANTS_NO_MARKS)) return neverStored(await this.#send(this.#request));
    const { response } = await this.#fromSite(outcome);
    if (!userAgent.endsWith(WANTS_PROOF) || !canBeCopied(response)) return response;
    const proven = neverStored(response);
    addProof(proven.headers, this.#request.headers);
    return proven;
  }

  #countUnknownBot({ catalogue }: CompiledPolicy, userAgent: string): void {
    const token = readUnknownBot(userAgent, catalogue);
    if (token) this.#parts.reporter.unknownBot(token, this.#tasks);
  }

  /** The site's answer with the policy's marks, which a 304 may go without. */
  async #fromSite(outcome: Outcome, verdict?: Verdict, request = this.#request): Promise<Answer> {
    const { log, policies } = this.#parts;
    if (!isRead(request)) return mark(await this.#send(request, verdict), outcome, log);
    const revalidation = verdict && keepsCopies(verdict) ? new Revalidation(outcome) : undefined;
    const asking = revalidation?.ask(request, () => policies.changeTimes(this.#tasks), Date.now()) ?? request;
    const asked = asking instanceof Promise ? await asking : asking;

    const { follow, isAskedOnce } = this.#upstream;
    const next: Upstream["next"] = (outgoing) => this.#send(outgoing === request ? asked : outgoing, verdict);
    const upstream: Upstream = { next, follow, isAskedOnce };
    const file = isMergedFile(outcome.policy, outcome.location)
      ? await (await import("./merged-files.ts")).serveMergedFile(request, outcome, upstream, log)
      : undefined;
    let response =
      file?.response ??
      (await (request.headers.has("range") ? wholeIfMarked(asked, outcome, upstream) : upstream.next(asked)));
    if (revalidation?.isOutdatedBy(response) && !upstream.isAskedOnce)
      response = await this.#send(withoutHeaders(request, VALIDATORS), verdict);
    if (verdict?.kind === "verified" && engineOf(verdict.crawler.id))
      this.#parts.homePages?.look(request, outcome.location, response, this.#tasks);
    const marking = revalidation?.wouldMislead(response) ? { response } : mark(response, outcome, log);
    const marked: Answer = marking instanceof Promise ? await marking : marking;
    const isOwn = marked.response !== response;
    return {
      response: revalidation?.answer(marked.response, marked.marks, isOwn) ?? marked.response,
      marks: marked.marks,
      copyDigest: response.status === 304 ? revalidation?.copyDigest : undefined,
      file,
    };
  }

  /** Under a block that goes by type or header. A 304 or a part may lack both, so the whole response decides. */
  async #decideOnAnswer(asked: Visit): Promise<Response> {
    const { request, outcome } = asked;
    const { verdict } = asked.decision;
    const { next, isAskedOnce } = this.#upstream;
    const whole = isRead(request) ? withoutHeaders(request, CONDITIONS) : undefined;
    let answer = await this.#fromSite(outcome, verdict, isAskedOnce && whole);
    // The site's own headers count, and not the marks that were added to them.
    const sent = (await this.sent) ?? answer.response;
    let decision = outcome.decideOn(sent, asked.decision);
    if (whole && !isAskedOnce && !decision.rule && CONDITIONAL_STATUSES.includes(sent.status)) {
      const response = await next(withVerdict(whole, verdict), verdict);
      decision = outcome.decideOn(response, decision);
      // An error does not show that the part may be had, so it is the answer.
      const isInDoubt = !response.ok && !outcome.policy.isMonitoring;
      discard(isInDoubt ? answer.response : response);
      if (isInDoubt) answer = { response };
    }
    const refusal = refusalFor(decision);
    if (refusal) {
      discard(answer.response);
      answer = { response: refusal };
    }
    this.sent = Promise.resolve(answer.response);
    const visit = { ...asked, decision };
    this.#parts.reporter.decided(visit);
    this.#parts.reporter.answered(visit, answer);
    return answer.response;
  }

  /** In a cold or idle isolate. A bot waits for the policy, and is sent away without it. A person is not. */
  async #whilePolicyLoads(location: Location, userAgent: string): Promise<Response> {
    const { policies, log } = this.#parts;
    const request = this.#request;
    const catalogue = policies.last?.catalogue ?? BUILT_IN;
    const claim = claimOf(request, catalogue, userAgent);
    const needsPolicy =
      claim !== undefined ||
      isRobotsTxt(location) ||
      userAgent.endsWith(WANTS_NO_MARKS) ||
      (isRead(request) && readUnknownBot(userAgent, catalogue) !== undefined);
    if (needsPolicy || mayBeOwnCrawler(request, location, userAgent)) {
      const policy = await policies.waitInFull();
      if (policy) return this.#underPolicy(policy, location, userAgent);
      if (!needsPolicy) return neverStored(await this.#send(request));
      log("refused", {
        crawler: claim?.crawler.id,
        action: "defer",
        host: location.host,
        reason: "There is no copy of the policy.",
      });
      return noPolicy(claim ? "unverified" : "visitor");
    }

    // A read can be asked for while the policy loads, since it can safely be asked for again.
    const early = isRead(request) ? this.#send(request) : undefined;
    const policy = (early ? undefined : policies.last) ?? (await policies.waitBriefly());
    if (!policy) return neverStored(await (early ?? this.#send(request)));
    const isOwnFile = [isMergedFile, isRecrawlSitemap, mayBeKeyFile].some((is) => is(policy, location));
    if (early && !claimOf(request, policy.catalogue, userAgent) && !isOwnFile) {
      const outcome = evaluate(policy, location);
      const response = await early;
      if (!isPartOfMarkedPage(response, outcome)) {
        this.#parts.reporter.visitor(request, response, policy, this.#tasks);
        return (await mark(response, outcome, log)).response;
      }
    }
    // It is a write, one of the owner's own crawlers after all, a file of crawlgate's, or a part of a page that needs markup.
    early?.then(discard).catch(() => {});
    this.sent = undefined;
    return this.#underPolicy(policy, location, userAgent);
  }

  #send(request: Request, verdict?: Verdict): Promise<Response> {
    this.sent = this.#upstream.next(withVerdict(request, verdict), verdict);
    return this.sent;
  }
}

/** An answer without its marks must not outlive the request. */
function neverStored(response: Response): Response {
  if (!canBeCopied(response)) return response;
  const copy = new Response(response.body, response);
  overrideCaching(copy.headers, "no-store");
  return copy;
}

/** Only the policy knows the owner's own crawlers. Any program may be one, unless it acts like a person's or plays media. */
function mayBeOwnCrawler(request: Request, location: Location, userAgent: string): boolean {
  const { headers } = request;
  if (!userAgent || !isRead(request) || looksLikeAPerson(userAgent)) return false;
  const isMedia = headers.has("range") || /^(?:audio|video)\//.test(mediaTypeByName(pathOf(location)) ?? "");
  return !isMedia && !headers.has("accept-language");
}

function isRead({ method }: Request): boolean {
  return method === "GET" || method === "HEAD";
}
