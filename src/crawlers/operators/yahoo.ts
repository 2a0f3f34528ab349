import type { Operator } from "../crawler.ts";

export const yahoo: Operator = {
  name: "Yahoo",
  page: "https://help.yahoo.com/help/us/ysearch/slurp",
  feeds: { slurp: "https://s.yimg.com/bo/crawling/ipranges/common-crawlers.json" },
  crawlers: [{ token: "Slurp", purpose: "search", feeds: ["slurp"], hosts: ["*.crawl.yahoo.net"] }],
};
