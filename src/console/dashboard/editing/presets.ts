import { isSame } from "../../../analysis/changes/difference.ts";
import type { Purpose } from "../../../core/crawlers/crawler.ts";
import { CompiledPolicy } from "../../../core/policy/compile.ts";
import { type Validated, validatePolicy } from "../../../core/policy/input/validate.ts";
import { type Policy, patternsOf, type Rule } from "../../../core/policy/policy.ts";
import { blocksInForce } from "../../../core/policy/precedence.ts";
import { compilePattern, exampleOf } from "../../../core/robots/pattern.ts";

type Preset = Readonly<{
  title: string;
  about: string;
  rule: Rule;
  /** The purposes that are ticked under "Also refuse". */
  refuses?: readonly Purpose[];
  /** What only the owner knows. Its example is a placeholder, so it cannot be saved by mistake. */
  needs?: { readonly field: "path" | "host"; readonly example: string; readonly message: string };
}>;

export const AI_PURPOSES: readonly Purpose[] = ["ai-training", "ai-search", "user-fetch"];
/** They fetch for a user and are no AI, and podcasts and Search Console depend on them. */
const SPARED = ["itms", "google-site-verification"];

/** What owners most often want, each a rule to start from. */
export const PRESETS: Readonly<Record<string, Preset>> = {
  pdfs: {
    title: "Keep PDFs out of search",
    about: "People can still open and share them.",
    rule: { types: ["pdf"], directives: ["noindex"] },
  },
  "apple-images": {
    title: "Keep images out of Apple's AI answers",
    about: "They stay in Siri, Spotlight and Safari search.",
    rule: { types: ["image"], crawlers: ["applebot"], directives: ["nosnippet"] },
  },
  "no-training": {
    title: "No AI training",
    about: "Told to each operator in its own way. Google, Apple and Bing still list you.",
    rule: { aiTraining: false },
  },
  paywall: {
    title: "A paywalled section",
    about: "Stays in search, marked as not free.",
    rule: { paywalled: true },
    needs: {
      field: "path",
      example: "/members/",
      message: 'Enter the sections that are behind your paywall, or "/" for the whole site.',
    },
  },
  members: {
    title: "A members' section",
    about: "In search, marked as paywalled, and closed to AI crawlers.",
    rule: { paywalled: true },
    refuses: AI_PURPOSES,
    needs: {
      field: "path",
      example: "/members/",
      message: "Enter your members' sections, or the response header that marks their articles.",
    },
  },
  staging: {
    title: "Keep a staging host out of search",
    about: "Anyone can still open it: only a password hides it.",
    rule: { directives: ["noindex", "nofollow"] },
    needs: {
      field: "host",
      example: "staging.example.com",
      message: "Enter the name of your staging host.",
    },
  },
};

export function presetNamed(name: string | null): Preset | undefined {
  return name && Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
}

/** Adds what the form's "Also refuse" asks for, where `rule` applies. It takes rules of its own, since it names crawlers. */
export function withRefusals(policy: Policy, rule: Rule, values: URLSearchParams): Validated {
  const crawlers = AI_PURPOSES.filter((purpose) => values.has("refuse", purpose));
  if (crawlers.length === 0) return { policy };
  const { path, urls, host, types, header } = rule;
  const refusals: Rule[] = [{ path, urls, host, crawlers, types, header, access: "block" }];
  const spared = crawlers.includes("user-fetch") ? notYetBlocked(SPARED, rule, policy) : [];
  if (spared.length > 0) refusals.push({ path, urls, host, crawlers: spared, access: "allow" });
  const { rules = [] } = policy;
  const added = refusals.filter((refusal) => !rules.some((other) => isSame(other, refusal)));
  return validatePolicy({ ...policy, rules: [...rules, ...added] });
}

/** An exception for a crawler that the owner has blocked there would lift that block too. */
function notYetBlocked(ids: readonly string[], rule: Rule, policy: Policy): string[] {
  const compiled = new CompiledPolicy(policy);
  const places = patternsOf(rule).map((path) =>
    compiled.match(rule.host ?? "", exampleOf(compilePattern(path))),
  );
  return ids.filter((id) => places.every((clauses) => blocksInForce(clauses, id).length === 0));
}
