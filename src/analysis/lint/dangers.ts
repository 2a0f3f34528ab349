import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { lintAddresses } from "./addresses.ts";
import { lintRateLimit, pastDropDates } from "./dates.ts";
import type { Finding } from "./finding.ts";
import { onlyNew } from "./new-findings.ts";
import { findingsFor, type Loss, lossesIn } from "./out-of-search.ts";

/**
 * What a draft would do that an owner has to confirm, and that the saved policy does not do already.
 * `hosts` are the site's host names. Nothing is fetched.
 */
export function newDangers(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  hosts: readonly string[],
  now: number,
): Finding[] {
  const keyOf = ({ host, crawlerId }: Loss): string => `${host} ${crawlerId}`;
  const known = new Set(lossesIn(saved, hosts).map(keyOf));
  // Where the site's hosts are not known, any host may be the public one.
  const losses = lossesIn(draft, hosts).filter(
    (loss) => !known.has(keyOf(loss)) && (loss.severity !== "note" || hosts.length === 0),
  );
  const others = onlyNew(saved, draft, (policy) => {
    const ofRules = policy.rules.flatMap((rule) => [
      ...pastDropDates(rule, now),
      ...lintRateLimit(rule, policy, now),
    ]);
    return [...lintAddresses(policy), ...ofRules].filter(({ severity }) => severity !== "note");
  });
  return [...findingsFor(losses, draft), ...others];
}
