import type { Operator } from "../crawler.ts";

export const duckduckgo: Operator = {
  name: "DuckDuckGo",
  page: "https://duckduckgo.com/duckduckbot.html",
  feeds: { duckduckbot: "https://duckduckgo.com/duckduckbot.json" },
  crawlers: [
    { token: "DuckDuckBot", purpose: "search", feeds: ["duckduckbot"] },
    { token: "DuckAssistBot", purpose: "ai-search", feeds: ["duckduckbot"] },
  ],
};
