import { isObject } from "../../../core/collections.ts";
import type { FieldNames } from "./fields.ts";

/** Logs of values in a fixed order, each written as an nginx `log_format`. */
export const TEMPLATES = {
  "AWS Application Load Balancer":
    '$type $time_iso8601 $balancer $remote_addr $backend $received $waited $sent $status $backend_status $bytes_in $bytes_out "$request" "$http_user_agent" $rest',
  "AWS Classic Load Balancer":
    '$time_iso8601 $balancer $remote_addr $backend $received $waited $sent $status $backend_status $bytes_in $bytes_out "$request" "$http_user_agent" $rest',
  "Nginx Proxy Manager, a proxy host":
    '[$time_local] $upstream_cache_status $upstream_status $status - $request_method $scheme $host "$request_uri" [Client $remote_addr] $sizes_and_backend] "$http_user_agent" "$http_referer"',
  "Nginx Proxy Manager, any other host":
    '[$time_local] $status - $request_method $scheme $host "$request_uri" [Client $remote_addr] $sizes] "$http_user_agent" "$http_referer"',
};

/** The headers in which a proxy passes on its client's address. */
const FORWARDING = [
  "X-Forwarded-For",
  "X-Original-Forwarded-For",
  "Cf-Connecting-Ip",
  "True-Client-Ip",
  "Fastly-Client-Ip",
  "Fly-Client-Ip",
  "X-Azure-Clientip",
  "X-Client-Ip",
  "X-Real-Ip",
  "Forwarded",
];

/**
 * nginx's variables, and the keys that people give them in a JSON `log_format`.
 * Case and punctuation do not count, so `user_agent` also stands for `userAgent` and `User-Agent`.
 */
export const NGINX_FIELDS: FieldNames = {
  userAgent: ["http_user_agent", "user_agent", "user_agent.original", "agent", "ua"],
  address: ["remote_addr", "remote_address", "remote_ip", "client_ip", "client_addr", "client", "ip"],
  forwarded: [
    ...FORWARDING.flatMap((header) => [`http_${header}`, header]),
    ...[
      "proxy_add_x_forwarded_for",
      "x_forward_for",
      "forwarded_for",
      "xff",
      "real_ip",
      "proxy_protocol_addr",
    ],
    // Beside `remote_addr`, this is what the owner worked out from a header.
    "client_ip",
  ],
  host: ["http_host", "host", "vhost", "server_name"],
  target: ["request_uri", "request_url", "request", "url", "uri", "path", "request_path", "document_uri"],
  query: ["args", "query_string", "query", "request_query"],
  status: ["status", "status_code", "response_status", "response_code", "response"],
  contentType: ["sent_http_content_type", "upstream_http_content_type"],
  time: ["time_iso8601", "time_local", "msec", "timestamp", "time", "ts"],
};

/** The W3C extended format of IIS and CloudFront, whose `#Fields:` line names the columns. */
export const W3C_FIELDS: FieldNames = {
  userAgent: ["cs(User-Agent)"],
  address: ["c-ip"],
  forwarded: [...FORWARDING.flatMap((header) => [header, `cs(${header})`]), "OriginalIP"],
  // CloudFront's `cs(Host)` is the distribution's own name.
  host: ["x-host-header", "cs-host", "cs(Host)"],
  target: ["cs-uri", "cs-uri-stem"],
  query: ["cs-uri-query"],
  status: ["sc-status"],
  contentType: ["sc-content-type", "sc(Content-Type)"],
  date: ["date"],
  time: ["time"],
};

export type JsonRecord = Readonly<Record<string, unknown>>;

export type JsonFormat = Readonly<{
  /** A line is in this format if it has any of these keys. Here and in `fields`, a dot leads into an object. */
  keys: readonly string[];
  fields: FieldNames;
  /** The user agent's key is left out when the client sent none, provided that the line has one of these. */
  agentOptionalWith?: readonly string[];
  isPercentEncoded?: true;
  /** The key by which to count a request once, where it may have several lines. */
  requestIdKey?: string;
  isNotARequest?: (record: JsonRecord) => boolean;
  isInternal?: (record: JsonRecord) => boolean;
}>;

/** JSON logs with keys of their own. Any other is read by `NGINX_FIELDS`. */
export const JSON_FORMATS: Readonly<Record<string, JsonFormat>> = {
  Caddy: {
    keys: ["request.headers.User-Agent.0", "request.proto", "request.client_ip", "request.remote_ip"],
    fields: {
      userAgent: ["request.headers.User-Agent.0"],
      // Caddy 2.7 added the first, and 2.5 the second.
      address: ["request.client_ip", "request.remote_ip", "request.remote_addr"],
      forwarded: FORWARDING.map((header) => `request.headers.${header}`),
      host: ["request.host"],
      target: ["request.uri"],
      status: ["status"],
      contentType: ["resp_headers.Content-Type.0"],
      time: ["ts"],
    },
    agentOptionalWith: ["request.headers"],
    // Its error and debug messages repeat a request that the access log has too.
    isNotARequest: ({ logger }) => typeof logger === "string" && !logger.startsWith("http.log.access"),
  },
  Traefik: {
    keys: ["ClientHost", "ClientAddr", "DownstreamStatus"],
    fields: {
      userAgent: ["request_User-Agent"],
      address: ["ClientHost", "ClientAddr"],
      forwarded: FORWARDING.map((header) => `request_${header}`),
      host: ["RequestHost", "RequestAddr"],
      target: ["RequestPath"],
      status: ["DownstreamStatus"],
      contentType: ["downstream_Content-Type"],
      time: ["StartUTC", "time"],
    },
    agentOptionalWith: ["ClientHost", "ClientAddr"],
  },
  "Cloudflare Logpush": {
    keys: [
      "ClientRequestUserAgent",
      "ClientIP",
      "ClientRequestURI",
      "ClientRequestHost",
      "EdgeStartTimestamp",
    ],
    fields: {
      userAgent: ["ClientRequestUserAgent"],
      address: ["ClientIP"],
      forwarded: FORWARDING.map((header) => `RequestHeaders.${header.toLowerCase()}`),
      host: ["ClientRequestHost"],
      target: ["ClientRequestURI", "ClientRequestPath"],
      status: ["EdgeResponseStatus"],
      contentType: ["EdgeResponseContentType"],
      time: ["EdgeStartTimestamp"],
    },
    // A Worker's own fetches are logged too, and would count each request twice.
    isInternal: ({ WorkerSubrequest, ClientRequestSource }) =>
      WorkerSubrequest === true || (ClientRequestSource || "eyeball") !== "eyeball",
  },
  "Vercel log drain": {
    keys: ["proxy.userAgent", "deploymentId"],
    fields: {
      userAgent: ["proxy.userAgent.0"],
      address: ["proxy.clientIp"],
      host: ["proxy.host"],
      target: ["proxy.path"],
      status: ["proxy.statusCode", "statusCode"],
      time: ["proxy.timestamp", "timestamp"],
    },
    agentOptionalWith: ["proxy"],
    requestIdKey: "requestId",
    // A build's output has no `proxy`, and -1 marks a page that was rebuilt in the background.
    isNotARequest: ({ proxy }) => !isObject(proxy) || proxy.statusCode === -1,
  },
  CloudFront: { keys: ["c-ip"], fields: W3C_FIELDS, isPercentEncoded: true },
};

/** What servers say about themselves. A container's output has these between the requests. */
export const SERVER_MESSAGES = {
  "nginx's error log": /^\d{4}\/\d\d\/\d\d [\d:]{8} \[[a-z]+\] \d+#/,
  "nginx's container as it starts": /^(?:\/docker-entrypoint|\d\d-[\w-]+)\.sh: /,
  "Apache's error log": /^\[\w{3} \w{3} [ \d]\d [\d:.]+ \d{4}\] \[/,
  "Caddy's console format": /^[\d/ :.e+]+\t\S+\t(?!http\.log\.access)[a-z][\w.]*\t/,
};
