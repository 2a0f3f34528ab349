import type { FC } from "hono/jsx";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import type { CompiledPolicy } from "../../../core/policy/compile.ts";
import { figure } from "../../../core/words.ts";
import type { Company, WeighedPurpose } from "../../admin/companies.ts";
import { WEIGHED_PURPOSES } from "../../admin/companies.ts";
import { periodWords } from "../../admin/period.ts";
import { to } from "../document.ts";
import { Card, Empty, Table } from "./basics.tsx";
import { crawlerPage, PeriodTabs } from "./traffic.tsx";

const HEADINGS: Readonly<Record<WeighedPurpose, string>> = {
  search: "Search",
  "ai-training": "Training",
  "ai-search": "AI answers",
  "user-fetch": "Users",
};
const MAX_COMPANIES = 25;
const MAX_CRAWLERS = 5;

export const Companies: FC<{
  companies: readonly Company[];
  period: string;
  policy: CompiledPolicy;
  now: number;
}> = ({ companies, period, policy, now }) => (
  <Card title="What each company takes and sends back">
    <PeriodTabs path="/crawlers" current={period} now={now} />
    {companies.length === 0 ? (
      <Empty title={`No search or AI company came in ${periodWords(period)}`}>Try a longer period.</Empty>
    ) : (
      <Table
        columns={[
          "Company",
          ...[...Object.values(HEADINGS), "Visits sent"].map((label) => ({
            label,
            isNumeric: true as const,
          })),
          "Allowed now",
        ]}
        stacks
        class="companies"
      >
        {companies.slice(0, MAX_COMPANIES).map((company) => (
          <CompanyRow company={company} period={period} catalogue={policy.catalogue} />
        ))}
      </Table>
    )}
    <p class="hint">
      Requests go by each crawler's main purpose, and fakes are left out.{" "}
      {policy.source.referrals ? (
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

const CompanyRow: FC<{ company: Company; period: string; catalogue: Catalogue }> = ({
  company: { name, requests, unverified, visits, previous, allowed, crawlers },
  period,
  catalogue,
}) => (
  <tr>
    <th scope="row">
      <strong>{name}</strong>
      <p class="hint">
        {crawlers.slice(0, MAX_CRAWLERS).map(({ id, requests }, index) => (
          <>
            {index > 0 && " · "}
            <a href={crawlerPage(id, period)}>{catalogue.crawlers.get(id)?.token}</a> {figure(requests)}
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

const Compared: FC<{ label: string; amount: number | null; before?: number | null }> = ({
  label,
  amount,
  before,
}) => (
  <td data-label={label} class={amount ? "number" : "number zero"}>
    <div>
      {amount === null ? "Unknown" : figure(amount)}
      {typeof before === "number" && before + (amount ?? 0) > 0 && (
        <p class="hint">{figure(before)} before</p>
      )}
    </div>
  </td>
);
