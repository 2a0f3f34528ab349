import { firstOfEach } from "../../core/collections.ts";
import { type Crawler, SHARED_OPT_OUT, type Use } from "../../core/crawlers/crawler.ts";
import { engineOf } from "../../core/known-url.ts";
import { isRecrawlSitemap } from "../../gate/recrawl-files.ts";
import { directivesFor, obeys } from "./directives.ts";
import type { Cause, InspectedUrl } from "./inspected-url.ts";
import { byRule, readRobots } from "./inspected-url.ts";
import { preferencesFor } from "./signals.ts";

export type Answer = Readonly<{
  /**
   * `maybe`: the URL can be listed, though its content is not read.
   * `unknown`: nothing that was read says no, but crawlgate could not read everything.
   */
  may: "yes" | "no" | "maybe" | "unknown";
  cause: Cause;
  /** Whatever else says the same. */
  otherCauses?: readonly Cause[];
}>;

/** `null` where the crawler has no such use. */
export type Answers = { readonly crawl: Answer } & Readonly<Record<Use, Answer | null>>;

export type Question = keyof Answers;

export const QUESTION_WORDS: Readonly<Record<Question, string>> = {
  crawl: "Crawl",
  index: "List in search",
  snippet: "Show a snippet",
  follow: "Follow links",
  aiAnswers: "Use in AI answers",
  train: "Train AI",
};
export const QUESTIONS = Object.keys(QUESTION_WORDS) as Question[];

const OPEN: Answer = { may: "yes", cause: { source: "default", text: "Nothing says otherwise." } };

export function answersFor(crawler: Crawler, inspected: InspectedUrl): Answers {
  const { uses, stoppedBy = {}, dialect } = crawler;
  const { policy, unread, now } = inspected;
  const heard = directivesFor(crawler, inspected.directives, policy.catalogue);
  const saying = (isMeant: (directive: string) => boolean): Cause[] =>
    heard
      .filter(({ directive }) => isMeant(directive) && obeys(crawler, directive))
      .map(({ cause }) => cause);
  const anyOf = (list: readonly string[] = []): Cause[] => saying((directive) => list.includes(directive));
  const expired = saying((directive) => Date.parse(directive.split("unavailable_after:")[1] ?? "") <= now);

  const robots = readRobots(crawler, inspected);
  const uncrawled = [...refusal(crawler, inspected), ...robots.against];
  const unfetched = [...uncrawled, ...statusCauses(inspected.page.status)];
  const unlisted = uses.includes("index")
    ? [...unfetched, ...anyOf(["noindex", "none"]), ...expired]
    : unfetched;
  const against: Record<Use, Cause[]> = {
    index: unlisted,
    snippet: [...unlisted, ...anyOf(["nosnippet", "max-snippet:0"])],
    follow: [...unfetched, ...anyOf(["nofollow", "none"])],
    aiAnswers: [...unlisted, ...anyOf(stoppedBy.aiAnswers), ...(dialect.paywalled ? inspected.paywall : [])],
    train: [...unfetched, ...trainingOptOuts(crawler, unfetched, inspected), ...anyOf(stoppedBy.train)],
  };

  const preferences = uses.length > 0 ? [...preferencesFor(crawler, inspected)] : [];
  const answer = (use: Use): Answer | null => {
    if (!uses.includes(use)) return null;
    const stated = (isAllowed: boolean): Cause[] =>
      preferences
        .filter((each) => each.use === use && each.isAllowed === isAllowed)
        .map(({ cause }) => cause);
    return (
      // Crawling is not indexing: a disallowed URL is known from links, and its `noindex` or 403 is never seen.
      answerOf("maybe", use === "index" ? robots.against : []) ??
      answerOf("no", [...against[use], ...stated(false)]) ??
      answerOf("unknown", unread) ??
      answerOf("yes", stated(true)) ??
      OPEN
    );
  };
  return {
    crawl:
      answerOf("no", uncrawled) ??
      answerOf("yes", [robots.allowedBy]) ??
      answerOf("unknown", [inspected.robotsUnread]) ??
      OPEN,
    index: answer("index"),
    snippet: answer("snippet"),
    follow: answer("follow"),
    aiAnswers: answer("aiAnswers"),
    train: answer("train"),
  };
}

/** A crawler's answers, less the uses that it does not have. */
export function givenAnswers(answers: Answers): [Question, Answer][] {
  return QUESTIONS.flatMap((question) => (answers[question] ? [[question, answers[question]]] : []));
}

export function causesOf({ cause, otherCauses = [] }: Answer): Cause[] {
  return [cause, ...otherCauses];
}

/** A no that rests on general signals alone, which the crawler's operator has not promised to read. */
export function isOnlyRequested(answer: Answer): boolean {
  return answer.may === "no" && causesOf(answer).every(({ signal }) => signal);
}

const MAX_CAUSES = 10;

function answerOf(may: Answer["may"], causes: readonly (Cause | undefined)[]): Answer | undefined {
  const given = causes.filter((cause) => cause !== undefined);
  const [cause, ...otherCauses] = firstOfEach(given, ({ text }) => text).slice(0, MAX_CAUSES);
  return cause && (otherCauses.length > 0 ? { may, cause, otherCauses } : { may, cause });
}

function refusal({ id }: Crawler, { policy, outcome, page }: InspectedUrl): Cause[] {
  if (isRecrawlSitemap(policy, outcome.location) && !engineOf(id)) {
    const text = "crawlgate answers 404 here to all but Google's, Apple's and Bing's verified crawlers.";
    return [{ source: "status", text }];
  }
  const rule = policy.isMonitoring ? undefined : outcome.ruleThatBlocks(id, page);
  return rule ? [byRule(rule, "refuses it with a 403.")] : [];
}

function trainingOptOuts(crawler: Crawler, known: readonly Cause[], inspected: InspectedUrl): Cause[] {
  return (crawler.trainingTokens ?? [])
    .filter((id) => id !== SHARED_OPT_OUT || !inspected.robots.served.groupsByToken.has(crawler.id))
    .flatMap((id) => inspected.policy.catalogue.crawlers.get(id) ?? [])
    .flatMap((token) =>
      readRobots(token, inspected)
        .against.filter(({ text }) => known.every((cause) => cause.text !== text))
        .map((cause) => ({ ...cause, text: `For ${token.token}: ${cause.text}` })),
    );
}

function statusCauses(status: number): Cause[] {
  if (status >= 200 && status < 300) return [];
  const redirect = `The URL redirects (${status}), so its destination is what counts.`;
  return [{ source: "status", text: status < 400 ? redirect : `The site answers ${status}.` }];
}
