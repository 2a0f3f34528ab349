import { remember } from "../collections.ts";
import type { CrawlerEntry, Operator } from "./crawler.ts";
import { OPERATORS } from "./operators.ts";

// An owner can give an own crawler any name, and people's user agents are full of names: the maker of the phone,
// the app that opened the link, a small browser. A built-in token is chosen with care and needs none of this.

const MAKERS =
  "acer|alcatel|amazon|apple|asus|blackberry|galaxy|google|honor|htc|huawei|infinix|kindle|lenovo|lge?|meizu|microsoft|moto|motorola|nexus|nokia|oneplus|oppo|pixel|poco|realme|redmi|samsung|sony|tecno|vivo|xiaomi|zte";
const APPS =
  "baidu|bing|discord|facebook|fban|fbav|flipboard|instagram|kakaotalk|line|linkedin|linkedinapp|messenger|micromessenger|naver|outlook|pinterest|reddit|slack|snapchat|spotify|teams|telegram|threads|tiktok|twitter|wechat|weibo|whatsapp|yahoo|yandex";
const BROWSERS =
  "avast|avg|brave|ddg|duckduckgo|ecosia|electron|miuibrowser|mqqbrowser|puffin|qqbrowser|silk|ucbrowser|vivaldi|whale|yabrowser";
const SYSTEMS = "app|browser|cfnetwork|dalvik|darwin|ios|phone|webview";
const COMMON_NAME = new RegExp(`^(?:${MAKERS}|${APPS}|${BROWSERS}|${SYSTEMS})$`, "i");

const BROWSER_OR_APP = /^(?:Mozilla|Opera)\/|Android|CFNetwork\/|AppleCoreMedia\/|^okhttp\//;
/** Apps add whatever they like to the user agent of the browser inside them. */
const IN_APP_BROWSER = /; wv\)|\bInstagram \d|\[FB|\bMobile\/\w+ (?!Safari\/)/;
/** Android's first bracket describes the device. It may hold brackets of its own, as in `moto g(60)`. */
const DEVICE = /^Mozilla\/5\.0 \((?:Linux; (?:U; )?)?Android.{0,200}?\) (?:AppleWebKit|Gecko)\//;
const NATIVE_APP = /\b(?:CFNetwork|Dalvik|Electron|okhttp)\//;
/** Internet Explorer called itself compatible. */
const CRAWLER_SIGN = /https?:|compatible(?!; MSIE)/i;
/** Cubot makes phones. */
const CRAWLER_WORD = /(?<!cu)bot|crawl|spider/i;

/** Whether phones, apps or browsers are known to put this name in their user agents. */
export function isCommonName(token: string): boolean {
  return COMMON_NAME.test(token);
}

/** Whether a user agent is a browser's or a phone app's, and gives no sign of being a crawler. */
export function looksLikeAPerson(userAgent: string): boolean {
  if (!BROWSER_OR_APP.test(userAgent) || CRAWLER_SIGN.test(userAgent)) return false;
  // An app may be called Talbots, iRobot or Spider Solitaire.
  return !CRAWLER_WORD.test(userAgent) || IN_APP_BROWSER.test(userAgent) || NATIVE_APP.test(userAgent);
}

/** Whether a token, found at `start`, is part of a person's user agent and not the name of a crawler. */
export type PersonTest = (token: string, start: number) => boolean;

/**
 * Reads the user agent once, however many tokens it holds.
 *
 * @example
 * createPersonTest("Instagram 343.0 Android (34/14; Google/google; Pixel 8)")("Google", 32); // true
 */
export function createPersonTest(userAgent: string): PersonTest {
  if (!looksLikeAPerson(userAgent)) return () => false;
  if (IN_APP_BROWSER.test(userAgent)) return (token) => !/Bot|[Cc]rawl/.test(token);
  const deviceEnd = DEVICE.exec(userAgent)?.[0].length ?? 0;
  return (token, start) => start < deviceEnd || isCommonName(token);
}

const PLATFORMS = [
  "Windows NT 10\\.0; Win64; x64",
  "Macintosh; Intel Mac OS X [\\d_.]+",
  "X11; Linux x86_64",
  "Linux; Android \\d+; K",
  "iPhone; CPU iPhone OS [\\d_]+ like Mac OS X",
];
const PRODUCTS = "AppleWebKit|Chrome|CriOS|Edg|Firefox|Gecko|OPR|Safari|SamsungBrowser|Version";
/** The user agents of current browsers, which have no room for any other name. Most people send one of these. */
const PLAIN_BROWSER = new RegExp(
  `^Mozilla/5\\.0 \\((?:${PLATFORMS.join("|")})(?:; rv:[\\d.]+)?\\)` +
    `(?: (?:(?:${PRODUCTS})/[\\d.]+|\\(KHTML, like Gecko\\)|Mobile(?:/15E148)?))+$`,
);

/** These stand for most tokens, and for every bot that nobody has catalogued. */
const BOT_WORD = /bot|crawl|spider/i;
/** Enough of a token to tell it from a browser's words, and short enough to compile quickly. */
const PREFIX = 9;
let builtInToken: RegExp | undefined;

/** Compiling the expression takes two milliseconds, which neither a common browser nor a `Googlebot` has to wait for. */
function holdsBuiltInToken(text: string): boolean {
  if (BOT_WORD.test(text)) return true;
  builtInToken ??= patternFor(
    OPERATORS.flatMap(({ crawlers }: Operator) => tokensOf(crawlers)).filter(
      (token) => !BOT_WORD.test(token),
    ),
  );
  return builtInToken.test(text);
}

/** A request's user agent is asked about twice, for a claim and for an unknown bot, and is read once. */
let lastDismissed = "";

/** False of nearly every person's user agent. True of any with a built-in token, or `bot`, `crawl` or `spider`. */
export function mayBeBot(userAgent: string): boolean {
  if (userAgent === lastDismissed) return false;
  if (!PLAIN_BROWSER.test(userAgent) && holdsBuiltInToken(userAgent)) return true;
  lastDismissed = userAgent;
  return false;
}

/** Makes a test like `mayBeBot` that is also true of any user agent with the token of one of the owner's own crawlers. */
export function createSieve(crawlers: readonly CrawlerEntry[]): (userAgent: string) => boolean {
  const ownTokens = tokensOf(crawlers).filter((token) => !BOT_WORD.test(token));
  if (ownTokens.length === 0) return mayBeBot;
  const ownBot = patternFor(ownTokens);
  return (userAgent) => mayBeBot(userAgent) || (!PLAIN_BROWSER.test(userAgent) && ownBot.test(userAgent));
}

function tokensOf(crawlers: readonly CrawlerEntry[]): string[] {
  return crawlers.flatMap(({ token, aliases = [] }) => [token, ...aliases]);
}

/** Tokens are grouped by first letter, so that few are tried at any one place. */
function patternFor(tokens: readonly string[]): RegExp {
  const byInitial = new Map<string, Set<string>>();
  for (const token of tokens) {
    const prefix = token.slice(0, PREFIX).toLowerCase().replaceAll(" ", "[ +]");
    remember(byInitial, prefix.charAt(0), () => new Set()).add(prefix.slice(1));
  }
  const groups = [...byInitial].map(([initial, rests]) => `${initial}(?:${[...rests].join("|")})`);
  return new RegExp(`\\b(?:${groups.join("|")})`, "i");
}
