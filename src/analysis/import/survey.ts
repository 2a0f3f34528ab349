import { remember } from "../../core/collections.ts";
import { quote } from "../../core/words.ts";
import { type Budget, TooIntricate } from "./budget.ts";
import { folderSelectors, sentForFolder } from "./index-files.ts";
import type { Lines } from "./lines.ts";
import { probesOf } from "./probes.ts";
import { covers, literal } from "./sequence.ts";
import type { Alternative, Answer, HeaderLine, Selector, Site } from "./site.ts";
import { isPlain } from "./url-sets.ts";

/** All the paths that match the same selectors, and the lines that they are certain to get. */
export type PathClass = Readonly<{
  example: string;
  matched: ReadonlySet<Selector>;
  sent: readonly HeaderLine[];
}>;

export type Survey = Readonly<{
  selectors: readonly Selector[];
  /** Paths that only get an error are left out. */
  classes: readonly PathClass[];
}>;

const MOST_SELECTORS = 1000;
const LONGEST_SELECTOR = 1000;

/** Finds what a site sends for every path, and skips the lines for which the path does not settle that. */
export function survey(site: Site, lines: Lines, budget: Budget): Survey {
  const isTooLong = ({ sequences }: Selector): boolean =>
    sequences.some(({ length }) => length > LONGEST_SELECTOR);
  if (site.selectors.length > MOST_SELECTORS || site.selectors.some(isTooLong)) throw new TooIntricate();
  const own = [...site.selectors.flatMap(({ withDots }) => withDots ?? []), ...site.selectors];
  const selectors = [...own, ...folderSelectors({ selectors: own, indexFiles: site.indexFiles }, budget)];
  const known = new Map<string, ReadonlySet<Selector>>();
  const matchedBy = (path: string): ReadonlySet<Selector> =>
    remember(known, path, () => {
      const steps = literal(path);
      budget.spend(50 * selectors.length);
      return new Set(selectors.filter(({ sequences }) => sequences.some((each) => covers(each, steps))));
    });
  const intricate = site.selectors.filter((selector) => !isPlain(selector));
  const ask = (path: string, ignored: readonly Selector[] = [], from = 0): Answer | undefined => {
    budget.spend(5 * selectors.length);
    const at = intricate.findIndex((selector, index) => index >= from && matchedBy(path).has(selector));
    const selector = intricate[at];
    if (!selector)
      return site.answer(
        path,
        (each, where) => matchedBy(where).has(each) && !(where === path && ignored.includes(each)),
      );
    const [ifMatched, ifNot] = [ask(path, ignored, at + 1), ask(path, [...ignored, selector], at + 1)];
    if (!selector.withDots || !ifMatched || !ifNot) return weigh(selector, ifMatched, ifNot, lines);
    return matchedBy(path).has(selector.withDots)
      ? ifMatched
      : withoutGains(selector, path, ifMatched, ifNot, lines);
  };

  const answers = probesOf(selectors, budget, { hasDotFiles: true }).flatMap(({ text, matched }) => {
    known.set(text, matched);
    const answer = ask(text);
    if (!answer) return [];
    const certain = text.endsWith("/") ? sentForFolder(text, answer, ask, lines) : answer.sent;
    return { example: text, matched, answer, sent: certain };
  });
  const possible = new Map(
    answers.map(({ sent }) => [sent.map(({ file, line }) => `${line} ${file}`).join(), sent]),
  );
  for (const { sent, answer } of answers) {
    lines.markSent(sent);
    skipJoinedToCrawler(sent, lines);
    for (const { sent: instead, reason } of answer.alternatives) {
      for (const other of instead === "unknown" ? possible.values() : [instead])
        lines.skip(lines.difference(answer.sent, other), reason);
    }
  }
  return { selectors, classes: answers };
}

/**
 * The answer where a selector matches that rules may be unable to follow. If it makes no difference there, the lines
 * beneath it are kept clear of it. If it was read only in part, it may not match at all, so both answers are possible.
 */
function weigh(
  { text, unsupported }: Selector,
  ifMatched: Answer | undefined,
  ifNot: Answer | undefined,
  lines: Lines,
): Answer | undefined {
  if (!ifMatched || !ifNot) return unsupported ? (ifMatched ?? ifNot) : ifMatched;
  if (!unsupported && lines.difference(ifMatched.sent, ifNot.sent).length > 0) return ifMatched;
  lines.markSent(ifMatched.sent);
  if (!unsupported) return { ...ifMatched, sent: ifNot.sent };
  const reason = `Where it is sent depends on ${quote(text)}. That has ${unsupported}, which a path pattern cannot express.`;
  return {
    ...ifNot,
    alternatives: [{ sent: ifMatched.sent, reason }, ...ifMatched.alternatives, ...ifNot.alternatives],
  };
}

/** No pattern says "any one character", so what a path gets only by a `.` that is not a dot is left out. */
function withoutGains(
  { text }: Selector,
  path: string,
  ifMatched: Answer,
  ifNot: Answer,
  lines: Lines,
): Answer {
  const gained = lines.beyond(ifMatched.sent, ifNot.sent);
  lines.limit(
    gained,
    `It is imported where the "." in ${quote(text)} is a dot. The server takes any character there, as in ${quote(path)}, and those URLs get no rule.`,
  );
  const rest = (sent: readonly HeaderLine[]): HeaderLine[] => sent.filter((line) => !gained.includes(line));
  const alternatives = ifMatched.alternatives.map(
    ({ sent, reason }): Alternative => ({ sent: sent === "unknown" ? sent : rest(sent), reason }),
  );
  return { ...ifMatched, sent: rest(ifMatched.sent), alternatives };
}

/** In `googlebot: nofollow, noindex`, crawlers disagree on whom `noindex` is for. */
function skipJoinedToCrawler(sent: readonly HeaderLine[], lines: Lines): void {
  let isAfterName = false;
  for (const line of sent) {
    const tags = lines.tagsOf(line);
    isAfterName &&= line.isJoined === true;
    if (isAfterName && tags[0] && !tags[0].crawler)
      lines.skip(
        [line],
        "It is joined to a value that names a crawler, so it is unclear which crawlers it is for.",
      );
    isAfterName ||= tags.some(({ crawler }) => crawler);
  }
}
