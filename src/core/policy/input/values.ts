import { type Address, parseAddress } from "../../address.ts";
import { BUILT_IN } from "../../crawlers/catalogue.ts";
import { PURPOSES } from "../../crawlers/crawler.ts";
import { formatPrefix, parsePrefix } from "../../prefix.ts";
import { quote } from "../../words.ts";
import { KIND_NAMES, mediaTypeByName } from "../file-type.ts";
import { LIMITS } from "../policy.ts";
import { fault, lazyFault, type Reading, unknownWord } from "./reading.ts";

// Each function here reads one kind of value as people type it. Whatever passes is safe to put in a header
// or a robots.txt line.

export function readHost(typed: string): Reading {
  const host = typed
    .trim()
    .replace(/^https?:\/\//i, "")
    .replace(/\/$/, "");
  const wildcard = host.startsWith("*.") ? "*." : "";
  const name = hostNameOf(host.slice(wildcard.length));
  if (name) return wildcard + name;
  const bare = hostNameOf(host.slice(wildcard.length).split(/[:/]/, 1)[0] ?? "");
  const suggestion = bare && wildcard + bare;
  const path = /^[^/]*(\/(?!\*?$).*)/s.exec(typed.trim().replace(/^\w+:\/\//, ""))?.[1];
  // The host alone is no suggestion here, since a rule for it would cover the whole site.
  if (suggestion && path)
    return fault(
      typed,
      `is not a host name, since it has a path. In a rule, put ${quote(suggestion)} in Host and ${quote(path)} in Sections`,
    );
  return fault(
    typed,
    "is not a host name such as example.com or *.example.com, with no port or path",
    suggestion,
  );
}

export function readDomain(typed: string): Reading {
  const name = hostNameOf(typed.trim().replace(/^\*?\./, ""));
  return name?.includes(".") ? name : fault(typed, "is not a domain such as crawl.example.com");
}

function hostNameOf(text: string): string | undefined {
  if (text.length > LIMITS.patternLength) return undefined;
  if (/[\s:/?#@\\%]/.test(text) || !URL.canParse(`https://${text}`)) return undefined;
  const name = new URL(`https://${text}`).hostname.replace(/\.$/, "");
  return name.length <= 253 && /^[\w-]+(?:\.[\w-]+)*$/.test(name) ? name : undefined;
}

export function readType(typed: string): Reading {
  const type = typed.trim().toLowerCase().replace(/\/\*$/, "");
  if ((KIND_NAMES as string[]).includes(type) || /^[\w.+-]{1,60}\/[\w.+-]{1,120}$/.test(type)) return type;
  if (/^\*?(?:\.[\w-]{1,20}){1,3}$/.test(type)) return type.replace("*", "");
  const media = mediaTypeByName(`.${type}`);
  if (!media) return unknownWord(typed.trim(), "a kind of file, a media type or an extension", KIND_NAMES);
  return fault(typed, "is an extension, which needs its dot", `.${type}`);
}

export function readPrefix(typed: string): Reading {
  const prefix = parsePrefix(typed.trim().replace(/\s?\/\s?/, "/"));
  if (prefix) return formatPrefix(prefix);
  return lazyFault(() => {
    const problem = "is not an IP address or a range such as 203.0.113.0/24";
    const suggestion = equivalentPrefixes(typed.trim()).join(", ");
    if (!suggestion) return fault(typed, problem);
    return { ...fault(typed, `${problem}. For the same addresses, write ${suggestion}`), suggestion };
  });
}

export function readFeedUrl(typed: string): Reading {
  const text = typed.trim();
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:") {
    return fault(
      text,
      "is not an https URL",
      url?.protocol === "http:" ? text.replace(/^http/i, "https") : undefined,
    );
  }
  if (url.username || url.password) return { message: "A feed's URL cannot hold a user name or password." };
  return url.href.length <= LIMITS.patternLength ? url.href : fault(text, "is too long");
}

/** Products in every browser's user agent. A crawler of such a name would have people refused as impostors. */
const BROWSER_WORDS =
  /^(?:mozilla|applewebkit|khtml|gecko|chrome|chromium|safari|firefox|version|mobile|edge?|edga|edgios|opr|opera|crios|fxios|gsa|samsungbrowser|trident|msie|compatible|windows|macintosh|linux|ubuntu|android|iphone|ipad|x11|win64|wow64|x64|x86_64|cros|build|wv|en-\w\w)$/i;

const BROWSER_PHRASES =
  /^(?:mobile safari|like gecko|(?:intel |ppc |like )?mac os|cpu (?:iphone )?os|iphone os|ipod touch|(?:windows|linux|android|cros|msie|ubuntu) )/i;
const PRODUCT_NAME = /^(?=.{2,64}$)[a-z][\w-]*(?:[. ][\w-]+)*$/i;

export function readToken(typed: string): Reading {
  const token = typed.trim();
  if (!PRODUCT_NAME.test(token)) {
    const [name = ""] = token.replace(/\s+/g, " ").split("/", 1);
    return fault(
      token,
      "is not a product name: 2 to 64 letters, digits, hyphens or underscores, with single dots or spaces between",
      PRODUCT_NAME.test(name) ? name : undefined,
    );
  }
  if (BROWSER_WORDS.test(token) || BROWSER_PHRASES.test(token))
    return fault(token, "is in people's browsers too, and they would be refused");
  const [firstWord = token] = token.split(/[. ]/, 1);
  const other = BUILT_IN.crawlers.get(firstWord.toLowerCase());
  if (other && firstWord !== token && !BUILT_IN.crawlers.has(token.toLowerCase()))
    return fault(token, `would be read as ${other.token} in robots.txt, where a space or a dot ends a name`);
  const isPurpose = (PURPOSES as readonly string[]).includes(token.toLowerCase());
  return isPurpose ? fault(token, "is the name of a purpose") : token;
}

export function readHeaderName(typed: string): Reading {
  const name = typed.trim();
  return /^[\w!#$%&'*+.^`|~-]{1,100}$/.test(name) ? name : fault(typed, "is not a header name");
}

export function readHeaderValue(typed: string): Reading {
  const value = typed.trim();
  return /^[ -~]{1,500}$/.test(value)
    ? value
    : fault(typed, "is not a header value: 1 to 500 printable ASCII characters");
}

export function readNote(typed: string): Reading {
  if (typed.length > LIMITS.noteLength)
    return fault(typed, `is longer than the limit of ${LIMITS.noteLength} characters`);
  return typed.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Reads a signer's origin or URL, also as it is copied from a request: `Signature-Agent: a="https://…"`. */
export function readSignatureAgent(typed: string): Reading {
  const text = typed.trim().replace(/^(?:signature-agent:\s*)?(?:[\w-]+=)?["“](.*)["”]$/i, "$1");
  if (/^[\w-]+(?:\.[\w-]+)+(?:\/\S*)?$/.test(text))
    return fault(text, "is not an https URL", `https://${text}`);
  const href = readFeedUrl(text);
  if (typeof href !== "string") return href;
  const { origin, pathname, search, hash } = new URL(href);
  const agent = pathname === "/" ? origin : origin + pathname;
  return search || hash
    ? fault(text, 'holds a "?" or "#", which is no part of a signer\'s name', agent)
    : agent;
}

/** The URL of an owner's terms. What passes is ASCII with no spaces, and so safe in a header or a robots.txt line. */
export function readTermsUrl(typed: string): Reading {
  const text = typed.trim();
  if (!/^https?:\/\/[^\r\n\t]+$/i.test(text) || !URL.canParse(text)) {
    const suggestion = /^[\w-]+(?:\.[\w-]+)+\/\S*$/.test(text) ? `https://${text}` : undefined;
    return fault(text, "is not a whole URL such as https://example.com/terms", suggestion);
  }
  const { href, username, password } = new URL(text);
  if (username || password)
    return { message: "This URL is published, so it cannot hold a user name or password." };
  return href.length <= LIMITS.patternLength ? href : fault(text, "is too long");
}

const MAX_LENGTH = 100;
const WITH_WILDCARDS = /^((?:\d+\.){1,3})[*x](?:\.[*x]){0,2}$/i;
const BY_ITS_ENDS = /^([\da-f.:]+)\s*(?:[-–—]|\sto\s)\s*([\da-f.:]+)$/i;

/**
 * The prefixes that hold exactly the addresses of a range that is written in another way, or none.
 *
 * @example
 * equivalentPrefixes("192.168.1.*"); // ["192.168.1.0/24"]
 * equivalentPrefixes("10.0.0.1 - 3"); // ["10.0.0.1/32", "10.0.0.2/31"]
 */
function equivalentPrefixes(text: string): string[] {
  if (text.length > MAX_LENGTH) return [];
  const octets = WITH_WILDCARDS.exec(text)?.[1]?.split(".").slice(0, -1);
  if (octets && text.split(".").length <= 4) {
    const prefix = parsePrefix(`${[...octets, 0, 0, 0].slice(0, 4).join(".")}/${8 * octets.length}`);
    return prefix ? [formatPrefix(prefix)] : [];
  }
  const [, from = "", to = ""] = BY_ITS_ENDS.exec(text) ?? [];
  const first = parseAddress(from);
  const last = parseAddress(/^\d+$/.test(to) ? from.replace(/(?<=\.)\d+$|^[^.]*$/, to) : to);
  return first && last && first.length === last.length ? prefixesBetween(first, last) : [];
}

function prefixesBetween(from: Address, to: Address): string[] {
  const prefixes: string[] = [];
  const end = numberOf(to) + 1n;
  for (let at = numberOf(from); at < end; ) {
    let [size, bits] = [1n, 32 * from.length];
    while (at % (2n * size) === 0n && at + 2n * size <= end) [size, bits] = [2n * size, bits - 1];
    const first = from.map((_, word) =>
      Number(BigInt.asUintN(32, at >> BigInt(32 * (from.length - 1 - word)))),
    );
    prefixes.push(formatPrefix({ first, bits }));
    at += size;
  }
  return prefixes;
}

function numberOf(address: Address): bigint {
  return address.reduce((number, word) => (number << 32n) + BigInt(word), 0n);
}
