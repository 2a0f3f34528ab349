import { describe, expect, test } from "vitest";
import { extendCatalogue } from "../../src/core/crawlers/catalogue.ts";
import { readKeys } from "../../src/core/feeds/key-directory.ts";
import { checkSignature } from "../../src/core/verify/signature.ts";
import { claimOf } from "../../src/core/verify/verify.ts";
import { answer, echo, freshGate } from "../support/gate.ts";
import { dataFile, hasData } from "../support/shared-data.ts";

const vectors = (name) => JSON.parse(dataFile(`web-bot-auth/${name}.json`));
const SIGNER = { token: "VectorBot", purpose: "search", signatureAgent: "https://signature-agent.test" };
const catalogue = extendCatalogue([SIGNER]);
const FOR_VECTORS = { longestLifetimeMs: Number.POSITIVE_INFINITY, testKeys: [] };
const SIGNED_AT = 1735689660;

/** "yes", why the signature did not count, or "no claim". */
async function outcome({ url, method, headers }, key, now, rules) {
  const claim = claimOf(new Request(url, { method, headers }), catalogue);
  if (!claim) return "no claim";
  const { keys } = await readKeys(JSON.stringify(key));
  const check = await checkSignature(claim.signed, async () => keys, now * 1000, rules);
  return check.fault ?? check.result;
}

function requestOf({ target_url = "https://example.com/", signature, signature_input, signature_agent }) {
  const agent = signature_agent && { "signature-agent": signature_agent };
  return { url: target_url, headers: { signature, "signature-input": signature_input, ...agent } };
}

describe.skipIf(!hasData)("Web Bot Auth", () => {
  test.each([
    ["web_bot_auth_architecture_v1", ["no claim", "yes", "no claim", "yes"], ["test-key", "test-key"]],
    [
      "web_bot_auth_architecture_v2",
      ["no claim", "yes", "no claim", "yes"],
      ["too-long-lived", "too-long-lived"],
    ],
    ["draft-ietf-webbotauth-httpsig-protocol-01", ["yes", "yes"], ["too-long-lived", "test-key"]],
  ])(
    "%s verifies wherever it names an agent, and never under the gate's own rules",
    async (name, lifted, inGate) => {
      const { key } = vectors("negative");
      const outcomes = (rules) =>
        Promise.all(
          vectors(name).map((vector) => outcome(requestOf(vector), vector.key ?? key, SIGNED_AT, rules)),
        );
      expect(await outcomes(FOR_VECTORS)).toEqual(lifted);
      expect((await outcomes()).filter((each) => each !== "no claim")).toEqual(inGate);
    },
  );

  test("each negative vector fails for its own reason", async () => {
    const { key, tests } = vectors("negative");
    const outcomes = tests.map(async ({ id, request, now }) => [
      id,
      await outcome(request, key, now, FOR_VECTORS),
    ]);
    expect(Object.fromEntries(await Promise.all(outcomes))).toEqual({
      "NV-01": "host-not-covered",
      "NV-03": "missing-parameter",
      "NV-04": "expired",
      "NV-05": "not-yet-valid",
      "NV-06": "mismatch",
      "NV-07": "mismatch",
    });
  });

  test("real directories are read whole, and a kid that is a thumbprint agrees with ours", async () => {
    const [{ response }] = vectors("web_bot_auth_directory_response_v1");
    const bodies = [...vectors("real-directories").map(({ body }) => JSON.stringify(body)), response.body];
    const directories = await Promise.all(bodies.map(readKeys));
    expect(directories.map(({ keys, skipped }) => [keys.length, skipped])).toEqual(
      [5, 1, 1, 1, 1].map((n) => [n, []]),
    );
    const named = directories.flatMap(({ keys }) => keys).filter(({ kid }) => kid?.length === 43);
    expect(named.map(({ thumbprint }) => thumbprint)).toEqual(named.map(({ kid }) => kid));
    expect(named).toHaveLength(3);
  });

  test("in workerd, the real ChatGPT request is verified, and the test keys are refused", async () => {
    const gate = await freshGate({ site: echo });
    const explain = async ({ url, headers }, at) => {
      await gate.rig({ advance: at - clock });
      clock = at;
      const query = new URLSearchParams({ url, ua: headers["User-Agent"] ?? "" });
      return (await gate.api(`/verify?${query}`, { headers })).json;
    };
    let clock = Date.now();
    const { now, key, request } = vectors("real-chatgpt-request");
    const signed = vectors("web_bot_auth_architecture_v1").filter(({ signature_agent }) => signature_agent);
    gate.outside.keys.set("keys-chatgpt.com", [key]);
    gate.outside.overrides.set(
      "signature-agent.test",
      answer(200, {}, JSON.stringify({ keys: signed.map(({ key }) => key) })),
    );
    await gate.save({ customCrawlers: [SIGNER] });
    for (const vector of signed)
      expect((await explain(requestOf(vector), SIGNED_AT * 1000)).evidence[1].detail).toContain("test keys");
    expect(await explain(request, now * 1000)).toMatchObject({
      verdict: "verified",
      crawler: "chatgpt-agent",
    });
  });
});
