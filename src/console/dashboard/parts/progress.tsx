import type { FC } from "hono/jsx";
import { ENGINES } from "../../../core/known-url.ts";
import { effectsOf } from "../../../core/policy/describe.ts";
import { count, figure } from "../../../core/words.ts";
import type { EngineProgress, Progress } from "../../admin/progress.ts";
import type { HostSubmissions, IndexNowState } from "../../ledger/stores.ts";
import { to } from "../document.ts";
import { Ago, Badge, Card, formatTime, Notice } from "./basics.tsx";
import { Button, PostForm } from "./buttons.tsx";
import { Where } from "./changes.tsx";
import { Choice, FormContext } from "./fields.tsx";
import { usePolicy } from "./page-context.tsx";

/** A bar for each engine that a rule speaks to. Each leads to the URLs that the engine has still to fetch. */
export const EngineBars: FC<{ progress: Progress }> = ({ progress: { key, audience, engines } }) => (
  <ul class="engines">
    {audience.map((engine) => {
      const { done, left, unseen, undecided } = engines[engine];
      const { name } = ENGINES[engine];
      const label = `${name}: ${figure(done)} done`;
      const filter = left > 0 ? "outdated" : unseen > 0 ? "never-fetched" : undefined;
      return (
        <li>
          <progress value={done} max={done + left + undecided || 1} aria-label={label} />
          <span>
            <a href={to("/urls", { rule: key, engine, filter })}>
              {name}: {stateOf(engines[engine])}
            </a>{" "}
            <span class="aside">{detailsOf(engines[engine])}</span>
          </span>
        </li>
      );
    })}
  </ul>
);

function stateOf({ done, left, undecided }: EngineProgress): string {
  if (left > 0) return `${figure(left)} left`;
  if (undecided > 0) return `up to ${figure(undecided)} left`;
  return done > 0 ? "done" : "not seen yet";
}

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
          {progress.isFinished ? <Badge tone="good">Finished</Badge> : <Badge tone="plain">Under way</Badge>}{" "}
          <strong>{titleOf(progress)}</strong>
          <Where rule={progress.rule.source} mostPaths={1} />
        </div>
        <EngineBars progress={progress} />
      </li>
    ))}
  </ul>
);

function titleOf({ rule: { source }, isCanonicals, isRemoved }: Progress): string {
  const words = effectsOf(source).map((effect) => effect.words);
  const effects = isCanonicals ? "Canonicals" : words.join(", ");
  return isRemoved ? `No longer: ${effects}` : effects;
}

export const RecrawlCard: FC<{ indexNow: IndexNowState }> = ({ indexNow: { hosts } }) => {
  const { recrawl = [] } = usePolicy().policy;
  const note = "Left alone, they can take weeks or months to come back.";
  return (
    <Card title="Ask the engines to look again" id="recrawl" note={note}>
      <PostForm action={to("/rules/recrawl")} fields={{ intent: "save" }}>
        <FormContext value={{ values: new URLSearchParams(recrawl.map((way) => ["recrawl", way])) }}>
          <Choice name="recrawl" value="sitemap">
            <strong>Give each engine a sitemap of what it has left.</strong> Only Google, Apple and Bing can
            read it, once they are verified. They learn of every exact page that your rules mark.
          </Choice>
          <Choice name="recrawl" value="indexnow">
            <strong>Send each changed URL to IndexNow.</strong> Bing, Yandex, Amazon and others learn the
            URLs, and so does the Internet Archive, which may keep a public copy. Google and Apple do not take
            part.
          </Choice>
        </FormContext>
        <Button>Save</Button>
      </PostForm>
      {recrawl.includes("indexnow") && hosts.length === 0 && (
        <p class="hint">IndexNow has had nothing yet. Changes go to it about ten minutes after a save.</p>
      )}
      {recrawl.includes("indexnow") && hosts.map((host) => <Submissions {...host} />)}
    </Card>
  );
};

const Submissions: FC<HostSubmissions> = ({ host, sent, sentAt, failure, dueAt }) => (
  <>
    {sentAt !== undefined && (
      <p class="hint">
        IndexNow has had {count(sent, "URL")} of {host}, the last <Ago at={sentAt} />.
      </p>
    )}
    {failure && (
      <Notice tone="warn">
        <strong>IndexNow has not taken the URLs of {host}:</strong> {failure.reason}.{" "}
        {dueAt ? "crawlgate will try again." : "crawlgate will try again after your next save."}
      </Notice>
    )}
  </>
);
