import type { FC } from "hono/jsx";
import type { Alert } from "../../admin/alerts/alert.ts";
import { Notice } from "./basics.tsx";
import { to } from "./links.ts";

export const Alerts: FC<{ alerts: readonly Alert[] }> = ({ alerts }) => (
  <>
    {alerts.map(({ message, fix, link }) => (
      <Notice tone="warn">
        <strong>{message}</strong>
        <p>
          {fix} <a href={link.to.startsWith("/") ? to(link.to) : link.to}>{link.text}</a>
        </p>
      </Notice>
    ))}
  </>
);
