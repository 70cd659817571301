import { defineConfig } from "vitest/config";
import { PATIENCE_MS } from "./tests/patience.mts";

export default defineConfig({
  test: {
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: PATIENCE_MS } },
  },
});
