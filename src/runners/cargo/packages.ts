import picomatch from 'picomatch'
import type { CargoPackage } from './workspace.js'

/** Whether a value of `--package` or `--exclude` names a package: as `cards`, `card*`, `cards@1.2` or by its URL. */
export function isNamedBy(spec: string, { id, name, version }: Pick<CargoPackage, 'id' | 'name' | 'version'>): boolean {
  if (/[*?[\]]/.test(spec)) return picomatch.isMatch(name, spec, { posix: true, nobrace: true, noextglob: true })
  if (spec.includes('://')) {
    const place = (url: string) => url.replace(/^path\+|\/?(#.*)?$/g, '')
    return place(spec) === place(id)
  }
  const [wanted, start] = spec.split(/[@:]/)
  return wanted === name && (start === undefined || `${version}.`.startsWith(`${start}.`))
}
