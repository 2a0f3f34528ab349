import type { Rule } from "../../core/policy/policy.ts";
import { series } from "../../core/words.ts";

const EXTENSION = /\*\.(\w{1,10})\$/;

/** Explains the patterns that a file extension comes to, and names the simpler rule. */
export function extensionAdvice(rules: readonly Rule[]): string | undefined {
  const paths = rules.filter((rule) => !isException(rule)).flatMap(({ path = [] }) => path);
  const extensions = new Set(paths.flatMap((path) => EXTENSION.exec(path)?.[1]?.toLowerCase() ?? []));
  if (extensions.size === 0) return undefined;
  const [first] = extensions;
  return [
    `The patterns for ${series([...extensions].map((each) => `.${each}`))} files look odd because they copy your server exactly.`,
    `They cover a file with or without a query, as in /a.${first}?v=2.`,
    rules.some(isException) && `An exception ("Lift") leaves out pages such as /view?file=a.${first}.`,
    'If you mean every file of a kind, one rule by kind of file ("types") is simpler:',
    'leave those lines out, and start from the preset "Keep PDFs out of search".',
  ]
    .filter(Boolean)
    .join(" ");
}

/** For rules that will be joined to a policy that is not at hand. With the policy, `interference` is exact. */
export function exceptionAdvice(rules: readonly Rule[]): string | undefined {
  const numbers = rules.flatMap((rule, index) => (isException(rule) ? String(index + 1) : []));
  if (numbers.length === 0) return undefined;
  const subject = numbers.length > 1 ? `Rules ${series(numbers, 8)} have` : `Rule ${numbers[0]} has`;
  return `${subject} the directive "all". In a policy with rules of your own, it can lift those too on its paths, such as a noindex for PDFs. The dashboard's Import shows which.`;
}

function isException({ directives }: Rule): boolean {
  return directives?.includes("all") === true;
}
