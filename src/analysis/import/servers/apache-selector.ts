import { readRegex } from "../regex.ts";
import { ANY_TEXT, isAnyText, literal, type Sequence, tidy, without } from "../sequence.ts";
import { type Selector, Unreadable } from "../site.ts";
import type { ApacheDirective } from "./apache-syntax.ts";
import { regexSelector } from "./regex-selector.ts";

export function folderSelector(folder: string): Selector {
  return { text: folder, sequences: [[...literal(folder), ANY_TEXT]] };
}

/** `<Files>` and `<FilesMatch>` look at the file's name alone, in any folder. */
export function filesSelector(directive: ApacheDirective): Selector {
  const { name, args, text } = directive;
  const isRegex = name === "filesmatch" || args[0] === "~";
  const [operand, extra] = name === "files" && isRegex ? args.slice(1) : args;
  if (!operand || extra)
    throw new Unreadable(
      directive,
      "This section takes one name. Put quotation marks around one that has spaces.",
    );
  return regexSelector(text, isRegex ? operand : regexOfWildcards(operand), {}, asFileName);
}

/** A `RewriteRule` in an `.htaccess` sees the path from its own folder on. */
export function rewriteSelector(
  { args: [regex = "", , flags = ""], text }: ApacheDirective,
  folder: string,
): Selector {
  if (regex.startsWith("!")) return { ...folderSelector(folder), text };
  const { sequences, unsupported } = readRegex(regex, { ignoresCase: /\b(?:NC|nocase)\b/i.test(flags) });
  return { text, sequences: tidy(sequences.map((steps) => [...literal(folder), ...steps])), unsupported };
}

function asFileName(sequence: Sequence): Sequence {
  const start = isAnyText(sequence[0]) ? [ANY_TEXT] : [ANY_TEXT, ...literal("/")];
  return [...start, ...sequence.map((step) => without(step, "/"))];
}

/** Apache's wildcards are the shell's: `*`, `?` and `[a-z]`. */
function regexOfWildcards(name: string): string {
  const regex = name.replace(/\[[!^]?[^\]]+\]|\\.|\W/g, (found) => {
    if (found === "*" || found === "?") return found === "*" ? ".*" : "[^/]";
    if (found.length > 2) return found.replace("[!", "[^");
    return found.replace(/^\\/, "").replace(/\W/, "\\$&");
  });
  return `^${regex}$`;
}
