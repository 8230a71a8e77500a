import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from '../support/files.js'

/*
 * A folder as one JSON file: each path has its text, `{ base64 }`, or null for a folder. `top` is the temporary folder
 * that it was made in, and is stored as /TOP.
 */

const pathOf = (name) => new URL(`./format-1/${name}.json`, import.meta.url)

/** What is stored stands for the files on users' disks, so it is never written twice. */
export function store(name, top, folders, leftOut = /^$/) {
  if (existsSync(pathOf(name))) return
  const contentOf = (path) => {
    if (statSync(path).isDirectory()) return null
    const bytes = readFileSync(path)
    const isText = Buffer.from(bytes.toString()).equals(bytes) && !bytes.includes(0)
    return isText ? bytes.toString().replaceAll(top, '/TOP') : { base64: bytes.toString('base64') }
  }
  const entries = Object.entries(folders).flatMap(([label, folder]) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((path) => !leftOut.test(path))
      .sort()
      .map((path) => [`${label}/${path}`, contentOf(join(folder, path))]),
  )
  mkdirSync(new URL('.', pathOf(name)), { recursive: true })
  writeFileSync(pathOf(name), `${JSON.stringify(Object.fromEntries(entries), null, 2)}\n`)
}

export function restore(name, top) {
  for (const [path, content] of Object.entries<string | { base64: string }>(
    JSON.parse(readFileSync(pathOf(name), 'utf8')),
  )) {
    if (content === null) mkdirSync(join(top, path), { recursive: true })
    else if (typeof content === 'string') writeFiles(top, { [path]: content.replaceAll('/TOP', top) })
    else writeFiles(top, { [path]: Buffer.from(content.base64, 'base64') })
  }
}
