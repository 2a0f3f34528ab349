import type { FC } from "hono/jsx";
import {
  type Answer,
  causesOf,
  isOnlyRequested,
  QUESTION_WORDS,
  QUESTIONS,
} from "../../../analysis/inspect/answers.ts";
import type { CrawlerAnswers } from "../../../analysis/inspect/inspect.ts";
import { causeTexts } from "../../../analysis/inspect/inspect.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import type { FetchReport, UrlReport } from "../../admin/urls.ts";
import { Ago, Badge, Table, type Tone } from "./basics.tsx";

const LAST_FETCH = "Last fetch";
const LOOKS: Readonly<Record<Answer["may"] | "requested", readonly [Tone, string]>> = {
  yes: ["good", "Yes"],
  no: ["bad", "No"],
  maybe: ["warn", "URL only"],
  unknown: ["plain", "Not known"],
  requested: ["warn", "Asked not to"],
};

/** The table of answers. Each cause stands once below it, and the answers point to it by number. */
export const AnswersTable: FC<{
  rows: readonly CrawlerAnswers[];
  fetches: UrlReport["fetches"];
  now: number;
}> = ({ rows, fetches, now }) => {
  const hasFetches = Object.keys(fetches).length > 0;
  const causes = [...new Set(rows.flatMap(causeTexts))];
  const hasRequests = rows.some((row) =>
    QUESTIONS.some((question) => row[question] && isOnlyRequested(row[question])),
  );
  return (
    <>
      <Table
        columns={["Crawler", ...Object.values(QUESTION_WORDS), ...(hasFetches ? [LAST_FETCH] : [])]}
        stacks
        class="answers"
      >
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
            {hasFetches && (
              <LastFetch fetch={Object.hasOwn(fetches, row.id) ? fetches[row.id] : undefined} now={now} />
            )}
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

const LastFetch: FC<{ fetch: FetchReport | undefined; now: number }> = ({ fetch, now }) => {
  if (!fetch) return <td class="none">None recorded</td>;
  const { at, status, marks, isCurrent } = fetch;
  return (
    <td data-label={LAST_FETCH}>
      <div>
        <Ago at={at} now={now} /> <Badge tone={status < 400 ? "plain" : "bad"}>{status}</Badge>
        {isCurrent ? (
          <p class="hint">Up to date</p>
        ) : (
          <details class="hint">
            <summary>Saw earlier rules</summary>
            {marks.join("; ") || "There were none."}
          </details>
        )}
      </div>
    </td>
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
