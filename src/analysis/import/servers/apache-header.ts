import { quote } from "../../../core/words.ts";
import { type HeaderLine, isRobotsHeader, Unreadable } from "../site.ts";
import type { ApacheDirective } from "./apache-syntax.ts";

/** A `Header` directive for `X-Robots-Tag`. */
export type HeaderAction = Readonly<{
  /** Apache keeps two lists of headers and sends both. An action changes only its own. */
  list: "onsuccess" | "always";
  verb: string;
  line: HeaderLine;
  /** Why it is not known whether it happens, or what it sends. */
  doubt?: string;
}>;

const VERBS = new Set([
  "set",
  "setifempty",
  "add",
  "append",
  "merge",
  "unset",
  "edit",
  "edit*",
  "note",
  "echo",
]);

export function readHeaderAction(directive: ApacheDirective): HeaderAction | undefined {
  const { file, line, name, args } = directive;
  const [first = "", ...others] = args.map((arg) => arg.toLowerCase());
  const hasList = first === "always" || first === "onsuccess";
  const [, header, ...rest] = hasList ? args.slice(1) : args;
  const verb = (hasList ? others[0] : first) ?? "";
  if (name !== "header" || !isRobotsHeader(header?.replace(/:$/, ""))) return undefined;
  if (verb === "note" || verb === "echo") return undefined;

  const valueCount = verb === "unset" ? 0 : verb.startsWith("edit") ? 2 : 1;
  const [value = ""] = rest.slice(0, valueCount);
  const [condition, extra] = rest.slice(valueCount);
  if (
    !VERBS.has(verb) ||
    rest.length < valueCount ||
    extra ||
    !/^(?:$|early$|env=|expr=)/i.test(condition ?? "")
  )
    throw new Unreadable(
      directive,
      'Apache does not accept this. Write it as: Header set X-Robots-Tag "noindex, nofollow"',
    );
  return {
    list: first === "always" ? "always" : "onsuccess",
    verb,
    line: { file, line, value, isJoined: verb === "append" || verb === "merge" },
    doubt: doubtAbout(verb, value, condition),
  };
}

/** The lines that are sent after these actions, in this order. */
export function applyActions(actions: readonly HeaderAction[]): HeaderLine[] {
  const lists: Record<HeaderAction["list"], HeaderLine[]> = { always: [], onsuccess: [] };
  for (const { list, verb, line, doubt } of actions) {
    const sent = lists[list];
    const own = verb === "unset" || doubt ? [] : [line];
    if (verb === "add") lists[list] = [...sent, ...own];
    else if (verb === "setifempty") lists[list] = sent.length > 0 ? sent : own;
    else if (line.isJoined) {
      // The value goes at the end of the first header, before any that `add` has made.
      const second = sent.findIndex((each, index) => index > 0 && !each.isJoined);
      lists[list] = sent.toSpliced(second < 0 ? sent.length : second, 0, ...own);
    } else lists[list] = own;
  }
  return [...lists.always, ...lists.onsuccess];
}

function doubtAbout(verb: string, value: string, condition: string | undefined): string | undefined {
  if (condition) return `It depends on ${quote(condition)}.`;
  if (verb.startsWith("edit")) return "It edits whatever value the header has.";
  return /%|^expr=/.test(value) ? `Its value, ${quote(value)}, depends on the request.` : undefined;
}
