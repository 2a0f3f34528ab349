import { quote, series } from "../../core/words.ts";
import type { Budget } from "./budget.ts";
import type { Lines } from "./lines.ts";
import { ANY_TEXT, intersect, literal, matchesText, type Sequence, simplify } from "./sequence.ts";
import type { Answer, HeaderLine, Selector, Site } from "./site.ts";

const FOLDER: Sequence = [ANY_TEXT, ...literal("/")];

/** A folder's URL gets the headers of its index file. If there may be several, only what they all get is certain. */
export function sentForFolder(
  folder: string,
  own: Answer,
  ask: (path: string) => Answer | undefined,
  lines: Lines,
): readonly HeaderLine[] {
  const names = own.indexFiles ?? [];
  const [first, ...others] = names.flatMap((name) => ask(name.startsWith("/") ? name : folder + name) ?? []);
  if (!first) return own.sent;
  const uncertain = others.flatMap(({ sent }) => lines.difference(first.sent, sent));
  lines.markSent(uncertain);
  lines.limit(
    uncertain,
    `It is imported for files, but not for a folder's own URL, such as ${quote(folder)}. That gets the headers of its index file, which differ between ${series(names)}.`,
  );
  return first.sent.filter((line) => !uncertain.includes(line));
}

/** For each selector, the folders whose index file it matches: `\.html$` takes in `/docs/` by its `index.html`. */
export function folderSelectors({ selectors, indexFiles }: Omit<Site, "answer">, budget: Budget): Selector[] {
  if (indexFiles.length === 0) return [];
  const derived = [...new Set(indexFiles)].flatMap((name) =>
    selectors.map((selector) => {
      budget.spend(100 * selector.sequences.flat().length);
      const before = selector.sequences.flatMap((steps) => beforeSuffix(steps, name));
      return {
        text: selector.text,
        sequences: simplify(
          before.flatMap((steps) => intersect(steps, FOLDER, budget)),
          budget,
        ),
      };
    }),
  );
  return [{ text: "/", sequences: [FOLDER] }, ...derived.filter(({ sequences }) => sequences.length > 0)];
}

/** The texts that match the sequence once the suffix is added. */
function beforeSuffix(steps: Sequence, suffix: string): Sequence[] {
  return steps.flatMap(({ repeats }, at) =>
    matchesText(steps.slice(at), suffix) ? [steps.slice(0, repeats ? at + 1 : at)] : [],
  );
}
