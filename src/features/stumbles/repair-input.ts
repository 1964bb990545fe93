// Puts a call's input in the form that its JSON Schema asks for. A value that the schema takes is never changed.
import type { JsonSchema } from "../../core/model/model.ts";
import { objectsIn, referent, requiredOf } from "../../core/tools/json-schema.ts";
import { isObject, type JsonObject, jsonIn } from "../../core/util/json.ts";
import { nearName } from "./names.ts";

/** Bounds the reading of a schema that refers to itself. */
const MAX_DEPTH = 8;
/** Fields under which models nest the whole input. */
const WRAPPERS = ["arguments", "parameters", "input", "args"];
/** What models write in a field that they mean to leave out. `None` is Python's null, but `none` can be a choice. */
const PLACEHOLDER = /^(|null|NULL|None|nil|undefined|[nN]\/[aA]|<(optional|omit|unset|empty)>)$/;

export function repairInput(input: JsonObject, schema: JsonSchema): JsonObject {
  const repaired = repairValue(unwrapped(input, schema), formsOf(schema, schema), schema);
  return isObject(repaired) ? repaired : input;
}

/** `{"arguments": {…}}` stands for its content, if the tool has no such field and knows all those within. */
function unwrapped(input: JsonObject, schema: JsonSchema): JsonObject {
  const [key = "", ...others] = Object.keys(input);
  const fields = fieldsOf(schema);
  if (others.length > 0 || !WRAPPERS.includes(key) || key in fields || requiredOf(schema).length === 0) return input;
  const inner = typeof input[key] === "string" ? jsonIn(input[key]) : input[key];
  return isObject(inner) && Object.keys(inner).every((name) => Object.hasOwn(fields, name)) ? inner : input;
}

/** The alternatives that a schema allows, with references followed. What cannot be read allows anything. */
function formsOf(schema: unknown, root: JsonSchema, depth = 0): JsonSchema[] {
  if (!isObject(schema) || depth > MAX_DEPTH) return [{}];
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  // Each of these must hold. Keeping only the last of two like keywords allows more, and so repairs less.
  const parts = [...($ref ? [referent(root, $ref)] : []), ...objectsIn(allOf)];
  const choices = anyOf ?? oneOf;
  const groups = [...parts.map((part) => [part]), ...(Array.isArray(choices) ? [choices] : [])];
  return groups.reduce<JsonSchema[]>(
    (forms, group) => {
      const members = group.flatMap((member) => formsOf(member, root, depth + 1));
      return forms.flatMap((form) => members.map((member) => ({ ...form, ...member })));
    },
    [own],
  );
}

function repairValue(given: unknown, forms: JsonSchema[], root: JsonSchema): unknown {
  const isAllowed = (value: unknown) => forms.some((form) => fits(value, form));
  const decoded = typeof given === "string" && !isAllowed(given) ? decode(given) : undefined;
  const value = decoded !== undefined && isAllowed(decoded) ? decoded : given;
  const [form, ...others] = forms.filter((one) => fits(value, one));
  // With several forms, what is wrong in one may be right in another.
  if (!form || others.length > 0) return value;
  if (isObject(value)) return repairFields(value, form, root);
  if (!Array.isArray(value)) return value;
  const tuple = [form.prefixItems, form.items].find(Array.isArray) ?? [];
  return value.map((item, at) => repairValue(item, formsOf(tuple[at] ?? form.items, root), root));
}

function repairFields(object: JsonObject, form: JsonSchema, root: JsonSchema): JsonObject {
  const fields = fieldsOf(form);
  const required = requiredOf(form);
  const entries = Object.entries(withRightNames(object, form)).flatMap(([name, given]) => {
    const isNamed = Object.hasOwn(fields, name);
    if (!isNamed && form.patternProperties) return [[name, given]];
    const forms = formsOf(isNamed ? fields[name] : form.additionalProperties, root);
    const value = repairValue(given, forms, root);
    const isOptional = isNamed && !required.includes(name);
    return isOptional && standsForNothing(value, forms) ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

/** Gives a missing field the value of the one unknown field that is spelled nearly like it, and like no other. */
function withRightNames(object: JsonObject, form: JsonSchema): JsonObject {
  const known = Object.keys(fieldsOf(form));
  const unknown = Object.keys(object).filter((name) => !known.includes(name));
  // Where a schema invites further fields, one that looks like an optional field may be meant as it is.
  const wanted = [...requiredOf(form), ...(form.additionalProperties || form.patternProperties ? [] : known)];
  const missing = wanted.filter((name) => !Object.hasOwn(object, name));
  const rightName = (written: string) => {
    const name = nearName(written, missing);
    return name !== undefined && nearName(name, unknown) === written ? name : written;
  };
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [rightName(name), value]));
}

function standsForNothing(value: unknown, forms: JsonSchema[]): boolean {
  if (forms.some((form) => fits(value, form))) return false;
  if (typeof value !== "string") return typeof value === "object" && Object.keys(value ?? {}).length === 0;
  // Where a field has a single choice, the only other thing to say is nothing.
  const choices = forms.flatMap((form) => choicesOf(form) ?? []);
  return PLACEHOLDER.test(value.trim()) || (value === "none" && choices.length === 1);
}

/** The value that a string spells. Undefined if it spells none, or a number that would lose digits. */
function decode(text: string): unknown {
  const value = jsonIn(/^\s*(true|false)\s*$/i.test(text) ? text.toLowerCase() : text);
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return undefined;
  return typeof value === "string" ? undefined : value;
}

/** Whether a value is of the kind that a form asks for. Ranges and contents are left to the tool's own check. */
function fits(value: unknown, form: JsonSchema): boolean {
  if (value === null && form.nullable === true) return true;
  if (value === "" && Number(form.minLength) > 0) return false;
  const choices = choicesOf(form);
  const isChoice = (choice: unknown) => choice === value || (isStructure(choice) && isStructure(value));
  if (choices && !choices.some(isChoice)) return false;
  return form.type === undefined || [form.type].flat().some((type) => isOfType(value, type));
}

function isOfType(value: unknown, type: unknown): boolean {
  if (type === "null") return value === null;
  if (type === "integer") return Number.isInteger(value);
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isObject(value);
  // A type that JSON Schema does not have, such as `any`, rules nothing out.
  return type === "string" || type === "number" || type === "boolean" ? typeof value === type : true;
}

const isStructure = (value: unknown) => typeof value === "object" && value !== null;

function choicesOf(form: JsonSchema): unknown[] | undefined {
  if ("const" in form) return [form.const];
  return Array.isArray(form.enum) ? form.enum : undefined;
}

function fieldsOf({ properties }: JsonSchema): JsonObject {
  return isObject(properties) ? properties : {};
}
