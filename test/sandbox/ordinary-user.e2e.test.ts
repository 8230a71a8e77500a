import { execFileSync } from 'node:child_process'
import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { findChromium } from '../../src/qa/browser/chromium.js'
import { findProgram } from '../../src/sandbox/programs.js'
import { removePath } from '../../src/support/index.js'
import { oldBubblewrap, oldestBubblewrap, withoutOverlays } from '../support/bubblewraps.js'
import { writeFiles } from '../support/files.js'
import { needs, toolsFolder } from '../support/needs.js'
import { plan } from '../support/repo.js'

const checkout = fileURLToPath(new URL('../..', import.meta.url))

const settings = `setup: uv sync --offline && mkdir ~/.cache/fetched && echo Shop > ~/.cache/fetched/title
always: uv run --no-sync python -c "import shop"
repairs: 0`
const project = {
  'CHAIN.md': plan([['Add a page', '-', 'No', '`node open.cjs` → `Shop`']], settings),
  '.gitignore': '.venv\nuv.lock\n__pycache__\n',
  'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.8"\n',
  'shop.py': '',
  'open.cjs': `const html = require('fs').readFileSync('page.html', 'utf8')
    require('playwright-core').chromium.launch({ channel: 'chromium' }).then(async (browser) => {
      const page = await browser.newPage()
      await page.setContent(html)
      console.log(await page.textContent('h1'))
      await browser.close()
    })`,
}
const agent =
  'test -d ~/.cache/ms-playwright && uv run --no-sync echo "<h1>$(cat ~/.cache/fetched/title)</h1>" > page.html'

/** A user with a home folder, and a shell of theirs in which `$TIEOFF` is the program. Root becomes nobody. */
function makeUser() {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'tieoff-user-')))
  onTestFinished(() => removePath(top))
  const [home, mounted] = [join(top, 'home'), join(top, 'tieoff')]
  for (const folder of [join(home, '.local/bin'), mounted]) mkdirSync(folder, { recursive: true })
  const isRoot = process.getuid() === 0
  const env = {
    HOME: home,
    PATH: `${home}/.local/bin:${dirname(process.execPath)}:/usr/bin:/bin`,
    NODE_PATH: join(home, '.npm-global/lib'),
    TIEOFF: join(isRoot ? mounted : checkout, 'dist/cli/main.js'),
  }
  // The checkout may lie in a folder that only root can enter.
  const drop = `mount --bind "$0" ${mounted} && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"`
  const prefix = isRoot ? ['unshare', '--mount', 'sh', '-c', drop, checkout] : []
  const shell = (script) => {
    if (isRoot) execFileSync('chown', ['-hR', '65534:65534', top])
    const [program, ...args] = [...prefix, 'sh', '-c', `cd; ${script}`]
    return execa(program, args, { cwd: top, env, extendEnv: false, reject: false, stdin: 'ignore' })
  }
  return { home, shell }
}

test.for([
  ['the installed bubblewrap', undefined],
  ['an old bubblewrap', oldBubblewrap],
  ['no overlays', withoutOverlays],
])('an ordinary user runs uv and Playwright with %s', async ([, wrapper], context) => {
  needs(context, 'bubblewrap', 'chromium', 'uv')
  const { home, shell } = makeUser()
  copyFileSync(`${toolsFolder}/runners/bin/uv`, join(home, '.local/bin/uv'))
  const library = join(home, '.npm-global/lib/playwright-core')
  cpSync(realpathSync(join(checkout, 'node_modules/playwright-core')), library, { recursive: true })
  if (wrapper) {
    copyFileSync(oldestBubblewrap(), join(home, '.local/bin/real-bwrap'))
    writeFiles(home, { '.local/bin/bwrap': wrapper(join(home, '.local/bin/real-bwrap')) })
  }
  writeFiles(home, { '.gitconfig': '[user]\nname = Tester\nemail = tester@example.invalid\n', '.cache/uv/.lock': '' })
  writeFiles(join(home, 'shop'), project)
  const { stdout: browser } = await shell(`node -p "require('playwright-core').chromium.executablePath()"`)
  expect(browser).toContain(`${home}/.cache/ms-playwright/`)
  writeFiles('/', { [browser]: `#!/bin/sh\nexec ${findProgram('chromium-headless-shell') ?? findChromium()} "$@"\n` })

  const run = await shell(
    `cd shop; git init -q; git add -A; git commit -qm Start; node $TIEOFF run --json --agent-cmd '${agent}'`,
  )
  expect(JSON.parse(run.stdout), run.stderr).toMatchObject({ isolation: 'enforced', steps: [{ status: 'verified' }] })
  expect(run.stderr).not.toMatch(/already red|will have to mend/i)
  expect(readdirSync(join(home, '.cache/uv'))).toEqual(['.lock'])
  expect(existsSync(join(home, '.cache/fetched'))).toBe(false)
  const projects = join(home, '.local/state/tieoff/projects')
  const downloads = join(projects, readdirSync(projects)[0], 'graders/0/downloads')
  const isCopied = readdirSync(downloads).some((name) => existsSync(join(downloads, name, 'scratch')))
  expect(isCopied).toBe(wrapper === withoutOverlays)
})
