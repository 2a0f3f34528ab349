import type { FC } from "hono/jsx";
import { CAVEATS, PUBLIC_CRAWLERS, type Selection } from "../../api/range-selection.ts";

const CAVEAT_WORDS = [
  ["noList", CAVEATS.noList.words],
  [
    "leftOut",
    "Left out in whole or part, since anyone can have a request sent from their addresses (tick one to have it)",
  ],
  ["incomplete", CAVEATS.incomplete.words],
  ["steerable", CAVEATS.steerable.words],
] as const;
const MAX_NAMED_PER_OPERATOR = 3;

/** What a list of addresses does not promise. */
export const RangeCaveats: FC<{ selection: Selection }> = ({ selection }) => (
  <>
    {CAVEAT_WORDS.filter(([key]) => selection[key].length > 0).map(([key, words]) => (
      <p class="hint">
        <strong>{words}:</strong> {namesOf(selection[key]).join(", ")}.
      </p>
    ))}
  </>
);

/** Crawlers by name. Many of one operator are counted, as in "21 Yandex crawlers". */
function namesOf(ids: readonly string[]): string[] {
  const crawlers = PUBLIC_CRAWLERS.filter(({ id }) => ids.includes(id));
  const names = crawlers.map(({ token, operator: { name } }) => {
    const { length } = crawlers.filter(({ operator }) => operator.name === name);
    return length > MAX_NAMED_PER_OPERATOR ? `${length} ${name} crawlers` : token;
  });
  return [...new Set(names)];
}
