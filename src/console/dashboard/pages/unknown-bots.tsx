import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import { PURPOSE_WORDS, ruleName } from "../../../core/policy/describe.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { reaches } from "../../../core/policy/precedence.ts";
import { figure, quote } from "../../../core/words.ts";
import { Problem } from "../../admin/admin.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { crawlerPath, trafficOver } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { CrawlerTabs } from "../parts/access.tsx";
import { Card, Empty, Table } from "../parts/basics.tsx";
import { Hidden, PostForm } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";

export const unknownBotRoutes = new Hono<AdminEnv>()
  .get("/", (c) => {
    const { unknown } = trafficOver(c.env, "30d");
    const { revision } = currentPolicy(c.env);
    const lead =
      "Visitors of the last 30 days that call themselves a bot, crawler or spider, and are in no catalogue.";
    return page(
      c,
      { title: "Unknown bots", section: "Crawlers", lead, actions: <CrawlerTabs current="Unknown bots" /> },
      <Card>
        {unknown.length === 0 ? (
          <Empty title="None so far">Every bot that has named itself is in the catalogue.</Empty>
        ) : (
          <>
            <p class="hint">
              Only the name is counted, never an address or a path. Once a bot is one of your own crawlers,
              rules can name it, and those for its purpose reach it.
            </p>
            <Table
              columns={[
                "Calls itself",
                { label: "Requests", isNumeric: true },
                { label: "Actions", isHidden: true },
              ]}
              stacks
            >
              {unknown.map((bot) => (
                <BotRow {...bot} revision={revision} />
              ))}
            </Table>
          </>
        )}
      </Card>,
    );
  })
  .post("/", async (c) => {
    const values = await valuesOf(c);
    const [token, purpose] = [values.get("token") ?? "", values.get("purpose")];
    if (!purpose) throw new Problem("bad-request", `Go back and choose a purpose for ${quote(token)}.`);
    return runEdit(c, values, {
      title: "Add this bot to your own crawlers?",
      section: "Crawlers",
      doneAt: crawlerPath(token.toLowerCase()),
      draft: ({ policy, compiled }) =>
        compiled.catalogue.crawlers.has(token.toLowerCase())
          ? { policy }
          : validatePolicy({
              ...policy,
              customCrawlers: [...(policy.customCrawlers ?? []), { token, purpose }],
            }),
      caution: (_, draft) => {
        const rule = new CompiledPolicy(draft).rules.find(
          (each) =>
            (each.source.access === "block" || each.source.rateLimit) && reaches(each, token.toLowerCase()),
        );
        return (
          rule &&
          `${ruleName(rule)} will ${rule.source.access === "block" ? "refuse" : "slow"} whoever sends the name ${token}. Make sure that it is no app that people read with.`
        );
      },
    });
  });

const BotRow: FC<{ token: string; requests: number; revision: number }> = ({ token, requests, revision }) => (
  <tr>
    <th scope="row">{token}</th>
    <td data-label="Requests" class="number">
      {figure(requests)}
    </td>
    <td>
      <PostForm action={to("/crawlers/unknown")} class="filters add-bot">
        <Hidden values={Object.entries({ token, revision, intent: "quick" })} />
        <div class="field">
          <label for={`purpose-${token}`}>
            Purpose<span class="unseen"> of {token}</span>
          </label>
          <select id={`purpose-${token}`} name="purpose" required>
            <option value="">Choose one</option>
            {Object.entries(PURPOSE_WORDS).map(([purpose, words]) => (
              <option value={purpose}>{words}</option>
            ))}
          </select>
        </div>
        <button type="submit">
          Add as own crawler<span class="unseen">: {token}</span>
        </button>
      </PostForm>
    </td>
  </tr>
);
