// A stand-in for the three clouds, with their login services. It is a proxy on this machine that answers for every
// host itself, so the product uses the real addresses and nothing leaves. It shares no code with AWS's libraries.
import { execFileSync } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { onTestFinished } from "vitest";
import { mock } from "../support/mock.ts";

export const AWS = { id: "AKIADUMMYDUMMYDUMMY1", secret: "dummy/Secret+0123456789abcdefghijklmnopq" };
export const AWS_KEYS = { AWS_ACCESS_KEY_ID: AWS.id, AWS_SECRET_ACCESS_KEY: AWS.secret };
export const TOKEN = "issued-7f3a9c1e5b2d8046-token";

const HOSTS = `localhost *.us-west-2.amazonaws.com *.eu-central-1.amazonaws.com portal.sso.eu-west-1.amazonaws.com
  *.googleapis.com *.microsoftonline.com *.services.ai.azure.com *.openai.azure.com gateway.example.test`.split(/\s+/);

/** Makes a certificate that is its own authority, and serves as the client's too. */
export function certificateIn(folder) {
  const names = `subjectAltName=${HOSTS.map((host) => `DNS:${host}`).join(",")}`;
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -addext ${names}`;
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(folder, name));
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}

export function frame(headers, payload) {
  const length = (value, bytes) => Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
  const fields = Object.entries(headers).flatMap(([name, value]) => {
    return [length(name.length, 1), Buffer.from(name), Buffer.of(7), length(value.length, 2), Buffer.from(value)];
  });
  const [head, body] = [Buffer.concat(fields), Buffer.from(JSON.stringify(payload))];
  const checked = (...parts) => Buffer.concat([...parts, length(crc32(Buffer.concat(parts)), 4)]);
  return checked(checked(length(16 + head.length + body.length, 4), length(head.length, 4)), head, body);
}

export function chunk(json) {
  const headers = { ":event-type": "chunk", ":content-type": "application/json", ":message-type": "event" };
  return frame(headers, { bytes: Buffer.from(json).toString("base64"), p: "abcdef" });
}

/** Signature Version 4, from AWS's description of it. */
function isSigned({ url, headers, body }) {
  const [, scope = "", names = "", signature] =
    /^AWS4-HMAC-SHA256 Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ?? [];
  const hash = (data) => createHash("sha256").update(data).digest("hex");
  const hmac = (key, data) => createHmac("sha256", key).update(data).digest();
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = ["POST", url.split("/").map(encodeURIComponent).join("/"), "", lines.join(""), names, hash(body)];
  const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical.join("\n"))].join("\n");
  const inRegion = scope.endsWith(`/${headers.host.split(".")[1]}/bedrock/aws4_request`);
  return inRegion && hmac(scope.split("/").reduce(hmac, `AWS4${AWS.secret}`), toSign).toString("hex") === signature;
}

/** What a login service answers, or undefined for a request to a model. */
function loginReply({ url, headers: { host } }) {
  const soon = Date.now() + 3_600_000;
  if (url.startsWith("/federation/credentials")) {
    const roleCredentials = { accessKeyId: AWS.id, secretAccessKey: AWS.secret, sessionToken: TOKEN, expiration: soon };
    return { roleCredentials };
  }
  if (url === "/container") {
    return { AccessKeyId: AWS.id, SecretAccessKey: AWS.secret, Token: TOKEN, Expiration: new Date(soon).toISOString() };
  }
  if (host.startsWith("sts.") && host.endsWith("amazonaws.com")) {
    const keys = `<AccessKeyId>${AWS.id}</AccessKeyId><SecretAccessKey>${AWS.secret}</SecretAccessKey>`;
    const rest = `<SessionToken>${TOKEN}</SessionToken><Expiration>${new Date(soon).toISOString()}</Expiration>`;
    const result = `<AssumeRoleResult><Credentials>${keys}${rest}</Credentials></AssumeRoleResult>`;
    return `<AssumeRoleResponse>${result}</AssumeRoleResponse>`;
  }
  if (/\/token(\?|$)/.test(url)) return { access_token: TOKEN, token_type: "Bearer", expires_in: 3600 };
  return undefined;
}

/** `intercept` may answer a request to a model itself, and then returns true. */
export async function clouds(space, script, { intercept = () => false, requestCert = false } = {}) {
  const model = await mock(script);
  const [requests, logins] = [[], []];

  async function serve(incoming, response) {
    const request = { url: incoming.url, headers: incoming.headers, body: await text(incoming) };
    const login = loginReply(request);
    (login ? logins : requests).push({ ...request, address: request.headers.host + request.url });
    const answer = (status, body) => {
      response.setHeader("metadata-flavor", "Google");
      response.writeHead(status, { "content-type": typeof body === "string" ? "text/xml" : "application/json" });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
      return true;
    };
    if (login) return answer(200, login);
    if (intercept(request, answer, response)) return;
    const { anthropic_version: version, anthropic_beta: _, ...fields } = JSON.parse(request.body);
    const [, onBedrock] = /\/model\/([^/]+)\/invoke-with-response-stream$/.exec(request.url) ?? [];
    const [, onVertex] = /\/publishers\/anthropic\/models\/([^/]+):streamRawPredict$/.exec(request.url) ?? [];
    const isValid = onBedrock
      ? version === "bedrock-2023-05-31" && !("stream" in fields) && !fields.model
      : !onVertex || (version === "vertex-2023-10-16" && fields.stream && !fields.model);
    if (!isValid) return answer(400, { message: "Malformed input request" });
    if (onBedrock && !request.headers.authorization?.startsWith("Bearer ") && !isSigned(request)) {
      return answer(403, { message: "The request signature we calculated does not match." });
    }
    const path = request.url.endsWith("/responses") ? "/v1/responses" : "/v1/messages";
    const body = JSON.stringify({ model: onBedrock ?? onVertex, stream: true, ...fields });
    const reply = await fetch(model.url + path, { method: "POST", body });
    const events = await reply.text();
    if (!reply.ok) return answer(reply.status, JSON.parse(events));
    response.writeHead(200, { "content-type": onBedrock ? "application/vnd.amazon.eventstream" : "text/event-stream" });
    const frames = () => [...events.matchAll(/^data: (.*)$/gm)].map(([, json]) => chunk(json));
    response.end(onBedrock ? Buffer.concat(frames()) : events);
  }

  const files = certificateIn(space.root);
  const [cert, key] = [readFileSync(files.cert), readFileSync(files.key)];
  const secure = createTlsServer({ cert, key, ca: cert, requestCert }, serve);
  // Asked directly, it stands in for a machine's metadata service.
  const proxy = createServer((incoming, response) => {
    return loginReply(incoming) ? serve(incoming, response) : response.writeHead(404).end();
  });
  const tunnels = [];
  proxy.on("connect", (_, socket) => {
    tunnels.push(socket.on("error", () => {}));
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  await once(secure.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of tunnels) socket.destroy();
    proxy.close();
    secure.close();
  });
  const address = `127.0.0.1:${proxy.address().port}`;
  const direct = `https://localhost:${secure.address().port}`;
  // No library may fall back on a machine's metadata service.
  Object.assign(space.env, {
    HTTPS_PROXY: `http://${address}`,
    NO_PROXY: "127.0.0.1,localhost",
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    GCE_METADATA_HOST: address,
    AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
  });
  return {
    model,
    requests,
    logins,
    files,
    plain: `http://${address}`,
    direct,
    env: { NODE_EXTRA_CA_CERTS: files.cert },
  };
}
