import type { CrawlerEntry, Purpose } from "../crawler.ts";
import { SHARED_OPT_OUT } from "../crawler.ts";

/** A crawler whose operator publishes no feed, and so needs no file of its own. */
interface Listing extends Omit<CrawlerEntry, "purpose"> {
  /** Absent where nobody knows who runs it. */
  readonly by?: string;
  readonly page?: string;
}

/** Each listing as an operator with one crawler. `shared` is what all of them have in common. */
function listed<const Listings extends readonly Listing[]>(
  shared: Partial<CrawlerEntry> & { readonly purpose: Purpose },
  listings: Listings,
): { name: string; page?: string; crawlers: [CrawlerEntry & { token: Listings[number]["token"] }] }[] {
  return listings.map(({ by = "Unknown operator", page, ...entry }) => ({
    name: by,
    page,
    crawlers: [{ ...shared, ...entry }],
  }));
}

export const byPurpose = [
  ...listed({ purpose: "preview" }, [
    // Messaging apps borrow this name on people's own devices.
    { token: "Twitterbot", by: "X", page: "https://developer.x.com/", honestClients: true },
    { token: "TikTokSpider", by: "ByteDance", page: "https://www.bytedance.com/" },
  ]),

  // Search engines with no feed that crawlgate reads.
  ...listed({ purpose: "search" }, [
    { token: "Bravebot", by: "Brave", page: "https://safe.search.brave.com/help/brave-search-crawler" },
    { token: "Diffbot", by: "Diffbot", page: "https://www.diffbot.com/" },
    {
      token: "IbouBot",
      by: "Ibou",
      page: "https://www.ibou.com/iboubot.html",
      signatureAgents: ["https://ibou.io"],
    },
  ]),

  // They collect pages to train models, or are run by a maker of models that has no search product.
  ...listed({ purpose: "ai-training" }, [
    { token: "AI2Bot", by: "Ai2", page: "https://allenai.org/crawler" },
    { token: "Ai2Bot-Dolma", by: "Ai2", page: "https://allenai.org/crawler" },
    {
      token: "Bytespider",
      by: "ByteDance",
      page: "https://www.bytedance.com/",
      cost: "The site leaves Toutiao Search.",
    },
    { token: "ChatGLM-Spider", by: "Zhipu AI", page: "https://chatglm.cn/" },
    { token: "cohere-training-data-crawler", by: "Cohere", page: "https://cohere.com/" },
    { token: "Cotoyogi", by: "ROIS", page: "https://ds.rois.ac.jp/en_center8/en_crawler/" },
    { token: "DeepSeekBot", by: "DeepSeek", page: "https://www.deepseek.com/bot" },
    { token: "Factset_spyderbot", by: "FactSet", page: "https://www.factset.com/ai" },
    { token: "FriendlyCrawler" },
    { token: "ICC-Crawler", by: "NICT", page: "https://nict.go.jp" },
    { token: "imageSpider", by: "ByteDance", page: "https://www.bytedance.com/" },
    { token: "img2dataset", by: "Whoever runs it", page: "https://github.com/rom1504/img2dataset" },
    { token: "ISSCyberRiskCrawler", by: "ISS-Corporate", page: "https://iss-cyber.com" },
    { token: "Kangaroo Bot", by: "Kangaroo LLM" },
    { token: "laion-huggingface-processor", by: "LAION", page: "https://laion.ai/" },
    { token: "LAIONDownloader", by: "LAION", page: "https://laion.ai/faq/" },
    { token: "Linguee Bot", by: "Linguee", page: "https://www.linguee.com" },
    { token: "Poseidon Research Crawler", by: "Poseidon Research", page: "https://www.poseidonresearch.com" },
    { token: "Reflectionbot", by: "Reflection", page: "https://reflection.ai/" },
    { token: "SBIntuitionsBot", by: "SB Intuitions", page: "https://www.sbintuitions.co.jp/en/bot/" },
    { token: "Sidetrade indexer bot", by: "Sidetrade", page: "https://www.sidetrade.com" },
    { token: "VelenPublicWebCrawler", by: "Velen", page: "https://velen.io" },
  ]),

  // They build data sets that are sold, published or fed to machine learning.
  ...listed({ purpose: "ai-training" }, [
    { token: "aiHitBot", by: "aiHit", page: "https://www.aihitdata.com/about" },
    { token: "Brightbot", by: "Bright Data", page: "https://brightdata.com/brightbot" },
    { token: "CragCrawler", by: "CragSoftware" },
    {
      token: "ImagesiftBot",
      by: "ImageSift",
      page: "https://imagesift.com/about",
      cost: "The site leaves ImageSift's search for similar images.",
    },
    { token: "LCC", by: "Leipzig Corpora Collection" },
    { token: "MyCentralAIScraperBot" },
    {
      token: "omgili",
      by: "Webz.io",
      page: "https://webz.io/",
      cost: "The site leaves the media monitors that Webz.io supplies.",
    },
    { token: "omgilibot", by: "Webz.io", page: "https://webz.io/" },
    {
      token: "panscient.com",
      by: "Panscient",
      page: "https://panscient.com/faq.htm",
      aliases: ["Panscient"],
    },
    { token: "webzio", by: "Webz.io", page: "https://webz.io/bot.html" },
    { token: "Webzio-Extended", by: "Webz.io", page: "https://webz.io/" },
  ]),

  // They index pages for answers that cite them, in their own product or through a search API.
  ...listed({ purpose: "ai-search" }, [
    {
      token: "AIWebIndex",
      by: "Lyrenth",
      page: "https://lyrenth.com/bot",
      hosts: ["*.lyrenth.com"],
      signatureAgents: ["https://api.lyrenth.com"],
    },
    { token: "Andibot", by: "Andi", page: "https://andisearch.com/" },
    { token: "Channel3Bot", by: "Channel3", page: "https://trychannel3.com/channel3bot" },
    { token: "ExaBot", by: "Exa", page: "https://exa.ai" },
    {
      token: "ExaSearchBot",
      by: "Exa",
      page: "https://crawler.exa.ai/",
      signatureAgents: ["https://crawler.exa.ai"],
    },
    { token: "HenkBot", by: "Valyu", page: "https://valyu.ai/crawler" },
    { token: "iAskBot", by: "iAsk", page: "https://iask.ai/" },
    { token: "iaskspider", by: "iAsk", page: "https://iask.ai/" },
    { token: "LinerBot", by: "Liner", page: "https://docs.getliner.com/docs/linerbot" },
    { token: "LinkupBot", by: "Linkup", page: "https://linkup.so/bot" },
    { token: "PhindBot", by: "Phind", page: "https://www.phind.com/" },
    { token: "Querit-SearchBot", by: "Querit" },
    { token: "QueritBot", by: "Querit" },
    { token: "ShapBot", by: "Parallel", page: "https://docs.parallel.ai/features/crawler" },
    { token: "TavilyBot", by: "Tavily", page: "https://tavily.com/" },
    { token: "TerraCotta", by: "Ceramic", page: "https://ceramic.ai/", aliases: ["Terra Cotta"] },
    { token: "TongyiBot", by: "Alibaba" },
    { token: "ZanistaBot", by: "Zanista", page: "https://zanista.ai/crawler-info" },
  ]),

  // AI products that do not say what they crawl for. They may send visitors, so `aiTraining` leaves them alone.
  ...listed({ purpose: "ai-search" }, [
    { token: "AgentTimes", by: "The Agent Times", page: "https://theagenttimes.com/about" },
    { token: "Aranet-SearchBot", by: "Aranet", page: "https://aranet.ai/bot" },
    { token: "BuddyBot", by: "BuddyBotLearning", page: "https://www.buddybotlearning.com" },
    { token: "KunatoCrawler", by: "Kunato" },
    { token: "NagetBot", by: "Naget", page: "https://naget.com/" },
    { token: "newsai" },
    {
      token: "Timpibot",
      by: "Timpi",
      page: "https://timpi.io",
      cost: "The site leaves Timpi's search index.",
    },
    { token: "WRTNBot", by: "Wrtn", page: "https://wrtn.ai/wrtnbot" },
  ]),

  // They fetch a page when someone's question or task calls for it.
  ...listed({ purpose: "user-fetch", uses: ["aiAnswers"] }, [
    { token: "AI2Bot-DeepResearchEval", by: "Ai2", page: "https://allenai.org/crawler" },
    { token: "cohere-ai", by: "Cohere", page: "https://cohere.com/" },
    { token: "Devin", by: "Cognition", page: "https://devin.ai", needsVersion: true },
    { token: "Diffbot-User", by: "Diffbot", page: "https://www.diffbot.com/" },
    { token: "GeistHaus-PageFetcher", by: "GeistHaus" },
    { token: "Mozilla-Tabstack", by: "Mozilla", page: "https://docs.tabstack.ai/trust/controlling-access" },
    { token: "opencode", by: "Whoever runs it", aliases: ["opencode-smartfetch"] },
    { token: "Poggio-Citations", by: "Poggio", page: "https://docs.poggio.io/api/robots" },
    { token: "QuillBot", by: "QuillBot", page: "https://quillbot.com", aliases: ["quillbot.com"] },
    { token: "Shap-User", by: "Parallel", page: "https://parallel.ai" },
    { token: "TwinAgent", by: "Twin" },
    { token: "UseAI", by: "Use AI" },
  ]),

  // Browsers that an agent drives. Most send an ordinary user agent, and are known by their signature.
  ...listed({ purpose: "user-fetch", ignoresRobots: true }, [
    {
      token: "Browserbase",
      by: "Browserbase",
      page: "https://www.browserbase.com",
      signatureAgents: ["https://www.browserbase.com"],
    },
    {
      token: "Cloudflare-Browser-Run",
      by: "Cloudflare",
      signatureAgents: ["https://web-bot-auth.cloudflare-browser-rendering-085.workers.dev"],
    },
    {
      token: "Manus-User",
      by: "Butterfly Effect",
      signatureAgents: ["https://api.manus.im"],
      uses: ["aiAnswers"],
    },
  ]),

  // They read the sites that a customer connects, usually the customer's own, for its search box or chat.
  ...listed({ purpose: "user-fetch" }, [
    { token: "AddSearchBot", by: "AddSearch" },
    { token: "Anomura", by: "Direqt", page: "https://direqt.ai" },
    { token: "atlassian-bot", by: "Atlassian", page: "https://www.atlassian.com" },
    { token: "bigsur.ai", by: "Big Sur AI" },
    { token: "Cloudflare-AutoRAG", by: "Cloudflare", page: "https://developers.cloudflare.com/autorag" },
    {
      token: "KlaviyoAIBot",
      by: "Klaviyo",
      page: "https://help.klaviyo.com/hc/en-us/articles/40496146232219",
    },
    { token: "QualifiedBot", by: "Qualified", page: "https://www.qualified.com" },
    { token: "wpbot", by: "QuantumCloud", page: "https://www.quantumcloud.com" },
  ]),

  // Link indexes, site audits, and the monitoring of brands and companies.
  ...listed({ purpose: "seo" }, [
    {
      token: "AwarioBot",
      by: "Awario",
      page: "https://awario.com/bots.html",
      aliases: ["Awario", "AwarioSmartBot", "AwarioRssBot", "AwarioRendererBot"],
    },
    { token: "Barkrowler", by: "Babbar", signatureAgents: ["https://ibou.io"] },
    { token: "Datenbank Crawler", by: "Datenbank" },
    { token: "DotBot", by: "Moz", page: "https://opensiteexplorer.org/dotbot" },
    { token: "Echobot Bot" },
    { token: "EchoboxBot", by: "Echobox", page: "https://echobox.com" },
    { token: "MJ12bot", by: "Majestic", page: "https://mj12bot.com/" },
    { token: "netEstate Imprint Crawler", by: "netEstate" },
    { token: "netEstate NE Crawler", by: "netEstate" },
    { token: "rogerbot", by: "Moz", isSteerable: true },
    { token: "SemrushBot", by: "Semrush", page: "https://www.semrush.com/bot.html" },
    { token: "SemrushBot-BA", by: "Semrush", page: "https://www.semrush.com/bot/" },
    { token: "SemrushBot-OCOB", by: "Semrush", page: "https://www.semrush.com/bot/" },
    { token: "SemrushBot-SA", by: "Semrush", page: "https://www.semrush.com/bot/" },
    { token: "SemrushBot-SI", by: "Semrush", page: "https://www.semrush.com/bot/" },
    { token: "SemrushBot-SWA", by: "Semrush", page: "https://www.semrush.com/bot/" },
    { token: "Thinkbot", by: "Thinkbot", page: "https://www.thinkbot.agency" },
    { token: "WARDBot", by: "WEBSPARK" },
    { token: "YaK", by: "Meltwater", page: "https://www.meltwater.com", needsVersion: true },
  ]),

  // Scrapers for hire and libraries. What becomes of a page is up to whoever aims them.
  ...listed({ purpose: "user-fetch" }, [
    { token: "ApifyBot", by: "Apify" },
    {
      token: "ApifyWebsiteContentCrawler",
      by: "Apify",
      page: "https://apify.com/apify/website-content-crawler",
    },
    { token: "Crawl4AI", by: "Whoever runs it", aliases: ["crawl4ai-adapter"] },
    { token: "Crawlspace", by: "Crawlspace", page: "https://crawlspace.dev" },
    { token: "FirecrawlAgent", by: "Firecrawl", page: "https://firecrawl.dev/" },
    { token: "Scrapy", by: "Whoever runs it" },
  ]),

  // A robots.txt group from an individual draft, which several operators have said that they will honour.
  ...listed({ purpose: "ai-training", robotsOnly: true, ignoresWildcardGroup: true }, [
    { token: SHARED_OPT_OUT, by: "IETF draft", page: "https://datatracker.ietf.org/" },
  ]),
] as const;
