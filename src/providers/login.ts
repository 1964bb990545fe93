// Credentials that expire: the key that `apiKeyHelper` prints, and a cloud's. They are fetched when a request needs them.
import { ModelError, type ModelEvent } from "../core/model/model.ts";
import { unlessAborted } from "../core/util/abort.ts";
import { jsonIn } from "../core/util/json.ts";
import { memoize } from "../core/util/memoize.ts";
import { oneLine, printable } from "../core/util/text.ts";
import { type ExecuteOptions, execute } from "../platform/process/execute.ts";
import type { Processes } from "../platform/process/spawn.ts";
import { ownProgram } from "../platform/program.ts";
import { withoutSecrets } from "../platform/secrets/index.ts";
import type { CloudLogin, Credential, Login, LoginPlace, LoginReply, Target } from "./wire.ts";

/** Long enough to approve a sign-in in the browser. */
const TIMEOUT_MS = 120_000;
/** A cloud's token is renewed this long before it expires, since clocks differ and requests take time to arrive. */
const MARGIN_MS = 120_000;

const CLOUDS: Record<CloudLogin, { title: string; advice: string }> = {
  aws: { title: "AWS", advice: "Run `aws sso login`, or set AWS_PROFILE, access keys or AWS_BEARER_TOKEN_BEDROCK." },
  google: {
    title: "Google Cloud",
    advice: "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
  },
  azure: { title: "Azure", advice: "Run `az login`, or set the resource's API key." },
};

/** All models of a session share its credentials, and so do requests that wait for the same one. */
const credentialsAt = memoize((_: LoginPlace) => new Map<string, Promise<Credential>>());

/** Sends with a fresh enough credential. If the server refuses it, a new one is tried once. */
export async function* withLogin(
  target: Target,
  login: Login,
  place: LoginPlace,
  send: (target: Target) => AsyncIterable<ModelEvent>,
  signal: AbortSignal,
): AsyncGenerator<ModelEvent> {
  const current = (refused?: Credential) => unlessAborted(credentialFor(login, place, refused), signal);
  const sendWith = (credential: Credential) => send({ ...target, key: credential.key, credential });
  const first = await current();
  let started = false;
  try {
    for await (const event of sendWith(first)) {
      started = true;
      yield event;
    }
  } catch (error) {
    if (started || !(error instanceof ModelError) || error.kind !== "auth") throw error;
    const second = await current(first);
    if (second.key === first.key && second.aws?.secretAccessKey === first.aws?.secretAccessKey) throw error;
    yield* sendWith(second);
  }
}

async function credentialFor(login: Login, place: LoginPlace, refused?: Credential): Promise<Credential> {
  const known = credentialsAt(place);
  const name = "cloud" in login ? login.cloud : "apiKeyHelper";
  const last = known.get(name);
  const kept = await last;
  if (kept && kept !== refused && Date.now() < (kept.expiresAt ?? Infinity)) return kept;
  // Another request may have begun to renew it in the meantime.
  const renewing = known.get(name);
  if (renewing && renewing !== last) return renewing;
  const fresh = "cloud" in login ? fromCloud(login.cloud, place) : fromHelper(login, place);
  known.set(name, fresh);
  fresh.catch(() => known.delete(name));
  return fresh;
}

async function fromHelper({ command, lifetimeMs }: Exclude<Login, { cloud: string }>, { processes, cwd }: LoginPlace) {
  const key = (await outputOf("The command of apiKeyHelper", processes, { command, cwd })).trim();
  if (!/^[ -~]+$/.test(key)) {
    throw new ModelError("auth", "The command of apiKeyHelper must print a key, and nothing else.");
  }
  processes.redactor.learn("API_KEY_HELPER", key);
  return { key, expiresAt: Date.now() + lifetimeMs };
}

/**
 * The vendors' libraries read `process.env` and start programs, so they run in a process of their own. It gets the
 * session's variables on stdin, since another program could read its environment.
 */
async function fromCloud(cloud: CloudLogin, { processes, cwd }: LoginPlace): Promise<Credential> {
  const { title, advice } = CLOUDS[cloud];
  const { env, redactor } = processes;
  const job = { command: [...ownProgram("cloud-login"), cloud], env: withoutSecrets(env), input: JSON.stringify(env) };
  const output = await outputOf(`The login to ${title}`, processes, { ...job, cwd });
  // The libraries' own logging, if the user has turned it on, comes before the reply.
  const reply = (jsonIn(output.slice(output.lastIndexOf("\n") + 1)) ?? { error: "No reply." }) as LoginReply;
  if ("error" in reply) {
    const message = `The login to ${title} failed: ${quote(reply.error, processes).replace(/\.$/, "")}.`;
    if (reply.transient) throw new ModelError("network", message, { maxRetries: 2 });
    throw new ModelError("auth", `${message} ${advice}`);
  }
  if (reply.key) redactor.learn(`${cloud.toUpperCase()}_TOKEN`, reply.key);
  for (const value of Object.values(reply.aws ?? {})) redactor.learn("AWS_KEY", value);
  return { ...reply, expiresAt: reply.expiresAt && reply.expiresAt - MARGIN_MS };
}

async function outputOf(what: string, processes: Processes, job: ExecuteOptions): Promise<string> {
  const { code, stopped, stdout, stderr } = await execute(processes, { ...job, timeoutMs: TIMEOUT_MS, verbatim: true });
  if (code === 0 && !stopped) return stdout;
  const ending = stopped ? `took over ${TIMEOUT_MS / 1000} s` : `failed with exit code ${code}`;
  throw new ModelError("auth", `${what} ${ending}. ${quote(stderr, processes)}`.trim());
}

function quote(text: string, { redactor }: Processes): string {
  return oneLine(printable(redactor.redactMessage(text)), 600);
}
