const mostTries = 24

/** Halves a set that is known to break. When tries or time run out, all that is still in doubt is given up. */
export async function bisect<T>(all: T[], breaks: (some: T[]) => Promise<boolean>, deadline: number): Promise<T[]> {
  let tries = 0
  const isGuilty = (some: T[]) => {
    tries++
    return breaks(some)
  }
  const search = async (some: T[]): Promise<T[]> => {
    if (some.length <= 1 || tries >= mostTries || Date.now() > deadline) return some
    const [first, second] = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]
    if (!(await isGuilty(first))) return search(second)
    const found = await search(first)
    return (await isGuilty(second)) ? [...found, ...(await search(second))] : found
  }
  return search(all)
}
