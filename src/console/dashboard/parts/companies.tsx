import type { FC } from "hono/jsx";
import { figure } from "../../../core/words.ts";
import { type Company, WEIGHED_PURPOSES, type WeighedPurpose } from "../../admin/companies.ts";
import { periodWords } from "../../admin/period.ts";
import { to } from "../document.ts";
import { Card, Empty } from "./basics.tsx";
import { usePolicy } from "./page-context.tsx";
import { Cell, numeric, Table } from "./table.tsx";
import { CrawlerLink, PeriodTabs } from "./traffic.tsx";

const HEADINGS: Readonly<Record<WeighedPurpose, string>> = {
  search: "Search",
  "ai-training": "Training",
  "ai-search": "AI answers",
  "user-fetch": "Users",
};
const COLUMNS = ["Company", ...Object.values(HEADINGS).map(numeric), numeric("Visits sent"), "Allowed now"];
const MAX_COMPANIES = 25;
const MAX_CRAWLERS = 5;

export const Companies: FC<{ companies: readonly Company[]; period: string }> = ({ companies, period }) => (
  <Card title="What each company takes and sends back">
    <PeriodTabs path="/crawlers" current={period} />
    {companies.length === 0 ? (
      <Empty title={`No search or AI company came in ${periodWords(period)}`}>Try a longer period.</Empty>
    ) : (
      <Table columns={COLUMNS} stacks class="companies">
        {companies.slice(0, MAX_COMPANIES).map((company) => (
          <CompanyRow company={company} period={period} />
        ))}
      </Table>
    )}
    <p class="hint">
      Requests go by each crawler's main purpose, and fakes are left out.{" "}
      {usePolicy().policy.referrals ? (
        "Visits are a floor, since many apps do not say where a person came from."
      ) : (
        <>
          Visits are not counted until you turn that on in <a href={`${to("/settings")}#visits`}>Settings</a>.
        </>
      )}{" "}
      <a href={to("/api/traffic.csv", { period })} download="traffic.csv">
        Export as CSV
      </a>
    </p>
  </Card>
);

const CompanyRow: FC<{ company: Company; period: string }> = ({
  company: { name, requests, unverified, visits, previous, allowed, crawlers },
  period,
}) => (
  <tr>
    <th scope="row">
      <strong>{name}</strong>
      <p class="hint">
        {crawlers.slice(0, MAX_CRAWLERS).map(({ id, requests }, index) => (
          <>
            {index > 0 && " · "}
            <CrawlerLink id={id} period={period} /> {figure(requests)}
          </>
        ))}
        {unverified > 0 && ` (${figure(unverified)} unverified)`}
      </p>
    </th>
    {WEIGHED_PURPOSES.map((purpose) => (
      <Compared label={HEADINGS[purpose]} amount={requests[purpose]} before={previous?.requests[purpose]} />
    ))}
    <Compared label="Visits sent" amount={visits} before={previous?.visits} />
    <td data-label="Allowed">
      {WEIGHED_PURPOSES.filter((purpose) => (allowed[purpose] ?? "no") !== "no")
        .map((purpose) => HEADINGS[purpose] + (allowed[purpose] === "partly" ? " in part" : ""))
        .join(", ") || "Nothing"}
    </td>
  </tr>
);

type ComparedProps = Readonly<{ label: string; amount: number | null; before?: number | null }>;

const Compared: FC<ComparedProps> = ({ label, amount, before }) => (
  <Cell label={label} class={amount ? "number" : "number zero"}>
    {amount === null ? "Unknown" : figure(amount)}
    {typeof before === "number" && before + (amount ?? 0) > 0 && <p class="hint">{figure(before)} before</p>}
  </Cell>
);
