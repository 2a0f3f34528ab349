import { readHost } from "../../core/policy/input/values.ts";
import { quote } from "../../core/words.ts";
import {
  exactSelector,
  literalRegex,
  nested,
  prefixSelector,
  regexSelector,
  type Selector,
} from "./selector.ts";
import {
  type ConfigText,
  type HeaderLine,
  isRobotsHeader,
  type Place,
  type Server,
  type Skipped,
  skip,
  Unreadable,
} from "./server.ts";

type Directive = Place &
  Readonly<{
    /** In lower case, since Apache ignores its case. */
    name: string;
    args: readonly string[];
    /** As it is written. */
    text: string;
    /** What is inside it, if it is a section such as `<Files>`. */
    section?: readonly Directive[];
  }>;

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

const MAX_DEPTH = 20;
const MAX_SETTERS = 50;
/** A line, and those that a final backslash joins to it. */
const LINE = /(?:.*\\\n)*.*\n?/g;
const WORD = /"((?:[^"\\]|\\.)*)"?|'((?:[^'\\]|\\.)*)'?|\S+/g;

const VERBS = ["set", "setifempty", "add", "append", "merge", "unset", "edit", "edit*"];
const COMPARISON =
  /^%\{(REQUEST_URI|HTTP_HOST)\}\s*(?:==?\s*'([^']*)'|=~\s*(?:m([^\w\s])((?:(?!\3).)*)\3|\/([^/]*)\/)(i?))$/i;

/** Reads the `.htaccess` files of one site. */
export function readApache(files: readonly ConfigText[]): Server {
  const actions: Action[] = [];
  const skipped: Skipped[] = [];
  const selectors: Selector[] = [];
  const trees = files
    .toSorted((a, b) => (a.folder ?? "/").length - (b.folder ?? "/").length)
    .map((file) => ({ file, directives: parseApache(file) }));
  const all = trees.flatMap(({ directives }) => descendants(directives));
  const setters = all.filter(({ name }) => /^(?:setenv|unsetenv|browsermatch|rewriterule)/.test(name));

  const read = (directives: readonly Directive[], scope: Scope): void => {
    for (const directive of directives) {
      if (directive.section) {
        read(directive.section, scopeIn(directive, scope));
        continue;
      }
      const own = readActions(directive, scope, setters);
      actions.push(...own);
      selectors.push(...own.flatMap((action) => action.selectors));
      if (own.length === 0 && /x-robots-tag/i.test(directive.text))
        skipped.push(
          skip(
            directive,
            'It names X-Robots-Tag, but is not a line such as: Header set X-Robots-Tag "noindex"',
          ),
        );
    }
  };
  for (const { file, directives } of trees)
    read(directives, {
      selectors: [prefixSelector({ file: file.name, line: 1 }, file.folder ?? "/")],
      turn: 0,
    });

  const inTurn = actions.filter(({ fault }) => !fault).sort((a, b) => a.turn - b.turn);
  const indexFile = all.find(({ name }) => name === "directoryindex")?.args[0] ?? "index.html";
  return {
    lines: actions,
    skipped,
    selectors: [...new Set(selectors)],
    hosts: [undefined, ...actions.flatMap(({ hosts = [] }) => hosts)],
    answer(host, path, matches) {
      const file = path.endsWith("/") ? path + indexFile : path;
      const applying = inTurn.filter(
        (action) =>
          action.selectors.every((each) => matches(each, file)) && (action.hosts?.includes(host) ?? true),
      );
      return ["always", "onsuccess"].flatMap((name) =>
        sentAfter(applying.filter(({ list }) => list === name)),
      );
    },
  };
}

function scopeIn(section: Directive, scope: Scope): Scope {
  const { name, args, text } = section;
  if (name === "files" || name === "filesmatch")
    return {
      ...scope,
      selectors: [...scope.selectors, nested(scope.selectors, filesSelector(section))],
      turn: scope.turn + 1,
    };
  // Whoever wrote the section has the module.
  if (name === "ifmodule" && !args[0]?.startsWith("!")) return scope;
  const compared = name === "if" ? scopeWhere(args.join(" "), section, scope) : undefined;
  if (compared) return { ...compared, turn: scope.turn + MAX_DEPTH };
  return { ...scope, fault: `It is inside ${quote(text)}, which a rule cannot say.` };
}

/** Narrows a scope by an expression, if that is one comparison of the path or the host. */
function scopeWhere(expression: string, place: Place, scope: Scope): Scope | undefined {
  const [, subject, text, , delimited, slashed, flag] = COMPARISON.exec(expression.trim()) ?? [];
  if (!subject) return undefined;
  if (subject.toUpperCase() === "HTTP_HOST") {
    const host = readHost(text ?? "");
    return typeof host === "string" && !scope.hosts ? { ...scope, hosts: [host] } : undefined;
  }
  const selector =
    text === undefined
      ? regexSelector(place, delimited ?? slashed ?? "", { ignoresCase: Boolean(flag) })
      : exactSelector(place, text);
  return { ...scope, selectors: [...scope.selectors, selector] };
}

/** A scope for each line that sets a variable, if only the path ever sets it. */
function scopesWith(variable: string, scope: Scope, setters: readonly Directive[]): Scope[] | undefined {
  const mention = new RegExp(`(?:^|!|E=!?)${literalRegex(variable)}(?:$|[=:,\\]])`, "i");
  const own = setters.filter(({ args }) => args.some((arg) => mention.test(arg)));
  const isByPath = ({ name, args }: Directive): boolean =>
    name.startsWith("setenvif") && args[0]?.toLowerCase() === "request_uri" && !args.includes(`!${variable}`);
  if (own.length === 0 || own.length > MAX_SETTERS || !own.every(isByPath)) return undefined;
  return own.map((setter) => {
    const selector = regexSelector(setter, setter.args[1] ?? "", {
      ignoresCase: setter.name.endsWith("nocase"),
    });
    return { ...scope, selectors: [...scope.selectors, selector] };
  });
}

function readActions(directive: Directive, scope: Scope, setters: readonly Directive[]): Action[] {
  const { file, line, name, args } = directive;
  const first = args[0]?.toLowerCase();
  const [writtenVerb = "", header, ...rest] =
    first === "always" || first === "onsuccess" ? args.slice(1) : args;
  const verb = writtenVerb.toLowerCase();
  if (name !== "header" || !isRobotsHeader(header?.replace(/:$/, "")) || verb === "note" || verb === "echo")
    return [];

  const valueCount = verb === "unset" ? 0 : verb.startsWith("edit") ? 2 : 1;
  const [value = ""] = rest.slice(0, valueCount);
  const [condition = "early", extra] = rest.slice(valueCount);
  const [, kind, test = ""] = /^(early$|env=|expr=)(.*)/is.exec(condition) ?? [];
  if (!VERBS.includes(verb) || rest.length < valueCount || extra || !kind)
    throw new Unreadable(
      directive,
      'Apache does not accept this. Write it as: Header set X-Robots-Tag "noindex, nofollow"',
    );

  const conditional = (): Scope[] | undefined => {
    if (kind.toLowerCase() === "env=") return scopesWith(test, scope, setters);
    const narrowed = test ? scopeWhere(test, directive, scope) : scope;
    return narrowed && [narrowed];
  };
  const scopes = conditional() ?? [
    { ...scope, fault: `It depends on ${quote(condition)}, which a rule cannot say.` },
  ];
  return scopes.map((each) => ({
    ...each,
    file,
    line,
    value,
    verb,
    list: first === "always" ? "always" : "onsuccess",
    isJoined: verb === "append" || verb === "merge",
    fault: each.fault ?? faultOfValue(verb, value),
  }));
}

function faultOfValue(verb: string, value: string): string | undefined {
  if (verb.startsWith("edit")) return "It edits whatever value the header has.";
  return /%|^expr=/.test(value) ? `Its value, ${quote(value)}, depends on the request.` : undefined;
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

function descendants(directives: readonly Directive[]): Directive[] {
  return directives.flatMap((directive) => [directive, ...descendants(directive.section ?? [])]);
}

function parseApache({ name: file, text: whole }: ConfigText): Directive[] {
  const top: Directive[] = [];
  const open: (Directive & { section: Directive[] })[] = [];
  let next = 1;
  for (const [written] of whole.matchAll(LINE)) {
    const place = { file, line: next };
    next += written.split("\n").length - 1;
    const text = written.replaceAll("\\\n", "").trim();
    if (!text || text.startsWith("#")) continue;
    const [, bracket, inside = text] = /^(<\/?)(.*)>$/.exec(text) ?? [];
    const [first = "", ...args] = wordsOf(inside);
    const name = first.toLowerCase();
    if (!/^\w+$/.test(name)) throw new Unreadable(place, `${quote(text)} is not an Apache directive.`);
    if (bracket === "</") {
      if (open.pop()?.name !== name)
        throw new Unreadable(place, `${quote(text)} closes no section of that name.`);
      continue;
    }
    const section = bracket ? [] : undefined;
    const directive = { ...place, name, args, text };
    (open.at(-1)?.section ?? top).push({ ...directive, section });
    if (section && open.push({ ...directive, section }) > MAX_DEPTH)
      throw new Unreadable(place, "Sections are nested too deeply here.");
  }
  const unclosed = open.at(-1);
  if (unclosed) throw new Unreadable(unclosed, `${quote(unclosed.text)} is never closed.`);
  return top;
}

function wordsOf(text: string): string[] {
  return [...text.matchAll(WORD)].map(([word, double, single]) =>
    (double?.replaceAll('\\"', '"') ?? single?.replaceAll("\\'", "'") ?? word).replaceAll("\\\\", "\\"),
  );
}
