import { remember } from "../../core/collections.ts";
import { LIMITS, type Rule } from "../../core/policy/policy.ts";
import { lengthen } from "../../core/robots/overlap.ts";
import { compilePattern } from "../../core/robots/pattern.ts";
import { clip, series } from "../../core/words.ts";
import type { Budget } from "./budget.ts";
import { type Glob, spell } from "./glob.ts";
import type { Layer } from "./layers.ts";
import { intersect, type Step } from "./sequence.ts";
import type { HeaderLine } from "./site.ts";
import { keyOf } from "./tags.ts";
import { isProbed, type UrlSet } from "./url-sets.ts";

/** One glob of a layer, as patterns. */
export type Ranked = Readonly<{
  layer: Layer;
  glob: Glob;
  /** By its plain spelling, each pattern with the wildcards that give it its rank. */
  patterns: ReadonlyMap<string, string>;
  longest: number;
}>;

/** One audience's layers as rules. Those that say the same on the same host share a rule. */
export function rulesOf(ranked: readonly Ranked[], audience: string | undefined): Rule[] {
  const groups = new Map<string, Ranked[]>();
  for (const each of ranked) remember(groups, ruleKeyOf(each.layer), () => []).push(each);
  return [...groups.values()].map((group) => {
    const { host, lifts, directives } = (group[0] as Ranked).layer;
    // Where a pattern comes twice, the later one has the higher rank and does the work of both.
    const patterns = new Map(group.flatMap((each) => [...each.patterns]));
    const paths = [...patterns.values()].sort(byLowerCaseFirst);
    return {
      note: noteFor(
        group.map(({ layer }) => layer),
        [...patterns].some(([plain, lengthened]) => plain !== lengthened),
      ),
      ...(paths.join() !== "/" && { path: paths.length === 1 ? paths[0] : paths }),
      ...(host && { host }),
      ...(audience && { crawlers: [audience] }),
      directives: lifts ? ["all", ...directives] : [...directives],
    };
  });
}

/**
 * An exception lifts the patterns that are no longer than its own. So where two layers meet and one of them lifts,
 * the later one gets wildcards that change nothing but its length.
 */
export function rank(layers: readonly Layer[], budget: Budget): Ranked[] {
  const ranked: Ranked[] = [];
  for (const layer of layers) {
    const rivals = ranked.filter(
      (earlier) => (layer.lifts || earlier.layer.lifts) && ruleKeyOf(earlier.layer) !== ruleKeyOf(layer),
    );
    for (const glob of layer.sequences) {
      const plain = spell(glob);
      let least = plain.reduce(
        (shortest, { length }) => Math.min(shortest, length),
        Number.POSITIVE_INFINITY,
      );
      budget.spend(100 * plain.length + rivals.length);
      for (const earlier of rivals) {
        const needed = earlier.longest + (earlier.layer.lifts ? 1 : 0);
        if (needed <= least) continue;
        if (intersect(earlier.glob, glob, budget).some(isProbed)) least = needed;
      }
      const patterns = new Map(
        plain.map((text) => [text, lengthen(compilePattern(text), least)?.text ?? text]),
      );
      ranked.push({
        layer,
        glob,
        patterns,
        longest: Math.max(...[...patterns.values()].map(({ length }) => length)),
      });
    }
  }
  return ranked;
}

/** The patterns in groups, within which the engine has no way to treat one differently from another. */
export function alikePatterns(ranked: readonly Ranked[]): UrlSet[] {
  const groups = new Map<string, Glob[]>();
  for (const { layer, glob, longest } of ranked)
    remember(groups, `${ruleKeyOf(layer)} ${longest}`, () => []).push(glob);
  return [...groups.values()].map((sequences) => ({ sequences }));
}

/** A list that is cut short then shows the usual spellings. */
function byLowerCaseFirst(a: string, b: string): number {
  const hasCapital = (path: string): number => Number(/[A-Z]/.test(path.replace(/%../g, "")));
  return hasCapital(a) - hasCapital(b) || (a < b ? -1 : 1);
}

function ruleKeyOf({ host, lifts, directives }: Layer): string {
  return `${host} ${lifts} ${keyOf(directives)}`;
}

function isEitherCase({ characters }: Step): boolean {
  return /^([a-z])\1$/i.test(characters);
}

function noteFor(layers: readonly Layer[], isLengthened: boolean): string {
  const byFile = new Map<string, Set<number>>();
  const add = ({ file, line }: HeaderLine): unknown => remember(byFile, file, () => new Set()).add(line);
  for (const { sent } of layers) sent.forEach(add);
  const sources = [...byFile].map(([file, lines]) => {
    const numbers = [...lines].sort((a, b) => a - b).map(String);
    return `${clip(file, 100)}, ${numbers.length > 1 ? "lines" : "line"} ${series(numbers, 8)}`;
  });
  const isForQueries = layers.every((layer) => layer.isForQueries);
  const sentences = [
    isForQueries && 'Imported, to leave out URLs that match another imported rule only after the "?".',
    sources.length > 0 && `${isForQueries ? "It follows" : "Imported from"} ${sources.join("; ")}.`,
    sources.length === 0 && !isForQueries && "Imported, since the server sends no X-Robots-Tag here.",
    layers.some(({ sequences }) => sequences.flat().some(isEitherCase)) &&
      "The server ignores case, so each spelling is listed.",
    isLengthened && "Keep the extra * signs: they add no URLs, and only decide which rule wins.",
    layers.some(({ lifts }) => lifts) && 'Its "all" can also lift your own rules on these paths.',
  ];
  return clip(sentences.filter(Boolean).join(" "), LIMITS.noteLength);
}
