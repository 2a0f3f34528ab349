// `npm start`: the real Worker in front of a sample site, with stand-ins for the feeds and DNS.
import { createServer } from "node:net";
import { startDemo, TOKEN } from "./demo.ts";

/** The port if it is free, and otherwise 0, for any that is. */
function freePort(port: number): Promise<number> {
  return new Promise((resolve) => {
    const probe = createServer().on("error", () => resolve(0));
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(port)));
  });
}

let isReady = false;
console.log("Simulating four days of crawler traffic…");
const { worker, chatgpt } = await startDemo({
  port: await freePort(Number(process.env.PORT ?? 8787)),
  handleStructuredLogs: ({ message }) => {
    if (isReady) console.log(message);
  },
});
const { origin } = await worker.ready;

const signed = Object.entries(chatgpt.headersFor(`${origin}/whoami`)).map(
  ([name, value]) => `-H '${name}: ${value}'`,
);

const APPLEBOT = { "User-Agent": "Applebot/0.1", "CF-Connecting-IP": "17.58.101.179" };
const asApplebot = `-A ${APPLEBOT["User-Agent"]} -H 'CF-Connecting-IP: ${APPLEBOT["CF-Connecting-IP"]}'`;
const report = `${origin}/reports/q3.pdf`;
const etagFor = async (headers: Record<string, string>): Promise<string | null> =>
  (await fetch(report, { method: "HEAD", headers })).headers.get("etag");
const [originsEtag, taggedEtag] = [await etagFor({}), await etagFor(APPLEBOT)];

isReady = true;
console.log(`
crawlgate is in front of a sample site at ${origin}/
The dashboard is at ${origin}/_crawlgate/ (its traffic is simulated)
The admin token is ${TOKEN}

A real Applebot passes:
  curl -i ${origin}/ ${asApplebot}
A fake one is refused:
  curl -i ${origin}/ -A Applebot/0.1 -H 'CF-Connecting-IP: 198.51.100.7'
A PDF is tagged:
  curl -I ${origin}/reports/q3.pdf
The policy is merged into robots.txt:
  curl ${origin}/robots.txt
A signature proves ChatGPT's agent (with a key made for this demo, and for the next hour):
  curl ${origin}/whoami ${signed.join(" ")}
Applebot asks about a copy from before the rule, and gets the tagged PDF in full:
  curl -i ${report} ${asApplebot} -H 'If-None-Match: ${originsEtag}'
It asks about the tagged copy, and gets a 304:
  curl -i ${report} ${asApplebot} -H 'If-None-Match: ${taggedEtag}'

Nothing is kept after Ctrl-C.`);
