import { hostCovers } from "../../core/policy/compile.ts";
import type { Selector } from "./selector.ts";

// What nginx configuration, `.htaccess` and `_headers` have in common once they are read.

export type ConfigText = Readonly<{
  name: string;
  /** With plain line feeds. */
  text: string;
  /** For an `.htaccess`, the URL path of its folder, such as `/docs/`. The default is `/`. */
  folder?: string;
}>;

export type Place = Readonly<{
  file: string;
  /** From 1. */
  line: number;
}>;

/** A line of configuration that is not imported, or not whole. */
export type Skipped = Place & Readonly<{ reason: string }>;

/** A line that sends `X-Robots-Tag`, or removes it. */
export type HeaderLine = Place &
  Readonly<{
    /** Empty if it removes the header. */
    value: string;
    /** Its value goes after a comma on the header so far, and is no header of its own. */
    isJoined?: boolean;
    /** The locations or sections around it, from the outermost. */
    selectors: readonly Selector[];
    /** It becomes a rule for each of these. Absent for any host. */
    hosts?: readonly string[];
    /** Why no rule can stand for it, wherever it is sent. */
    fault?: string;
  }>;

export type Matches = (selector: Selector, path: string) => boolean;

export type Server = Readonly<{
  lines: readonly HeaderLine[];
  /** What else the owner should know, such as an include that was not given. */
  skipped: readonly Skipped[];
  /** Those without a header line too, since they can take a URL away from one. */
  selectors: readonly Selector[];
  /** One name for each site that the files tell apart. `undefined` is any other host. */
  hosts: readonly (string | undefined)[];
  /** The lines that decide the header of a decoded path. Absent where the server only sends an error. */
  answer: (host: string, path: string, matches: Matches) => HeaderLine[] | undefined;
}>;

/**
 * A server on which each line applies wherever its own selectors and host match, and `sentBy` says what is left of
 * those that do. A folder is answered as its `indexFile`.
 */
export function serverOf<Line extends HeaderLine>(
  lines: readonly Line[],
  sentBy: (applying: Line[]) => HeaderLine[],
  indexFile = "",
): Server {
  return {
    lines,
    skipped: [],
    selectors: [...new Set(lines.flatMap(({ selectors }) => selectors))],
    hosts: [undefined, ...lines.flatMap(({ hosts = [] }) => hosts)],
    answer(host, path, matches) {
      const file = path.endsWith("/") ? path + indexFile : path;
      const applies = ({ fault, selectors, hosts }: Line): boolean =>
        !fault && selectors.every((each) => matches(each, file)) && hostCovers(hosts?.[0], host);
      return sentBy(lines.filter(applies));
    },
  };
}

/** A file that the server would not start with, or that is no configuration. Nothing is imported then. */
export class Unreadable extends Error {
  readonly place: Place;

  constructor(place: Place, message: string) {
    super(message);
    this.place = place;
  }
}

/** What envsubst, Jinja, Go's templates or ERB would fill in. */
export const PLACEHOLDER =
  /\$\{[A-Z_][A-Z\d_]*\}|\{\{[^{}\n]{0,200}\}\}|\{%[^%\n]{0,200}%\}|<%[^%\n]{0,200}%>/;

export function isRobotsHeader(name: string | undefined): boolean {
  return name?.toLowerCase() === "x-robots-tag";
}

export function skip({ file, line }: Place, reason: string): Skipped {
  return { file, line, reason };
}
