/** fast-check's settings for a repeatable run. `TIEOFF_SEED` picks another, and `TIEOFF_FUZZ` multiplies its length. */
export const seeded = (runs) => ({
  seed: Number(process.env.TIEOFF_SEED ?? 1),
  numRuns: runs * Number(process.env.TIEOFF_FUZZ ?? 1),
})
