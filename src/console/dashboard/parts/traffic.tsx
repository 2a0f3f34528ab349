import type { Child, FC } from "hono/jsx";
import { readablePath } from "../../../core/policy/describe.ts";
import { figure } from "../../../core/words.ts";
import type { Counts } from "../../../gate/counting/tally.ts";
import { crawlerPath } from "../../admin/crawler-report.ts";
import type { FetchedPath } from "../../admin/traffic.ts";
import { Empty } from "./basics.tsx";
import { Share } from "./chart.tsx";
import { to } from "./links.ts";

/** `key` is the class of the chart's colour that it stands for. */
type Figure = readonly [words: string, amount: number, key?: string];

/** Large figures in a row. */
export const Figures: FC<{ figures: readonly Figure[] }> = ({ figures }) => (
  <dl class="totals">
    {figures.map(([words, amount, key]) => (
      <div>
        <dt class={key && `key ${key}`}>{words}</dt>
        <dd>{figure(amount)}</dd>
      </div>
    ))}
  </dl>
);

/** The figure of the present mode, and that of the other if the period has any of it. */
export function refusalFigures({ refused, wouldRefuse }: Counts, isMonitoring: boolean): Figure[] {
  const figures: Figure[] = [];
  if (refused > 0 || !isMonitoring) figures.push(["Refused", refused]);
  if (wouldRefuse > 0 || isMonitoring) figures.push(["Would be refused", wouldRefuse]);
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
