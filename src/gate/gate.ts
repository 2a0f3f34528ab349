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
import type { MergedFile } from "./merged-files.ts";
import type { PolicySource } from "./policy-store.ts";
import type { RecrawlSitemap } from "./recrawl-files.ts";
import { isRecrawlSitemap, mayBeKeyFile, serveKeyFile, serveSitemap } from "./recrawl-files.ts";
import { noPolicy, refusalFor } from "./refusal.ts";
import { isConditional, keepsCopies, Revalidation } from "./revalidation.ts";
import {
  CONDITIONS,
  canBeCopied,
  isRead,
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

/** The statuses with which a site answers `CONDITIONS`. */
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
  /** What became of robots.txt or tdmrep.json, if that was asked for. */
  #file: MergedFile | undefined;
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
    const onward = (): Promise<Response> => {
      if (claim) return this.#forClaim(outcome, claim);
      return isFromCommand(userAgent)
        ? this.#forCommand(outcome, userAgent)
        : this.#forVisitor(outcome, userAgent);
    };
    if (isRecrawlSitemap(policy, location)) return this.#forRecrawlSitemap(policy, claim);
    if (!mayBeKeyFile(policy, location)) return onward();
    return serveKeyFile(location, this.#parts.policies.facts).then((keyFile) => keyFile ?? onward());
  }

  async #forRecrawlSitemap(policy: CompiledPolicy, claim: RequestClaim | undefined): Promise<Response> {
    const { verifier, recrawlSitemap } = this.#parts;
    const verdict =
      claim && (await verifier(claim, clientAddress(this.#request.headers), policy, this.#tasks));
    return serveSitemap(this.#request, verdict, recrawlSitemap);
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
    return this.#answer(visit, refusal ? { response: refusal } : await this.#fromSite(outcome, verdict));
  }

  #answer(visit: Visit, answer: Answer): Response {
    this.sent = Promise.resolve(answer.response);
    this.#parts.reporter.answered(visit, answer, this.#file);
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
    const isProxied = policies.facts.proxiedHosts?.includes(location.host) ?? false;
    return allowingForProxy(verdict, headers, isProxied, verify);
  }

  /** `early` is the site's answer, if that was asked for while the policy loaded. */
  async #forVisitor(outcome: Outcome, userAgent: string, early?: Response): Promise<Response> {
    const { reporter, log } = this.#parts;
    const bot = readUnknownBot(userAgent, outcome.policy.catalogue);
    if (bot) reporter.unknownBot(bot, this.#tasks);
    const response = early ?? (await this.#ask(this.#request, outcome));
    if (!bot) reporter.visitor(this.#request, response, outcome.policy, this.#tasks);
    return (await mark(response, outcome, log)).response;
  }

  async #forCommand(outcome: Outcome, userAgent: string): Promise<Response> {
    if (userAgent.endsWith(WANTS_NO_MARKS)) return neverStored(await this.#send(this.#request));
    const { response } = await this.#fromSite(outcome);
    if (!userAgent.endsWith(WANTS_PROOF) || !canBeCopied(response)) return response;
    const proven = neverStored(response);
    addProof(proven.headers, this.#request.headers);
    return proven;
  }

  /** The site's answer with the policy's marks. A crawler that keeps copies gets a 304 only if its copy has them. */
  async #fromSite(outcome: Outcome, verdict?: Verdict, request = this.#request): Promise<Answer> {
    const { log, policies, homePages } = this.#parts;
    if (!verdict || !keepsCopies(verdict) || !isRead(request))
      return mark(await this.#ask(request, outcome, verdict), outcome, log);
    const revalidation = new Revalidation(outcome);
    const asked = isConditional(request)
      ? await revalidation.ask(request, () => policies.changeTimes(this.#tasks), Date.now())
      : request;
    let response = await this.#ask(asked, outcome, verdict);
    if (revalidation.isOutdatedBy(response) && !this.#upstream.isAskedOnce)
      response = await this.#send(withoutHeaders(request, VALIDATORS), verdict);
    if (verdict.kind === "verified" && engineOf(verdict.crawler.id))
      homePages?.look(request, outcome.location, response, this.#tasks);
    const marked = revalidation.wouldMislead(response) ? undefined : await mark(response, outcome, log);
    return revalidation.answer(response, marked);
  }

  /** The site's answer before any marks: with the policy merged in if it is robots.txt, and whole if it takes markup. */
  #ask(request: Request, outcome: Outcome, verdict?: Verdict): Promise<Response> {
    const isMerged = isMergedFile(outcome.policy, outcome.location);
    if (!(isMerged || request.headers.has("range")) || !isRead(request)) return this.#send(request, verdict);
    const upstream: Upstream = { ...this.#upstream, next: (outgoing) => this.#send(outgoing, verdict) };
    if (!isMerged) return wholeIfMarked(request, outcome, upstream);
    return import("./merged-files.ts").then(async ({ serveMergedFile }) => {
      this.#file = await serveMergedFile(request, outcome, upstream, this.#parts.log);
      return this.#file.response;
    });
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
    const visit = { ...asked, decision };
    this.#parts.reporter.decided(visit);
    return this.#answer(visit, answer);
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
    if (needsPolicy || isFromCommand(userAgent) || mayBeOwnCrawler(request, location, userAgent)) {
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
      if (!isPartOfMarkedPage(response, outcome)) return this.#forVisitor(outcome, userAgent, response);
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
