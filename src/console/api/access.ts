import { verifyWithJwks } from "hono/jwt";
import { abortingAfter, SECOND } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import type { AccessApplication } from "../../gate/config.ts";

/** Who Cloudflare Access says that a request is from, if its JWT is good. */
export async function identityIn(
  jwt: string,
  { issuer, audience }: AccessApplication,
): Promise<string | undefined> {
  const options = {
    jwks_uri: `${issuer}/cdn-cgi/access/certs`,
    allowedAlgorithms: ["RS256"] as const,
    verification: { iss: issuer, aud: audience },
  };
  const claims = await abortingAfter(5 * SECOND, (signal) => verifyWithJwks(jwt, options, { signal })).catch(
    () => undefined,
  );
  // The library checks an expiry only if there is one. A service token has a common name and no email.
  return claims?.exp === undefined
    ? undefined
    : clip(String(claims.email ?? claims.common_name ?? "Cloudflare Access"), 200);
}
