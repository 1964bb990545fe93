// Draws what `tmux capture-pane -e` printed.
import { visibleWidth } from "@earendil-works/pi-tui";

const CELL = 8.4;
const LINE = 18;
const MARGIN = 16;
const FONT = "font:14px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;white-space:pre";

const BACKGROUND = "#16181d";
const FOREGROUND = "#dcdfe4";
/** The colours 31 to 36. */
const PALETTE = ["#f07178", "#8fce7f", "#e5c07b", "#6cb0f5", "#c792ea", "#5ccfe6"];

export function svgOf(capture, columns) {
  const lines = capture.replace(/\n$/, "").split("\n");
  let style = {};
  const texts = lines.map((line, row) => {
    let column = 0;
    // biome-ignore lint/suspicious/noControlCharactersInRegex: it matches a style's escape sequence
    const spans = line.split(/\x1b\[([\d;]*)m/).map((part, at) => {
      if (at % 2 === 1) style = part.split(";").reduce((state, code) => restyled(state, Number(code)), style);
      if (at % 2 === 1) return "";
      const attributes = Object.entries(style).map(([name, value]) => (value ? ` ${name}="${value}"` : ""));
      // Each run is put in its cell, as fonts differ in the width of all but ASCII.
      const runs = part.match(/[ -~]+|─+|./gu) ?? [];
      const placed = runs.map((run) => {
        const x = Math.round((MARGIN + column * CELL) * 10) / 10;
        column += visibleWidth(run);
        const text = run.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
        return run.trim() && `<tspan x="${x}"${attributes.join("")}>${text}</tspan>`;
      });
      return placed.join("");
    });
    return spans.join("") && `<text y="${MARGIN + row * LINE + 13}">${spans.join("")}</text>\n`;
  });
  const width = Math.ceil(columns * CELL) + 2 * MARGIN;
  const height = lines.length * LINE + 2 * MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" fill="${FOREGROUND}">
<title>A session in Gaffer's terminal</title>
<style>text{${FONT}}</style>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
${texts.join("")}</svg>
`;
}

function restyled(style, code) {
  if (code === 0) return {};
  if (code === 1) return { ...style, "font-weight": "bold" };
  if (code === 2) return { ...style, "fill-opacity": ".6" };
  if (code === 3) return { ...style, "font-style": "italic" };
  if (code === 4) return { ...style, "text-decoration": "underline" };
  return code >= 31 && code <= 39 ? { ...style, fill: PALETTE[code - 31] } : style;
}
