import { GoogleAuth } from "google-auth-library";
import type { Credential } from "../../wire.ts";

export async function logIn(): Promise<Credential> {
  const projectId = process.env.ANTHROPIC_VERTEX_PROJECT_ID?.trim() || undefined;
  const auth = new GoogleAuth({ scopes: "https://www.googleapis.com/auth/cloud-platform", projectId });
  const client = await auth.getClient();
  const { authorization, ...headers } = Object.fromEntries(await client.getRequestHeaders());
  return {
    key: authorization?.replace(/^Bearer /, ""),
    headers,
    project: await auth.getProjectId().catch(() => client.quotaProjectId),
    expiresAt: client.credentials.expiry_date ?? undefined,
  };
}
