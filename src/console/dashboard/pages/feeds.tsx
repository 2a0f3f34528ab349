import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { SECOND } from "../../../core/time.ts";
import { count, figure } from "../../../core/words.ts";
import { currentFeedStatuses, directoryStatuses, type FeedStatus, refreshFeed } from "../../admin/feeds.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { Ago, ago, Badge, Card, Notice } from "../parts/basics.tsx";
import { PostButton } from "../parts/buttons.tsx";
import { page } from "../parts/layout.tsx";
import { ACTIONS, Amount, Cell, numeric, RowActions, Table } from "../parts/table.tsx";

export const feedRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const { catalogue } = currentPolicy(c.env).compiled;
    const feeds = await currentFeedStatuses(c.env, catalogue);
    const directories = await directoryStatuses(c.env, catalogue);
    const refreshed = [...feeds, ...directories].find(({ id }) => id === c.req.query("refreshed"));
    const lead =
      "The operators' own lists, each fetched once an hour. One that stays the same is recorded every six hours.";
    return page(
      c,
      { title: "Address feeds", lead, notice: refreshed && <Refreshed {...refreshed} /> },
      <>
        <Card>
          <FeedTable feeds={feeds} entries="Prefixes" />
        </Card>
        <Card title="Signing keys" note="The key directories of crawlers that sign their requests">
          <details open={directories.some((directory) => directory.error || directory === refreshed)}>
            <summary>Show {count(directories.length, "directory", "directories")}</summary>
            <FeedTable feeds={directories} entries="Keys" />
          </details>
        </Card>
      </>,
    );
  })
  .post("/:id/refresh", async (c) => {
    const { id } = await refreshFeed(c.env, currentPolicy(c.env).compiled.catalogue, c.req.param("id"));
    return c.redirect(to("/crawlers/feeds", { refreshed: id }), 303);
  });

const Refreshed: FC<FeedStatus> = ({ id, error, keyCount, prefixCount }) => {
  const contents = keyCount === undefined ? count(prefixCount, "prefix", "prefixes") : count(keyCount, "key");
  return (
    <Notice tone={error ? "bad" : "good"} isUrgent>
      {error ? `${id} was not refreshed: ${error}` : `${id} was refreshed, and has ${contents}.`}
    </Notice>
  );
};

const FeedTable: FC<{ feeds: readonly FeedStatus[]; entries: string }> = ({ feeds, entries }) => (
  <Table
    columns={["Feed", "State", numeric(entries), "Confirmed", "Last change", ACTIONS]}
    stacks
    class="feeds"
  >
    {feeds.map((feed) => (
      <FeedRow feed={feed} entries={entries} />
    ))}
  </Table>
);

const FeedRow: FC<{ feed: FeedStatus; entries: string }> = ({ feed, entries }) => {
  const { id, source, prefixCount, keyCount, age, error, skipped, lastChange, isCustom } = feed;
  const formats = isCustom || keyCount !== undefined ? [] : ["json", "txt"];
  return (
    <tr id={`feed-${id}`}>
      <th scope="row">
        {id}
        <p class="hint">
          <a href={source} rel="noreferrer">
            {new URL(source).host}
          </a>
        </p>
      </th>
      <Cell label="State">
        <State feed={feed} />
        {error && <p class="hint">{error}</p>}
        {skipped.length > 0 && <p class="hint">Left out: {skipped.join("; ")}</p>}
      </Cell>
      <Amount label={entries} of={keyCount ?? prefixCount} />
      <td data-label="Confirmed" class="tight">
        {age === null ? "Never" : ago(age * SECOND)}
      </td>
      <Cell label="Last change" class="tight">
        {lastChange ? <Ago at={lastChange.at} /> : "None"}
        {lastChange && (
          <span class="aside">{` +${figure(lastChange.added)} −${figure(lastChange.removed)}`}</span>
        )}
      </Cell>
      <RowActions>
        {formats.map((format) => (
          <a href={to(`/ranges/${id}.${format}`)}>
            <span class="unseen">{id}</span>.{format}
          </a>
        ))}
        <PostButton action={to(`/crawlers/feeds/${encodeURIComponent(id)}/refresh`)}>
          Refresh now<span class="unseen">: {id}</span>
        </PostButton>
      </RowActions>
    </tr>
  );
};

const State: FC<{ feed: FeedStatus }> = ({ feed: { error, fresh, age } }) => {
  if (error) return <Badge tone="bad">Failing</Badge>;
  if (fresh) return <Badge tone="good">Fresh</Badge>;
  return age === null ? <Badge tone="plain">Not fetched yet</Badge> : <Badge tone="warn">Stale</Badge>;
};
