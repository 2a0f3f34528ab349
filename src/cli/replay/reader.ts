import { closeSync, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setImmediate } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import type { ClaimReader } from "../../core/crawlers/claim.ts";
import { clip, count } from "../../core/words.ts";
import { codeOf, fileFailure } from "../command.ts";
import { showProgress } from "../terminal.ts";
import { isUserAgent, type Line, MAX_LINE_LENGTH, type Unusable } from "./formats/fields.ts";
import { LineReader } from "./formats/line-reader.ts";
import type { Template } from "./formats/template.ts";
import type { VerdictQueue } from "./verdicts.ts";

export type Sample = Readonly<{
  file: string;
  line: number;
  text: string;
}>;

/** What one file turned out to hold. */
export interface FileSummary {
  readonly file: string;
  requests: number;
  /** The requests whose field for the user agent holds one. */
  withUserAgent: number;
  /** It is gzip that ends early, and was read as far as it goes. */
  isTruncated: boolean;
}

const MAX_SAMPLES = 5;
/** A request that waits for its verdict keeps its chunk of the log in memory. */
const MAX_CHUNKS_WAITING = 32;

/** Finds the claims in logs' lines, and queues them for their verdicts. */
export class LogReader {
  /** Lines that are not blank. */
  lines = 0;
  readonly unusable: Record<Unusable, number> = {
    unreadable: 0,
    "no-agent": 0,
    internal: 0,
    "not-a-request": 0,
  };
  readonly samples: Sample[] = [];
  readonly files: FileSummary[] = [];
  #bytes = 0;
  readonly #format: Template | undefined;
  readonly #readClaim: ClaimReader;
  readonly #verdicts: VerdictQueue;

  constructor(format: Template | undefined, readClaim: ClaimReader, verdicts: VerdictQueue) {
    this.#format = format;
    this.#readClaim = readClaim;
    this.#verdicts = verdicts;
  }

  /** `totalBytes` is the size of all the logs for the progress bar, or 0 if that is unknown. */
  async read(file: string, totalBytes: number): Promise<void> {
    const onBytes = (bytes: number): void => {
      this.#bytes += bytes;
      showProgress(count(this.lines, "line"), totalBytes ? Math.min(1, this.#bytes / totalBytes) : undefined);
    };
    const summary: FileSummary = { file, requests: 0, withUserAgent: 0, isTruncated: false };
    const lineReader = new LineReader(this.#format);
    let [number, chunks] = [0, 0];
    this.files.push(summary);
    try {
      for await (const lines of linesOfLog(file, onBytes)) {
        for (const line of lines) {
          const text = line.trim();
          number++;
          if (!text) continue;
          this.lines++;
          const unusable = this.#take(lineReader.read(text), summary);
          if (unusable) this.#setAside(unusable, { file, line: number, text });
        }
        const isLate = ++chunks % MAX_CHUNKS_WAITING === 0;
        // Reading a file never waits, so signals and sockets need a turn.
        if (isLate) await setImmediate();
        if (isLate || this.#verdicts.isDue) await this.#verdicts.flush();
      }
    } catch (error) {
      if (codeOf(error) !== "Z_BUF_ERROR") throw fileFailure(file, error);
      summary.isTruncated = true;
    }
    await this.#verdicts.flush();
  }

  #take(line: Line, summary: FileSummary): Unusable | undefined {
    if (typeof line === "string") return line;
    const claim = this.#readClaim(line.userAgent);
    const entry = claim && line.entry();
    if (typeof entry === "string") return entry;
    summary.requests++;
    if (claim || isUserAgent(line.userAgent)) summary.withUserAgent++;
    if (claim && entry) this.#verdicts.add(claim, entry);
    return undefined;
  }

  #setAside(reason: Unusable, sample: Sample): void {
    this.unusable[reason]++;
    if ((reason === "unreadable" || reason === "no-agent") && this.samples.length < MAX_SAMPLES)
      this.samples.push({ ...sample, text: clip(sample.text, 160) });
  }
}

const CHUNK = 120 * 1024;

/** A log's lines, a chunk's worth at a time. `-` is standard input. `onBytes` hears of each chunk as stored. */
async function* linesOfLog(file: string, onBytes: (count: number) => void): AsyncGenerator<string[]> {
  const decoder = new StringDecoder();
  let rest = "";
  for await (const bytes of await openLog(file, onBytes)) {
    const chunk = decoder.write(bytes);
    // A CR that ends the chunk may be half of a CRLF, so it waits for the next one.
    const hasCr = rest.endsWith("\r") || chunk.includes("\r");
    const lines = hasCr ? (rest + chunk).split(/\r?\n|\r(?!$)/) : chunk.split("\n");
    if (!hasCr) lines[0] = rest + lines[0];
    rest = lines.pop()?.slice(0, MAX_LINE_LENGTH) ?? "";
    yield lines;
  }
  yield [rest + decoder.end()];
}

/** Gzip is known by its first bytes, since rotated logs and pipes have no telling name. */
async function openLog(file: string, onBytes: (count: number) => void): Promise<AsyncIterable<Buffer>> {
  const chunks = file === "-" ? process.stdin[Symbol.asyncIterator]() : chunksOf(file);
  const first: IteratorResult<Buffer> = await chunks.next();
  const isGzip = !first.done && first.value[0] === 0x1f && first.value[1] === 0x8b;
  async function* counted(): AsyncGenerator<Buffer> {
    for (let next = first; !next.done; next = await chunks.next()) {
      onBytes(next.value.length);
      yield isGzip ? Buffer.from(next.value) : next.value;
    }
  }
  // The pipeline's error reaches whoever reads its last stream.
  return isGzip ? pipeline(counted, createGunzip({ chunkSize: CHUNK }), () => {}) : counted();
}

/** Each chunk overwrites the last. A stream would allocate each, and fetch it on another thread. */
function* chunksOf(file: string): Generator<Buffer> {
  const descriptor = openSync(file, "r");
  const buffer = Buffer.allocUnsafe(CHUNK);
  try {
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer))
      yield buffer.subarray(0, size);
  } finally {
    closeSync(descriptor);
  }
}
