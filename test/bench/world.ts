import { Agent, get } from "node:http";
import { Outside } from "../../demo/outside.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { afterDownload } from "../../src/core/feeds/copy.ts";
import { feedRecordText } from "../../src/core/feeds/record.ts";
import { seeded } from "../support/random.ts";

const SAFARI =
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15";
const GOOGLEBOT =
  "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Googlebot/2.1; +http://www.google.com/bot.html) Chrome/140.0.0.0 Safari/537.36";

export const PERSON = { path: "/blog/2026/a-post", userAgent: SAFARI, address: "192.0.2.9", status: 200 };
export const CRAWLER = {
  path: "/section-7/report.pdf",
  userAgent: GOOGLEBOT,
  address: "66.249.66.1",
  status: 200,
};
export const IMPOSTOR = { ...CRAWLER, address: "198.51.100.7", status: 403 };

/** The sizes of the real feeds that have over 50 prefixes. */
const FEED_SIZES = {
  "google-common": 317,
  "google-special": 272,
  "google-fetchers": 504,
  "google-customer-fetchers": 1056,
  "chatgpt-user": 367,
  duckduckbot: 486,
  amazonbot: 1292,
  "amzn-searchbot": 816,
  "amzn-user": 1023,
  ahrefs: 81,
  seznambot: 92,
};

export function prefixesOf(id, seed = 1) {
  const random = seeded(seed + id.length);
  const prefix = (_, n) =>
    n % 2
      ? `2001:4860:${random.below(0xffff).toString(16)}:${n.toString(16)}::/64`
      : `34.${random.below(256)}.${random.below(256)}.${32 * random.below(8)}/27`;
  return [...Array.from({ length: (FEED_SIZES[id] ?? 25) - 1 }, prefix), "66.249.66.0/27"];
}

/** Mostly prefixes, with some wildcards, types, crawlers and robots.txt rules. Rule 7 tags the crawler's PDF. */
export function policyOf(count) {
  const kinds = [
    (n) => ({ path: `/section-${n}/`, directives: ["noindex", "nofollow"] }),
    (n) => ({ path: `/section-${n}/*.csv$`, directives: ["noindex"] }),
    (n) => ({ path: `/section-${n}/`, types: ["pdf"], directives: ["noindex"] }),
    (n) => ({ path: `/section-${n}/`, crawlers: ["applebot"], directives: ["nosnippet"] }),
    (n) => ({ path: `/section-${n}/drafts`, ...(n % 2 ? { access: "disallow" } : { aiTraining: false }) }),
  ];
  return { version: 1, rules: Array.from({ length: count }, (_, n) => kinds[n % kinds.length](n)) };
}

export function robotsOf(size) {
  let text = "User-agent: Googlebot\nDisallow: /nogoogle/\n\nUser-agent: *\nAllow: /folder/public/\n";
  for (let n = 0; text.length < size; n++)
    text += `Disallow: /folder/${n.toString(36)}/some-page${n % 10 ? "" : "*?sort="}\n`;
  return text;
}

const BODY = Buffer.alloc(2048, "x");

/** The origin, the feeds, DNS, and a KV that holds a policy and every feed. */
export async function startWorld(policy, robots = "") {
  const feeds = Object.fromEntries(
    [...BUILT_IN.feeds.values()].map(({ id, url }) => [
      id,
      afterDownload(undefined, url, { prefixes: prefixesOf(id), skipped: [] }, Date.now()),
    ]),
  );
  const kv = {
    "crawlgate:policy": JSON.stringify({ format: 1, revision: 1, policy }),
    "crawlgate:feeds": feedRecordText({ writtenAt: Date.now(), feeds }),
    "google-common": JSON.stringify(prefixesOf("google-common")),
  };
  const outside = new Outside(({ url }, response) => {
    response.setHeader("content-type", url.endsWith(".pdf") ? "application/pdf" : "text/html");
    response.setHeader("cache-control", "max-age=600");
    response.setHeader("etag", '"1"');
    response.end(url === "/robots.txt" ? robots : BODY);
  });
  // workerd's KV binding speaks HTTP to this name. Writes are dropped, so that every run starts alike.
  outside.overrides.set("fake-host", (request, response) =>
    request
      .resume()
      .on("end", () => response.end(kv[decodeURIComponent(request.url.slice(1).split("?")[0])])),
  );
  return { outside, address: await outside.listen() };
}

const agent = new Agent({ keepAlive: true });

/** Sends one request, and throws unless it has the expected status and passes `check`. */
export function send(port, { path, userAgent, address, status, check, headers: more }) {
  const headers = {
    host: "site.example",
    accept: "*/*",
    "accept-language": "en",
    "user-agent": userAgent,
    "cf-connecting-ip": address,
    ...more,
  };
  return new Promise((resolve, reject) => {
    get({ host: "127.0.0.1", port, path, headers, agent }, (response) => {
      const isRight = response.statusCode === status && (check?.(response) ?? true);
      response
        .resume()
        .on("end", () =>
          isRight
            ? resolve()
            : reject(new Error(`${path} got a wrong answer, with status ${response.statusCode}`)),
        );
    }).on("error", reject);
  });
}

export const isTagged = ({ headers }) => headers["x-robots-tag"] === "noindex";
