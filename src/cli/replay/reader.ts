import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import type { ClaimReader } from "../../core/crawlers/claim.ts";
import { clip } from "../../core/words.ts";
import { codeOf, fileFailure } from "../command.ts";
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
  readonly #format: Template | undefined;
  readonly #readClaim: ClaimReader;
  readonly #verdicts: VerdictQueue;

  constructor(format: Template | undefined, readClaim: ClaimReader, verdicts: VerdictQueue) {
    this.#format = format;
    this.#readClaim = readClaim;
    this.#verdicts = verdicts;
  }

  async read(file: string, onBytes: (count: number) => void): Promise<void> {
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
        if (this.#verdicts.isDue || ++chunks % MAX_CHUNKS_WAITING === 0) await this.#verdicts.flush();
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
  let rest = "";
  const text = await openLog(file, onBytes);
  try {
    for await (const chunk of text.setEncoding("utf8")) {
      // A CR that ends the chunk may be half of a CRLF, so it waits for the next one.
      const hasCr = rest.endsWith("\r") || chunk.includes("\r");
      const lines: string[] = hasCr ? (rest + chunk).split(/\r?\n|\r(?!$)/) : chunk.split("\n");
      if (!hasCr) lines[0] = rest + lines[0];
      rest = lines.pop()?.slice(0, MAX_LINE_LENGTH) ?? "";
      yield lines;
    }
  } finally {
    text.destroy();
  }
  if (rest) yield [rest];
}

/** Gzip is known by its first bytes, since rotated logs and pipes have no telling name. */
async function openLog(file: string, onBytes: (count: number) => void): Promise<Readable> {
  const chunks: AsyncIterator<Buffer> = (
    file === "-" ? process.stdin : createReadStream(file, { highWaterMark: CHUNK })
  )[Symbol.asyncIterator]();
  const first = await chunks.next();
  async function* counted(): AsyncGenerator<Buffer> {
    for (let next = first; !next.done; next = await chunks.next()) {
      onBytes(next.value.length);
      yield next.value;
    }
  }
  const bytes = Readable.from(counted(), { objectMode: false });
  const isGzip = first.value?.[0] === 0x1f && first.value[1] === 0x8b;
  // The pipeline's error reaches whoever reads its last stream.
  return isGzip ? pipeline(bytes, createGunzip({ chunkSize: CHUNK }), () => {}) : bytes;
}
