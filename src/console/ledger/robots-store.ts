import { BoundedMap, fingerprint, remember } from "../../core/collections.ts";
import { engineOf } from "../../core/known-url.ts";
import { formatRule } from "../../core/robots/match.ts";
import { parseRobots, type RobotsFile } from "../../core/robots/parse.ts";
import { DAY } from "../../core/time.ts";
import type { RobotsRead } from "../../gate/counting/counter.ts";
import { CLAIMED, MAX_LISTED } from "../../gate/counting/tally.ts";
import { Store } from "./storage.ts";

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
  /** The same for the site's own file, before the policy's lines are merged in. */
  ownVersions?: readonly number[];
  /** After a fetch that failed or went unmerged: when the file was next served, or `null` until it has been. */
  servedSince?: number | null;
  /** When the newest version was last seen, and under which revision of the policy. */
  seenAt: number;
  revision: number;
  /** By crawler id. */
  reads: Readonly<Record<string, LastRead>>;
  /** Why the policy could not be merged in, if that is how the last fetch went. */
  unmerged?: string;
}>;

const UNSEEN: HostRobots = { versions: [], seenAt: 0, revision: 0, reads: {} };
/** The site's own files share the table with the served ones, under this and their host. */
const OWN = "own ";
const MAX_VERSIONS = 8;
const KEPT_MS = 90 * DAY;

/** robots.txt as crawlers were given it, and who read it when. It is the proof behind a disallowed fetch. */
export class RobotsStore extends Store {
  readonly #stored = this.ledger.value<[host: string, HostRobots][]>("robots", []);
  readonly #parsed = new BoundedMap<string, RobotsFile>(2 * MAX_VERSIONS);
  readonly #meanings = new BoundedMap<string, number>(4 * MAX_LISTED.hosts);
  #loaded: Map<string, HostRobots> | undefined;
  #hasUnsaved = false;

  get hosts(): ReadonlyMap<string, HostRobots> {
    return this.#hosts();
  }

  of(host: string): HostRobots {
    return this.#hosts().get(host) ?? UNSEEN;
  }

  bytes(host: string, version: number): Uint8Array {
    const query = "SELECT bytes FROM robots_files WHERE host = ? AND since = ?";
    const [row] = this.ledger.exec<{ bytes: ArrayBuffer }>(query, host, version);
    return new Uint8Array(row?.bytes ?? new ArrayBuffer(0));
  }

  /** By default the newest. It is empty if none has been seen. */
  ownBytes(host: string, version = this.of(host).ownVersions?.at(-1) ?? 0): Uint8Array {
    return this.bytes(OWN + host, version);
  }

  /** The site's own file, as it was last seen. */
  ownFile(host: string): RobotsFile | undefined {
    const newest = this.of(host).ownVersions?.at(-1);
    return newest === undefined ? undefined : this.file(OWN + host, newest);
  }

  file(host: string, version: number): RobotsFile {
    return remember(this.#parsed, `${host} ${version}`, () => parseRobots(this.bytes(host, version)));
  }

  /** Notes a file that was served. Without a `crawler` it was the dashboard that saw it. */
  add(read: Omit<RobotsRead, "crawler"> & { readonly crawler?: string }): void {
    const { crawler, at, host, revision, file, own = file, hasFailed, unmerged } = read;
    const hosts = this.#hosts();
    if (!hosts.has(host) && hosts.size >= MAX_LISTED.hosts) return;
    const known = this.of(host);
    this.#hasUnsaved = true;
    if (unmerged || hasFailed) {
      const seenAt = unmerged || known === UNSEEN ? Math.max(at, known.seenAt) : known.seenAt;
      return void hosts.set(host, { ...known, seenAt, servedSince: null, unmerged });
    }
    // A site may answer each client in its own way. What a mere claim got replaces nothing, and the site's own file is
    // the one that search engines get.
    const isNew = file && this.#isNew(host, known.versions, file);
    if (isNew && crawler?.startsWith(CLAIMED) && known.versions.length > 0) return;
    const { ownVersions = [] } = known;
    const isOwnNew =
      own && (crawler === undefined || engineOf(crawler)) && this.#isNew(OWN + host, ownVersions, own);
    const versions = isNew ? this.#addVersion(host, known.versions, file, at) : known.versions;
    const isLatest = crawler !== undefined && at >= (known.reads[crawler]?.at ?? 0);
    hosts.set(host, {
      versions,
      ownVersions: isOwnNew ? this.#addVersion(OWN + host, ownVersions, own, at) : ownVersions,
      servedSince: known.servedSince === null ? at : known.servedSince,
      seenAt: Math.max(at, known.seenAt),
      revision,
      reads: isLatest
        ? { ...known.reads, [crawler]: { at, revision, version: versions.at(-1) } }
        : known.reads,
    });
    // At once, so that the list of versions always agrees with the rows.
    if (isNew || isOwnNew) this.save();
  }

  save(): void {
    if (this.#hasUnsaved) this.#stored.write([...this.#hosts()]);
    this.#hasUnsaved = false;
  }

  /** Forgets the hosts whose file nobody has fetched for long. */
  expire(): void {
    for (const [host, { seenAt }] of this.#hosts()) {
      if (seenAt > this.now() - KEPT_MS) continue;
      this.#hosts().delete(host);
      this.ledger.exec("DELETE FROM robots_files WHERE host IN (?, ?)", host, OWN + host);
      this.#hasUnsaved = true;
    }
    this.save();
  }

  #hosts(): Map<string, HostRobots> {
    this.#loaded ??= new Map(this.#stored.read());
    return this.#loaded;
  }

  /** Whether a file says something else than the newest version does. */
  #isNew(key: string, versions: readonly number[], bytes: Uint8Array): boolean {
    const newest = versions.at(-1);
    if (newest === undefined) return true;
    const meaningOf = key.startsWith(OWN) ? withoutComments : rulesOf;
    const ofNewest = (): number => fingerprint(meaningOf(this.bytes(key, newest)));
    return remember(this.#meanings, `${key} ${newest}`, ofNewest) !== fingerprint(meaningOf(bytes));
  }

  #addVersion(key: string, versions: readonly number[], bytes: Uint8Array, at: number): number[] {
    const since = Math.max(at, (versions.at(-1) ?? 0) + 1);
    const kept = [...versions, since].slice(-MAX_VERSIONS);
    const { buffer } = bytes.slice();
    this.ledger.exec("INSERT OR REPLACE INTO robots_files VALUES (?, ?, ?)", key, since, buffer);
    this.ledger.exec("DELETE FROM robots_files WHERE host = ? AND since < ?", key, kept[0]);
    return kept;
  }
}

/** What a file tells crawlers, without its comments. Some sites write the time of day into those. */
function rulesOf(bytes: Uint8Array): string {
  const { groups } = parseRobots(bytes);
  return JSON.stringify(
    groups.map(({ agents, rules }) => [agents.map(({ token }) => token), rules.map(formatRule)]),
  );
}

function withoutComments(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replace(/#.*/g, "").replace(/\s+/g, " ").trim();
}
