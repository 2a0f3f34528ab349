import { quote } from "../../../core/words.ts";
import {
  type Alternative,
  type Answer,
  type ConfigText,
  type Configuration,
  type HeaderLine,
  type Matches,
  nameOfPlace,
  type Place,
  type Selector,
  type Site,
  type Skipped,
  skip,
} from "../site.ts";
import { applyActions, type HeaderAction, readHeaderAction } from "./apache-header.ts";
import { filesSelector, folderSelector, rewriteSelector } from "./apache-selector.ts";
import { type ApacheDirective, parseApache } from "./apache-syntax.ts";
import { pathOfRewrite } from "./rewrite-target.ts";

/** Where a directive stands. */
type Scope = Readonly<{
  folder: string;
  /** Its folder's, then those of the `<Files>` sections around it. */
  selectors: readonly Selector[];
  /** A section around it that may or may not apply. */
  condition?: ApacheDirective;
}>;

interface Rewrite extends Place {
  readonly selector: Selector;
  /** Absent if it could be any. */
  readonly path: string | undefined;
  /** It applies only where the URL names no file. */
  readonly sparesFiles: boolean;
}

/** `DirectoryIndex` is usually in the server's own configuration, and usually has these. */
const USUAL_INDEX_FILES = ["index.html", "index.php"];

/** Reads the `.htaccess` files of one site. */
export function readApache(files: readonly ConfigText[]): Configuration {
  const site = new ApacheSite(files);
  return { sites: new Map([[undefined, site]]), lines: site.lines, skipped: site.skipped };
}

class ApacheSite implements Site {
  readonly selectors: Selector[] = [];
  readonly indexFiles = [...USUAL_INDEX_FILES];
  readonly lines: HeaderLine[] = [];
  readonly skipped: Skipped[] = [];
  readonly #actions: (HeaderAction & Scope)[] = [];
  readonly #rewrites: Rewrite[] = [];
  readonly #indexes: (Scope & { names: readonly string[] })[] = [];

  constructor(files: readonly ConfigText[]) {
    for (const file of files.toSorted((a, b) => (a.folder ?? "/").length - (b.folder ?? "/").length)) {
      const { folder = "/" } = file;
      this.#read(parseApache(file), this.#inside({ folder, selectors: [] }, folderSelector(folder)));
    }
    // Apache applies every folder's own lines, from the root down, then the `<Files>` sections, and `<If>` last.
    const turnOf = ({ selectors, condition }: Scope): number =>
      /^(?:if|elseif|else)$/.test(condition?.name ?? "") ? Number.MAX_SAFE_INTEGER : selectors.length;
    this.#actions.sort((a, b) => turnOf(a) - turnOf(b));
  }

  answer(path: string, matches: Matches): Answer {
    const isHere = ({ selectors }: Scope): boolean => selectors.every((each) => matches(each, path));
    const actions = this.#actions.filter(isHere);
    const sent = this.#sentAt(path, matches);
    const alternatives: Alternative[] = actions
      .filter(({ doubt }) => doubt)
      .map((doubtful) => ({
        sent: applyActions(actions.filter((each) => !each.doubt || each === doubtful)),
        reason: `It can be changed by ${nameOfPlace(doubtful.line)}, which is not imported.`,
      }));
    for (const rewrite of this.#rewrites.filter(({ selector }) => matches(selector, path))) {
      const reason = `The rewrite on ${nameOfPlace(rewrite)} can answer a URL with another file, and Apache sends the headers of that one. So the URL alone does not decide where this is sent.`;
      if (rewrite.path === undefined) alternatives.push({ sent: "unknown", reason });
      // A front controller takes only the URLs that name no file, so every file keeps its headers.
      else
        alternatives.push({
          sent: [...(rewrite.sparesFiles ? sent : []), ...this.#sentAt(rewrite.path, matches)],
          reason,
        });
    }
    return { sent, alternatives, indexFiles: this.#indexes.findLast(isHere)?.names ?? USUAL_INDEX_FILES };
  }

  #sentAt(path: string, matches: Matches): HeaderLine[] {
    return applyActions(
      this.#actions.filter(
        ({ doubt, selectors }) => !doubt && selectors.every((each) => matches(each, path)),
      ),
    );
  }

  #read(directives: readonly ApacheDirective[], scope: Scope): void {
    let conditions: ApacheDirective[] = [];
    for (const directive of directives) {
      const { name, args, section } = directive;
      if (section) this.#read(section, this.#scopeOf(directive, scope));
      else if (name === "rewritecond") conditions.push(directive);
      else if (name === "rewriterule" || name === "fallbackresource") {
        this.#addRewrite(directive, conditions, scope);
        conditions = [];
      } else if (name === "directoryindex") {
        this.#indexes.push({ ...scope, names: args });
        this.indexFiles.push(...args);
      } else this.#addAction(directive, scope);
    }
  }

  #scopeOf(section: ApacheDirective, scope: Scope): Scope {
    if (section.name === "files" || section.name === "filesmatch")
      return this.#inside(scope, filesSelector(section));
    const isTaken =
      section.name === "ifmodule" && /^(?:mod_headers\.c|headers_module)$/.test(section.args[0] ?? "");
    return isTaken ? scope : { ...scope, condition: section };
  }

  #inside(scope: Scope, selector: Selector): Scope {
    this.selectors.push(selector);
    return { ...scope, selectors: [...scope.selectors, selector] };
  }

  #addAction(directive: ApacheDirective, scope: Scope): void {
    const action = readHeaderAction(directive);
    if (!action) {
      if (/x-robots-tag/i.test(directive.text))
        this.skipped.push(
          skip(
            directive,
            'It names X-Robots-Tag, but is not a line such as: Header set X-Robots-Tag "noindex"',
          ),
        );
      return;
    }
    const doubt =
      action.doubt ??
      (scope.condition &&
        `It is inside ${quote(scope.condition.text)}. Only <Files>, <FilesMatch> and <IfModule mod_headers.c> are read.`);
    this.#actions.push({ ...action, ...scope, doubt });
    if (doubt) this.skipped.push(skip(directive, doubt));
    else if (action.verb !== "unset") this.lines.push(action.line);
  }

  #addRewrite(directive: ApacheDirective, conditions: readonly ApacheDirective[], { folder }: Scope): void {
    const { file, line, name, args } = directive;
    const isFallback = name === "fallbackresource";
    const [target = "-", flags = ""] = isFallback ? args : args.slice(1);
    if (/^(?:-$|disabled$|https?:)/i.test(target) || /[[,](?:R|redirect|F|forbidden|G|gone)\b/i.test(flags))
      return;
    const selector = isFallback ? folderSelector(folder) : rewriteSelector(directive, folder);
    const path = pathOfRewrite(target.replace(/^%\{ENV:BASE\}\/?/, ""));
    const isForNoFile = ({ args: [subject = "", test, flag] }: ApacheDirective): boolean =>
      /^%\{(?:REQUEST|SCRIPT)_FILENAME\}$/i.test(subject) && test === "!-f" && !flag;
    this.selectors.push(selector);
    this.#rewrites.push({
      file,
      line,
      selector,
      path: path === undefined || path.startsWith("/") ? path : folder + path,
      sparesFiles: isFallback || conditions.some(isForNoFile),
    });
  }
}
