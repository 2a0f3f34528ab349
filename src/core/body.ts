export type BoundedBody = Readonly<{
  bytes: Uint8Array;
  /** The body went on past the limit. */
  cut: boolean;
}>;

/** Reads the first `limit` bytes of someone else's body, and hangs up on the rest. */
export async function readAtMost(response: Response, limit: number): Promise<BoundedBody> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const reader = response.body?.getReader();
  while (reader && size <= limit) {
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    size += value.length;
  }
  // Not awaited: one branch of a cloned body settles only when the other is done too.
  if (size > limit) reader?.cancel().catch(() => {});
  return { bytes: (await joinBytes(chunks)).subarray(0, limit), cut: size > limit };
}

export async function joinBytes(chunks: Uint8Array[]): Promise<Uint8Array> {
  return new Uint8Array(await new Blob(chunks as Uint8Array<ArrayBuffer>[]).arrayBuffer());
}

/** The runtime decodes gzip and br as a body is read, and hands over any other encoding still compressed. */
export function isDecoded({ headers }: { readonly headers: { get(name: string): string | null } }): boolean {
  return /^(?:identity|gzip|br)?$/i.test(headers.get("content-encoding") ?? "");
}

/** Hangs up on a body that will not be read, without waiting. */
export function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}
