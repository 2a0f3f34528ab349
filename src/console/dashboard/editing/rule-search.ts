import { locationOf } from "../../../core/location.ts";
import type { CompiledPolicy, CompiledRule } from "../../../core/policy/compile.ts";
import { audienceWords, effectsOf, readablePath, typeWords } from "../../../core/policy/describe.ts";
import { kindOf, mediaTypeByName } from "../../../core/policy/file-type.ts";
import { pathsOf } from "../../../core/policy/policy.ts";

/**
 * The rules that have every word of a search, as the Rules page shows them or as they are stored.
 * A URL or a path also finds the rules that apply to it. `home` is the origin that a path is on.
 */
export function searchRules(policy: CompiledPolicy, typed: string, home: string): readonly CompiledRule[] {
  const words = folded(readablePath(typed)).split(/\s+/).filter(Boolean);
  if (words.length === 0) return policy.rules;
  const applying = rulesAt(policy, typed.trim(), home);
  return policy.rules.filter((rule) => {
    const text = folded(wordsOf(rule, policy).join("\n"));
    return applying.has(rule) || words.every((word) => text.includes(word));
  });
}

function folded(text: string): string {
  return text.normalize().toLowerCase();
}

function wordsOf({ source }: CompiledRule, { catalogue }: CompiledPolicy): string[] {
  const { note = "", host = "", types = [], crawlers = [], header = {} } = source;
  const paths = pathsOf(source);
  const kindsInPaths = paths.flatMap(
    (path) => kindOf(mediaTypeByName(path.replace(/[$?*]+$/, "")) ?? "") ?? [],
  );
  return [
    note,
    host,
    ...paths.map(readablePath),
    ...[...types, ...new Set(kindsInPaths)].flatMap((type) => [type, typeWords(type)]),
    ...crawlers,
    audienceWords(source, catalogue, crawlers.length),
    ...Object.entries(header).map(([name, value]) => `${name}: ${value}`),
    ...effectsOf(source).flatMap(({ words, code }) => [words, code]),
  ];
}

/** The rules that apply to a URL, with or without its scheme, or to a path. The kind of file goes by the extension. */
function rulesAt(policy: CompiledPolicy, typed: string, home: string): Set<CompiledRule> {
  const text = typed.startsWith("/") ? home + typed : typed.replace(/^(?=[\w-]+(?:\.[\w-]+)+\/)/, "https://");
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return new Set();
  const url = new URL(text);
  const { host, target } = locationOf(url.href);
  const mediaType = mediaTypeByName(url.pathname) ?? "text/html";
  const isOfType = ({ source: { types } }: CompiledRule): boolean =>
    types?.some((type) => type === mediaType || type === kindOf(mediaType)) ?? true;
  return new Set(
    policy
      .match(host, target)
      .map(({ rule }) => rule)
      .filter(isOfType),
  );
}
