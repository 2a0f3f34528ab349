#!/usr/bin/env node
import { parseArgs } from "node:util";
import { messageOf, VERSION } from "../core/platform.ts";
import { nearest } from "../core/policy/input/reading.ts";
import { audit } from "./audit/command.ts";
import { check } from "./check.ts";
import { type Command, Failure, type Outcome, toggle, WrongUsage } from "./command.ts";
import { importCommand } from "./import.ts";
import { init } from "./init.ts";
import { pull } from "./pull.ts";
import { push } from "./push.ts";
import { replay } from "./replay/command.ts";
import { setup } from "./setup.ts";
import { status } from "./status.ts";
import { clearProgress, print } from "./terminal.ts";

const COMMANDS = new Map<string, Command>(
  Object.entries({ init, setup, status, check, import: importCommand, pull, push, replay, audit }),
);

const OVERVIEW = [
  "Usage: crawlgate COMMAND [--json] [--help]",
  "",
  ...[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(8)}${summary}`),
  "",
  "Exit codes: 0 done, 1 failed or found a problem, 2 wrong usage.",
];
const FLAG_WIDTH = 20;

async function run([name = "", ...rest]: string[]): Promise<Outcome> {
  if (name === "--version" || name === "-v") return { json: { version: VERSION }, lines: [VERSION] };
  if (name === "help" && rest[0]) return run([rest[0], "--help"]);
  if (["--help", "-h", "help"].includes(name)) return helpOf(OVERVIEW);
  const command = COMMANDS.get(name);
  if (!command) {
    const meant = nearest(name, COMMANDS.keys());
    const slip = name
      ? `There is no command "${name}".${meant ? ` Did you mean "${meant}"?` : ""}`
      : "Name a command.";
    throw new WrongUsage(`${slip} See crawlgate --help.`);
  }

  const usage = `Usage: crawlgate ${name} ${command.usage}`;
  const { values, positionals } = parse(rest, command, usage);
  if (values.help)
    return helpOf([usage, "", command.summary, ...command.help.split("\n"), "", ...flagLines(command)]);
  if (positionals.length < command.operands.least || positionals.length > command.operands.most)
    throw new WrongUsage(usage);
  return command.run(positionals, { ...values, json: wantsJson });
}

function helpOf(lines: string[]): Outcome {
  return { json: { help: lines }, lines };
}

function flagLines({ options }: Command): string[] {
  const all: typeof options = { ...options, json: toggle("print the result as JSON") };
  return Object.entries(all).flatMap(([name, { takes = "", help }]) => {
    const flag = `  --${name} ${takes}`;
    return flag.length < FLAG_WIDTH ? flag.padEnd(FLAG_WIDTH) + help : [flag, " ".repeat(FLAG_WIDTH) + help];
  });
}

function parse(args: string[], { options }: Command, usage: string): ReturnType<typeof parseArgs> {
  try {
    return parseArgs({
      args,
      allowPositionals: true,
      options: { ...options, help: { type: "boolean", short: "h" } },
    });
  } catch (error) {
    throw new WrongUsage(`${messageOf(error).split(/\.\s/, 1)[0]}. ${usage}`);
  }
}

// `crawlgate … | head` closes the pipe early, which is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const wantsJson = process.argv.includes("--json");
const printJson = (value: object): void => print(process.stdout, JSON.stringify(value, null, 2).split("\n"));
try {
  const args = process.argv.slice(2).filter((word) => word !== "--json");
  const { json, lines, hasFailed } = await run(args).finally(clearProgress);
  if (wantsJson && json) printJson(json);
  else print(process.stdout, lines);
  process.exitCode = hasFailed ? 1 : 0;
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  if (wantsJson) printJson({ error: error.message });
  print(process.stderr, [`crawlgate: ${error.message}`]);
  process.exitCode = error.exitCode;
}
