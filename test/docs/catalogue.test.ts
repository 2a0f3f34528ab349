import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { chainOf } from "../../src/core/robots/match.ts";
import { read } from "./manual.ts";

const code = (items) => items.map((item) => `\`${item}\``).join(", ");
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

function rowOf(crawler) {
  const { token, operator, purpose, feeds = [], ranges = [], hosts = [], signatureAgents = [] } = crawler;
  const { ignoresRobots, variantOf, robotsOnly, honestClients, hasPartialChecks, aliases } = crawler;
  const checks = [
    code([...feeds, ...ranges, ...hosts]),
    signatureAgents.length > 0 && `a signature from ${code(signatureAgents)}`,
  ];
  const notes = [
    variantOf && `variant of \`${variantOf}\``,
    robotsOnly && "only in robots.txt",
    hasPartialChecks && "its checks cannot prove a fake",
    honestClients &&
      `shared with honest clients${honestClients === true ? "" : ` beside \`${honestClients}\``}`,
    aliases && `also ${code(aliases)}`,
  ];
  return [
    code([token]),
    operator.page ? `[${operator.name}](${operator.page})` : operator.name,
    purpose,
    checks.filter(Boolean).join(", "),
    ignoresRobots ? "may ignore it" : code(chainOf(crawler).slice(1)) || "its own only",
    notes.filter(Boolean).join("; "),
  ];
}

test("the tables of crawlers and feeds are the catalogue", async () => {
  const crawlers = table(
    ["token", "operator", "purpose", "verified by", "robots.txt", "notes"],
    [...BUILT_IN.crawlers.values()].map(rowOf),
  );
  const feeds = table(
    ["id", "source"],
    [...BUILT_IN.feeds.values()].map(({ id, url }) => [code([id]), url]),
  );
  const [introduction] = read("docs/crawlers.md").split("## Catalogue");
  await expect(`${introduction}## Catalogue\n\n${crawlers}\n\n## Feeds\n\n${feeds}\n`).toMatchFileSnapshot(
    join(ROOT, "docs/crawlers.md"),
  );
});
