import type { Rule } from "../../../core/policy/policy.ts";
import { valuesFromRule } from "./rule-values.ts";

type Preset = Readonly<{
  title: string;
  about: string;
  rule: Rule;
  /** What only the owner knows. Its example is a placeholder, so it cannot be saved by mistake. */
  needs?: { readonly field: "path" | "host"; readonly example: string; readonly message: string };
}>;

/** What owners most often want, each a rule to start from. */
export const PRESETS: ReadonlyMap<string, Preset> = new Map<string, Preset>([
  [
    "pdfs",
    {
      title: "Keep PDFs out of search",
      about: "People can still open and share them.",
      rule: { types: ["pdf"], directives: ["noindex"] },
    },
  ],
  [
    "apple-images",
    {
      title: "Keep images out of Apple's AI answers",
      about: "They stay in Siri, Spotlight and Safari search.",
      rule: { types: ["image"], crawlers: ["applebot"], directives: ["nosnippet"] },
    },
  ],
  [
    "no-training",
    {
      title: "No AI training",
      about: "Told to each operator in its own way. Search is untouched.",
      rule: { aiTraining: false },
    },
  ],
  [
    "paywall",
    {
      title: "A paywalled section",
      about: "Stays in search, marked as not free.",
      rule: { paywalled: true },
      needs: {
        field: "path",
        example: "/members/",
        message: 'Enter the sections that are behind your paywall, or "/" for the whole site.',
      },
    },
  ],
  [
    "staging",
    {
      title: "Keep a staging host out of search",
      about: "Anyone can still open it: only a password hides it.",
      rule: { directives: ["noindex", "nofollow"] },
      needs: {
        field: "host",
        example: "staging.example.com",
        message: "Enter the name of your staging host.",
      },
    },
  ],
]);

/** The form's fields for a preset. They are empty for a name that is none. */
export function valuesFromPreset(name: string): URLSearchParams {
  const preset = PRESETS.get(name);
  const values = valuesFromRule(preset?.rule ?? {});
  if (preset) values.set("preset", name);
  return values;
}
