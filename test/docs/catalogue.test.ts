import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { chainOf } from "../../src/core/robots/match.ts";
import { read } from "./manual.ts";

const code = (items) => items.map((item) => `\`${item}\``).join(", ");
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** An operator is linked where it is first named. */
function createOperatorNamer() {
  const linked = new Set();
  return ({ name, page }) => {
    if (!page || linked.has(page)) return name;
    linked.add(page);
    return `[${name}](${page})`;
  };
}

const nameOf = ({ token, aliases }) => `\`${token}\`${aliases ? ` (also ${code(aliases)})` : ""}`;

function checksOf({ feeds = [], ranges = [], hosts = [], signatureAgents = [] }) {
  const signers = signatureAgents.length > 0 && `signer ${code(signatureAgents)}`;
  return [code([...feeds, ...ranges, ...hosts]), signers].filter(Boolean).join(", ");
}

function notesOf(crawler) {
  const { ignoresRobots, variantOf, robotsOnly, honestClients, hasPartialChecks } = crawler;
  const groups = code(chainOf(crawler).slice(1));
  const notes = [
    variantOf && `variant of \`${variantOf}\``,
    ignoresRobots ? "may ignore" : groups !== "`*`" && (groups ? `follows ${groups}` : "ignores `*`"),
    robotsOnly && "robots.txt only",
    hasPartialChecks && "partial",
    honestClients && `shared${honestClients === true ? "" : ` beside \`${honestClients}\``}`,
  ];
  return notes.filter(Boolean).join("; ");
}

const groupsOf = (items, keyOf) => [...Map.groupBy(items, keyOf).values()];

/** An operator's crawlers that are checked and treated alike share a row. */
function rowsOf(crawlers, nameOperator) {
  return groupsOf(crawlers, ({ operator }) => operator.name).flatMap((ofOperator) =>
    groupsOf(ofOperator, (crawler) =>
      [crawler.operator.page, checksOf(crawler), notesOf(crawler)].join(),
    ).map((alike) => [
      nameOperator(alike[0].operator),
      groupsOf(alike, ({ purpose }) => purpose)
        .map((same) => `${same[0].purpose}: ${same.map(nameOf).join(", ")}`)
        .join("; "),
      checksOf(alike[0]),
      notesOf(alike[0]),
    ]),
  );
}

function listOf(crawlers, nameOperator) {
  const entryOf = (alike) => `${alike.map(nameOf).join(", ")} (${nameOperator(alike[0].operator)})`;
  return groupsOf(crawlers, ({ purpose }) => purpose)
    .map((same) => {
      const entries = groupsOf(same, ({ operator }) => `${operator.name} ${operator.page}`).map(entryOf);
      return `- **${same[0].purpose}:** ${entries.join("; ")}.`;
    })
    .join("\n");
}

test("the tables of crawlers and feeds are the catalogue", async () => {
  const nameOperator = createOperatorNamer();
  const { described, plain } = Object.groupBy(BUILT_IN.crawlers.values(), (crawler) =>
    checksOf(crawler) || notesOf(crawler) ? "described" : "plain",
  );
  const generated = [
    "## Catalogue",
    table(["operator", "purpose and tokens", "verified by", "notes"], rowsOf(described, nameOperator)),
    "## Crawlers that cannot be verified",
    listOf(plain, nameOperator),
    "## Feeds",
    `${[...BUILT_IN.feeds.values()].map(({ id, url }) => `[\`${id}\`](${url})`).join(",\n")}.`,
  ];
  const [introduction] = read("docs/crawlers.md").split("## Catalogue");
  await expect(`${introduction}${generated.join("\n\n")}\n`).toMatchFileSnapshot(
    join(ROOT, "docs/crawlers.md"),
  );
});
