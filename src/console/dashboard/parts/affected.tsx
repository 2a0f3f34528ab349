import type { FC } from "hono/jsx";
import type { MarkChange } from "../../../analysis/inspect/affected.ts";
import type { Affected } from "../../../analysis/inspect/preview.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { clip, count, figure, series } from "../../../core/words.ts";
import { Badge, Notice } from "./basics.tsx";
import { to } from "./links.ts";

const MAX_MARKS = 12;

/** What a draft does to the site's known URLs, or while none is known, to samples. */
export const AffectedView: FC<{ affected: Affected }> = ({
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
