// The open issue is kept in the address, so that Back, reload and bookmarks work.
import { useLayoutEffect, useState } from "preact/hooks";

export const linkTo = (id: string) => `#${new URLSearchParams({ issue: id })}`;

const openIssue = () => new URLSearchParams(location.hash.slice(1)).get("issue") ?? undefined;
const rowLinks = () => [...document.querySelectorAll<HTMLAnchorElement>(".row > a")];

export function useOpenIssue(): string | undefined {
  const [{ id, previous }, setPlace] = useState<{ id?: string; previous?: string }>({ id: openIssue() });
  useLayoutEffect(() => {
    addEventListener("hashchange", () => setPlace((place) => ({ id: openIssue(), previous: place.id })));
  }, []);
  useLayoutEffect(() => {
    // When an issue is closed, its row gets the focus.
    if (!id && previous)
      rowLinks()
        .find((link) => link.hash === linkTo(previous))
        ?.focus();
  }, [id, previous]);
  return id;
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
  } else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
  else if (key === "Escape" && openIssue()) location.hash = "";
  else return;
  event.preventDefault();
}

/** With an issue open, its neighbour opens in its place. */
function move(by: number): void {
  const links = rowLinks();
  const id = openIssue();
  const at = links.findIndex((link) => (id ? link.hash === linkTo(id) : link === document.activeElement));
  const next = links[at < 0 ? 0 : at + by];
  if (id) next?.click();
  if (id) next?.scrollIntoView({ block: "nearest" });
  else next?.focus();
}
