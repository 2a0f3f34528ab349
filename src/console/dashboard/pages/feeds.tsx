import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { SECOND } from "../../../core/time.ts";
import { count, figure } from "../../../core/words.ts";
import { currentFeedStatuses, directoryStatuses, type FeedStatus, refreshFeed } from "../../admin/feeds.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { CrawlerTabs } from "../parts/access.tsx";
import { Ago, ago, Badge, Card, Notice, Table } from "../parts/basics.tsx";
import { PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";

export const feedRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const { catalogue } = currentPolicy(c.env).compiled;
    const feeds = await currentFeedStatuses(c.env, catalogue);
    const directories = await directoryStatuses(c.env, catalogue);
    return page(
      c,
      {
        title: "Address feeds",
        section: "Crawlers",
        lead: "The operators' own lists, each fetched once an hour. One that stays the same is recorded every six hours.",
        actions: <CrawlerTabs current="Address feeds" />,
      },
      <Feeds
        feeds={feeds}
        directories={directories}
        refreshed={c.req.query("refreshed")}
        now={c.env.platform.now()}
      />,
    );
  })
  .post("/:id/refresh", async (c) => {
    const { id } = await refreshFeed(c.env, currentPolicy(c.env).compiled.catalogue, c.req.param("id"));
    return c.redirect(to("/crawlers/feeds", { refreshed: id }), 303);
  });

/** `refreshed` is the id of a feed that the owner has just refreshed. */
const Feeds: FC<{
  feeds: readonly FeedStatus[];
  directories: readonly FeedStatus[];
  refreshed?: string;
  now: number;
}> = ({ feeds, directories, refreshed, now }) => {
  const news = [...feeds, ...directories].find(({ id }) => id === refreshed);
  return (
    <>
      {news && (
        <Notice tone={news.error ? "bad" : "good"} isUrgent>
          {news.error
            ? `${news.id} was not refreshed: ${news.error}`
            : `${news.id} was refreshed, and has ${contentsOf(news)}.`}
        </Notice>
      )}
      <Card>
        <FeedTable feeds={feeds} entries="Prefixes" now={now} />
      </Card>
      <Card title="Signing keys" note="The key directories of crawlers that sign their requests">
        <details open={directories.some(({ id, error }) => error || id === refreshed)}>
          <summary>Show {count(directories.length, "directory", "directories")}</summary>
          <FeedTable feeds={directories} entries="Keys" now={now} />
        </details>
      </Card>
    </>
  );
};

function contentsOf({ keyCount, prefixCount }: FeedStatus): string {
  return keyCount === undefined ? count(prefixCount, "prefix", "prefixes") : count(keyCount, "key");
}

const FeedTable: FC<{ feeds: readonly FeedStatus[]; entries: string; now: number }> = ({
  feeds,
  entries,
  now,
}) => (
  <Table
    columns={[
      "Feed",
      "State",
      { label: entries, isNumeric: true },
      "Confirmed",
      "Last change",
      { label: "Actions", isHidden: true },
    ]}
    stacks
  >
    {feeds.map((feed) => (
      <FeedRow feed={feed} entries={entries} now={now} />
    ))}
  </Table>
);

const FeedRow: FC<{ feed: FeedStatus; entries: string; now: number }> = ({ feed, entries, now }) => {
  const { id, source, prefixCount, keyCount, age, error, skipped, lastChange, isCustom } = feed;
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
      <td data-label="State">
        <div>
          <State feed={feed} />
          {error && <p class="hint">{error}</p>}
          {skipped.length > 0 && <p class="hint">Left out: {skipped.join("; ")}</p>}
        </div>
      </td>
      <td data-label={entries} class="number">
        {figure(keyCount ?? prefixCount)}
      </td>
      <td data-label="Confirmed" class="tight">
        {age === null ? "Never" : ago(age * SECOND)}
      </td>
      <td data-label="Last change" class="tight">
        {lastChange ? (
          <span>
            <Ago at={lastChange.at} now={now} />{" "}
            <span class="aside">
              +{figure(lastChange.added)} −{figure(lastChange.removed)}
            </span>
          </span>
        ) : (
          "None"
        )}
      </td>
      <td>
        <div class="row-actions">
          {!isCustom &&
            keyCount === undefined &&
            ["json", "txt"].map((format) => (
              <a href={to(`/ranges/${id}.${format}`)}>
                <span class="unseen">{id}</span>.{format}
              </a>
            ))}
          <PostForm action={to(`/crawlers/feeds/${encodeURIComponent(id)}/refresh`)}>
            <button type="submit">
              Refresh now<span class="unseen">: {id}</span>
            </button>
          </PostForm>
        </div>
      </td>
    </tr>
  );
};

const State: FC<{ feed: FeedStatus }> = ({ feed: { error, fresh, age } }) => {
  if (error) return <Badge tone="bad">Failing</Badge>;
  if (fresh) return <Badge tone="good">Fresh</Badge>;
  return age === null ? <Badge tone="plain">Not fetched yet</Badge> : <Badge tone="warn">Stale</Badge>;
};
