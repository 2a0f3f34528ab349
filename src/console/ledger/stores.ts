import type { Engine } from "../../core/known-url.ts";
import { ActivityStore } from "./activity-store.ts";
import { Alarm, CronWatch } from "./alarm.ts";
import { FollowedRules } from "./followed-rules.ts";
import { History } from "./history.ts";
import { Outbox } from "./outbox.ts";
import { FeedRecordStore, Publisher } from "./publisher.ts";
import { RobotsStore } from "./robots-store.ts";
import { Sessions } from "./sessions.ts";
import { FactStore } from "./site-facts.ts";
import { Database } from "./storage.ts";
import { TrafficStore } from "./traffic-store.ts";
import { UrlStore } from "./url-store.ts";

/** Everything that the ledger keeps. */
export class LedgerStores extends Database {
  readonly history = new History(this);
  readonly followedRules = new FollowedRules(this);
  readonly facts = new FactStore(this);
  readonly publisher = new Publisher(this);
  readonly feedRecord = new FeedRecordStore(this);
  readonly alarm = new Alarm(this);
  readonly cron = new CronWatch(this);
  readonly traffic = new TrafficStore(this);
  readonly activity = new ActivityStore(this);
  readonly urls = new UrlStore(this);
  readonly robots = new RobotsStore(this);
  readonly outbox = new Outbox(this);
  readonly sessions = new Sessions(this);
  readonly homePages = this.value<readonly UnlistedHomePage[]>("home-pages", []);
  /** The hosts that the owner means the site itself to keep out of search. */
  readonly meantClosed = this.value<readonly string[]>("meant-closed", []);
  /** The forms that saved most recently, oldest first. */
  readonly savedForms = this.value<readonly SavedForm[]>("saved-forms", []);
  readonly indexNow = this.value<IndexNowState>("indexnow", { revision: 0, hosts: [] });
  /** The site's origin at which an owner last came, for work that has no request to take it from. */
  readonly openedAt = this.value<string | null>("opened-at", null);
  readonly sitemapImport = this.value<SitemapImport | null>("sitemaps", null);
}

/** The last save that a form of the dashboard made, with a fingerprint of the fields that it sent. */
export type SavedForm = Readonly<{ id: string; fingerprint: number; revision: number }>;

/** A home page that the site's own header or meta tag kept out of search when it was last seen. */
type UnlistedHomePage = Readonly<{ host: string; url: string; engines: readonly Engine[]; cause: string }>;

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

/** `isGone`: the file answered 404 or 410. */
export type SitemapFailure = Readonly<{ url: string; error: string; isGone?: true }>;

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
  failures: readonly SitemapFailure[];
  /** The hosts whose robots.txt names its sitemaps. */
  namingHosts?: readonly string[];
}>;
