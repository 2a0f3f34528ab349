import { createInterface } from "node:readline";
import { differenceOf, formatChange } from "../analysis/changes/difference.ts";
import type { Policy } from "../core/policy/policy.ts";
import { type Command, Failure, type Flags, type Outcome, textFlag } from "./command.ts";
import { CONNECTION, CONNECTION_HELP, GateClient } from "./gate-client.ts";
import { writeLock } from "./lock-file.ts";
import { invalid, readPolicyFile } from "./policy-file.ts";
import { standingOf } from "./push-guard.ts";
import { print } from "./terminal.ts";

/** Two CI runs may push at once. The one that comes second has to look again, since it may be the newer. */
const ATTEMPTS = 3;

export const push: Command = {
  usage: "[POLICY] [--url URL] [--token TOKEN] [--message TEXT] [--dry-run] [--strict] [--yes] [--force]",
  summary: "Show how a file differs from a running gate's policy, and save it there.",
  help: `It refuses to overwrite an edit that was made in the dashboard or over the API and never pulled,
and to replace what a newer commit has pushed. On a terminal, it asks before it pushes a new lint error.
In CI, it stops on one that takes the site out of search.

${CONNECTION_HELP}
  --message TEXT  say why in History
  --dry-run       show the difference and save nothing; READ_TOKEN is enough
  --strict        stop on a new lint error
  --yes           do not ask about one, or stop
  --force         overwrite such an edit or commit`,
  options: {
    ...CONNECTION,
    message: { type: "string", short: "m" },
    "dry-run": { type: "boolean" },
    strict: { type: "boolean" },
    yes: { type: "boolean", short: "y" },
    force: { type: "boolean" },
  },
  operands: { least: 0, most: 1 },

  async run([file = "policy.json"], flags) {
    const gate = new GateClient(flags);
    const { policy, issues } = await readPolicyFile(file);
    if (!policy) return invalid(file, issues);
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const outcome = await tryPush(file, policy, gate, flags);
      if (outcome) return outcome;
    }
    throw new Failure("Someone saved another revision just now. Nothing was pushed.");
  },
};

/** Gives nothing if the gate's policy changed in the meantime. */
async function tryPush(
  file: string,
  policy: Policy,
  gate: GateClient,
  flags: Flags,
): Promise<Outcome | undefined> {
  const remote = await gate.get();
  const changes = differenceOf(remote.policy, policy);
  const differs = changes.length > 0;
  const { commit, objection, needsRecord, holdsUncommittedEdit } = await standingOf(file, gate, remote);
  const { consequences = [], findings = [] } = differs ? await gate.preview(policy) : {};
  // Taken out once they are printed, since a question has to come after them.
  const unprinted = [
    ...changes.map(formatChange),
    ...consequences.map((text) => `note: ${text}`),
    ...findings.map(({ severity, message, code }) => `${severity}: ${message} [${code}]`),
  ];
  const outcome = (message: string, { revision } = remote): Outcome => ({
    json: {
      file,
      pushed: differs && revision !== remote.revision,
      revision,
      changes,
      consequences,
      findings,
      message,
    },
    lines: [...unprinted, message],
  });
  const refusal = (message: string): Outcome => ({ ...outcome(message), hasFailed: true });

  const hasError = findings.some(({ severity }) => severity === "error");
  if (differs && objection && !flags.force) return refusal(objection);
  if (hasError && flags.strict) return refusal("Nothing was pushed, since --strict stops on a lint error.");
  if (flags["dry-run"]) return outcome("A dry run: nothing was pushed.");
  if (
    !flags.yes &&
    !isAttended() &&
    findings.some(({ severity, code }) => severity === "error" && code === "site-out-of-search")
  )
    return refusal(
      "Nothing was pushed, since this takes the site out of search. If that is meant, add --yes.",
    );
  if (hasError && !flags.yes && isAttended()) {
    print(process.stderr, unprinted.splice(0));
    if (!(await confirms("Push it in spite of the error?"))) return refusal("Nothing was pushed.");
  }

  const via = holdsUncommittedEdit ? "api" : "push";
  const save = {
    policy,
    basedOn: remote.revision,
    via,
    message: textFlag(flags, "message"),
    commit,
  } as const;
  const saved = differs || needsRecord ? await gate.put(save) : remote;
  if (!saved) return undefined;
  await writeLock(file, gate.origin, saved);
  if (differs) return outcome(`Pushed ${file} as revision ${saved.revision}.`, saved);
  const recorded = needsRecord ? ` Revision ${saved.revision} records that ${file} has it.` : "";
  return outcome(`Revision ${remote.revision} already says the same.${recorded}`, saved);
}

/** Some CI services give a job a terminal that nobody is at. */
function isAttended(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY && !process.env.CI;
}

async function confirms(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const answers = createInterface({ input: process.stdin });
  const { value = "" } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  return /^y(?:es)?$/i.test(value.trim());
}
