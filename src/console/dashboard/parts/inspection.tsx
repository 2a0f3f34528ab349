import type { FC } from "hono/jsx";
import type { Inspection } from "../../../analysis/inspect/inspect.ts";
import { crawlersMatching, shortlist } from "../../../analysis/inspect/inspect.ts";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import { count, quote } from "../../../core/words.ts";
import { unquoted } from "../../admin/search.ts";
import type { UrlReport } from "../../admin/urls.ts";
import { AnswersTable } from "./answers.tsx";
import { Card, Empty, Notice } from "./basics.tsx";
import { type Form, Input } from "./fields.tsx";
import { to } from "./links.ts";
import { Chips } from "./url-marks.tsx";

interface InspectionProps {
  readonly inspection: Inspection;
  /** Those that crawlgate adds, each with its name. */
  readonly headers: readonly string[];
  /** Its `q` searches the crawlers. */
  readonly form: Form;
  readonly catalogue: Catalogue;
  /** The ids of the crawlers that have come to this site, busiest first. */
  readonly seen: readonly string[];
  readonly fetches: UrlReport["fetches"];
  readonly now: number;
}

export const InspectionView: FC<InspectionProps> = (props) => {
  const { url, status, mediaType, location, warnings } = props.inspection;
  return (
    <>
      {location && URL.canParse(location, url) && (
        <Notice tone="plain">
          This URL redirects.{" "}
          <a href={to("/inspect", { url: new URL(location, url).href })}>Inspect where it leads</a>.
        </Notice>
      )}
      {warnings.map(({ message }) => (
        <Notice tone="warn">{message}</Notice>
      ))}
      <Card id="answers" title={url} note={`Answers ${status}${mediaType ? ` with ${mediaType}` : ""}`}>
        <p class="hint">
          A change to the rules shows in a crawler's results only once it has fetched the URL again, which can
          take days or weeks.
          {Object.keys(props.fetches).length === 0 &&
            " No fetch of this URL by a verified search or AI crawler is on record."}
        </p>
        {props.headers.length > 0 && (
          <p>
            crawlgate adds <Chips texts={props.headers} />
          </p>
        )}
        <Crawlers {...props} />
      </Card>
    </>
  );
};

const Crawlers: FC<InspectionProps> = ({
  inspection: { url, crawlers },
  form,
  catalogue,
  seen,
  fetches,
  now,
}) => {
  const search = unquoted(form.values.get("q") ?? "");
  const rows = search
    ? crawlersMatching(crawlers, search, catalogue)
    : shortlist(crawlers, [...new Set([...Object.keys(fetches), ...seen])]);
  return (
    <>
      <form method="get" action={`${to("/inspect")}#answers`} class="filters">
        <input type="hidden" name="url" value={url} />
        <Input
          form={form}
          name="q"
          type="search"
          label="Find a crawler"
          placeholder="Name, operator or purpose"
        />
        <button type="submit">Find</button>
      </form>
      <p class="hint">
        {rows.length} of {count(crawlers.length, "crawler")}
        {search ? (
          <>
            . <a href={`${to("/inspect", { url })}#answers`}>Back to the short list</a>
          </>
        ) : (
          ": those seen on this site first, then the main ones, then others that are told something different."
        )}
      </p>
      {rows.length > 0 ? (
        <AnswersTable rows={rows} fetches={fetches} now={now} />
      ) : (
        <Empty title={`No crawler matches ${quote(search)}`}>Try part of its name, such as "yandex".</Empty>
      )}
    </>
  );
};
