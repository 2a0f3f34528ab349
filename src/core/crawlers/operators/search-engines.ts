import { APPLE_APP, type CrawlerEntry, type Operator, type Proof } from "../crawler.ts";

const duckduckgoProof: Proof = {
  feeds: ["duckduckbot"],
  signatureAgents: ["https://assistbot.duckduckgo.com"],
};

export const duckduckgo = {
  name: "DuckDuckGo",
  page: "https://duckduckgo.com/duckduckbot.html",
  feeds: { duckduckbot: "https://duckduckgo.com/duckduckbot.json" },
  crawlers: [
    // It comes first, so that a signed request with a browser's user agent is not taken for the search crawler.
    { ...duckduckgoProof, token: "DuckAssistBot", purpose: "ai-search" },
    { ...duckduckgoProof, token: "DuckDuckBot", purpose: "search", aliases: ["DuckDuckBot-Https"] },
    { token: "DuckDuckGo-Favicons-Bot", purpose: "preview", feeds: ["duckduckbot"], hasPartialChecks: true },
  ],
} as const satisfies Operator;

export const seznam = {
  name: "Seznam",
  page: "https://o-seznam.cz/napoveda/vyhledavani/en/seznambot-crawler/",
  feeds: { seznambot: "https://search.seznam.cz/ipranges/seznambot.json" },
  crawlers: [
    {
      token: "SeznamBot",
      purpose: "search",
      feeds: ["seznambot"],
      hosts: ["fulltextrobot-*.seznam.cz"],
      trainingTokens: ["seznam-extended"],
    },
    { token: "Seznam-Extended", purpose: "ai-search", robotsOnly: true },
    { token: "SeznamHomepageCrawler", purpose: "preview", feeds: ["seznambot"], hasPartialChecks: true },
  ],
} as const satisfies Operator;

const naverProof: Proof = { feeds: ["naverbot"], hosts: ["*.naver.com"] };

export const naver = {
  name: "Naver",
  page: "https://naver.me/spd",
  feeds: { naverbot: "https://searchadvisor.naver.com/doc/naverbot.json" },
  crawlers: [
    { ...naverProof, token: "Yeti", purpose: "search", aliases: ["NaverBot"], needsVersion: true },
    { ...naverProof, token: "Ads-Naver", purpose: "ads", ignoresRobots: true },
    { ...naverProof, token: "Blueno", purpose: "preview", needsVersion: true, ignoresRobots: true },
  ],
} as const satisfies Operator;

const qwantProof: Proof = { feeds: ["qwantbot"], hosts: ["*.qwant.com"] };

export const qwant = {
  name: "Qwant",
  page: "https://help.qwant.com/bot/",
  feeds: { qwantbot: "https://help.qwant.com/qwantbot.json" },
  crawlers: [
    { ...qwantProof, token: "Qwantbot", purpose: "search", aliases: ["Qwantify"] },
    { ...qwantProof, token: "Qwantbot-news", purpose: "search", variantOf: "qwantbot" },
  ],
} as const satisfies Operator;

export const mojeek = {
  name: "Mojeek",
  page: "https://www.mojeek.com/bot.html",
  feeds: { mojeekbot: "https://www.mojeek.com/mojeekbot.json" },
  crawlers: [{ token: "MojeekBot", purpose: "search", feeds: ["mojeekbot"], hosts: ["*.mojeek.com"] }],
} as const satisfies Operator;

export const yahoo = {
  name: "Yahoo",
  page: "https://help.yahoo.com/help/us/ysearch/slurp",
  feeds: { slurp: "https://s.yimg.com/bo/crawling/ipranges/common-crawlers.json" },
  crawlers: [
    { token: "Slurp", purpose: "search", feeds: ["slurp"], hosts: ["*.crawl.yahoo.net"] },
    { token: "Yahoo Link Preview", purpose: "preview" },
    { token: "Yahoo Ad monitoring", purpose: "ads" },
  ],
} as const satisfies Operator;

export const kagi = {
  name: "Kagi",
  page: "https://kagi.com/bot",
  crawlers: [
    { token: "Kagibot", purpose: "search", hosts: ["*.kagibot.org"], fallback: "googlebot" },
    { token: "kagi-fetcher", purpose: "user-fetch", uses: ["aiAnswers"] },
  ],
} as const satisfies Operator;

const robot = {
  hosts: ["*.yandex.ru", "*.yandex.net", "*.yandex.com"],
  fallback: "yandex",
  ignoresCrawlDelay: true,
  // Yandex's apps have the names of its robots, such as YandexMarket.
  honestClients: APPLE_APP,
} satisfies Partial<CrawlerEntry>;
const search = { ...robot, purpose: "search" } as const;
/** It serves the search engine, and puts no page into the results. */
const support = { ...search, uses: [] } as const;
const ads = { ...robot, purpose: "ads" } as const;
const fetcher = { ...robot, purpose: "user-fetch" } as const;
const preview = { ...robot, purpose: "preview" } as const;
/** Yandex says that these may pass over the general rules of robots.txt. */
const exempt = { ignoresRobots: true } as const;

function each<const Shared, const Token extends string>(
  shared: Shared,
  tokens: readonly Token[],
): (Shared & { token: Token })[] {
  return tokens.map((token) => ({ ...shared, token }));
}

export const yandex = {
  name: "Yandex",
  page: "https://yandex.com/bots",
  crawlers: [
    ...each(search, ["YandexBot", "YandexImages", "YandexVideo", "YandexMedia", "YandexNews", "YandexBlogs"]),
    // These two decide whether indexed pages may be used in Yandex's generated answers. Search is not affected.
    { ...robot, token: "YandexAdditional", purpose: "ai-search" },
    { ...robot, token: "YandexAdditionalBot", purpose: "ai-search", variantOf: "yandexadditional" },

    ...each(support, [
      "YandexImageResizer",
      "YandexMarket",
      "YandexOntoDB",
      "YandexSitelinks",
      "YandexSpravBot",
      "YandexTurbo",
      "YandexVerticals",
      "YandexVertis",
    ]),
    ...each({ ...support, ...exempt }, [
      "YandexAccessibilityBot",
      "YandexComBot",
      "YandexFavicons",
      "YandexMobileBot",
      "YandexOntoDBAPI",
      "YandexRenderResourcesBot",
      "YandexVideoParser",
    ]),
    { ...ads, token: "YandexAdNet" },
    ...each({ ...ads, ...exempt }, ["YandexDirect", "YandexDirectDyn", "YaDirectFetcher", "YandexPartner"]),
    ...each(fetcher, ["YandexWebmaster", "YandexPagechecker", "YandexForDomain"]),
    ...each({ ...fetcher, ...exempt }, [
      "YandexCalendar",
      "YandexMetrika",
      "YandexSearchShop",
      "YandexTracker",
      "YandexUserproxy",
    ]),
    ...each({ ...preview, ...exempt }, ["YandexRCA", "YandexScreenshotBot", "YandexMobileScreenShotBot"]),
  ],
} as const satisfies Operator;

export const huawei = {
  name: "Huawei",
  page: "https://webmaster.petalsearch.com/site/petalbot",
  crawlers: [
    {
      token: "PetalBot",
      purpose: "search",
      aliases: ["AspiegelBot"],
      hosts: ["*.petalsearch.com", "*.aspiegel.com"],
    },
    { token: "PanguBot", purpose: "ai-training" },
  ],
} as const satisfies Operator;

const spider = {
  purpose: "search",
  hosts: ["*.baidu.com", "*.baidu.jp"],
  lacksForwardRecords: true,
} satisfies Partial<CrawlerEntry>;
const variant = { ...spider, variantOf: "baiduspider", fallback: "baiduspider" } as const;

export const baidu = {
  name: "Baidu",
  page: "https://www.baidu.com/search/spider.html",
  crawlers: [
    { ...spider, token: "Baiduspider", aliases: ["Baiduspider-render"] },
    { ...variant, token: "Baiduspider-image" },
    { ...variant, token: "Baiduspider-video" },
    { ...variant, token: "Baiduspider-news" },
    {
      ...spider,
      token: "Baiduspider-ads",
      aliases: ["Baiduspider-cpro"],
      purpose: "ads",
      ignoresRobots: true,
    },
    // Baidu does not say that the ERNIE assistant fetches from its search hosts.
    { token: "YiyanBot", purpose: "ai-search" },
  ],
} as const satisfies Operator;
