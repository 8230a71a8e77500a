/** An artifact's `exclude`, as tar reads it: it may begin after any slash, and a star crosses slashes. */
export function tarExclusion(pattern: string): RegExp {
  const source = pattern.replace(/\/+$/, '').replace(/\[(!?)([^\]\\]+)\]|[^\w/]/g, (whole, not, set) => {
    if (set) return `[${not && '^'}${set}]`
    return whole === '*' ? '.*' : whole === '?' ? '.' : `\\${whole}`
  })
  return new RegExp(`(^|/)${source}$`, 's')
}

export function isPattern(pattern: string): boolean {
  try {
    tarExclusion(pattern)
    return true
  } catch {
    return false
  }
}
