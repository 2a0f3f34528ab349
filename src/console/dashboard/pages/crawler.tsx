import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { siteWideClauses } from "../../../analysis/lint/out-of-search.ts";
import { type Crawler, canBeDisproved, hasCheck } from "../../../core/crawlers/crawler.ts";
import { fetchesForAPerson } from "../../../core/known-url.ts";
import { PURPOSE_WORDS, readablePath } from "../../../core/policy/describe.ts";
import { blockingRule } from "../../../core/policy/precedence.ts";
import { count } from "../../../core/words.ts";
import { claimsIn, STATUS_CLASSES } from "../../../gate/counting/tally.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { refusalOnLines } from "../../admin/served-robots.ts";
import { type CrawlerReport, crawlerNamed, crawlerPath, crawlerReport } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { Limits } from "../parts/access.tsx";
import { Ago, Badge, Card, Empty, Notice } from "../parts/basics.tsx";
import { PostButton } from "../parts/buttons.tsx";
import { page } from "../parts/layout.tsx";
import { RuleLink, usePolicy } from "../parts/page-context.tsx";
import { Amount, Cell, numeric, Table } from "../parts/table.tsx";
import { Chart, type Figure, Figures, MostFetched, PeriodTabs, VERDICT_FIGURES } from "../parts/traffic.tsx";

const STATUS_WORDS = {
  "2xx": "Served",
  "3xx": "Redirected or unchanged",
  "4xx": "Not found or refused",
  "5xx": "Server errors",
};

type Props = Readonly<{ crawler: Crawler; report: CrawlerReport }>;

/** A page for each crawler. Mount it after the other routes under /crawlers, since it takes any name. */
export const crawlerPageRoutes = new Hono<AdminEnv>().on("GET", ["/:id", "/named/:id"], async (c) => {
  const current = currentPolicy(c.env);
  const crawler = crawlerNamed(current.compiled, c.req.param("id") ?? "");
  const report = await crawlerReport(c.env, crawler, c.req.query("period"));
  const { totals } = report;
  const lead = `${crawler.operator.name} · ${PURPOSE_WORDS[crawler.purpose]}`;
  const actions = <PeriodTabs path={crawlerPath(crawler.id)} current={report.period} />;
  const disobeyed: Figure =
    canBeDisproved(crawler) || totals.disallowed > 0
      ? ["Disallowed fetches", ({ disallowed }) => disallowed]
      : ["Disallowed claims", ({ disallowedClaims }) => disallowedClaims];
  const figures: Figure[] = [...VERDICT_FIGURES, disobeyed, ["Slowed (429)", ({ throttled }) => throttled]];
  const refusal = refusalOnLines(c.env, current.compiled, crawler, report);
  return page(
    c,
    { title: crawler.token, current, lead, actions },
    <>
      <Card>
        <Figures series={report} figures={figures} />
        {claimsIn(totals) > 0 ? (
          <Chart traffic={report} />
        ) : (
          <Empty title="No requests in this period">Try a longer one.</Empty>
        )}
      </Card>
      <Card title="Disallowed fetches">
        <Disallowed crawler={crawler} report={report} />
        {refusal.caution && <Notice tone="plain">{refusal.caution}</Notice>}
        <Actions crawler={crawler} refusalOver={refusal.rules.length > 0 ? report.period : undefined} />
      </Card>
      <div class="columns">
        <Card title="Most fetched">
          <MostFetched paths={report.paths}>
            {fetchesForAPerson(crawler)
              ? "It fetches what a person asks for, which may be a secret link, so its paths are never kept."
              : "Paths appear once it has been verified and has fetched them."}
          </MostFetched>
        </Card>
        <div>
          <Statuses crawler={crawler} report={report} />
          <RobotsReads {...report} />
        </div>
      </div>
    </>,
  );
});

const Statuses: FC<Props> = ({ crawler, report: { totals } }) => (
  <Card title="What it got" note={hasCheck(crawler) ? "Verified requests only" : undefined}>
    <Table columns={["Answer", numeric("Requests")]}>
      {STATUS_CLASSES.map((status) => (
        <tr>
          <th scope="row">
            {STATUS_WORDS[status]} <code>{status}</code>
          </th>
          <Amount of={totals.statuses[status]} />
        </tr>
      ))}
    </Table>
  </Card>
);

const RobotsReads: FC<CrawlerReport> = ({ robotsReads }) => (
  <Card title="Last read robots.txt">
    {robotsReads.length === 0 && <p class="aside">It has not been seen to read it.</p>}
    {robotsReads.map(({ host, at, isCurrent }) => (
      <p class="split">
        <span>
          {host}, <Ago at={at} />
        </span>
        <Badge tone={isCurrent ? "good" : "warn"}>{isCurrent ? "After" : "Before"} the last change</Badge>
      </p>
    ))}
  </Card>
);

const Disallowed: FC<Props> = ({ crawler, report: { disallowed, disallowedClaims, totals } }) => (
  <>
    <p>
      {totals.disallowed > 0 && `It fetched what robots.txt forbids it ${count(totals.disallowed, "time")}. `}
      {totals.disallowedClaims > 0 &&
        `${count(totals.disallowedClaims, "request")} in its name fetched what robots.txt forbids it. They could not be verified, so anyone may have sent them. `}
      {totals.disallowed + totals.disallowedClaims === 0 && "None was seen in this period. "}
      {crawler.ignoresRobots &&
        `${crawler.operator.name} states, or it has been shown, that ${crawler.token} may not follow robots.txt.`}
    </p>
    <p class="hint">
      A fetch counts only if the line was over a day old, or in a file that it had already read.
    </p>
    {disallowed.length + disallowedClaims.length > 0 && (
      <Table columns={["Line", "For example", numeric("Fetches")]} stacks>
        {[...disallowed, ...disallowedClaims].map(({ host, line, requests, samples }, index) => (
          <tr>
            <th scope="row">
              <code>{line}</code>
              <p class="hint">
                {host}/robots.txt{index >= disallowed.length && " · unverified claims"}
              </p>
            </th>
            <Cell label="Paths">
              {samples.map((target) => (
                <p>
                  <code>{readablePath(target)}</code>
                </p>
              ))}
              {samples.length === 0 && <span class="aside">Not kept</span>}
            </Cell>
            <Amount label="Fetches" of={requests} />
          </tr>
        ))}
      </Table>
    )}
  </>
);

const Actions: FC<{ crawler: Crawler; refusalOver?: string }> = ({ crawler, refusalOver }) => {
  const { id, token, robotsOnly } = crawler;
  const { compiled } = usePolicy();
  const rule = blockingRule(siteWideClauses(compiled), id);
  if (robotsOnly) return null;
  return rule ? (
    <p>
      <RuleLink index={rule.index} /> blocks {token}
      {compiled.isMonitoring ? ", but in monitor mode nothing is refused." : "."}
    </p>
  ) : (
    <>
      <Limits crawler={crawler} />
      <div class="actions">
        {refusalOver && (
          <PostButton
            action={to("/crawlers/access/lines")}
            fields={{ crawler: id, period: refusalOver }}
            look="primary"
          >
            Refuse it on just these lines
          </PostButton>
        )}
        <PostButton action={to("/crawlers/access")} fields={{ crawler: id, access: "block" }}>
          Block {token}
        </PostButton>
      </div>
    </>
  );
};
