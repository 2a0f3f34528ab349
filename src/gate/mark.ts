import { type Log, messageOf } from "../platform/platform.ts";
import type { Marks } from "../policy/marks.ts";
import type { Outcome } from "./engine.ts";
import { withPaywallMarkup } from "./paywall/markup.ts";
import { badGateway } from "./refusal.ts";
import { canBeCopied } from "./upstream.ts";

export interface Marked {
  readonly response: Response;
  readonly marks: Marks;
}

/** Adds the policy's marks to a response. With nothing to add, the response is the very same one. */
export function mark(response: Response, outcome: Outcome, log: Log): Marked | Promise<Marked> {
  const marks = outcome.marksOn(response);
  if (marks.hasMarkup) return markPage(response, outcome, log);
  if (marks.lines.length === 0 && marks.headers.length === 0) return { response, marks };
  if (!canBeCopied(response)) return { response, marks };
  return withHeaders(new Response(response.body, response), marks);
}

async function markPage(page: Response, outcome: Outcome, log: Log): Promise<Marked> {
  try {
    const { response, hasMarkup } = await withPaywallMarkup(page);
    return withHeaders(response, outcome.marksOn(page, hasMarkup));
  } catch (error) {
    const marks = outcome.marksOn(page, false);
    log(page.bodyUsed ? "origin-unreachable" : "fault", { error: messageOf(error) });
    if (page.bodyUsed) return { response: badGateway("The site's server broke off its answer."), marks };
    return withHeaders(new Response(page.body, page), marks);
  }
}

/** The origin's own lines are never read back and rewritten: joining two of them changes what they mean. */
function withHeaders(response: Response, marks: Marks): Marked {
  const { headers } = response;
  for (const { text } of marks.lines) headers.append("x-robots-tag", text);
  for (const [name, value] of marks.headers) headers.set(name, value);
  return { response, marks };
}
