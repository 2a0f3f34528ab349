import type { Context } from "hono";
import type { Services } from "../../gate/services.ts";
import type { Admin, Caller } from "../admin/admin.ts";

/** The routes behind the sign-in run in the ledger, and get the owner's `Admin` as their bindings. */
export type AdminEnv = { Bindings: Admin };
export type AdminContext = Context<AdminEnv>;

/** The routes that stay in the Worker, which are the public ones and the sign-in, get the isolate's services. */
export type WorkerEnv = { Bindings: Services; Variables: { caller: Caller } };
export type WorkerContext = Context<WorkerEnv>;
