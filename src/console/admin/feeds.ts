import type { Catalogue, FeedSource } from "../../core/crawlers/catalogue.ts";
import { type FeedCopy, isFresh, prefixesIn } from "../../core/feeds/copy.ts";
import { messageOf } from "../../core/platform.ts";
import { SECOND } from "../../core/time.ts";
import { type Admin, type Installation, Problem, requireRightToChange } from "./admin.ts";

export type FeedStatus = Readonly<{
  id: string;
  source: string;
  isCustom: boolean;
  prefixCount: number;
  /** Only a key directory has this. */
  keyCount?: number;
  /** Seconds since a refresh was last recorded as having worked, or `null` if none has. */
  age: number | null;
  fresh: boolean;
  error?: string;
  failingSince?: number;
  skipped: readonly string[];
  lastChange?: FeedCopy["lastChange"];
}>;

/** Each feed as this isolate knows it. */
export async function feedStatuses(
  admin: Pick<Installation, "feeds" | "platform" | "tasks">,
  catalogue: Catalogue,
): Promise<FeedStatus[]> {
  const sources = [...catalogue.feeds.values()];
  const copies = await admin.feeds.list(sources, admin.tasks);
  return sources.map((source, index) => statusOf(source, copies[index], admin.platform.now()));
}

/** Each feed as KV has it now. */
export async function currentFeedStatuses(admin: Installation, catalogue: Catalogue): Promise<FeedStatus[]> {
  await admin.feeds.reread();
  return feedStatuses(admin, catalogue);
}

/** Each signer's key directory as KV has it now. */
export async function directoryStatuses(admin: Installation, catalogue: Catalogue): Promise<FeedStatus[]> {
  return currentFeedStatuses(admin, { ...catalogue, feeds: catalogue.directories });
}

export async function refreshFeed(admin: Admin, catalogue: Catalogue, id: string): Promise<FeedStatus> {
  requireRightToChange(admin);
  const source = catalogue.feeds.get(id) ?? catalogue.directories.get(id);
  if (!source) throw new Problem("not-found", "There is no such feed.");
  await admin.feeds.refreshNow(source).catch((error: unknown) => {
    throw new Problem(
      "unavailable",
      `The feed could not be stored: ${messageOf(error)}. Try again in a moment.`,
    );
  });
  const [copy] = await admin.feeds.list([source], admin.tasks);
  return statusOf(source, copy, admin.platform.now());
}

function statusOf(source: FeedSource, copy: FeedCopy | undefined, now: number): FeedStatus {
  const { id, url, isCustom, holdsKeys } = source;
  // A feed that has moved keeps its list, but how the old URL answered says nothing of the new one.
  const attempt = copy?.url === url ? copy : undefined;
  return {
    id,
    source: url,
    isCustom,
    prefixCount: prefixesIn(copy).length,
    keyCount: holdsKeys && (copy?.keys?.length ?? 0),
    age: attempt?.refreshedAt ? Math.max(0, Math.round((now - attempt.refreshedAt) / SECOND)) : null,
    fresh: isFresh(attempt, now),
    error: attempt?.error,
    failingSince: attempt?.error === undefined ? undefined : (attempt.failingSince ?? attempt.triedAt),
    skipped: attempt?.skipped ?? [],
    lastChange: copy?.lastChange,
  };
}
