import type { ReadRegex } from "./regex.ts";

// What the three formats have in common once they are read. Each server's own precedence is in its `answer`.

export type ConfigFile = Readonly<{
  name: string;
  bytes: Uint8Array;
  /** For an `.htaccess`, the URL path of its folder, such as `/docs/`. The default is `/`. */
  folder?: string;
}>;

/** A file's text, with plain line feeds. */
export type ConfigText = Omit<ConfigFile, "bytes"> & { readonly text: string };

export type Place = Readonly<{
  file: string;
  /** From 1. */
  line: number;
}>;

/** A line of configuration that is not imported, or not whole. */
export interface Skipped extends Place {
  readonly reason: string;
}

/** A line of configuration that sends `X-Robots-Tag`. */
export interface HeaderLine extends Place {
  readonly value: string;
  /** Its value is added after a comma to the header so far, and is no header of its own. */
  readonly isJoined?: boolean;
}

/** What a `location`, a `<Files>` section or a path in `_headers` matches: decoded paths, without the query. */
export interface Selector extends ReadRegex {
  /** As it is written. */
  readonly text: string;
  /** For an expression such as `^/robots.txt$`, the part of it in which each `.` is a dot. */
  readonly withDots?: Selector;
}

export type Matches = (selector: Selector, path: string) => boolean;

/** What a server sends for one path. */
export type Answer = Readonly<{
  sent: readonly HeaderLine[];
  /** What it sends instead under conditions that the configuration does not settle. */
  alternatives: readonly Alternative[];
  /** The files that it tries if the path is a folder's. */
  indexFiles?: readonly string[];
}>;

export type Alternative = Readonly<{
  /** `unknown` is whatever some other path of the site gets. */
  sent: readonly HeaderLine[] | "unknown";
  /** Why the lines that differ cannot be imported. */
  reason: string;
}>;

/** How a server treats one host. */
export type Site = Readonly<{
  /** Paths that match the same selectors get the same answer. */
  selectors: readonly Selector[];
  /** Every name that an answer's `indexFiles` may hold. */
  indexFiles: readonly string[];
  /** Absent where the server only sends an error, which no crawler indexes. */
  answer: (path: string, matches: Matches) => Answer | undefined;
}>;

export type Configuration = Readonly<{
  /** By host as a rule names it. `undefined` is every host that no other entry covers. */
  sites: ReadonlyMap<string | undefined, Site>;
  lines: readonly HeaderLine[];
  skipped: readonly Skipped[];
}>;

/** A file that the server would not start with, or that is no configuration. Nothing is imported then. */
export class Unreadable extends Error {
  readonly place: Place;

  constructor({ file, line }: Place, message: string) {
    super(message);
    this.place = { file, line };
  }
}

export function isRobotsHeader(name: string | undefined): boolean {
  return name?.toLowerCase() === "x-robots-tag";
}

/** A place inside a sentence. */
export function nameOfPlace({ file, line }: Place): string {
  return `line ${line} of ${file}`;
}

export function skip({ file, line }: Place, reason: string): Skipped {
  return { file, line, reason };
}
