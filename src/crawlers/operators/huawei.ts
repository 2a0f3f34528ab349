import type { Operator } from "../crawler.ts";

export const huawei: Operator = {
  name: "Huawei",
  page: "https://webmaster.petalsearch.com/site/petalbot",
  crawlers: [{ token: "PetalBot", purpose: "search", hosts: ["*.petalsearch.com", "*.aspiegel.com"] }],
};
