import type { Operator, Proof } from "../crawler.ts";

const microsoftProof: Proof = { feeds: ["bingbot"], hosts: ["*.search.msn.com"] };

export const microsoft = {
  name: "Microsoft",
  page: "https://www.bing.com/bingbot.htm",
  feeds: { bingbot: "https://www.bing.com/toolbox/bingbot.json" },
  crawlers: [
    {
      ...microsoftProof,
      token: "bingbot",
      purpose: "search",
      aliases: ["msnbot", "msnbot-media", "msnbot-NewsBlogs", "msnbot-UDiscovery"],
      // Bing reads `noarchive` as an AI preference until 2027-03-01, and the `ai-` directives from 2027-02-01.
      dialect: { aiTraining: ["ai-training:disallow"], aiAnswers: ["noarchive", "ai-grounding:disallow"] },
      readsSharedOptOut: true,
      uses: ["index", "snippet", "follow", "aiAnswers", "train"],
      stoppedBy: {
        aiAnswers: ["ai-grounding:disallow", "noarchive"],
        train: ["ai-training:disallow", "noarchive"],
      },
      cost: "The site leaves Bing, Copilot and the search engines that draw on Bing's index.",
    },
    { ...microsoftProof, token: "adidxbot", purpose: "ads" },
    { ...microsoftProof, token: "MicrosoftPreview", purpose: "preview", aliases: ["BingPreview"] },
    // Microsoft does not say that Bing's addresses cover it.
    { token: "AzureAI-SearchBot", purpose: "ai-search" },
  ],
} as const satisfies Operator;

const PAGE = "https://developer.amazon.com/amazonbot/";

// Amazon does not say that its lists are complete, and its reverse DNS names are known only from 2021 and 2022.
const amazonBot = { hasPartialChecks: true, ignoresCrawlDelay: true } as const;
const signerIn = (region: string, id: string): string => `https://${id}.keydirectory.signer.${region}.on.aws`;

export const amazon = {
  name: "Amazon",
  page: PAGE,
  feeds: {
    amazonbot: `${PAGE}ip-addresses/`,
    "amzn-searchbot": `${PAGE}searchbot-ip-addresses/`,
    "amzn-user": `${PAGE}live-ip-addresses/`,
  },
  // JSON inside a page. Reading it has been tested only on excerpts.
  feedsInOtherFormats: ["amazonbot", "amzn-searchbot", "amzn-user"],
  crawlers: [
    {
      ...amazonBot,
      token: "Amazonbot",
      purpose: "ai-training",
      feeds: ["amazonbot"],
      hosts: ["*.crawl.amazonbot.amazon"],
      stoppedBy: { train: ["noarchive"] },
    },
    { ...amazonBot, token: "Amzn-SearchBot", purpose: "search", feeds: ["amzn-searchbot"] },
    {
      ...amazonBot,
      token: "Amzn-User",
      purpose: "user-fetch",
      feeds: ["amzn-user"],
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
    { token: "AmazonBuyForMe", purpose: "user-fetch" },
    { ...amazonBot, token: "AmazonAdBot", purpose: "ads", hosts: ["*.amazonadbot.com"] },
    { token: "AmazonProductDiscovery", purpose: "search", uses: [] },
    { token: "AmazonSellerInitiatedListing", purpose: "user-fetch" },
    { token: "NovaAct", purpose: "user-fetch" },
    {
      token: "Amazon-Bedrock-AgentCore-Browser",
      purpose: "user-fetch",
      signatureAgents: [signerIn("us-east-1", "xhah6q48pbxb4"), signerIn("us-west-2", "bxtrz00tv0lm1")],
      ignoresRobots: true,
    },
    // These index the sites that a customer names, for that customer's own AI search.
    { token: "amazon-kendra", purpose: "ai-search", isSteerable: true },
    { token: "amazon-QBusiness", purpose: "ai-search", isSteerable: true },
    { token: "bedrockbot", purpose: "ai-search", isSteerable: true },
  ],
} as const satisfies Operator;

// Meta names no way to check its crawlers. Its geofeed is there to locate its network, and may leave some out.
const network: Proof = { feeds: ["meta"], hasPartialChecks: true };
const metaProof: Proof = { ...network, signatureAgents: ["https://www.meta.com"] };

export const meta = {
  name: "Meta",
  page: "https://www.facebook.com/externalhit_uatext.php",
  feeds: { meta: "https://www.facebook.com/peering/geofeed" },
  // Reading it has been tested only on rows of RFC 8805, and not on Meta's own file.
  feedsInOtherFormats: ["meta"],
  listsWholeNetwork: true,
  crawlers: [
    // First, so that a browser that Meta signs for counts as a person's agent and not as a training crawler.
    {
      ...metaProof,
      token: "meta-externalfetcher",
      purpose: "user-fetch",
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
    { ...metaProof, token: "meta-externalagent", purpose: "ai-training" },
    { ...metaProof, token: "meta-webindexer", purpose: "ai-search" },
    { ...metaProof, token: "meta-externalads", purpose: "ads" },
    { ...network, token: "facebookcatalog", purpose: "ads" },
    { ...network, token: "FacebookBot", purpose: "ai-training" },
    {
      ...network,
      token: "facebookexternalhit",
      purpose: "preview",
      honestClients: true,
      ignoresRobots: true,
      cost: "Links lose their previews on Facebook, and in iMessage and other apps that borrow the name.",
    },
  ],
} as const satisfies Operator;

export const pinterest = {
  name: "Pinterest",
  page: "https://www.pinterest.com/bot.html",
  crawlers: [
    { token: "Pinterestbot", purpose: "preview", hosts: ["*.pinterest.com", "*.pinterestcrawler.com"] },
  ],
} as const satisfies Operator;

const ahrefsProof: Proof = { feeds: ["ahrefs"], hosts: ["*.ahrefs.com", "*.ahrefs.net"] };

export const ahrefs = {
  name: "Ahrefs",
  page: "https://ahrefs.com/robot/",
  feeds: { ahrefs: "https://api.ahrefs.com/v3/public/crawler-ip-ranges" },
  crawlers: [
    { ...ahrefsProof, token: "AhrefsBot", purpose: "seo", signatureAgents: ["https://ahrefs.com"] },
    { ...ahrefsProof, token: "AhrefsSiteAudit", purpose: "seo", isSteerable: true },
  ],
} as const satisfies Operator;
