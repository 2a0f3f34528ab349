import type { FC } from "hono/jsx";

export const Pager: FC<{ label: string; page: number; pages: number; linkTo: (page: number) => string }> = ({
  label,
  page,
  pages,
  linkTo,
}) =>
  pages > 1 ? (
    <nav class="pager" aria-label={label}>
      {page > 1 && (
        <a class="button" href={linkTo(page - 1)}>
          Previous
        </a>
      )}
      <span>
        Page {page} of {pages}
      </span>
      {page < pages && (
        <a class="button" href={linkTo(page + 1)}>
          Next
        </a>
      )}
    </nav>
  ) : null;
