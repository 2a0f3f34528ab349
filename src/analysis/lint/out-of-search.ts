import { grouped } from "../../core/collections.ts";
import {
  type Clause,
  type CompiledPolicy,
  type CompiledRule,
  hostCovers,
} from "../../core/policy/compile.ts";
import { tokensOf } from "../../core/policy/describe.ts";
import { nameOf } from "../../core/policy/directives.ts";
import { selectsPages } from "../../core/policy/policy.ts";
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { directivesInForce } from "../../core/policy/tag-lines.ts";
import { coversWholeSite } from "../../core/robots/overlap.ts";
import { series } from "../../core/words.ts";
import { MAIN_SEARCH } from "../main-crawlers.ts";
import { type Finding, ruleFinding, type Severity } from "./finding.ts";

const UNLISTING = ["noindex", "none", "unavailable_after"];
/** `staging.example.com` and `shop-dev.example.com`, but not `test.com`. */
const NAMED_FOR_TESTS = /(?:^|[.-])(?:staging|stage|stg|dev|test|testing|preview|qa|uat|sandbox)\d*[.-].*\./;

/** The clauses that hold for every path of a host, or with no host, of every host. */
export function siteWideClauses(policy: CompiledPolicy, host = ""): Clause[] {
  return policy.match(host, "/").filter(({ pattern }) => coversWholeSite(pattern));
}

/** A rule that takes every page of a host out of one search engine. */
export type Loss = Readonly<{
  rule: CompiledRule;
  /** One of the site's hosts, the rule's own `host`, or empty for any host. */
  host: string;
  crawlerId: string;
  /** An error for the public site, a warning for a staging host that the site lists, and a note for another host. */
  severity: Severity;
}>;

/** What a policy takes out of search: on each of the site's `hosts`, and on the other hosts that its rules name. */
export function lossesIn(policy: CompiledPolicy, hosts: readonly string[]): Loss[] {
  const clauses = clausesThatMayShutOut(policy);
  const onSite = lossesOnSite(clauses, hosts);
  const known = new Set(onSite.map(({ rule }) => rule));
  const named = new Set(clauses.flatMap(({ rule }) => rule.source.host ?? []));
  const elsewhere = [...named].flatMap((host) =>
    lossesOn(clauses, host, "note").filter(({ rule }) => rule.source.host === host && !known.has(rule)),
  );
  return [...onSite, ...elsewhere];
}

/** The clauses for every page of some host that restrict search, or lift such a restriction. */
function clausesThatMayShutOut({ clauses }: CompiledPolicy): Clause[] {
  return clauses.filter(({ pattern, rule: { source } }) => {
    const names = source.directives?.map(nameOf) ?? [];
    const mayMatter = source.access || names.some((name) => name === "all" || UNLISTING.includes(name));
    return mayMatter && !source.header && selectsPages(source) && coversWholeSite(pattern);
  });
}

/** The first of a site's hosts is its public one, whatever it is called. */
function lossesOnSite(clauses: readonly Clause[], hosts: readonly string[]): Loss[] {
  return (hosts.length ? hosts : [""]).flatMap((host, place) =>
    lossesOn(clauses, host, place > 0 && NAMED_FOR_TESTS.test(host) ? "warning" : "error"),
  );
}

function lossesOn(clauses: readonly Clause[], host: string, severity: Severity): Loss[] {
  const onHost = clauses.filter(({ rule }) => hostCovers(rule.source.host, host));
  return MAIN_SEARCH.flatMap((crawlerId) =>
    rulesThatShutOut(onHost, crawlerId).map((rule) => ({ rule, host, crawlerId, severity })),
  );
}

function rulesThatShutOut(clauses: readonly Clause[], id: string): CompiledRule[] {
  // A header's line for all crawlers holds whatever the line for one of them says.
  const unlisting = [id, "*"]
    .flatMap((reader) => directivesInForce(clauses, reader))
    .filter(({ directive }) => UNLISTING.includes(nameOf(directive)))
    .map(({ clause }) => clause);
  return [...new Set([...restrictionsInForce(clauses, "access", id), ...unlisting].map(({ rule }) => rule))];
}

/** One finding for each rule among some losses, as grave as its gravest. */
export function findingsFor(losses: readonly Loss[], { catalogue }: CompiledPolicy): Finding[] {
  return [...grouped(losses, ({ rule }) => rule)].map(([rule, own]) => {
    const severity = own.some((loss) => loss.severity === "error") ? "error" : own[0]?.severity;
    const engines = [...catalogue.crawlers.values()].filter(({ id }) =>
      own.some(({ crawlerId }) => crawlerId === id),
    );
    const hosts = series([...new Set(own.map(({ host }) => host))]);
    const named = severity === "error" ? `the whole site at ${hosts}` : hosts;
    return ruleFinding(
      "site-out-of-search",
      rule,
      `takes ${rule.source.host ? named : "the whole site"} out of search for ${tokensOf(engines)}.`,
      severity === "error"
        ? "If that is not meant, limit the rule to a path, a kind of file or a host other than the public site."
        : "Make sure that this host is not the public site.",
      { severity },
    );
  });
}

/** The rules that take the public site out of search, given its host names. It is cheap enough to ask on any page. */
export function wholeSiteLosses(policy: CompiledPolicy, hosts: readonly string[] = []): Finding[] {
  const losses = lossesOnSite(clausesThatMayShutOut(policy), hosts);
  return findingsFor(losses, policy).filter(({ severity }) => severity === "error");
}
