import type { FC } from "hono/jsx";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import type { CompiledPolicy } from "../../../core/policy/compile.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import type { Current } from "../../admin/revisions.ts";
import { accessOnHost, type HostAccess } from "../../admin/site-access.ts";
import { AccessChoice, ServedAccess } from "./access.tsx";
import { Checks } from "./checks.tsx";
import { crawlerPage } from "./traffic.tsx";

export const CrawlerRow: FC<{
  crawler: Crawler;
  hosts: readonly HostAccess[];
  current: Current;
  isSeen: boolean;
  query: Readonly<Record<string, string>>;
}> = ({ crawler, hosts, current: { compiled, revision }, isSeen, query }) => {
  const { id, token, operator, purpose, ignoresRobots } = crawler;
  const { isMonitoring } = compiled;
  const remarks = [
    PURPOSE_WORDS[purpose],
    operator.name,
    isSeen && "seen here",
    ignoresRobots && "may ignore robots.txt",
  ];
  return (
    <tr id={`crawler-${id}`}>
      <th scope="row">
        <a href={crawlerPage(id)}>{token}</a>
        <p class="hint">{remarks.filter(Boolean).join(" · ")}</p>
      </th>
      <td data-label="Verified by">
        <Checks crawler={crawler} />
      </td>
      <td data-label="Served now">
        <div>
          <ServedAccess hosts={hosts} revision={revision} isMonitoring={isMonitoring} />
          <ServedAccess
            hosts={otherHosts(compiled, crawler, hosts)}
            revision={revision}
            isMonitoring={isMonitoring}
            namesHosts
          />
        </div>
      </td>
      <td>
        <AccessChoice crawler={crawler} hosts={hosts} revision={revision} query={query} />
      </td>
    </tr>
  );
};

/** The hosts that only a rule names, where that rule gives the crawler other access than it has in general. */
function otherHosts(policy: CompiledPolicy, crawler: Crawler, shown: readonly HostAccess[]): HostAccess[] {
  const general = accessOnHost(policy, "", crawler).access;
  return [...new Set(policy.rules.flatMap(({ source }) => source.host ?? []))]
    .filter((name) => !shown.some(({ host, rule }) => host === name || rule?.source.host === name))
    .map((name) => accessOnHost(policy, name, crawler))
    .filter(({ access }) => access !== general);
}
