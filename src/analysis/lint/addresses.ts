import { BUILT_IN, type CustomCrawler } from "../../core/crawlers/catalogue.ts";
import { canBeDisproved, hasCheck } from "../../core/crawlers/crawler.ts";
import { isCommonName } from "../../core/crawlers/people.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { parsePrefix } from "../../core/prefix.ts";
import { figure } from "../../core/words.ts";
import { type Finding, finding } from "./finding.ts";

/** The most that one owner holds: Apple has 17.0.0.0/8, and the largest IPv6 allocations are near /19. */
const WIDEST = { ipv4: 8, ipv6: 16 };
/** An IPv4 range of a million addresses or more is a large provider's, and no one tool's. */
const PROVIDER_BITS = 12;
const PRIVATE = /^(?:10\.|127\.|172\.16\.|100\.64\.)/;

/** Findings about whom a policy believes: its trusted addresses, and the checks of the owner's own crawlers. */
export function* lintAddresses(policy: CompiledPolicy): Generator<Finding> {
  for (const text of policy.source.trustedIps ?? []) {
    const prefix = parsePrefix(text);
    if (isTooWide(text)) {
      yield finding(
        "trusts-everyone",
        `The trusted range ${text} is so wide that impostors will be in it.`,
        "Trust only the addresses that you know, or use monitor mode.",
      );
    } else if (prefix?.first.length === 1 && prefix.bits <= PROVIDER_BITS && !PRIVATE.test(text)) {
      yield finding(
        "trusts-many",
        `The trusted range ${text} has ${figure(2 ** (32 - prefix.bits))} addresses, and an impostor at any of them is let in.`,
        "If you meant one address, write it without the slash and the number after it.",
      );
    }
  }
  for (const own of policy.source.customCrawlers ?? []) {
    if (isCommonName(own.token) && !BUILT_IN.crawlers.has(own.token.toLowerCase())) {
      yield finding(
        "own-name-in-browsers",
        `People's phones, apps or browsers also send the name ${own.token}. So that they are not refused, a user agent that looks like theirs does not count as your own crawler.`,
        "Use the crawler's full name, exactly as it is in its user agent.",
      );
    }
    yield* replacement(own, policy);
    for (const prefix of own.ranges?.filter(isTooWide) ?? []) {
      yield finding(
        "own-range-too-wide",
        `The range ${prefix} of your own crawler ${own.token} is so wide that impostors will count as real.`,
        "List only the addresses that the crawler uses.",
      );
    }
  }
}

function isTooWide(text: string): boolean {
  const prefix = parsePrefix(text);
  return prefix !== undefined && prefix.bits < WIDEST[prefix.first.length === 1 ? "ipv4" : "ipv6"];
}

/** An own crawler takes the place of the built-in one that has its token, as a name or as an alias. */
function* replacement({ token }: CustomCrawler, { catalogue }: CompiledPolicy): Generator<Finding> {
  const id = token.toLowerCase();
  const builtIn = BUILT_IN.crawlers.get(id) ?? BUILT_IN.readClaim(`${token}/1.0`)?.crawler;
  const own = catalogue.crawlers.get(id);
  // To give a check to a crawler that has none is what own crawlers are for, unless search depends on it.
  if (!builtIn || !own || !(hasCheck(builtIn) || (builtIn.purpose === "search" && hasCheck(own)))) return;
  const effect = canBeDisproved(own)
    ? `The real ${builtIn.token} is refused as an impostor wherever your checks miss it.`
    : `Yours has no check of addresses, so anyone can pass for ${builtIn.token}.`;
  yield finding(
    "replaces-built-in",
    `Your own crawler ${token} replaces the built-in ${builtIn.token} and its checks. ${effect}`,
    `Remove it: rules can name ${builtIn.token} without it. To let a tool of your own use that name, trust the tool's address.`,
    { severity: builtIn.purpose === "search" && canBeDisproved(own) ? "error" : "warning" },
  );
}
