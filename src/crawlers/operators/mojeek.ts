import type { Operator } from "../crawler.ts";

export const mojeek: Operator = {
  name: "Mojeek",
  page: "https://www.mojeek.com/bot.html",
  feeds: { mojeekbot: "https://www.mojeek.com/mojeekbot.json" },
  crawlers: [{ token: "MojeekBot", purpose: "search", feeds: ["mojeekbot"], hosts: ["*.mojeek.com"] }],
};
