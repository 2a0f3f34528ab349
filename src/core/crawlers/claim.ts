import { BoundedMap, remember } from "../collections.ts";
import { type Crawler, canBeDisproved, type Operator } from "./crawler.ts";
import { OPERATORS } from "./operators.ts";
import { createPersonTest, createSieve, type PersonTest } from "./people.ts";

/** What a user agent says that it is. */
export type Claim = Readonly<{
  crawler: Crawler;
  /** Honest clients send the same, so a failed check proves nothing. */
  isShared: boolean;
}>;

export type ClaimReader = (userAgent: string) => Claim | undefined;

/**
 * By token in lower case, the place of its crawler in the catalogue. The first words of a longer token are
 * there too, as `null`: `kangaroo` for `kangaroo bot`, and `bigsur` for `bigsur.ai`.
 */
type TokenIndex = ReadonlyMap<string, number | null>;

const BUILT_IN_OPERATORS: ReadonlySet<Operator> = new Set(OPERATORS);
const MAX_REMEMBERED_LENGTH = 512;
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
  const mayHoldToken = createSieve(crawlers.filter(({ operator }) => !BUILT_IN_OPERATORS.has(operator)));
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
    if (userAgent.length > MAX_REMEMBERED_LENGTH) return read(userAgent);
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

/** How far to look on either side of a name. Bounded, so that reading a whole user agent stays linear. */
const CONTEXT = 24;
/** "like Googlebot" and its kin describe the client and do not name it. */
const COMPARISON = /\b(?:like|with|following|as|not)\s+$/i;
const AFTER_SEPARATOR = /(?:^|[\s(;,)'"[])$/;
const STARTS_AN_ITEM = /(?:^|[(;,'"[])\s*$/;
/** The end, punctuation, a version, the address of a page about the client, or a browser's user agent. */
const ENDS_AN_ITEM = /^(?:\s*$|\s*[;),'"(\]]|\s+v?\d|\s+(?:- )?\+?(?:https?:|www\.|Mozilla\/))/;
/** `Name (+https://…)` is the custom by which crawlers say where to read about them. */
const CONTACT = /^ \(?\+https?:/;
/** Not the `+` of `(+https://…)`, nor one that ends an app's name, as in `RTL+` and `Message+/2.4`. */
const PLUS_FOR_SPACE = /(?<!\(|\+(?=\+http))\+(?=[^/])/g;
const PLUS_BEFORE_COMMENT = /\+(?=\()/g;

/**
 * Puts back the spaces that IIS logs and old crawlers write as `+`. Where a user agent has real spaces, a `+` is
 * more likely part of a URL or of a mail address.
 *
 * @example
 * withSpaces("Baiduspider+(+http://www.baidu.com/)"); // "Baiduspider (+http://www.baidu.com/)"
 */
function withSpaces(userAgent: string): string {
  return userAgent.replace(userAgent.includes(" ") ? PLUS_BEFORE_COMMENT : PLUS_FOR_SPACE, " ");
}

/**
 * Whether the text from `start` to `end` is the name of the client, and not part of a URL or of a remark.
 * With `needsVersion`, only `Name/1.0` counts.
 */
export function isProductName(userAgent: string, start: number, end: number, needsVersion = false): boolean {
  const before = userAgent.slice(Math.max(0, start - CONTEXT), start);
  const after = userAgent.slice(end, end + CONTEXT);
  if (!AFTER_SEPARATOR.test(before) || COMPARISON.test(before)) return false;
  if (after.startsWith("/")) return true;
  if (needsVersion) return false;
  const isAddedToBrowser = after === "" && userAgent.startsWith("Mozilla/");
  if (isAddedToBrowser || after.startsWith(";") || CONTACT.test(after)) return true;
  return STARTS_AN_ITEM.test(before) && ENDS_AN_ITEM.test(after);
}
