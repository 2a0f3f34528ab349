// Loaded ahead of the command in tests, so that nothing that it fetches leaves this machine.
import { get } from "node:http";
import { Readable } from "node:stream";

const realFetch = fetch;
globalThis.fetch = (url, init) => {
  const { hostname, host, pathname, search } = new URL(url);
  if (hostname === "127.0.0.1") return realFetch(url, init);
  if (!process.env.OUTSIDE) return Promise.reject(new Error("no network"));
  return new Promise((resolve, reject) => {
    const respond = (response) =>
      resolve(new Response(Readable.toWeb(response), { status: response.statusCode }));
    get(
      `http://${process.env.OUTSIDE}${pathname}${search}`,
      { headers: { host }, signal: init?.signal },
      respond,
    ).on("error", reject);
  });
};
