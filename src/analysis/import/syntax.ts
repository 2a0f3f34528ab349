import { quote } from "../../core/words.ts";
import { type ConfigText, type Place, Unreadable } from "./server.ts";

export type Directive = Place &
  Readonly<{
    /** Apache's is in lower case, since Apache ignores its case. */
    name: string;
    args: readonly string[];
    /** How a message quotes it. */
    text: string;
    /** What is between its braces, or inside it if it is a section such as `<Files>`. */
    block?: readonly Directive[];
  }>;

type OpenBlock = Directive & Readonly<{ block: Directive[] }>;

export const MAX_DEPTH = 20;
const MAX_DIRECTIVES = 100_000;
const DUMPED_FILE = /^# configuration file (.+):\n/m;
/** As in nginx, `#` and `}` are special only at the start of a word, and `${` opens no block. Nor does a template's `{{`. */
const TOKEN =
  /\s+|#[^\n]*|(?<mark>[};]|\{(?!\{))|"(?<double>(?:[^"\\]|\\.)*)"|'(?<single>(?:[^'\\]|\\.)*)'|(?<open>["'])|(?<bare>(?:\\.|\$\{|\{\{[^{}\n]*\}\}|[^\s;{])+|\{)/gs;

/** The directives of the files, each `include` replaced by the files that it names, where those are given. */
export function parseNginx(given: readonly ConfigText[]): Directive[] {
  const files = given.flatMap(filesInDump);
  const isDump = given.some(({ text }) => DUMPED_FILE.test(text));
  const trees = new Map(files.map((file) => [file, parseNginxFile(file)]));
  const namedBy = ({ name, args: [pattern = ""], file }: Directive): ConfigText[] =>
    name === "include" ? files.filter((each) => each.name !== file && isNamedBy(pattern, each.name)) : [];
  const included = new Set([...trees.values()].flatMap(descendants).flatMap(namedBy));

  let count = 0;
  const expand = (directives: readonly Directive[], depth: number): Directive[] =>
    directives.flatMap((directive) => {
      if (depth > MAX_DEPTH || ++count > MAX_DIRECTIVES)
        throw new Unreadable(directive, "Files include each other in a circle, or far too often.");
      const named = namedBy(directive).sort((a, b) => (a.name < b.name ? -1 : 1));
      if (named.length > 0) return named.flatMap((file) => expand(trees.get(file) ?? [], depth + 1));
      // A dump holds every file that there is, so this is a wildcard that matches none.
      if (isDump && directive.name === "include" && directive.args[0]?.includes("*")) return [];
      return { ...directive, block: directive.block && expand(directive.block, depth + 1) };
    });
  const roots = files.filter((file) => !included.has(file));
  return (roots.length > 0 ? roots : files).flatMap((file) => expand(trees.get(file) ?? [], 0));
}

/** The directives, and all those inside them. */
export function descendants(directives: readonly Directive[]): Directive[] {
  return directives.flatMap((directive) => [directive, ...descendants(directive.block ?? [])]);
}

/** `nginx -T` prints every file under a heading. */
function filesInDump(file: ConfigText): ConfigText[] {
  const [, ...parts] = file.text.split(DUMPED_FILE);
  if (parts.length === 0) return [file];
  return parts.flatMap((name, index) => (index % 2 === 0 ? { name, text: parts[index + 1] ?? "" } : []));
}

function parseNginxFile({ name: file, text }: ConfigText): Directive[] {
  const top: Directive[] = [];
  const open: OpenBlock[] = [];
  let words: string[] = [];
  let line = 1;
  let start = 1;
  const unfinished = (): Unreadable =>
    new Unreadable({ file, line: start }, `${quote(words.join(" "))} does not end in ";".`);

  for (const { 0: token, groups = {} } of text.matchAll(TOKEN)) {
    const word = groups.double ?? groups.single ?? groups.bare;
    if (words.length === 0) start = line;
    const place = { file, line: start };
    if (groups.open) throw new Unreadable({ file, line }, "A quotation mark here is never closed.");
    if (word !== undefined) words.push(word.replace(/\\(["'\\])/g, "$1"));
    else if (groups.mark === "}") {
      if (words.length > 0) throw unfinished();
      if (!open.pop()) throw new Unreadable(place, 'This "}" closes no block.');
    } else if (groups.mark) {
      const [name, ...args] = words;
      if (name === undefined) throw new Unreadable(place, `This "${groups.mark}" follows no directive.`);
      const block = groups.mark === "{" ? [] : undefined;
      const directive = { ...place, name, args, text: words.join(" "), block };
      (open.at(-1)?.block ?? top).push(directive);
      if (block && open.push({ ...directive, block }) > MAX_DEPTH)
        throw new Unreadable(place, "Blocks are nested too deeply here.");
      words = [];
    }
    line += token.split("\n").length - 1;
  }
  if (words.length > 0) throw unfinished();
  const unclosed = open.at(-1);
  if (unclosed) throw new Unreadable(unclosed, 'This block has no closing "}".');
  return top;
}

/**
 * The files have usually been copied from the server, so only the end of the path is compared.
 * A wildcard needs its folder too, or `conf.d/*.conf` would take in `nginx.conf`.
 */
function isNamedBy(pattern: string, fileName: string): boolean {
  const partsOf = (path: string): string[] => path.split(/[/\\]/).reverse();
  const [wanted = "", wantedFolder] = partsOf(pattern);
  const [name = "", folder] = partsOf(fileName);
  const [head = "", tail] = wanted.split("*");
  const isSameFolder =
    wantedFolder?.replace("-enabled", "-available") === folder?.replace("-enabled", "-available");
  if (tail === undefined) return name === wanted && (isSameFolder || !folder || !wantedFolder);
  return isSameFolder && name.startsWith(head) && name.endsWith(tail);
}

/** A line, and those that a final backslash joins to it. */
const LINE = /(?:.*\\\n)*.*\n?/g;
const WORD = /"((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'?|\S+/g;

export function parseApache({ name: file, text: whole }: ConfigText): Directive[] {
  const top: Directive[] = [];
  const open: OpenBlock[] = [];
  let next = 1;
  for (const [written] of whole.matchAll(LINE)) {
    const place = { file, line: next };
    next += written.split("\n").length - 1;
    const text = written.replaceAll("\\\n", "").trim();
    if (!text || text.startsWith("#")) continue;
    const [, bracket, inside = text] = /^(<\/?)(.*)>$/.exec(text) ?? [];
    const [first = "", ...args] = wordsOf(inside);
    const name = first.toLowerCase();
    if (!/^\w+$/.test(name)) throw new Unreadable(place, `${quote(text)} is not an Apache directive.`);
    if (bracket === "</") {
      if (open.pop()?.name !== name)
        throw new Unreadable(place, `${quote(text)} closes no section of that name.`);
      continue;
    }
    const block = bracket ? [] : undefined;
    const directive = { ...place, name, args, text };
    (open.at(-1)?.block ?? top).push({ ...directive, block });
    if (block && open.push({ ...directive, block }) > MAX_DEPTH)
      throw new Unreadable(place, "Sections are nested too deeply here.");
  }
  const unclosed = open.at(-1);
  if (unclosed) throw new Unreadable(unclosed, `${quote(unclosed.text)} is never closed.`);
  return top;
}

function wordsOf(text: string): string[] {
  return [...text.matchAll(WORD)].map(([word, double, single]) =>
    (double?.replaceAll('\\"', '"') ?? single?.replaceAll("\\'", "'") ?? word).replaceAll("\\\\", "\\"),
  );
}
