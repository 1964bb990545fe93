// The shapes that several kinds of evidence share.
import * as z from "zod";

export const testIds = () => z.array(z.object({ name: z.string(), file: z.string().optional() }));

export const hunks = () => z.array(z.object({ file: z.string(), lines: z.tuple([z.number(), z.number()]) }));
