import { discard } from "../../core/body.ts";
import { abortingAfter, DAY, SECOND, sleep } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import { Store } from "./storage.ts";

/** One post to `ALERT_WEBHOOK`. */
export type Announcement = Readonly<{
  event: "alert-opened" | "alert-cleared" | "policy-saved" | "rule-finished" | "test";
  text: string;
  code?: string;
  revision?: number;
  rule?: number | string;
}>;

/** What the webhook has been told, or is about to be. */
export type Announced = Readonly<{
  revision: number;
  /** The message of each open alert, by its code and subject. */
  alerts: Readonly<Record<string, string>>;
}>;

type Waiting = Announcement & Readonly<{ at: number; hasTimedOut?: true }>;

interface OutboxState extends Announced {
  readonly waiting: readonly Waiting[];
  /** Why the last post failed, if it did. */
  readonly error?: string;
}

/** The webhook does not take this very post. Kept, it would hold up all that follow. */
const REFUSED_FOR_GOOD = [400, 413, 422];

/** The error never holds the URL, which is a secret. */
type PostResult = Readonly<{ kind: "taken" | "refused" | "timed-out" | "failed"; error?: string }>;

const MAX_WAITING = 50;
const GIVEN_UP_AFTER_MS = DAY;
const RETRY_AFTER_MS = SECOND;
const TIME_LIMIT_MS = 20 * SECOND;
/** After this long no further post is begun, so that a slow webhook does not hold up the cron. */
const DELIVERY_MS = 30 * SECOND;
/** One request may make 50 subrequests, and a cron run needs some for the feeds. */
const MAX_POSTS_AT_ONCE = 10;
/** Discord refuses more than 2,000 characters. */
const MAX_TEXT_LENGTH = 1800;

/** The posts that the webhook is owed. They are sent in order, and one that fails waits for the next cron run. */
export class Outbox extends Store {
  readonly #state = this.ledger.value<OutboxState>("outbox", { revision: 0, alerts: {}, waiting: [] });
  #delivery: Promise<void> = Promise.resolve();

  get state(): OutboxState {
    const state = this.#state.read();
    return {
      ...state,
      waiting: state.waiting.filter(({ at }) => this.now() - at < GIVEN_UP_AFTER_MS),
    };
  }

  add(announcements: readonly Announcement[], announced: Announced): void {
    const { state } = this;
    const at = this.now();
    const waiting = [...state.waiting, ...announcements.map((each) => ({ ...each, at }))].slice(-MAX_WAITING);
    this.#state.write({ ...state, ...announced, waiting });
  }

  /** Never rejects. Two deliveries never run at once, so nothing is posted twice. */
  deliver(webhook: string): Promise<void> {
    this.#delivery = this.#delivery.then(() => this.#deliverWaiting(webhook)).catch(() => {});
    return this.#delivery;
  }

  /** Posts at once, and gives the reason if that fails. */
  async test(webhook: string, text: string): Promise<string | undefined> {
    const { error } = await this.#post(webhook, { event: "test", text });
    this.#state.write({ ...this.state, error });
    return error;
  }

  async #post(webhook: string, announcement: Announcement): Promise<PostResult> {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "crawlgate" },
      body: bodyOf(announcement),
      redirect: "manual",
    } as const;
    const startedAt = this.now();
    try {
      const response = await abortingAfter(TIME_LIMIT_MS, (signal) =>
        this.ledger.platform.fetch(webhook, { ...init, signal }),
      );
      discard(response);
      if (response.ok) return { kind: "taken" };
      const kind = REFUSED_FOR_GOOD.includes(response.status) ? "refused" : "failed";
      return { kind, error: `the webhook answered ${response.status}` };
    } catch {
      return this.now() - startedAt >= TIME_LIMIT_MS
        ? { kind: "timed-out", error: `the webhook did not answer in ${TIME_LIMIT_MS / SECOND} seconds` }
        : { kind: "failed", error: "the webhook could not be reached" };
    }
  }

  async #deliverWaiting(webhook: string): Promise<void> {
    const endsAt = this.now() + DELIVERY_MS;
    for (let posts = 0; posts < MAX_POSTS_AT_ONCE && this.now() < endsAt; posts++) {
      const [next] = this.state.waiting;
      if (!next) return;
      const { hasTimedOut, ...announcement } = next;
      let result = await this.#post(webhook, announcement);
      if (result.kind === "failed" && !this.state.error)
        result = await sleep(RETRY_AFTER_MS).then(() => this.#post(webhook, announcement));
      const { kind, error } = result;
      const kept: Waiting[] = kind === "failed" ? [next] : [];
      // A webhook that is only slow has had the post, and shows each try. So it gets just one more.
      if (kind === "timed-out" && !hasTimedOut) kept.push({ ...next, hasTimedOut: true });
      // Read again, since more may have been added while the post was under way.
      const { state } = this;
      this.#state.write({ ...state, waiting: [...kept, ...state.waiting.slice(1)], error });
      if (error) return this.ledger.platform.log("webhook-failed", { error });
    }
  }
}

/** Slack shows `text` and Discord `content`. In neither can a rule's note or an author's name ping a channel. */
function bodyOf({ text, ...rest }: Announcement): string {
  const content = clip(text, MAX_TEXT_LENGTH);
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return JSON.stringify({ ...rest, text: escaped, mrkdwn: false, content, allowed_mentions: { parse: [] } });
}
