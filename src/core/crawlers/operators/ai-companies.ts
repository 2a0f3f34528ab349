import type { Operator } from "../crawler.ts";
import { SHARED_OPT_OUT } from "../crawler.ts";

const signatureAgents = ["https://chatgpt.com"];

export const openai = {
  name: "OpenAI",
  page: "https://openai.com/bot",
  feeds: {
    gptbot: "https://openai.com/gptbot.json",
    "oai-searchbot": "https://openai.com/searchbot.json",
    "chatgpt-user": "https://openai.com/chatgpt-user.json",
    "oai-adsbot": "https://openai.com/adsbot.json",
  },
  crawlers: [
    { token: "GPTBot", purpose: "ai-training", feeds: ["gptbot"], readsSharedOptOut: true },
    { token: "OAI-SearchBot", purpose: "ai-search", feeds: ["oai-searchbot"] },
    // A hosted browser that sends Chrome's user agent, so only its signature names it.
    {
      token: "ChatGPT-Agent",
      aliases: ["ChatGPT Agent"],
      purpose: "user-fetch",
      signatureAgents,
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
    {
      token: "ChatGPT-User",
      purpose: "user-fetch",
      feeds: ["chatgpt-user"],
      signatureAgents,
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
    { token: "OAI-AdsBot", purpose: "ads", feeds: ["oai-adsbot"] },
  ],
} as const satisfies Operator;

const anthropicFeeds = ["anthropic"];

export const anthropic = {
  name: "Anthropic",
  page: "https://support.anthropic.com/",
  feeds: {
    anthropic: "https://claude.com/crawling/bots.json",
    "claude-agent": "https://claude.com/.well-known/sail",
  },
  feedsInOtherFormats: ["claude-agent"],
  // The API's tool calls, web fetch among them, leave from here. The feed does not list it.
  ownRanges: ["160.79.104.0/21"],
  crawlers: [
    {
      token: "ClaudeBot",
      purpose: "ai-training",
      feeds: anthropicFeeds,
      trainingTokens: [SHARED_OPT_OUT],
      readsSharedOptOut: true,
    },
    { token: "Claude-SearchBot", purpose: "ai-search", feeds: anthropicFeeds },
    {
      token: "Claude-User",
      purpose: "user-fetch",
      feeds: anthropicFeeds,
      honestClients: "claude-code/",
      uses: ["aiAnswers"],
    },
    {
      token: "Claude-Agent",
      purpose: "user-fetch",
      feeds: ["claude-agent"],
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
    // It runs on its users' own machines.
    { token: "Claude-Code", purpose: "user-fetch" },
    // Anthropic documents neither of these, so its list says nothing about them.
    { token: "anthropic-ai", purpose: "ai-training" },
    { token: "Claude-Web", purpose: "user-fetch" },
  ],
} as const satisfies Operator;

export const perplexity = {
  name: "Perplexity",
  page: "https://perplexity.ai/perplexitybot",
  feeds: {
    perplexitybot: "https://www.perplexity.ai/perplexitybot.json",
    "perplexity-user": "https://www.perplexity.ai/perplexity-user.json",
  },
  crawlers: [
    { token: "PerplexityBot", purpose: "ai-search", feeds: ["perplexitybot"] },
    {
      token: "Perplexity-User",
      purpose: "user-fetch",
      aliases: ["PerplexityUser"],
      feeds: ["perplexity-user"],
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
  ],
} as const satisfies Operator;

export const mistral = {
  name: "Mistral",
  page: "https://docs.mistral.ai/robots",
  feeds: {
    "mistralai-user": "https://mistral.ai/mistralai-user-ips.json",
    "mistralai-index": "https://mistral.ai/mistralai-index-ips.json",
  },
  crawlers: [
    { token: "MistralAI-Index", purpose: "ai-search", feeds: ["mistralai-index"] },
    {
      token: "MistralAI-User",
      purpose: "user-fetch",
      feeds: ["mistralai-user"],
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
    { token: "MistralAI-Training", purpose: "ai-training" },
  ],
} as const satisfies Operator;

const moonshotFeeds = ["kimi"];

export const moonshot = {
  name: "Moonshot AI",
  page: "https://www.kimi.com/policies/kimi-crawlers",
  feeds: { kimi: "https://www.kimi.ai/policies/kimibot.json" },
  crawlers: [
    { token: "KimiBot", purpose: "ai-training", feeds: moonshotFeeds },
    { token: "Kimi-SearchBot", purpose: "ai-search", feeds: moonshotFeeds },
    {
      token: "Kimi-User",
      purpose: "user-fetch",
      feeds: moonshotFeeds,
      ignoresRobots: true,
      uses: ["aiAnswers"],
    },
  ],
} as const satisfies Operator;

export const you = {
  name: "You.com",
  page: "https://you.com/",
  crawlers: [
    {
      token: "YouBot",
      purpose: "ai-search",
      ranges: ["68.67.112.0/24"],
      hosts: ["*.search.you.com"],
      signatureAgents: ["https://you.com"],
    },
  ],
} as const satisfies Operator;

export const commonCrawl = {
  name: "Common Crawl",
  page: "https://commoncrawl.org/faq/",
  feeds: { ccbot: "https://index.commoncrawl.org/ccbot.json" },
  crawlers: [
    {
      token: "CCBot",
      purpose: "ai-training",
      feeds: ["ccbot"],
      hosts: ["*.crawl.commoncrawl.org"],
      cost: "The site leaves Common Crawl's archive, which researchers use.",
    },
  ],
} as const satisfies Operator;
