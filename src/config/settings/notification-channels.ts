/** The values of `preferredNotifChannel`, which are Claude Code's. */
export const NOTIFICATION_CHANNELS = [
  "auto",
  "terminal_bell",
  "iterm2",
  "iterm2_with_bell",
  "kitty",
  "ghostty",
  "notifications_disabled",
] as const;
