import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { lint } from "../../../analysis/lint/lint.ts";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import type { CompiledRule } from "../../../core/policy/compile.ts";
import { audienceWords } from "../../../core/policy/describe.ts";
import { count } from "../../../core/words.ts";
import { pageOf } from "../../admin/paging.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { type RuleProgress, ruleProgress } from "../../admin/rule-progress.ts";
import { unquoted } from "../../admin/search.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { sitesOf } from "../../admin/typed-url.ts";
import type { AdminEnv } from "../../api/context.ts";
import { PRESETS } from "../editing/presets.ts";
import { searchRules } from "../editing/rule-search.ts";
import { Card, Empty, Table, Tabs } from "../parts/basics.tsx";
import { Findings } from "../parts/changes.tsx";
import { Hidden, Input, PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";
import { Pager } from "../parts/pager.tsx";
import { Effects, Where } from "../parts/rule.tsx";
import { Progress } from "../parts/rule-progress.tsx";

const PAGE_SIZE = 50;
/** A shorter list is quicker to read than to search. */
const SEARCH_FROM = 12;

export const PolicyTabs: FC<{ current: "Rules" | "Settings" | "Import and export" }> = ({ current }) => (
  <Tabs
    label="Policy"
    current={current}
    links={{ Rules: to("/rules"), Settings: to("/settings"), "Import and export": to("/import") }}
  />
);

export const ruleListRoutes = new Hono<AdminEnv>().get("/", async (c) => {
  const { compiled, revision } = currentPolicy(c.env);
  const sites = await robotsOfSites(c.env);
  const q = c.req.query("q")?.trim() ?? "";
  const found = searchRules(compiled, unquoted(q), sitesOf(c.env)[0] ?? c.env.openedAt);
  const { items: shown, page: number, pages } = pageOf(found, PAGE_SIZE, c.req.query("page"));
  const progressOf = ruleProgress(c.env, compiled);
  const findings = lint(compiled, sites, c.env.platform.now());
  const actions = (
    <>
      <a class="button primary" href={to("/rules/new")}>
        Add a rule
      </a>
      <PolicyTabs current="Rules" />
    </>
  );
  return page(
    c,
    {
      title: "Rules",
      section: "Rules",
      actions,
      lead: "Restrictions add up, in any order. An exception lifts only broader rules.",
    },
    <>
      <Card>
        {(q || compiled.rules.length >= SEARCH_FROM) && (
          <form method="get" action={to("/rules")} class="filters">
            <Input
              form={{ values: new URLSearchParams({ q }) }}
              name="q"
              type="search"
              placeholder="A URL, or words such as PDFs or Googlebot"
              label={`Search ${count(compiled.rules.length, "rule")}`}
            />
            <button type="submit">Search</button>
          </form>
        )}
        {shown.length > 0 && (
          <Table
            columns={["No.", "What", "Where", "Who", { label: "Actions", isHidden: true }]}
            stacks
            class="rules"
          >
            {shown.map((rule) => (
              <RuleRow
                rule={rule}
                revision={revision}
                catalogue={compiled.catalogue}
                progress={progressOf(rule)}
              />
            ))}
          </Table>
        )}
        {shown.length === 0 && q && (
          <Empty title="No rule matches">
            Search by URL, path, kind of file, host, crawler, directive or note.
          </Empty>
        )}
        {shown.length === 0 && !q && (
          <Empty title="No rules yet">
            crawlgate checks crawlers and changes nothing else. Start from a preset below, or add a rule.
          </Empty>
        )}
        <Pager
          label="Pages of rules"
          page={number}
          pages={pages}
          linkTo={(other) => to("/rules", { q, page: other })}
        />
      </Card>
      {findings.length > 0 && (
        <Card title="Worth a look" note="From checking the rules with the site's robots.txt">
          <Findings findings={findings} revision={revision} />
        </Card>
      )}
      <Card title="Presets">
        <div class="presets">
          {[...PRESETS].map(([preset, { title, about }]) => (
            <a href={to("/rules/new", { preset })}>
              <strong>{title}</strong> <span>{about}</span>
            </a>
          ))}
        </div>
      </Card>
    </>,
  );
});

const RuleRow: FC<{
  rule: CompiledRule;
  revision: number;
  catalogue: Catalogue;
  progress?: RuleProgress;
}> = ({ rule: { index, source }, revision, catalogue, progress }) => {
  const number = index + 1;
  const name = <span class="unseen"> rule {number}</span>;
  return (
    <tr>
      <th scope="row" class="aside">
        {number}
      </th>
      <td>
        <Effects rule={source} />
      </td>
      <td data-label="Where">
        <div>
          <Where rule={source} mostPaths={3} />
          <Progress progress={progress} index={index} />
        </div>
      </td>
      <td data-label="Who">{audienceWords(source, catalogue)}</td>
      <td>
        <div class="row-actions">
          <a href={to(`/rules/${number}`, { revision })}>Edit{name}</a>
          <a href={to("/rules/new", { copy: number, revision })}>Duplicate{name}</a>
          <PostForm action={to("/rules/delete")}>
            <Hidden values={Object.entries({ revision, rule: `${revision}/${number}` })} />
            <button type="submit" class="link">
              Delete{name}
            </button>
          </PostForm>
        </div>
      </td>
    </tr>
  );
};
