import { remember } from "../../src/core/collections.ts";
import { restrictionsInForce } from "../../src/core/policy/precedence.ts";
import { disallowingClause, switchesFor } from "../../src/core/policy/robots-rules.ts";
import { askRobots, groupsFor } from "../../src/core/robots/match.ts";
import { coversWholeSite } from "../../src/core/robots/overlap.ts";
import { parseRobots } from "../../src/core/robots/parse.ts";
import { compilePattern, matches, ROBOTS_LIMIT } from "../../src/core/robots/pattern.ts";
import { bytesOf, merge, textOf } from "./policy.ts";

/** A file this near to the limit may have no room even for the groups that close the whole site. */
const FULL = ROBOTS_LIMIT - 10_000;

/**
 * Holds a merge to its law, for every reader and target. Gives the merge, and throws at the first breach.
 *
 * What the site's file or the policy closes must be closed. Of a policy that is too large, that holds for its rules
 * for the whole site. What both leave open must be open, unless a loss names that reader and an `Allow` that matches.
 */
export function checkMergeLaw(site, policy, ids, targets, merged = merge(site, policy)) {
  const [before, after] = [parseRobots(bytesOf(site)), parseRobots(merged.bytes)];
  const losses = merged.losses.map(({ allow, tokens }) => ({ pattern: compilePattern(allow), tokens }));
  const isFull = merged.isTooLarge && bytesOf(site).length > FULL;
  for (const target of targets) {
    const clauses = policy.match("site.example", target);
    const [isOpenBefore, isOpenAfter] = [before, after].map((file) => askerAt(file, target));
    for (const id of ids) {
      const crawler = policy.catalogue.crawlers.get(id);
      const reader = crawler ?? { id, token: id, dialect: {} };
      const token = crawler || before.groupsByToken.has(id) ? id : "*";
      const isOpenAtSite = isOpenBefore(reader);
      const isOpenInBoth = isOpenAtSite && !disallowingClause(clauses, reader);
      const isLeftOut = () =>
        merged.isTooLarge && merged.leftOut !== "extras" && (isFull || !isClosedSiteWide(clauses, reader));
      const isLost = () =>
        losses.some(({ pattern, tokens }) => tokens.includes(token) && matches(pattern, target));

      const isAllowed = isOpenAfter(reader);
      if (isAllowed === isOpenInBoth || (isAllowed ? isOpenAtSite && isLeftOut() : isLost())) continue;
      const rules = JSON.stringify(policy.source.rules).slice(0, 3000);
      throw new Error(
        `${id} at ${target} should be ${isAllowed ? "closed" : "open"} under ${rules}:\n${textOf(merged.bytes).slice(0, 3000)}`,
      );
    }
  }
  return merged;
}

/** Readers that follow the same group get the same answer, which a large file takes long to give. */
function askerAt(file, target) {
  const answers = new Map();
  return (reader) =>
    remember(answers, groupsFor(file, reader).token, () => askRobots(file, reader, target).isAllowed);
}

function isClosedSiteWide(clauses, reader) {
  return switchesFor(reader)
    .flatMap((setting) => restrictionsInForce(clauses, setting, reader.id))
    .some(({ pattern }) => coversWholeSite(pattern));
}
