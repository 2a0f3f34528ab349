import { Hono } from "hono";
import type { FC } from "hono/jsx";
import {
  changesIn,
  currentPolicy,
  DEFAULT_SUMMARY,
  HISTORY_PAGE,
  historyPage,
  revisionNumbered,
} from "../../admin/revisions.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { Ago, Badge, Card, formatTime } from "../parts/basics.tsx";
import { LinkButton, PostButton } from "../parts/buttons.tsx";
import { Changes } from "../parts/changes.tsx";
import { page } from "../parts/layout.tsx";
import { usePolicy } from "../parts/page-context.tsx";
import { ACTIONS, RowActions, Table } from "../parts/table.tsx";

export const historyRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const current = currentPolicy(c.env);
    const entries = historyPage(c.env, c.req.query("before"));
    const hasOlder = entries.length === HISTORY_PAGE;
    const shown = hasOlder ? entries : [...entries, DEFAULT_SUMMARY];
    const lead = "Every save is kept. Restoring an old revision saves it again as the newest.";
    return page(
      c,
      { title: "History", current, lead },
      <Card>
        <Table columns={["No.", "Change", "By", "When", ACTIONS]} stacks class="rules">
          {shown.map(({ revision, summary, message, author, savedAt }) => (
            <tr>
              <th scope="row" class="aside">
                {revision}
              </th>
              <td>
                <a href={to(`/history/${revision}`)}>{summary}</a>
                {message && <p class="hint">{message}</p>}
              </td>
              <td data-label="By">{author}</td>
              <td data-label="When" class="tight">
                {savedAt ? <Ago at={savedAt} /> : "At the start"}
              </td>
              <RowActions>
                <Restore revision={revision} />
              </RowActions>
            </tr>
          ))}
        </Table>
        {hasOlder && (
          <nav class="actions pager" aria-label="Pages of history">
            <LinkButton href={to("/history", { before: entries.at(-1)?.revision })}>Older</LinkButton>
          </nav>
        )}
      </Card>,
    );
  })
  .get("/:revision", async (c) => {
    const current = currentPolicy(c.env);
    const entry = revisionNumbered(c.env, c.req.param("revision"));
    const { revision, author, savedAt, summary, message, restored, commit, policy } = entry;
    const source = commit ? `, from commit ${commit.slice(0, 7)}` : "";
    const lead = savedAt ? `Saved by ${author} on ${formatTime(savedAt)}${source}.` : summary;
    return page(
      c,
      { title: `Revision ${revision}`, current, lead, actions: <Restore revision={revision} /> },
      <Card title="What it changed">
        {restored !== undefined && (
          <p>
            It restored <a href={to(`/history/${restored}`)}>revision {restored}</a>.
          </p>
        )}
        {message && <blockquote>{message}</blockquote>}
        <Changes changes={changesIn(c.env, entry)} />
        <details>
          <summary>The whole policy at this revision</summary>
          <pre>{JSON.stringify(policy, null, 2)}</pre>
        </details>
      </Card>,
    );
  })
  .get("/:revision/restore", (c) => c.redirect(to("/history")))
  .post("/:revision/restore", async (c) => {
    const { revision, policy } = revisionNumbered(c.env, c.req.param("revision"));
    return runEdit(c, await valuesOf(c), {
      title: `Restore revision ${revision}?`,
      doneAt: "/history",
      draft: () => ({ policy }),
      restored: revision,
    });
  });

const Restore: FC<{ revision: number }> = ({ revision }) =>
  revision === usePolicy().revision ? (
    <Badge tone="good">Current</Badge>
  ) : (
    <PostButton action={to(`/history/${revision}/restore`)}>
      Restore<span class="unseen"> revision {revision}</span>
    </PostButton>
  );
