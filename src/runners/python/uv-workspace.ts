import { posix } from 'node:path'
import picomatch from 'picomatch'
import { isUnder, joinPath } from '../files/paths.js'
import { parseToml } from '../files/toml.js'
import type { ProjectFiles } from '../runner.js'
import { textsAt } from './pyproject.js'

/** The folders of the members, where a folder is the top of a uv workspace. */
export async function findUvMembers(folder: ProjectFiles): Promise<string[]> {
  const top = parseToml(await folder.read('pyproject.toml'))
  const manifestsOf = (key: string) =>
    textsAt(top, ['tool', 'uv', 'workspace', key]).map((glob) => joinPath(glob, 'pyproject.toml'))
  if (manifestsOf('members').length === 0) return []
  const isMember = picomatch(manifestsOf('members'), { ignore: manifestsOf('exclude') })
  return folder.files.filter((file) => file !== 'pyproject.toml' && isMember(file)).map(posix.dirname)
}

/** Whether all the tests of a workspace lie in its members, and it has no settings for them. Members expect to be run from their own folders. */
export async function leavesTestsToMembers(folder: ProjectFiles): Promise<boolean> {
  const members = await findUvMembers(folder)
  const hasOwnSettings =
    folder.files.some((file) => /^(\.?pytest\.(ini|toml)|conftest\.py|tox\.ini)$/.test(file)) ||
    /^\[tool\.pytest/m.test((await folder.read('pyproject.toml')) ?? '')
  if (hasOwnSettings) return false
  const tests = folder.files.filter((file) => /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/.test(file))
  return members.length > 0 && tests.every((file) => members.some((member) => isUnder(member, file)))
}
