import type { Crawler, Purpose } from "../../core/crawlers/crawler.ts";
import { mediaTypeOf } from "../../core/policy/file-type.ts";
import { type Answers, answersFor } from "./answers.ts";
import type { Situation } from "./situation.ts";
import type { Warning } from "./warnings/warning.ts";
import { warningsFor } from "./warnings/warnings.ts";

export interface CrawlerAnswers extends Answers {
  readonly id: string;
  readonly token: string;
  readonly purpose: Purpose;
}

export interface Inspection {
  readonly url: string;
  readonly status: number;
  readonly mediaType: string;
  /** Where the URL redirects to. */
  readonly location?: string;
  /** The `X-Robots-Tag` lines that crawlgate adds. */
  readonly headers: readonly string[];
  /** The other headers that it adds, as whole lines such as `tdm-reservation: 1`. */
  readonly signalHeaders: readonly string[];
  readonly crawlers: readonly CrawlerAnswers[];
  readonly warnings: readonly Warning[];
}

/**
 * What these crawlers may do with a URL, and why. It fetches nothing, so the inspector and the audit share it.
 *
 * @example
 * judge(situationOf(url, page, siteUnder(policy, files, now)), mainCrawlers(policy.catalogue));
 */
export function judge(situation: Situation, crawlers: readonly Crawler[]): Inspection {
  const { url, page, outcome, marks } = situation;
  return {
    url: url.href,
    status: page.status,
    mediaType: mediaTypeOf(page, outcome.location.target),
    location: page.headers.get("location") ?? undefined,
    headers: marks.lines.map(({ text }) => text),
    signalHeaders: marks.headers.map((header) => header.join(": ")),
    crawlers: crawlers.map((crawler) => {
      const { id, token, purpose } = crawler;
      return { id, token, purpose, ...answersFor(crawler, situation) };
    }),
    warnings: warningsFor(situation),
  };
}
