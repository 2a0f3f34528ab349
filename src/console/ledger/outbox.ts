import type { Platform } from "../../core/platform.ts";
import { abortingAfter, DAY, SECOND, sleep } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import { type Sql, StoredValue } from "./storage.ts";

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

export interface OutboxState extends Announced {
  readonly waiting: readonly (Announcement & { readonly at: number })[];
  /** Why the last post failed, if it did. */
  readonly error?: string;
}

/** The webhook does not take this very post. Kept, it would hold up all that follow. */
const REFUSED_FOR_GOOD = [400, 413, 422];

/** The reason never holds the URL, which is a secret. */
type PostFailure = Readonly<{ reason: string; status?: number }>;

const MAX_WAITING = 50;
const GIVEN_UP_AFTER_MS = DAY;
const RETRY_AFTER_MS = SECOND;
const TIME_LIMIT_MS = 5 * SECOND;
/** One request may make 50 subrequests, and a cron run needs some for the feeds. */
const MAX_POSTS_AT_ONCE = 10;
/** Discord refuses more than 2,000 characters. */
const MAX_TEXT_LENGTH = 1800;

/** The posts that the webhook is owed. They are sent in order, and one that fails waits for the next cron run. */
export class Outbox {
  readonly #state: StoredValue<OutboxState>;
  readonly #platform: Platform;
  #delivery: Promise<void> = Promise.resolve();

  constructor(sql: Sql, platform: Platform) {
    this.#state = new StoredValue(sql, "outbox", { revision: 0, alerts: {}, waiting: [] });
    this.#platform = platform;
  }

  get state(): OutboxState {
    return this.#state.read();
  }

  add(announcements: readonly Announcement[], announced: Announced): void {
    const { state } = this;
    const at = this.#platform.now();
    const waiting = [...state.waiting, ...announcements.map((each) => ({ ...each, at }))].slice(-MAX_WAITING);
    this.#state.write({ ...state, ...announced, waiting });
  }

  /** Never rejects. Two deliveries never run at once, so nothing is posted twice. */
  deliver(webhook: string): Promise<void> {
    this.#delivery = this.#delivery.then(() => this.#deliverWaiting(webhook)).catch(() => {});
    return this.#delivery;
  }

  /** Posts at once, and says so if that fails. */
  async post(webhook: string, announcement: Announcement): Promise<PostFailure | undefined> {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "crawlgate" },
      body: bodyOf(announcement),
      redirect: "manual",
    } as const;
    try {
      const response = await abortingAfter(TIME_LIMIT_MS, (signal) =>
        this.#platform.fetch(webhook, { ...init, signal }),
      );
      await response.body?.cancel();
      return response.ok
        ? undefined
        : { reason: `the webhook answered ${response.status}`, status: response.status };
    } catch {
      return { reason: "the webhook could not be reached" };
    }
  }

  async #deliverWaiting(webhook: string): Promise<void> {
    for (let posts = 0; posts < MAX_POSTS_AT_ONCE; posts++) {
      const since = this.#platform.now() - GIVEN_UP_AFTER_MS;
      const next = this.state.waiting.find(({ at }) => at > since);
      if (!next) return;
      let failure = await this.post(webhook, next);
      if (failure && !this.state.error)
        failure = await sleep(RETRY_AFTER_MS).then(() => this.post(webhook, next));
      // Read again, since more may have been added while the post was under way.
      const { state } = this;
      const waiting = state.waiting
        .filter(({ at }) => at > since)
        .slice(failure && !REFUSED_FOR_GOOD.includes(failure.status ?? 0) ? 0 : 1);
      const error = failure?.reason;
      this.#state.write({ ...state, waiting, error });
      if (error) return this.#platform.log("webhook-failed", { error });
    }
  }
}

/** Slack shows `text` and Discord `content`. In neither can a rule's note or an author's name ping a channel. */
function bodyOf({ text, ...rest }: Announcement): string {
  const content = clip(text, MAX_TEXT_LENGTH);
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return JSON.stringify({ ...rest, text: escaped, mrkdwn: false, content, allowed_mentions: { parse: [] } });
}
