import { BoundedMap } from "../platform/bounded-map.ts";
import { remember } from "../platform/remember.ts";
import { type Crawler, canBeDisproved, type Operator } from "./crawler.ts";
import { OPERATORS } from "./operators.ts";
import { createPersonTest, type PersonTest } from "./people.ts";
import { isProductName, withSpaces } from "./product-name.ts";
import { createSieve } from "./sieve.ts";

/** What a user agent says that it is. */
export interface Claim {
  readonly crawler: Crawler;
  /** Honest clients send the same, so a failed check proves nothing. */
  readonly isShared: boolean;
}

export type ClaimReader = (userAgent: string) => Claim | undefined;

/**
 * By token in lower case, the place of its crawler in the catalogue. The first words of a longer token are
 * there too, as `null`: `kangaroo` for `kangaroo bot`, and `bigsur` for `bigsur.ai`.
 */
type TokenIndex = ReadonlyMap<string, number | null>;

const BUILT_IN_OPERATORS: ReadonlySet<Operator> = new Set(OPERATORS);
const LONGEST_REMEMBERED = 512;
const WORD = /[\w-]+/g;
const NEXT_WORD = /[. ][\w-]+/y;

/**
 * Makes a reader that finds catalogued tokens used as product names.
 *
 * @example
 * readClaim("Mozilla/5.0 (compatible; Googlebot/2.1)")?.crawler.id; // "googlebot"
 * readClaim("FreshRSS/1.11 like Googlebot"); // undefined
 */
export function createClaimReader(crawlers: readonly Crawler[]): ClaimReader {
  const mayHoldToken = createSieve(crawlers);
  let index: TokenIndex | undefined;

  const read: ClaimReader = (written) => {
    const userAgent = withSpaces(written);
    index ??= indexOf(crawlers);
    let describesPerson: PersonTest | undefined;
    let best: Claim | undefined;
    let bestRank = Number.POSITIVE_INFINITY;
    for (const { place, start, end } of tokensIn(userAgent, index)) {
      const crawler = crawlers[place];
      if (!crawler || !isProductName(userAgent, start, end, crawler.needsVersion)) continue;
      if (!BUILT_IN_OPERATORS.has(crawler.operator)) {
        describesPerson ??= createPersonTest(userAgent);
        if (describesPerson(crawler.token, start)) continue;
      }
      const isShared = isSharedClaim(crawler, userAgent);
      // Of several tokens, one that can be disproved is the claim: else adding a harmless one would be a way in.
      const rank = place + (canBeDisproved(crawler) && !isShared ? 0 : crawlers.length);
      if (rank < bestRank) [best, bestRank] = [{ crawler, isShared }, rank];
    }
    return best;
  };

  // Crawlers send few different user agents, and each of them many times.
  const recent = new BoundedMap<string, Claim | null>(256);
  return (userAgent) => {
    if (!mayHoldToken(userAgent)) return undefined;
    if (userAgent.length > LONGEST_REMEMBERED) return read(userAgent);
    return remember(recent, userAgent, () => read(userAgent) ?? null) ?? undefined;
  };
}

function indexOf(crawlers: readonly Crawler[]): TokenIndex {
  const index = new Map<string, number | null>();
  const add = (token: string, place: number | null): void => {
    index.set(token, index.get(token) ?? place);
    const lastBreak = Math.max(token.lastIndexOf(" "), token.lastIndexOf("."));
    if (lastBreak > 0) add(token.slice(0, lastBreak), null);
  };
  crawlers.forEach(({ id, aliases }, place) => {
    add(id, place);
    for (const alias of aliases ?? []) add(alias.toLowerCase(), place);
  });
  return index;
}

/** Each token that starts and ends on whole words. The time goes by the user agent, not by the number of tokens. */
function tokensIn(userAgent: string, index: TokenIndex): { place: number; start: number; end: number }[] {
  const found = [];
  for (let word = WORD.exec(userAgent); word; word = WORD.exec(userAgent)) {
    let name = word[0].toLowerCase();
    for (let place = index.get(name); place !== undefined; place = index.get(name)) {
      const end = word.index + name.length;
      if (place !== null) found.push({ place, start: word.index, end });
      NEXT_WORD.lastIndex = end;
      const next = NEXT_WORD.exec(userAgent);
      if (!next) break;
      name += next[0].toLowerCase();
    }
  }
  return found;
}

function isSharedClaim({ honestClients }: Crawler, userAgent: string): boolean {
  return typeof honestClients === "string" ? userAgent.includes(honestClients) : honestClients === true;
}
