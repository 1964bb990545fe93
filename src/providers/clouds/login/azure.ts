import { DefaultAzureCredential } from "@azure/identity";
import type { Credential } from "../../wire.ts";

export async function logIn(): Promise<Credential> {
  const found = await new DefaultAzureCredential().getToken("https://cognitiveservices.azure.com/.default");
  return { key: found.token, expiresAt: found.expiresOnTimestamp };
}
