import type { Catalogue } from "./catalogue.ts";
import { isProductName } from "./claim.ts";
import { looksLikeAPerson, mayBeBot } from "./people.ts";

/** A name further into a user agent than this is not looked for. */
const MAX_READ_LENGTH = 512;
const MAX_TOKEN_LENGTH = 64;
/** With more digits than this, a name holds an address, a date or the id of one customer. */
const MAX_DIGITS = 3;

/** Words that begin with a letter, parted by single dots or spaces: `Sogou web spider`, `Mail.RU_Bot`. */
const PHRASE = /(?<![\w.-]|\w')[a-z][\w-]*(?:[. ][a-z][\w-]*)*/gi;
/** `Examplebot` and `BotName`, but not `Caboto`, `fuboTV` or `Talbots`. */
const NAMES_A_BOT = /(?:bot|(?:Bot|BOT|[Rr]obot|\bbot)s?)(?![a-z])|[Cc]rawl|CRAWL|[Ss]pider|SPIDER/;
/** A make of phone, and an app that people read with. */
const PEOPLES_OWN = /cubot|tweetbot/i;
/** What it is and not who. In robots.txt, such a name could be taken by other crawlers for their own. */
const GENERIC = /^(?:(?:an?|the|web|search|robot|bot|crawler|crawl|spider)s?[ ._-]?)+$/i;
/** A remark that holds one of these words is not a name. */
const REMARK =
  /(?:^| )(?:like|with|following|as|not|is|or|at|for|by|from|compatible|https?|www|build)(?:[ .]|$)/i;
/** Browsers' user agents have phrases that start this way, so no own crawler's token may. */
const PLATFORM =
  /^(?:(?:windows|linux|android|cros|msie|ubuntu) |(?:\w+ )?(?:mac|iphone|cpu) os|mobile safari|ipod touch)/i;
const HOST_NAME = /\.(?!bot\b)[a-z]{2,}(?: |$)/i;
/** The first comment of a phone's user agent, where its maker may have called the model `Spider 8`. */
const DEVICE = /^[^(]*\((?![^)]*compatible)[^)]*Android[^)]*/;

/**
 * The name of a bot, crawler or spider that the catalogue does not know, with no version, URL or address.
 * It is valid as the token of an own crawler, which this user agent then claims.
 *
 * @example
 * readUnknownBot("Mozilla/5.0 (compatible; AcmeBot/2.0; +https://acme.example/bot)", BUILT_IN); // "AcmeBot"
 * readUnknownBot("Mozilla/5.0 (Linux; Android 9; CUBOT X19) Chrome/120", BUILT_IN); // undefined
 */
export function readUnknownBot(userAgent: string, { readClaim, crawlers }: Catalogue): string | undefined {
  if (!mayBeBot(userAgent) || readClaim(userAgent) || looksLikeAPerson(userAgent)) return undefined;
  const start = userAgent.slice(0, MAX_READ_LENGTH);
  const endOfDevice = DEVICE.exec(start)?.[0].length ?? 0;
  for (const { 0: phrase, index } of start.matchAll(PHRASE)) {
    const isInDevice = index < endOfDevice && index > start.indexOf("(");
    if (isInDevice || !NAMES_A_BOT.test(phrase)) continue;
    const token = namesIn(phrase).find((name) => {
      const at = index + ` ${phrase} `.indexOf(` ${name} `);
      // In robots.txt a space or a dot ends a name, so `Googlebot Tester` would speak to Googlebot.
      if (crawlers.has(name.toLowerCase().replace(/[. ].*/, ""))) return false;
      return isBotName(name) && isProductName(userAgent, at, at + name.length);
    });
    if (token) return token;
  }
  return undefined;
}

/** What in a phrase may be the name, the shortest first: one word, the words up to the last `Bot`, or all of them. */
function namesIn(phrase: string): string[] {
  const words = phrase.split(" ");
  const last = words.findLastIndex((word) => NAMES_A_BOT.test(word));
  return [...words, words.slice(0, last + 1).join(" "), phrase];
}

function isBotName(name: string): boolean {
  if (name.length > MAX_TOKEN_LENGTH || name.replace(/\D/g, "").length > MAX_DIGITS) return false;
  return (
    NAMES_A_BOT.test(name) &&
    ![PEOPLES_OWN, GENERIC, REMARK, PLATFORM, HOST_NAME].some((kind) => kind.test(name))
  );
}
