import { encodeBase64Url } from "hono/utils/encode";
import * as v from "valibot";

/** A signer's key, as its directory lists it. */
export type PublicKey = Readonly<{
  jwk: v.InferOutput<typeof Jwk>;
  /** Of RFC 7638. It is the `keyid` that a signature should name. */
  thumbprint: string;
  /** The directory's own label, which Google names instead. */
  kid?: string;
  /** When the key starts and stops being valid, in epoch ms. */
  notBefore?: number;
  expiresAt?: number;
}>;

const MAX_KEYS = 32;

// Each lists its members in the order that a thumbprint hashes them. RSA keys have 2,048 to 4,096 bits.
const Jwk = v.variant("kty", [
  v.object({
    crv: v.literal("Ed25519"),
    kty: v.literal("OKP"),
    x: v.pipe(v.string(), v.regex(/^[\w-]{43}$/)),
  }),
  v.object({
    e: v.literal("AQAB"),
    kty: v.literal("RSA"),
    n: v.pipe(v.string(), v.regex(/^[\w-]{342,684}$/)),
  }),
]);
// Times should be in seconds. One too large for that is in milliseconds.
const time = v.nullish(
  v.pipe(
    v.number(),
    v.transform((at) => (at < 1e11 ? at * 1000 : at)),
  ),
);
const About = v.object({ kid: v.nullish(v.pipe(v.string(), v.maxLength(200))), nbf: time, exp: time });
const Directory = v.pipe(
  v.string(),
  v.parseJson(),
  v.union([
    v.pipe(
      v.object({ keys: v.array(v.unknown()) }),
      v.transform(({ keys }) => keys),
    ),
    // Shopify serves its one key with no list around it.
    v.pipe(
      v.looseObject({ kty: v.string() }),
      v.transform((key): unknown[] => [key]),
    ),
  ]),
);

/** Reads a key directory. An empty one is valid: it is how a signer withdraws its last key. */
export async function readKeys(text: string): Promise<{ keys: PublicKey[]; skipped: string[] } | undefined> {
  const directory = v.safeParse(Directory, text);
  if (!directory.success) return undefined;
  const keys: PublicKey[] = [];
  const skipped = directory.output.length > MAX_KEYS ? [`only the first ${MAX_KEYS} keys are read`] : [];
  for (const [index, entry] of directory.output.slice(0, MAX_KEYS).entries()) {
    const key = await readKey(entry);
    if (key) keys.push(key);
    else skipped.push(`key ${index + 1} is not a well-formed Ed25519 or RSA key`);
  }
  return { keys, skipped };
}

async function readKey(entry: unknown): Promise<PublicKey | undefined> {
  const jwk = v.safeParse(Jwk, entry);
  const about = v.safeParse(About, entry);
  if (!jwk.success || !about.success) return undefined;
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(jwk.output)));
  const { kid, nbf, exp } = about.output;
  return {
    jwk: jwk.output,
    thumbprint: encodeBase64Url(hash).replace("=", ""),
    kid: kid ?? undefined,
    notBefore: nbf ?? undefined,
    expiresAt: exp ?? undefined,
  };
}
