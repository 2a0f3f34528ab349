import { messageOf } from "../../core/platform.ts";

/** The limit of sitemaps.org, which counts the bytes after unpacking. */
const MOST_MEGABYTES = 50;
const GZIP_FIRST_BYTE = 0x1f;

/** A sitemap's text, a piece at a time. Gzip is known by its first byte, since names and types often lie. */
export async function* textOf(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let size = 0;
  for await (const chunk of unpacked(body)) {
    size += chunk.length;
    if (size > MOST_MEGABYTES * 1024 * 1024)
      throw new Error(
        `The sitemap is too large: over ${MOST_MEGABYTES} MB uncompressed, which is the most that crawlers read.`,
      );
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder.decode();
}

async function* unpacked(body: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  let isGzip = false;
  try {
    const [probe, whole] = body.tee();
    for await (const chunk of probe.values({ preventCancel: true })) {
      isGzip = chunk[0] === GZIP_FIRST_BYTE;
      if (chunk.length > 0) break;
    }
    // Not awaited: one branch settles only when the other is done too.
    probe.cancel().catch(() => {});
    yield* isGzip ? whole.pipeThrough(new DecompressionStream("gzip")) : whole;
  } catch (error) {
    const problem = isGzip ? "The sitemap's gzip data is damaged or cut short" : "The sitemap broke off";
    throw new Error(`${problem} (${messageOf(error) || "no reason given"}).`);
  }
}
