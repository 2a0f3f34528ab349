/** A platform for the core's tests: a clock that a test moves, a log that it reads, and a stand-in for the network. */
export function testHost(fetch = () => Promise.reject(new Error("no network"))) {
  const work = [];
  const host = {
    time: Date.UTC(2026, 11, 25),
    events: [],
    fetched: [],
    now: () => host.time,
    log: (event, fields) => host.events.push({ event, ...fields }),
    fetch: async (url, init) => {
      host.fetched.push(url);
      return fetch(url, init);
    },
    waitUntil: (promise) => work.push(promise),
    settled: () => Promise.all(work),
  };
  return host;
}
