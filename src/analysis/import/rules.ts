import { grouped } from "../../core/collections.ts";
import { BUILT_IN } from "../../core/crawlers/catalogue.ts";
import { type Clause, CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName } from "../../core/policy/describe.ts";
import { isDefault, readDirective } from "../../core/policy/directives.ts";
import { validatePolicy } from "../../core/policy/input/validate.ts";
import { type Policy, type Rule, withoutNote } from "../../core/policy/policy.ts";
import { readTagHeader } from "../../core/policy/tag-header.ts";
import { lifts, readsHeaders } from "../../core/policy/tag-lines.ts";
import { intersects } from "../../core/robots/overlap.ts";
import { clip, quote, series } from "../../core/words.ts";
import { patternsOfAll } from "./selector.ts";
import { type HeaderLine, PLACEHOLDER } from "./server.ts";

/** One directive of a header, and the crawler that it is for, if it is not for all. */
export type Tag = Readonly<{ crawler: string | undefined; directive: string }>;

export type Translation = Readonly<{
  line: HeaderLine;
  rules: readonly Rule[];
  /** The line restricts nothing, so its rules are wanted only where they lift another's. */
  isException?: boolean;
  /** Why there are no rules, or what they leave out. */
  reason?: string;
}>;

/** They were for the Open Directory, Yahoo's and Yandex's directories, which have all closed. */
const OBSOLETE = /^(?:noodp|noydir|noyaca)$/i;
const EXTENSION = /^(\/[^*]*)\*(\.[a-z\d]{1,10})\$$/i;

/** Reads a header's value, in which a crawler's name holds until the next one. What restricts nothing is left out. */
export function readTags(value: string): Readonly<{ tags: Tag[]; obsolete: string[]; fault?: string }> {
  const tags: Tag[] = [];
  const obsolete: string[] = [];
  let fault: string | undefined;
  for (const { name, crawler, text } of readTagHeader(value)) {
    const known = BUILT_IN.crawlers.get(crawler ?? "");
    const directive = isDefault(text) ? "all" : readDirective(text);
    if (OBSOLETE.test(text)) obsolete.push(text);
    else if (crawler !== undefined && !(known && readsHeaders(known)))
      fault ??= `${quote(name ?? crawler)} is not a crawler that a rule's header can name.`;
    else if (typeof directive !== "string") fault ??= directive.message;
    else if (directive !== "all") tags.push({ crawler, directive });
  }
  return { tags, obsolete, fault };
}

/** The rule that an owner would write for a line. It takes several only for several crawlers, hosts or shapes of path. */
export function translate(line: HeaderLine): Translation {
  const skipped = (reason: string): Translation => ({ line, rules: [], reason });
  if (line.fault) return skipped(line.fault);
  const placeholder = PLACEHOLDER.exec(line.value)?.[0];
  if (placeholder)
    return skipped(
      `${quote(placeholder)} is a placeholder, so this file is a template. Put the value in its place.`,
    );
  const { tags, obsolete, fault } = readTags(line.value);
  if (fault) return skipped(fault);
  const were = obsolete.length > 1 ? "are obsolete and were" : "is obsolete and was";
  const reason = obsolete.length > 0 ? `${series(obsolete.map(quote))} ${were} left out.` : undefined;
  if (reason && tags.length === 0) return skipped(reason);
  const patterns = patternsOfAll(line.selectors);
  if (typeof patterns === "string") return skipped(patterns);

  const isException = tags.length === 0;
  if (isException) tags.push({ crawler: undefined, directive: "all" });
  const byCrawler = grouped(tags, ({ crawler }) => crawler);
  const note = `Imported from ${clip(line.file, 400)}, line ${line.line}.`;
  const rules = (line.hosts ?? [undefined]).flatMap((host) =>
    placesOf(patterns).flatMap((place) =>
      [...byCrawler].map(([crawler, own]) => ({
        note,
        ...place,
        ...(host && { host }),
        ...(crawler && { crawlers: [crawler] }),
        directives: own.map(({ directive }) => directive),
      })),
    ),
  );
  const { policy, issues } = validatePolicy({ version: 1, rules });
  if (!policy) return skipped(`Its rule would not be valid: ${issues[0]?.message}`);
  return { line, rules: policy.rules ?? [], isException, reason };
}

/** Says patterns in a rule's own words: `/*.pdf$` is an extension, and `/a$` an exact page. */
function placesOf(patterns: readonly string[]): Pick<Rule, "path" | "urls" | "types">[] {
  const pathKey = (paths: string[]): Pick<Rule, "path"> =>
    paths.length === 0 || paths.includes("/") ? {} : { path: paths.length === 1 ? paths[0] : paths };
  if (patterns.includes("/")) return [{}];
  const files = patterns.flatMap((pattern) => {
    const [, folder, extension] = EXTENSION.exec(pattern) ?? [];
    return folder && extension ? { folder, type: extension.toLowerCase() } : [];
  });
  const folders = [...grouped(files, ({ folder }) => folder)].map(([folder, own]) => ({
    folder,
    types: [...new Set(own.map(({ type }) => type))],
  }));
  const byType = [...grouped(folders, ({ types }) => types.join()).values()].map((alike) => ({
    ...pathKey(alike.map(({ folder }) => folder)),
    types: alike[0]?.types,
  }));

  const others = patterns.filter((pattern) => !EXTENSION.test(pattern));
  const isPage = (pattern: string): boolean => pattern.endsWith("$") && !pattern.includes("*");
  const paths = others.filter((pattern) => !isPage(pattern));
  const urls = others.filter(isPage).map((pattern) => pattern.slice(0, -1));
  return others.length === 0 ? byType : [...byType, { ...pathKey(paths), ...(urls.length > 0 && { urls }) }];
}

/** The imported rules that the policy does not have yet, whatever their notes say. */
export function newRules({ rules = [] }: Policy, imported: readonly Rule[]): Rule[] {
  const known = new Set(rules.map(withoutNote));
  return imported.filter((rule) => !known.has(withoutNote(rule)));
}

/**
 * In a policy, an imported exception can also lift a rule that was there before, and the reverse.
 * `draft` has `earlierCount` such rules, and the imported ones after them.
 */
export function interference(draft: Policy, earlierCount: number): string[] {
  const policy = new CompiledPolicy(draft);
  const sentences = new Map<string, string>();
  for (const own of policy.clauses.filter(({ rule }) => rule.index >= earlierCount)) {
    for (const other of policy.near(own.pattern)) {
      const pair = `${own.rule.index} ${other.rule.index}`;
      if (other.rule.index >= earlierCount || sentences.has(pair)) continue;
      const name = ruleName(other.rule).toLowerCase();
      if (liftsAny(own, other))
        sentences.set(pair, `The imported exception for ${own.pattern.text} also lifts your ${name} there.`);
      else if (liftsAny(other, own))
        sentences.set(
          pair,
          `Your ${name} lifts the imported rule for ${own.pattern.text} at ${other.pattern.text}.`,
        );
    }
  }
  return [...sentences.values()];
}

function liftsAny(exception: Clause, clause: Clause): boolean {
  const { directives: lifting = [] } = exception.rule.source;
  const { directives: lifted = [] } = clause.rule.source;
  const canLift = lifting.some((directive) =>
    lifted.some((other) => lifts({ directive, clause: exception }, { directive: other, clause })),
  );
  return canLift && intersects(exception.pattern, clause.pattern);
}
