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

const BROWSER_OR_APP = /^(?:Mozilla|Opera)\/|Android|CFNetwork\/|AppleCoreMedia\//;
/** Apps add whatever they like to the user agent of the browser inside them. */
const IN_APP_BROWSER = /; wv\)|\bInstagram \d|\[FB|\bMobile\/\w+ (?!Safari\/)/;
/** Android's first bracket describes the device. It may hold brackets of its own, as in `moto g(60)`. */
const DEVICE = /^Mozilla\/5\.0 \((?:Linux; (?:U; )?)?Android.{0,200}?\) (?:AppleWebKit|Gecko)\//;
/** Cubot makes phones, and Internet Explorer called itself compatible. */
const CRAWLER_SIGN = /(?<!cu)bot|crawl|spider|https?:|compatible(?!; MSIE)/i;

/** Whether phones, apps or browsers are known to put this name in their user agents. */
export function isCommonName(token: string): boolean {
  return COMMON_NAME.test(token);
}

/** Whether a user agent is a browser's or a phone app's, and gives no sign of being a crawler. */
export function looksLikeAPerson(userAgent: string): boolean {
  return BROWSER_OR_APP.test(userAgent) && !CRAWLER_SIGN.test(userAgent);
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
  if (IN_APP_BROWSER.test(userAgent)) return () => true;
  const deviceEnd = DEVICE.exec(userAgent)?.[0].length ?? 0;
  return (token, start) => start < deviceEnd || isCommonName(token);
}
