// Every page works without this. It only keeps the rule editor's preview up to date while the owner types.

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

  form.addEventListener("input", () => {
    preview.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
  });
}

const form = document.querySelector<HTMLFormElement>("form[data-preview]");
const preview = document.getElementById("preview");
if (form?.dataset.preview && preview) keepPreviewLive(form, preview, form.dataset.preview);
