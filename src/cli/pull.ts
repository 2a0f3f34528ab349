import { existsSync } from "node:fs";
import { differenceOf, formatChanges } from "../analysis/changes/difference.ts";
import type { Policy } from "../core/policy/policy.ts";
import { defineCommand, Failure, toggle } from "./command.ts";
import { CONNECTION, GateClient } from "./gate-client.ts";
import { digestOf, formatPolicy, readLock, readPolicyFile, writeLock, writeText } from "./policy-file.ts";

export const pull = defineCommand({
  usage: "[POLICY] [--url URL] [--token TOKEN] [--force]",
  summary: "Copy a running gate's policy into a file.",
  help: "The file is policy.json by default. POLICY.lock, beside it, records what was pulled.",
  options: { ...CONNECTION, force: toggle("overwrite edits in the file that were never pushed") },
  operands: { least: 0, most: 1 },

  async run([file = "policy.json"], flags) {
    const gate = new GateClient(flags);
    const remote = await gate.get();
    const local = existsSync(file) ? await readPolicyFile(file) : undefined;
    const isReplaceable =
      !local || flags.force || (local.policy && (await wasPushed(local.policy, file, remote.policy, gate)));
    if (!isReplaceable)
      throw new Failure(
        `${file} has edits that were never pushed. Pull into another file, or overwrite them with --force.`,
      );
    await writeText(file, formatPolicy(remote.policy, local?.$schema));
    await writeLock(file, gate.origin, remote);
    const changes = local?.policy ? differenceOf(local.policy, remote.policy) : [];
    return {
      json: { file, revision: remote.revision, changes },
      lines: [...formatChanges(changes), `Pulled revision ${remote.revision} into ${file}.`],
    };
  },
});

/** What CI has pushed is in no lock file, so the gate's history is asked too. */
async function wasPushed(local: Policy, file: string, remote: Policy, gate: GateClient): Promise<boolean> {
  const known = [digestOf(remote), ...Object.values(await readLock(file)).map(({ digest }) => digest)];
  if (known.includes(digestOf(local))) return true;
  const lastPush = (await gate.history()).find(({ via }) => via === "push");
  return lastPush !== undefined && digestOf(await gate.policyAt(lastPush.revision)) === digestOf(local);
}
