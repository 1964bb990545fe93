// The fields of a server's form: how each is put as a question, and how its answer is read.
import { type Schema, Validator } from "@cfworker/json-schema";
import type { PrimitiveSchemaDefinition } from "@modelcontextprotocol/client";
import type { Choice } from "../../core/run/question.ts";

export type Value = string | number | boolean | string[];

/** All kinds of field in one type. */
interface Field {
  type?: string;
  title?: string;
  description?: string;
  default?: Value;
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title: string }[];
  anyOf?: { const: string; title: string }[];
  items?: Field;
}

const LEAVE_EMPTY = "Leave it empty";

export function formField(name: string, schema: PrimitiveSchemaDefinition, required: boolean) {
  const field: Field = schema;
  const listed = optionsOf(field);
  const isList = field.type === "array";
  const labelOf = (value: Value) => listed.find((one) => one.value === value)?.label ?? String(value);
  const preset = field.default === undefined ? "" : [field.default].flat().map(labelOf).join(", ");
  const labels = [...(listed.length === 0 && preset ? [preset] : []), ...listed.map(({ label }) => label)];
  const isPreset = (label: string) => label === preset || (isList && preset.split(", ").includes(label));
  const choice: Choice = {
    question: [field.title ?? name, field.description].filter(Boolean).join(": "),
    options: [
      ...labels.map((label) => (isPreset(label) ? { label, description: "the default" } : { label })),
      ...(required ? [] : [{ label: LEAVE_EMPTY }]),
    ],
    multiSelect: isList,
  };

  function parse(text: string): Value {
    const isNamed = ({ label, value }: Option) => [label, String(value)].some((one) => isSameWord(one, text));
    const option = listed.find(({ label }) => label === text) ?? listed.find(isNamed);
    if (option) return option.value;
    const isNumeric = field.type === "number" || field.type === "integer";
    return isNumeric && Number.isFinite(Number(text)) ? Number(text) : text;
  }

  /** Neither a value nor a fault means that the field stays empty. */
  function read(answer: string): { value?: Value; fault?: string } {
    const text = answer.trim() || preset;
    if (!text || text === LEAVE_EMPTY) return required ? { fault: "It needs an answer." } : {};
    const value = isList ? splitList(text, labels).map((item) => String(parse(item))) : parse(text);
    const fault = new Validator(structuredClone(schema) as Schema).validate(value).errors.at(-1)?.error;
    if (fault && listed.length > 0 && !isList) return { fault: "Choose one of the options." };
    return fault ? { fault } : { value };
  }

  return { choice, read };
}

interface Option {
  label: string;
  value: string | boolean;
}

function optionsOf(field: Field): Option[] {
  if (field.type === "boolean") return [true, false].map((value) => ({ label: value ? "Yes" : "No", value }));
  if (field.items) return optionsOf(field.items);
  const titled = (field.oneOf ?? field.anyOf)?.map((one) => ({ label: one.title, value: one.const }));
  return titled ?? (field.enum ?? []).map((value, at) => ({ label: field.enumNames?.[at] ?? value, value }));
}

const isSameWord = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Front ends join the chosen labels with commas, which a label may hold too. */
function splitList(text: string, labels: readonly string[]): string[] {
  const longestFirst = labels.filter(Boolean).sort((a, b) => b.length - a.length);
  const items: string[] = [];
  for (let rest = text; rest; ) {
    const item = longestFirst.find((label) => `${rest},`.startsWith(`${label},`)) ?? rest.split(",", 1).join("");
    items.push(item.trim());
    rest = rest.slice(item.length + 1).trimStart();
  }
  return items.filter((item) => item && item !== LEAVE_EMPTY);
}
