import { remember } from "../collections.ts";
import { type Catalogue, extendCatalogue } from "../crawlers/catalogue.ts";
import { compilePattern, type Pattern } from "../robots/pattern.ts";
import { PatternIndex } from "../robots/pattern-index.ts";
import type { Policy, Rule } from "./policy.ts";
import { isForResponses, pathsOf, patternsOf } from "./policy.ts";

/** Crawler ids. Absent means every crawler, the ones that nobody has catalogued too. */
export type Reach = ReadonlySet<string> | undefined;

export type CompiledRule = Readonly<{
  /** Its place in the policy, from 0. */
  index: number;
  source: Rule;
  reach: Reach;
  /** For `aiTraining` and `aiAnswers`, a crawler also stands for its operator's training token. */
  trainingReach: Reach;
  clauses: readonly Clause[];
}>;

/** One pattern of one rule. A rule with a list of paths or pages acts as that many rules. */
export type Clause = Readonly<{
  /** Unique within the policy, and in the order of its rules and their paths. */
  id: number;
  rule: CompiledRule;
  pattern: Pattern;
}>;

/** How many clauses a look-up compiles on top of those that it needs, until all are. */
const CLAUSES_PER_LOOK_UP = 200;
/** The first character of a pattern that is a wildcard, or that a URL may spell in another way. */
const END_OF_PLAIN_START = /[^\w/.-]|$/;

/**
 * A policy made ready for requests. It is not validated here: a stored policy may come from another release,
 * so a crawler that is unknown reaches nobody, and a key that is unknown is passed over.
 *
 * Compiling 2,000 rules takes more CPU than one request has. So the first look-up compiles only the patterns that could
 * match, each later one a few more, and the index is built when all are done or something asks for all of them.
 * That keeps a crawler's first request at 200 rules under 7 times a forwarding Worker's.
 */
export class CompiledPolicy {
  readonly source: Policy;
  readonly catalogue: Catalogue;
  /** Most policies have none, and their requests need not look for one. */
  readonly hasRateLimits: boolean = false;
  readonly hasBlocksByResponse: boolean = false;
  readonly #sources: readonly Rule[];
  readonly #compiled: (CompiledRule | undefined)[];
  readonly #reaches = new Map<string, Pick<CompiledRule, "reach" | "trainingReach">>();
  /** By the id of its clause: each pattern, what every URL that it matches starts with, and its rule's index. */
  readonly #patterns: string[] = [];
  readonly #starts: string[] = [];
  readonly #ruleOfPattern: number[] = [];
  readonly #clauses: (Clause | undefined)[];
  /** By a rule's index, the id of its first clause. */
  readonly #firstIds: number[] = [];
  #lookUps = 0;
  #all: Pick<CompiledPolicy, "rules" | "clauses"> | undefined;
  #index: PatternIndex<Clause> | undefined;

  constructor(source: Policy) {
    this.source = source;
    this.catalogue = extendCatalogue(source.customCrawlers, source.feedUrls);
    this.#sources = source.rules ?? [];
    this.#compiled = new Array(this.#sources.length);
    for (let index = 0; index < this.#sources.length; index++) {
      const rule = this.#sources[index] as Rule;
      if (rule.rateLimit) this.hasRateLimits = true;
      if (rule.access === "block" && isForResponses(rule)) this.hasBlocksByResponse = true;
      this.#firstIds.push(this.#patterns.length);
      for (const pattern of patternsOf(rule)) {
        this.#patterns.push(pattern);
        this.#starts.push(pattern.slice(0, pattern.search(END_OF_PLAIN_START)));
        this.#ruleOfPattern.push(index);
      }
    }
    this.#clauses = new Array(this.#patterns.length);
  }

  get rules(): readonly CompiledRule[] {
    return this.#compileAll().rules;
  }

  get clauses(): readonly Clause[] {
    return this.#compileAll().clauses;
  }

  get isMonitoring(): boolean {
    return this.source.mode === "monitor";
  }

  /** The clauses that match a host name and a canonical target. */
  match(host: string, target: string): Clause[] {
    const index = this.#index ?? this.#indexFor(target);
    return index.matching(target).filter(({ rule }) => hostCovers(rule.source.host, host));
  }

  /** The clauses that could share a URL with a pattern. */
  near(pattern: Pattern): Clause[] {
    return this.#wholeIndex().near(pattern);
  }

  #wholeIndex(): PatternIndex<Clause> {
    this.#index ??= new PatternIndex(this.clauses);
    return this.#index;
  }

  /** An index that is good for one target, until the whole one is due. */
  #indexFor(target: string): PatternIndex<Clause> {
    const due = this.#lookUps++ * CLAUSES_PER_LOOK_UP;
    if (due >= this.#patterns.length) return this.#wholeIndex();
    for (let id = Math.max(0, due - CLAUSES_PER_LOOK_UP); id < due; id++) this.#clause(id);
    const near: Clause[] = [];
    this.#starts.forEach((start, id) => {
      if (target.startsWith(start)) near.push(this.#clause(id));
    });
    return new PatternIndex(near);
  }

  #clause(id: number): Clause {
    this.#clauses[id] ??= {
      id,
      rule: this.#rule(this.#ruleOfPattern[id] as number),
      pattern: compilePattern(this.#patterns[id] as string),
    };
    return this.#clauses[id];
  }

  #compileAll(): Pick<CompiledPolicy, "rules" | "clauses"> {
    if (this.#all) return this.#all;
    const rules = this.#sources.map((_, index) => this.#rule(index));
    this.#all = { rules, clauses: rules.flatMap(({ clauses }) => clauses) };
    return this.#all;
  }

  #rule(index: number): CompiledRule {
    const known = this.#compiled[index];
    if (known) return known;
    const source = this.#sources[index] as Rule;
    const { reach, trainingReach } = remember(this.#reaches, source.crawlers?.join() ?? "*", () =>
      reachOf(source.crawlers, this.catalogue),
    );
    const [first = 0, end = this.#patterns.length] = this.#firstIds.slice(index, index + 2);
    const compileClauses = (): Clause[] =>
      Array.from({ length: end - first }, (_, n) => this.#clause(first + n));
    let clauses: Clause[] | undefined;
    const rule = {
      index,
      source,
      reach,
      trainingReach,
      get clauses(): Clause[] {
        clauses ??= compileClauses();
        return clauses;
      },
    };
    this.#compiled[index] = rule;
    return rule;
  }
}

/** Whether a rule's `host` takes in a host name, or all that another rule's `host` takes in. */
export function hostCovers(wide: string | undefined, narrow: string | undefined): boolean {
  if (wide === undefined || wide === narrow) return true;
  return wide.startsWith("*.") && (narrow ?? "").endsWith(wide.slice(1));
}

function reachOf(
  names: readonly string[] | undefined,
  { crawlers }: Catalogue,
): Pick<CompiledRule, "reach" | "trainingReach"> {
  if (!names) return { reach: undefined, trainingReach: undefined };
  const reach = new Set<string>();
  const trainingReach = new Set<string>();
  for (const { id, purpose, variantOf, trainingTokens = [], operator } of crawlers.values()) {
    if (!names.includes(id) && !names.includes(purpose) && !(variantOf && names.includes(variantOf)))
      continue;
    reach.add(id);
    trainingReach.add(id);
    // A token that several operators share cannot speak for one of them.
    for (const token of trainingTokens)
      if (crawlers.get(token)?.operator === operator) trainingReach.add(token);
  }
  return { reach, trainingReach };
}

/** The clauses of a rule's `path`. Those of its exact pages come after them. */
export function pathClauses({ source, clauses }: CompiledRule): Clause[] {
  return clauses.slice(0, pathsOf(source).length);
}
