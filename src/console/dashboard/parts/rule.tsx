import type { FC } from "hono/jsx";
import { effectsOf, readablePath, typeWords } from "../../../core/policy/describe.ts";
import { pathsOf, type Rule } from "../../../core/policy/policy.ts";
import { clip, count } from "../../../core/words.ts";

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
  const paths = pathsOf(rule);
  const details = [
    paths.length > mostPaths && `and ${count(paths.length - mostPaths, "more path")}`,
    rule.types?.map(typeWords).join(", "),
    rule.host && `on ${rule.host}`,
    ...Object.entries(rule.header ?? {}).map(([name, value]) => `with ${name}: ${value}`),
  ].filter(Boolean);
  return (
    <div>
      {paths.slice(0, mostPaths).map((path) => (
        <div>{path === "/" ? "All paths" : <code>{clip(readablePath(path), 120)}</code>}</div>
      ))}
      {details.length > 0 && <p class="hint">{details.join(" · ")}</p>}
    </div>
  );
};
