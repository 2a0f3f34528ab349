import { messageOf } from "../../../core/platform.ts";
import { clip, quote } from "../../../core/words.ts";
import { paywallMarkupIn } from "../../../gate/paywall/markup.ts";
import type { Situation } from "../situation.ts";
import type { Warning } from "./warning.ts";

export function* jsonLdWarnings({ page, paywall }: Situation): Generator<Warning> {
  for (const [index, script] of page.jsonLd.entries()) {
    const { selectors, error } = paywallSelectorsIn(script);
    if (error) {
      const loss = script.includes("isAccessibleForFree") ? "its isAccessibleForFree" : "whatever it says";
      yield {
        code: "json-ld-unreadable",
        message: `JSON-LD script ${index + 1} of the page is not valid JSON (${clip(error, 120)}), so ${loss} is left out here, and crawlers may skip it too.`,
      };
    }
    for (const selector of selectors.filter((each) => !mayMatch(each, page.selectors)))
      yield {
        code: "paywall-selector-unmatched",
        message: `The paywall's cssSelector ${quote(selector)} matches nothing in the page as it was sent. Unless a script adds that part or only subscribers get it, Google cannot tell which part is paid.`,
      };
  }
  if (paywallMarkupIn(page.jsonLd) === "part" && paywall.length === 0)
    yield {
      code: "paywall-part-only",
      message:
        "The page marks only a part (hasPart) as paywalled. Apple reads isAccessibleForFree on the page itself, so it treats this page as free.",
    };
}

function paywallSelectorsIn(script: string): { selectors: string[]; error?: string } {
  const selectors: string[] = [];
  if (!script.trim()) return { selectors };
  try {
    JSON.parse(script, (_key, value: unknown) => {
      const { isAccessibleForFree, cssSelector } = Object(value);
      if (isAccessibleForFree !== undefined && cssSelector)
        selectors.push(...[cssSelector].flat().map(String));
      return value;
    });
    return { selectors };
  } catch (error) {
    return { selectors: [], error: messageOf(error) };
  }
}

/** False only where that is certain: each alternative needs a class or an id that the page lacks. */
function mayMatch(selector: string, inUse: ReadonlySet<string>): boolean {
  if (/[([\\]/.test(selector)) return true;
  return selector.split(",").some((alternative) => {
    const needed = alternative.match(/[.#][^\s.#>+~:]+/g) ?? [];
    // `paywall` with no dot is a slip for `.paywall` far more often than it is an element's name.
    const lacksDot =
      !/^(?:article|main|section|div|body|p)$/.test(alternative.trim()) &&
      inUse.has(`.${alternative.trim()}`);
    return !lacksDot && needed.every((each) => inUse.has(each));
  });
}
