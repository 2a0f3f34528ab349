import { isAbsolute, relative, sep } from "node:path";
import type { ParseArgsOptionsConfig } from "node:util";
import { isObject } from "../core/collections.ts";
import { messageOf } from "../core/platform.ts";
import { readHost } from "../core/policy/input/values.ts";

export type Command = Readonly<{
  /** What follows the command's name in its usage line. */
  usage: string;
  summary: string;
  /** The rest of its help. */
  help: string;
  options: ParseArgsOptionsConfig;
  /** How many arguments it takes besides its flags. */
  operands: Readonly<{ least: number; most: number }>;
  run: (operands: string[], flags: Flags) => Promise<Outcome>;
}>;

export type Flags = Readonly<Record<string, unknown>>;

/** What a command found, for `--json` and for people. */
export type Outcome = Readonly<{
  json: object;
  lines: readonly string[];
  hasFailed?: boolean;
}>;

export const EXIT = { ok: 0, failed: 1, usage: 2 } as const;

/** Something that the user can put right. It is shown as a message, with no stack. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number = EXIT.failed) {
    super(message);
    this.exitCode = exitCode;
  }
}

export function textFlag(flags: Flags, name: string): string | undefined {
  const value = flags[name];
  return typeof value === "string" ? value : undefined;
}

/** `--host` as rules spell it, or empty. */
export function hostFlag(flags: Flags): string {
  const typed = textFlag(flags, "host");
  const host = typed === undefined ? "" : readHost(typed);
  if (typeof host !== "string") throw new Failure(`--host: ${host.message}`, EXIT.usage);
  return host;
}

/** Node's `ENOENT: no such file or directory, open 'x'` as `x: no such file or directory`. */
export function fileFailure(file: string, error: unknown): Failure {
  const message = codeOf(error) === "EISDIR" ? "this is a folder, not a file" : messageOf(error);
  return new Failure(`${file}: ${message.replace(/^E[A-Z]+: ([^,]*),.*/s, "$1")}`);
}

/** Node's code for an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return isObject(error) && typeof error.code === "string" ? error.code : undefined;
}

/** Node says only "fetch failed", and keeps the reason in the error's cause. */
export function whyFetchFailed(error: unknown): string {
  const cause = (error instanceof Error && error.cause) || error;
  return messageOf(cause) || (codeOf(cause) ?? "");
}

/** Whether a path is a folder, or anything under it. */
export function isInside(path: string, folder: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}
