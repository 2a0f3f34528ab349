export const PURPOSES = [
  "search",
  "ai-training",
  "ai-search",
  "user-fetch",
  "ads",
  "seo",
  "preview",
] as const;
export type Purpose = (typeof PURPOSES)[number];

/** The settings of a rule that each operator has to be told in its own way. */
export type DialectSetting = "aiTraining" | "aiAnswers" | "paywalled";

/** What a crawler may do with a page once it has fetched it. */
export type Use = "index" | "snippet" | "follow" | "aiAnswers" | "train";

/** The checks that can prove a claim. A crawler with none of them stays `unverified`. */
export type Proof = Readonly<{
  /** Ids of the feeds that list its addresses. */
  feeds?: readonly string[];
  /** Addresses that are fixed, and so need no feed. */
  ranges?: readonly string[];
  /** Its reverse DNS names: `*.example.com` at any depth, or `crawl-*.example.com` within one label. */
  hosts?: readonly string[];
  /** Its feeds and names are not known to cover every address, so they can prove it and never disprove it. */
  hasPartialChecks?: boolean;
  /** Who signs its requests with Web Bot Auth: the https origin or URL of each key directory. */
  signatureAgents?: readonly string[];
  /** Real hosts are known to lack a forward record, so a missing one proves nothing. */
  lacksForwardRecords?: true;
  /** Honest clients send the token from their own addresses: always, or when the user agent holds this text. */
  honestClients?: true | string;
}>;

/** A crawler as its operator's file describes it. */
export interface CrawlerEntry extends Proof {
  /** Its product name in a user agent, and its name in robots.txt. */
  readonly token: string;
  readonly purpose: Purpose;
  /** Former or rare tokens that claim the same crawler. */
  readonly aliases?: readonly string[];
  /** The token is also an ordinary word, so it is a claim only as `Token/1.0`. */
  readonly needsVersion?: true;
  /** The token exists only in robots.txt: nothing is fetched under it. */
  readonly robotsOnly?: true;
  /** The id whose rules and header lines cover this crawler too. */
  readonly variantOf?: string;
  /**
   * The public, or the operator's customers, can send it to a URL of their choice and may see what it got.
   * Proof of such a crawler is no reason to show it more than a person. The default goes by its purpose.
   */
  readonly isSteerable?: boolean;

  /** It fetches whatever robots.txt says, or its operator says that it may. */
  readonly ignoresRobots?: true;
  /** The robots.txt group that it follows when it has none of its own, ahead of `*`. */
  readonly fallback?: string;
  readonly ignoresWildcardGroup?: true;
  readonly ignoresCrawlDelay?: true;
  /** Its operator's own example applies the `*` group on top of its own, against RFC 9309. */
  readonly mayAddWildcardGroup?: true;

  /** The directives that it obeys, where its operator lists them. */
  readonly directives?: readonly string[];
  /** How each setting is said to it: by `Disallow` in robots.txt, or by these directives. */
  readonly dialect?: Partial<Record<DialectSetting, "disallow" | readonly string[]>>;
  /** Ids of the robots.txt tokens through which its operator takes an AI opt-out. */
  readonly trainingTokens?: readonly string[];
  /** Its operator honours `SHARED_OPT_OUT`, or has said that it will. */
  readonly readsSharedOptOut?: true;
  /** What it does with a page, where its purpose does not tell. */
  readonly uses?: readonly Use[];
  /** Directives that end one of its AI uses. */
  readonly stoppedBy?: Partial<Record<Use, readonly string[]>>;
  /** It runs a page's scripts, and so needs them and its styles open. */
  readonly renders?: true;
  /** How much of a file it reads, in bytes. */
  readonly reads?: { readonly pdf: number; readonly other: number };
  /** What a site loses by shutting it out, where that is more than its purpose suggests. */
  readonly cost?: string;
}

export type Operator = Readonly<{
  name: string;
  /** Where the operator documents its crawlers. */
  page?: string;
  /** Feed id to URL. */
  feeds?: Readonly<Record<string, string>>;
  /** Ids of its feeds that are not in Google's format, `{"prefixes": […]}`. */
  feedsInOtherFormats?: readonly string[];
  /** Its feeds list its whole network, and not only what its crawlers use. */
  listsWholeNetwork?: true;
  /** Addresses that show the operator, though not its crawler. */
  ownRanges?: readonly string[];
  /** The only crawler names that it reads as a meta tag's name, where it lists them. */
  metaNames?: readonly string[];
  crawlers: readonly CrawlerEntry[];
}>;

export interface Crawler extends CrawlerEntry {
  /** The token in lower case. */
  readonly id: string;
  readonly operator: Operator;
  readonly dialect: NonNullable<CrawlerEntry["dialect"]>;
  readonly uses: readonly Use[];
  readonly isSteerable: boolean;
  /** Whom a robots.txt group in its name would speak to: `Googlebot`, for `Googlebot2`. It then gets no group. */
  readonly readAs?: string;
}

const BY_PURPOSE: Record<Purpose, Pick<Crawler, "dialect" | "uses" | "isSteerable">> = {
  search: { dialect: {}, uses: ["index", "snippet", "follow"], isSteerable: false },
  "ai-training": { dialect: { aiTraining: "disallow" }, uses: ["train"], isSteerable: false },
  "ai-search": { dialect: { aiAnswers: "disallow" }, uses: ["aiAnswers"], isSteerable: false },
  "user-fetch": { dialect: {}, uses: [], isSteerable: true },
  ads: { dialect: {}, uses: [], isSteerable: true },
  seo: { dialect: {}, uses: [], isSteerable: false },
  preview: { dialect: {}, uses: [], isSteerable: true },
};

export function toCrawler(entry: CrawlerEntry, operator: Operator): Crawler {
  // Every isolate does this for hundreds of crawlers as it starts, and spreading entries of many shapes is much slower.
  return Object.assign({ id: entry.token.toLowerCase(), operator }, BY_PURPOSE[entry.purpose], entry);
}

/** Whether its address can be checked. A signature is apart, since only some requests carry one. */
export function hasCheck({ feeds, ranges, hosts }: Proof): boolean {
  return Boolean(feeds?.length || ranges?.length || hosts?.length);
}

/** Whether a check can show that a claim to be this crawler is false. */
export function canBeDisproved(proof: Proof): boolean {
  return hasCheck(proof) && !proof.hasPartialChecks;
}

/**
 * The robots.txt token that refuses training to several operators at once. A crawler's own group wins over it.
 * Anthropic honours it now, Google has announced it for early 2027, Bing for 2027-02-01, and OpenAI with no date.
 */
export const SHARED_OPT_OUT = "__usage_ai-training";

/** An app on an iPhone or a Mac sends its own name and then this, and the name may be a crawler's too. */
export const APPLE_APP = "CFNetwork/";
