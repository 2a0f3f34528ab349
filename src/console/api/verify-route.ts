import { Hono } from "hono/tiny";
import { policyFrom } from "../../gate/policy-store.ts";
import { Problem } from "../admin/admin.ts";
import type { WorkerEnv } from "./answers.ts";

/** The one admin route that stays in the Worker, so that it answers as the gate does even while the ledger is down. */
export const verifyRoute = new Hono<WorkerEnv>().get("/verify", async (c) => {
  const { policies, verifier, deployment, platform } = c.env;
  const tasks = c.executionCtx;
  const policy = await policyFrom(policies, tasks);
  if (!policy)
    throw new Problem("unavailable", "The policy cannot be read at the moment. Try again shortly.");
  const openedAt = new URL(c.req.url).origin;
  // A signature comes in this request's own headers, since a query would reach the logs.
  const question = { ...c.req.query(), headers: c.req.raw.headers };
  const { verification } = await import("../admin/verification.ts");
  return c.json(await verification({ verifier, deployment, openedAt, tasks, platform }, policy, question));
});
