import { isAbsolute, relative, sep } from "node:path";
import type { ParseArgsOptionDescriptor, parseArgs } from "node:util";
import { isObject } from "../core/collections.ts";
import { messageOf } from "../core/platform.ts";
import { readHost } from "../core/policy/input/values.ts";

/** A flag as `parseArgs` takes it, with its line of help, which calls its value by the word in `takes`. */
type Option = ParseArgsOptionDescriptor & Readonly<{ takes?: string; help: string }>;
type Options = Readonly<Record<string, Option>>;

export const valued = (takes: string, help: string) => ({ type: "string", takes, help }) as const;
export const toggle = (help: string) => ({ type: "boolean", help }) as const;

/** What was typed for each of the options. */
export type Flags<Of extends Options> = ReturnType<typeof parseArgs<{ options: Of }>>["values"];

export type Command<Of extends Options = Options, Given = object> = Readonly<{
  /** What follows the command's name in its usage line. */
  usage: string;
  summary: string;
  /** What its help says before the flags. */
  help: string;
  options: Of;
  /** How many arguments it takes besides its flags. */
  operands: Readonly<{ least: number; most: number }>;
  run(operands: string[], flags: Given & Readonly<{ json?: boolean }>): Promise<Outcome>;
}>;

/** Gives `run` the types of the command's own flags. */
export function defineCommand<const Of extends Options>(command: Command<Of, Flags<Of>>): Command {
  return command;
}

/** What a command found, for `--json` and for people. */
export type Outcome = Readonly<{
  /** Absent if the command has printed its JSON itself. */
  json?: object;
  lines: readonly string[];
  hasFailed?: boolean;
}>;

/** Something that the user can put right. It is shown as a message, with no stack. */
export class Failure extends Error {
  readonly exitCode: number = 1;
}

export class WrongUsage extends Failure {
  override readonly exitCode = 2;
}

/** `--host` as rules spell it, or empty. */
export function hostFlag(typed: string | undefined): string {
  const host = typed === undefined ? "" : readHost(typed);
  if (typeof host !== "string") throw new WrongUsage(`--host: ${host.message}`);
  return host;
}

/** Node's `ENOENT: no such file or directory, open 'x'` as `x: no such file or directory`. */
export function fileFailure(file: string, error: unknown): Failure {
  const message = codeOf(error) === "EISDIR" ? "this is a folder, not a file" : messageOf(error);
  return new Failure(`${file}: ${message.replace(/^E[A-Z]+: ([^,]*),.*/s, "$1")}`);
}

/** Settles as work on a file does, with an error that names the file. */
export function onFile<T>(file: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(fileFailure(file, error)));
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
