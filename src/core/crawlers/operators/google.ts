import type { CrawlerEntry, Operator, Proof } from "../crawler.ts";
import { APPLE_APP } from "../crawler.ts";

const FEEDS = "https://developers.google.com/static/crawling/ipranges";
const MB = 1024 * 1024;

// Trust runs one way. A token may come from a more closely held network than its own, as Mediapartners does
// from Googlebot's. Nothing that Google's users or customers can steer ever proves a crawler.
const common = { feeds: ["google-common"], hosts: ["*.googlebot.com"] } satisfies Proof;
const special = {
  feeds: ["google-special", ...common.feeds],
  hosts: ["rate-limited-proxy-*.google.com", ...common.hosts],
} satisfies Proof;
// Google does not say which of its two fetcher feeds each token uses.
const triggered: Proof = {
  feeds: ["google-fetchers", "google-customer-fetchers", ...special.feeds],
  hosts: ["google-proxy-*.google.com", "*.gae.googleusercontent.com", ...special.hosts],
};

const search = {
  ...common,
  purpose: "search",
  ignoresCrawlDelay: true,
  directives: [
    "all",
    "noindex",
    "nofollow",
    "none",
    "nosnippet",
    "indexifembedded",
    "max-snippet",
    "max-image-preview",
    "max-video-preview",
    "notranslate",
    "noimageindex",
    "unavailable_after",
  ],
} as const satisfies Partial<CrawlerEntry>;
const variant = { ...search, variantOf: "googlebot", fallback: "googlebot" } as const;
const other = {
  ...common,
  purpose: "search",
  ignoresCrawlDelay: true,
  uses: [],
} as const satisfies Partial<CrawlerEntry>;
const ads = {
  ...special,
  purpose: "ads",
  ignoresWildcardGroup: true,
  ignoresCrawlDelay: true,
} as const satisfies Partial<CrawlerEntry>;
const fetcher = {
  ...triggered,
  purpose: "user-fetch",
  ignoresRobots: true,
} as const satisfies Partial<CrawlerEntry>;
// Google's pages do not name these fetchers, so its lists may prove them and cannot disprove them.
const undocumented = {
  feeds: ["google-fetchers", "google-agents"],
  hasPartialChecks: true,
  purpose: "user-fetch",
} as const satisfies Partial<CrawlerEntry>;

export const google = {
  name: "Google",
  page: "https://developers.google.com/crawling/docs/crawlers-fetchers/overview-google-crawlers",
  feeds: {
    "google-common": `${FEEDS}/common-crawlers.json`,
    "google-special": `${FEEDS}/special-crawlers.json`,
    "google-fetchers": `${FEEDS}/user-triggered-fetchers-google.json`,
    "google-customer-fetchers": `${FEEDS}/user-triggered-fetchers.json`,
    "google-agents": `${FEEDS}/user-triggered-agents.json`,
  },
  metaNames: ["googlebot", "googlebot-news"],
  crawlers: [
    {
      ...search,
      token: "Googlebot",
      aliases: ["Googlebot-Mobile", "Googlebot-IA"],
      dialect: { aiAnswers: ["nosnippet"] },
      trainingTokens: ["google-extended"],
      uses: ["index", "snippet", "follow", "aiAnswers", "train"],
      stoppedBy: { aiAnswers: ["nosnippet", "max-snippet:0"] },
      renders: true,
      reads: { pdf: 64 * MB, other: 2 * MB },
      cost: "The site leaves Google Search, and Discover, News and Images with it.",
    },
    { ...variant, token: "Googlebot-Image", cost: "The site's images and favicon leave Google." },
    { ...variant, token: "Googlebot-Video", cost: "The site's videos leave Google." },
    { ...variant, token: "Googlebot-News", robotsOnly: true, cost: "The site leaves Google News." },
    {
      ...variant,
      token: "Google-InspectionTool",
      isSteerable: true,
      uses: [],
      cost: "Search Console's live tests fail.",
    },
    {
      ...common,
      token: "Google-Extended",
      purpose: "ai-training",
      robotsOnly: true,
      // One token governs both Gemini's training and the grounding of its answers.
      dialect: { aiTraining: "disallow", aiAnswers: "disallow" },
      readsSharedOptOut: true,
      uses: ["train", "aiAnswers"],
    },
    { ...search, token: "Storebot-Google", cost: "The site's products leave Google Shopping." },
    { ...other, token: "GoogleOther" },
    { ...other, token: "GoogleOther-Image", variantOf: "googleother", fallback: "googleother" },
    { ...other, token: "GoogleOther-Video", variantOf: "googleother", fallback: "googleother" },
    {
      ...common,
      token: "Google-CloudVertexBot",
      aliases: ["CloudVertexBot"],
      purpose: "user-fetch",
      fallback: "googlebot",
    },

    { ...ads, token: "AdsBot-Google", cost: "Google Ads cannot check landing pages, and may stop the ads." },
    {
      ...ads,
      token: "AdsBot-Google-Mobile",
      aliases: ["AdsBot-Google-Mobile-Apps"],
      variantOf: "adsbot-google",
    },
    { ...ads, token: "Mediapartners-Google", cost: "AdSense cannot match ads to the site's pages." },

    {
      ...fetcher,
      token: "Google-Agent",
      feeds: ["google-agents"],
      hosts: ["google-proxy-*.google.com"],
      signatureAgents: ["https://agent.bot.goog"],
      uses: ["aiAnswers"],
    },
    {
      ...fetcher,
      token: "Google-GeminiNotebook",
      aliases: ["Google-NotebookLM", "NotebookLM"],
      honestClients: APPLE_APP,
      uses: ["aiAnswers"],
    },
    { ...undocumented, token: "Gemini-Deep-Research", uses: ["aiAnswers"] },
    { ...undocumented, token: "GoogleAgent-URLContext", uses: ["aiAnswers"] },
    { ...undocumented, token: "GoogleAgent-Mariner" },
    { ...undocumented, token: "Google-Firebase" },
    // It runs on its users' own machines.
    { token: "Google-Gemini-CLI", purpose: "user-fetch" },
    {
      ...fetcher,
      token: "Google-Site-Verification",
      cost: "Search Console cannot confirm who owns the site.",
    },
    { ...fetcher, token: "Google Web Preview", purpose: "preview" },
    // Phones send this one from their owners' addresses.
    { ...fetcher, token: "GoogleMessages", purpose: "preview", honestClients: true },
    ...(
      [
        "APIs-Google",
        "AppEngine-Google",
        "FeedFetcher-Google",
        "Google-analytics-postbacks",
        "Google-Apps-Script",
        "Google-Calendar-Importer",
        "Google-Cloud-Tasks",
        "Google-CWS",
        "Google-Edu",
        "Google-Pinpoint",
        "Google-Read-Aloud",
        "Google-Safety",
        "GoogleDocs",
        "GoogleProducer",
        "PlayStore-Google",
      ] as const
    ).map((token) => ({ ...fetcher, token })),
  ],
} as const satisfies Operator;
