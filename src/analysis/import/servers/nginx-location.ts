import { quote } from "../../../core/words.ts";
import { ANY_TEXT, literal } from "../sequence.ts";
import { type Selector, Unreadable } from "../site.ts";
import type { Directive } from "./nginx-syntax.ts";
import { regexSelector } from "./regex-selector.ts";

/** `http`, a `server` or a `location`. */
export type Block = Readonly<{
  directives: readonly Directive[];
  parent?: Block;
  locations: readonly Location[];
}>;

export interface Location extends Block {
  /** `=`, `^~`, `~`, `~*`, `@`, or empty for a plain prefix. */
  readonly modifier: string;
  readonly operand: string;
  readonly selector: Selector;
}

export function readBlock(directives: readonly Directive[], parent?: Block): Block {
  return withLocations({ directives, parent, locations: [] });
}

export function locationsIn({ locations }: Block): Location[] {
  return locations.flatMap((location) => [location, ...locationsIn(location)]);
}

/** The directives of a name that hold in a block: its own or, only if it has none, those of the block around it. */
export function inherited(block: Block | undefined, name: string): Directive[] {
  if (!block) return [];
  const own = named(block.directives, name);
  return own.length > 0 ? own : inherited(block.parent, name);
}

export function named(directives: readonly Directive[] | undefined, name: string): Directive[] {
  return directives?.filter((directive) => directive.name === name) ?? [];
}

/**
 * The location that nginx chooses. An exact one wins at once. Otherwise the longest prefix is noted and searched
 * inside, and then the first regular expression that matches wins, unless that prefix has `^~`.
 */
export function chooseLocation(
  block: Block,
  isMatch: (location: Location) => boolean,
): { chosen: Block; isFinal: boolean } {
  const matching = block.locations.filter(isMatch);
  const having = (...modifiers: string[]): Location[] =>
    matching.filter(({ modifier }) => modifiers.includes(modifier));
  const [exact] = having("=");
  if (exact) return { chosen: exact, isFinal: true };
  const [prefix] = having("", "^~").sort((a, b) => b.operand.length - a.operand.length);
  const inPrefix = prefix ? chooseLocation(prefix, isMatch) : { chosen: block, isFinal: false };
  const [regex] = having("~", "~*");
  if (inPrefix.isFinal || prefix?.modifier === "^~" || !regex) return inPrefix;
  // Inside a regular expression's location, nginx looks only at other regular expressions.
  const { chosen } = chooseLocation(regex, (inner) => inner.modifier.startsWith("~") && isMatch(inner));
  return { chosen, isFinal: true };
}

function withLocations<T extends Block & { locations: Location[] }>(block: T): T {
  for (const directive of block.directives) {
    if (!/^[a-z\d_]+$/.test(directive.name))
      throw new Unreadable(directive, `${quote(directive.name)} is not an nginx directive.`);
    if (directive.name === "location") block.locations.push(readLocation(directive, block));
  }
  return block;
}

function readLocation(directive: Directive, parent: Block): Location {
  const { args, block: directives } = directive;
  // The modifier may be written with no space after it.
  const words = args.length === 1 ? /^(=|~\*?|@|)(.*)$/s.exec(args[0] ?? "")?.slice(1) : args;
  const [modifier = "", operand = "", extra] = words ?? [];
  if (!directives || !operand || extra || !/^(?:=|\^~|~\*?|@|)$/.test(modifier))
    throw new Unreadable(directive, "A location takes one path, with =, ^~, ~ or ~* before it, and a block.");
  const text = `location ${args.join(" ")}`;
  const selector = modifier.startsWith("~")
    ? regexSelector(text, operand, { ignoresCase: modifier === "~*" })
    : {
        text,
        sequences: modifier === "@" ? [] : [[...literal(operand), ...(modifier === "=" ? [] : [ANY_TEXT])]],
      };
  return withLocations({ directives, parent, locations: [], modifier, operand, selector });
}
