/**
 * Runs `side` while `main` waits for a process, and not at all if `main` is done by then. It returns only when both
 * have ended, so that nothing is left running.
 */
export async function whileWaiting<T>(main: Promise<T>, side: () => unknown): Promise<T> {
  let aside: Promise<PromiseSettledResult<unknown>[]> | undefined
  const start = setImmediate(() => {
    aside = Promise.allSettled([Promise.resolve().then(side)])
  })
  await Promise.allSettled([main])
  clearImmediate(start)
  const [ending] = (await aside) ?? []
  const result = await main
  if (ending?.status === 'rejected') throw ending.reason
  return result
}
