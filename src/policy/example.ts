import { exampleOf, matches, type Pattern } from "../robots/pattern.ts";
import { exampleFileOf } from "./file-type.ts";
import type { Rule } from "./policy.ts";

/** A target that one of a rule's patterns matches, named like a file of the rule's type where it can be. */
export function exampleTarget(pattern: Pattern, { types: [type] = [] }: Rule): string {
  const plain = exampleOf(pattern);
  if (!type || /\.\w+$/.test(plain)) return plain;
  const file = plain + (plain.endsWith("/") ? "" : "-") + exampleFileOf(type).name;
  return matches(pattern, file) ? file : plain;
}
