import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "./chromium.mjs";

/** Runs Chromium for the tests of a file, and returns the function that opens a page in it. */
export function useChromium() {
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser?.close());

  /** The test fails if the page throws, breaks its policy or asks anything of another address. */
  return async function visit({ url, origin }, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    page.setDefaultTimeout(60_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    await page.locator("main").waitFor();
    return page;
  };
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const heading = (page, name) => page.getByRole("heading", { name, level: 1 }).waitFor();
export const group = (page, name) => page.getByRole("region", { name });
