import type { Child, FC } from "hono/jsx";
import { readablePath } from "../../../core/policy/describe.ts";
import { figure } from "../../../core/words.ts";
import { type Counts, claimsIn } from "../../../gate/counting/tally.ts";
import { monthsKept, periodWords, RECENT_PERIODS } from "../../admin/period.ts";
import { crawlerPath, type FetchedPath, type Series } from "../../admin/traffic.ts";
import { to } from "../document.ts";
import { Empty, Tabs, VERDICT_LOOKS } from "./basics.tsx";
import { useNow, useToken } from "./page-context.tsx";
import { Amount, numeric, Table } from "./table.tsx";

const STACK = ["verified", "unverified", "spoofed"] as const;
type Verdicts = Pick<Counts, (typeof STACK)[number]>;

/** `key` is the class of the chart's colour that it stands for. */
export type Figure = readonly [words: string, amountIn: (counts: Counts) => number, key?: string];

export const VERDICT_FIGURES = STACK.map(
  (verdict): Figure => [VERDICT_LOOKS[verdict].words, (counts) => counts[verdict], verdict],
);

/** Large figures in a row, each beside that of the period before. */
export const Figures: FC<{ figures: readonly Figure[]; series: Series }> = ({ figures, series }) => (
  <dl class="totals">
    {figures.map(([words, amountIn, key]) => (
      <div>
        <dt class={key ? `hint key ${key}` : "hint"}>{words}</dt>
        <dd>{figure(amountIn(series.totals))}</dd>
        {series.previous && <dd class="hint">{figure(amountIn(series.previous))} before</dd>}
      </div>
    ))}
  </dl>
);

/** `fakesAt` is where the row's fake requests are listed. */
type VerdictRow = Verdicts & Readonly<{ name: Child; fakesAt?: string }>;

export const VerdictTable: FC<{ heading: string; rows: readonly VerdictRow[] }> = ({ heading, rows }) => (
  <Table columns={[heading, ...VERDICT_FIGURES.map(([words]) => numeric(words))]}>
    {rows.map(({ name, verified, unverified, spoofed, fakesAt }) => (
      <tr>
        <th scope="row">{name}</th>
        <Amount of={verified} />
        <Amount of={unverified} />
        <Amount of={spoofed} href={fakesAt} />
      </tr>
    ))}
  </Table>
);

export const MostFetched: FC<{ paths: readonly FetchedPath[]; children: Child }> = ({ paths, children }) => {
  const shown = paths.slice(0, 10);
  const hasOneHost = new Set(shown.map(({ url }) => url.split("/", 1)[0])).size === 1;
  return shown.length === 0 ? (
    <Empty title="Nothing yet">{children}</Empty>
  ) : (
    <ol class="ranking">
      {shown.map(({ url, requests }) => (
        <li>
          <span>
            <svg class="share" aria-hidden="true">
              <rect width={percent(requests / (shown[0]?.requests ?? 1))} height="100%" rx="4" />
            </svg>
            <span>{readablePath(hasOneHost ? url.slice(url.indexOf("/")) : url)}</span>
          </span>
          {figure(requests)}
        </li>
      ))}
    </ol>
  );
};

export const CrawlerLink: FC<{ id: string; period?: string }> = ({ id, period }) => (
  <a href={to(crawlerPath(id), { period })}>{useToken(id)}</a>
);

const GRID_LINES = 4;

/** Stacked bars. Every length is a percentage, so the chart fills any width and its text keeps its size. */
export const Chart: FC<{ traffic: Series }> = ({ traffic: { series, span } }) => {
  const top = roundedUp(Math.max(...series.map(claimsIn)));
  const points = series.map((point) => {
    const time = new Date(point.startsAt).toUTCString();
    return { ...point, name: span === "hour" ? time.slice(17, 22) : time.slice(5, 11).replace(/^0/, "") };
  });
  const slot = 1 / series.length;
  const every = Math.ceil(series.length / 5);
  const description = `Crawler requests per ${span}, by verdict. The same figures follow as a table.`;
  const levels = Array.from({ length: GRID_LINES + 1 }, (_, index) => index / GRID_LINES);
  return (
    <>
      <div class="chart">
        <svg role="img" aria-label={description}>
          {levels.map((level) => (
            <g class="grid">
              <line x1="0" x2="100%" y1={percent(1 - level)} y2={percent(1 - level)} />
              <text x="-8" y={percent(1 - level)} dy="4">
                {shortFigure(top * level)}
              </text>
            </g>
          ))}
          {points.map((point, index) => (
            <g class="bar">
              <title>{`${point.name}: ${figure(point.verified)} real, ${figure(point.unverified)} unverified, ${figure(point.spoofed)} fake`}</title>
              <rect class="slot" x={percent(index * slot)} width={percent(slot)} y="0" height="100%" />
              {stackOf(point, top, percent((index + 0.18) * slot), percent(0.64 * slot))}
              {(series.length - 1 - index) % every === 0 && (
                <text x={percent((index + 0.5) * slot)} y="100%" dy="20">
                  {point.name}
                </text>
              )}
            </g>
          ))}
        </svg>
      </div>
      <details class="figures">
        <summary>Show as a table</summary>
        <VerdictTable heading="From (UTC)" rows={points.toReversed()} />
      </details>
    </>
  );
};

function stackOf(point: Verdicts, top: number, x: string, width: string): Child[] {
  let y = 1;
  return STACK.filter((verdict) => point[verdict] > 0).map((verdict) => {
    const height = point[verdict] / top;
    y -= height;
    return <rect class={verdict} x={x} width={width} y={percent(y)} height={percent(height)} />;
  });
}

/** The top of the scale, such that each grid line falls on a round number. */
function roundedUp(highest: number): number {
  const least = Math.max(1, highest / GRID_LINES);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  return GRID_LINES * magnitude * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * magnitude >= least) ?? 10);
}

function shortFigure(amount: number): string {
  if (amount >= 1e6) return `${amount / 1e6}M`;
  return amount >= 1e3 ? `${amount / 1e3}k` : String(amount);
}

function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}

/** This month and the last are tabs too. An earlier one can be named in the address. */
export const PeriodTabs: FC<{ path: string; current: string }> = ({ path, current }) => {
  const wordsOf = (period: string): string =>
    RECENT_PERIODS[period]?.words ?? periodWords(period).replace(/ \d+$/, "");
  const periods = new Set([...Object.keys(RECENT_PERIODS), ...monthsKept(useNow()).slice(0, 2), current]);
  const links = Object.fromEntries([...periods].map((period) => [wordsOf(period), to(path, { period })]));
  return <Tabs label="Period" current={wordsOf(current)} links={links} />;
};
