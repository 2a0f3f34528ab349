import { type Child, createContext, type FC, useContext } from "hono/jsx";
import { ruleName } from "../../../core/policy/describe.ts";
import type { Caller } from "../../admin/admin.ts";
import type { Current } from "../../admin/revisions.ts";
import { to } from "../document.ts";

/** What all parts of a page may ask for, so that it need not be handed down to each. */
export const PageContext = createContext<Readonly<{ now: number; caller?: Caller; current?: Current }>>({
  now: 0,
});

/** The revision that the page shows. */
export function usePolicy(): Current {
  const { current } = useContext(PageContext);
  if (!current) throw new Error("This page was not given the revision that it shows.");
  return current;
}

export function useNow(): number {
  return useContext(PageContext).now;
}

/** `index` is the rule's place in the revision that the page shows. */
export const RuleLink: FC<{ index: number; children?: Child }> = ({ index, children }) => (
  <a href={to(`/rules/${index + 1}`, { revision: usePolicy().revision })}>
    {children ?? ruleName({ index })}
  </a>
);

/** A crawler's name. One that has left the catalogue goes by its id. */
export function useToken(id: string): string {
  return usePolicy().compiled.catalogue.crawlers.get(id)?.token ?? id;
}
