import { execFileSync } from 'node:child_process'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parentsOf } from '../../src/support/paths.js'
import { makeFolder } from './files.js'
import { toolsFolder } from './needs.js'

export const sh = (text) => `#!/bin/bash\n${text}\n`

/** A verifier that gives 1 if a condition holds. */
export const rewardIf = (condition) => sh(`if ${condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt`)

/** The files of a task. Each step is `{ test, solve, toml }`, and any other key is a file of its folder. */
export function taskFiles(folder, toml, steps, more = {}) {
  const tables = Object.entries(steps).map(([name, step]) => `[[steps]]\nname = "${name}"\n${step.toml ?? ''}\n`)
  const files = Object.entries(steps).flatMap(([name, { test, solve, toml: _, ...others }]) => {
    const own = {
      'instruction.md': `Do ${name}.\n`,
      'tests/test.sh': test,
      'solution/solve.sh': solve && sh(solve),
      ...others,
    }
    return Object.entries(own).flatMap(([path, text]) => (text ? [[`steps/${name}/${path}`, text]] : []))
  })
  const all = [['task.toml', `${toml}\n${tables.join('')}`], ...files, ...Object.entries(more)]
  return Object.fromEntries(all.map(([path, text]) => [`${folder}/${path}`, text]))
}

/** The rows of a benchmark that have these fields. */
export function rowsOf(out, fields = {}) {
  const rows = readFileSync(join(out, 'steps.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  return rows.filter((row) => Object.entries(fields).every(([key, value]) => row[key] === value))
}

/** Each group's mean reward and solve rate, by agent and arm. An agent that is a command goes by `script`. */
export const scoresOf = ({ groups, error }) =>
  error ??
  Object.fromEntries(
    groups.map(({ agent, arm, meanReward, solveRate }) => [
      `${agent.includes(' ') ? 'script' : agent} ${arm}`,
      [meanReward?.value, solveRate?.value],
    ]),
  )

export const baseImage = 'localhost/tieoff-base:1'

/** The variables under which Buildah and Podman have a new store of their own, with the base image in it. */
export function imageStore(tool = 'buildah') {
  const top = makeFolder()
  const settings = makeFolder({
    'storage.conf': `[storage]\ndriver = "vfs"\ngraphroot = "${top}/graph"\nrunroot = "${top}/run"\n`,
  })
  const env = { CONTAINERS_STORAGE_CONF: join(settings, 'storage.conf'), TIEOFF_IMAGE_TOOL: tool }
  const script = 'c=$(buildah from scratch); buildah add -q $c "$0" /; buildah commit -q --rm $c "$1"'
  execFileSync('sh', ['-ec', script, join(toolsFolder, 'base-image.tar'), baseImage], {
    env: { ...process.env, ...env },
  })
  return env
}

/** A program and its arguments that run `argv` as nobody if this is root, in a view where nobody can reach `paths`. */
export function asOrdinaryUser(needed, argv) {
  if (process.getuid() !== 0) return [argv[0], argv.slice(1)]
  const shutAbove = (path) => parentsOf(path).find((folder) => !(statSync(folder).mode & 1))
  const paths = needed.filter(shutAbove)
  const shut = [...new Set(paths.map(shutAbove))]
  const holding = paths.map((path, index) => `exec ${index + 3}<'${path}'`)
  const covering = shut.map((folder) => `mount -t tmpfs -o mode=755 none '${folder}'`)
  const showing = paths.map((path, index) => {
    const point = statSync(path).isFile()
      ? `mkdir -p "$(dirname '${path}')"; [ -e '${path}' ] || touch '${path}'`
      : `mkdir -p '${path}'`
    return `${point}; mount -c --bind /proc/self/fd/${index + 3} '${path}'`
  })
  const last = 'cd "$PWD"; exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"'
  return ['unshare', ['--mount', 'sh', '-ec', [...holding, ...covering, ...showing, last].join('\n'), 'sh', ...argv]]
}
