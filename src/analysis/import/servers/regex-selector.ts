import { type RegexOptions, readRegex } from "../regex.ts";
import { type Sequence, tidy } from "../sequence.ts";
import type { Selector } from "../site.ts";

/** `toPath` is for an expression that is matched against only a part of the path. */
export function regexSelector(
  text: string,
  regex: string,
  options: RegexOptions = {},
  toPath = (sequence: Sequence): Sequence => sequence,
): Selector {
  const read = (hasLiteralDots: boolean): Selector => {
    const { sequences, unsupported } = readRegex(regex, { ...options, hasLiteralDots });
    return { text, sequences: tidy(sequences.map(toPath)), unsupported };
  };
  const [selector, withDots] = [read(false), read(true)];
  return selector.unsupported || JSON.stringify(selector) === JSON.stringify(withDots)
    ? selector
    : { ...selector, withDots };
}
