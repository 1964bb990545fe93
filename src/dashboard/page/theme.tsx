// Light or dark. The system's choice holds until the button is pressed, and the browser remembers that.
const KEY = "theme";
const { dataset } = document.documentElement;

export function restoreTheme(): void {
  const theme = withStorage((storage) => storage.getItem(KEY));
  if (theme) dataset.theme = theme;
}

export function Theme() {
  const toggle = () => {
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = dark ? "light" : "dark";
    dataset.theme = theme;
    withStorage((storage) => storage.setItem(KEY, theme));
  };
  return (
    <button type="button" aria-label="Switch between light and dark" title="Light or dark" onClick={toggle}>
      ◐
    </button>
  );
}

function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    // The browser is set to keep no site data, so the choice lasts until a reload.
    return undefined;
  }
}
