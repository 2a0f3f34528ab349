import { BUILT_IN } from "../../core/crawlers/catalogue.ts";
import { isDefault, loosenessOf, nameOf, readDirective } from "../../core/policy/directives.ts";
import type { Fault } from "../../core/policy/input/reading.ts";
import { readTagHeader } from "../../core/policy/tag-header.ts";
import { readsHeaders } from "../../core/policy/tag-lines.ts";
import { quote } from "../../core/words.ts";

/** One directive of a header, and the crawler that it is for, if it is not for all. */
export type Tag = Readonly<{
  crawler: string | undefined;
  directive: string;
}>;

/** Reads a header's value, in which a crawler's name holds until the next one. What restricts nothing is left out. */
export function readTags(value: string): Tag[] | Fault {
  const tags: Tag[] = [];
  for (const { name, crawler, text } of readTagHeader(value)) {
    const known = BUILT_IN.crawlers.get(crawler ?? "");
    const isUnknownName = name !== undefined && !(known && readsHeaders(known));
    if (isUnknownName && typeof readDirective(text) === "string")
      return { message: `${quote(name)} is not a crawler that a rule's header can name.` };
    const typed = isUnknownName ? `${name}: ${text}` : text;
    const directive = isDefault(typed) ? "all" : readDirective(typed);
    if (typeof directive !== "string") return directive;
    if (directive !== "all") tags.push({ crawler, directive });
  }
  return tags;
}

/** The directives as a crawler takes them: of each name the strictest, in the order of their first mention. */
export function strictestOf(directives: readonly string[]): string[] {
  const byName = new Map<string, string>();
  for (const directive of directives) {
    const held = byName.get(nameOf(directive));
    if (!held || loosenessOf(directive) < loosenessOf(held)) byName.set(nameOf(directive), directive);
  }
  return [...byName.values()];
}

/** Equal for lists that differ only in order. */
export function keyOf(directives: readonly string[]): string {
  return [...new Set(directives)].sort().join();
}
