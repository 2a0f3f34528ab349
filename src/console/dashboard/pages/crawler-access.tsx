import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { isSame } from "../../../analysis/changes/difference.ts";
import { siteWideClauses } from "../../../analysis/lint/out-of-search.ts";
import type { SiteRobots } from "../../../analysis/site-robots.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { excepts, type Policy, type Rule, SWITCH_DEFINITIONS } from "../../../core/policy/policy.ts";
import { restrictionsInForce } from "../../../core/policy/precedence.ts";
import { switchesFor } from "../../../core/policy/robots-rules.ts";
import { quote } from "../../../core/words.ts";
import { Problem } from "../../admin/admin.ts";
import { type Current, currentPolicy } from "../../admin/revisions.ts";
import {
  type Access,
  accessOnHost,
  accessOnSites,
  type HostAccess,
  refusalOnLines,
} from "../../admin/served-robots.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { crawlerNamed, crawlerReport } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { ACCESS_CHOICES, ServedAccess } from "../parts/access.tsx";
import { Notice } from "../parts/basics.tsx";
import { LinkButton } from "../parts/buttons.tsx";
import { page } from "../parts/layout.tsx";

/** One press of Allow, Disallow or Block. */
type Press = Readonly<{ crawler: Crawler; access: Access; sites: readonly SiteRobots[] }>;

export const crawlerAccessRoutes = new Hono<AdminEnv>()
  .on("GET", ["/", "/lines"], (c) => c.redirect(to("/crawlers")))
  .post("/lines", async (c) => {
    const values = await valuesOf(c);
    const crawler = crawlerNamed(currentPolicy(c.env).compiled, values.get("crawler") ?? "");
    const report = await crawlerReport(c.env, crawler, values.get("period") ?? undefined);
    return runEdit(c, values, {
      title: `Refuse ${crawler.token} where it disobeys?`,
      doneAt: "/rules",
      draft({ policy, compiled }) {
        const refusals = refusalOnLines(c.env, compiled, crawler, report).rules;
        return validatePolicy({ ...policy, rules: [...(policy.rules ?? []), ...refusals] });
      },
      caution: ({ compiled }) => refusalOnLines(c.env, compiled, crawler, report).caution,
    });
  })
  .post("/", async (c) => {
    const values = await valuesOf(c);
    const sites = await robotsOfSites(c.env);
    const current = currentPolicy(c.env);
    const crawler = current.compiled.catalogue.crawlers.get(values.get("crawler") ?? "");
    const access = (values.get("access") ?? "") as Access;
    if (!crawler || !Object.hasOwn(ACCESS_CHOICES, access))
      throw new Problem("invalid-policy", "There is no such crawler or choice.");
    const press = { crawler, access, sites };
    const title = `${ACCESS_CHOICES[access]} ${crawler.token} on the whole site?`;
    const { q, purpose, page: number } = Object.fromEntries(values);
    const doneQuery = { q, purpose, page: number };

    const attempted = draftFor(current, press);
    const obstacles = isFutile(press, current, attempted) && obstaclesTo(press, current, attempted);
    if (obstacles) {
      const notice = (
        <Notice tone="warn" isUrgent>
          {obstacles}
        </Notice>
      );
      const back = <LinkButton href={to("/crawlers", doneQuery)}>Back to Crawlers</LinkButton>;
      return page(c, { title, current, status: 409, lead: "Nothing was saved.", notice }, back);
    }
    return runEdit(c, values, {
      title,
      doneAt: "/crawlers",
      doneQuery,
      anchor: `crawler-${crawler.id}`,
      draft: (base) => validatePolicy(draftFor(base, press)),
      caution: (base, draft) => obstaclesTo(press, base, draft) ?? lostNote(base.policy, draft),
    });
  });

function servedUnder(policy: CompiledPolicy, { crawler, sites }: Press): HostAccess[] {
  return accessOnSites(policy, sites)(crawler);
}

/** The policy stays as it is when every host serves that already. */
function draftFor({ policy, compiled }: Current, press: Press): Policy {
  const isSelected = servedUnder(compiled, press).every(({ access }) => access === press.access);
  return isSelected ? policy : withAccess(policy, press.crawler, press.access);
}

/**
 * The policy with one crawler's access to the whole site changed, by as few rules as that takes. The rules that
 * these buttons make are replaced. Any other rule is left alone, and may keep the crawler as it was.
 */
function withAccess(policy: Policy, crawler: Crawler, access: Access): Policy {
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

/** Whether a draft would make no difference on any host, or end in a block that was not asked for. */
function isFutile(press: Press, { compiled }: Current, draft: Policy): boolean {
  const outcomeOf = (policy: CompiledPolicy) =>
    servedUnder(policy, press).map(({ access, rule }) => ({ access, rule: rule?.source }));
  const [before, after] = [outcomeOf(compiled), outcomeOf(new CompiledPolicy(draft))];
  const blocks = after.some(({ access }, index) => access === "block" && before[index]?.access !== "block");
  return isSame(before, after) || (blocks && press.access !== "block");
}

/** What keeps a host from serving what was asked for, even under the draft. */
function obstaclesTo(press: Press, { compiled }: Current, draft: Policy): Child {
  const hosts = servedUnder(new CompiledPolicy(draft), press).filter(({ access }) => access !== press.access);
  if (hosts.length === 0) return undefined;
  // The links must lead to rules as they are saved, whose numbers the draft may shift.
  const saved = hosts.map((host) => ({
    ...host,
    rule: compiled.rules.find(({ source }) => isSame(source, host.rule?.source)),
  }));
  return (
    <>
      <strong>Something else decides this too. {press.crawler.token} would end up:</strong>
      <ServedAccess hosts={saved} namesHosts />
      {press.crawler.readAs && (
        <p>
          It gets no lines of its own in robots.txt, where its name is read as {press.crawler.readAs}. Block
          still refuses it.
        </p>
      )}
      {hosts.some(({ line }) => line) && (
        <p>crawlgate never opens what the site's own robots.txt closes. Change that line on the site.</p>
      )}
      {hosts.some(({ rule }) => rule) && (
        <p>
          These buttons change only rules that name the crawler, for every host. Open that rule to change it.
        </p>
      )}
    </>
  );
}

function lostNote({ rules: before = [] }: Policy, { rules: after = [] }: Policy): Child {
  const kept = new Set(after.map(({ note }) => note));
  const lost = before.find(({ note }) => note && !kept.has(note))?.note;
  return lost && `This deletes a rule, and with it the note ${quote(lost)}.`;
}
