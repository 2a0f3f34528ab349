import { remember } from "../../../core/collections.ts";
import { quote } from "../../../core/words.ts";
import { readRegex } from "../regex.ts";
import {
  type Alternative,
  type Answer,
  type HeaderLine,
  type Matches,
  nameOfPlace,
  type Selector,
  type Site,
} from "../site.ts";
import { type Block, chooseLocation, inherited, locationsIn, named } from "./nginx-location.ts";
import { type Directive, descendants } from "./nginx-syntax.ts";
import { pathOfRewrite } from "./rewrite-target.ts";

/** Files that come with nginx, its distributions' packages or Certbot, and have no `add_header` or `location`. */
const STOCK_FILES =
  /(?:^|\/)(?:mime\.types|(?:fastcgi|proxy|scgi|uwsgi)_params|(?:fastcgi|fastcgi-php|snakeoil|options-ssl-nginx)\.conf)$|\/modules(?:-enabled)?\//;

export function isUnreadInclude({ name, args: [path = ""] }: Directive): boolean {
  return name === "include" && !STOCK_FILES.test(path);
}

/** One `server` block. */
export class NginxSite implements Site {
  readonly selectors: readonly Selector[];
  readonly indexFiles: readonly string[];
  readonly #server: Block;
  readonly #lines: ReadonlyMap<Directive, HeaderLine>;
  readonly #rewrites = new Map<Directive, Selector>();

  constructor(server: Block, lines: ReadonlyMap<Directive, HeaderLine>) {
    this.#server = server;
    this.#lines = lines;
    const locations = locationsIn(server);
    const rewrites = descendants(server.directives).filter(isInternalRewrite);
    this.selectors = [
      ...locations.map(({ selector }) => selector),
      ...rewrites.map((each) => this.#selectorOf(each)),
    ];
    this.indexFiles = [server, ...locations].flatMap(indexFilesOf);
  }

  answer(path: string, matches: Matches): Answer | undefined {
    const block = this.#blockFor(path, matches);
    if (isRefused(block)) return undefined;
    const alternatives = [...this.#conditions(block), ...this.#redirects(block, path, matches)];
    return { sent: this.#sentBy(block), alternatives, indexFiles: indexFilesOf(block) };
  }

  #blockFor(path: string, matches: Matches): Block {
    // A server's own `return` answers before any location is looked for.
    if (named(this.#server.directives, "return").length > 0) return this.#server;
    return chooseLocation(this.#server, ({ selector }) => matches(selector, path)).chosen;
  }

  /** One `add_header` of any name in a block cancels all those of the blocks around it. */
  #sentBy(block: Block): HeaderLine[] {
    return inherited(block, "add_header").flatMap((directive) => this.#lines.get(directive) ?? []);
  }

  *#conditions(block: Block): Generator<Alternative> {
    for (const condition of named(block.directives, "if")) {
      yield {
        sent: this.#sentBy({ directives: condition.block ?? [], parent: block, locations: [] }),
        reason: `Whether it is sent depends on the "if" on ${nameOfPlace(condition)}.`,
      };
    }
    for (let around: Block | undefined = block; around?.parent; around = around.parent) {
      for (const include of around.directives.filter(isUnreadInclude)) {
        const reason = `${quote(include.args.join(" "))}, included on ${nameOfPlace(include)}, could change where it is sent. Import that file along with this one, or remove the include if it has no add_header or location.`;
        // A file that this very block includes can only add headers beside those that the block has.
        const isSafe =
          around === block && around !== this.#server && named(block.directives, "add_header").length > 0;
        if (!isSafe) yield { sent: [], reason };
      }
    }
  }

  /** After an internal redirect, only the headers of the last location are sent. */
  *#redirects(block: Block, path: string, matches: Matches, seen = new Set([block])): Generator<Alternative> {
    for (const [directive, target] of this.#targets(block, path, matches)) {
      const reason = `The ${directive.name} on ${nameOfPlace(directive)} can hand a request to another location, and nginx sends the headers of that one. So the URL alone does not decide where this is sent.`;
      const nextPath = pathOfRewrite(target);
      const next = target.startsWith("@")
        ? this.#server.locations.find(({ modifier, operand }) => modifier + operand === target)
        : nextPath && this.#blockFor(nextPath, matches);
      if (!next) yield { sent: "unknown", reason };
      else if (!seen.has(next) && !isRefused(next, { isInternal: true })) {
        yield { sent: this.#sentBy(next), reason };
        yield* this.#conditions(next);
        yield* this.#redirects(next, nextPath ?? path, matches, seen.add(next));
      }
    }
  }

  *#targets(block: Block, path: string, matches: Matches): Generator<[Directive, string]> {
    for (const each of new Set([this.#server, block])) {
      const conditional = named(each.directives, "if").flatMap((condition) => condition.block ?? []);
      for (const rewrite of [...each.directives, ...conditional].filter(isInternalRewrite)) {
        const staysHere = each !== this.#server && rewrite.args[2] === "break";
        if (!staysHere && matches(this.#selectorOf(rewrite), path)) yield [rewrite, rewrite.args[1] ?? ""];
      }
    }
    const changesStatus = ({ args }: Directive): boolean => args.some((arg) => /^=(?:2\d\d)?$/.test(arg));
    for (const directive of [
      ...named(block.directives, "try_files"),
      ...inherited(block, "error_page").filter(changesStatus),
    ]) {
      const target = directive.args.at(-1) ?? "";
      if (!target.startsWith("=")) yield [directive, target];
    }
  }

  #selectorOf(rewrite: Directive): Selector {
    const [regex = ""] = rewrite.args;
    return remember(this.#rewrites, rewrite, () => ({ text: `rewrite ${regex}`, ...readRegex(regex) }));
  }
}

function isInternalRewrite({ name, args: [, target = "", flag] }: Directive): boolean {
  return (
    name === "rewrite" && flag !== "redirect" && flag !== "permanent" && !/^(?:https?:|\$scheme)/.test(target)
  );
}

function isRefused(block: Block, { isInternal = false } = {}): boolean {
  const has = (name: string): boolean => named(block.directives, name).length > 0;
  const [returned] = named(block.directives, "return");
  if (returned) return Number(returned.args[0]) >= 400;
  const deniesAll = named(block.directives, "deny").some(({ args }) => args[0] === "all");
  return (has("internal") && !isInternal) || (deniesAll && !has("allow") && !has("satisfy"));
}

/** A location that serves files answers a folder's URL by an internal redirect to the folder's index file. */
function indexFilesOf(block: Block): string[] {
  const answersItself = ({ name, args }: Directive): boolean =>
    name === "return" || name.endsWith("_pass") || (name === "try_files" && !args.includes("$uri/"));
  if (block.directives.some(answersItself)) return [];
  const names = inherited(block, "index").flatMap(({ args }) => args);
  return names.length > 0 ? names : ["index.html"];
}
