import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { robotsRulesOn } from "../../core/policy/robots-rules.ts";
import { isForWholeSite, rankOf } from "../../core/robots/merge/rule-set.ts";
import type { RobotsFile } from "../../core/robots/parse.ts";
import { type Finding, finding, SUBJECT } from "./finding.ts";

const BEGIN = /^[ \t]*#[ \t]*BEGIN Cloudflare Managed content/im;
const END = /^[ \t]*#[ \t]*END Cloudflare Managed content/im;
const FIX =
  "Turn off the managed robots.txt in Cloudflare's dashboard. To refuse AI training, use a rule here.";

/**
 * Cloudflare can put its own groups ahead of a site's file, among them `User-agent: *` with `Allow: /`. Crawlers join
 * that to the site's `*` group, where it wins the tie with `Disallow: /`.
 */
export function* lintCloudflareBlock(
  bytes: Uint8Array,
  file: RobotsFile,
  policy: CompiledPolicy,
  host: string,
): Generator<Finding> {
  const text = new TextDecoder("latin1").decode(bytes).replace(/^\xEF\xBB\xBF/, "   ");
  const [begin, end] = [text.search(BEGIN), text.search(END)];
  if (begin < 0) return;
  const rules = (file.groupsByToken.get("*") ?? []).flatMap((group) => group.rules).filter(isForWholeSite);
  const allow = rules.find(({ isAllow, start }) => isAllow && start > begin && start < end);
  if (!allow) return;
  const cancels = `Line ${allow.line}, Allow: /, is in the block that Cloudflare adds to robots.txt, and cancels`;

  const own = rules.find((rule) => !rule.isAllow && rankOf(rule) <= rankOf(allow));
  if (own) {
    const message = `${cancels} the site's Disallow: / at line ${own.line}. Crawlers may fetch the whole site.`;
    yield finding("cloudflare-managed-robots", message, FIX, { line: own.line });
  }
  const clauses = robotsRulesOn(policy, host).flatMap((rule) => rule.clauses.filter(isForWholeSite));
  const [closing] = restrictionsInForce(clauses, "access", "*");
  if (closing) {
    const message = `${cancels} the Disallow: / of ${ruleName(closing.rule).toLowerCase()} if Cloudflare adds it after crawlgate.`;
    yield finding("cloudflare-managed-robots", message, FIX, {
      line: allow.line,
      rule: closing.rule.index,
      [SUBJECT]: `policy ${allow.line}`,
    });
  }
}
