import type { FC } from "hono/jsx";
import {
  type Change,
  type Edited,
  MAX_ENTRIES_SHOWN,
  pairEdits,
  partLines,
  partsOf,
} from "../../../analysis/changes/difference.ts";
import type { DiffLine } from "../../../analysis/inspect/preview.ts";
import type { Finding } from "../../../analysis/lint/finding.ts";
import { BUILT_IN, type CustomCrawler } from "../../../core/crawlers/catalogue.ts";
import { audienceWords, effectsOf, readablePath, typeWords } from "../../../core/policy/describe.ts";
import { pathsOf, type Rule } from "../../../core/policy/policy.ts";
import { clip, count } from "../../../core/words.ts";
import { to } from "../document.ts";
import { Badge } from "./basics.tsx";

const MAX_LINES = 300;
const SIGNS = { added: "+", removed: "−", context: " ", gap: "⋯" } as const;

export const Diff: FC<{ lines: readonly DiffLine[]; most?: number }> = ({ lines, most = MAX_LINES }) => (
  <div class="diff">
    {lines.slice(0, most).map(({ kind, text }) => (
      <div class={kind}>
        <span class="sign">{SIGNS[kind]}</span>
        <code>{clip(text, 2100)}</code>
      </div>
    ))}
    {lines.length > most && <p class="hint">and {count(lines.length - most, "more line")}</p>}
  </div>
);

export const FIELD_WORDS = {
  mode: "Mode",
  trustedIps: "Trusted address",
  customCrawlers: "Own crawler",
  feedUrls: "Feed URL",
  signals: "AI signal",
  licenseUrl: "Licence URL",
  tdmPolicyUrl: "TDM policy URL",
  recrawl: "Ask engines to look again",
  referrals: "Count visits by company",
  canonicals: "Canonicals",
} as const;

const KIND_LOOKS = {
  added: ["good", "Added"],
  removed: ["bad", "Removed"],
  changed: ["warn", "Changed"],
} as const;

export const Changes: FC<{ changes: readonly Change[]; most?: number }> = ({ changes, most = MAX_LINES }) => {
  const rows = pairEdits(changes);
  if (rows.length === 0) return <p class="hint">Nothing in the policy changes.</p>;
  return (
    <ul class="changes">
      {rows.slice(0, most).map((change) => (
        <li>
          <Badge tone={KIND_LOOKS[change.kind][0]}>{KIND_LOOKS[change.kind][1]}</Badge>
          <div>
            <Subject change={change} />
            {change.kind === "changed" && <PartsDiff edited={change} />}
          </div>
        </li>
      ))}
      {rows.length > most && <li class="hint">and {count(rows.length - most, "more change")}</li>}
    </ul>
  );
};

/** What was edited is only named, since its differences follow. */
const Subject: FC<{ change: Change | Edited }> = ({ change: { kind, field, value } }) => {
  if (field === "rules") {
    const isEdit = kind === "changed";
    return (
      <div class="changed-rule">
        <Effects rule={value as Rule} />
        <Where rule={value as Rule} mostPaths={isEdit ? 2 : MAX_ENTRIES_SHOWN} />
        <div>{audienceWords(value as Rule, BUILT_IN, isEdit ? 3 : MAX_LINES)}</div>
      </div>
    );
  }
  const parts = kind === "changed" ? [] : [...partsOf(value).values()].filter(([key]) => key !== "token");
  return (
    <>
      <strong>
        {FIELD_WORDS[field]} {field === "customCrawlers" && (value as CustomCrawler).token}
      </strong>
      {partLines(parts, field === "canonicals" ? MAX_ENTRIES_SHOWN : MAX_LINES).map((line) => (
        <p>
          <code>{line}</code>
        </p>
      ))}
    </>
  );
};

export const PartsDiff: FC<{ edited: Edited }> = ({ edited: { lost, gained } }) => {
  const linesOf = (most: number): DiffLine[] => [
    ...partLines(lost, most).map((text): DiffLine => ({ kind: "removed", text })),
    ...partLines(gained, most).map((text): DiffLine => ({ kind: "added", text })),
  ];
  const few = linesOf(MAX_ENTRIES_SHOWN);
  const all = linesOf(MAX_LINES);
  if (few.length === 0) return <p class="hint">Only the order differs.</p>;
  return (
    <>
      <Diff lines={few} />
      {all.length > few.length && (
        <details>
          <summary>Show more of the {count(lost.length + gained.length, "difference")}</summary>
          <Diff lines={all} most={all.length} />
        </details>
      )}
    </>
  );
};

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
            <code class="chip">{[host, code].filter(Boolean).join(" · ")}</code>
          </p>
        </div>
      </li>
    ))}
  </ul>
);

export const Effects: FC<{ rule: Rule }> = ({ rule }) => (
  <div class="effects">
    {effectsOf(rule).map(({ words, code }) => (
      <div>
        <strong>{words}</strong> <code>{code}</code>
      </div>
    ))}
    {rule.note && <p class="hint">{rule.note}</p>}
  </div>
);

export const Where: FC<{ rule: Rule; mostPaths: number }> = ({ rule, mostPaths }) => {
  const [paths, urls] = [pathsOf(rule), rule.urls ?? []];
  const shownUrls = urls.slice(0, Math.max(0, mostPaths - paths.length));
  const details = [
    paths.length > mostPaths && `and ${count(paths.length - mostPaths, "more path")}`,
    urls.length > shownUrls.length
      ? `and ${count(urls.length - shownUrls.length, "more exact page")}`
      : urls.length > 0 && count(urls.length, "exact page"),
    rule.types?.map(typeWords).join(", "),
    rule.host && `on ${rule.host}`,
    ...Object.entries(rule.header ?? {}).map(([name, value]) => `with ${name}: ${value}`),
  ].filter(Boolean);
  return (
    <div>
      {paths
        .slice(0, mostPaths)
        .map((path) => (path === "/" ? <div>All paths</div> : <PathLine path={path} />))}
      {shownUrls.map((url) => (
        <PathLine path={url} />
      ))}
      {details.length > 0 && <p class="hint">{details.join(" · ")}</p>}
    </div>
  );
};

export const PathLine: FC<{ path: string }> = ({ path }) => (
  <div>
    <code>{clip(readablePath(path), 120)}</code>
  </div>
);
