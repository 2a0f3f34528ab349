import type { Operator } from "../crawler.ts";

export const pinterest: Operator = {
  name: "Pinterest",
  page: "https://www.pinterest.com/bot.html",
  crawlers: [
    { token: "Pinterestbot", purpose: "preview", hosts: ["*.pinterest.com", "*.pinterestcrawler.com"] },
  ],
};
