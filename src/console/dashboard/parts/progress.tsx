import type { FC } from "hono/jsx";
import { ENGINES } from "../../../core/known-url.ts";
import { effectsOf } from "../../../core/policy/describe.ts";
import { count, figure } from "../../../core/words.ts";
import type { EngineProgress, Progress } from "../../admin/progress.ts";
import type { Current } from "../../admin/revisions.ts";
import type { HostSubmissions, IndexNowState } from "../../ledger/stores.ts";
import { to } from "../document.ts";
import { Ago, Badge, Card, formatTime, Notice } from "./basics.tsx";
import { Where } from "./changes.tsx";
import { Choice, Hidden, PostForm } from "./fields.tsx";

/** A bar for each engine that a rule speaks to. Each leads to the URLs that the engine has still to fetch. */
export const EngineBars: FC<{ progress: Progress }> = ({ progress: { key, audience, engines } }) => (
  <ul class="engines">
    {audience.map((engine) => {
      const { done, left, unseen, undecided } = engines[engine];
      const { name } = ENGINES[engine];
      const filter = left > 0 ? "outdated" : unseen > 0 ? "never-fetched" : undefined;
      return (
        <li>
          <progress
            value={done}
            max={done + left + undecided || 1}
            aria-label={`${name}: ${figure(done)} done`}
          />
          <span>
            <a href={to("/urls", { rule: key, engine, filter })}>
              {name}:{" "}
              {left > 0
                ? `${figure(left)} left`
                : undecided > 0
                  ? `up to ${figure(undecided)} left`
                  : done > 0
                    ? "done"
                    : "not seen yet"}
            </a>{" "}
            <span class="aside">{detailsOf(engines[engine])}</span>
          </span>
        </li>
      );
    })}
  </ul>
);

function detailsOf({ done, left, unseen, finishesAt }: EngineProgress): string {
  if (done + left === 0) return "";
  const details = [
    left > 0 ? `of ${figure(done + left)}` : `with ${count(done, "URL")}`,
    unseen > 0 && `${figure(unseen)} not seen`,
    finishesAt && `by ${formatTime(finishesAt).slice(0, 11).replace(/^0/, "")} at this pace`,
  ];
  return details.filter(Boolean).join(" · ");
}

/** Whether there is something that the engines have yet to see. */
export function isUnderWay({ audience, matched, left, followed, isRemoved, isFinished }: Progress): boolean {
  return (
    audience.length > 0 && matched > 0 && (left > 0 || (followed !== undefined && !isRemoved && !isFinished))
  );
}

/** Some rules in a line each, with how far they have got. */
export const ProgressList: FC<{ rules: readonly Progress[] }> = ({ rules }) => (
  <ul class="tracked">
    {rules.map((progress) => (
      <li>
        <div>
          <Badge tone={progress.isFinished ? "good" : "plain"}>
            {progress.isFinished ? "Finished" : "Under way"}
          </Badge>{" "}
          <strong>{titleOf(progress)}</strong>
          <Where rule={progress.rule.source} mostPaths={1} />
        </div>
        <EngineBars progress={progress} />
      </li>
    ))}
  </ul>
);

function titleOf({ rule: { source }, isRemoved }: Progress): string {
  const effects =
    "canonicals" in source
      ? "Canonicals"
      : effectsOf(source)
          .map(({ words }) => words)
          .join(", ");
  return isRemoved ? `No longer: ${effects}` : effects;
}

export const RecrawlCard: FC<{ current: Current; indexNow: IndexNowState; now: number }> = ({
  current: { policy, revision },
  indexNow,
  now,
}) => {
  const form = { values: new URLSearchParams(policy.recrawl?.map((way) => ["recrawl", way])) };
  return (
    <Card
      title="Ask the engines to look again"
      id="recrawl"
      note="Left alone, they can take weeks or months to come back."
    >
      <PostForm action={to("/rules/recrawl")}>
        <Hidden values={Object.entries({ revision, intent: "save" })} />
        <Choice form={form} name="recrawl" value="sitemap">
          <strong>Give each engine a sitemap of what it has left.</strong> Only Google, Apple and Bing can
          read it, once they are verified. They learn of every exact page that your rules mark.
        </Choice>
        <Choice form={form} name="recrawl" value="indexnow">
          <strong>Send each changed URL to IndexNow.</strong> Bing, Yandex, Amazon and others learn the URLs,
          and so does the Internet Archive, which may keep a public copy. Google and Apple do not take part.
        </Choice>
        <div class="actions">
          <button type="submit">Save</button>
        </div>
      </PostForm>
      {policy.recrawl?.includes("indexnow") && <Submissions hosts={indexNow.hosts} now={now} />}
    </Card>
  );
};

const Submissions: FC<{ hosts: readonly HostSubmissions[]; now: number }> = ({ hosts, now }) => (
  <>
    {hosts.length === 0 && (
      <p class="hint">IndexNow has had nothing yet. Changes go to it about ten minutes after a save.</p>
    )}
    {hosts.map(({ host, sent, sentAt, failure, dueAt }) => (
      <>
        {sentAt !== undefined && (
          <p class="hint">
            IndexNow has had {count(sent, "URL")} of {host}, the last <Ago at={sentAt} now={now} />.
          </p>
        )}
        {failure && (
          <Notice tone="warn">
            <strong>IndexNow has not taken the URLs of {host}:</strong> {failure.reason}.{" "}
            {dueAt ? "crawlgate will try again." : "crawlgate will try again after your next save."}
          </Notice>
        )}
      </>
    ))}
  </>
);
