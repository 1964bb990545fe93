// Splits what is read from the terminal into whole keys and pastes.
import { isKeyRelease, matchesKey, StdinBuffer } from "@earendil-works/pi-tui";

export const PASTE_START = "\x1b[200~";
export const PASTE_END = "\x1b[201~";

const ESC = "\x1b";
/** How long a lone Esc waits for the rest of a sequence. */
const ESCAPE_MS = 40;
/** The reads of one paste follow each other faster than anyone types. */
const BURST_MS = 15;
/** Some terminals write the path of a dropped file as if it were typed, but in one read. */
const DROPPED_IMAGE = /^["']?(~?\/|file:\/\/).*\.(png|jpe?g|gif|webp)["']? ?$/i;
/** The longest pause within a series of Esc presses. */
const SERIES_MS = 600;

/** Presses of Esc in quick succession, with no other key between them. */
export interface EscapeSeries {
  count: number;
}

/** Returns the function that takes each key, and gives the series that it belongs to. Any other key's has no presses. */
export function trackEscapes(): (key: string) => EscapeSeries {
  let series: EscapeSeries = { count: 0 };
  let lastAt = 0;
  return (key) => {
    const isEscape = matchesKey(key, "escape");
    if (!isEscape || performance.now() - lastAt > SERIES_MS) series = { count: 0 };
    if (isEscape) series.count++;
    lastAt = performance.now();
    return series;
  };
}

/** Returns the function that takes each read. A paste reaches `onKey` whole, between its markers. */
export function decodeKeys(onKey: (key: string) => void): (read: string) => void {
  const buffer = new StdinBuffer({ timeout: ESCAPE_MS });
  const paste = (text: string) => onKey(PASTE_START + text + PASTE_END);
  let inPaste = false;
  let tail = "";
  let held = "";
  let burstUntil = 0;
  buffer.on("data", (key) => {
    // Two presses of Esc that arrive together would read as Alt-Esc.
    if (key === ESC + ESC) for (const one of key) onKey(one);
    else if (!isKeyRelease(key)) onKey(key);
  });
  buffer.on("paste", paste);

  return (read) => {
    let text = held + buffer.flush().join("") + read;
    // Hold back an incomplete paste marker until its rest arrives, however slow the connection is.
    const opening = text.slice(Math.max(0, text.lastIndexOf("\x1b")));
    held = opening.length > 1 && opening !== PASTE_START && PASTE_START.startsWith(opening) ? opening : "";
    text = text.slice(0, text.length - held.length);
    if (text === "") return;

    const isPlain = !inPaste && !/[^\P{Cc}\r\n\t]/u.test(text);
    if (isPlain && DROPPED_IMAGE.test(text)) return paste(text);
    // Without bracketed paste, a line break with text on both sides in one read means a paste.
    if (isPlain && (/[^\r\n][\r\n]+[^\r\n]/.test(text) || performance.now() < burstUntil)) {
      paste(text);
      burstUntil = performance.now() + BURST_MS;
      return;
    }
    const start = (tail + text).lastIndexOf(PASTE_START);
    const end = (tail + text).lastIndexOf(PASTE_END);
    if (start !== end) inPaste = start > end;
    tail = (tail + text).slice(1 - PASTE_END.length);
    buffer.process(text);
  };
}
