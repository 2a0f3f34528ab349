import type { Finding } from "../analysis/lint/finding.ts";
import { lint } from "../analysis/lint/lint.ts";
import { CompiledPolicy } from "../core/policy/compile.ts";
import { ROBOTS_LIMIT } from "../core/robots/pattern.ts";
import { count } from "../core/words.ts";
import { defineCommand, hostFlag, toggle, valued } from "./command.ts";
import { invalid, place, readPolicyFile, readUpTo } from "./policy-file.ts";

export const check = defineCommand({
  usage: "POLICY [--robots FILE] [--host NAME] [--strict]",
  summary: "Validate and lint a policy file.",
  help: `It fails on an invalid policy and on findings of severity "error".`,
  options: {
    robots: valued("FILE", "the site's own robots.txt, to check along with the policy"),
    host: valued("NAME", "the host that serves that file, for rules that name one"),
    strict: toggle("fail on warnings too"),
  },
  operands: { least: 1, most: 1 },

  async run([file = ""], { robots, host, strict }) {
    const { policy, issues, lineOf } = await readPolicyFile(file);
    if (!policy) return invalid(file, issues);
    const bytes = robots === undefined ? new Uint8Array() : await readUpTo(robots, ROBOTS_LIMIT);
    const findings = lint(new CompiledPolicy(policy), [{ host: hostFlag(host), bytes }]);

    const placeOf = ({ rule, line, code }: Finding): string => {
      if (rule !== undefined) return place(file, lineOf(`rules[${rule}]`));
      return robots !== undefined && (line !== undefined || code.startsWith("robots-"))
        ? place(robots, line)
        : file;
    };
    const lines = findings.flatMap((finding) => [
      `${placeOf(finding)}: ${finding.severity}: ${finding.message} [${finding.code}]`,
      `  ${finding.fix}`,
    ]);
    lines.push(
      `${file} is valid: ${count(policy.rules?.length ?? 0, "rule")}, ${count(findings.length, "finding")}.`,
    );
    const hasFailed = findings.some(
      ({ severity }) => severity === "error" || (strict && severity === "warning"),
    );
    return { json: { file, valid: true, issues: [], findings }, lines, hasFailed };
  },
});
