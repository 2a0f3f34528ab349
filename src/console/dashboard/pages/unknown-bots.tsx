import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import { PURPOSE_WORDS, ruleName } from "../../../core/policy/describe.ts";
import { validatePolicy } from "../../../core/policy/input/validate.ts";
import { reaches } from "../../../core/policy/precedence.ts";
import { quote } from "../../../core/words.ts";
import { Problem } from "../../admin/admin.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { crawlerPath, trafficOver } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { runEdit, valuesOf } from "../editing/edit.tsx";
import { Card, Empty } from "../parts/basics.tsx";
import { Button, PostForm } from "../parts/buttons.tsx";
import { Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { ACTIONS, Amount, numeric, Table } from "../parts/table.tsx";

export const unknownBotRoutes = new Hono<AdminEnv>()
  .get("/", (c) => {
    const { unknown } = trafficOver(c.env, "30d");

    const lead =
      "Visitors of the last 30 days that call themselves a bot, crawler or spider, and are in no catalogue.";
    return page(
      c,
      { title: "Unknown bots", current: currentPolicy(c.env), lead, form: { values: new URLSearchParams() } },
      <Card>
        {unknown.length === 0 ? (
          <Empty title="None so far">Every bot that has named itself is in the catalogue.</Empty>
        ) : (
          <>
            <p class="hint">
              Only the name is counted, never an address or a path. Once a bot is one of your own crawlers,
              rules can name it, and those for its purpose reach it.
            </p>
            <Table columns={["Calls itself", numeric("Requests"), ACTIONS]} stacks>
              {unknown.map((bot) => (
                <BotRow {...bot} />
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
    const id = token.toLowerCase();
    return runEdit(c, values, {
      title: "Add this bot to your own crawlers?",
      doneAt: crawlerPath(id),
      draft({ policy, compiled }) {
        const customCrawlers = [...(policy.customCrawlers ?? []), { token, purpose }];
        return compiled.catalogue.crawlers.has(id)
          ? { policy }
          : validatePolicy({ ...policy, customCrawlers });
      },
      caution(_, draft) {
        const rule = new CompiledPolicy(draft).rules.find(
          (each) => (each.source.access === "block" || each.source.rateLimit) && reaches(each, id),
        );
        if (!rule) return undefined;
        return `${ruleName(rule)} will ${rule.source.access === "block" ? "refuse" : "slow"} whoever sends the name ${token}. Make sure that it is no app that people read with.`;
      },
    });
  });

const BotRow: FC<{ token: string; requests: number }> = ({ token, requests }) => (
  <tr>
    <th scope="row">{token}</th>
    <Amount label="Requests" of={requests} />
    <td>
      <PostForm action={to("/crawlers/unknown")} fields={{ token, intent: "quick" }} class="filters add-bot">
        <Select
          name="purpose"
          id={`purpose-${token}`}
          label={["Purpose", <span class="unseen"> of {token}</span>]}
          options={{ "": "Choose one", ...PURPOSE_WORDS }}
          required
        />
        <Button>
          Add as own crawler<span class="unseen">: {token}</span>
        </Button>
      </PostForm>
    </td>
  </tr>
);
