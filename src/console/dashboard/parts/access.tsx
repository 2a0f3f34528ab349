import type { Child, FC } from "hono/jsx";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import type { CompiledRule } from "../../../core/policy/compile.ts";
import { placesOf } from "../../../core/policy/describe.ts";
import { isForAllPaths, isForResponses, type Rule } from "../../../core/policy/policy.ts";
import { limitingClauses, reaches, shutsOut } from "../../../core/policy/precedence.ts";
import { formatRule } from "../../../core/robots/match.ts";
import { clip, count, series } from "../../../core/words.ts";
import type { Access, HostAccess } from "../../admin/served-robots.ts";
import { to } from "../document.ts";
import { PostForm } from "./buttons.tsx";
import { RuleLink, useNow, usePolicy } from "./page-context.tsx";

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
const MAX_LIMITS = 3;

/** The three buttons. One shows as pressed only if every host serves that. `query` is the search to return to. */
export const AccessChoice: FC<{
  crawler: Crawler;
  hosts: readonly HostAccess[];
  query: Readonly<Record<string, string>>;
}> = ({ crawler: { id, token }, hosts, query }) => (
  <PostForm
    action={to("/crawlers/access")}
    fields={{ ...query, crawler: id, intent: "quick" }}
    class="choice"
  >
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
export const ServedAccess: FC<{ hosts: readonly HostAccess[]; namesHosts?: true }> = ({
  hosts,
  namesHosts,
}) => {
  const causes = hosts.map(({ access, rule, line, hasExceptions }) =>
    [access, rule?.index, line?.line, hasExceptions].join(),
  );
  const isOneLine = new Set(causes).size === 1 && !namesHosts;
  const shown = hosts.slice(0, isOneLine ? 1 : MAX_HOSTS);
  return (
    <>
      {shown.map((served) => (
        <Line served={served} host={isOneLine ? served.rule?.source.host : served.host} />
      ))}
      {!isOneLine && hosts.length > MAX_HOSTS && (
        <p class="hint">and {count(hosts.length - MAX_HOSTS, "more host")}</p>
      )}
    </>
  );
};

const Line: FC<{ served: HostAccess; host?: string }> = ({ served, host }) => {
  const { access, isDisallowed, rule, line, hasExceptions } = served;
  const isOnlyCounted = access === "block" && usePolicy().compiled.isMonitoring;
  return (
    <p>
      {STATES[isOnlyCounted && isDisallowed ? "disallow" : access]}
      {host && ` on ${host}`}
      {rule && (access === "allow" ? ", since robots.txt has no room for " : " by ")}
      {rule && <RuleLink index={rule.index} />}
      {line && (
        <>
          {rule ? ", and disallowed by " : " by "}
          <a href={to("/inspect/robots", { url: served.host })}>the site's own robots.txt</a>, line{" "}
          {line.line}: <code>{clip(formatRule(line), 60)}</code>
        </>
      )}
      {hasExceptions && <span class="aside"> except for some paths</span>}
      {isOnlyCounted && <span class="aside"> · not refused in monitor mode</span>}
    </p>
  );
};

/** What robots.txt does not tell: the rules that refuse a crawler by type or header, and those that slow it. */
export const Limits: FC<{ crawler: Crawler }> = ({ crawler: { id, robotsOnly } }) => {
  const [{ compiled }, now] = [usePolicy(), useNow()];
  const lineOf = ({ index }: CompiledRule, words: string, ifMonitoring: string): Child => (
    <p>
      {words} by <RuleLink index={index} />
      {compiled.isMonitoring && <span class="aside"> · {ifMonitoring} in monitor mode</span>}
    </p>
  );
  const rules = robotsOnly ? [] : compiled.rules.filter((rule) => reaches(rule, id));
  const blocks = rules
    .filter(({ source }) => source.access === "block" && isForResponses(source))
    .filter((rule) => shutsOut(rule, id, compiled))
    .map((rule) => lineOf(rule, blockWords(rule.source), "not refused"));
  const rates = rules
    .filter(({ clauses }) => limitingClauses(clauses.slice(0, 1), id, now).length > 0)
    .map((rule) => lineOf(rule, rateWords(rule.source), "no 429"));
  const lines = [...blocks, ...rates];
  return (
    <>
      {lines.slice(0, MAX_LIMITS)}
      {lines.length > MAX_LIMITS && <p class="hint">and {count(lines.length - MAX_LIMITS, "more limit")}</p>}
    </>
  );
};

function blockWords({ header = {}, ...rule }: Rule): string {
  const sent = series(Object.entries(header).map(([name, value]) => `${name}: ${value}`));
  return `Blocked on ${series(placesOf(rule), 2)}${sent && ` where your server sends ${sent},`}`;
}

function rateWords(rule: Rule): string {
  const { perMinute = 0, until } = rule.rateLimit ?? {};
  const where = rule.host || !isForAllPaths(rule) ? ` on ${series(placesOf(rule), 2)}` : "";
  return `Slowed to ${count(perMinute, "request")} a minute${where}${until ? ` until ${until}` : ""}`;
}
