import { createInterface } from "node:readline";
import { differenceOf, formatChanges } from "../analysis/changes/difference.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Revision } from "../gate/policy-store.ts";
import { defineCommand, Failure, type Flags, type Outcome, toggle, valued } from "./command.ts";
import { CONNECTION, GateClient } from "./gate-client.ts";
import { type Commit, checkedOutCommit, hasChangedSince, hasUncommittedEdits, isBehind } from "./git.ts";
import { digestOf, invalid, readLock, readPolicyFile, writeLock } from "./policy-file.ts";
import { print } from "./terminal.ts";

/** Two CI runs may push at once. The one that comes second has to look again, since it may be the newer. */
const ATTEMPTS = 3;

const OPTIONS = {
  ...CONNECTION,
  message: { ...valued("TEXT", "say why in History"), short: "m" },
  "dry-run": toggle("show the difference and save nothing; READ_TOKEN is enough"),
  strict: toggle("stop on a new lint error"),
  yes: { ...toggle("do not ask about one, or stop"), short: "y" },
  force: toggle("overwrite such an edit or commit"),
};

export const push = defineCommand({
  usage: "[POLICY] [--url URL] [--token TOKEN] [--message TEXT] [--dry-run] [--strict] [--yes] [--force]",
  summary: "Show how a file differs from a running gate's policy, and save it there.",
  help: `It refuses to overwrite an edit that was made in the dashboard or over the API and never pulled,
and to replace what a newer commit has pushed. On a terminal, it asks before it pushes a new lint error.
In CI, it stops on one that takes the site out of search.`,
  options: OPTIONS,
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
});

/** Gives nothing if the gate's policy changed in the meantime. */
async function tryPush(
  file: string,
  policy: Policy,
  gate: GateClient,
  flags: Flags<typeof OPTIONS>,
): Promise<Outcome | undefined> {
  const remote = await gate.get();
  const changes = differenceOf(remote.policy, policy);
  const differs = changes.length > 0;
  const { commit, objection, needsRecord, holdsUncommittedEdit } = await checkPush(file, gate, remote);
  const { summary, consequences = [], findings = [] } = differs ? await gate.preview(policy) : {};
  // Taken out once they are printed, since a question has to come after them.
  const unprinted = [
    ...(summary ? [summary] : []),
    ...formatChanges(changes),
    ...consequences.map((text) => `note: ${text}`),
    ...findings.map(({ severity, message, code }) => `${severity}: ${message} [${code}]`),
  ];
  const shown = { summary, changes, consequences, findings };
  const outcome = (message: string, { revision } = remote): Outcome => ({
    json: { file, pushed: differs && revision !== remote.revision, revision, ...shown, message },
    lines: [...unprinted, message],
  });
  const refusal = (message: string): Outcome => ({ ...outcome(message), hasFailed: true });

  const errors = findings.filter(({ severity }) => severity === "error");
  if (differs && objection && !flags.force) return refusal(objection);
  if (errors.length > 0 && flags.strict)
    return refusal("Nothing was pushed, since --strict stops on a lint error.");
  if (flags["dry-run"]) return outcome("A dry run: nothing was pushed.");
  if (errors.some(({ code }) => code === "site-out-of-search") && !flags.yes && !isAttended())
    return refusal(
      "Nothing was pushed, since this takes the site out of search. If that is meant, add --yes.",
    );
  if (errors.length > 0 && !flags.yes && isAttended()) {
    print(process.stderr, unprinted.splice(0));
    if (!(await confirms("Push it in spite of the error?"))) return refusal("Nothing was pushed.");
  }

  const via = holdsUncommittedEdit ? "api" : "push";
  const save = { policy, basedOn: remote.revision, via, message: flags.message, commit } as const;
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

/** How a policy file stands to a gate's newest revision. */
type PushCheck = Readonly<{
  commit?: Commit;
  /** Why replacing the revision would lose something. */
  objection?: string;
  /**
   * Even a file that says the same has to be saved as a revision, since a later push from another clone would
   * otherwise not know that this one came before it.
   */
  needsRecord: boolean;
  /** The file has pulled an edit that no commit holds yet, so the next push from a clone must not replace this one. */
  holdsUncommittedEdit?: boolean;
}>;

/**
 * A push may replace what an earlier commit pushed, and what the lock file shows that the file was pulled from.
 * Anything else was saved in the dashboard or by another program, and exists nowhere but in the gate.
 */
async function checkPush(file: string, gate: GateClient, remote: Revision): Promise<PushCheck> {
  const history = (await gate.history()).filter(({ revision }) => revision <= remote.revision);
  const lastPush = history.find(({ via }) => via === "push");
  const { commit: hash, committedAt } = lastPush ?? {};
  const pushed = hash && committedAt ? { hash, committedAt } : undefined;
  const commit = await checkedOutCommit(file);
  if (commit && pushed && (await isBehind(file, commit, pushed))) {
    const objection = `The gate's revision ${lastPush?.revision} was pushed from commit ${pushed.hash.slice(0, 12)}, which is newer than this one, ${commit.hash.slice(0, 12)}. Nothing was pushed. Update this clone, or go back to its policy with "push --force".`;
    return { commit, objection, needsRecord: false };
  }

  const [latest] = history;
  const lock = (await readLock(file))[gate.origin];
  // Where git cannot say that this file comes after the last push, the lock file may show that it never saw it.
  const isUnseen = !(commit && pushed) && lock !== undefined && lock.digest !== digestOf(remote.policy);
  // A gate that nobody has saved to yet has nothing to lose.
  if (remote.revision === 0 || (latest?.via === "push" && !isUnseen))
    return { commit, needsRecord: pushed !== undefined && (await hasChangedSince(file, pushed)) };

  // A lock from before the last push is out of date: a revision that matches it again is someone's restore.
  const isLockNewer =
    !lastPush || latest === lastPush || (lock !== undefined && lock.revision > lastPush.revision);
  const known = isLockNewer ? lock?.digest : digestOf(await gate.policyAt(lastPush.revision));
  const edit = latest ? ` It is by ${latest.author}: ${latest.summary}.` : "";
  const objection = `The gate is at revision ${remote.revision}, which ${file} was not pulled from.${edit} Nothing was pushed. Take that revision with "pull --force", redo your edit and commit ${file}.lock with it, or overwrite it with "push --force".`;
  const isKnown = known === digestOf(remote.policy);
  const holdsUncommittedEdit = isKnown && (await hasUncommittedEdits(file));
  const needsRecord = !holdsUncommittedEdit && (lastPush !== undefined || !isKnown);
  return { commit, objection: isKnown ? undefined : objection, needsRecord, holdsUncommittedEdit };
}
