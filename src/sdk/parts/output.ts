import type * as z from "zod";
import type { JsonSchema } from "../../core/model/model.ts";
import type { Part } from "../assembly.ts";

export interface OutputOptions {
  /** The shape of the final answer, which comes back as `structuredOutput`. */
  outputSchema?: z.ZodType | JsonSchema;
}

export const outputPart: Part<OutputOptions> = async ({ options: { outputSchema } }) => {
  if (outputSchema === undefined) return [];
  const { shapeOf } = await import("../../features/output/shape.ts");
  const { structuredOutput } = await import("../../features/output/output.ts");
  return [structuredOutput(await shapeOf(outputSchema))];
};
