import { BoundedMap, remember } from "../../core/collections.ts";
import type { Platform } from "../../core/platform.ts";
import { formatRule } from "../../core/robots/match.ts";
import { parseRobots, type RobotsFile } from "../../core/robots/parse.ts";
import { DAY } from "../../core/time.ts";
import type { RobotsRead } from "../../gate/counting/counter.ts";
import { MAX_LISTED } from "../../gate/counting/tally.ts";
import { type Sql, StoredValue } from "./storage.ts";

/** A crawler's last fetch of a host's robots.txt. */
export type LastRead = Readonly<{
  at: number;
  /** The policy's revision that was merged into it. */
  revision: number;
  /** The version of the file that it got, if that is known. */
  version?: number;
}>;

/** What is known of one host's served robots.txt. */
export type HostRobots = Readonly<{
  /** Each time at which the file was first seen with other rules, oldest first. Such a time names a version. */
  versions: readonly number[];
  /** When the newest version was last seen, and under which revision of the policy. */
  seenAt: number;
  revision: number;
  /** By crawler id. */
  reads: Readonly<Record<string, LastRead>>;
  /** Why the policy could not be merged in, if that is how the last fetch went. */
  unmerged?: string;
}>;

const UNSEEN: HostRobots = { versions: [], seenAt: 0, revision: 0, reads: {} };
const MAX_VERSIONS = 8;
const KEPT_MS = 90 * DAY;

/** robots.txt as crawlers were given it, and who read it when. It is the proof behind a disallowed fetch. */
export class RobotsStore {
  readonly #sql: Sql;
  readonly #platform: Platform;
  readonly #stored: StoredValue<[host: string, HostRobots][]>;
  readonly #parsed = new BoundedMap<string, RobotsFile>(2 * MAX_VERSIONS);
  #loaded: Map<string, HostRobots> | undefined;
  #hasUnsaved = false;

  constructor(sql: Sql, platform: Platform) {
    this.#sql = sql;
    this.#platform = platform;
    this.#stored = new StoredValue(sql, "robots", []);
  }

  get hosts(): ReadonlyMap<string, HostRobots> {
    return this.#hosts();
  }

  of(host: string): HostRobots {
    return this.#hosts().get(host) ?? UNSEEN;
  }

  bytes(host: string, version: number): Uint8Array {
    const query = "SELECT bytes FROM robots_files WHERE host = ? AND since = ?";
    const [row] = this.#sql.exec<{ bytes: ArrayBuffer }>(query, host, version);
    return new Uint8Array(row?.bytes ?? new ArrayBuffer(0));
  }

  file(host: string, version: number): RobotsFile {
    return remember(this.#parsed, `${host} ${version}`, () => parseRobots(this.bytes(host, version)));
  }

  /** Notes a file that was served. Without a `crawler` it was the dashboard that saw it. */
  add({
    crawler,
    at,
    host,
    revision,
    file,
    unmerged,
  }: Omit<RobotsRead, "crawler"> & { readonly crawler?: string }): void {
    const hosts = this.#hosts();
    if (!hosts.has(host) && hosts.size >= MAX_LISTED.hosts) return;
    const known = this.of(host);
    this.#hasUnsaved = true;
    if (unmerged) return void hosts.set(host, { ...known, seenAt: Math.max(at, known.seenAt), unmerged });
    const versions = file ? this.#withVersion(host, known.versions, file, at) : known.versions;
    const read = { at, revision, version: versions.at(-1) };
    const isLatest = crawler !== undefined && at >= (known.reads[crawler]?.at ?? 0);
    hosts.set(host, {
      versions,
      seenAt: Math.max(at, known.seenAt),
      revision,
      reads: isLatest ? { ...known.reads, [crawler]: read } : known.reads,
    });
    // At once, so that the list of versions always agrees with the rows.
    if (versions !== known.versions) this.save();
  }

  save(): void {
    if (this.#hasUnsaved) this.#stored.write([...this.#hosts()]);
    this.#hasUnsaved = false;
  }

  /** Forgets the hosts whose file nobody has fetched for long. */
  expire(): void {
    for (const [host, { seenAt }] of this.#hosts()) {
      if (seenAt > this.#platform.now() - KEPT_MS) continue;
      this.#hosts().delete(host);
      this.#sql.exec("DELETE FROM robots_files WHERE host = ?", host);
      this.#hasUnsaved = true;
    }
    this.save();
  }

  #hosts(): Map<string, HostRobots> {
    this.#loaded ??= new Map(this.#stored.read());
    return this.#loaded;
  }

  #withVersion(host: string, versions: readonly number[], bytes: Uint8Array, at: number): readonly number[] {
    const newest = versions.at(-1);
    if (newest !== undefined && rulesOf(this.file(host, newest)) === rulesOf(parseRobots(bytes)))
      return versions;
    const since = Math.max(at, (newest ?? 0) + 1);
    const kept = [...versions, since].slice(-MAX_VERSIONS);
    this.#sql.exec("INSERT OR REPLACE INTO robots_files VALUES (?, ?, ?)", host, since, bytes.slice().buffer);
    this.#sql.exec("DELETE FROM robots_files WHERE host = ? AND since < ?", host, kept[0]);
    return kept;
  }
}

/** What a file tells crawlers, without its comments. Some sites write the time of day into those. */
function rulesOf({ groups }: RobotsFile): string {
  return JSON.stringify(
    groups.map(({ agents, rules }) => [agents.map(({ token }) => token), rules.map(formatRule)]),
  );
}
