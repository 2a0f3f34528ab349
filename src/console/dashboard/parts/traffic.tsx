import type { Child, FC } from "hono/jsx";
import { readablePath } from "../../../core/policy/describe.ts";
import { figure } from "../../../core/words.ts";
import { type Counts, claimsIn } from "../../../gate/counting/tally.ts";
import { monthsKept, periodWords, RECENT_PERIODS } from "../../admin/period.ts";
import { crawlerPath, type FetchedPath, type Series } from "../../admin/traffic.ts";
import { to } from "../document.ts";
import { Empty, Table, Tabs } from "./basics.tsx";

/** `key` is the class of the chart's colour that it stands for. */
type Figure = readonly [words: string, amountIn: (counts: Counts) => number, key?: string];

export const VERDICT_FIGURES: readonly Figure[] = [
  ["Real", ({ verified }) => verified, "verified"],
  ["Unverified", ({ unverified }) => unverified, "unverified"],
  ["Fake", ({ spoofed }) => spoofed, "spoofed"],
];

/** Large figures in a row, each beside that of the period before. */
export const Figures: FC<{ figures: readonly Figure[]; series: Series }> = ({
  figures,
  series: { totals, previous },
}) => (
  <dl class="totals">
    {figures.map(([words, amountIn, key]) => (
      <div>
        <dt class={key && `key ${key}`}>{words}</dt>
        <dd>{figure(amountIn(totals))}</dd>
        {previous && <dd class="hint">{figure(amountIn(previous))} before</dd>}
      </div>
    ))}
  </dl>
);

/** The figure of the present mode, and that of the other if the period has any of it. */
export function refusalFigures({ refused, wouldRefuse }: Counts, isMonitoring: boolean): Figure[] {
  const figures: Figure[] = [];
  if (refused > 0 || !isMonitoring) figures.push(["Refused", (counts) => counts.refused]);
  if (wouldRefuse > 0 || isMonitoring) figures.push(["Would be refused", (counts) => counts.wouldRefuse]);
  return figures;
}

/** Why the fakes and the refusals are not the same number, when they are not. */
export const FakeAndRefused: FC<{ totals: Counts }> = ({ totals: { spoofed, refused, wouldRefuse } }) =>
  spoofed === refused ? null : (
    <p class="hint">
      Fake and refused differ because anyone may read robots.txt, even a fake
      {wouldRefuse > 0 && ", and monitor mode lets every fake through"}. Refusals also count crawlers that
      your rules block, and those asked to come back later.
    </p>
  );

/** A cell with a number, which links to the requests behind it if there are any. */
export const Amount: FC<{ of: number; href?: string }> = ({ of, href }) => (
  <td class={of ? "number" : "number zero"}>{of && href ? <a href={href}>{figure(of)}</a> : figure(of)}</td>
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
            <Share part={requests} whole={shown[0]?.requests ?? 1} />
            <span>{readablePath(hasOneHost ? url.slice(url.indexOf("/")) : url)}</span>
          </span>
          {figure(requests)}
        </li>
      ))}
    </ol>
  );
};

export function crawlerPage(id: string, period?: string): string {
  return to(crawlerPath(id), { period });
}

type Point = Series["series"][number];

const STACK = ["verified", "unverified", "spoofed"] as const;
const GRID_LINES = 4;

/** Stacked bars. Every length is a percentage, so the chart fills any width and its text keeps its size. */
export const Chart: FC<{ traffic: Series }> = ({ traffic: { series, span } }) => {
  const top = roundedUp(Math.max(...series.map(claimsIn)));
  const labelOf = ({ startsAt }: Point): string => {
    const text = new Date(startsAt).toUTCString();
    return span === "hour" ? text.slice(17, 22) : text.slice(5, 11).replace(/^0/, "");
  };
  const slot = 100 / series.length;
  const every = Math.ceil(series.length / 5);
  const levels = Array.from({ length: GRID_LINES + 1 }, (_, index) => index / GRID_LINES);
  return (
    <>
      <div class="chart">
        <svg
          role="img"
          aria-label={`Crawler requests per ${span}, by verdict. The same figures follow as a table.`}
        >
          {levels.map((level) => (
            <g class="grid">
              <line x1="0" x2="100%" y1={percent(100 - level * 100)} y2={percent(100 - level * 100)} />
              <text x="-8" y={percent(100 - level * 100)} dy="4">
                {shortFigure(top * level)}
              </text>
            </g>
          ))}
          {series.map((point, index) => (
            <g class="bar">
              <title>{`${labelOf(point)}: ${figure(point.verified)} real, ${figure(point.unverified)} unverified, ${figure(point.spoofed)} fake`}</title>
              <rect class="slot" x={percent(index * slot)} width={percent(slot)} y="0" height="100%" />
              <Stack point={point} top={top} x={(index + 0.18) * slot} width={0.64 * slot} />
              {(series.length - 1 - index) % every === 0 && (
                <text x={percent((index + 0.5) * slot)} y="100%" dy="20">
                  {labelOf(point)}
                </text>
              )}
            </g>
          ))}
        </svg>
      </div>
      <details class="figures">
        <summary>Show as a table</summary>
        <Table
          columns={[
            "From (UTC)",
            { label: "Real", isNumeric: true },
            { label: "Unverified", isNumeric: true },
            { label: "Fake", isNumeric: true },
          ]}
        >
          {series.toReversed().map((point) => (
            <tr>
              <th scope="row">{labelOf(point)}</th>
              {STACK.map((verdict) => (
                <td class="number">{figure(point[verdict])}</td>
              ))}
            </tr>
          ))}
        </Table>
      </details>
    </>
  );
};

const Stack: FC<{ point: Point; top: number; x: number; width: number }> = ({ point, top, x, width }) => {
  let y = 100;
  return (
    <>
      {STACK.filter((verdict) => point[verdict] > 0).map((verdict) => {
        const height = (100 * point[verdict]) / top;
        y -= height;
        return (
          <rect
            class={verdict}
            x={percent(x)}
            width={percent(width)}
            y={percent(y)}
            height={percent(height)}
          />
        );
      })}
    </>
  );
};

/** A bar behind a row of a list, as long as its share of the largest. */
const Share: FC<{ part: number; whole: number }> = ({ part, whole }) => (
  <svg class="share" aria-hidden="true">
    <rect width={percent((100 * part) / whole)} height="100%" rx="4" />
  </svg>
);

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
  return `${share.toFixed(2)}%`;
}

/** This month and the last are tabs too. An earlier one can be named in the address. */
export const PeriodTabs: FC<{ path: string; current: string; now: number }> = ({ path, current, now }) => {
  const wordsOf = (period: string): string =>
    RECENT_PERIODS[period]?.words ?? periodWords(period).replace(/ \d+$/, "");
  const periods = new Set([...Object.keys(RECENT_PERIODS), ...monthsKept(now).slice(0, 2), current]);
  return (
    <Tabs
      label="Period"
      current={wordsOf(current)}
      links={Object.fromEntries([...periods].map((period) => [wordsOf(period), to(path, { period })]))}
    />
  );
};
