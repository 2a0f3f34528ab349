export type { CrawlerId } from "./core/crawlers/catalogue.ts";
export type { Purpose } from "./core/crawlers/crawler.ts";
export type { Policy, Rule } from "./core/policy/policy.ts";
export { isVerifiedCrawler } from "./gate/verified-crawler.ts";
export { type CrawlgateOptions, type CrawlgateVerdict, crawlgate, refreshFeeds } from "./middleware.ts";
