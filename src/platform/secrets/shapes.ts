// For the few texts that can quote a secret whose value Gaffer was never given.

const SHAPES = [
  // Vendors' keys. In JSON one may follow an escape.
  /(?:\b|(?<=\\[nrt]))(?:sk-|AIza|AKIA|ASIA)[\w*-]{12,}/g,
  /(?<=Bearer |(?:key|token|secret|password)=)(?!\[redacted)[^\s"'\\)@]+/gi,
  /(?<=:\/\/[^\s:/]{1,256}:)(?!\[redacted)[^\s"'\\)@]+(?=@)/g,
];

/** Replaces whatever looks like a secret. That would mangle source code, so it is only for messages. */
export function redactLookalikes(text: string): string {
  return SHAPES.reduce((rest, shape) => rest.replace(shape, "[redacted]"), text);
}
