/**
 * Does `side` once `main` has to wait for a process, and not at all if `main` is done by then. It ends when both have,
 * so that nothing runs on behind the caller's back.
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
