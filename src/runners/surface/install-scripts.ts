import { posix } from 'node:path'
import { parsePackageJson, stringEntries } from '../files/package-json.js'
import { mixedToml, parseToml, valueAt } from '../files/toml.js'
import type { Surface } from '../runner.js'

/** The names of the package scripts that an installation runs. */
export const installScript = /^((pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall)$/

const hookFiles = ['hatch_build.py', 'pdm_build.py']
const hookKeys = [
  'tool.hatch.build.hooks',
  'tool.hatch.build.targets.wheel.hooks',
  'tool.pdm.build.custom-hook',
  'tool.poetry.build',
  'tool.setuptools.cmdclass',
  'build-system.backend-path',
].map((key) => key.split('.'))
const doesMoreThanDeclare = /\bcmdclass\b|\bsubprocess\b|\bos\.system\b|\bshutil\b|\.write(_text|_bytes)?\(/

/** What a `setup.py` does beside declaring the package, so that a new dependency or version is no new script. */
function scriptInSetupPy(text = ''): string[] {
  if (!doesMoreThanDeclare.test(text)) return []
  return [
    text
      .replace(
        /\b(\w*requires?|version|packages|classifiers) *= *(\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]|(['"]).*?\3),?/gi,
        '',
      )
      .replace(/\s+/g, ''),
  ]
}

/** What a file has an installation run, in a form that can be compared. Empty if that is nothing. */
export function installScriptsOf(path: string, text: string | undefined): unknown[] {
  const name = posix.basename(path)
  if (text === undefined) return []
  if (hookFiles.includes(name)) return [text]
  if (name === 'setup.py') return scriptInSetupPy(text)
  if (name === 'pyproject.toml') return hookKeys.flatMap((key) => valueAt(parseToml(text), key) ?? [])
  if (name !== 'package.json') return []
  return [...stringEntries(parsePackageJson(text)?.scripts)].filter(([script]) => installScript.test(script)).sort()
}

/** The code that installing a Python project runs. Package scripts are frozen with the rest of `package.json`. */
export const pythonInstallSurface: Surface = {
  tests: [],
  settings: [],
  mixed: [
    { glob: `**/{${hookFiles.join()}}`, freeze: (frozen) => frozen },
    {
      glob: '**/setup.py',
      freeze(frozen, current) {
        const isPackaging = /\b(setuptools|distutils)\b/.test(current ?? '')
        return isPackaging && scriptInSetupPy(frozen).join() !== scriptInSetupPy(current).join() ? frozen : current
      },
    },
    mixedToml('**/pyproject.toml', () => hookKeys),
  ],
}
