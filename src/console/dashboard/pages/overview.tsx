import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Check } from "../../../core/probe.ts";
import { DAY } from "../../../core/time.ts";
import { count } from "../../../core/words.ts";
import { claimsIn } from "../../../gate/counting/tally.ts";
import type { Admin } from "../../admin/admin.ts";
import { alertsFor } from "../../admin/alerts.ts";
import { periodWords } from "../../admin/period.ts";
import { type Progress, progressOf, trackerOf } from "../../admin/progress.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { checksOf } from "../../admin/status.ts";
import { type Traffic, trafficOver } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { Ago, Badge, Card, Empty, Notice } from "../parts/basics.tsx";
import { PostButton } from "../parts/buttons.tsx";
import { page } from "../parts/layout.tsx";
import { useNow, usePolicy } from "../parts/page-context.tsx";
import { isUnderWay, ProgressList } from "../parts/progress.tsx";
import { numeric, Table } from "../parts/table.tsx";
import type { Figure } from "../parts/traffic.tsx";
import {
  Chart,
  CrawlerLink,
  Figures,
  MostFetched,
  PeriodTabs,
  VERDICT_FIGURES,
  VerdictTable,
} from "../parts/traffic.tsx";
import { Alerts } from "./alerts.tsx";

const MAX_CRAWLERS = 15;

export const overviewRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const alerts = await alertsFor(c.env);
    const current = currentPolicy(c.env);
    const traffic = trafficOver(c.env, c.req.query("period"));
    const isNew = traffic.hosts.length === 0;
    const { isMonitoring } = current.compiled;
    const lead = (
      <>
        <Badge tone={isMonitoring ? "warn" : "good"}>{isMonitoring ? "Monitoring" : "Enforcing"}</Badge>{" "}
        {isMonitoring ? "Nothing is refused." : "Impostors are refused."}
      </>
    );
    const actions = (
      <PostButton
        action={to("/mode")}
        fields={{ mode: isMonitoring ? "enforce" : "monitor", intent: "save" }}
        look={isNew !== isMonitoring ? "primary" : undefined}
      >
        {isMonitoring ? "Start enforcing" : "Switch to monitor mode"}
      </PostButton>
    );
    return page(
      c,
      { title: "Overview", current, lead, actions },
      <>
        <Alerts alerts={alerts} />
        {alerts.length === 0 && !isNew && (
          <Notice tone="good">
            <strong>Nothing needs your attention.</strong> <a href={to("/alerts")}>No alerts</a>
          </Notice>
        )}
        <RecentChanges admin={c.env} />
        {isNew ? (
          <FirstSteps checks={await checksOf(c.env, alerts)} />
        ) : (
          <>
            <div class="split heading">
              <h2>Traffic</h2>
              <PeriodTabs path="/" current={traffic.period} />
            </div>
            {isMonitoring && <WouldRefuse {...traffic} />}
            <Disobedient {...traffic} />
            <Totals traffic={traffic} isMonitoring={isMonitoring} />
            <div class="columns">
              <ByCrawler {...traffic} />
              <div>
                <Card title="Most fetched" note="By real crawlers">
                  <MostFetched paths={traffic.paths}>
                    Paths appear once a verified crawler has fetched them.
                  </MostFetched>
                </Card>
                <Hosts hosts={traffic.hosts} sites={c.env.deployment.sites} />
              </div>
            </div>
          </>
        )}
      </>,
    );
  })
  .post("/mode", async (c) =>
    runEdit(c, await valuesOf(c), {
      title: "Change the mode",
      doneAt: "/",
      draft: ({ policy }, values) => validatePolicy({ ...policy, mode: values.get("mode") }),
    }),
  );

const MAX_CHANGES = 4;
const RECENT_MS = 30 * DAY;

/** The rules that are under way, and then those that have lately finished. */
const RecentChanges: FC<{ admin: Admin }> = ({ admin }) => {
  const now = useNow();
  const savedAt = ({ followed }: Progress): number => followed?.savedAt ?? 0;
  const all = progressOf(trackerOf(admin), now);
  all.sort((a, b) => savedAt(b) - savedAt(a) || b.matched - a.matched);
  const underWay = all.filter(isUnderWay);
  const finished = all.filter((each) => each.isFinished && now - savedAt(each) < RECENT_MS);
  const shown = [...underWay.slice(0, MAX_CHANGES - Number(finished.length > 0)), ...finished];
  if (shown.length === 0) return null;
  const note = underWay.length > 0 && (
    <>
      <a href={to("/rules")}>{count(underWay.length, "rule is", "rules are")} under way</a>.{" "}
      <a href={`${to("/rules")}#recrawl`}>Ask the engines to look again</a>
    </>
  );
  return (
    <Card title="How far your changes have got" note={note}>
      <ProgressList rules={shown.slice(0, MAX_CHANGES)} />
    </Card>
  );
};

/** Just after the switch to monitor mode, nothing would have been refused yet, which alone reads as all clear. */
const WouldRefuse: FC<Traffic> = ({ totals: { refused, wouldRefuse }, period }) => (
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

const Disobedient: FC<Traffic> = ({ crawlers, period }) => {
  const { catalogue } = usePolicy().compiled;
  const named = crawlers.filter(({ disallowed }) => disallowed > 0);
  named.sort((a, b) => b.disallowed - a.disallowed);
  return named.length === 0 ? null : (
    <Notice tone="plain">
      <strong>Fetched what robots.txt disallows:</strong>
      {named.slice(0, MAX_CRAWLERS).map(({ id, disallowed }) => (
        <>
          {" "}
          <CrawlerLink id={id} period={period} />, {count(disallowed, "time")}
          {catalogue.crawlers.get(id)?.ignoresRobots &&
            " (its operator states, or it has been shown, that it may not follow the file)"}
          .
        </>
      ))}
    </Notice>
  );
};

/** It has the refusals of the present mode, and those of the other if the period has any. */
const Totals: FC<{ traffic: Traffic; isMonitoring: boolean }> = ({ traffic, isMonitoring }) => {
  const { spoofed, refused, wouldRefuse } = traffic.totals;
  const figures: Figure[] = [["Crawler requests", claimsIn], ...VERDICT_FIGURES];
  if (refused > 0 || !isMonitoring) figures.push(["Refused", (counts) => counts.refused]);
  if (wouldRefuse > 0 || isMonitoring) figures.push(["Would be refused", (counts) => counts.wouldRefuse]);
  return (
    <Card>
      <Figures series={traffic} figures={figures} />
      {spoofed !== refused && (
        <p class="hint">
          Fake and refused differ because anyone may read robots.txt, even a fake
          {wouldRefuse > 0 && ", and monitor mode lets every fake through"}. Refusals also count crawlers that
          your rules block, and those asked to come back later.
        </p>
      )}
      <Chart traffic={traffic} />
      <p class="hint">Counts are approximate, and times are UTC. Nothing is recorded about any person.</p>
    </Card>
  );
};

const ByCrawler: FC<Traffic> = ({ crawlers, unknown, period }) => {
  const rows = crawlers.slice(0, MAX_CRAWLERS).map((counts) => ({
    ...counts,
    name: <CrawlerLink id={counts.id} period={period} />,
    fakesAt: to("/activity", { crawler: counts.id, verdict: "spoofed", period }),
  }));
  const others = <a href={to("/crawlers/unknown")}>{count(unknown.length, "unknown bot")}</a>;
  return (
    <Card title="Crawlers" note={unknown.length > 0 && others}>
      {rows.length === 0 && <Empty title="None in this period">Try a longer one.</Empty>}
      {rows.length > 0 && <VerdictTable heading="Claims to be" rows={rows} />}
      {crawlers.length > MAX_CRAWLERS && (
        <p class="hint">
          <a href={to("/crawlers")}>and {count(crawlers.length - MAX_CRAWLERS, "more crawler")}</a>
        </p>
      )}
    </Card>
  );
};

const Hosts: FC<{ hosts: Traffic["hosts"]; sites: readonly string[] }> = ({ hosts, sites }) => {
  const lastSeen = new Map(hosts.map(({ host, lastSeen }) => [host, <Ago at={lastSeen} />]));
  const note =
    "If one is missing, no crawler has come to it, or Cloudflare does not send it through crawlgate.";
  return (
    <Card title="Hosts" note={note}>
      <Table columns={["Host", numeric("Last crawler")]}>
        {[...new Set([...lastSeen.keys(), ...sites.map((site) => new URL(site).hostname)])].map((host) => (
          <tr>
            <th scope="row">{host}</th>
            <td class="number">
              {lastSeen.get(host) ?? <Badge tone="warn">Never: check its Route in Cloudflare</Badge>}
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
};

const RESULT_LOOKS = { ok: ["good", "Yes"], failed: ["bad", "No"], unknown: ["plain", "Not yet"] } as const;

const FirstSteps: FC<{ checks: readonly Check[] }> = ({ checks }) => (
  <Card title="First steps" note="No crawler has come through yet.">
    <ol class="steps">
      <li class={usePolicy().compiled.isMonitoring ? "yes" : undefined}>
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
      <li class={usePolicy().policy.rules?.length ? "yes" : undefined}>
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
