import type { FC } from "hono/jsx";
import type { UrlReport } from "../../admin/urls.ts";
import { Badge } from "./basics.tsx";

/** A shorter list is easier to read with everything in its rows. */
const FEWEST_URLS = 4;
const USUAL_SHARE = 0.75;

/** The marks that nearly all of these URLs get, which are said once and not in every row. */
export function usualMarks(urls: readonly UrlReport[]): string[] {
  if (urls.length < FEWEST_URLS) return [];
  return [...new Set(urls.flatMap(({ marks }) => marks))].filter(
    (mark) => urls.filter(({ marks }) => marks.includes(mark)).length >= USUAL_SHARE * urls.length,
  );
}

export const UsualMarks: FC<{ usual: readonly string[] }> = ({ usual }) =>
  usual.length === 0 ? null : (
    <p class="hint" id="usual">
      Unless its row says otherwise, each URL below is sent with <Chips texts={usual} />
    </p>
  );

/** What the policy does to one URL, and how its marks differ from the usual ones. */
export const UrlMarks: FC<{ url: UrlReport; usual: readonly string[] }> = ({
  url: { marks, isKeptOutOfSearch, isDisallowed },
  usual,
}) => {
  const own = marks.filter((mark) => !usual.includes(mark));
  const missing = usual.filter((mark) => !marks.includes(mark));
  return (
    <div>
      {isKeptOutOfSearch && <Badge tone="warn">Out of search</Badge>}{" "}
      {isDisallowed && <Badge tone="warn">Disallowed</Badge>} <Chips texts={own} />
      {marks.length === 0 && <span class="aside">No headers</span>}
      {marks.length > 0 && own.length + missing.length === 0 && <span class="aside">The usual</span>}
      {marks.length > 0 && missing.length > 0 && (
        <p class="hint">
          Without <Chips texts={missing} />
        </p>
      )}
    </div>
  );
};

export const Chips: FC<{ texts: readonly string[] }> = ({ texts }) => (
  <>
    {texts.map((text) => (
      <>
        <code class="chip">{text}</code>{" "}
      </>
    ))}
  </>
);
