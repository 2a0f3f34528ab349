// Wraps the built Worker so that a test can count and break its bindings, move its clock and start a cold isolate.
// KV and the ledger underneath are the real ones.
import worker, { Ledger as RealLedger } from "./worker.js";

/** The state of one test. Whatever a test leaves running checks that its own is still the current one, and stops. */
const newRig = (variables) => ({
  variables,
  faults: {},
  skew: 0,
  calls: {},
  rowsWritten: 0,
  rowsRead: 0,
  answersDue: 0,
});
let rig = newRig();

// Timers follow the rig's clock: moving it fires those that become due, and stopping it holds them all.
const [realNow, realSetTimeout, realFetch] = [Date.now, setTimeout, fetch];
const TICK_MS = 20;
Date.now = () => (rig.stoppedAt ?? realNow()) + rig.skew;
globalThis.setTimeout = (run, ms = 0) => {
  const [dueAt, owner] = [Date.now() + ms, rig];
  const timer = setInterval(
    () => {
      hurryClock();
      if (owner === rig && Date.now() < dueAt) return;
      clearInterval(timer);
      if (owner === rig) run();
    },
    Math.min(ms, rig.hurry ? HURRIED_TICK_MS : TICK_MS),
  );
  return timer;
};

const HURRIED_TICK_MS = 5;
/** Well below the gap between any two time limits, so that they run out in their usual order. */
const HURRIED_STEP_MS = 100;

/** A hurried clock gains only while no answer is on its way, so a store or host that works gets its full time. */
function hurryClock() {
  if (!rig.hurry || rig.answersDue > 0 || realNow() - rig.hurriedAt < HURRIED_TICK_MS) return;
  rig.hurriedAt = realNow();
  rig.skew += HURRIED_STEP_MS;
}

async function awaitAnswer(owner, ask) {
  owner.answersDue++;
  try {
    return await ask();
  } finally {
    owner.answersDue--;
  }
}

globalThis.fetch = (resource, init) => {
  const ask = () => realFetch(resource, init);
  const willAnswer = rig.hurry?.silentUrls.every((url) => !String(resource.url ?? resource).startsWith(url));
  return willAnswer ? awaitAnswer(rig, ask) : ask();
};

async function intercept(owner, name, real) {
  owner.calls[name] = (owner.calls[name] ?? 0) + 1;
  const fault = owner.faults[name];
  if (fault === "fail") throw new Error(`${name} is down`);
  if (fault === "hang") await new Promise((resolve) => realSetTimeout(resolve, 25_000));
  if (owner !== rig) return new Promise(() => {});
  return fault === "rubbish" ? "<html>rubbish" : awaitAnswer(owner, real);
}

function wrapKv(kv, owner = rig) {
  const lastPut = new Map();
  return {
    get: (key) => intercept(owner, "kv.get", () => kv.get(key)),
    put: (key, value) =>
      intercept(owner, "kv.put", () => {
        // Production takes one write a second to a key.
        const isTooSoon = rig.faults.kvRate && realNow() - (lastPut.get(key) ?? 0) < 1000;
        if (isTooSoon) rig.calls.tooSoon = (rig.calls.tooSoon ?? 0) + 1;
        if (isTooSoon) throw new Error("KV PUT failed: 429 Too Many Requests");
        lastPut.set(key, realNow());
        return kv.put(key, value);
      }),
  };
}

function wrapLedger(namespace, owner = rig) {
  const stub = (name) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            intercept(owner, "ledger", () => namespace.getByName(name)[method](...args)),
      },
    );
  return { getByName: stub };
}

export class Ledger extends RealLedger {
  constructor(state, env) {
    const { storage } = state;
    if (env.SEED_SQL && !rig.isSeeded) storage.sql.exec(env.SEED_SQL);
    rig.isSeeded = true;
    const [setAlarm, exec] = [storage.setAlarm.bind(storage), storage.sql.exec.bind(storage.sql)];
    storage.setAlarm = (time) => setAlarm(Math.max(realNow(), time - rig.skew));
    storage.sql.exec = (...args) => {
      const cursor = exec(...args);
      const rows = cursor.toArray();
      rig.rowsWritten += cursor.rowsWritten;
      rig.rowsRead += cursor.rowsRead;
      return Object.assign(rows, {
        toArray: () => [...rows],
        rowsWritten: cursor.rowsWritten,
        rowsRead: cursor.rowsRead,
      });
    };
    super(state, { ...env, ...rig.variables, KV: wrapKv(env.KV) });
  }

  /** Ends the object as hibernation does: its storage stays, and its memory goes. */
  async restart({ isWiped } = {}) {
    if (isWiped) await Promise.all([this.ctx.storage.deleteAlarm(), this.ctx.storage.deleteAll()]);
    await this.ctx.storage.sync();
    this.ctx.abort();
  }

  query(sql) {
    return this.ctx.storage.sql.exec(sql).toArray();
  }
}

function coldEnv(env, variables) {
  return { ...env, ...rig.variables, ...variables, KV: wrapKv(env.KV), LEDGER: wrapLedger(env.LEDGER) };
}

/** Batches as a busy site sends them, each saved on its own by a ledger that has just woken, with the cron running. */
async function runBusyDay({ saves, fetchesPerSave }, env, context) {
  const [crawler, host] = ["googlebot", "site.example"];
  const answer = { mediaType: "application/pdf", marks: "noindex\napplebot: nosnippet" };
  const file = new TextEncoder().encode("User-agent: *\nDisallow: /closed/\n");
  Object.assign(rig, { rowsWritten: 0, rowsRead: 0 });
  for (let save = 0; save < saves; save++) {
    const at = Date.now();
    const fetchOf = (_, n) => ({
      crawler,
      at,
      origin: `https://${host}`,
      host,
      target: `/closed/${save}/report-${n}.pdf`,
      status: 200,
      answer,
    });
    await env.LEDGER.getByName("ledger").count({
      tally: {
        crawlers: [[crawler, { verified: fetchesPerSave }]],
        paths: [],
        hosts: [[host, at]],
        unknown: [[`Bot${save}`, 1]],
      },
      allowances: [],
      arrivals: [],
      activity: [
        {
          at,
          count: 1,
          crawler,
          verdict: "spoofed",
          action: "block",
          enforcedAction: "block",
          address: `10.0.0.${save % 50}`,
          host,
          path: "/",
        },
      ],
      fetches: [{ crawler, at, host, revision: 1, file }, ...Array.from({ length: fetchesPerSave }, fetchOf)],
    });
    const written = rig.rowsWritten;
    rig.skew += 10_000;
    while (rig.rowsWritten === written) await new Promise((resolve) => realSetTimeout(resolve, 2));
    await env.LEDGER.getByName("ledger")
      .restart()
      .catch(() => {});
    if (save % 30 === 29) await worker.scheduled({ scheduledTime: Date.now() }, rig.env, context);
  }
}

/** Makes this process as good as a new one for the next test, which is far quicker than starting one. */
async function wipe(variables, env) {
  rig = newRig();
  await env.LEDGER.getByName("ledger")
    .restart({ isWiped: true })
    .catch(() => {});
  for (const { name } of (await env.KV.list()).keys) await env.KV.delete(name);
  rig = newRig(variables);
  console.log("wiped");
  return {};
}

async function control(
  { faults, advance, hurry, stopClock, cold, cron, sql, kvGet, kvPut, reset, restartLedger, call, busyDay },
  env,
  context,
) {
  if (faults) rig.faults = faults;
  if (advance) rig.skew += advance;
  if (hurry) rig.hurry = hurry;
  if (stopClock) rig.stoppedAt = realNow();
  if (cold) rig.env = coldEnv(env, cold);
  if (reset) Object.assign(rig, { calls: {}, rowsWritten: 0, rowsRead: 0 });
  if (kvPut) await (kvPut[1] === null ? env.KV.delete(kvPut[0]) : env.KV.put(...kvPut));
  const ledger = () => env.LEDGER.getByName("ledger");
  if (restartLedger)
    await ledger()
      .restart()
      .catch(() => {});
  const answer = call && (await ledger()[call[0]](...call.slice(1)));
  if (busyDay) await runBusyDay(busyDay, env, context);
  const cronError =
    cron &&
    (await worker
      .scheduled({ scheduledTime: cron.scheduledTime ?? Date.now() }, rig.env, context)
      .catch((error) => error.message));
  return {
    calls: rig.calls,
    rowsWritten: rig.rowsWritten,
    rowsRead: rig.rowsRead,
    cronError,
    answer,
    rows: sql && (await ledger().query(sql)),
    value: kvGet && (await env.KV.get(kvGet)),
  };
}

export default {
  async fetch(request, env, context) {
    if (request.url.endsWith("/__wipe")) return Response.json(await wipe(await request.json(), env));
    rig.env ??= coldEnv(env);
    if (request.url.endsWith("/__rig"))
      return Response.json(await control(await request.json(), env, context));
    return worker.fetch(request, rig.env, context);
  },
};
