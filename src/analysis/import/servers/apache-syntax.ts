import { quote } from "../../../core/words.ts";
import { type ConfigText, type Place, Unreadable } from "../site.ts";

export interface ApacheDirective extends Place {
  /** In lower case, since Apache ignores its case. */
  readonly name: string;
  readonly args: readonly string[];
  /** As it is written. */
  readonly text: string;
  /** What is inside it, if it is a section such as `<Files>`. */
  readonly section?: readonly ApacheDirective[];
}

const DEEPEST = 20;
/** A line, and those that a final backslash joins to it. */
const LINE = /(?:.*\\\n)*.*\n?/g;
const WORD = /"((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'?|\S+/g;

export function parseApache({ name: file, text: whole }: ConfigText): ApacheDirective[] {
  const top: ApacheDirective[] = [];
  const open: (ApacheDirective & { section: ApacheDirective[] })[] = [];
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
    const section = bracket ? [] : undefined;
    const directive = { ...place, name, args, text };
    (open.at(-1)?.section ?? top).push({ ...directive, section });
    if (section && open.push({ ...directive, section }) > DEEPEST)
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
