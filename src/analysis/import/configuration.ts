import { hostCovers } from "../../core/policy/compile.ts";
import { figure } from "../../core/words.ts";
import { readApache } from "./servers/apache.ts";
import { readHeadersFiles } from "./servers/headers-file.ts";
import { readNginx } from "./servers/nginx.ts";
import { type ConfigFile, type ConfigText, type Configuration, type Site, Unreadable } from "./site.ts";

export const LARGEST_CONFIGURATION = 512 * 1024;

type Format = Readonly<{
  read: (files: readonly ConfigText[]) => Configuration;
  /** A line that only this format has. */
  line: RegExp;
  fileName: RegExp;
}>;

const FORMATS: readonly Format[] = [
  {
    read: readApache,
    line: /^(?:Header\s+\w+\s|<(?:Files|IfModule|Directory|Location|VirtualHost)|Rewrite(?:Engine|Rule)\s)/i,
    fileName: /htaccess[^/\\]*$/i,
  },
  {
    read: readNginx,
    line: /\badd_header\s|^(?:location\s|(?:server|http)\s*\{)|^[a-z_]+\s[^:#]*;$/,
    fileName: /nginx[^/\\]*$|\.conf$/i,
  },
  { read: readHeadersFiles, line: /^(?:! ?x-robots-tag|x-robots-tag\s*:)/i, fileName: /_headers[^/\\]*$/i },
];

/** Whether a file is a server's configuration, as opposed to a policy. */
export function isConfiguration(text: string, name: string): boolean {
  if (/^\s*[{[]/.test(text)) return false;
  return formatByLines(text) !== undefined || FORMATS.some(({ fileName }) => fileName.test(name));
}

/** Reads the files as one site's. If they are for several servers, it gets the headers of them all. */
export function readConfiguration(given: readonly ConfigFile[]): Configuration {
  const files = given.map(textOf);
  const formats = files.map(formatOf);
  const parts = FORMATS.filter((format) => formats.includes(format)).map((format) =>
    format.read(files.filter((_, index) => formats[index] === format)),
  );
  const hosts = [...new Map(parts.flatMap(({ sites }) => [...sites]))].sort(broadestFirst);
  const siteAt = ({ sites }: Configuration, host: string | undefined): Site[] => {
    const covering = [...sites].filter(([name]) => hostCovers(name, host));
    return covering
      .sort(broadestFirst)
      .slice(-1)
      .map(([, site]) => site);
  };
  return {
    sites: new Map(hosts.map(([host]) => [host, together(parts.flatMap((part) => siteAt(part, host)))])),
    lines: parts.flatMap(({ lines }) => lines),
    skipped: parts.flatMap(({ skipped }) => skipped),
  };
}

function textOf({ name, bytes, folder }: ConfigFile): ConfigText {
  if (bytes.length > LARGEST_CONFIGURATION)
    throw new Unreadable(
      { file: name, line: 1 },
      `The file is larger than the limit of ${figure(LARGEST_CONFIGURATION / 1024)} KB.`,
    );
  if (bytes.length === 0) throw new Unreadable({ file: name, line: 1 }, "The file is empty.");
  const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
  const garbled = lines.findIndex((line) => /^[^#]*[\0\uFFFD]/.test(line));
  if (garbled >= 0)
    throw new Unreadable(
      { file: name, line: garbled + 1 },
      "This is not UTF-8 text. Save the file as UTF-8.",
    );
  return { name, folder, text: lines.join("\n") };
}

function formatOf({ name, text }: ConfigText): Format {
  const format = formatByLines(text) ?? FORMATS.find(({ fileName }) => fileName.test(name));
  if (format) return format;
  throw new Unreadable(
    { file: name, line: 1 },
    "This is not nginx configuration, an .htaccess or a _headers file.",
  );
}

function formatByLines(text: string): Format | undefined {
  const lines = text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => !line.startsWith("#"));
  return FORMATS.find((format) => lines.some((line) => format.line.test(line)));
}

/** No host, then wildcards from the shortest, then names. */
function broadestFirst([a]: [string | undefined, Site], [b]: [string | undefined, Site]): number {
  const rankOf = (host = ""): number => (host === "" || host.startsWith("*") ? host.length : 1000);
  return rankOf(a) - rankOf(b);
}

function together(sites: readonly Site[]): Site {
  const [only] = sites;
  if (only && sites.length === 1) return only;
  return {
    selectors: sites.flatMap(({ selectors }) => selectors),
    indexFiles: sites.flatMap(({ indexFiles }) => indexFiles),
    answer(path, matches) {
      const answers = sites.flatMap((site) => site.answer(path, matches) ?? []);
      const alternatives = answers.flatMap((own) => {
        const others = answers.flatMap((each) => (each === own ? [] : each.sent));
        return own.alternatives.map(({ sent, reason }) => ({
          sent: sent === "unknown" ? sent : [...others, ...sent],
          reason,
        }));
      });
      return {
        sent: answers.flatMap(({ sent }) => sent),
        alternatives,
        indexFiles: answers.flatMap(({ indexFiles = [] }) => indexFiles),
      };
    },
  };
}
