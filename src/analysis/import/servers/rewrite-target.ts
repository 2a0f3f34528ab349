/**
 * A path that stands for wherever a rewrite leads, if the part that picks a handler is fixed:
 * `/index.php?q=$1` and `/index.php/$1` lead to `/index.php`, and `/$1.html` to some HTML file.
 */
export function pathOfRewrite(target: string): string | undefined {
  const path = target.replace(/(?:\?|\$is_args|\$args|\$query_string).*/, "").replace(/(?<=\.php)[/$].*/, "");
  if (!/[$%]/.test(path)) return path;
  const extension = /\.\w+$/.exec(path)?.[0];
  return extension && /^\/?[$%][\w{}]+\.\w+$/.test(path) ? `/example${extension}` : undefined;
}
