import type { FC } from "hono/jsx";
import { siteWideClauses } from "../../../analysis/lint/out-of-search.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import { ruleName } from "../../../core/policy/describe.ts";
import { excepts, type Policy, type Rule, SWITCH_DEFINITIONS } from "../../../core/policy/policy.ts";
import { restrictionsInForce } from "../../../core/policy/precedence.ts";
import { switchesFor } from "../../../core/policy/robots-rules.ts";
import { formatRule } from "../../../core/robots/match.ts";
import { clip, count } from "../../../core/words.ts";
import { type Access, accessOnHost, type HostAccess } from "../../admin/served-robots.ts";
import { to } from "../document.ts";
import { Tabs } from "./basics.tsx";
import { Hidden, PostForm } from "./fields.tsx";

export const ACCESS_CHOICES: Readonly<Record<Access, string>> = {
  allow: "Allow",
  disallow: "Disallow",
  block: "Block",
};

const STATES: Readonly<Record<Access, string>> = {
  allow: "Allowed",
  disallow: "Disallowed",
  block: "Blocked",
};
const MAX_HOSTS = 8;

/** The three buttons. One shows as pressed only if every host serves that. `query` is the search to return to. */
export const AccessChoice: FC<{
  crawler: Crawler;
  hosts: readonly HostAccess[];
  revision: number;
  query?: Readonly<Record<string, string>>;
}> = ({ crawler: { id, token }, hosts, revision, query }) => (
  <PostForm action={to("/crawlers/access")} class="choice">
    <Hidden values={Object.entries({ ...query, crawler: id, revision, intent: "quick" })} />
    <span class="tabs">
      {Object.entries(ACCESS_CHOICES).map(([choice, words]) => (
        <button
          type="submit"
          name="access"
          value={choice}
          aria-pressed={hosts.every(({ access }) => access === choice) ? "true" : "false"}
          aria-label={`${words} ${token}`}
        >
          {words}
        </button>
      ))}
    </span>
  </PostForm>
);

/** What is served and where it comes from: in one line if the hosts agree, and otherwise in one for each. */
export const ServedAccess: FC<{
  hosts: readonly HostAccess[];
  revision: number;
  isMonitoring: boolean;
  namesHosts?: boolean;
}> = ({ hosts, namesHosts, ...props }) => {
  const causes = hosts.map(({ access, rule, line, hasExceptions }) =>
    [access, rule?.index, line?.line, hasExceptions].join(),
  );
  const isOneLine = new Set(causes).size === 1 && !namesHosts;
  const shown = hosts.slice(0, isOneLine ? 1 : MAX_HOSTS);
  return (
    <>
      {shown.map((served) => (
        <Line served={served} host={isOneLine ? served.rule?.source.host : served.host} {...props} />
      ))}
      {!isOneLine && hosts.length > MAX_HOSTS && (
        <p class="hint">and {count(hosts.length - MAX_HOSTS, "more host")}</p>
      )}
    </>
  );
};

const Line: FC<{ served: HostAccess; host?: string; revision: number; isMonitoring: boolean }> = ({
  served: { access, isDisallowed, rule, line, hasExceptions, host: robotsHost },
  host,
  revision,
  isMonitoring,
}) => {
  const isOnlyCounted = access === "block" && isMonitoring;
  return (
    <p>
      {STATES[isOnlyCounted && isDisallowed ? "disallow" : access]}
      {host && ` on ${host}`}
      {rule && (
        <>
          {access === "allow" ? ", since robots.txt has no room for " : " by "}
          <a href={to(`/rules/${rule.index + 1}`, { revision })}>{ruleName(rule)}</a>
        </>
      )}
      {line && (
        <>
          {rule ? ", and disallowed by " : " by "}
          <a href={to("/inspect/robots", { url: robotsHost })}>the site's own robots.txt</a>, line {line.line}
          : <code>{clip(formatRule(line), 60)}</code>
        </>
      )}
      {hasExceptions && <span class="aside"> except for some paths</span>}
      {isOnlyCounted && <span class="aside"> · not refused in monitor mode</span>}
    </p>
  );
};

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

const LINKS = {
  Crawlers: to("/crawlers"),
  "Unknown bots": to("/crawlers/unknown"),
  "Address feeds": to("/crawlers/feeds"),
  "Firewall lists": to("/crawlers/ranges"),
};

export const CrawlerTabs: FC<{ current: keyof typeof LINKS }> = ({ current }) => (
  <Tabs label="Crawlers" current={current} links={LINKS} />
);
