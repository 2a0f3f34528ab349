import type { ParseArgsOptionsConfig } from "node:util";
import { messageOf } from "../core/platform.ts";
import { readHost } from "../core/policy/input/values.ts";

export interface Command {
  /** What follows the command's name in its usage line. */
  readonly usage: string;
  readonly summary: string;
  /** The rest of its help. */
  readonly help: string;
  readonly options: ParseArgsOptionsConfig;
  /** How many arguments it takes besides its flags. */
  readonly operands: { readonly least: number; readonly most: number };
  readonly run: (operands: string[], flags: Flags) => Promise<Outcome>;
}

export type Flags = Readonly<Record<string, unknown>>;

/** What a command found, for `--json` and for people. */
export interface Outcome {
  readonly json: object;
  readonly lines: readonly string[];
  readonly hasFailed?: boolean;
}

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
  const message = Object(error).code === "EISDIR" ? "this is a folder, not a file" : messageOf(error);
  return new Failure(`${file}: ${message.replace(/^E[A-Z]+: ([^,]*),.*/s, "$1")}`);
}
