import { hash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";

/** The host name is what stops DNS rebinding. Any port is allowed, so that a tunnel can use another. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  "Content-Security-Policy": POLICY.join("; "),
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  // The page's address holds the token, and transcripts do not belong in a cache on disk.
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
};

/** Lets in only the holder of the token. It sets no cookie, since every port of a host would be sent that. */
export function guard(token: string): MiddlewareHandler {
  const digest = (text: string) => hash("sha256", text, "buffer");
  return async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { host = "", origin, authorization = "" } = context.req.header();
    if (!LOOPBACK.test(host)) return context.text("The dashboard answers only to 127.0.0.1 and localhost.\n", 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return context.text("The dashboard answers only to its own page.\n", 403);
    const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? context.req.query("token") ?? "";
    if (timingSafeEqual(digest(given), digest(token))) return next();
    const advice = 'The token is missing or wrong. Open the whole address that "gaffer dashboard" printed.\n';
    return context.text(advice, 401, { "WWW-Authenticate": "Bearer" });
  };
}
