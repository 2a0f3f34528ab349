import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { WebSocket } from "ws";

const MB = 1024 * 1024;

/** The resident memory, in MB, of the workerd that this test started. */
export function residentMemory() {
  const rows = execFileSync("ps", ["-A", "-o", "ppid=,rss=,comm="])
    .toString()
    .split("\n")
    .map((row) => row.trim().split(/\s+/));
  return (
    Number(rows.find(([parent, , name]) => Number(parent) === process.pid && name.endsWith("workerd"))[1]) /
    1024
  );
}

/** The Worker's JavaScript heap, in MB, after the collection that a snapshot forces. */
export async function liveHeap({ miniflare }) {
  const socket = new WebSocket(new URL("/core:user:crawlgate", await miniflare.getInspectorURL()));
  await once(socket, "open");
  const call = (id, method) =>
    new Promise((resolve) => {
      socket.on("message", (text) => {
        const message = JSON.parse(text);
        if (message.id === id) resolve(message.result);
      });
      socket.send(JSON.stringify({ id, method }));
    });
  await call(1, "HeapProfiler.takeHeapSnapshot");
  const { usedSize } = await call(2, "Runtime.getHeapUsage");
  socket.terminate();
  return usedSize / MB;
}
