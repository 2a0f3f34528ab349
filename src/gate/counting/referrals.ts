/** By the name of the operator of their crawlers. Hosts must match whole, so that `mail.google.com` is no referral. */
const SOURCES: Readonly<Record<string, Readonly<{ hosts: RegExp; tags?: readonly string[] }>>> = {
  OpenAI: { hosts: /chatgpt\.com|chat\.openai\.com|com\.openai\.chatgpt/, tags: ["chatgpt.com", "openai"] },
  Anthropic: { hosts: /claude\.ai|com\.anthropic\.claude/ },
  Perplexity: { hosts: /perplexity\.ai|pplx\.ai|ai\.perplexity\.app/, tags: ["perplexity"] },
  Google: {
    hosts:
      /(?:gemini\.|bard\.)?google\.com|google\.(?:com?\.)?[a-z]{2}|com\.google\.android\.(?:googlequicksearchbox|apps\.bard)/,
  },
  Microsoft: { hosts: /(?:m\.)?bing\.com|copilot\.(?:microsoft\.)?com/, tags: ["copilot.com"] },
  Meta: { hosts: /(?:l\.)?meta\.ai/ },
  Mistral: { hosts: /chat\.mistral\.ai/ },
  DuckDuckGo: { hosts: /duckduckgo\.com|duck\.ai/ },
  Yandex: { hosts: /ya\.ru|yandex\.(?:ru|com|com\.tr|by|kz|ua|uz)|ru\.yandex\.searchplugin/ },
  Baidu: { hosts: /(?:m\.)?baidu\.com|com\.baidu\.searchbox/ },
};

/** The companies whose visitors can be told. */
export const REFERRING_COMPANIES = Object.keys(SOURCES);

let referer: RegExp | undefined;

/** The search or AI company that sent a person to a page, if the request shows one. */
export function referrerOf({ method, url, headers }: Request): string | undefined {
  const from = headers.get("referer");
  const tag =
    !from && url.includes("utm_source=")
      ? new URL(url).searchParams.get("utm_source")?.toLowerCase()
      : undefined;
  if (method !== "GET" || !(from || tag)) return undefined;
  referer ??= new RegExp(
    `^(?:https?|android-app)://(?:www\\.)?(?:${Object.values(SOURCES)
      .map(({ hosts }) => `(${hosts.source})`)
      .join("|")})(?:[/?]|$)`,
    "i",
  );
  // A tag stays on a link that is passed on, so it counts only where no Referer says otherwise.
  const index = from
    ? (referer.exec(from)?.slice(1).findIndex(Boolean) ?? -1)
    : Object.values(SOURCES).findIndex(({ tags }) => tags?.includes(tag ?? ""));
  const isVisit =
    index >= 0 &&
    (headers.get("sec-fetch-dest") ?? "document") === "document" &&
    !["sec-purpose", "purpose", "x-moz"].some((name) => headers.has(name));
  return isVisit ? REFERRING_COMPANIES[index] : undefined;
}
