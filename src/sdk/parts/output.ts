import type { Part } from "../assembly.ts";

export const outputPart: Part = async ({ options: { outputSchema } }) => {
  if (outputSchema === undefined) return [];
  const { shapeOf } = await import("../../features/output/shape.ts");
  const { structuredOutput } = await import("../../features/output/output.ts");
  return [structuredOutput(await shapeOf(outputSchema))];
};
