import { feedText, type Outside, SAMPLE_FEEDS } from "./outside.ts";

export interface SampleRequest {
  readonly path: string;
  readonly userAgent: string;
  readonly address: string;
}

const compatible = (product: string): string => `Mozilla/5.0 (compatible; ${product})`;

/** Who comes, from where, and how many times in a round. */
const VISITORS: readonly (readonly [userAgent: string, address: string, requests: number])[] = [
  [compatible("Googlebot/2.1"), "66.249.66.1", 34],
  [compatible("Googlebot/2.1"), "2001:4860:4801:2::1b", 9],
  [compatible("Applebot/0.1"), "17.166.20.7", 21],
  [compatible("Applebot/0.1"), "17.58.101.179", 3],
  [compatible("bingbot/2.0"), "40.77.167.12", 14],
  [compatible("GPTBot/1.4"), "192.0.2.17", 9],
  [compatible("OAI-SearchBot/1.4"), "192.0.2.33", 6],
  [compatible("ClaudeBot/1.0"), "216.73.216.40", 4],
  [compatible("AhrefsBot/7.0"), "5.39.1.230", 5],
  [compatible("Amazonbot/0.1"), "192.0.2.200", 7],
  ["facebookexternalhit/1.1", "192.0.2.201", 4],
  ["iTMS", "17.58.59.23", 2],
  [compatible("Googlebot/2.1"), "198.51.100.23", 11],
  [compatible("Googlebot/2.1"), "2001:db8::bad", 3],
  [compatible("Applebot/0.1"), "198.51.100.7", 5],
  [compatible("GPTBot/1.4"), "198.51.100.90", 3],
];

const PATHS = [
  "/",
  "/essays/tides",
  "/",
  "/reports/public/annual.pdf",
  "/robots.txt",
  "/essays/tides",
  "/members/almanac",
  "/",
  "/images/harbour.svg",
  "/reports/q3.pdf",
  "/podcast.xml",
];

export function sampleTraffic(): SampleRequest[] {
  return VISITORS.flatMap(([userAgent, address, requests]) =>
    Array.from({ length: requests }, (_, index) => ({
      userAgent,
      address,
      path: PATHS[index % PATHS.length] ?? "/",
    })),
  );
}

/** What the sample policy and traffic expect of the outside world. */
export function setTheScene(outside: Outside): void {
  outside.overrides.set("mirror.example", (_, response) =>
    response.end(feedText(SAMPLE_FEEDS.applebot ?? [])),
  );
  // An impostor that names itself after a real Googlebot.
  outside.name("198.51.100.23", "crawl-66-249-66-1.googlebot.com", ["66.249.66.1"]);
  outside.name("192.0.2.77", "a.crawl.partner.example");
}
