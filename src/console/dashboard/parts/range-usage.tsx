import type { FC } from "hono/jsx";
import { DEFAULT_TABLE, type Family, type RangeFormat } from "../../api/range-formats.ts";
import { Card } from "./basics.tsx";

interface Props {
  readonly format: RangeFormat;
  readonly family: Family | undefined;
  readonly identifier: string;
  /** Where the refresh script keeps the list. */
  readonly file: string;
}

/** How to have a server or firewall use a list of addresses. */
export const RangeUsage: FC<Props> = ({ format, family, identifier, file }) => {
  if (format === "txt" || format === "json") return null;
  const rules = [
    ...(family === "6"
      ? []
      : [`add rule inet ${DEFAULT_TABLE} input ip saddr @${identifier}_v4 tcp dport 443 accept`]),
    ...(family === "4"
      ? []
      : [`add rule inet ${DEFAULT_TABLE} input ip6 saddr @${identifier}_v6 tcp dport 443 accept`]),
  ];
  return (
    <Card title="Use it">
      {format === "nginx" && (
        <>
          <p>
            In the <code>http</code> block, this sets a variable to 1 for a listed address. Behind Cloudflare,
            have <code>real_ip_header</code> restore the client's address first.
          </p>
          <pre id="usage">{`geo $${identifier} {\n  default 0;\n  include ${file};\n}`}</pre>
        </>
      )}
      {format === "nft" && (
        <>
          <p>
            Put this at the end of <code>nftables.conf</code>. For a table other than{" "}
            <code>inet {DEFAULT_TABLE}</code>, add <code>table=NAME</code> to the URL's query.
          </p>
          <pre id="usage">{[`include "${file}"`, ...rules].join("\n")}</pre>
        </>
      )}
      {format === "csv" && (
        <p>
          In Cloudflare's dashboard, make a list of IP addresses and upload the file to it. An IPv6 range
          narrower than /64 is widened to /64, so that Cloudflare takes it. The list does not update itself.
        </p>
      )}
    </Card>
  );
};
