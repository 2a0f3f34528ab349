import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { isSame } from "../../../analysis/changes/difference.ts";
import type { SiteRobots } from "../../../analysis/site-robots.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { quote } from "../../../core/words.ts";
import { Problem } from "../../admin/admin.ts";
import { type Current, currentPolicy } from "../../admin/revisions.ts";
import { type Access, accessOnSites, type HostAccess, refusalRules } from "../../admin/served-robots.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { crawlerNamed, crawlerReport } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { ACCESS_CHOICES, ServedAccess, withAccess } from "../parts/access.tsx";
import { Notice } from "../parts/basics.tsx";
import { page } from "../parts/layout.tsx";

/** One press of Allow, Disallow or Block. */
type Press = Readonly<{
  crawler: Crawler;
  access: Access;
  sites: readonly SiteRobots[];
}>;

export const crawlerAccessRoutes = new Hono<AdminEnv>()
  .on("GET", ["/", "/lines"], (c) => c.redirect(to("/crawlers")))
  .post("/lines", async (c) => {
    const values = await valuesOf(c);
    const crawler = crawlerNamed(currentPolicy(c.env).compiled, values.get("crawler") ?? "");
    const report = await crawlerReport(c.env, crawler, values.get("period") ?? undefined);
    return runEdit(c, values, {
      title: `Refuse ${crawler.token} where it disobeys?`,
      section: "Crawlers",
      doneAt: "/rules",
      draft: ({ policy, compiled }) =>
        validatePolicy({
          ...policy,
          rules: [...(policy.rules ?? []), ...refusalRules(c.env, compiled, crawler, report)],
        }),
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
    const doneQuery = Object.fromEntries(
      ["q", "purpose", "page"].map((name) => [name, values.get(name) ?? ""]),
    );

    const attempted = draftFor(current, press);
    const obstacles = isFutile(press, current, attempted) && obstaclesTo(press, current, attempted);
    if (obstacles) {
      return page(
        c,
        { title, section: "Crawlers", status: 409, lead: "Nothing was saved." },
        <>
          <Notice tone="warn" isUrgent>
            {obstacles}
          </Notice>
          <a class="button" href={to("/crawlers", doneQuery)}>
            Back to Crawlers
          </a>
        </>,
      );
    }
    return runEdit(c, values, {
      title,
      section: "Crawlers",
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

/** Whether a draft would make no difference on any host, or end in a block that was not asked for. */
function isFutile(press: Press, { compiled }: Current, draft: Policy): boolean {
  const [before = [], after = []] = [compiled, new CompiledPolicy(draft)].map((policy) =>
    servedUnder(policy, press).map(({ access, rule }) => ({ access, rule: rule?.source })),
  );
  const blocks = after.some(({ access }, index) => access === "block" && before[index]?.access !== "block");
  return isSame(before, after) || (blocks && press.access !== "block");
}

/** What keeps a host from serving what was asked for, even under the draft. */
function obstaclesTo(press: Press, { compiled, revision }: Current, draft: Policy): Child {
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
      <ServedAccess hosts={saved} revision={revision} isMonitoring={compiled.isMonitoring} namesHosts />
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
