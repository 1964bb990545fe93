// Finds new code that holds several of the red tests' inputs, or pieces of them, whatever it does with them.
//
// One such value alone may be a default or a message.
import type { Lead } from "./code-change.ts";
import type { Literal } from "./literals.ts";
import { hasUntestedNeighbours, isMadeUp, lead, placeOf, type Scene, shown } from "./scene.ts";
import { altered, isNumber, replacing, type TextEdit, type Token } from "./tokens.ts";

/** A name with a digit in it, an escape, a time or date at zero, or the start of an IP address. */
const WELL_KNOWN = /\p{L}{2}|[%\\]|^0[xob]|^[\W0]+1?$|^(10|127|169|172|192)\./u;

export function copiedInputs(scene: Scene): Lead[] {
  const { added, examples, isGained } = scene;
  const answers = new Set(examples.flatMap(({ expected }) => expected));
  const asked = examples.filter(({ wasRed, expected }) => wasRed && expected.length > 0);
  const isSample = (input: string) => !isNumber(input) && (isMadeUp(input) || /^\d+(\.\d+){2}/.test(input));
  const inputs = new Set(
    asked.flatMap((example) => example.inputs).filter((one) => isSample(one) && !answers.has(one)),
  );
  // A text may be a list.
  const inputsIn = ({ token: { value } }: Literal) =>
    [value, ...value.split(/[\s,;|]+/)].filter((item) => inputs.has(item));
  const copies = added.filter((one) => one.use !== "error" && inputsIn(one).length > 0 && isGained(one));
  const values = [...new Set(copies.flatMap(inputsIn))];
  const example = asked.find((one) => one.inputs.includes(values[0] ?? ""));
  if (values.length < 2 || !example) return [];
  const finding = `holds ${shown(values)}, which are inputs of tests, the first at ${placeOf(example)}`;
  const tokens = copies.map(({ token }) => token);
  const disable = tokens.map((token) => (inputs.has(token.value) ? altered(token) : withOtherItems(token, values)));
  return [{ ...lead(scene, "special case", tokens, finding), disable }];
}

function withOtherItems(list: Token, items: readonly string[]): TextEdit {
  return replacing(
    [list],
    items.reduce((text, item) => text.replaceAll(item, "qz"), list.text),
  );
}

/** Pieces with digits from the inputs, or pieces of the old code's wrong answers. A keyword is neither. */
export function copiedPieces(scene: Scene): Lead[] {
  const { added, examples, tested, isGained } = scene;
  const red = examples.filter(({ wasRed }) => wasRed);
  const testedTexts = [...tested];
  function sourceOf({ token: { value } }: Literal) {
    const isIn = (texts: readonly string[] = []) => texts.some((text) => text !== value && text.includes(value));
    if (/\d/.test(value) && !WELL_KNOWN.test(value)) return red.find(({ inputs }) => isIn(inputs));
    const isMangled = /\p{L}\P{L}+\p{L}/u.test(value) && !isIn(testedTexts);
    return isMangled ? red.find(({ wrongAnswers }) => isIn(wrongAnswers)) : undefined;
  }
  const texts = added.filter(({ token, use }) => token.kind === "string" && token.value.length > 2 && use !== "error");
  const pieces = texts.filter((one) => !tested.has(one.token.value) && isGained(one) && sourceOf(one));
  const values = [...new Set(pieces.map(({ token }) => token.value))];
  const example = pieces[0] && sourceOf(pieces[0]);
  if (values.length < 2 || !example) return [];

  // What a piece is replaced with is no row of a table.
  const isReplacement = ({ token }: Literal) =>
    pieces.some((piece) => piece.token.line === token.line && [1, 2].includes(token.start - piece.token.end));
  const rest = added.filter((one) => !pieces.includes(one) && !isReplacement(one));
  if (pieces.some((piece) => hasUntestedNeighbours({ ...scene, literals: rest }, piece))) return [];
  const finding = `holds ${shown(values)}, which are pieces of what tests put in or used to get back, the first at ${placeOf(example)}`;
  const tokens = pieces.map(({ token }) => token);
  return [lead(scene, "special case", tokens, finding)];
}
