import { siteWideClauses } from "../../../analysis/lint/out-of-search.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import type { Policy, Rule } from "../../../core/policy/policy.ts";
import { excepts, SWITCH_DEFINITIONS } from "../../../core/policy/policy.ts";
import { restrictionsInForce } from "../../../core/policy/precedence.ts";
import { switchesFor } from "../../../core/policy/robots-rules.ts";
import { type Access, accessOnHost } from "../../admin/site-access.ts";

/**
 * The policy with one crawler's access to the whole site changed, by as few rules as that takes. The rules that
 * these buttons make are replaced. Any other rule is left alone, and may keep the crawler as it was.
 */
export function withAccess(policy: Policy, crawler: Crawler, access: Access): Policy {
  const before = policy.rules ?? [];
  const isReplaced = (rule: Rule): boolean => setsOnlyAccessOf(crawler, rule);
  const rules = before.flatMap((rule) => {
    if (!isReplaced(rule)) return [rule];
    const crawlers = rule.crawlers?.filter((id) => id !== crawler.id) ?? [];
    return crawlers.length ? [{ ...rule, crawlers }] : [];
  });
  const rest = new CompiledPolicy({ ...policy, rules });
  const place = before.findIndex((rule) => isReplaced(rule) && rule.crawlers?.length === 1);
  const note = before[place]?.note;
  if (accessOnHost(rest, "", crawler).access === access && (access === "allow" || !note)) return rest.source;

  const closedBy = switchesFor(crawler).filter(
    (setting) => restrictionsInForce(siteWideClauses(rest), setting, crawler.id).length > 0,
  );
  const exceptions = closedBy.map((setting) => [setting, SWITCH_DEFINITIONS[setting].exception]);
  const rule: Rule = {
    ...(note && { note }),
    crawlers: [crawler.id],
    ...(access === "allow" ? Object.fromEntries(exceptions) : { access }),
  };
  return { ...policy, rules: rules.toSpliced(place < 0 ? rules.length : place, 0, rule) };
}

/** Whether a rule names the crawler, and does nothing but open or close the whole site to it. */
function setsOnlyAccessOf(crawler: Crawler, rule: Rule): boolean {
  const { crawlers, note: _, path = "/", access: __, ...settings } = rule;
  const exceptions: string[] = switchesFor(crawler).filter((setting) => excepts(rule, setting));
  return (
    path === "/" &&
    crawlers?.includes(crawler.id) === true &&
    Object.keys(settings).every((key) => exceptions.includes(key))
  );
}
