import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Generous, so that a busy machine fails no test: speed is the benchmark's business.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
