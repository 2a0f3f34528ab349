import type { FC } from "hono/jsx";
import type { MarkChange } from "../../../analysis/inspect/affected.ts";
import type { Affected, DiffLine, Preview, SampleMarks } from "../../../analysis/inspect/preview.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { clip, count, figure, series } from "../../../core/words.ts";
import { to } from "../document.ts";
import { Badge, Notice } from "./basics.tsx";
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

const MAX_MARKS = 12;

/** What a draft does to the site's known URLs, or while none is known, to samples. */
const AffectedView: FC<{ affected: Affected }> = ({
  affected: { known, changed, marks, unmatchedRules, unjudgedRules, samples },
}) => (
  <div>
    {unmatchedRules.length > 0 && (
      <Notice tone="warn">
        <strong>
          {unmatchedRules.length === 1 ? "Rule" : "Rules"}{" "}
          {series(unmatchedRules.map((index) => String(index + 1)))}{" "}
          {unmatchedRules.length === 1 ? "matches" : "match"} none of the {count(known, "known URL")}.
        </strong>{" "}
        Check the paths, host and kinds of file, unless it is for URLs that crawlers have not found yet.
      </Notice>
    )}
    {unjudgedRules.map((index) => (
      <Notice tone="plain">
        Rule {index + 1} goes by a response header, which is not kept for known URLs. So it may change more of
        them than are counted here.
      </Notice>
    ))}
    {samples ? (
      <>
        <h3>On samples</h3>
        <p class="hint">
          No URL of the site is known yet, so these are samples, made up to fit each path and type.{" "}
          <a href={to("/urls")}>Add your sitemaps</a> to see real ones.
          {samples.changed === 0 && " None of the samples changes."}
        </p>
        <MarkChanges marks={samples.marks} noun="sample" />
      </>
    ) : (
      <>
        <h3>
          {changed === 0 ? "None" : figure(changed)} of the {count(known, "known URL")}{" "}
          {changed > 1 ? "change" : "changes"}
        </h3>
        <MarkChanges marks={marks} noun="URL" />
      </>
    )}
  </div>
);

const MarkChanges: FC<{ marks: readonly MarkChange[]; noun: string }> = ({ marks, noun }) => (
  <ul class="changes">
    {marks.slice(0, MAX_MARKS).map(({ kind, mark, count: urls, examples }) => (
      <li>
        <Badge tone={kind === "gained" ? "warn" : "plain"}>{kind === "gained" ? "Gained" : "Lost"}</Badge>
        <div>
          <code>{mark}</code> on {count(urls, noun)}
          {examples.map((url) => (
            <p class="hint">{clip(readablePath(url.replace(/^https?:\/\//, "")), 120)}</p>
          ))}
        </div>
      </li>
    ))}
    {marks.length > MAX_MARKS && <li class="hint">and {count(marks.length - MAX_MARKS, "more change")}</li>}
  </ul>
);
