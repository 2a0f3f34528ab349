import type { FC } from "hono/jsx";
import { count, figure } from "../../../core/words.ts";
import type { RuleProgress } from "../../admin/rule-progress.ts";
import { to } from "./links.ts";

/** How many known URLs the rule at `index` matches, and how far each main crawler has got with them. */
export const Progress: FC<{ progress: RuleProgress | undefined; index: number }> = ({ progress, index }) => {
  if (!progress) return null;
  const { matched, pages, seenBy } = progress;
  if (matched === 0) return <p class="hint">Matches no known URL.</p>;
  const total = count(matched, pages === matched ? "page" : pages === 0 ? "file" : "URL");
  return (
    <div>
      <p class="hint">
        Matches <a href={to("/urls", { rule: index })}>{count(matched, "known URL")}</a>.
      </p>
      {seenBy.map(({ crawler, urls }) => (
        <p class="hint">
          {crawler.token} has seen this on {figure(urls)} of {total}.
        </p>
      ))}
    </div>
  );
};
