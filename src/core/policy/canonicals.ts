import { pathOf } from "../location.ts";
import type { ResponseHead } from "./file-type.ts";
import type { Marks, Spelling } from "./marks.ts";
import type { Policy } from "./policy.ts";
import { LIMITS } from "./policy.ts";

/** The key of `canonicals` that holds for a URL. Keys are stored as targets are spelled, so no index has to be built. */
export function canonicalKeyOf({ canonicals }: Policy, spellings: readonly Spelling[]): string | undefined {
  if (!canonicals) return undefined;
  for (const { target } of spellings) {
    const path = pathOf({ target });
    // The key with the most parameters wins. No key is longer than the limit, which bounds the time on any query.
    let key = target.slice(0, LIMITS.patternLength + 1);
    for (; key.length > path.length; key = key.slice(0, Math.max(0, key.lastIndexOf("&"))))
      if (Object.hasOwn(canonicals, key)) return key;
    if (Object.hasOwn(canonicals, path)) return path;
  }
  return undefined;
}

/** A URL's canonical as the policy has it: a path or a whole URL. */
export function canonicalOf(policy: Policy, spellings: readonly Spelling[]): string | undefined {
  const key = canonicalKeyOf(policy, spellings);
  return key && policy.canonicals?.[key];
}

export function absoluteOn(host: string, canonical: string): string {
  return canonical.startsWith("/") ? `https://${host}${canonical}` : canonical;
}

export function linkTo(canonical: string): string {
  return `<${canonical}>; rel="canonical"`;
}

/** One link of a `Link` header (RFC 8288): its URL and its parameters, whose quoted values may hold anything. */
const LINK = /<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^<"])*)/g;
const PARAMETER = /;\s*([^\s=;,]+)\s*=\s*("(?:\\.|[^"\\])*"|[^;,]*)/g;
const CANONICAL = /(?:^|[\s"'])canonical(?:[\s"']|$)/i;

/** The URLs that a response's `Link` lines name as canonical. */
export function canonicalLinks({ headers }: ResponseHead): string[] {
  return [...(headers.get("link") ?? "").matchAll(LINK)].flatMap(([, href = "", parameters = ""]) => {
    const relations = [...parameters.matchAll(PARAMETER)].find(([, name]) => name?.toLowerCase() === "rel");
    return CANONICAL.test(relations?.[2] ?? "") ? [href] : [];
  });
}

/** The `Link` value that is added to the origin's response. There is none if that names a canonical itself. */
export function addedLink({ canonical }: Marks, response: ResponseHead): string | undefined {
  return canonical && canonicalLinks(response).length === 0 ? linkTo(canonical) : undefined;
}
