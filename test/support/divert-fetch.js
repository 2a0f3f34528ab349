// Loaded ahead of the command and of wrangler in tests, so that nothing that they fetch leaves this machine.
import { request } from "node:http";
import https from "node:https";
import { Socket } from "node:net";
import { Readable } from "node:stream";

function divert(url, options, respond) {
  const { host, pathname, search } = new URL(url);
  const to = process.env.OUTSIDE ? `http://${process.env.OUTSIDE}${pathname}${search}` : `http://${host}`;
  return request(to, { ...options, headers: { ...options.headers, host } }, respond);
}

const realFetch = fetch;
globalThis.fetch = (url, { method, headers, body, signal, ...rest } = {}) => {
  if (new URL(url).hostname === "127.0.0.1")
    return realFetch(url, { method, headers, body, signal, ...rest });
  if (!process.env.OUTSIDE) return Promise.reject(new Error("no network"));
  return new Promise((resolve, reject) => {
    const respond = (response) =>
      resolve(
        new Response(Readable.toWeb(response), { status: response.statusCode, headers: response.headers }),
      );
    divert(url, { method, headers, signal }, respond).on("error", reject).end(body);
  });
};
https.get = (url, options, respond) => divert(url, options, respond).end();

// wrangler has a fetch of its own.
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [{ host, path }] = args.flat();
  if (host === "127.0.0.1" || (path && !host)) return connect.apply(this, args);
  process.nextTick(() => this.destroy(new Error("no network")));
  return this;
};
