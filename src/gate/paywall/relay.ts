/** Declared here as well, since the command is checked against Node's types, which lack it. */
declare const IdentityTransformStream: (new () => TransformStream) | undefined;

/** A body's next chunk, or `undefined` at its end. */
export async function nextChunk(body: ReadableStream<Uint8Array>): Promise<Uint8Array | undefined> {
  const reader = readerOf(body);
  try {
    const { done, value } = await reader.read(new Uint8Array(CHUNK_BYTES));
    return done ? undefined : value;
  } finally {
    reader.releaseLock();
  }
}

const CHUNK_BYTES = 64 * 1024;

interface Reader {
  read(into: Uint8Array): Promise<{ done: boolean; value?: Uint8Array }>;
  releaseLock(): void;
}

/** Left to itself, workerd reads 4 KB at a time, which costs more than the scan. An app's own stream takes no buffer. */
function readerOf(body: ReadableStream<Uint8Array>): Reader {
  try {
    return body.getReader({ mode: "byob" });
  } catch {
    return body.getReader();
  }
}

/** A stream of these chunks, then of the rest of a body, which the runtime pipes with no script involved, and then of `end`. */
export function relay(
  start: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  rest: ReadableStream<Uint8Array>,
  end: () => Iterable<Uint8Array> = () => [],
): ReadableStream {
  // Only workerd has the native kind. The middleware also runs in Node.
  const { readable, writable } =
    typeof IdentityTransformStream === "undefined" ? new TransformStream() : new IdentityTransformStream();
  const write = async (chunks: typeof start): Promise<void> => {
    const writer = writable.getWriter();
    try {
      for await (const chunk of chunks)
        if (chunk.length) await writer.write(chunk as Uint8Array<ArrayBuffer>);
    } finally {
      writer.releaseLock();
    }
  };
  const pump = async (): Promise<void> => {
    await write(start);
    await rest.pipeTo(writable, { preventAbort: true, preventClose: true });
    await write(end());
    await writable.close();
  };
  // The client left, or the origin did. The other is told, so that half a page never passes for a whole one.
  pump().catch((error) => Promise.allSettled([writable.abort(error), rest.cancel(error)]));
  return readable;
}
