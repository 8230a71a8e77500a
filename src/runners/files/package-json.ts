import { z } from 'zod'
import { jsonAs } from '../../support/index.js'
import type { ProjectFiles } from '../runner.js'
import { joinPath } from './paths.js'

const table = z.record(z.string(), z.unknown())

/** The keys of a package.json, or undefined if it isn't one. */
export function parsePackageJson(text: string | undefined): Record<string, unknown> | undefined {
  return jsonAs(text?.replace(/^\uFEFF/, '') ?? '', table)
}

/** The entries of a JSON object whose values are text, such as `scripts`. */
export function stringEntries(value: unknown): Map<string, string> {
  const entries = Object.entries(table.safeParse(value).data ?? {})
  return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'))
}

export async function readPackageScripts(project: ProjectFiles, dir: string): Promise<Map<string, string>> {
  return stringEntries(parsePackageJson(await project.read(joinPath(dir, 'package.json')))?.scripts)
}

/** A package.json as text, indented as `model` is. */
export function formatPackageJson(manifest: object, model = ''): string {
  return `${JSON.stringify(manifest, null, /^[ \t]+(?=")/m.exec(model)?.[0] ?? 2)}\n`
}
