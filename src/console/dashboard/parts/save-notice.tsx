import type { Child, FC } from "hono/jsx";
import { MINUTE } from "../../../core/time.ts";
import type { Admin } from "../../admin/admin.ts";
import { Notice, type Tone } from "./basics.tsx";
import { to } from "./links.ts";

/** The value of `?saved=` after a form that asked for what the policy already says. */
export const NOTHING_SAVED = "nothing";

/** How long a published policy takes to reach every isolate: KV's cache, and then the isolate's own. */
const SPREADS_IN_MS = 2 * MINUTE;

export const ReadOnlyNotice: FC = () => (
  <Notice tone="plain">
    You are signed in with the read-only token. You can look at everything and preview a change, but not save
    it.
  </Notice>
);

/** What became of the save that `?saved=` names. Anyone can type that number, so the ledger is asked. */
export const SaveNotice: FC<{ admin: Admin; saved: string | undefined }> = ({ admin, saved }) => {
  if (saved === NOTHING_SAVED)
    return <Outcome tone="plain">Nothing needed saving: the policy already says this.</Outcome>;
  const revision = Number(saved);
  if (!Number.isSafeInteger(revision) || !admin.ledger.history.get(revision)) return null;
  const [tone, words] = progressOf(admin, revision);
  return (
    <Outcome tone={tone}>
      Saved as <a href={to(`/history/${revision}`)}>revision {revision}</a>. {words}
    </Outcome>
  );
};

const Outcome: FC<{ tone: Tone; children: Child }> = ({ tone, children }) => (
  <div class="outcome" role="status">
    <Notice tone={tone}>{children}</Notice>
  </div>
);

function progressOf({ ledger, platform }: Admin, revision: number): [Tone, Child] {
  const { revision: published, failures, error, triedAt } = ledger.publisher.state;
  const newest = ledger.history.latestNumber();
  if (published < revision && failures > 0) {
    return [
      "bad",
      <>
        <strong>It is not live yet</strong>, since it could not be published to KV: {error}. crawlgate keeps
        trying, and the <a href={to("/")}>Overview</a> has an alert until that works.
      </>,
    ];
  }
  if (revision < newest) {
    return [
      "plain",
      <>
        It is no longer the newest: <a href={to(`/history/${newest}`)}>revision {newest}</a> is.
      </>,
    ];
  }
  if (published < revision)
    return ["good", "It is being published. Reload this page to see whether that worked."];
  const hasSpread = platform.now() - triedAt > SPREADS_IN_MS;
  return ["good", hasSpread ? "It is live everywhere." : "It is live everywhere in about two minutes."];
}
