import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Check } from "../../../analysis/check.ts";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { DAY } from "../../../core/time.ts";
import { count } from "../../../core/words.ts";
import { claimsIn } from "../../../gate/counting/tally.ts";
import type { Admin } from "../../admin/admin.ts";
import { alertsFor } from "../../admin/alerts.ts";
import { periodWords } from "../../admin/period.ts";
import type { Progress } from "../../admin/progress.ts";
import { progressOf, trackerOf } from "../../admin/progress.ts";
import { type Current, currentPolicy } from "../../admin/revisions.ts";
import { checksOf } from "../../admin/status.ts";
import { type Traffic, trafficOver } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { Ago, Badge, Card, Empty, Notice, Table } from "../parts/basics.tsx";
import { Hidden, PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { isUnderWay, ProgressList } from "../parts/progress.tsx";
import {
  Amount,
  Chart,
  crawlerPage,
  FakeAndRefused,
  Figures,
  MostFetched,
  PeriodTabs,
  refusalFigures,
  VERDICT_FIGURES,
} from "../parts/traffic.tsx";
import { Alerts } from "./alerts.tsx";

const MAX_CRAWLERS = 15;

export const overviewRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const alerts = await alertsFor(c.env);
    const current = currentPolicy(c.env);
    const traffic = trafficOver(c.env, c.req.query("period"));
    const isNew = traffic.hosts.length === 0;
    const { isMonitoring, catalogue } = current.compiled;
    const lead = (
      <>
        <Badge tone={isMonitoring ? "warn" : "good"}>{isMonitoring ? "Monitoring" : "Enforcing"}</Badge>{" "}
        {isMonitoring ? "Nothing is refused." : "Impostors are refused."}
      </>
    );
    const actions = (
      <ModeButton
        mode={isMonitoring ? "enforce" : "monitor"}
        revision={current.revision}
        isPrimary={isNew !== isMonitoring}
      >
        {isMonitoring ? "Start enforcing" : "Switch to monitor mode"}
      </ModeButton>
    );
    return page(
      c,
      { title: "Overview", section: "Overview", lead, actions },
      <>
        <Alerts alerts={alerts} />
        {alerts.length === 0 && !isNew && (
          <Notice tone="good">
            <strong>Nothing needs your attention.</strong> <a href={to("/alerts")}>No alerts</a>
          </Notice>
        )}
        <RecentChanges admin={c.env} />
        {isNew ? (
          <FirstSteps current={current} checks={await checksOf(c.env, alerts)} />
        ) : (
          <>
            <div class="split heading">
              <h2>Traffic</h2>
              <PeriodTabs path="/" current={traffic.period} now={c.env.platform.now()} />
            </div>
            {isMonitoring && <WouldRefuse traffic={traffic} />}
            <Disobedient traffic={traffic} catalogue={catalogue} />
            <Totals traffic={traffic} isMonitoring={isMonitoring} />
            <div class="columns">
              <ByCrawler traffic={traffic} catalogue={catalogue} />
              <div>
                <Card title="Most fetched" note="By real crawlers">
                  <MostFetched paths={traffic.paths}>
                    Paths appear once a verified crawler has fetched them.
                  </MostFetched>
                </Card>
                <Hosts traffic={traffic} sites={c.env.deployment.sites} now={c.env.platform.now()} />
              </div>
            </div>
          </>
        )}
      </>,
    );
  })
  .post("/mode", async (c) => {
    const values = await valuesOf(c);
    return runEdit(c, values, {
      title: "Change the mode",
      section: "Overview",
      doneAt: "/",
      draft: ({ policy }) => validatePolicy({ ...policy, mode: values.get("mode") }),
    });
  });

const MAX_CHANGES = 4;
const RECENT_MS = 30 * DAY;

/** The rules that are under way, and then those that have lately finished. */
const RecentChanges: FC<{ admin: Admin }> = ({ admin }) => {
  const now = admin.platform.now();
  const savedAt = ({ followed }: Progress): number => followed?.savedAt ?? 0;
  const all = progressOf(trackerOf(admin), now).sort(
    (a, b) => savedAt(b) - savedAt(a) || b.matched - a.matched,
  );
  const underWay = all.filter(isUnderWay);
  const finished = all.filter((each) => each.isFinished && now - savedAt(each) < RECENT_MS);
  const shown = [...underWay.slice(0, MAX_CHANGES - Number(finished.length > 0)), ...finished].slice(
    0,
    MAX_CHANGES,
  );
  if (shown.length === 0) return null;
  const note = underWay.length > 0 && (
    <>
      <a href={to("/rules")}>{count(underWay.length, "rule is", "rules are")} under way</a>.{" "}
      <a href={`${to("/rules")}#recrawl`}>Ask the engines to look again</a>
    </>
  );
  return (
    <Card title="How far your changes have got" note={note}>
      <ProgressList rules={shown} />
    </Card>
  );
};

/** Just after the switch to monitor mode, nothing would have been refused yet, which alone reads as all clear. */
const WouldRefuse: FC<{ traffic: Traffic }> = ({
  traffic: {
    totals: { refused, wouldRefuse },
    period,
  },
}) => (
  <Notice tone="plain">
    {refused > 0 && (
      <p>
        <strong>{count(refused, "request was", "requests were")} blocked</strong> or asked to come back in{" "}
        {periodWords(period)}, while you were enforcing.{" "}
        <a href={to("/activity", { action: "refused", period })}>See which</a> before you enforce again.
      </p>
    )}
    {(wouldRefuse > 0 || refused === 0) && (
      <p>
        <strong>{count(wouldRefuse, "request")} would have been blocked</strong> or asked to come back in{" "}
        {periodWords(period)}. <a href={to("/activity", { action: "would-refuse", period })}>See which</a>{" "}
        before you enforce.
      </p>
    )}
  </Notice>
);

const Disobedient: FC<{ traffic: Traffic; catalogue: Catalogue }> = ({
  traffic: { crawlers, period },
  catalogue,
}) => {
  const named = crawlers
    .filter(({ disallowed }) => disallowed > 0)
    .sort((a, b) => b.disallowed - a.disallowed);
  return named.length === 0 ? null : (
    <Notice tone="plain">
      <strong>Fetched what robots.txt disallows:</strong>
      {named.slice(0, MAX_CRAWLERS).map(({ id, disallowed }) => {
        const crawler = catalogue.crawlers.get(id);
        return (
          <>
            {" "}
            <a href={crawlerPage(id, period)}>{crawler?.token ?? id}</a>, {count(disallowed, "time")}
            {crawler?.ignoresRobots &&
              " (its operator states, or it has been shown, that it may not follow the file)"}
            .
          </>
        );
      })}
    </Notice>
  );
};

const Totals: FC<{ traffic: Traffic; isMonitoring: boolean }> = ({ traffic, isMonitoring }) => {
  const { totals } = traffic;
  return (
    <Card>
      <Figures
        series={traffic}
        figures={[
          ["Crawler requests", claimsIn],
          ...VERDICT_FIGURES,
          ...refusalFigures(totals, isMonitoring),
        ]}
      />
      <FakeAndRefused totals={totals} />
      <Chart traffic={traffic} />
      <p class="hint">Counts are approximate, and times are UTC. Nothing is recorded about any person.</p>
    </Card>
  );
};

const ByCrawler: FC<{ traffic: Traffic; catalogue: Catalogue }> = ({
  traffic: { crawlers, unknown, period },
  catalogue,
}) => (
  <Card
    title="Crawlers"
    note={unknown.length > 0 && <a href={to("/crawlers/unknown")}>{count(unknown.length, "unknown bot")}</a>}
  >
    {crawlers.length === 0 ? (
      <Empty title="None in this period">Try a longer one.</Empty>
    ) : (
      <Table
        columns={[
          "Claims to be",
          { label: "Real", isNumeric: true },
          { label: "Unverified", isNumeric: true },
          { label: "Fake", isNumeric: true },
        ]}
      >
        {crawlers.slice(0, MAX_CRAWLERS).map(({ id, verified, unverified, spoofed }) => (
          <tr>
            <th scope="row">
              <a href={crawlerPage(id, period)}>{catalogue.crawlers.get(id)?.token ?? id}</a>
            </th>
            <Amount of={verified} />
            <Amount of={unverified} />
            <Amount of={spoofed} href={to("/activity", { crawler: id, verdict: "spoofed", period })} />
          </tr>
        ))}
      </Table>
    )}
    {crawlers.length > MAX_CRAWLERS && (
      <p class="hint">
        <a href={to("/crawlers")}>and {count(crawlers.length - MAX_CRAWLERS, "more crawler")}</a>
      </p>
    )}
  </Card>
);

const Hosts: FC<{ traffic: Traffic; sites: readonly string[]; now: number }> = ({
  traffic: { hosts },
  sites,
  now,
}) => {
  const unseen = sites
    .map((site) => new URL(site).hostname)
    .filter((name) => !hosts.some(({ host }) => host === name));
  return (
    <Card
      title="Hosts"
      note="If one is missing, no crawler has come to it, or Cloudflare does not send it through crawlgate."
    >
      <Table columns={["Host", { label: "Last crawler", isNumeric: true }]}>
        {hosts.map(({ host, lastSeen }) => (
          <tr>
            <th scope="row">{host}</th>
            <td class="number">
              <Ago at={lastSeen} now={now} />
            </td>
          </tr>
        ))}
        {unseen.map((host) => (
          <tr>
            <th scope="row">{host}</th>
            <td class="number">
              <Badge tone="warn">Never: check its Route in Cloudflare</Badge>
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
};

const RESULT_LOOKS = { ok: ["good", "Yes"], failed: ["bad", "No"], unknown: ["plain", "Not yet"] } as const;

const FirstSteps: FC<{ current: Current; checks: readonly Check[] }> = ({
  current: { compiled },
  checks,
}) => (
  <Card title="First steps" note="No crawler has come through yet.">
    <ol class="steps">
      <li class={compiled.isMonitoring ? "yes" : undefined}>
        <strong>Start in monitor mode.</strong>
        <p>Nothing is refused, and you see what would have been. The switch is at the top of this page.</p>
      </li>
      <li>
        <strong>Put crawlgate in front of your site.</strong>
        <p>
          In Cloudflare's dashboard, give this Worker a Route such as <code>example.com/*</code>, and set it
          to fail open. If the site is itself a Worker on a Route, bind it as <code>ORIGIN_SERVICE</code>{" "}
          first, or it will be skipped.
        </p>
      </li>
      <li class={compiled.rules.length ? "yes" : undefined}>
        <strong>Say what crawlers may do.</strong>
        <p>
          <a href={to("/rules")}>Start from a preset</a>, then <a href={to("/inspect")}>inspect a URL</a> to
          see how each crawler reads it.
        </p>
      </li>
      <li>
        <strong>Come back in a day or two.</strong>
        <p>This page then shows who crawls the site. When the fakes look like fakes, start enforcing.</p>
      </li>
    </ol>
    <h3>Is it working?</h3>
    <ul class="changes">
      {checks.map(({ result, detail }) => (
        <li>
          <Badge tone={RESULT_LOOKS[result][0]}>{RESULT_LOOKS[result][1]}</Badge>
          <div>{detail}</div>
        </li>
      ))}
    </ul>
    <p class="hint">
      For what takes a look from outside, such as the Route, run <code>npx crawlgate status</code> with your
      site's address.
    </p>
  </Card>
);

const ModeButton: FC<{
  mode: "enforce" | "monitor";
  revision: number;
  isPrimary?: boolean;
  children: string;
}> = ({ mode, revision, isPrimary, children }) => (
  <PostForm action={to("/mode")}>
    <Hidden values={Object.entries({ mode, revision, intent: "save" })} />
    <button type="submit" class={isPrimary ? "primary" : undefined}>
      {children}
    </button>
  </PostForm>
);
