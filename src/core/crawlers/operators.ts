import type { Operator } from "./crawler.ts";
import {
  anthropic,
  commonCrawl,
  mistral,
  moonshot,
  openai,
  perplexity,
  you,
} from "./operators/ai-companies.ts";
import { apple } from "./operators/apple.ts";
import { byPurpose } from "./operators/by-purpose.ts";
import { google } from "./operators/google.ts";
import { ahrefs, amazon, meta, microsoft, pinterest } from "./operators/other-companies.ts";
import {
  baidu,
  duckduckgo,
  huawei,
  kagi,
  mojeek,
  naver,
  qwant,
  seznam,
  yahoo,
  yandex,
} from "./operators/search-engines.ts";

/** When a user agent names several crawlers, the earliest here is the claim, so the weakest checks come last. */
export const OPERATORS = [
  apple,
  google,
  microsoft,
  openai,
  anthropic,
  perplexity,
  duckduckgo,
  commonCrawl,
  mistral,
  moonshot,
  ahrefs,
  seznam,
  naver,
  qwant,
  mojeek,
  you,
  yahoo,
  kagi,
  yandex,
  huawei,
  pinterest,
  baidu,
  amazon,
  meta,
  ...byPurpose,
] as const satisfies readonly Operator[];
