import { fileURLToPath } from 'node:url'

/** The absolute path of a file that ships in the package's `assets` folder. */
export function assetPath(name: string): string {
  return fileURLToPath(new URL(`../../assets/${name}`, import.meta.url))
}
