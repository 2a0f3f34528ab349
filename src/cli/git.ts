import { execFile } from "node:child_process";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { SECOND } from "../core/time.ts";

export type Commit = Readonly<{
  hash: string;
  /** In milliseconds. */
  committedAt: number;
}>;

/** The commit that is checked out where a file is, if git tracks the file. */
export async function checkedOutCommit(file: string): Promise<Commit | undefined> {
  if (!(await git(file, "ls-files", "--", basename(file)))) return undefined;
  const [hash, seconds] =
    (await git(file, "log", "-1", "--no-show-signature", "--format=%H %ct"))?.split(" ") ?? [];
  return hash ? { hash, committedAt: Number(seconds) * SECOND } : undefined;
}

/** Whether the checkout is older than another commit: by ancestry where the clone has that, or else by the clock. */
export async function isBehind(file: string, own: Commit, other: Commit): Promise<boolean> {
  const isAncestor = async (a: Commit, b: Commit): Promise<boolean> =>
    (await git(file, "merge-base", "--is-ancestor", "--end-of-options", a.hash, b.hash)) !== undefined;
  if (own.hash === other.hash || (await isAncestor(other, own))) return false;
  if (await isAncestor(own, other)) return true;
  if (own.committedAt !== other.committedAt) return own.committedAt < other.committedAt;
  // Within one second: a whole clone would have the other commit if that came first.
  return (await git(file, "rev-parse", "--is-shallow-repository")) === "false";
}

/** Whether a commit after the given one has changed the file. A shallow clone cannot tell. */
export async function hasChangedSince(file: string, { hash }: Commit): Promise<boolean> {
  return Boolean(
    await git(file, "rev-list", "-1", "--end-of-options", `${hash}..HEAD`, "--", basename(file)),
  );
}

export async function hasUncommittedEdits(file: string): Promise<boolean> {
  return Boolean(await git(file, "status", "--porcelain", "--untracked-files=no", "--", basename(file)));
}

/** What git prints in the file's folder, or nothing if it says no or is not installed. */
function git(file: string, ...args: string[]): Promise<string | undefined> {
  return promisify(execFile)("git", args, { cwd: dirname(file) }).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  );
}
