import type { Context } from "hono";
import type { Admin, Caller } from "../admin/admin.ts";
import type { Deployment } from "../admin/deployment.ts";
import type { FeedStore } from "../feeds/store.ts";
import type { Verifier } from "../gate/verifier.ts";
import type { Session } from "../ledger/sessions.ts";
import type { Platform } from "../platform/platform.ts";
import type { PolicySource } from "../policy/storage/store.ts";
import type { Credentials } from "./sign-in.ts";

/** The routes behind the sign-in run in the ledger, and get the owner's `Admin` as their bindings. */
export type AdminEnv = { Bindings: Admin };
export type AdminContext = Context<AdminEnv>;

/** What the routes that stay in the Worker have at hand: the public ones, and the sign-in. */
export interface WorkerBindings {
  readonly platform: Platform;
  readonly deployment: Deployment;
  readonly credentials: Credentials;
  readonly policies: PolicySource;
  readonly feeds: FeedStore;
  readonly verifier: Verifier;
  /** Throws a `Problem` if the ledger does not answer. */
  readonly askLedger: <T>(ask: (ledger: SessionKeeper) => Promise<T>) => Promise<T>;
}

interface SessionKeeper {
  formTokenOf(session: Session): Promise<string | undefined>;
  endSession(session: Session): Promise<void>;
}

export type WorkerEnv<Bindings = WorkerBindings> = { Bindings: Bindings; Variables: { caller: Caller } };
export type WorkerContext = Context<WorkerEnv>;
