// Talking to the server.
import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../types.ts";

const POLL_MS = 1000;
/** A tab in the background only keeps the count in its title current. */
const HIDDEN_POLL_MS = 30_000;
/** An answer that is slow to make, such as a huge transcript, may take up only a fifth of the server's time. */
const REST_FACTOR = 4;

export const issuePath = (id: string) => `issues/${encodeURIComponent(id)}`;

export async function request(path: string, method = "GET", headers: Record<string, string> = {}): Promise<Response> {
  const token = new URLSearchParams(location.search).get("token");
  const response = await fetch(`/api/${path}`, {
    method,
    headers: { ...headers, Authorization: `Bearer ${token}` },
  }).catch(() => Promise.reject(new Error('The dashboard does not answer. Is "gaffer dashboard" still running?')));
  if (response.status < 400) return response;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

export interface Remote<Data> {
  data?: Data;
  error?: string;
}

/** Fetches again when `version` changes, and all the time while `live`. It shows the old answer meanwhile. */
export function useRemote<Data>(path: string, version = "", live = false): Remote<Data> {
  const [answer, setAnswer] = useState<Remote<Data> & { path?: string }>({});
  useEffect(() => {
    let wanted = true;
    (async () => {
      while (wanted) {
        const began = Date.now();
        try {
          const data = await (await request(path)).json();
          if (wanted) setAnswer({ path, data });
        } catch (error) {
          if (wanted) setAnswer({ path, error: (error as Error).message });
        }
        if (!live) return;
        await rest(REST_FACTOR * (Date.now() - began));
      }
    })();
    return () => void (wanted = false);
  }, [path, version, live]);
  return answer.path === path ? answer : {};
}

/** Waits until the next poll is due, or the tab is shown or hidden. */
function rest(atLeastMs = 0): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.max(atLeastMs, document.hidden ? HIDDEN_POLL_MS : POLL_MS));
    document.addEventListener("visibilitychange", wake);
  });
}

/** The board, kept current. After a failure the last answer stays, beside the error. */
export function useOverview(): Remote<Overview> {
  const [answer, setAnswer] = useState<Remote<Overview>>({});
  useEffect(() => {
    let tag = "";
    (async () => {
      for (;;) {
        try {
          const response = await request("board", "GET", { "If-None-Match": tag });
          if (response.status !== 304) setAnswer({ data: await response.json() });
          tag = response.headers.get("ETag") ?? "";
        } catch (error) {
          tag = "";
          setAnswer(({ data }) => ({ data, error: (error as Error).message }));
        }
        await rest();
      }
    })();
  }, []);
  return answer;
}
