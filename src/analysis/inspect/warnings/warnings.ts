import { kindOf, mediaTypeOf } from "../../../core/policy/file-type.ts";
import type { Situation } from "../situation.ts";
import { destinationWarnings } from "./destinations.ts";
import { directiveWarnings } from "./directives.ts";
import { jsonLdWarnings } from "./json-ld.ts";
import { robotsWarnings } from "./robots.ts";
import { signalWarnings } from "./signals.ts";
import type { Warning } from "./warning.ts";

const MOST_OF_A_KIND = 20;

/** Whatever a URL says to crawlers that the answers do not show, or that crawlers will not read as it was meant. */
export function warningsFor(situation: Situation): Warning[] {
  const checks = [
    unreadParts,
    robotsWarnings,
    sizeWarnings,
    jsonLdWarnings,
    directiveWarnings,
    destinationWarnings,
    signalWarnings,
  ];
  const byMessage = new Map<string, Warning>();
  const counts = new Map<Warning["code"], number>();
  for (const warning of checks.flatMap((check) => [...check(situation)])) {
    const count = counts.get(warning.code) ?? 0;
    if (count === MOST_OF_A_KIND || byMessage.has(warning.message)) continue;
    counts.set(warning.code, count + 1);
    byMessage.set(warning.message, warning);
  }
  return [...byMessage.values()];
}

function unreadParts({ unread }: Situation): Warning[] {
  return unread.map(({ text }) => ({
    code: "unread",
    message: `${text} What it says is missing from the answers.`,
  }));
}

function* sizeWarnings({ page, outcome, policy }: Situation): Generator<Warning> {
  const kind = kindOf(mediaTypeOf(page, outcome.location.target));
  if (kind === "image" || kind === "video" || kind === "audio") return;
  for (const { token, reads } of policy.catalogue.crawlers.values()) {
    const limit = kind === "pdf" ? reads?.pdf : reads?.other;
    if (!limit || page.size <= limit) continue;
    yield {
      code: "too-large",
      message: `${token} reads only the first ${limit / 1024 / 1024} MB of this file, and it is larger.`,
    };
  }
}
