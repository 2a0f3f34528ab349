import { RANGE_FORMATS, type RangeFormat } from "../../api/range-formats.ts";

const REPLACE = 'mv "$new" "$file"';

/** How a downloaded file, `$new`, takes the place of `$file`. Any command that fails ends the script. */
const INSTALL: Readonly<Record<RangeFormat, string>> = {
  txt: REPLACE,
  json: REPLACE,
  csv: REPLACE,
  nft: `nft -f "$new"\n${REPLACE}`,
  nginx: `[ ! -e "$file" ] || cp -p "$file" "$new.old"
${REPLACE}
if ! { nginx -t -q && nginx -s reload; }; then
  if [ -e "$new.old" ]; then mv "$new.old" "$file"; else rm "$file"; fi
  exit 1
fi`,
};

/** A shell script that keeps `file` up to date with `url`, and leaves it as it was if anything fails. */
export function refreshScript(url: string, format: RangeFormat, file: string): string {
  return `#!/bin/sh
# Refreshes a crawlgate address list. On any failure the old file stays.
set -eu
PATH=$PATH:/usr/sbin:/sbin
url='${url.replaceAll("'", "%27")}'
file=\${1:-${file}}

new=$(mktemp "$file.XXXXXX")
trap 'rm -f "$new" "$new.old"' EXIT
answer=$(curl -sS --max-time 60 -o "$new" -w '%{http_code} %{content_type}' "$url")
case $answer in
  "200 ${RANGE_FORMATS[format].mediaType}"*) ;;
  *) echo "$url answered $answer: $(head -c 300 "$new")" >&2; exit 1 ;;
esac
if cmp -s "$new" "$file"; then exit 0; fi

chmod 644 "$new"
${INSTALL[format]}
`;
}
