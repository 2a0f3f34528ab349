import type { FC } from "hono/jsx";
import type { DiffLine, Preview, SampleMarks } from "../../inspect/preview.ts";
import { effectsOf } from "../../policy/describe.ts";
import type { Change } from "../../policy/difference.ts";
import type { Finding } from "../../policy/lint/finding.ts";
import type { Rule } from "../../policy/policy.ts";
import { clip, count } from "../../runtime/words.ts";
import { Badge, Notice } from "./basics.tsx";
import { to } from "./links.ts";

const MOST_LINES = 300;
const SIGNS = { added: "+", removed: "−", context: " ", gap: "⋯" } as const;

export const Diff: FC<{ lines: readonly DiffLine[]; most?: number }> = ({ lines, most = MOST_LINES }) => (
  <div class="diff">
    {lines.slice(0, most).map(({ kind, text }) => (
      <div class={kind}>
        <span class="sign">{SIGNS[kind]}</span>
        <code>{clip(text, 2000)}</code>
      </div>
    ))}
    {lines.length > most && <p class="hint">and {count(lines.length - most, "more line")}</p>}
  </div>
);

const FIELD_WORDS = {
  mode: "Mode",
  trustedIps: "Trusted address",
  rules: "Rule",
  customCrawlers: "Own crawler",
  feedUrls: "Feed URL",
} as const;

export const Changes: FC<{ changes: readonly Change[] }> = ({ changes }) =>
  changes.length === 0 ? (
    <p class="hint">Nothing in the policy changes.</p>
  ) : (
    <ul class="changes">
      {changes.slice(0, MOST_LINES).map(({ kind, field, value }) => (
        <li>
          <Badge tone={kind === "added" ? "good" : "bad"}>{kind === "added" ? "Added" : "Removed"}</Badge>
          <div>
            <strong>
              {field === "rules"
                ? effectsOf(value as Rule)
                    .map(({ words }) => words)
                    .join(", ")
                : FIELD_WORDS[field]}
            </strong>
            <code>
              {clip(
                typeof value === "string" ? value : JSON.stringify(value, null, 1).replace(/\n */g, " "),
                2000,
              )}
            </code>
          </div>
        </li>
      ))}
      {changes.length > MOST_LINES && (
        <li class="hint">and {count(changes.length - MOST_LINES, "more change")}</li>
      )}
    </ul>
  );

const SEVERITY_LOOKS = {
  error: ["bad", "Serious"],
  warning: ["warn", "Warning"],
  note: ["plain", "Note"],
} as const;

/** With a `revision`, the findings are of that saved policy, and link to their rules. */
export const Findings: FC<{ findings: readonly Finding[]; revision?: number }> = ({ findings, revision }) => (
  <ul class="changes">
    {findings.map(({ severity, message, fix, code, host, rule }) => (
      <li>
        <Badge tone={SEVERITY_LOOKS[severity][0]}>{SEVERITY_LOOKS[severity][1]}</Badge>
        <div>
          {message}
          <p class="hint">
            {fix}{" "}
            {revision !== undefined && rule !== undefined && (
              <a href={to(`/rules/${rule + 1}`, { revision })}>Edit rule {rule + 1}</a>
            )}{" "}
            <span class="aside">{[host, code].filter(Boolean).join(" · ")}</span>
          </p>
        </div>
      </li>
    ))}
  </ul>
);

export const PreviewView: FC<{ preview: Preview }> = ({
  preview: { consequences, sample, robots, findings, changes },
}) => (
  <div class="preview">
    {consequences.map((sentence) => (
      <Notice tone="warn">{sentence}</Notice>
    ))}
    {changes.some(({ field }) => field === "rules") && <Sample sample={sample} />}
    {robots.length === 0 && <p class="hint">robots.txt does not change.</p>}
    {robots.map(({ host, lines }) => (
      <div>
        <h3>
          robots.txt <span class="aside">{host}</span>
        </h3>
        <Diff lines={lines} />
      </div>
    ))}
    {findings.length ? <Findings findings={findings} /> : <p class="hint">The checks find nothing new.</p>}
  </div>
);

const Sample: FC<{ sample: Preview["sample"] }> = ({ sample }) => {
  const linesOf = ({ headers, hasPaywallMarkup }: SampleMarks): string[] => [
    ...headers.map((line) => `X-Robots-Tag: ${line}`),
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
        Headers <span class="aside">{sample.url}</span>
      </h3>
      {lines.length ? <Diff lines={lines} /> : <p class="hint">None, before or after.</p>}
    </div>
  );
};
