import type { Child, FC } from "hono/jsx";
import { ruleNumbers } from "../../../analysis/changes/consequences.ts";
import { headerLines } from "../../../analysis/inspect/inspect.ts";
import type { Affected, DiffLine, Preview, SampleMarks } from "../../../analysis/inspect/preview.ts";
import { except } from "../../../core/collections.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { count, figure } from "../../../core/words.ts";
import { to } from "../document.ts";
import { Notice } from "./basics.tsx";
import { Diff, Findings, PathLine } from "./changes.tsx";

/**
 * One sentence, what is dangerous, and the URLs. All else is folded.
 * With `hasWarned`, the page has shown the worst findings above this, so it must not say that there are none.
 */
export const PreviewView: FC<{ preview: Preview; hasSample?: boolean; hasWarned?: boolean }> = ({
  preview: { summary, consequences, cautions, affected, sample, robots, findings },
  hasSample,
  hasWarned,
}) => {
  const sideEffects = except(consequences, cautions);
  const notes = findings.filter(
    ({ severity, code }) => severity === "note" && code !== "assistants-still-read",
  );
  const warnings = except(findings, notes);
  const fetched = robots.filter(({ error }) => !error);
  const marks = markLines(affected);
  const allClear = [
    robots.length === 0 && "robots.txt does not change.",
    findings.length === 0 && !hasWarned && "The checks find nothing new.",
  ].filter(Boolean);
  return (
    <div class="preview">
      <p class="answer">{summary}</p>
      {cautions.length > 0 && <Notice tone="warn">{cautions.map(paragraph)}</Notice>}
      {warnings.length > 0 && <Findings findings={warnings} />}
      {except(robots, fetched).map(({ host, error }) => (
        <Notice tone="warn">
          The robots.txt of {host} could not be fetched ({error}), so the change to it cannot be shown. While
          it fails, crawlers get none of the policy's lines.
        </Notice>
      ))}
      <KnownUrls affected={affected} />
      <div>
        <Fold label={count(sideEffects.length, "side effect")} isEmpty={sideEffects.length === 0}>
          {sideEffects.map(paragraph)}
        </Fold>
        <Fold label={`${count(notes.length, "note")} from the checks`} isEmpty={notes.length === 0}>
          <Findings findings={notes} />
        </Fold>
        <Fold label="Headers and access" isEmpty={marks.length === 0 && !hasSample} isOpen={sample.isTyped}>
          {marks.length > 0 && <Diff lines={marks} />}
          {hasSample && <Sample sample={sample} />}
        </Fold>
        <Fold label="The change to robots.txt" isEmpty={fetched.length === 0}>
          {fetched.map(({ host, lines }) => (
            <div>
              <h3>{host}</h3>
              <Diff lines={lines} />
            </div>
          ))}
        </Fold>
      </div>
      {allClear.length > 0 && <p class="hint">{allClear.join(" ")}</p>}
    </div>
  );
};

const Fold: FC<{ label: string; isEmpty: boolean; isOpen?: boolean; children: Child }> = (props) =>
  props.isEmpty ? null : (
    <details open={props.isOpen}>
      <summary>{props.label}</summary>
      {props.children}
    </details>
  );

const paragraph = (text: string): Child => <p>{text}</p>;

const MAX_UNFOLDED_URLS = 3;

/** The known URLs that change, and what the count cannot tell. */
const KnownUrls: FC<{ affected: Affected }> = ({
  affected: { known, changed, urls, unmatchedRules, unjudgedRules },
}) => {
  if (known === 0) {
    return (
      <p class="hint">
        No URL of the site is known yet. <a href={to("/urls")}>Add your sitemaps</a> to see which ones change.
      </p>
    );
  }
  const lines = urls.map((url) => <PathLine path={url.replace(/^https?:\/\//, "")} />);
  return (
    <>
      {changed > 0 && (
        <div>
          <p class="hint">
            {figure(changed)} of the {count(known, "known URL")} {changed > 1 ? "change" : "changes"}:
          </p>
          {lines.slice(0, MAX_UNFOLDED_URLS)}
          <Fold label={`${figure(changed - MAX_UNFOLDED_URLS)} more`} isEmpty={changed <= MAX_UNFOLDED_URLS}>
            {lines.slice(MAX_UNFOLDED_URLS)}
            {changed > urls.length && <p class="hint">and {figure(changed - urls.length)} more</p>}
          </Fold>
        </div>
      )}
      {unmatchedRules.length > 0 && (
        <Notice tone="warn">
          <strong>
            {ruleNumbers(unmatchedRules)} {unmatchedRules.length === 1 ? "matches" : "match"} none of the{" "}
            {count(known, "known URL")}.
          </strong>{" "}
          Check the paths, host and kinds of file, unless it is for URLs that crawlers have not found yet.
        </Notice>
      )}
      {unjudgedRules.length > 0 && (
        <p class="hint">
          {ruleNumbers(unjudgedRules)} {unjudgedRules.length === 1 ? "goes" : "go"} by a response header,
          which is not kept for known URLs. So more of them may change than are counted here.
        </p>
      )}
    </>
  );
};

function markLines({ marks, samples }: Affected): DiffLine[] {
  return (samples?.marks ?? marks).map(({ kind, mark, count: urls }) => ({
    kind: kind === "gained" ? "added" : "removed",
    text: samples ? mark : `${mark}, on ${count(urls, "URL")}`,
  }));
}

const Sample: FC<{ sample: Preview["sample"] }> = ({ sample }) => {
  const linesOf = (marks: SampleMarks): string[] =>
    headerLines(marks).concat(marks.hasPaywallMarkup ? "In the page: isAccessibleForFree: false" : []);
  const [before, after] = [linesOf(sample.before), linesOf(sample.after)];
  const lines = [
    ...before.filter((text) => !after.includes(text)).map((text): DiffLine => ({ kind: "removed", text })),
    ...after.map((text): DiffLine => ({ kind: before.includes(text) ? "context" : "added", text })),
  ];
  return (
    <div>
      <h3>{readablePath(sample.url)}</h3>
      {lines.length ? <Diff lines={lines} /> : <p class="hint">None, before or after.</p>}
    </div>
  );
};
