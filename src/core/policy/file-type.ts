import { pathOf } from "../location.ts";

/** Each kind of file, with the extensions that show it and their media types. */
const KINDS = {
  pdf: { pdf: "application/pdf" },
  image: {
    ...withPrefix("image/", "png gif webp avif bmp heic heif tiff apng jxl"),
    jpg: "image/jpeg",
    jpeg: "image/jpeg",
    tif: "image/tiff",
    svg: "image/svg+xml",
    ico: "image/x-icon",
  },
  video: {
    ...withPrefix("video/", "mp4 webm mpeg"),
    m4v: "video/mp4",
    mpg: "video/mpeg",
    ogv: "video/ogg",
    mov: "video/quicktime",
    mkv: "video/x-matroska",
    avi: "video/x-msvideo",
    wmv: "video/x-ms-wmv",
  },
  audio: {
    ...withPrefix("audio/", "aac flac ogg opus wav"),
    mp3: "audio/mpeg",
    m4a: "audio/mp4",
    m4b: "audio/mp4",
    oga: "audio/ogg",
  },
  document: {
    doc: "application/msword",
    xls: "application/vnd.ms-excel",
    ppt: "application/vnd.ms-powerpoint",
    docx: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    pptx: "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    odt: "application/vnd.oasis.opendocument.text",
    ods: "application/vnd.oasis.opendocument.spreadsheet",
    odp: "application/vnd.oasis.opendocument.presentation",
    rtf: "application/rtf",
  },
  html: { html: "text/html", htm: "text/html", xhtml: "application/xhtml+xml" },
} as const;

export type Kind = keyof typeof KINDS;
export const KIND_NAMES = Object.keys(KINDS) as Kind[];

const MEDIA_BY_EXTENSION = new Map<string, string>([
  ...Object.values(KINDS).flatMap((extensions) => Object.entries<string>(extensions)),
  ...Object.entries({
    ...withPrefix("text/", "css csv"),
    ...withPrefix("application/", "json xml zip"),
    ...withPrefix("font/", "woff woff2"),
    txt: "text/plain",
    js: "text/javascript",
    mjs: "text/javascript",
    epub: "application/epub+zip",
  }),
]);

const KIND_BY_MEDIA: readonly (readonly [RegExp, Kind])[] = [
  [/^(?:text\/html|application\/xhtml\+xml)$/, "html"],
  [/^application\/(?:x-)?pdf$/, "pdf"],
  [/^image\//, "image"],
  [/^video\//, "video"],
  [/^audio\//, "audio"],
  [
    /^(?:text\/rtf|application\/(?:rtf|msword|vnd\.(?:ms-(?:word|excel|powerpoint)|openxmlformats-office|oasis\.opendoc)))/,
    "document",
  ],
];

/** Labels that servers give a file when they do not know, or want it saved and not shown. */
const GENERIC =
  /^(?:|multipart\/byteranges|(?:application|binary)\/(?:octet-stream|binary|unknown|(?:x-|force-)?download))$/;

/** The part of a response that rules can select on. */
export type ResponseHead = Readonly<{
  status: number;
  headers: { get(name: string): string | null };
}>;

/**
 * A response's media type. A missing or generic `Content-Type` says nothing, nor does that of a redirect or
 * a 304, which is often the server's default. Then the `Content-Disposition` file name decides, and then the URL.
 */
export function mediaTypeOf({ status, headers }: ResponseHead, target: string): string {
  const declared = /^[^;,\s]*/.exec(headers.get("content-type") ?? "")?.[0].toLowerCase() ?? "";
  if ((status < 300 || status >= 400) && !GENERIC.test(declared)) return declared;
  const fileName = fileNameOf(headers.get("content-disposition") ?? "");
  return (
    mediaTypeByName(fileName) ?? mediaTypeByName(pathOf({ target })) ?? (isRedirect(status) ? "" : declared)
  );
}

export function isRedirect(status: number): boolean {
  return status >= 300 && status < 400 && status !== 304;
}

export function mediaTypeByName(name: string): string | undefined {
  const dot = name.lastIndexOf(".");
  return dot < 0 ? undefined : MEDIA_BY_EXTENSION.get(name.slice(dot + 1).toLowerCase());
}

export function kindOf(mediaType: string): Kind | undefined {
  return KIND_BY_MEDIA.find((entry) => entry[0].test(mediaType))?.[1];
}

/** In a rule's `types`, `.pdf` is the extension of the URL's path. */
export function isExtension(type: string): boolean {
  return type.startsWith(".");
}

/** Whether a rule's `types` take in a response of this media type, at this canonical target. */
export function isOfTypes(types: readonly string[], mediaType: string, target: string): boolean {
  const kind = kindOf(mediaType);
  return types.some((type) =>
    isExtension(type) ? pathOf({ target }).toLowerCase().endsWith(type) : type === mediaType || type === kind,
  );
}

/** A file that an entry of a rule's `types` would match, for showing what the rule does. */
export function exampleFileOf(type: string): { name: string; mediaType: string } {
  if (isExtension(type))
    return { name: `example${type}`, mediaType: mediaTypeByName(type) ?? "application/octet-stream" };
  const known = [...MEDIA_BY_EXTENSION].find(([, media]) => media === type || kindOf(media) === type);
  return known ? { name: `example.${known[0]}`, mediaType: known[1] } : { name: "example", mediaType: type };
}

function fileNameOf(disposition: string): string {
  const name =
    /\bfilename\*\s*=([^;]*)/i.exec(disposition) ?? /\bfilename\s*=\s*("[^"]*"|[^;]*)/i.exec(disposition);
  return name?.[1]?.replace(/["']/g, "").trim() ?? "";
}

function withPrefix(prefix: string, extensions: string): Record<string, string> {
  return Object.fromEntries(extensions.split(" ").map((extension) => [extension, prefix + extension]));
}
