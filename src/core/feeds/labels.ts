import { grouped } from "../collections.ts";
import { quote } from "../words.ts";

// A list may sort its addresses by place or service, and all are then the crawler's. It may also sort them by whether
// they count, and is then refused, since a wrong guess verifies strangers or refuses the crawler.

/** What is written beside an address, under the name of its field or column. */
export type Label = Readonly<{
  name: string;
  value: string;
}>;

/** Words that say only that addresses follow. */
const LIST_WORD =
  /\b(?:(?:ip)?v?[46]|ips?|addr(?:ess(?:es)?|s)?|prefix(?:es)?|cidrs?|ranges?|networks?|subnets?|list|by \w+)\b/g;
const STATUS_NAME = /\b(?:status|action)$|^(?:is )?(?:active|enabled|allowed|current|valid|in use)$/;
/** Where one heading or value says this, the others mean something else, whatever their words. */
const IN_USE = /^(?:(?:allow|white) ?list|allow(?:ed)?|permit|accept|active|current|enabled|new)$/;
/** StatusCake's probes are `Up` or `Down`, and are its own either way. */
const GOOD_STATUS = /^(?:true|yes|y|1|ok|200|success|live|online|up|down)$/;
/** Only a word tells `retired` from a place's name when nothing beside it says `current`. */
const OUT_OF_USE =
  /\b(?:deny|denied|disallow(?:ed)?|(?:deny|block|black) ?list|blocked|banned|drop|reject|excluded?|retired|deprecated|legacy|removed|revoked|expired|disabled|inactive)\b|^(?:block|old)$/;
const UNSET = /^(?:false|no|n|0|)$/;

/** Whether a key or a column's name says no more than "addresses", as `ips` and `ipv6_prefixes` do. */
export function namesAddresses(heading: string): boolean {
  return /\w/.test(heading) && qualifierOf(heading) === "";
}

export function namesStatus(name: string): boolean {
  return STATUS_NAME.test(wordsOf(name));
}

/** Why the addresses under these headings, which stand side by side, may not all be the crawler's. */
export function doubtAboutHeadings(headings: readonly string[]): string | undefined {
  const isMain = (heading: string): boolean => namesAddresses(heading) || IN_USE.test(qualifierOf(heading));
  const hasMain = headings.some(isMain);
  const odd = headings.find((heading) => OUT_OF_USE.test(wordsOf(heading)) || (hasMain && !isMain(heading)));
  return odd === undefined ? undefined : unclear(`some are under ${quote(odd)}`);
}

/** Why the addresses with these labels may not all be the crawler's. */
export function doubtAboutLabels(labels: readonly Label[]): string | undefined {
  for (const [name, column] of grouped(labels, (label) => label.name)) {
    const odd = oddValue(wordsOf(name), [...new Set(column.map(({ value }) => value))]);
    if (odd !== undefined) return unclear(`it says ${quote(/\D/.test(name) ? `${name}: ${odd}` : odd)}`);
  }
  return undefined;
}

function oddValue(name: string, values: readonly string[]): string | undefined {
  const first = (isOdd: (words: string) => boolean): string | undefined =>
    values.find((value) => isOdd(wordsOf(value)));
  if (OUT_OF_USE.test(name)) return first((words) => !UNSET.test(words));
  if (STATUS_NAME.test(name) || first((words) => IN_USE.test(words)))
    return first((words) => !IN_USE.test(words) && !GOOD_STATUS.test(words));
  return first((words) => OUT_OF_USE.test(words));
}

/** Continues "the reply …". */
export function unclear(reason: string): string {
  return `does not make clear which addresses are the crawler's, since ${reason}`;
}

function qualifierOf(heading: string): string {
  return wordsOf(heading).replace(LIST_WORD, "").trim();
}

/** `retiredIPs` and `Retired_IPs` are both `retired ips`. */
function wordsOf(text: string): string {
  return text
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}
