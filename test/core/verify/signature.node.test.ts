import { component } from "http-message-sig";
import { describe, expect, test } from "vitest";
import { Signer } from "../../../demo/signer.ts";
import { extendCatalogue } from "../../../src/core/crawlers/catalogue.ts";
import { readKeys } from "../../../src/core/feeds/key-directory.ts";
import { checkSignature } from "../../../src/core/verify/signature.ts";
import { claimOf } from "../../../src/core/verify/verify.ts";

const AGENT = "https://bot.example";
const PAGE = "https://site.example/page?q=1";
const signer = new Signer(AGENT);
const catalogue = extendCatalogue([{ token: "SignedBot", purpose: "search", signatureAgent: AGENT }]);
const now = Math.floor(Date.now() / 1000);
const member = (key) => component("signature-agent", { key });

/** "yes", or why the signature did not count. */
async function outcome(headers, { url = PAGE, method, jwk = signer.jwk } = {}) {
  const { signed } = claimOf(new Request(url, { method, headers }), catalogue, "SignedBot/1");
  const { keys } = await readKeys(JSON.stringify({ keys: [jwk] }));
  const check = await checkSignature(signed, async () => keys, now * 1000);
  return check.fault ?? check.result;
}

describe("what real signers send", () => {
  test.each([
    ["the string form", {}],
    ["the string form, unquoted", { header: AGENT }],
    ["the directory's full URL", { header: `"${AGENT}/.well-known/http-message-signatures-directory"` }],
    [
      "a member, with the whole URL covered",
      { header: `g="${AGENT}"`, components: ["@target-uri", "@method", member("g")] },
    ],
    [
      "a member among others",
      { header: `a="https://other.example", b="${AGENT}/"`, components: ["@authority", member("b")] },
    ],
    [
      "a member of the type directory",
      { header: `a="${AGENT}";type=directory`, components: ["@authority", member("a")] },
    ],
    [
      "a member of the type jwks_uri",
      {
        header: `a="${AGENT}/.well-known/http-message-signatures-directory";type=jwks_uri`,
        components: ["@authority", member("a")],
      },
    ],
    ["a type in quotes", { header: `a="${AGENT}";type="directory"` }],
    ["the string form with a type", { header: `"${AGENT}";type=directory` }],
    ["a dictionary covered whole", { header: `a="${AGENT}"` }],
    ["the scheme and the query", { components: ["@authority", "@scheme", "@query", "signature-agent"] }],
    ["a clock half a minute ahead", { parameters: { created: now + 30 } }],
    ["a lifetime of a day", { parameters: { created: now, expires: now + 86_400 } }],
  ])("%s", async (_, options) => expect(await outcome(signer.headersFor(PAGE, options))).toBe("yes"));

  test("a key named by the directory's own label", async () => {
    const headers = signer.headersFor(PAGE, { parameters: { keyid: "mhxuPw" } });
    expect(await outcome(headers, { jwk: { ...signer.jwk, kid: "mhxuPw" } })).toBe("yes");
  });

  test("a good signature after a bad one", async () => {
    const [bad, good] = [new Signer(AGENT), signer].map((each) => each.headersFor(PAGE));
    const both = (name) => `${bad[name].replace("sig1", "sig0")}, ${good[name]}`;
    expect(
      await outcome({ ...good, "Signature-Input": both("Signature-Input"), Signature: both("Signature") }),
    ).toBe("yes");
  });
});

describe("a signature that does not count", () => {
  test.each([
    ["host-not-covered", { components: ["@path", "signature-agent"] }],
    ["agent-not-covered", { components: ["@authority"] }],
    [
      "agent-not-covered",
      { header: `a="${AGENT}", b="https://other.example"`, components: ["@authority", member("b")] },
    ],
    ["other-signer", { header: '"https://chatgpt.com"' }],
    ["other-signer", { header: `"${AGENT}/uploads/keys.json"` }],
    ["other-signer", { header: '"http://bot.example"' }],
    ["other-signer", { header: `a="${AGENT}";type=cimd` }],
    ["other-signer", { header: `"${AGENT}";type=cimd` }],
    ["other-signer", { header: `a="${AGENT}/uploads/keys.json";type=jwks_uri` }],
    ["untagged", { parameters: { tag: "other" } }],
    ["missing-parameter", { parameters: { expires: undefined } }],
    ["missing-parameter", { parameters: { keyid: undefined } }],
    ["expired", { parameters: { created: now - 900, expires: now - 61 } }],
    ["not-yet-valid", { parameters: { created: now + 61 } }],
    ["too-long-lived", { parameters: { created: now, expires: now + 86_401 } }],
    ["unknown-key", { parameters: { keyid: "another" } }],
  ])("%s: %j", async (fault, options) => expect(await outcome(signer.headersFor(PAGE, options))).toBe(fault));

  test.each([
    ["mismatch", { url: "https://other.example/page" }],
    ["mismatch", { url: "https://site.example/other" }],
    ["mismatch", { method: "POST" }],
    ["plain-http", { url: "http://site.example/page" }],
    ["plain-http", { url: "http://localhost.example/page" }],
    ["mismatch", { jwk: { ...new Signer(AGENT).jwk, kid: signer.keyId } }],
    ["key-out-of-date", { jwk: { ...signer.jwk, exp: now - 61 } }],
    ["key-out-of-date", { jwk: { ...signer.jwk, nbf: now + 61 } }],
    [
      "test-key",
      { jwk: { ...signer.jwk, x: "JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs", kid: signer.keyId } },
    ],
  ])("%s: case %#", async (fault, options) =>
    expect(await outcome(signer.headersFor(PAGE), options)).toBe(fault),
  );

  const good = signer.headersFor(PAGE);
  const covering = (more) => ({ "Signature-Input": good["Signature-Input"].replace("(", `(${more} `) });
  test.each([
    ["malformed", { "Signature-Input": "sig1=(" }],
    ["malformed", { "Signature-Input": 'sig1=1;tag="web-bot-auth"' }],
    ["malformed", { Signature: "" }],
    ["malformed", covering('"@authority"')],
    ["malformed", covering('"absent"')],
    ["malformed", covering('"no header" 7')],
    ["mismatch", { "Signature-Input": `${good["Signature-Input"]};alg="hmac-sha256"` }],
    ["too-large", { Signature: `sig1=:${"A".repeat(8000)}:` }],
    ["too-large", covering(Array.from({ length: 20 }, (_, n) => `"h${n}"`).join(" "))],
    ["too-large", covering('"x";key="a" "x";key="b" "x";key="c"')],
    ["too-large", { ...covering('"padded"'), padded: `a${" ".repeat(2000)}b` }],
  ])("%s: headers %#", async (fault, headers) => expect(await outcome({ ...good, ...headers })).toBe(fault));
});

test("an unsigned request pays one header look-up", () => {
  const asked = [];
  const request = {
    headers: {
      get: (name) => {
        asked.push(name);
        return null;
      },
    },
  };
  expect([claimOf(request, catalogue, "Firefox/150"), asked]).toEqual([undefined, ["signature-agent"]]);
});
