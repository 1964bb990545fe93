import * as z from "zod";

/**
 * A login in a GraphQL answer, as REST spells it. GraphQL leaves "[bot]" off an app's name, which could then be taken
 * for the user of that name. A deleted account has no login, and nor has the placeholder for an imported one.
 */
export const actor = z
  .object({ __typename: z.string(), login: z.string() })
  .nullish()
  .transform((account) => {
    if (account?.__typename === "Bot") return `${account.login}[bot]`;
    return account?.__typename === "Mannequin" ? undefined : account?.login;
  });
