import { type Schema, Validator } from "@cfworker/json-schema";
import * as z from "zod";
import type { JsonSchema } from "../../core/model/model.ts";

/** Checks input before rules and hooks see it. If the schema cannot be evaluated, only the server checks. */
export function inputChecker(schema: JsonSchema): z.ZodType<Record<string, unknown>> {
  let validator: Validator | undefined;
  const faultsOf = (input: unknown) => {
    try {
      const draft = /draft-04/.test(String(schema.$schema)) ? "4" : "2020-12";
      validator ??= new Validator(structuredClone(schema) as Schema, draft);
      return validator.validate(input).errors;
    } catch {
      return [];
    }
  };
  return z.looseObject({}).superRefine((input, context) => {
    for (const { error } of faultsOf(input)) context.addIssue({ code: "custom", message: error });
  });
}
