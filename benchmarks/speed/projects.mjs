import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cli, timed } from './timing.mjs'

/** Files of 2 KB, twenty to a folder. */
export function sources(count) {
  const pathOf = (index) => `src/${Math.floor(index / 20)}/${index % 20}.txt`
  return Array.from({ length: count }, (_, index) => [pathOf(index), `${index}\n`.padEnd(2048, 'x')])
}

export function planOf(steps, checkOf, settings = '') {
  const rows = Array.from(
    { length: steps },
    (_, index) => `| ${index + 1} | Request ${index + 1} | ${checkOf(index + 1)} |`,
  )
  return `${settings && `---\n${settings}\n---\n`}| # | Request | Check |\n|---|---|---|\n${rows.join('\n')}\n`
}

export function makeRepository(scratch, files) {
  const root = mkdtempSync(join(scratch, 'project-'))
  for (const [path, content] of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  const commit = 'git -c user.name=benchmark -c user.email=benchmark@localhost -c gc.auto=0 commit -qm start'
  timed(['sh', '-c', `git init -q && git add -A && ${commit}`], { cwd: root })
  return root
}

/** Times `tieoff run`, which must accept every step under an enforced seal. */
export function runPlan(root, plan, agent, { node = [], env } = {}) {
  writeFileSync(join(root, 'CHAIN.md'), plan)
  const argv = [process.execPath, ...node, cli, 'run', '--agent-cmd', agent, '--json']
  const { ms, stdout } = timed(argv, { cwd: root, env: { ...process.env, ...env } })
  if (JSON.parse(stdout).isolation !== 'enforced') throw new Error('The seal is not enforced here. Install bubblewrap.')
  return ms
}
