/** How long a test waits for the editor. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);
