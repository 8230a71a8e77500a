import { dirname, join, posix, relative } from 'node:path'
import picomatch from 'picomatch'
import { z } from 'zod'
import { jsonAs } from '../../support/index.js'
import { readRegularFile } from '../files/read.js'
import type { ExecContext } from '../runner.js'
import { isRustTestFile } from './cargo-surface.js'

export const targetSchema = z.object({
  name: z.string(),
  kind: z.array(z.string()),
  src_path: z.string(),
  test: z.boolean(),
  doctest: z.boolean(),
  'required-features': z.array(z.string()).optional(),
})

const packageSchema = z.object({
  id: z.string(),
  name: z.string(),
  version: z.string(),
  manifest_path: z.string(),
  targets: z.array(targetSchema),
  dependencies: z.array(z.object({ name: z.string(), path: z.string().optional() })),
})

const workspaceSchema = z.object({ packages: z.array(packageSchema), workspace_root: z.string() })

export type CargoTarget = z.infer<typeof targetSchema>
export type CargoPackage = z.infer<typeof packageSchema>
export type CargoWorkspace = z.infer<typeof workspaceSchema>

/** The workspace, or why Cargo could not read it. */
export async function readWorkspace(context: ExecContext, cargo: string[]): Promise<CargoWorkspace | string> {
  const exit = await context.exec([...cargo, 'metadata', '--no-deps', '--format-version=1'])
  return jsonAs(exit.stdout, workspaceSchema) ?? exit.stderr
}

/** The innermost package around a file. */
export function packageOf(context: ExecContext, { packages }: CargoWorkspace, file: string): CargoPackage | undefined {
  const around = packages.filter(({ manifest_path }) =>
    join(context.root, file).startsWith(`${dirname(manifest_path)}/`),
  )
  return around.sort((a, b) => b.manifest_path.length - a.manifest_path.length)[0]
}

const moduleDeclaration =
  /(?:#\[path\s*=\s*"([^"]+)"\]\s*)?(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))?\s+)?\bmod\s+((?:r#)?\w+)\s*;/g

/** The files of a target, each under the prefix that the names of its tests have, such as `cards::`. */
export async function readModules(context: ExecContext, target: CargoTarget): Promise<Map<string, string>> {
  const modules = new Map<string, string>()
  const visit = async (prefix: string, file: string, folder: string): Promise<boolean> => {
    const text = await readRegularFile(join(context.root, file))
    if (text === undefined) return false
    if ([...modules.values()].includes(file)) return true
    modules.set(prefix, file)
    for (const [, path, name = ''] of text.replace(/^\s*\/\/.*/gm, '').matchAll(moduleDeclaration)) {
      const inner = `${prefix}${name}::`
      const base = posix.join(folder, name.replace('r#', ''))
      const named = path && posix.join(posix.dirname(file), path)
      // Source must not lay claim to a test file.
      if (named && isRustTestFile(named) && !target.kind.includes('test')) continue
      if (named) await visit(inner, named, posix.dirname(named))
      else if (!(await visit(inner, `${base}.rs`, base))) await visit(inner, `${base}/mod.rs`, base)
    }
    return true
  }
  const root = relative(context.root, target.src_path)
  if (!(await visit('', root, posix.dirname(root)))) modules.set('', root)
  return modules
}

export function fileOfTest(modules: Map<string, string>, name: string): string {
  const [prefix = ''] = [...modules.keys()].filter((each) => name.startsWith(each)).sort((a, b) => b.length - a.length)
  return modules.get(prefix) ?? ''
}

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
