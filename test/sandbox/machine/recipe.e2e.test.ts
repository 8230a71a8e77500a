import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { textOf, top } from '../../support/manual.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { has, makeRepo, plan, statuses } from '../../support/repo.js'
import { isThorough } from '../../support/thorough.js'

const recipe = 'assets/container/Containerfile'

/** Runs shell in which `$STORE` gives buildah and Podman a store of the test's own. */
function shellIn(folder) {
  const env = { STORE: `--root ${folder}/store --runroot ${folder}/run`, TOP: top, TOOLS: toolsFolder }
  onTestFinished(() => execa('sh', ['-c', `umount ${folder}/store/overlay`], { reject: false }))
  return (script, options) => execa('bash', ['-ec', script], { cwd: folder, env, ...options })
}
const build = (context) =>
  `buildah $STORE bud -q --isolation chroot --pull-never --build-arg BASE=base --build-arg AGENTS= --build-arg UID=1234 -t tieoff -f $TOP/${recipe} ${context}`

test('the recipe takes only what the package ships, and ends as an ordinary user with tieoff on PATH', async (context) => {
  needs(context, 'root', 'a base image')
  const copied = [...textOf(recipe).matchAll(/^COPY (\S+)/gm)].map(([, source]) => source)
  expect([...JSON.parse(textOf('package.json')).files, 'package*.json']).toEqual(expect.arrayContaining(copied))
  // The base has no package managers, so stand-ins log what they are asked for.
  const logger = '#!/bin/sh\necho "$(basename "$0") $*" >> /asked\n'
  const folder = makeFolder({
    ...Object.fromEntries(['apt-get', 'npm', 'git'].map((name) => [`bin/${name}`, logger])),
    'package/package.json': '{}',
    'package/assets/file': '',
    'package/dist/cli/main.js': '#!/bin/sh\necho "$(id -u) $HOME $(stat -c %u ~)"; cat /asked\n',
  })
  const { stdout } = await shellIn(folder)(`{
    base=$(buildah $STORE from scratch); buildah $STORE add $base $TOOLS/base-image.tar /
    buildah $STORE copy --chmod 755 $base bin /usr/local/bin; buildah $STORE config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin $base
    buildah $STORE commit -q $base base; ${build('package')}
    } >&2; buildah $STORE run --isolation chroot $(buildah $STORE from tieoff) tieoff`)
  expect(stdout).toMatch(
    /^1234 \/home\/tieoff 1234\n[\s\S]*bubblewrap[\s\S]*install --omit=dev[\s\S]*safe.directory \*/,
  )
})

if (isThorough)
  test('the built image runs a sealed plan under Podman', { timeout: 900_000 }, async (context) => {
    needs(context, 'root', 'podman')
    const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) })
    const shell = shellIn(makeFolder())
    const suite = /^VERSION_CODENAME=(.*)/m.exec(readFileSync('/etc/os-release', 'utf8'))[1]
    await shell(`debootstrap --variant=minbase ${suite} base
    cp ${process.execPath} base/usr/local/bin; cp -a ${join(process.execPath, '../../lib/node_modules/npm')} base/opt
    ln -s /opt/npm/bin/npm-cli.js base/usr/local/bin/npm; cp /etc/ssl/certs/ca-certificates.crt base/opt
    base=$(buildah $STORE from scratch); buildah $STORE copy $base base /
    buildah $STORE config --env NODE_EXTRA_CA_CERTS=/opt/ca-certificates.crt $base; buildah $STORE commit -q $base base
    ${build('$TOP')}
    # As some engines show a mount: writable, and another user's.
    chmod -R a+rwX ${repo.root}`)
    const engine = 'podman $STORE --runtime runc --cgroup-manager cgroupfs --events-backend none'
    const options = `--ulimit nofile=4096:4096 --ulimit nproc=4096:4096 --network host -v home:/home/tieoff -v ${repo.root}:/repo -w /repo`
    const inside = (command) => shell(`exec ${engine} run --rm ${options} tieoff ${command}`)
    await inside(`sh -c 'git config --global user.name Tester; git config --global user.email tester@example.invalid'`)
    const summary = JSON.parse((await inside(`tieoff run --json --agent-cmd 'echo a > a'`)).stdout)
    expect([summary.isolation, statuses(summary)]).toEqual(['enforced', ['verified']])
    expect(repo.git('show', 'tieoff/work:a')).toBe('a')

    // A second container finds the run in the volume.
    const review = inside('tieoff review')
    const printed = String(await new Promise((resolve) => review.stdout.once('data', resolve)))
    const page = await fetch(/http:\S+/.exec(printed)[0]).then((response) => response.text())
    review.kill()
    await review.catch(() => {})
    expect(page).toContain('Make a')
  })
