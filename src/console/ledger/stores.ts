import type { Engine } from "../../core/known-url.ts";
import type { KeyValueStore, Platform } from "../../core/platform.ts";
import { ActivityStore } from "./activity-store.ts";
import { Alarm, CronWatch } from "./alarm.ts";
import { FeedRecordStore } from "./feed-record.ts";
import { FollowedRules } from "./followed-rules.ts";
import { History } from "./history.ts";
import { Outbox } from "./outbox.ts";
import { Publisher } from "./publisher.ts";
import { RobotsStore } from "./robots-store.ts";
import { Sessions } from "./sessions.ts";
import { FactStore } from "./site-facts.ts";
import type { Database } from "./storage.ts";
import { migrate, StoredValue, Usage } from "./storage.ts";
import { TrafficStore } from "./traffic-store.ts";
import { UrlStore } from "./url-store.ts";

/** Everything that the ledger keeps. */
export type LedgerStores = Readonly<{
  kv: KeyValueStore;
  alarm: Alarm;
  cron: CronWatch;
  homePages: StoredValue<readonly UnlistedHomePage[]>;
  /** The hosts that the owner means the site itself to keep out of search. */
  meantClosed: StoredValue<readonly string[]>;
  history: History;
  /** The forms that saved most recently, oldest first. */
  savedForms: StoredValue<readonly SavedForm[]>;
  facts: FactStore;
  publisher: Publisher;
  feedRecord: FeedRecordStore;
  traffic: TrafficStore;
  activity: ActivityStore;
  urls: UrlStore;
  followedRules: FollowedRules;
  indexNow: StoredValue<IndexNowState>;
  /** The site's origin at which an owner last came, for work that has no request to take it from. */
  openedAt: StoredValue<string | null>;
  robots: RobotsStore;
  sitemapImport: StoredValue<SitemapImport | null>;
  outbox: Outbox;
  sessions: Sessions;
  usage: Usage;
}>;

/** The last save that a form of the dashboard made, with a fingerprint of the fields that it sent. */
export type SavedForm = Readonly<{ id: string; fingerprint: number; revision: number }>;

/** A home page that the site's own header or meta tag kept out of search when it was last seen. */
export type UnlistedHomePage = Readonly<{
  host: string;
  url: string;
  engines: readonly Engine[];
  cause: string;
}>;

export type IndexNowState = Readonly<{
  /** Each host with a change up to this revision is among `hosts`. */
  revision: number;
  hosts: readonly HostSubmissions[];
}>;

/** What IndexNow has been told of one host. */
export type HostSubmissions = Readonly<{
  host: string;
  /** It has every change up to this revision, and with `partly`, later ones for the targets that sort first. */
  revision: number;
  partly?: Readonly<{ revision: number; lastTarget: string }>;
  sent: number;
  sentAt?: number;
  /** When to go on. After a failure that has none, the next save is the next try. */
  dueAt?: number;
  failure?: Readonly<{ reason: string; tries: number }>;
}>;

/** How far the last reading of the site's sitemaps got. */
export type SitemapImport = Readonly<{
  startedAt: number;
  /** The sitemaps that are still to be read, and those that have been. */
  pending: readonly string[];
  read: readonly string[];
  /** How many URLs they listed: on the site's own hosts, and elsewhere. */
  listed: number;
  foreign: number;
  /** How many entries were not whole URLs. */
  skipped: number;
  /** How many of `read` could not be used, and why the first few could not. */
  failed: number;
  failures: readonly { readonly url: string; readonly error: string }[];
  /** The hosts whose robots.txt names its sitemaps. */
  namingHosts?: readonly string[];
}>;

export function openLedger(
  storage: DurableObjectStorage,
  plainKv: KeyValueStore,
  platform: Platform,
): LedgerStores {
  migrate(storage);
  const usage = new Usage(storage.sql, platform);
  const sql: Database = {
    ...usage.metered(storage.sql),
    transactionSync: (work) => storage.transactionSync(work),
  };
  const kv = usage.meteredKv(plainKv);
  const history = new History(storage);
  const robots = new RobotsStore(sql, platform);
  const facts = new FactStore(sql, robots, platform.now);
  const alarm = new Alarm(storage, platform.now);
  return {
    kv,
    alarm,
    cron: new CronWatch(sql, alarm, platform.now),
    homePages: new StoredValue(sql, "home-pages", []),
    meantClosed: new StoredValue(sql, "meant-closed", []),
    history,
    savedForms: new StoredValue(sql, "saved-forms", []),
    facts,
    publisher: new Publisher(storage.sql, alarm, history, facts, kv, platform),
    feedRecord: new FeedRecordStore(sql, kv, platform),
    traffic: new TrafficStore(sql, platform),
    activity: new ActivityStore(sql, platform),
    urls: new UrlStore(sql, platform),
    followedRules: new FollowedRules(sql, platform.now),
    indexNow: new StoredValue(sql, "indexnow", { revision: 0, hosts: [] }),
    openedAt: new StoredValue(sql, "opened-at", null),
    robots,
    sitemapImport: new StoredValue(sql, "sitemaps", null),
    outbox: new Outbox(sql, platform),
    sessions: new Sessions(sql, platform.now),
    usage,
  };
}
