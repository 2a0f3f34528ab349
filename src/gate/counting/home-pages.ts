import { isDecoded, readAtMost } from "../../core/body.ts";
import { BoundedMap } from "../../core/collections.ts";
import type { Location } from "../../core/location.ts";
import { locationOf } from "../../core/location.ts";
import type { Tasks } from "../../core/platform.ts";
import { MINUTE, SECOND, within } from "../../core/time.ts";
import type { Counter } from "./counter.ts";
import { MAX_LISTED } from "./tally.ts";

const LOOK_EVERY_MS = 3 * MINUTE;
/** A robots meta tag is in the head, which may have much inline style before it. */
const MAX_BYTES = 256 * 1024;
const TIME_LIMIT_MS = 15 * SECOND;
const KEPT_HEADERS = ["content-type", "x-robots-tag"];

/** Now and then copies a home page on its way to a search engine, for the ledger to judge. */
export class HomePages {
  readonly #counter: Counter;
  readonly #now: () => number;
  readonly #lookedAt = new BoundedMap<string, number>(MAX_LISTED.hosts);
  /** Where `/` redirects to on its own host, as it does to `/en/`. */
  readonly #homeOf = new BoundedMap<string, string>(MAX_LISTED.hosts);

  constructor(counter: Counter, now: () => number) {
    this.#counter = counter;
    this.#now = now;
  }

  /** `response` is the site's own, without marks. The crawler never waits for the copy. */
  look({ url, method }: Request, { host, target }: Location, response: Response, tasks: Tasks): void {
    if (method !== "GET" || (target !== "/" && target !== this.#homeOf.get(host))) return;
    const { status, headers } = response;
    const redirect = target === "/" && status > 300 && headers.get("location");
    const moved = redirect && URL.canParse(redirect, url) && locationOf(new URL(redirect, url).href);
    if (moved && moved.host === host) this.#homeOf.set(host, moved.target);
    if (
      status !== 200 ||
      !isDecoded(response) ||
      this.#now() - (this.#lookedAt.get(host) ?? 0) < LOOK_EVERY_MS
    )
      return;
    if (target === "/") this.#homeOf.set(host, target);
    this.#lookedAt.set(host, this.#now());
    const copy = response.clone();
    const kept = KEPT_HEADERS.map((name): [string, string] => [name, headers.get(name) ?? ""]);
    const reading = within(TIME_LIMIT_MS, () => readAtMost(copy, MAX_BYTES));
    // A page that breaks off says nothing either way.
    tasks.waitUntil(
      reading.then(
        ({ bytes }) => this.#counter.addHomePage({ url, headers: kept, bytes }, tasks),
        () => {},
      ),
    );
  }
}
