// The open issue is kept in the address, so that Back, reload and bookmarks work.
import { useLayoutEffect, useState } from "preact/hooks";

export const linkTo = (id: string) => `#${new URLSearchParams({ issue: id })}`;

const openIssue = () => new URLSearchParams(location.hash.slice(1)).get("issue") ?? undefined;
const rowLinks = () => [...document.querySelectorAll<HTMLAnchorElement>(".row > a:first-child")];

export function useOpenIssue(): string | undefined {
  const [{ id, previous }, setPlace] = useState<{ id?: string; previous?: string }>({ id: openIssue() });
  useLayoutEffect(() => {
    addEventListener("hashchange", () => setPlace((place) => ({ id: openIssue(), previous: place.id })));
  }, []);
  useLayoutEffect(() => {
    // When an issue is closed, its row gets the focus, unless the filter is being typed in.
    if (!id && previous && !(document.activeElement instanceof HTMLInputElement))
      rowLinks()
        .find((link) => link.hash === linkTo(previous))
        ?.focus();
  }, [id, previous]);
  return id;
}

/** In a narrow window, an open issue takes the board's place. This closes it. */
export function showBoard(): void {
  if (document.querySelector(".board")?.checkVisibility() === false) location.hash = "";
}

export function useKeys(): void {
  useLayoutEffect(() => addEventListener("keydown", onKey), []);
}

function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typing = event.target instanceof HTMLInputElement;
  // With a Korean or Cyrillic layout, the physical key is used instead of its letter.
  const key = /^[ -~]/.test(event.key) ? event.key : event.code.replace("Key", "").toLowerCase();
  if (typing) {
    if (key === "Enter" || key === "ArrowDown") rowLinks()[0]?.focus();
    else return;
  } else if (key === "j" || key === "k") void move(key === "j" ? 1 : -1);
  else if (key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
  else if (key === "Escape" && openIssue()) location.hash = "";
  else return;
  event.preventDefault();
}

/** With an issue open, its neighbour opens in its place. */
async function move(by: number): Promise<void> {
  const id = openIssue();
  const isCurrent = (link: HTMLAnchorElement) => (id ? link.hash === linkTo(id) : link === document.activeElement);
  const row = rowLinks().find(isCurrent)?.parentElement;
  const more = by > 0 && !row?.nextElementSibling && row?.closest("section")?.querySelector<HTMLElement>(".more");
  if (more) {
    more.click();
    // The new rows are rendered before this goes on.
    await new Promise((resolve) => setTimeout(resolve));
  }
  const links = rowLinks();
  const at = links.findIndex(isCurrent);
  const next = links[at < 0 ? 0 : at + by];
  if (id) next?.click();
  if (id) next?.scrollIntoView({ block: "nearest" });
  else next?.focus();
}
