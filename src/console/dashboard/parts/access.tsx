import type { FC } from "hono/jsx";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { ruleName } from "../../../core/policy/describe.ts";
import { formatRule } from "../../../core/robots/match.ts";
import { clip, count } from "../../../core/words.ts";
import type { Access, HostAccess } from "../../admin/site-access.ts";
import { Hidden, PostForm } from "./fields.tsx";
import { to } from "./links.ts";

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
