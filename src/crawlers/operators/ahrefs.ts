import type { Operator, Proof } from "../crawler.ts";

const proof: Proof = { feeds: ["ahrefs"], hosts: ["*.ahrefs.com", "*.ahrefs.net"] };

export const ahrefs: Operator = {
  name: "Ahrefs",
  page: "https://ahrefs.com/robot/",
  feeds: { ahrefs: "https://api.ahrefs.com/v3/public/crawler-ip-ranges" },
  crawlers: [
    { ...proof, token: "AhrefsBot", purpose: "seo" },
    { ...proof, token: "AhrefsSiteAudit", purpose: "seo" },
  ],
};
