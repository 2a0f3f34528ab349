// Every page works without this. It keeps the rule editor's preview up to date, and makes long forms easier to read.

const PAUSE_MS = 400;

function keepPreviewLive(form: HTMLFormElement, preview: HTMLElement, url: string): void {
  let timer: number | undefined;
  let pending: AbortController | undefined;

  const update = async (): Promise<void> => {
    pending?.abort();
    pending = new AbortController();
    const { signal } = pending;
    try {
      const response = await fetch(url, { method: "POST", body: new FormData(form), signal });
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      // The server has escaped everything in it, and the page's CSP would run no script from it.
      preview.innerHTML = await response.text();
    } catch {
      if (signal.aborted) return;
      preview.textContent = "The preview could not be updated. Your edit is still here.";
    }
    preview.removeAttribute("aria-busy");
  };

  whenFormsAreRestored(() => {
    if ([...form.elements].some(isEdited)) update();
  });
  form.addEventListener("input", () => {
    preview.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
  });
}

/** After Back, a browser puts back what was typed, with no event to say so. */
function whenFormsAreRestored(run: () => void): void {
  addEventListener("pageshow", () => setTimeout(run));
}

function isEdited(control: Element): boolean {
  if (control instanceof HTMLSelectElement) {
    const served = [...control.options].findIndex((option) => option.defaultSelected);
    return control.selectedIndex !== Math.max(0, served);
  }
  if (control instanceof HTMLTextAreaElement) return control.value !== control.defaultValue;
  if (!(control instanceof HTMLInputElement)) return false;
  return /^(?:checkbox|radio)$/.test(control.type)
    ? control.checked !== control.defaultChecked
    : control.value !== control.defaultValue;
}

/** Nothing that would be saved may be left out of sight. */
function unfoldEdits(): void {
  for (const fold of document.querySelectorAll("details"))
    fold.open ||= [...fold.querySelectorAll("input, select, textarea")].some(isEdited);
}

/** Shows a search field, which hides the folds of a list whose summary lacks its text. */
function filterFolds(search: HTMLInputElement): void {
  search.closest("[hidden]")?.removeAttribute("hidden");
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") event.preventDefault();
  });
  search.addEventListener("input", () => {
    const text = search.value.trim().toLowerCase();
    for (const fold of document.querySelectorAll<HTMLElement>(`#${search.dataset.filters} > details`))
      fold.hidden = !fold.querySelector("summary")?.textContent.toLowerCase().includes(text);
  });
}

whenFormsAreRestored(unfoldEdits);
document.querySelectorAll<HTMLInputElement>("input[data-filters]").forEach(filterFolds);

const form = document.querySelector<HTMLFormElement>("form[data-preview]");
const preview = document.getElementById("preview");
if (form?.dataset.preview && preview) keepPreviewLive(form, preview, form.dataset.preview);

/** The site's service worker may store pages, or ask for them in a way that does not count as opening them. */
async function leaveSiteServiceWorker(): Promise<void> {
  const { active, installing, waiting } = await navigator.serviceWorker.register(
    new URL("../service-worker.js", import.meta.url),
  );
  if (active || !document.querySelector("[data-reopens]")) return;
  const own = installing ?? waiting;
  own?.addEventListener("statechange", () => own.state === "activated" && location.reload());
}

// It fails over plain http and in some private windows, where the site can have none either.
leaveSiteServiceWorker().catch(() => {});
