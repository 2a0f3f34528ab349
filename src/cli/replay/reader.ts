import type { ClaimReader } from "../../core/crawlers/claim.ts";
import { clip } from "../../core/words.ts";
import { fileFailure } from "../command.ts";
import { isUserAgent } from "./formats/fields.ts";
import { LineReader } from "./formats/line-reader.ts";
import type { Template } from "./formats/template.ts";
import { linesOfLog } from "./log-stream.ts";
import type { Line, Unusable } from "./logged-request.ts";
import type { VerdictQueue } from "./verdicts.ts";

export interface Sample {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

/** What one file turned out to hold. */
export interface FileSummary {
  readonly file: string;
  requests: number;
  /** The requests whose field for the user agent holds one. */
  withUserAgent: number;
  /** It is gzip that ends early, and was read as far as it goes. */
  isTruncated: boolean;
}

const MOST_SAMPLES = 5;
/** A request that waits for its verdict keeps its chunk of the log in memory. */
const MOST_CHUNKS_WAITING = 32;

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
        if (this.#verdicts.isDue || ++chunks % MOST_CHUNKS_WAITING === 0) await this.#verdicts.flush();
      }
    } catch (error) {
      if (Object(error).code !== "Z_BUF_ERROR") throw fileFailure(file, error);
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
    if ((reason === "unreadable" || reason === "no-agent") && this.samples.length < MOST_SAMPLES)
      this.samples.push({ ...sample, text: clip(sample.text, 160) });
  }
}
