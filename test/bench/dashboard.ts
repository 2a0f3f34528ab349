import { median, report } from "./figures.ts";
import { startWorkerd, TOKEN } from "./workerd.ts";
import { policyOf, robotsOf, startWorld } from "./world.ts";

const ISOLATES = 5;

/** The CPU time of admin requests, the ledger's share included: each one's first time in an isolate, and its third. */
export async function benchDashboard(worker) {
  for (const rules of [20, 200, 2000]) {
    const world = await startWorld(policyOf(rules), robotsOf(2000));
    const server = await startWorkerd({ "worker.js": worker }, world.address, ISOLATES);
    const time = async (port, path, init) => {
      const before = server.requestCpu();
      const response = await fetch(`http://127.0.0.1:${port}/_crawlgate${path}`, {
        ...init,
        headers: { authorization: `Bearer ${TOKEN}`, "if-match": "*" },
      });
      await response.arrayBuffer();
      if (!response.ok) throw new Error(`${path} answered ${response.status}`);
      return (server.requestCpu() - before) / 1000;
    };
    const requests = {
      "a save": ["/api/policy", { method: "PUT", body: JSON.stringify(policyOf(rules)) }],
      Overview: ["/"],
      Rules: ["/rules"],
      "the rule editor": ["/rules/1"],
      Crawlers: ["/crawlers"],
      Inspect: ["/inspect?url=/"],
    };
    // Creating the ledger's database happens once in a deployment's life.
    for (const port of server.ports) await time(port, "/api/history");
    for (const [name, request] of Object.entries(requests)) {
      const [first, third] = [[], []];
      for (const port of server.ports)
        for (const times of [first, [], third]) times.push(await time(port, ...request));
      report(
        `dashboard at ${rules} rules: ${name}`,
        `${median(first).toFixed(0)} ms at first, then ${median(third).toFixed(0)} ms`,
      );
    }
    await server.stop();
    world.outside.close();
  }
}
