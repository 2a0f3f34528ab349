import { basename, dirname, relative, resolve, sep } from "node:path";
import { describeDifference } from "../analysis/import/differences.ts";
import { type ConfigFile, importRules, MAX_CONFIGURATION_BYTES } from "../analysis/import/import-rules.ts";
import { lint } from "../analysis/lint/lint.ts";
import { CompiledPolicy } from "../core/policy/compile.ts";
import type { Policy } from "../core/policy/policy.ts";
import { count } from "../core/words.ts";
import { defineCommand, Failure, isInside, toggle, valued, WrongUsage } from "./command.ts";
import { formatPolicy, place, readUpTo } from "./policy-file.ts";
import { print } from "./terminal.ts";

const EXCEPTION_NOTE = `note: A rule with the directive "all" can lift your own rules too. The dashboard's Import shows which.`;

export const importCommand = defineCommand({
  usage: "FILE… [--root DIR] [--strict]",
  summary: "Turn the X-Robots-Tag lines of nginx, .htaccess or _headers files into a policy.",
  help: `The policy goes to standard output. Each header line becomes a rule. Standard error lists the lines
that were skipped, and example URLs where the rules and the server differ.
Give the files that nginx includes too.`,
  options: {
    root: valued("DIR", "the site's root folder; by default the one that holds all the .htaccess files"),
    strict: toggle("fail if a line is skipped"),
  },
  operands: { least: 1, most: Number.POSITIVE_INFINITY },

  async run(operands, flags) {
    const names = operands.filter(
      (name, index) => operands.findIndex((each) => resolve(each) === resolve(name)) === index,
    );
    const htaccess = names.filter((name) => /htaccess/i.test(basename(name)));
    const root = flags.root ?? commonFolder(htaccess);
    const files: ConfigFile[] = [];
    for (const name of names) {
      const bytes = await readUpTo(name, MAX_CONFIGURATION_BYTES);
      files.push({ name, bytes, folder: htaccess.includes(name) ? urlPathOf(name, root) : undefined });
    }

    const result = importRules(files);
    if (result.error)
      throw new Failure(`${place(result.error.file, result.error.line)}: ${result.error.reason}`);
    const { rules, skipped, differences } = result;
    const policy: Policy = { version: 1, rules: [...rules] };
    const findings = lint(new CompiledPolicy(policy), []);
    const isRootAssumed = flags.root === undefined && relative(".", root) !== "";
    print(process.stderr, [
      ...skipped.map(({ file, line, reason }) => `${place(file, line)}: skipped: ${reason}`),
      ...differences.map((each) => `${place(each.file, each.line)}: differs: ${describeDifference(each)}`),
      ...findings.map(({ severity, message, code }) => `${severity}: ${message} [${code}]`),
      ...(rules.some(({ directives }) => directives?.includes("all")) ? [EXCEPTION_NOTE] : []),
      ...(isRootAssumed
        ? [`note: ${root} was taken to be the site's root folder. If it is not, name that with --root.`]
        : []),
      `Made ${count(rules.length, "rule")}, and skipped ${count(skipped.length, "line")}.`,
    ]);
    return {
      json: { policy, skipped, differences, findings },
      lines: formatPolicy(policy).trimEnd().split("\n"),
      hasFailed: flags.strict === true && skipped.length > 0,
    };
  },
});

function commonFolder(files: readonly string[]): string {
  let folder = dirname(resolve(files[0] ?? "./.htaccess"));
  while (folder !== dirname(folder) && !files.every((file) => isInside(file, folder)))
    folder = dirname(folder);
  return folder;
}

/** `public/docs/.htaccess` under `public` is for `/docs/`. */
function urlPathOf(file: string, root: string): string {
  if (!isInside(file, root)) throw new WrongUsage(`${file} is not inside the root folder, ${root}.`);
  return `/${relative(root, file).split(sep).with(-1, "").join("/")}`;
}
