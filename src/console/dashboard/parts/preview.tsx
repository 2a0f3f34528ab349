import type { FC } from "hono/jsx";
import type { DiffLine, Preview, SampleMarks } from "../../../analysis/inspect/preview.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { count } from "../../../core/words.ts";
import { AffectedView } from "./affected.tsx";
import { Notice } from "./basics.tsx";
import { Diff, Findings } from "./changes.tsx";

/** With `hasWarned`, the page has shown the worst findings above this, so it must not say that there are none. */
export const PreviewView: FC<{ preview: Preview; hasSample?: boolean; hasWarned?: boolean }> = ({
  preview: { consequences, affected, sample, robots, findings },
  hasSample,
  hasWarned,
}) => (
  <div class="preview">
    {consequences.map((sentence) => (
      <Notice tone="warn">{sentence}</Notice>
    ))}
    <AffectedView affected={affected} />
    {hasSample && <Sample sample={sample} />}
    {robots.length === 0 && <p class="hint">robots.txt does not change.</p>}
    {robots.map(({ host, lines, error }) => (
      <div>
        <h3>
          robots.txt <span class="aside">{host}</span>
        </h3>
        {error ? (
          <Notice tone="warn">
            The site's robots.txt could not be fetched ({error}), so the change to it cannot be shown. While
            it fails, crawlers get none of the policy's lines.
          </Notice>
        ) : (
          <FoldedDiff lines={lines} />
        )}
      </div>
    ))}
    {findings.length > 0 && <Findings findings={findings} />}
    {findings.length === 0 && !hasWarned && <p class="hint">The checks find nothing new.</p>}
  </div>
);

const Sample: FC<{ sample: Preview["sample"] }> = ({ sample }) => {
  const linesOf = ({ headers, signalHeaders, hasPaywallMarkup }: SampleMarks): string[] => [
    ...headers.map((line) => `X-Robots-Tag: ${line}`),
    ...signalHeaders,
    ...(hasPaywallMarkup ? ["In the page: isAccessibleForFree: false"] : []),
  ];
  const [before, after] = [linesOf(sample.before), linesOf(sample.after)];
  const lines = [
    ...before.filter((text) => !after.includes(text)).map((text): DiffLine => ({ kind: "removed", text })),
    ...after.map((text): DiffLine => ({ kind: before.includes(text) ? "context" : "added", text })),
  ];
  return (
    <div>
      <h3>
        Headers <span class="aside">{readablePath(sample.url)}</span>
      </h3>
      {lines.length ? <Diff lines={lines} /> : <p class="hint">None, before or after.</p>}
    </div>
  );
};

const UNFOLDED_LINES = 16;

/** A long difference would push the buttons below it out of sight. */
const FoldedDiff: FC<{ lines: readonly DiffLine[] }> = ({ lines }) => (
  <>
    <Diff lines={lines.slice(0, UNFOLDED_LINES)} />
    {lines.length > UNFOLDED_LINES && (
      <details>
        <summary>{count(lines.length - UNFOLDED_LINES, "more line")}</summary>
        <Diff lines={lines.slice(UNFOLDED_LINES)} />
      </details>
    )}
  </>
);
