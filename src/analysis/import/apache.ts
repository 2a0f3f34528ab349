import { readHost } from "../../core/policy/input/values.ts";
import { quote } from "../../core/words.ts";
import type { Selector } from "./selector.ts";
import { exactSelector, literalRegex, nested, prefixSelector, regexSelector } from "./selector.ts";
import type { ConfigText, HeaderLine, Place, Server } from "./server.ts";
import { isRobotsHeader, serverOf, Unreadable } from "./server.ts";
import { type Directive, descendants, MAX_DEPTH, parseApache } from "./syntax.ts";

/** Where a directive stands. */
type Scope = Pick<HeaderLine, "selectors" | "hosts" | "fault"> &
  Readonly<{
    /** Apache applies every folder's own lines, from the root down, then the `<Files>` sections, and `<If>` last. */
    turn: number;
  }>;

/** A `Header` directive for `X-Robots-Tag`. */
type Action = HeaderLine &
  Scope &
  Readonly<{
    /** Apache keeps two lists of headers and sends both. An action changes only its own. */
    list: "onsuccess" | "always";
    verb: string;
  }>;

const MAX_SETTERS = 50;
/** How many values each verb takes. */
const VERBS = new Map(
  Object.entries({ set: 1, setifempty: 1, add: 1, append: 1, merge: 1, unset: 0, edit: 2, "edit*": 2 }),
);
const COMPARISON =
  /^%\{(REQUEST_URI|HTTP_HOST)\}\s*(?:==?\s*'([^']*)'|=~\s*(?:m([^\w\s])((?:(?!\3).)*)\3|\/([^/]*)\/)(i?))$/i;
const NOT_A_HEADER_LINE =
  'It names X-Robots-Tag, but is not a line such as: Header set X-Robots-Tag "noindex"';

/** Reads the `.htaccess` files of one site. */
export function readApache(files: readonly ConfigText[]): Server {
  const trees = files
    .map((file) => ({ folder: file.folder ?? "/", block: parseApache(file) }))
    .sort((a, b) => a.folder.length - b.folder.length);
  const all = trees.flatMap(({ block }) => descendants(block));
  const setters = all.filter(({ name }) => /^(?:setenv|unsetenv|browsermatch|rewriterule)/.test(name));
  const actionsIn = (directives: readonly Directive[], scope: Scope): Action[] =>
    directives.flatMap((each) =>
      each.block ? actionsIn(each.block, scopeIn(each, scope)) : readActions(each, scope, setters),
    );
  const actions = trees.flatMap(({ folder, block }) =>
    actionsIn(block, { selectors: [prefixSelector(folder)], turn: 0 }),
  );
  const indexFile = all.find(({ name }) => name === "directoryindex")?.args[0] ?? "index.html";
  return serverOf(actions, sentBy, indexFile);
}

function scopeIn(section: Directive, scope: Scope): Scope {
  const { name, args, text } = section;
  if (name === "files" || name === "filesmatch")
    return { ...within(scope, nested(scope.selectors, filesSelector(section))), turn: scope.turn + 1 };
  // Whoever wrote the section has the module.
  if (name === "ifmodule" && !args[0]?.startsWith("!")) return scope;
  const compared = name === "if" ? scopeWhere(args.join(" "), section, scope) : undefined;
  if (compared) return { ...compared, turn: scope.turn + MAX_DEPTH };
  return { ...scope, fault: `It is inside ${quote(text)}, which a rule cannot say.` };
}

function within(scope: Scope, selector: Selector): Scope {
  return { ...scope, selectors: [...scope.selectors, selector] };
}

/** Narrows a scope by an expression, if that is one comparison of the path or the host. */
function scopeWhere(expression: string, place: Place, scope: Scope): Scope | undefined {
  const [, subject, text, , delimited, slashed, flag] = COMPARISON.exec(expression.trim()) ?? [];
  if (!subject) return undefined;
  if (subject.toUpperCase() === "HTTP_HOST") {
    const host = readHost(text ?? "");
    // To Apache, a `*` here is no wildcard.
    return typeof host === "string" && !host.includes("*") && !scope.hosts
      ? { ...scope, hosts: [host] }
      : undefined;
  }
  if (text !== undefined) return within(scope, exactSelector(text));
  return within(scope, regexSelector(place, delimited ?? slashed ?? "", { ignoresCase: Boolean(flag) }));
}

/** A scope for each line that sets a variable, if only the path ever sets it. */
function scopesWith(variable: string, scope: Scope, setters: readonly Directive[]): Scope[] | undefined {
  const mention = new RegExp(`(?:^|!|E=!?)${literalRegex(variable)}(?:$|[=:,\\]])`, "i");
  const own = setters.filter(({ args }) => args.some((arg) => mention.test(arg)));
  const isByPath = ({ name, args }: Directive): boolean =>
    name.startsWith("setenvif") && args[0]?.toLowerCase() === "request_uri" && !args.includes(`!${variable}`);
  if (own.length === 0 || own.length > MAX_SETTERS || !own.every(isByPath)) return undefined;
  return own.map((setter) => {
    const ignoresCase = setter.name.endsWith("nocase");
    return within(scope, regexSelector(setter, setter.args[1] ?? "", { ignoresCase }));
  });
}

function readActions(directive: Directive, scope: Scope, setters: readonly Directive[]): Action[] {
  const { file, line, name, args, text } = directive;
  const first = args[0]?.toLowerCase();
  const [writtenVerb = "", header, ...rest] =
    first === "always" || first === "onsuccess" ? args.slice(1) : args;
  const verb = writtenVerb.toLowerCase();
  const action = { file, line, verb, list: first === "always" ? "always" : "onsuccess" } as const;
  if (name !== "header" || !isRobotsHeader(header?.replace(/:$/, "")) || verb === "note" || verb === "echo")
    return /x-robots-tag/i.test(text)
      ? [{ ...action, value: "", selectors: [], turn: 0, fault: NOT_A_HEADER_LINE }]
      : [];

  const valueCount = VERBS.get(verb) ?? 0;
  const [value = ""] = rest.slice(0, valueCount);
  const [condition = "early", extra] = rest.slice(valueCount);
  const [, kind, test = ""] = /^(early$|env=|expr=)(.*)/is.exec(condition) ?? [];
  if (!VERBS.has(verb) || rest.length < valueCount || extra || !kind)
    throw new Unreadable(
      directive,
      'Apache does not accept this. Write it as: Header set X-Robots-Tag "noindex, nofollow"',
    );

  const narrowed = test ? scopeWhere(test, directive, scope) : scope;
  const scopes = kind.toLowerCase() === "env=" ? scopesWith(test, scope, setters) : narrowed;
  const unsayable = { ...scope, fault: `It depends on ${quote(condition)}, which a rule cannot say.` };
  const isJoined = verb === "append" || verb === "merge";
  return [scopes ?? unsayable]
    .flat()
    .map((each) => ({ ...action, ...each, value, isJoined, fault: each.fault ?? faultOfValue(verb, value) }));
}

function faultOfValue(verb: string, value: string): string | undefined {
  if (verb.startsWith("edit")) return "It edits whatever value the header has.";
  return /%|^expr=/.test(value) ? `Its value, ${quote(value)}, depends on the request.` : undefined;
}

function sentBy(applying: Action[]): HeaderLine[] {
  applying.sort((a, b) => a.turn - b.turn);
  return ["always", "onsuccess"].flatMap((name) => sentAfter(applying.filter(({ list }) => list === name)));
}

/** The lines that are left in one list after these actions, in this order. */
function sentAfter(actions: readonly Action[]): HeaderLine[] {
  let sent: HeaderLine[] = [];
  for (const action of actions) {
    if (action.verb === "set" || action.verb === "unset" || sent.every(({ value }) => !value))
      sent = [action];
    else if (action.verb === "add") sent.push(action);
    else if (action.isJoined) {
      // The value goes at the end of the first header, before any that `add` has made.
      const second = sent.findIndex((each, index) => index > 0 && !each.isJoined);
      sent.splice(second < 0 ? sent.length : second, 0, action);
    }
  }
  return sent;
}

/** `<Files>` and `<FilesMatch>` look at the file's name alone, in any folder. */
function filesSelector(directive: Directive): Selector {
  const { name, args } = directive;
  const isRegex = name === "filesmatch" || args[0] === "~";
  const [operand, extra] = name === "files" && isRegex ? args.slice(1) : args;
  if (!operand || extra)
    throw new Unreadable(
      directive,
      "This section takes one name. Put quotation marks around one that has spaces.",
    );
  return regexSelector(directive, isRegex ? operand : regexOfWildcards(operand), { isForName: true });
}

/** Apache's wildcards are the shell's: `*`, `?` and `[a-z]`. */
function regexOfWildcards(name: string): string {
  const regex = name.replace(/\[[!^]?[^\]]+\]|\\?./gs, (found) => {
    if (found === "*" || found === "?") return found === "*" ? ".*" : "[^/]";
    return found.length > 2 ? found.replace("[!", "[^") : literalRegex(found.slice(-1));
  });
  return `^${regex}$`;
}
