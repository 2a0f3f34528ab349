import { type AST, RegExpParser, RegExpSyntaxError } from "@eslint-community/regexpp";
import { quote } from "../../core/words.ts";
import { ANY_TEXT, type Sequence, type Step, tidy } from "./sequence.ts";

export type RegexOptions = Readonly<{
  ignoresCase?: boolean;
  /** It matches only at the start, as if it began with `^`. */
  isAnchored?: boolean;
  /** A `.` that is not repeated stands for a dot, as in `/index.html`. */
  hasLiteralDots?: boolean;
}>;

export type ReadRegex = Readonly<{
  /** They match at least what the expression does, and exactly that unless something is `unsupported`. */
  sequences: readonly Sequence[];
  /** What could not be read, to follow "it has". */
  unsupported?: string;
}>;

type Token = Step | "^" | "$";

const LONGEST = 1000;
const MOST_ALTERNATIVES = 200;
const MOST_REPEATS = 20;
const DIGITS = "0123456789";
const ESCAPES = { digit: DIGITS, space: " \t", word: `${range(97, 122)}${range(65, 90)}${DIGITS}_` };
/** Such as `\A`, `\h` and `[:alpha:]`, which JavaScript's syntax would take for plain letters. */
const PCRE_ONLY = /(?<!\\)(?:\\\\)*(\\(?![dDwWsSbB])[A-Za-z]|\[:\^?[a-z]+:\]|\[\^?\]|\{,\d+\})/;

/** Reads a regular expression of the kind that nginx and Apache take. */
export function readRegex(written: string, options: RegexOptions = {}): ReadRegex {
  const source = written.replace(/^(\^?)\(\?i\)/, "$1").replaceAll("(?P<", "(?<");
  const reader = new Reader({ ...options, ignoresCase: options.ignoresCase || /^\^?\(\?i\)/.test(written) });
  const sequences = reader.read(source).map((tokens) => reader.anchor(tokens));
  return { sequences: tidy(sequences), unsupported: reader.unsupported };
}

/** Multiplies an expression out: `docx?` becomes `doc` and `docx`. */
class Reader {
  unsupported: string | undefined;
  readonly #options: RegexOptions;

  constructor(options: RegexOptions) {
    this.#options = options;
  }

  read(source: string): Token[][] {
    if (source.length > LONGEST) return this.#anything("too many characters");
    const foreign = PCRE_ONLY.exec(source)?.[1];
    if (foreign) return this.#anything(quote(foreign));
    try {
      return this.#alternatives(new RegExpParser().parsePattern(source));
    } catch (error) {
      if (!(error instanceof RegExpSyntaxError)) throw error;
      return this.#anything(
        `syntax that cannot be read (${error.message.split(": ").at(-1)?.toLowerCase()})`,
      );
    }
  }

  anchor(tokens: readonly Token[]): Sequence {
    const steps = tokens.filter((token) => typeof token !== "string");
    const [start, end] = [tokens.lastIndexOf("^"), tokens.indexOf("$")];
    const outside = [...tokens.slice(0, Math.max(start, 0)), ...(end < 0 ? [] : tokens.slice(end))];
    if (outside.some((token) => typeof token !== "string")) {
      this.#anything("a ^ or $ in the middle");
      return [ANY_TEXT];
    }
    return [
      ...(start >= 0 || this.#options.isAnchored ? [] : [ANY_TEXT]),
      ...steps,
      ...(end < 0 ? [ANY_TEXT] : []),
    ];
  }

  #alternatives({ alternatives }: { alternatives: AST.Alternative[] }): Token[][] {
    const all = alternatives.flatMap(({ elements }) =>
      this.#join(elements.map((each) => this.#element(each))),
    );
    return all.length > MOST_ALTERNATIVES ? this.#anything("too many alternatives") : all;
  }

  #join(parts: readonly Token[][][]): Token[][] {
    const ways = parts.reduce((product, part) => product * part.length, 1);
    if (ways > MOST_ALTERNATIVES) return this.#anything("too many alternatives");
    const all = parts.reduce(
      (heads, tails) => heads.flatMap((head) => tails.map((tail) => [...head, ...tail])),
      [[]],
    );
    return all.some(({ length }) => length > LONGEST) ? this.#anything("too many characters") : all;
  }

  #element(node: AST.Element): Token[][] {
    switch (node.type) {
      case "Group":
        return node.modifiers ? this.#anything(quote(node.raw)) : this.#alternatives(node);
      case "CapturingGroup":
        return this.#alternatives(node);
      case "Quantifier":
        return this.#repeated(node);
      case "Assertion":
        if (node.kind === "start" || node.kind === "end") return [[node.kind === "start" ? "^" : "$"]];
        this.unsupported ??= quote(node.raw);
        return [[]];
      default: {
        const step = this.#step(node);
        return step ? [[step]] : this.#anything(quote(node.raw));
      }
    }
  }

  #repeated({ element, min, max, raw }: AST.Quantifier): Token[][] {
    const once = this.#element(element);
    if (min > MOST_REPEATS) return this.#anything(quote(raw));
    const required: Token[][][] = Array(min).fill(once);
    if (max <= MOST_REPEATS) return this.#join([...required, ...Array(max - min).fill([[], ...once])]);
    const [step, ...rest] = once.flat();
    if (max < Number.POSITIVE_INFINITY || typeof step !== "object" || rest.length > 0)
      return this.#anything(quote(raw));
    return this.#join([...required, [[{ ...step, repeats: true }]]]);
  }

  #step(node: AST.Node): Step | undefined {
    switch (node.type) {
      case "Character":
        return this.#inAnyCase(String.fromCharCode(node.value));
      case "CharacterClassRange":
        return node.max.value < 128 ? this.#inAnyCase(range(node.min.value, node.max.value)) : undefined;
      case "CharacterSet":
        if (node.kind === "property") return undefined;
        if (node.kind !== "any") return { characters: ESCAPES[node.kind], isNegated: node.negate };
        return this.#options.hasLiteralDots && node.parent.type !== "Quantifier"
          ? { characters: "." }
          : { characters: "", isNegated: true };
      case "CharacterClass": {
        const members = node.elements.map((member) => this.#step(member));
        if (members.some((member) => !member || member.isNegated)) return undefined;
        const characters = new Set(members.map((member) => member?.characters).join(""));
        return { characters: [...characters].join(""), isNegated: node.negate };
      }
      default:
        return undefined;
    }
  }

  /** Servers ignore the case of ASCII letters only. */
  #inAnyCase(characters: string): Step {
    if (!this.#options.ignoresCase) return { characters };
    return {
      characters: characters.replace(/[a-z]/gi, (letter) => letter.toLowerCase() + letter.toUpperCase()),
    };
  }

  #anything(unsupported: string): Token[][] {
    this.unsupported ??= unsupported;
    return [[ANY_TEXT]];
  }
}

function range(first: number, last: number): string {
  return String.fromCharCode(...Array.from({ length: last - first + 1 }, (_, index) => first + index));
}
