import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { parseAddress } from "../../../core/address.ts";
import type { Action } from "../../../core/engine.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { findPrefix } from "../../../core/verify/verify.ts";
import { clip, count, figure } from "../../../core/words.ts";
import type { ActivityRow } from "../../../gate/counting/activity.ts";
import { ROOM } from "../../../gate/counting/activity.ts";
import type { Current } from "../../admin/revisions.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { activity } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { Ago, Badge, Card, Empty, Table, VERDICT_LOOKS } from "../parts/basics.tsx";
import { Hidden, Input, PostForm, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";

const VERDICTS = { "": "Any", spoofed: "Fake", unverified: "Unverified", verified: "Real" };
const OUTCOMES: Readonly<Record<Action | "refused" | "would-refuse" | "", string>> = {
  "": "Any",
  refused: "Refused while enforcing",
  block: "Blocked (403)",
  defer: "Deferred (503)",
  throttle: "Slowed (429)",
  pass: "Let through",
  "would-refuse": "Let through only by monitor mode",
};
const OUTCOME_WORDS: Readonly<Record<Action, string>> = {
  pass: "let through",
  block: "blocked",
  defer: "deferred",
  throttle: "slowed",
};

export const activityRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const current = currentPolicy(c.env);
    const rows = activity(c.env, c.req.query());
    const form = { values: new URL(c.req.url).searchParams };
    const seen = [
      ...c.env.ledger.activity.rows().map(({ crawler }) => crawler),
      ...form.values.getAll("crawler"),
    ];
    const crawlers = seen
      .filter(Boolean)
      .map((id) => [id, current.compiled.catalogue.crawlers.get(id)?.token ?? id] as const);
    const requests = rows.reduce((sum, row) => sum + row.count, 0);
    const isFiltered = ["q", "crawler", "verdict", "action", "period"].some((name) => form.values.get(name));
    return page(
      c,
      {
        title: "Activity",
        section: "Activity",
        lead: "The latest refused and unverified requests. Addresses are kept for seven days.",
      },
      <Card>
        <form method="get" action={to("/activity")} class="filters">
          <Input form={form} name="q" type="search" label="Address, network or URL" />
          <Select
            form={form}
            name="crawler"
            label="Claims to be"
            options={{ "": "Any", ...Object.fromEntries(crawlers.sort()) }}
          />
          <Select form={form} name="verdict" label="Verdict" options={VERDICTS} />
          <Select form={form} name="action" label="Outcome" options={OUTCOMES} />
          <Select
            form={form}
            name="period"
            label="Period"
            options={{ "": "All that is kept", "24h": "24 hours", "7d": "7 days" }}
          />
          <button type="submit">Filter</button>
        </form>
        {rows.length > 0 && (
          <p class="hint">
            {count(requests, "request")}. Repeats from one address share a row. Of refused requests, the{" "}
            {ROOM} latest and busiest rows are kept, and as many of the others.
          </p>
        )}
        {rows.length > 0 && (
          <Table
            columns={[
              "When",
              "Claims to be",
              "From",
              "Request and reason",
              { label: "Actions", isHidden: true },
            ]}
            stacks
            class="activity"
          >
            {rows.map((row) => (
              <Row row={row} current={current} now={c.env.platform.now()} />
            ))}
          </Table>
        )}
        {rows.length === 0 && isFiltered && (
          <Empty title="Nothing matches">
            <a href={to("/activity")}>Clear the filters</a>
          </Empty>
        )}
        {rows.length === 0 && !isFiltered && (
          <Empty title="All quiet">Impostors, and claims that cannot be checked, appear here.</Empty>
        )}
      </Card>,
    );
  })
  .post("/trust", async (c) => {
    const values = await valuesOf(c);
    return runEdit(c, values, {
      title: "Trust this address?",
      section: "Activity",
      doneAt: "/activity",
      draft: ({ policy }) =>
        validatePolicy({ ...policy, trustedIps: [...(policy.trustedIps ?? []), values.get("address")] }),
    });
  });

const Row: FC<{ row: ActivityRow; current: Current; now: number }> = ({ row, current, now }) => {
  const { at, count, crawler, verdict, address, network, host, path, reason, userAgent } = row;
  const { tone, words } = VERDICT_LOOKS[verdict];
  return (
    <tr>
      <td class="tight">
        <Ago at={at} now={now} /> {count > 1 && <p class="hint">{figure(count)} times</p>}
      </td>
      <th scope="row">
        {current.compiled.catalogue.crawlers.get(crawler)?.token ?? crawler}
        <p>
          <Badge tone={tone}>{words}</Badge> <span class="aside">{outcomeOf(row)}</span>
        </p>
      </th>
      <td data-label="From">
        <div>
          <code>{address ?? "Not recorded"}</code>
          <p class="hint">{network}</p>
        </div>
      </td>
      <td data-label="Request">
        <div>
          <code>
            {host}
            {path}
          </code>
          <p class="hint">{reason}</p>
          <p class="hint user-agent">{clip(userAgent, 240)}</p>
        </div>
      </td>
      <td>
        <div class="row-actions">
          {/* A signature is never kept, so a claim that only a signature made cannot be tried again. */}
          {current.compiled.catalogue.readClaim(userAgent) && (
            <a
              href={to("/inspect/visitor", {
                ip: address,
                ua: userAgent,
                url: `https://${host}${row.similarTarget ?? path}`,
              })}
            >
              Evidence<span class="unseen"> for {address}</span>
            </a>
          )}
          {address && verdict !== "verified" && row.enforcedAction !== "pass" && (
            <Trust address={address} current={current} />
          )}
        </div>
      </td>
    </tr>
  );
};

const Trust: FC<{ address: string; current: Current }> = ({ address, current: { revision, compiled } }) =>
  findPrefix(compiled.source.trustedIps, parseAddress(address) ?? []) ? (
    <Badge tone="plain">Now trusted</Badge>
  ) : (
    <PostForm action={to("/activity/trust")}>
      <Hidden values={Object.entries({ address, revision })} />
      <button type="submit" class="link">
        Trust this address<span class="unseen">: {address}</span>
      </button>
    </PostForm>
  );

function outcomeOf({ action, enforcedAction }: ActivityRow): string {
  return `${action === enforcedAction ? "" : "would be "}${OUTCOME_WORDS[enforcedAction]}`;
}
