import type { Operator, Proof } from "../crawler.ts";

const proof: Proof = { feeds: ["applebot"], hosts: ["*.applebot.apple.com"] };

export const apple = {
  name: "Apple",
  page: "https://support.apple.com/en-us/119829",
  feeds: { applebot: "https://search.developer.apple.com/applebot.json" },
  ownRanges: ["17.0.0.0/8"],
  crawlers: [
    {
      ...proof,
      token: "Applebot",
      purpose: "search",
      fallback: "googlebot",
      ignoresCrawlDelay: true,
      mayAddWildcardGroup: true,
      directives: ["all", "noindex", "nofollow", "nosnippet", "none"],
      dialect: { aiAnswers: ["nosnippet"], paywalled: ["nosnippet"] },
      trainingTokens: ["applebot-extended"],
      uses: ["index", "snippet", "follow", "aiAnswers", "train"],
      stoppedBy: { aiAnswers: ["nosnippet"] },
      renders: true,
      cost: "The site leaves Spotlight, Siri and Safari's suggestions.",
    },
    // Apple never sends this token. It keeps Applebot's checks, so that whoever does is found out.
    { ...proof, token: "Applebot-Extended", purpose: "ai-training", robotsOnly: true },
    {
      ...proof,
      token: "iTMS",
      purpose: "user-fetch",
      honestClients: true,
      ignoresRobots: true,
      cost: "Apple Podcasts can no longer fetch the site's feeds and episodes.",
    },
  ],
} as const satisfies Operator;
