import type { Operator } from "../crawler.ts";

export const kagi: Operator = {
  name: "Kagi",
  page: "https://kagi.com/bot",
  crawlers: [{ token: "Kagibot", purpose: "search", hosts: ["*.kagibot.org"], fallback: "googlebot" }],
};
