import { remember } from "../../core/collections.ts";
import { evaluate } from "../../core/engine.ts";
import { type Clause, CompiledPolicy } from "../../core/policy/compile.ts";
import { loosenessOf, nameOf } from "../../core/policy/directives.ts";
import { patternsOf, type Rule } from "../../core/policy/policy.ts";
import type { TagLine } from "../../core/policy/tag-lines.ts";
import { quote, series } from "../../core/words.ts";
import { readTags, type Tag, type Translation } from "./rules.ts";
import { ANY_NAME, escaped } from "./selector.ts";
import type { HeaderLine, Matches, Place, Server } from "./server.ts";

/** A URL for which the rules do not send what the server does. Its place is that of the header line concerned. */
export type Difference = Place &
  Readonly<{
    url: string;
    /** The `X-Robots-Tag` lines that each sends. */
    server: readonly string[];
    crawlgate: readonly string[];
  }>;

type Example = Readonly<{
  path: string;
  query?: string;
  /** Examples with one origin that differ by the same line have one cause. */
  origin: string;
  /** The paths that it was made from. What differs there already is nothing new here. */
  parents: readonly string[];
  /** It tries the edge of a pattern, and is not what the pattern was written for. */
  isEdge?: boolean;
}>;

/** An example, and the lines that decide the server's header for it. */
export type Sample = Example & Readonly<{ host: string; sent: readonly HeaderLine[] }>;

const MAX_SAMPLES = 10_000;
const MAX_STEPS = 1_000_000_000;
/** What it costs to try a selector at all. */
const MIN_STEPS = 200;
const MAX_PATH_LENGTH = 300;
const ANY_HOST = "example.com";

/** Asks the model of the servers about example URLs, for as long as the limits allow. */
export function sample(servers: readonly Server[]): Readonly<{ samples: Sample[]; isComplete: boolean }> {
  const names = servers.flatMap(({ hosts }) => hosts.map((host) => host?.replace("*", ANY_NAME) ?? ANY_HOST));
  const hosts = [...new Set(names)];
  const samples: Sample[] = [];
  let steps = 0;
  let asked = 0;
  // The worst case is paid before an expression runs, so a hostile one never does.
  const matches: Matches = (selector, path) => {
    steps += MIN_STEPS + (selector.steps?.(path.length) ?? path.length);
    return steps <= MAX_STEPS && (selector.test?.(path) ?? false);
  };
  for (const example of examplesOf(servers)) {
    if (example.path.length > MAX_PATH_LENGTH || /[?#]|\/\//.test(example.path)) continue;
    for (const host of hosts) {
      const answers = servers.map(({ answer }) => answer(host, example.path, matches));
      if (steps > MAX_STEPS || ++asked > MAX_SAMPLES) return { samples, isComplete: false };
      if (answers.some(Boolean))
        samples.push({ ...example, host, sent: answers.flatMap((sent) => sent ?? []) });
    }
  }
  return { samples, isComplete: true };
}

/** Paths for each selector, then for the edges of those with a header line, then for where two of them meet. */
function* examplesOf(servers: readonly Server[]): Generator<Example> {
  const all = servers.flatMap(({ selectors }) => selectors);
  const marking = new Set(servers.flatMap(({ lines }) => lines.flatMap(({ selectors }) => selectors)));
  const anyPage = `/${ANY_NAME}`;
  const query = "?page=2";

  yield { path: anyPage, origin: "root", parents: [] };
  for (const [index, { examples }] of all.entries())
    for (const path of examples) yield { path, origin: String(index), parents: [anyPage] };
  for (const [index, selector] of [...marking].entries()) {
    const [path] = selector.examples;
    if (!path) continue;
    const edges = {
      query: { path, query },
      capitals: { path: path.replace(/\.\w+$|^[^.]*$/, (part) => part.toUpperCase()) },
      inQuery: { path: anyPage, query: `?next=${escaped(path)}` },
      undotted: { path: path.replaceAll(".", "-") },
      folder: { path: folderOf(path) },
      above: { path: anyPage + path, query },
      below: { path: path.replace(/\/?$/, anyPage) },
      deeper: { path: path.replace(ANY_NAME, ANY_NAME + anyPage) },
    };
    for (const [name, edge] of Object.entries(edges))
      yield {
        ...edge,
        origin: `${name} ${index}`,
        parents: [anyPage, path, path + query, folderOf(path) + ANY_NAME],
        isEdge: true,
      };
  }
  for (const outer of all) {
    const [first = "/"] = outer.examples;
    if (folderOf(first) === "/") continue;
    for (const inner of marking.has(outer) ? all : marking) {
      const [second] = inner.examples;
      // Only a selector that is not tied to the root can match inside another's folder.
      const floats = typeof inner.patterns === "string" || inner.patterns.some((each) => each.includes("*"));
      if (!second || !floats || inner === outer) continue;
      const parents = [anyPage, first, second];
      for (const path of blends(first, second)) {
        yield { path, origin: "pair", parents };
        if (marking.has(inner))
          yield { path, query, origin: "pair", parents: [...parents, second + query], isEdge: true };
      }
    }
  }
}

/** Paths in the first one's folder that may match what both were made for. */
function blends(first: string, second: string): Set<string> {
  const fileOf = (path: string): string => path.slice(folderOf(path).length);
  const extension = /\.\w+$/.exec(first)?.[0] ?? "";
  const rests = [
    fileOf(second),
    second.slice(1),
    folderOf(second).slice(1) + fileOf(first),
    fileOf(second) + extension,
  ];
  return new Set(rests.map((rest) => folderOf(first) + rest));
}

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

const NEEDLESS =
  "It restricts nothing, and an exception would lift no broader rule as the server does. So it needs no rule.";

/** Skips each exception but those because of which the server sends nothing, where a broader rule restricts. */
export function withNeededExceptions(
  translations: readonly Translation[],
  samples: readonly Sample[],
): Translation[] {
  const restricting = translations.filter(({ isException }) => !isException).flatMap(({ rules }) => rules);
  const policy = new CompiledPolicy({ version: 1, rules: restricting });
  const exceptions = new Map(
    translations.filter(({ isException }) => isException).map((each) => [each.line, each]),
  );
  const needed = new Set<Translation>();
  for (const each of samples) {
    const own = each.sent.flatMap((line) => exceptions.get(line) ?? []);
    if (each.isEdge || own.length === 0 || own.length < each.sent.length) continue;
    const directives = linesFor(policy, each).flatMap((line) => line.directives);
    for (const exception of own)
      if (exception.rules.some((rule) => directives.some(({ clause }) => isBroader(clause, rule))))
        needed.add(exception);
  }
  return translations.map((each) =>
    each.isException && !needed.has(each) ? { line: each.line, rules: [], reason: NEEDLESS } : each,
  );
}

/** An exception also lifts a rule that is just as broad, and would then leave nothing of it. */
function isBroader({ pattern, rule: { source } }: Clause, exception: Rule): boolean {
  const longest = Math.max(...patternsOf(exception).map(({ length }) => length));
  if (pattern.text.length !== longest) return pattern.text.length < longest;
  return Boolean((exception.types && !source.types) || (exception.host && !source.host));
}

/** One example for each cause. `sources` has each rule, with the line that it was made from. */
export function differencesIn(
  samples: readonly Sample[],
  sources: readonly Readonly<{ rule: Rule; line: HeaderLine }>[],
  imported: ReadonlySet<HeaderLine>,
): Difference[] {
  const policy = new CompiledPolicy({ version: 1, rules: sources.map(({ rule }) => rule) });
  const byCause = new Map<string, Difference>();
  const numbers = new Map<HeaderLine, number>();
  const seen = new Set<string>();
  for (const each of samples) {
    const { host, path, query = "", origin, parents, sent } = each;
    const server = headersOf(sent);
    const theirs = server.flatMap((value) => readTags(value).tags);
    const lines = linesFor(policy, each);
    const ours = lines.flatMap(({ crawler, directives }) => directives.map((one) => ({ ...one, crawler })));
    const added = ours
      .filter((tag) => !says(theirs, tag))
      .flatMap(({ clause }) => sources[clause.rule.index]?.line ?? []);
    // A line that was skipped is listed as such.
    const lost = sent.filter(
      (line) =>
        imported.has(line) && readTags(line.value).tags.some((tag) => says(theirs, tag) && !says(ours, tag)),
    );
    const url = `https://${host}${escaped(path)}${query}`;
    const crawlgate = lines.map(({ text }) => text);
    for (const [way, concerned] of Object.entries({ added, lost })) {
      for (const header of concerned) {
        const { file, line } = header;
        const effect = `${way} ${remember(numbers, header, () => numbers.size)}`;
        const isKnown = [...parents, path + query].some((known) => seen.has(`${effect} ${host} ${known}`));
        seen.add(`${effect} ${host} ${path}${query}`);
        const held = byCause.get(`${effect} ${origin}`);
        // Where one of the two sends nothing, the cause is plainest.
        const isPlainer =
          !held || (held.server.length * held.crawlgate.length > 0 && server.length * crawlgate.length === 0);
        if (!isKnown && isPlainer) byCause.set(`${effect} ${origin}`, { url, server, crawlgate, file, line });
      }
    }
  }
  return [...new Map([...byCause.values()].map((each) => [each.url, each])).values()];
}

export function describeDifference({ url, server, crawlgate }: Difference): string {
  const words = (lines: readonly string[]): string => series(lines.map(quote)) || "nothing";
  return `For ${url} the server sends ${words(server)}, and crawlgate ${words(crawlgate)}.`;
}

function linesFor(policy: CompiledPolicy, { host, path, query = "" }: Sample): readonly TagLine[] {
  const outcome = evaluate(policy, { host, target: escaped(path) + query });
  return outcome.marksOn({ status: 200, headers: new Headers() }).lines;
}

function headersOf(sent: readonly HeaderLine[]): string[] {
  const headers: string[] = [];
  for (const { value, isJoined } of sent.filter((line) => line.value))
    headers.push(isJoined && headers.length > 0 ? `${headers.pop()}, ${value}` : value);
  return headers;
}

/** Whether the tags tell a crawler this, or something stricter. */
function says(tags: readonly Tag[], { crawler, directive }: Tag): boolean {
  return tags.some(
    (tag) =>
      (tag.crawler === undefined || tag.crawler === crawler) &&
      nameOf(tag.directive) === nameOf(directive) &&
      loosenessOf(tag.directive) <= loosenessOf(directive),
  );
}
