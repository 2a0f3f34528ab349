import { sha256 } from "hono/utils/crypto";
import { Store } from "./storage.ts";

/** A browser's sign-in, by the dashboard's cookie or by Cloudflare Access. */
export type Session = Readonly<{
  /** Whose forms these are: the name of a token, or an identity that Access vouches for. */
  holder: string;
  /** Only a cookie has these. Access ends its own sessions. */
  id?: string;
  expiresAt?: number;
}>;

/** Past this, the oldest is forgotten. Each takes a sign-in with a real token. */
const MAX_ENDED = 1000;

/** The sessions that have been signed out, and the secret behind the token in the dashboard's forms. */
export class Sessions extends Store {
  readonly #ended = this.ledger.value<readonly Session[]>("ended sessions", []);
  readonly #secret = this.ledger.value<string | null>("form secret", null);

  /** It outlives the session, so that a form can be sent again after signing in anew. Alone it opens nothing. */
  async formTokenOf({ holder, id }: Session): Promise<string | undefined> {
    if (id && this.#ended.read().some((ended) => ended.id === id)) return undefined;
    if (this.#secret.read() === null) this.#secret.write(crypto.randomUUID());
    return (await sha256(`${holder} ${this.#secret.read()}`)) ?? undefined;
  }

  end(session: Session): void {
    const others = this.#ended
      .read()
      .filter(({ id, expiresAt = 0 }) => id !== session.id && expiresAt > this.now());
    this.#ended.write([...others, session].slice(-MAX_ENDED));
  }
}
