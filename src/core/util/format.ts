// Times, money and large numbers, as every front end shows them. The dashboard's page loads this in a browser.

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** `45s`, `2m 05s`, `1h 30m`. */
export function duration(ms: number): string {
  const total = Math.floor(Math.max(0, ms) / 1000);
  const minutes = Math.floor(total / 60);
  if (minutes === 0) return `${total}s`;
  if (minutes < 60) return `${minutes}m ${twoDigits(total % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

function twoDigits(amount: number): string {
  return String(amount).padStart(2, "0");
}

/** `0.4 s`, for a short time of which tenths matter. */
export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

/** `just now`, `5m ago`, `3h ago`, `2d ago`. Times are in milliseconds since 1970. */
export function ago(time: number, now = Date.now()): string {
  const elapsed = now - time;
  if (elapsed < MINUTE_MS) return "just now";
  if (elapsed < HOUR_MS) return `${Math.floor(elapsed / MINUTE_MS)}m ago`;
  if (elapsed < DAY_MS) return `${Math.floor(elapsed / HOUR_MS)}h ago`;
  return `${Math.floor(elapsed / DAY_MS)}d ago`;
}

/** `$1.25`. A small amount gets more decimals, as in `$0.012`. Null stands for an unknown price. */
export function dollars(amount: number | null): string {
  if (amount === null) return "$?";
  if (amount > 0 && amount < 0.001) return `$${amount.toFixed(4)}`;
  if (amount > 0 && amount < 0.1) return `$${amount.toFixed(3)}`;
  return `$${amount.toFixed(2)}`;
}

/** `200,000`, for a count of tokens or of anything else. */
export function withCommas(amount: number): string {
  return amount.toLocaleString("en-US");
}
