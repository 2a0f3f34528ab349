import type { FC } from "hono/jsx";
import { Hidden, PostForm } from "./fields.tsx";
import { to } from "./links.ts";

export const ModeButton: FC<{
  mode: "enforce" | "monitor";
  revision: number;
  isPrimary?: boolean;
  children: string;
}> = ({ mode, revision, isPrimary, children }) => (
  <PostForm action={to("/mode")}>
    <Hidden values={Object.entries({ mode, revision, intent: "save" })} />
    <button type="submit" class={isPrimary ? "primary" : undefined}>
      {children}
    </button>
  </PostForm>
);
