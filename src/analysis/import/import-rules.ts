import { firstOfEach, grouped } from "../../core/collections.ts";
import { validatePolicy } from "../../core/policy/input/validate.ts";
import { LIMITS, type Rule, withoutNote } from "../../core/policy/policy.ts";
import { figure, quote } from "../../core/words.ts";
import { readApache } from "./apache.ts";
import { type Difference, differencesIn, sample, withNeededExceptions } from "./differences.ts";
import { readHeadersFiles } from "./headers-file.ts";
import { readNginx } from "./nginx.ts";
import { translate } from "./rules.ts";
import { type ConfigText, PLACEHOLDER, type Server, type Skipped, skip, Unreadable } from "./server.ts";

export type ConfigFile = Omit<ConfigText, "text"> & Readonly<{ bytes: Uint8Array }>;

export type Imported = Readonly<{
  rules: readonly Rule[];
  skipped: readonly Skipped[];
  differences: readonly Difference[];
  error?: undefined;
}>;

export const MAX_CONFIGURATION_BYTES = 512 * 1024;

type Format = Readonly<{
  read: (files: readonly ConfigText[]) => Server;
  /** A line that only this format has. */
  line: RegExp;
  fileName: RegExp;
}>;

const FORMATS: readonly Format[] = [
  {
    read: readApache,
    line: /^(?:Header\s+\w+\s|<(?:Files|If|Directory|Location|VirtualHost)|Rewrite(?:Engine|Rule)\s)/i,
    fileName: /htaccess[^/\\]*$/i,
  },
  {
    read: readNginx,
    line: /\b(?:add_header|more_set_headers)\s|^(?:location\s|(?:server|http|types)\s*\{)|^[a-z_]+\s[^:#]*;$/,
    fileName: /nginx[^/\\]*$|\.conf$/i,
  },
  { read: readHeadersFiles, line: /^(?:! ?x-robots-tag|x-robots-tag\s*:)/i, fileName: /_headers[^/\\]*$/i },
];

/** Whether a file is a server's configuration, as opposed to a policy. */
export function isConfiguration(text: string, name: string): boolean {
  return !/^\s*[{[]/.test(text) && formatOf({ name, text }) !== undefined;
}

/**
 * Translates the `X-Robots-Tag` lines of nginx configuration, `.htaccess` or `_headers` files into rules.
 * If the files are for several servers, the site gets the headers of them all.
 *
 * @example
 * const bytes = new TextEncoder().encode("location /private/ { add_header X-Robots-Tag noindex; }");
 * importRules([{ name: "site.conf", bytes }]).rules;
 * // [{ note: "Imported from site.conf, line 1.", path: "/private/", directives: ["noindex"] }]
 */
export function importRules(given: readonly ConfigFile[]): Imported | Readonly<{ error: Skipped }> {
  let files: ConfigText[] = [];
  try {
    files = given.map(textOf);
    const byFormat = grouped(files, (file) => formatOf(file) ?? refuse(file.name, NO_CONFIGURATION));
    return importFrom([...byFormat].map(([format, own]) => format.read(own)));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const text = files.find(({ name }) => name === error.place.file)?.text ?? "";
    const placeholder = PLACEHOLDER.exec(text)?.[0];
    const advice = placeholder
      ? ` This file is a template, with ${quote(placeholder)}. Import what is made from it.`
      : "";
    return { error: skip(error.place, error.message + advice) };
  }
}

const NO_CONFIGURATION = "This is not nginx configuration, an .htaccess or a _headers file.";
const UNTRIED = "Its pattern is too intricate to try, so a difference that it makes is not listed.";
const INCOMPLETE =
  "It is imported, but the patterns are too many or too slow to try them all, so some differences may not be listed.";

function importFrom(servers: readonly Server[]): Imported {
  const lines = servers.flatMap((server) => server.lines);
  const skipped = servers.flatMap((server) => server.skipped);
  const [first] = lines;
  if (!first) return { rules: [], skipped: inOrder(skipped), differences: [] };
  if (lines.length > LIMITS.rules)
    throw new Unreadable(
      first,
      `There are more header lines than the ${figure(LIMITS.rules)} rules that a policy holds.`,
    );

  const { samples, isComplete } = sample(servers);
  const translations = withNeededExceptions(lines.map(translate), samples);
  for (const { line, reason } of translations) if (reason) skipped.push(skip(line, reason));
  const made = translations.flatMap(({ line, rules }) => rules.map((rule) => ({ rule, line })));
  // Blocks for ports 80 and 443 often say the same.
  const distinct = firstOfEach(made, ({ rule }) => withoutNote(rule));
  const rules = distinct.map(({ rule }) => rule);
  const { issues } = validatePolicy({ version: 1, rules });
  if (issues) throw new Unreadable(first, `The rules would not be a valid policy: ${issues[0]?.message}`);

  if (rules.length > 0) {
    const marking = new Set(lines.flatMap(({ selectors }) => selectors));
    for (const selector of servers.flatMap(({ selectors }) => selectors))
      if (selector.untriedAt && !marking.has(selector)) skipped.push(skip(selector.untriedAt, UNTRIED));
    if (!isComplete) skipped.push(skip(first, INCOMPLETE));
  }
  const imported = new Set(made.map(({ line }) => line));
  return { rules, skipped: inOrder(skipped), differences: differencesIn(samples, distinct, imported) };
}

/** By file and line. A file that is included twice would otherwise be listed twice. */
function inOrder(skipped: readonly Skipped[]): Skipped[] {
  const distinct = new Map(skipped.map((each) => [JSON.stringify(each), each]));
  return [...distinct.values()].sort((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
  );
}

function textOf({ name, bytes, folder }: ConfigFile): ConfigText {
  if (bytes.length > MAX_CONFIGURATION_BYTES)
    refuse(name, `The file is larger than the limit of ${figure(MAX_CONFIGURATION_BYTES / 1024)} KB.`);
  if (bytes.length === 0) refuse(name, "The file is empty.");
  const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
  const garbled = lines.findIndex((line) => /^[^#]*[\0\uFFFD]/.test(line));
  if (garbled >= 0) refuse(name, "This is not UTF-8 text. Save the file as UTF-8.", garbled + 1);
  return { name, folder, text: lines.join("\n") };
}

function refuse(file: string, reason: string, line = 1): never {
  throw new Unreadable({ file, line }, reason);
}

function formatOf({ name, text }: ConfigText): Format | undefined {
  const lines = text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => !line.startsWith("#"));
  const byLines = FORMATS.find((format) => lines.some((line) => format.line.test(line)));
  return byLines ?? FORMATS.find(({ fileName }) => fileName.test(name));
}
