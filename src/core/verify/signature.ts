import { isSignatureError, verifySignature, webcrypto } from "http-message-sig";
import { type InnerList, isInnerList } from "structured-headers";
import type { KeyDirectory } from "../crawlers/catalogue.ts";
import type { PublicKey } from "../feeds/key-directory.ts";
import { DAY, MINUTE, SECOND } from "../time.ts";
import type { Fault } from "./explain.ts";
import { type Agent, dictionaryIn } from "./signature-agent.ts";

/** A signature that keeps to Web Bot Auth's rules, and so is worth the cost of checking against a key. */
export type Candidate = Readonly<{
  label: string;
  agent: Agent;
  keyId: string;
}>;

const CLOCK_SKEW_MS = MINUTE;
/** Until it expires, a signature that covers only the host opens every path to whoever has seen it. */
const MAX_LIFETIME_MS = DAY;

const MAX_HEADER_LENGTH = 4096;
const MAX_SIGNATURES = 3;
/** Not supported: `@query-param`, `@request-target`, `;sf`, `;bs`, and dictionary members with parameters. */
const MAX_COMPONENTS = 16;
/** Each component that picks a member with `;key=` has its whole header parsed again. */
const MAX_KEYED_COMPONENTS = 2;

/** Each of a request's Web Bot Auth signatures, or what is wrong with it. There is at least one result. */
function candidatesIn(
  headers: Headers,
  agents: readonly Agent[],
  now: number,
  longestLifetimeMs: number,
): (Candidate | Fault)[] {
  if (["signature", "signature-input", "signature-agent"].some((name) => isOversized(headers, name)))
    return ["too-large"];
  const inputs = dictionaryIn(headers.get("signature-input") ?? "");
  if (!inputs?.size) return ["malformed"];
  const tagged = [...inputs].filter(([, input]) => input[1].get("tag") === "web-bot-auth");
  if (tagged.length === 0) return ["untagged"];
  return tagged.slice(0, MAX_SIGNATURES).map(([label, input]) => {
    if (!isInnerList(input)) return "malformed";
    const [components, parameters] = input;
    const names = components.map(([name]) => String(name));
    if (names.length > MAX_COMPONENTS || names.some((name) => isOversized(headers, name))) return "too-large";
    if (components.filter(([, { size }]) => size > 0).length > MAX_KEYED_COMPONENTS) return "too-large";
    if (!names.includes("@authority") && !names.includes("@target-uri")) return "host-not-covered";
    const agent = agents.find((each) => covers(input, each));
    if (!agent) return "agent-not-covered";

    const [created, expires, keyId] = ["created", "expires", "keyid"].map((name) => parameters.get(name));
    if (typeof created !== "number" || typeof expires !== "number" || typeof keyId !== "string")
      return "missing-parameter";
    if (created * SECOND > now + CLOCK_SKEW_MS) return "not-yet-valid";
    if (expires * SECOND < now - CLOCK_SKEW_MS) return "expired";
    if ((expires - created) * SECOND > longestLifetimeMs) return "too-long-lived";
    return { label, agent, keyId };
  });
}

/** The member is found by `;key=` and not by the signature's label, which a proxy may have changed. */
function covers([components]: InnerList, { member }: Agent): boolean {
  return components.some(
    ([name, parameters]) =>
      name === "signature-agent" && (parameters.size === 0 || parameters.get("key") === member),
  );
}

/** Long runs of spaces count too, since `http-message-sig` takes quadratic time to trim around them. */
function isOversized(headers: Headers, name: string): boolean {
  const value = (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && headers.get(name)) || "";
  return value.length > MAX_HEADER_LENGTH || /\s{16}/.test(value);
}

/** It holds nothing that the client wrote, so it is safe to log. A signature can say yes, and never no. */
export type SignatureCheck =
  | { readonly result: "yes"; readonly directory: string; readonly key: string }
  | { readonly result: "unknown"; readonly fault: Fault };

export type SignedRequest = Readonly<{
  request: Request;
  /** The signers that it names, of those that are listed for its crawler. */
  agents: readonly Agent[];
}>;

export type KeySource = (directory: KeyDirectory) => Promise<readonly PublicKey[] | undefined>;

/** The published test vectors break these two rules, and can only be run with others. */
type SignatureRules = Readonly<{
  longestLifetimeMs: number;
  /** Thumbprints. */
  testKeys: readonly string[];
}>;

const RULES: SignatureRules = {
  longestLifetimeMs: MAX_LIFETIME_MS,
  // RFC 9421, appendix B.1: test-key-ed25519, test-key-rsa-pss and test-key-rsa.
  testKeys: [
    "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
    "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
    "BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo",
  ],
};

/** Plain http is allowed only where nobody can listen in and replay the signature. */
const PRIVATE_TRANSPORT = /^(?:https:|http:\/\/(?:localhost|127\.0\.0\.1|\[::1\])[:/])/;

/** Web Bot Auth: whether one of a request's signatures was made with a key from its signer's directory. */
export async function checkSignature(
  { request, agents }: SignedRequest,
  keysOf: KeySource,
  now: number,
  { longestLifetimeMs, testKeys }: SignatureRules = RULES,
): Promise<SignatureCheck> {
  if (agents.length === 0) return { result: "unknown", fault: "other-signer" };
  if (!PRIVATE_TRANSPORT.test(request.url)) return { result: "unknown", fault: "plain-http" };

  const check = async ({
    label,
    agent: { directory },
    keyId,
  }: Candidate): Promise<SignatureCheck | Fault> => {
    const keys = await keysOf(directory);
    const key = keys?.find(({ thumbprint, kid }) => keyId === thumbprint || keyId === kid);
    if (!key) return keys ? "unknown-key" : "no-keys";
    if (testKeys.includes(key.thumbprint)) return "test-key";
    const { notBefore = 0, expiresAt = now } = key;
    if (notBefore > now + CLOCK_SKEW_MS || expiresAt < now - CLOCK_SKEW_MS) return "key-out-of-date";
    return (
      (await faultIn(request, label, key, now)) ?? { result: "yes", directory: directory.url, key: keyId }
    );
  };

  let fault: Fault = "agent-not-covered";
  for (const candidate of candidatesIn(request.headers, agents, now, longestLifetimeMs)) {
    const outcome = typeof candidate === "string" ? candidate : await check(candidate);
    if (typeof outcome !== "string") return outcome;
    // A signature that covers no agent of this crawler may be a proxy's, so another's fault says more.
    if (fault === "agent-not-covered") fault = outcome;
  }
  return { result: "unknown", fault };
}

async function faultIn(
  request: Request,
  label: string,
  { jwk }: PublicKey,
  now: number,
): Promise<Fault | undefined> {
  try {
    const algorithm = jwk.kty === "RSA" ? { name: "RSA-PSS", hash: "SHA-512" } : { name: "Ed25519" };
    const verifier = webcrypto.verifier(
      await crypto.subtle.importKey("jwk", jwk, algorithm, false, ["verify"]),
    );
    await verifySignature(request, {
      label,
      resolveVerifier: () => verifier,
      policy: {
        algorithms: [verifier.algorithm],
        requiredComponents: [],
        requiredParameters: [],
        now: now / SECOND,
        clockSkew: CLOCK_SKEW_MS / SECOND,
      },
    });
    return undefined;
  } catch (error) {
    const isMalformed =
      isSignatureError(error) && !["VerificationFailed", "PolicyViolation"].includes(error.code);
    return isMalformed ? "malformed" : "mismatch";
  }
}
