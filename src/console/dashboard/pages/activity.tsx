import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { parseAddress } from "../../../core/address.ts";
import type { Action } from "../../../core/engine.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { findPrefix } from "../../../core/verify/verify.ts";
import { clip, count, figure } from "../../../core/words.ts";
import { type ActivityRow, ROOM } from "../../../gate/counting/activity.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { activity } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { Ago, Badge, Card, Empty, VERDICT_LOOKS } from "../parts/basics.tsx";
import { Button, PostButton } from "../parts/buttons.tsx";
import { Input, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { usePolicy, useToken } from "../parts/page-context.tsx";
import { ACTIONS, Cell, RowActions, Table } from "../parts/table.tsx";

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
const PERIODS = { "": "All that is kept", "24h": "24 hours", "7d": "7 days" };
const OUTCOME_WORDS: Readonly<Record<Action, string>> = {
  pass: "let through",
  block: "blocked",
  defer: "deferred",
  throttle: "slowed",
};

export const activityRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const current = currentPolicy(c.env);

    const query = c.req.query();
    const rows = activity(c.env, query);
    const ids = [...c.env.ledger.activity.rows().map(({ crawler }) => crawler), query.crawler ?? ""];
    const crawlers = ids
      .filter(Boolean)
      .map((id) => [id, current.compiled.catalogue.crawlers.get(id)?.token ?? id]);
    const requests = rows.reduce((sum, row) => sum + row.count, 0);
    const isFiltered = ["q", "crawler", "verdict", "action", "period"].some((name) => query[name]);
    const lead = "The latest refused and unverified requests. Addresses are kept for seven days.";
    return page(
      c,
      { title: "Activity", current, lead },
      <Card>
        <form method="get" action={to("/activity")} class="filters">
          <Input name="q" type="search" label="Address, network or URL" />
          <Select
            name="crawler"
            label="Claims to be"
            options={{ "": "Any", ...Object.fromEntries(crawlers.sort()) }}
          />
          <Select name="verdict" label="Verdict" options={VERDICTS} />
          <Select name="action" label="Outcome" options={OUTCOMES} />
          <Select name="period" label="Period" options={PERIODS} />
          <Button>Filter</Button>
        </form>
        {rows.length > 0 && (
          <p class="hint">
            {count(requests, "request")}. Repeats from one address share a row. Of refused requests, the{" "}
            {ROOM} latest and busiest rows are kept, and as many of the others.
          </p>
        )}
        {rows.length > 0 && (
          <Table
            columns={["When", "Claims to be", "From", "Request and reason", ACTIONS]}
            stacks
            class="activity"
          >
            {rows.map((row) => (
              <Row {...row} />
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
  .post("/trust", async (c) =>
    runEdit(c, await valuesOf(c), {
      title: "Trust this address?",
      doneAt: "/activity",
      draft: ({ policy }, values) =>
        validatePolicy({ ...policy, trustedIps: [...(policy.trustedIps ?? []), values.get("address")] }),
    }),
  );

const Row: FC<ActivityRow> = (row) => {
  const { at, count, crawler, verdict, address, network, host, path, reason, userAgent, enforcedAction } =
    row;
  const { tone, words } = VERDICT_LOOKS[verdict];
  const outcome = `${row.action === enforcedAction ? "" : "would be "}${OUTCOME_WORDS[enforcedAction]}`;
  const url = `https://${host}${row.similarTarget ?? path}`;
  return (
    <tr>
      <td class="tight">
        <Ago at={at} /> {count > 1 && <p class="hint">{figure(count)} times</p>}
      </td>
      <th scope="row">
        {useToken(crawler)}
        <p>
          <Badge tone={tone}>{words}</Badge> <span class="aside">{outcome}</span>
        </p>
      </th>
      <Cell label="From">
        <code>{address ?? "Not recorded"}</code>
        <p class="hint">{network}</p>
      </Cell>
      <Cell label="Request">
        <code>{host + path}</code>
        <p class="hint">{reason}</p>
        <p class="hint">{clip(userAgent, 240)}</p>
      </Cell>
      <RowActions>
        {/* A signature is never kept, so a claim that only a signature made cannot be tried again. */}
        {usePolicy().compiled.catalogue.readClaim(userAgent) && (
          <a href={to("/inspect/visitor", { ip: address, ua: userAgent, url })}>
            Evidence<span class="unseen"> for {address}</span>
          </a>
        )}
        {address && verdict !== "verified" && enforcedAction !== "pass" && <Trust address={address} />}
      </RowActions>
    </tr>
  );
};

const Trust: FC<{ address: string }> = ({ address }) =>
  findPrefix(usePolicy().policy.trustedIps, parseAddress(address) ?? []) ? (
    <Badge tone="plain">Now trusted</Badge>
  ) : (
    <PostButton action={to("/activity/trust")} fields={{ address }} look="link">
      Trust this address<span class="unseen">: {address}</span>
    </PostButton>
  );
