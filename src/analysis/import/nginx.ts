import { grouped } from "../../core/collections.ts";
import { withoutWww } from "../../core/location.ts";
import { hostCovers } from "../../core/policy/compile.ts";
import { readHost } from "../../core/policy/input/values.ts";
import { quote } from "../../core/words.ts";
import type { Selector } from "./selector.ts";
import { exactSelector, nested, patternsOfAll, prefixSelector, regexSelector } from "./selector.ts";
import type { ConfigText, HeaderLine, Matches, Server, Skipped } from "./server.ts";
import { isRobotsHeader, PLACEHOLDER, skip, Unreadable } from "./server.ts";
import { type Directive, descendants, parseNginx } from "./syntax.ts";

/** `http`, a `server` or a `location`. */
type Block = Readonly<{
  directives: readonly Directive[];
  parent?: Block;
  locations: Location[];
  /** Its own header lines. */
  lines: (HeaderLine & Directive)[];
}>;

type Location = Block &
  Readonly<{
    /** `=`, `^~`, `~`, `~*`, `@`, or empty for a plain prefix. */
    modifier: string;
    operand: string;
    selector: Selector;
  }>;

/** What holds for every line of a block. */
type Scope = Readonly<{ selectors: readonly Selector[]; names: readonly string[]; fault?: string }>;

/** Names that say nothing of the host under which the public knows the site. */
const NO_NAME = /^(?:_|localhost|[\d.]+|)$/;
/** Files that come with nginx, its distributions' packages or Certbot, and have no `add_header` or `location`. */
const STOCK_FILES =
  /(?:^|\/)(?:mime\.types|(?:fastcgi|proxy|scgi|uwsgi)_params|(?:fastcgi|fastcgi-php|snakeoil|options-ssl-nginx)\.conf)$|\/modules(?:-enabled)?\//;

/** Reads a whole `nginx.conf`, files of `server` blocks, or a snippet from inside one. */
export function readNginx(files: readonly ConfigText[]): Server {
  const inHttp = parseNginx(files).flatMap((each) => (each.name === "http" ? (each.block ?? []) : each));
  const servers = named(inHttp, "server");
  const [stray] = named(inHttp, "location");
  if (stray && servers.length > 0)
    throw new Unreadable(stray, "This location is in no server block, and none of the files includes it.");

  // Blocks with the same names are one site on several ports, and crawlers see the one with TLS.
  const serving = servers.filter(servesPages).sort((a, b) => Number(hasTls(b)) - Number(hasTls(a)));
  const siteCount = grouped(serving, (server) => namesOf(server).toSorted().join()).size;
  const lines: HeaderLine[] = [];
  const selectors: Selector[] = [];

  const fill = <T extends Block>(block: T, scope: Scope): T => {
    const addLine = (directive: Directive, fault: string | undefined): Block["lines"] => {
      const header = readHeader(directive);
      if (!header) return [];
      const where = { selectors: scope.selectors, hosts: ruleHosts(scope, siteCount) };
      const line = { ...directive, ...where, value: header.value, fault: header.fault ?? fault };
      lines.push(line);
      return [line];
    };
    const refusal = isRefused(block)
      ? "The server answers with an error there, which no crawler indexes."
      : undefined;
    for (const directive of block.directives) {
      if (!/^[a-z\d_]+$/.test(directive.name))
        throw new Unreadable(directive, `${quote(directive.name)} is not an nginx directive.`);
      if (directive.name === "location") {
        const location = readLocation(directive, block, scope);
        selectors.push(location.selector);
        block.locations.push(
          fill(location, { ...scope, selectors: [...scope.selectors, location.selector] }),
        );
      } else if (directive.name !== "server") {
        block.lines.push(...addLine(directive, scope.fault ?? refusal));
        for (const inner of descendants(directive.block ?? []))
          addLine(inner, `Whether it is sent depends on the "${directive.name}" on line ${directive.line}.`);
      }
    }
    return block;
  };

  const httpNames = siteCount === 1 && serving[0] ? namesOf(serving[0]) : namesOf({ block: inHttp });
  const http = fill(blockOf(inHttp), { selectors: [], names: httpNames });
  const read = (server: Directive): Readonly<{ names: string[]; block: Block }> => {
    const names = namesOf(server);
    const scope = { selectors: [], names, fault: faultOfServer(server, siteCount) };
    return { names, block: fill(blockOf(server.block ?? [], http), scope) };
  };
  const sites = servers.length > 0 ? serving.map(read) : [{ names: httpNames, block: http }];
  for (const server of servers) if (!servesPages(server)) read(server);

  return {
    lines,
    selectors,
    skipped: descendants(inHttp).flatMap(remarksOn),
    hosts: sites.map(({ names }) => names[0]),
    answer(host, path, matches) {
      const site =
        sites.find(({ names }) => names.includes(host)) ??
        sites.find(({ names }) => names.some((name) => hostCovers(name, host))) ??
        sites.find(({ names }) => names.length === 0);
      const block = site && blockFor(site.block, path, matches);
      return block && !isRefused(block) ? sentBy(block) : undefined;
    },
  };
}

function blockOf(directives: readonly Directive[], parent?: Block): Block {
  return { directives, parent, locations: [], lines: [] };
}

function readLocation(directive: Directive, parent: Block, { selectors }: Scope): Location {
  const { args, block } = directive;
  // The modifier may be written with no space after it.
  const words = args.length === 1 ? /^(=|\^~|~\*?|@|)(.*)$/s.exec(args[0] ?? "")?.slice(1) : args;
  const [modifier = "", operand = "", extra] = words ?? [];
  if (!block || !operand || extra || !/^(?:=|\^~|~\*?|@|)$/.test(modifier))
    throw new Unreadable(directive, "A location takes one path, with =, ^~, ~ or ~* before it, and a block.");
  const selector = nested(selectors, selectorOf(directive, modifier, operand));
  return { ...blockOf(block, parent), modifier, operand, selector };
}

function selectorOf(place: Directive, modifier: string, operand: string): Selector {
  const nowhere = (reason: string): Selector => ({ patterns: reason, examples: [] });
  const placeholder = PLACEHOLDER.exec(operand)?.[0];
  if (placeholder)
    return nowhere(`Its location has the placeholder ${quote(placeholder)}, so this file is a template.`);
  if (modifier === "@")
    return nowhere(`It is in the named location @${operand}, which has no path of its own.`);
  if (modifier.startsWith("~")) return regexSelector(place, operand, { ignoresCase: modifier === "~*" });
  if (!operand.startsWith("/"))
    return nowhere(`${quote(operand)} matches no path, since it does not start with "/".`);
  return modifier === "=" ? exactSelector(operand) : prefixSelector(operand);
}

function readHeader(directive: Directive): Pick<HeaderLine, "value" | "fault"> | undefined {
  const { name, args } = directive;
  let value: string;
  if (name === "add_header" && isRobotsHeader(args[0])) {
    if (args.length < 2 || args.length > 3 || (args[2] ?? "always") !== "always")
      throw new Unreadable(
        directive,
        'add_header takes a name and one value, and ends in ";". Put quotation marks around a value that has spaces.',
      );
    value = args[1] ?? "";
  } else {
    const header = args.find((arg) => /^x-robots-tag\s*(?::|$)/i.test(arg));
    if (header === undefined) return undefined;
    if (!/^more_(?:set|clear)_headers$/.test(name))
      return {
        value: "",
        fault: `Only "add_header X-Robots-Tag" and more_set_headers are read, and this is ${quote(`${name} ${header}`)}.`,
      };
    value = name === "more_set_headers" ? header.replace(/^[^:]*:?/, "").trim() : "";
    if (args.includes("-s") || args.includes("-t"))
      return { value, fault: "It depends on the response's status or type." };
  }
  const isVariable = value.includes("$") && !PLACEHOLDER.test(value);
  return { value, fault: isVariable ? `Its value, ${quote(value)}, depends on a variable.` : undefined };
}

function writtenNames({ block }: Pick<Directive, "block">): string[] {
  return named(block, "server_name").flatMap(({ args }) => args.filter((name) => !NO_NAME.test(name)));
}

function namesOf(server: Pick<Directive, "block">): string[] {
  return [...new Set(writtenNames(server).flatMap(hostsIn))];
}

function hostsIn(name: string): string[] {
  if (PLACEHOLDER.test(name)) return [];
  const readings = (name.startsWith(".") ? [name.slice(1), `*${name}`] : [name]).map(readHost);
  return readings.filter((host) => typeof host === "string");
}

/**
 * A rule has one host, so a site with several names gets rules with none. A line for all of a site keeps its hosts
 * unless they are plainly the main ones: the files may be a staging host's, and would take the real site out of search.
 */
function ruleHosts({ names, selectors }: Scope, siteCount: number): readonly string[] | undefined {
  if (names.length < 2) return names.length === 0 ? undefined : names;
  const bare = new Set(names.map(withoutWww));
  const isOnlySite = siteCount <= 1;
  const isMain =
    patternsOfAll(selectors).toString() === "/"
      ? isOnlySite && [...bare].some((name) => name.split(".").length === 2)
      : isOnlySite || bare.size === 1;
  return isMain ? undefined : names;
}

function faultOfServer(server: Directive, siteCount: number): string | undefined {
  if (!servesPages(server)) return "Its server block only redirects or refuses, so no page gets it.";
  if (namesOf(server).length > 0) return undefined;
  const isForAnyHost = siteCount === 1 && writtenNames(server).every((name) => PLACEHOLDER.test(name));
  return isForAnyHost
    ? undefined
    : "Its server block names no host that a rule can name, and a rule with no host would reach other sites too.";
}

function remarksOn(directive: Directive): Skipped[] {
  const { name, args } = directive;
  if (name === "include" && !STOCK_FILES.test(args[0] ?? ""))
    return [skip(directive, `${quote(args.join(" "))} was not given, so whatever it holds is not imported.`)];
  if (name === "add_header_inherit")
    return [skip(directive, "It is not read, so the differences are those of nginx's usual inheritance.")];
  const unusable = writtenNames({ block: [directive] }).filter((each) => hostsIn(each).length === 0);
  return unusable.map((each) =>
    skip(
      directive,
      PLACEHOLDER.test(each)
        ? `${quote(each)} is a placeholder, so this file is a template. Which host is it for? Put that in its place, since a rule with no host is for every host.`
        : `A rule's host is one name or *.example.com, so none is made for ${quote(each)}.`,
    ),
  );
}

/** The block whose headers are sent. A path with an extension is taken to be a file, and any other to be none. */
function blockFor(server: Block, path: string, matches: Matches): Block {
  const choose = (target: string): Block =>
    server.locations.find(({ modifier, operand }) => modifier === "@" && `@${operand}` === target) ??
    chooseLocation(server, ({ selector }) => matches(selector, target)).chosen;
  const block = choose(path);
  if (block.directives.some(({ name }) => name === "return" || name.endsWith("_pass"))) return block;
  const tried = named(block.directives, "try_files")[0]?.args;
  if (path.endsWith("/") && (tried?.includes("$uri/") ?? true))
    return choose(path + (named(holderOf(block, "index")?.directives, "index")[0]?.args[0] ?? "index.html"));
  const fallback = tried?.at(-1)?.replace(/[?$].*/, "") ?? "";
  return /^[/@]/.test(fallback) && !/\.\w+$/.test(path) ? choose(fallback) : block;
}

/**
 * The location that nginx chooses. An exact one wins at once. Otherwise the longest prefix is noted and searched
 * inside, and then the first regular expression that matches wins, unless that prefix has `^~`.
 */
function chooseLocation(
  block: Block,
  isMatch: (location: Location) => boolean,
): { chosen: Block; isFinal: boolean } {
  const matching = block.locations.filter(isMatch);
  const having = (...modifiers: string[]): Location[] =>
    matching.filter(({ modifier }) => modifiers.includes(modifier));
  const [exact] = having("=");
  if (exact) return { chosen: exact, isFinal: true };
  const [prefix] = having("", "^~").sort((a, b) => b.operand.length - a.operand.length);
  const inPrefix = prefix ? chooseLocation(prefix, isMatch) : { chosen: block, isFinal: false };
  const [regex] = having("~", "~*");
  if (inPrefix.isFinal || prefix?.modifier === "^~" || !regex) return inPrefix;
  // Inside a regular expression's location, nginx looks only at other regular expressions.
  const { chosen } = chooseLocation(regex, (inner) => inner.modifier.startsWith("~") && isMatch(inner));
  return { chosen, isFinal: true };
}

/** One `add_header` of any name in a block cancels those around it. Of `more_set_headers`, the last holds. */
function sentBy(block: Block): HeaderLine[] {
  const added = holderOf(block, "add_header")?.lines.filter(({ name }) => name === "add_header") ?? [];
  return [...lastSetByMore(block), ...added];
}

function lastSetByMore(block: Block | undefined): HeaderLine[] {
  if (!block) return [];
  const last = block.lines.findLast(({ name, fault }) => name.startsWith("more_") && !fault);
  return last ? [last] : lastSetByMore(block.parent);
}

/** The block whose directives of a name hold in this one: itself or, only if it has none, the one around it. */
function holderOf(block: Block | undefined, name: string): Block | undefined {
  return !block || named(block.directives, name).length > 0 ? block : holderOf(block.parent, name);
}

function named(directives: readonly Directive[] | undefined, name: string): Directive[] {
  return directives?.filter((directive) => directive.name === name) ?? [];
}

function isRefused({ directives }: Block): boolean {
  const has = (name: string): boolean => named(directives, name).length > 0;
  const [returned] = named(directives, "return");
  if (returned) return Number(returned.args[0]) >= 400;
  return named(directives, "deny").some(({ args }) => args[0] === "all") && !has("allow") && !has("satisfy");
}

/** As opposed to one that only redirects or refuses. */
function servesPages({ block }: Directive): boolean {
  return named(block, "return").every(({ args: [status = ""] }) => status.startsWith("2"));
}

function hasTls({ block }: Directive): boolean {
  return named(block, "listen").some(({ args }) => args.includes("ssl"));
}
