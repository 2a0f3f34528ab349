import type { FC } from "hono/jsx";
import {
  type Answer,
  causesOf,
  givenAnswers,
  isOnlyRequested,
  QUESTION_WORDS,
  QUESTIONS,
} from "../../../analysis/inspect/answers.ts";
import {
  type CrawlerAnswers,
  causeTexts,
  crawlersMatching,
  headerLines,
  type Inspection,
  shortlist,
} from "../../../analysis/inspect/inspect.ts";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { count, quote } from "../../../core/words.ts";
import { unquoted } from "../../admin/typed-url.ts";
import type { FetchReport, UrlReport } from "../../admin/urls.ts";
import { to } from "../document.ts";
import { Ago, Badge, Card, Chips, Empty, Notice, type Tone } from "./basics.tsx";
import { Button } from "./buttons.tsx";
import { Input, useForm } from "./fields.tsx";
import { Cell, Table } from "./table.tsx";

type InspectionProps = Readonly<{
  inspection: Inspection;
  catalogue: Catalogue;
  /** The ids of the crawlers that have come to this site, busiest first. */
  seen: readonly string[];
  fetches: UrlReport["fetches"];
}>;

export const InspectionView: FC<InspectionProps> = (props) => {
  const { url, status, mediaType, location, warnings } = props.inspection;
  const headers = headerLines(props.inspection);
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
        {headers.length > 0 && (
          <p>
            crawlgate adds <Chips texts={headers} />
          </p>
        )}
        <Crawlers {...props} />
      </Card>
    </>
  );
};

const Crawlers: FC<InspectionProps> = ({ inspection, catalogue, seen, fetches }) => {
  const { url, crawlers } = inspection;
  const search = unquoted(useForm().values.get("q") ?? "");
  const rows = search
    ? crawlersMatching(crawlers, search, catalogue)
    : shortlist(crawlers, [...new Set([...Object.keys(fetches), ...seen])]);
  return (
    <>
      <form method="get" action={`${to("/inspect")}#answers`} class="filters">
        <input type="hidden" name="url" value={url} />
        <Input name="q" type="search" label="Find a crawler" placeholder="Name, operator or purpose" />
        <Button>Find</Button>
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
        <AnswersTable rows={rows} fetches={fetches} />
      ) : (
        <Empty title={`No crawler matches ${quote(search)}`}>Try part of its name, such as "yandex".</Empty>
      )}
    </>
  );
};

const LAST_FETCH = "Last fetch";
const LOOKS: Readonly<Record<Answer["may"] | "requested", readonly [Tone, string]>> = {
  yes: ["good", "Yes"],
  no: ["bad", "No"],
  maybe: ["warn", "URL only"],
  unknown: ["plain", "Not known"],
  requested: ["warn", "Asked not to"],
};

type TableProps = Pick<InspectionProps, "fetches"> & Readonly<{ rows: readonly CrawlerAnswers[] }>;

/** The table of answers. Each cause stands once below it, and the answers point to it by number. */
const AnswersTable: FC<TableProps> = ({ rows, fetches }) => {
  const hasFetches = Object.keys(fetches).length > 0;
  const causes = [...new Set(rows.flatMap(causeTexts))];
  const hasRequests = rows.flatMap(givenAnswers).some(([, answer]) => isOnlyRequested(answer));
  const columns = ["Crawler", ...Object.values(QUESTION_WORDS), ...(hasFetches ? [LAST_FETCH] : [])];
  return (
    <>
      <Table columns={columns} stacks class="answers">
        {rows.map((row) => (
          <tr>
            <th scope="row">
              {row.token} <span class="aside">{PURPOSE_WORDS[row.purpose]}</span>
            </th>
            {QUESTIONS.map((question) =>
              row[question] ? (
                <td data-label={QUESTION_WORDS[question]}>
                  <AnswerBadge answer={row[question]} causes={causes} />
                </td>
              ) : (
                <td class="none">–</td>
              ),
            )}
            {hasFetches && <LastFetch fetch={Object.hasOwn(fetches, row.id) ? fetches[row.id] : undefined} />}
          </tr>
        ))}
      </Table>
      <ol class="causes">
        {causes.map((text, index) => (
          <li id={`cause-${index + 1}`}>{text}</li>
        ))}
      </ol>
      <p class="hint">
        A Yes with no number: nothing says otherwise. Several numbers: each of them says so. A dash: the
        crawler has no such use.
        {hasRequests &&
          " Asked not to: only a general signal says so, and no large operator has promised to read those."}
      </p>
    </>
  );
};

const LastFetch: FC<{ fetch: FetchReport | undefined }> = ({ fetch }) => {
  if (!fetch) return <td class="none">None recorded</td>;
  const { at, status, marks, isCurrent } = fetch;
  return (
    <Cell label={LAST_FETCH}>
      <Ago at={at} /> <Badge tone={status < 400 ? "plain" : "bad"}>{status}</Badge>
      {isCurrent ? (
        <p class="hint">Up to date</p>
      ) : (
        <details class="hint">
          <summary>Saw earlier rules</summary>
          {marks.join("; ") || "There were none."}
        </details>
      )}
    </Cell>
  );
};

const AnswerBadge: FC<{ answer: Answer; causes: readonly string[] }> = ({ answer, causes }) => {
  const [tone, words] = LOOKS[isOnlyRequested(answer) ? "requested" : answer.may];
  const texts = causesOf(answer).map(({ text }) => text);
  const numbers = texts.map((text) => causes.indexOf(text) + 1).filter((number) => number > 0);
  return (
    <span title={texts.join("\n")}>
      <Badge tone={tone}>{words}</Badge>
      {numbers.map((number) => (
        <a class="cause" href={`#cause-${number}`}>
          <span class="unseen">Cause </span>
          {number}
        </a>
      ))}
    </span>
  );
};
